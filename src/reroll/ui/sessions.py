"""What has been typed. Each tab has a file of its own, so that it outlives the server and no other tab changes it."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from reroll import outputs
from reroll.errors import RerollError

LISTED = 30


class Sessions:
    def __init__(self, folder: str | Path | None) -> None:
        self._folder = Path(folder) if folder else user_data_path("reroll", appauthor=False) / "workbench"

    def _path(self, name: str) -> Path:
        if not re.fullmatch("[0-9a-f]{32}", name):
            raise RerollError("That is not the name of a session.")
        return self._folder / f"{name}.json"

    def save(self, name: str, contents: Any) -> None:
        path = self._path(name)
        with outputs.writing_to(path):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
        outputs.write_bytes(path, json.dumps(contents).encode())

    def load(self, name: str) -> dict[str, Any] | None:
        with suppress(OSError, ValueError, RecursionError):
            contents = json.loads(self._path(name).read_bytes())
            return contents if isinstance(contents, dict) else None
        return None

    def recent(self) -> list[dict[str, Any]]:
        """The name, time and title of the latest ones, the newest first."""
        times = {}
        for path in self._folder.glob(f"{'[0-9a-f]' * 32}.json"):
            with suppress(OSError):
                times[path.stem] = path.stat().st_mtime
        latest = sorted(times, key=times.__getitem__, reverse=True)[:LISTED]
        found = ((name, self.load(name)) for name in latest)
        return [{"name": name, "time": times[name], "title": kept.get("title")} for name, kept in found if kept]
