"""The options that several commands take."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

Url = Annotated[str | None, Parameter(help="Attach to an app that already runs here; do not start one.")]
AllowWrites = Annotated[bool, Parameter(help="Let requests write to an app that qaloop did not start.")]
AllowRemote = Annotated[bool, Parameter(help="Test an app that is not on this machine.")]
AsJson = Annotated[bool, Parameter(name="--json", help="Print JSON, and nothing else.")]
TicketId = Annotated[int, Parameter(name="ID", help="A ticket's number.")]
Backend = Annotated[str | None, Parameter(help="Use this model back end, whatever the config says.")]
BaselineFile = Annotated[Path | None, Parameter(help="A file of known faults: exit 1 only for others.")]
UpdateBaseline = Annotated[bool, Parameter(help="Add today's faults to that file.")]
Only = Annotated[str, Parameter(help="The kinds of round to run, like survey,fix.")]
Personas = Annotated[tuple[str, ...], Parameter(help="Explore as this persona; may be repeated.")]
Jobs = Annotated[int, Parameter(help="How many rounds may run side by side. Fixes go one at a time.")]
Seed = Annotated[int | None, Parameter(help="A number that repeats the survey's random choices.")]
