"""The workbench's web server.

It listens on loopback, and answers only the page that it gave out: a request must have the token in its path, our own
host, and no other origin. That keeps out other users of the machine, other web pages, and DNS rebinding.
"""

import mimetypes
import socket
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Message, Receive, Scope, Send

from reroll.errors import RerollError
from reroll.ui import following
from reroll.ui.jobs import streamed
from reroll.ui.judging import run_audit, run_odds
from reroll.ui.kept_jobs import KeptJobs
from reroll.ui.own_files import OwnFiles
from reroll.ui.searching import run_search
from reroll.ui.sessions import Sessions
from reroll.ui.tasks import tasks_with
from reroll.ui.tokens import Token

MAX_REQUEST_BYTES = 90 * 2**20  # 64 MiB of files, in base 64
_REFUSAL = (
    "This address is not that of the running workbench, which gets a new one at each start. "
    "Open the address that `reroll ui` printed. Your work is there."
)
# Windows' registry may give other types for these, and a browser refuses a script of the wrong type.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class Workbench:
    """The ASGI application. It listens from the moment that it is made, and `serve` answers until Ctrl-C."""

    def __init__(
        self, port: int, files: Sequence[str] = (), sessions: str | Path | None = None, follow: str | None = None
    ) -> None:
        """`files` are the user's engines and filters, and `sessions` is the folder for what is typed.

        `follow` is a file of rolls or states that grows.
        """
        followed = following.tasks_for(follow)
        self._own = OwnFiles(files)
        kept = Sessions(sessions)
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError:
            raise RerollError(f"Cannot listen on port {port}, which may be in use. Try --port 0.") from None
        # Without this, the second part of each answer waits 40 ms for the first to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = self._socket.getsockname()[1]
        self._token = Token(kept.folder, port)
        self._jobs = KeptJobs(kept.folder, self._own, {"search": run_search, "odds": run_odds, "audit": run_audit})
        self._tasks = tasks_with(kept) | self._jobs.tasks() | followed | {"key": lambda form, job: self._token.key}
        self.address = f"http://127.0.0.1:{port}/{self._token.text}/"
        self._hosts = f"127.0.0.1:{port}", f"localhost:{port}"
        for ending, kind in _MEDIA_TYPES.items():
            mimetypes.add_type(kind, ending)
        page = StaticFiles(directory=Path(__file__).parent / "page", html=True)
        routes = [Route("/api/{name}", self._task, methods=["POST"]), Mount("/", page)]
        self._router = Starlette(routes=[Mount(f"/{self._token.text}", routes=routes)])

    async def _task(self, request: Request) -> Response:
        if (name := request.path_params["name"]) not in self._tasks:
            return PlainTextResponse("There is no such task.", 404)
        if int(request.headers.get("content-length", MAX_REQUEST_BYTES + 1)) > MAX_REQUEST_BYTES:
            return PlainTextResponse("That is over the limit of 64 MiB. Use a part of it.", 413)
        return streamed(name, self._tasks[name], await request.body(), self._own)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        headers, token = Headers(scope=scope), scope["path"][1:].partition("/")[0]
        host = headers.get("host")
        is_ours = host in self._hosts and headers.get("origin") in (None, f"http://{host}")
        is_allowed = is_ours and self._token.matches(token)
        if is_allowed:
            await self._router(scope, receive, send_with_headers)
        else:
            # The salt lets a tab from an earlier start work out the new token. `tokens` says how.
            refusal = PlainTextResponse(_REFUSAL, 403, {"reroll-salt": self._token.salt} if is_ours else {})
            await refusal(scope, receive, send_with_headers)

    def serve(self) -> None:
        config = uvicorn.Config(self, lifespan="off", ws="none", log_level="critical", timeout_graceful_shutdown=1)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([self._socket])
        self._jobs.close()
