"""What the page sent. The library takes paths and runs Python files, so nothing of the page's reaches it as one."""

import base64
import json
import os
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from reroll.engines import all_names
from reroll.engines.base import whole_number
from reroll.errors import RerollError, shorten
from reroll.files import MAX_FILE_BYTES


class Form:
    def __init__(self, body: bytes) -> None:
        try:
            self._fields: dict[str, Any] = dict(json.loads(body))
        except (ValueError, TypeError, RecursionError):
            raise RerollError("The request is not a JSON object.") from None
        self._cleanup, self._folder = ExitStack(), ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._cleanup.close()
        if isinstance(error, RerollError):
            error.args = (self.without_folder(str(error)),)

    def text(self, name: str) -> str | None:
        return str(self._fields.get(name) or "").strip() or None

    def lines(self, name: str) -> list[str]:
        text = str(self._fields.get(name) or "")
        if len(text) > MAX_FILE_BYTES:
            raise RerollError(f"The text is over the limit of {MAX_FILE_BYTES >> 20} MiB. Use a part of it.")
        return text.split("\n")

    def number(self, name: str, default: Any = None) -> Any:
        if (text := self.text(name)) is None:
            return default
        if (number := whole_number(text)) is None:
            raise RerollError(f'"{shorten(text)}" is not a whole number. Write it with digits alone.')
        return number

    def span(self, first: str, last: str, default: range | None = None) -> range | None:
        """The range between two fields, with both ends included."""
        start, end = self.number(first), self.number(last)
        if start is None and end is None:
            return default
        if start is None or end is None or start > end:
            raise RerollError("Give both ends of the range, with the lower one first, or leave both empty.")
        return range(start, end + 1)

    def engine(self) -> str:
        if (name := self.text("engine")) not in all_names():
            raise RerollError("Choose one of the listed engines. For one in a file, use the command line.")
        return str(name)

    def file(self, name: str) -> Path:
        """An upload, under a name of ours, until the task ends."""
        self._folder = self._folder or self._cleanup.enter_context(TemporaryDirectory())
        try:
            (path := Path(self._folder, f"the {name} file")).write_bytes(base64.b64decode(self.text(name) or ""))
        except ValueError:
            raise RerollError("The upload is damaged. Choose the file again.") from None
        return path

    def without_folder(self, text: str) -> str:
        return text.replace(self._folder + os.sep, "") if self._folder else text
