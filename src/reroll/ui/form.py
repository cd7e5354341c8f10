"""Reading the fields that the page sent.

The library opens paths and runs Python files, so no text from the page may reach it as a path. An engine or a file must
be one that the server lists, and an upload is saved under a name that the server picks.
"""

import base64
import json
import re
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self, overload

from reroll.engines import Engine, engine_class
from reroll.engines.numerals import integer, span
from reroll.engines.registry import is_engine_name
from reroll.errors import RerollError, shorten
from reroll.files import MAX_FILE_BYTES
from reroll.options import option
from reroll.ui.controls import field_named
from reroll.ui.own_files import OwnFiles


class Form:
    """A JSON object from the page. Use it in a `with`, which deletes its uploads and renames them in any error.

    Each method reads the field of that name. A missing field, or one of another JSON type, counts as empty.
    """

    def __init__(self, fields: dict[str, object], own: OwnFiles) -> None:
        self.fields, self.own = fields, own
        self._cleanup = ExitStack()
        self._names: dict[str, str] = {}  # the user's name for each upload, by its path

    @classmethod
    def of_request(cls, body: bytes, own: OwnFiles) -> Self:
        try:
            return cls(dict(json.loads(body)), own)
        except (ValueError, TypeError, RecursionError):
            raise RerollError("The request is not a JSON object.") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._cleanup.close()
        if isinstance(error, RerollError):
            error.args = (self.with_names(str(error)),)

    def nested(self, name: str) -> "Form | None":
        fields = self.fields.get(name)
        return Form(fields, self.own) if isinstance(fields, dict) else None

    def all_nested(self, name: str) -> list["Form"]:
        return [Form(each, self.own) for each in self._list(name) if isinstance(each, dict)]

    def numbers(self, name: str) -> list[int]:
        return [each for each in self._list(name) if isinstance(each, int)]

    def texts(self, name: str) -> list[str]:
        return [each for each in self._list(name) if isinstance(each, str)]

    def _list(self, name: str) -> list[object]:
        items = self.fields.get(name)
        return items if isinstance(items, list) else []

    def text(self, name: str) -> str | None:
        """Return the field as stripped text, or None if it is empty or an unticked box."""
        value = self.fields.get(name)
        return None if value is None or value is False else str(value).strip() or None

    def named_texts(self, name: str) -> dict[str, str]:
        """Return the fields of a nested object as text, leaving out the empty ones."""
        part = self.nested(name)
        return {key: text for key in part.fields if (text := part.text(key))} if part else {}

    def parameters(self) -> dict[str, str]:
        """Return what is filled in for the parameters of the chosen file's functions."""
        offer = self.own.offers().get(self.text("filter") or "")
        names = {each["name"] for each in offer.parameters} if offer else set()
        return {name: text for name, text in self.named_texts("parameters").items() if name in names}

    def rolls(self) -> list[str]:
        if not self.text("conditions"):
            raise RerollError("Write what the first rolls must be.")
        return self.lines("conditions")

    def lines(self, name: str) -> list[str]:
        text = str(self.fields.get(name) or "")
        if len(text) > MAX_FILE_BYTES:
            raise RerollError(f"The text is over the limit of {MAX_FILE_BYTES >> 20} MiB. Use a part of it.")
        return text.split("\n")

    @overload
    def number(self, name: str) -> int | None: ...
    @overload
    def number(self, name: str, default: int) -> int: ...
    def number(self, name: str, default: int | None = None) -> int | None:
        """Read a whole number, which may have commas between its thousands."""
        if (text := self.text(name)) is None:
            return default
        is_grouped = re.fullmatch(r"-?[1-9][0-9]{0,2}(,[0-9]{3})+", text)
        return integer(text.replace(",", "") if is_grouped else text, field_named(name))

    def span(self, name: str) -> range | None:
        """A range in one field, as `A..B`."""
        return span(self.text(name), option(name))

    def span_to(self, name: str) -> range | None:
        """Read a range as `span` does, but take a single number N for 0..N. A range that ends at 0 gives None."""
        if (numbers := self.span(name)) is None or numbers[-1] == 0:
            return None
        return numbers if ".." in (self.text(name) or "") else range(numbers[-1] + 1)

    def between(self, first: str, last: str) -> range | None:
        """The range between two fields, with both ends included."""
        start, end = self.number(first), self.number(last)
        if start is None and end is None:
            return None
        if start is None or end is None or start > end:
            raise RerollError("Give both ends of the range, with the lower one first, or leave both empty.")
        return range(start, end + 1)

    def engine(self) -> type[Engine]:
        return self.engine_named(self.text("engine"))

    def engine_or(self, *others: str) -> str:
        """Return the chosen engine's name or the path of its file. `others` are further names to allow,
        such as "none".
        """
        name = self.text("engine") or ""
        if name in self.own:
            return self.own.path(name, "engine")
        if name not in others:
            self.engine_named(name)  # it refuses an engine that is not listed
        return name

    def engine_named(self, name: str | None) -> type[Engine]:
        if name and name in self.own:
            return self.own.engine(name)
        if not name or not is_engine_name(name):
            raise RerollError("Choose one of the listed engines. For one of your own, start `reroll ui` with its file.")
        return engine_class(name)

    def file(self, name: str) -> Path:
        """Save an upload to a temporary file, which lasts until the form is closed, and return its path."""
        return self._saved(self.nested(name))

    def files(self, name: str) -> list[Path]:
        """Save a list of one or more uploads, as `file` does."""
        return [self._saved(upload) for upload in self.all_nested(name)] or [self._saved(None)]

    def _saved(self, upload: "Form | None") -> Path:
        if upload is None:
            raise RerollError("Choose a file first.")
        path = Path(self._cleanup.enter_context(TemporaryDirectory()), "upload")
        try:
            path.write_bytes(base64.b64decode(upload.text("data") or ""))
        except ValueError:
            raise RerollError("The upload is damaged. Choose the file again.") from None
        self._names[str(path)] = shorten(upload.text("name") or "The file", 100)
        return path

    def with_names(self, text: str) -> str:
        """Replace the temporary paths of uploads in a message with the names that the user knows."""
        for path, name in self._names.items():
            text = text.replace(path, name)
        return text
