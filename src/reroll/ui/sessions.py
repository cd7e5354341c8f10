"""Keeping what has been typed. A session is the contents of one browser tab, as a JSON object.

Each session has a file of its own, so that it outlives the server and no other tab changes it.
"""

import json
import os
import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from platformdirs import user_data_path

from reroll import outputs
from reroll.errors import RerollError

LISTED = 30  # the page's menu offers this many of the latest sessions
_MAX_MILLISECONDS = 2**45  # a time past this, in the year 3084, is nonsense that a file's time may not hold


class ListedSession(TypedDict):
    name: str
    time: float
    title: object


def _time_of(contents: object) -> float:
    """Return when a session was last edited, in seconds since 1970, or 0 if it does not say."""
    milliseconds = contents.get("edited") if isinstance(contents, dict) else None
    return milliseconds / 1000 if isinstance(milliseconds, int) and 0 < milliseconds < _MAX_MILLISECONDS else 0


class Sessions:
    def __init__(self, folder: str | Path | None) -> None:
        self.folder = Path(folder) if folder else user_data_path("reroll", appauthor=False) / "workbench"
        self._lock = threading.Lock()

    def _path(self, name: str) -> Path:
        if not re.fullmatch("[0-9a-f]{32}", name):
            raise RerollError("That is not the name of a session.")
        return self.folder / f"{name}.json"

    def save(self, name: str, contents: object) -> None:
        """Store a session, unless a later edit is stored already. An edit may arrive long after it was made."""
        path, edited = self._path(name), _time_of(contents)
        with self._lock, outputs.writing_to(path):
            if edited and edited < _time_of(self.load(name)):
                return
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            outputs.write_bytes(path, json.dumps(contents).encode())
            if edited:
                os.utime(path, (edited, edited))

    def load(self, name: str) -> dict[str, object] | None:
        """Return a session's contents, or None if its file is missing or damaged."""
        with suppress(OSError, ValueError, RecursionError):
            contents = json.loads(self._path(name).read_bytes())
            return contents if isinstance(contents, dict) else None
        return None

    def recent(self) -> list[ListedSession]:
        """List the latest sessions, the newest first."""
        times = {}
        for path in self.folder.glob(f"{'[0-9a-f]' * 32}.json"):
            with suppress(OSError):
                times[path.stem] = path.stat().st_mtime
        latest = sorted(times, key=times.__getitem__, reverse=True)[:LISTED]
        found = ((name, self.load(name)) for name in latest)
        return [{"name": name, "time": times[name], "title": kept.get("title")} for name, kept in found if kept]
