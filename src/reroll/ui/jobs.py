"""Running a task in a thread, and streaming its news to the page.

The answer to a request is lines of JSON, each an object. Any number of `note`, `progress` or a task's own keys come
first. The last has `result`, or else `error` and perhaps `line`. Closing the request cancels the task.
"""

import asyncio
import dataclasses
import json
import math
import threading
import time
import traceback
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from starlette.responses import StreamingResponse

from reroll.errors import RerollError
from reroll.options import namer
from reroll.progress import PATIENCE
from reroll.search import Progress, Watcher
from reroll.ui.controls import namer_for
from reroll.ui.form import Form
from reroll.ui.own_files import OwnFiles

Task = Callable[[Form, "Job"], object]

_END = ""  # in a job's queue of lines, it marks that the task has ended
_MAX_SAFE_INTEGER = 2**53  # JavaScript's numbers are doubles, which round any integer beyond this


def for_javascript(value: object) -> object:
    """Convert a value to plain JSON data. A number that JavaScript cannot hold exactly goes as text."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: for_javascript(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [for_javascript(item) for item in value]
    is_too_wide = isinstance(value, int) and abs(value) > _MAX_SAFE_INTEGER
    is_not_finite = isinstance(value, float) and not math.isfinite(value)
    return str(value) if is_too_wide or is_not_finite else value


def unexpected(error: Exception) -> str:
    """Print the traceback of a fault of Reroll's own, and return the message for the page."""
    traceback.print_exception(error)
    return f"Reroll failed with {type(error).__name__}. The terminal has the details."


class Job(Watcher):
    """One running task. It is made on the server's event loop, and its methods are called from the task's thread."""

    def __init__(self) -> None:
        self.lines: asyncio.Queue[str] = asyncio.Queue()
        self.is_cancelled = False
        self._loop = asyncio.get_running_loop()
        self._due = 0.0  # the earliest time for sending progress again
        self.rename: Callable[[str], str] = str  # puts the user's names for uploads into notes
        self.afterwards: list[Callable[[], None]] = []  # work for the next request, done once this one is answered

    def tell(self, **news: object) -> None:
        self._put(json.dumps(for_javascript(news), default=str) + "\n")

    def _put(self, line: str) -> None:
        with suppress(RuntimeError):  # the server has stopped
            self._loop.call_soon_threadsafe(self.lines.put_nowait, line)

    def stop_if_cancelled(self) -> None:
        """Raise KeyboardInterrupt if the job is cancelled, which the library already takes as the sign to stop."""
        if self.is_cancelled:
            raise KeyboardInterrupt

    def note(self, message: str) -> None:
        self.tell(note=self.rename(message))

    def progress(self, progress: Progress) -> None:
        self.stop_if_cancelled()
        if time.monotonic() > self._due:
            self._due = time.monotonic() + PATIENCE
            self.tell(progress=progress)

    def run(self, name: str, task: Task, body: bytes, own: OwnFiles) -> None:
        namer.set(namer_for(name))
        try:
            with Form.of_request(body, own) as form:
                self.tell(result=task(form, self))
        except RerollError as error:
            self.tell(error=str(error), line=error.line)
        except KeyboardInterrupt:
            pass
        except Exception as error:
            self.tell(error=unexpected(error))
        self._put(_END)
        for work in self.afterwards:
            time.sleep(PATIENCE)  # so that the answer leaves first
            work()


def streamed(name: str, task: Task, body: bytes, own: OwnFiles) -> StreamingResponse:
    """Return a response that starts the task, streams its news, and cancels it if the page closes the request."""

    async def lines() -> AsyncIterator[str]:
        job = Job()
        threading.Thread(target=job.run, args=(name, task, body, own), daemon=True).start()
        try:
            while (line := await job.lines.get()) != _END:
                yield line
        finally:
            job.is_cancelled = True

    return StreamingResponse(lines(), media_type="application/x-ndjson")
