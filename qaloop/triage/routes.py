"""The addresses behind the triage page."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from qaloop.core.assets import asset_folder
from qaloop.core.errors import QaloopError, UsageError
from qaloop.core.project import Project
from qaloop.core.record import Record
from qaloop.core.text import printable
from qaloop.reports.morning import morning_page
from qaloop.reports.summary import reported_night, summarise
from qaloop.scheduler.control import stop_night
from qaloop.tracker.search import Query
from qaloop.tracker.tracker import Tracker
from qaloop.triage.actions import Actions, Asked
from qaloop.triage.replay_process import ReplayAsked, Replayer
from qaloop.triage.views import ListAsked, Views

Body = TypeVar("Body", bound=Record)
EVIDENCE = re.compile(r"(tickets/\d{1,19}/evidence|attempts/\d{1,19})/[\w-]{1,50}\.(png|webm)")


def triage_app(project: Project, token: str) -> Starlette:
    tracker = Tracker(project)
    actions, replayer = Actions(project, tracker), Replayer(project)
    views = Views(project, tracker, actions.lock)

    def outcome(request: Request) -> Response:
        done = actions.outcome(request.path_params["request"])
        return JSONResponse(done and done.model_dump())

    async def replay(request: Request) -> Response:
        ticket = await run_in_threadpool(tracker.tickets.get, request.path_params["number"])
        return JSONResponse((await replayer.replay(ticket, await _body(request, ReplayAsked))).model_dump())

    async def stamp(request: Request) -> Response:
        ticket = await run_in_threadpool(tracker.tickets.get, request.path_params["number"])
        return JSONResponse(
            await run_in_threadpool(replayer.stamp, ticket, await _body(request, ReplayAsked))
        )

    def stop(_: Request) -> Response:
        return JSONResponse({"stopped": bool(stop_night(project))})

    def report(_: Request) -> Response:
        return HTMLResponse(morning_page(summarise(project, tracker, reported_night(tracker))))

    def file(request: Request) -> Response:
        path = request.path_params["path"]
        if not (EVIDENCE.fullmatch(path) and (project.state_folder / path).is_file()):
            return PlainTextResponse("There is no such evidence.", 404)
        return FileResponse(project.state_folder / path)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        await replayer.close()

    routes = [
        Route("/", lambda _: HTMLResponse(views.page())),
        Route("/pulse", lambda _: JSONResponse(views.pulse().model_dump())),
        Route("/list", _taking(ListAsked, lambda asked: views.listing(asked).model_dump()), methods=["POST"]),
        Route("/numbers", _taking(Query, tracker.search.numbers), methods=["POST"]),
        Route("/act", _taking(Asked, lambda asked: actions.carry_out(asked).model_dump()), methods=["POST"]),
        Route("/outcomes/{request}", outcome, methods=["POST"]),
        Route("/tickets/{number:int}", lambda asked: HTMLResponse(views.ticket(asked.path_params["number"]))),
        Route("/tickets/{number:int}/replay", replay, methods=["POST"]),
        Route("/tickets/{number:int}/stamp", stamp, methods=["POST"]),
        Route("/stop", stop, methods=["POST"]),
        Route("/report", report),
        Route("/files/{path:path}", file),
        Mount("/scripts", StaticFiles(directory=asset_folder("reports") / "triage" / "scripts")),
    ]
    return Starlette(
        routes=[Mount(f"/{token}", routes=routes)],
        exception_handlers={QaloopError: _refused},
        lifespan=lifespan,
    )


def _taking(kind: type[Body], answer: Callable[[Body], object]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        body = await _body(request, kind)
        return JSONResponse(await run_in_threadpool(answer, body))  # The tracker may wait for its lock.

    return endpoint


async def _body(request: Request, kind: type[Body]) -> Body:
    try:
        return kind.model_validate_json(await request.body() or "{}")
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from error


def _refused(_: Request, error: Exception) -> Response:
    return PlainTextResponse(printable(str(error)), 400 if isinstance(error, UsageError) else 409)
