"""A stand-in for the issues of GitHub's REST API, on loopback. It refuses what the documented API refuses."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "ghp_made_up_for_tests"
REPOSITORY = "example/shop"


class GitHubApi:
    def __init__(self):
        self.issues = []
        self.mishaps = []
        """What befalls the next writes: a "primary" or "secondary" limit, or an answer that is "lost"."""
        self.too_early = 0
        """How many requests came while a limit was in force."""
        self._limited_until = 0

    def __enter__(self):
        api = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, body, headers = api._answer(self, sent)
                self.send_response(status)
                for name, value in {"Content-Type": "application/json; charset=utf-8", **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

            do_GET = do_POST = answer

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def add(self, title, body=None, state="open", labels=()):
        number = len(self.issues) + 1
        url = f"https://github.example/{REPOSITORY}/issues/{number}"
        fields = {"title": title, "body": body, "state": state, "labels": list(labels)}
        self.issues.append({"number": number, "html_url": url, **fields})
        return self.issues[-1]

    def _answer(self, request, sent):
        address = urlsplit(request.path)
        self.too_early += time.time() < self._limited_until
        if not request.headers.get("User-Agent"):
            return 403, {"message": "A User-Agent header is required"}, {}
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}, {}
        if address.path not in (f"/repos/{REPOSITORY}/issues", "/repositories/7/issues"):
            return 404, {"message": "Not Found"}, {}
        return self._list(dict(parse_qsl(address.query))) if request.command == "GET" else self._create(sent)

    def _list(self, query):
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        found = [each for each in self.issues if query.get("state", "open") in ("all", each["state"])]
        found = found if query.get("direction") == "asc" else found[::-1]
        following = f'<{self.url}/repositories/7/issues?{urlencode(query | {"page": page + 1})}>; rel="next"'
        return 200, found[size * (page - 1) :][:size], {"Link": following} if size * page < len(found) else {}

    def _create(self, sent):
        issue, mishap = json.loads(sent), self.mishaps.pop(0) if self.mishaps else None
        if mishap == "primary":
            self._limited_until = int(time.time()) + 2
            limit = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": self._limited_until}
            return 403, {"message": "API rate limit exceeded"}, limit
        if mishap == "secondary":
            self._limited_until = time.time() + 1
            return 429, {"message": "You have exceeded a secondary rate limit"}, {"retry-after": 1}
        is_valid = 0 < len(issue.get("title", "")) <= 256 and len(issue.get("body", "")) <= 65_536
        if not is_valid or any(len(label) > 50 for label in issue.get("labels", ())):
            return 422, {"message": "Validation Failed"}, {}
        made = self.add(**issue)
        return (502, {"message": "Server Error"}, {}) if mishap == "lost" else (201, made, {})
