"""Turns the tracer's binary records into a trace. GDScript would be too slow to write the text itself.

Each record begins with a 64-bit *head*: the index of its site in bits 0 to 23, a flag for text in bit 24, and the
number of its stream from bit 32 up. A plain draw goes on with its arguments and its result, in its site's `layout`. A
text record goes on with a 32-bit length and that many bytes: a kind, a tab and the rest.
"""

import hashlib
import re
import struct
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TextIO

from reroll.logs.events import KINDS
from reroll.trace.runtimes.godot.hooks import Site

MAX_SHOWN = 200  # characters of a result
_TEXT_FLAG, _SITE_MASK, _STREAM_SHIFT = 1 << 24, (1 << 24) - 1, 32
_HEAD, _LENGTH = struct.Struct("<q"), struct.Struct("<I")
# A real inside a text record: its serialised bytes in hexadecimal, since Godot would print too few digits.
_REAL = re.compile("\x01([0-9a-f]{16}|[0-9a-f]{24})\x01")


@dataclass
class _DrawForm:
    """How to read the record, and write the line, of one site's draws on one stream."""

    layout: struct.Struct
    beginning: str  # of the line, up to the result, with a %r for each argument
    ending: str
    arguments: tuple[float, ...] | None = None  # of the latest draw
    call: str = ""  # the beginning, with those


class Recording:
    """Converts one run's records. `convert` writes the trace, and gathers the run's `uses` and `readings`."""

    def __init__(self, sites: Sequence[Site]) -> None:
        self.sites = sites
        self.uses: list[str] = []
        self.readings: list[str] = []
        self._streams = {0: "random"}  # names, by number
        self._made = Counter[str]()  # how many generators each file has made
        self._frame: list[str] = []  # its lines wait for its number, which comes at its end

    def convert(self, data: bytes, trace: TextIO) -> None:
        trace.write("reroll trace 1\tgodot\n")
        forms: dict[int, _DrawForm] = {}
        at, has_ended = 0, False
        with suppress(struct.error):  # a run that was killed may end within a record
            while True:
                (head,) = _HEAD.unpack_from(data, at)
                if head & _TEXT_FLAG:
                    start = at + _HEAD.size + _LENGTH.size
                    at = start + _LENGTH.unpack_from(data, at + _HEAD.size)[0]
                    if at > len(data):
                        break
                    text = data[start:at].decode(errors="replace")
                    has_ended = text == "end"
                    self._take_text_record(head, text, trace)
                    continue
                form = forms.get(head) or forms.setdefault(head, self._form(head))
                numbers = form.layout.unpack_from(data, at)
                at += form.layout.size
                if numbers[:-1] != form.arguments:  # they seldom change, and reals are slow to write
                    form.arguments, form.call = numbers[:-1], form.beginning % numbers[:-1]
                self._frame.append(f"{form.call}{numbers[-1]}{form.ending}")
        trace.writelines([*self._frame, "end\n" if has_ended else ""])

    def _form(self, head: int) -> _DrawForm:
        """Prepare the reading and the line of the plain draws that have this head. Its stream must have been "made"."""
        site, stream = self.sites[head & _SITE_MASK], self._streams[head >> _STREAM_SHIFT]
        hole = "\0"  # It stands for each number, until any % of the line's own has been escaped.
        call = f"{site.name}({', '.join([hole] * (len(site.layout) - 1))})"
        beginning, _, ending = self._line("draw", stream, call, hole, site).rpartition(hole)
        layout = struct.Struct(f"<{_HEAD.size}x{site.layout}")
        return _DrawForm(layout, beginning.replace("%", "%%").replace(hole, "%r"), ending)

    @staticmethod
    def _line(kind: str, stream: str, call: str, result: str, site: Site) -> str:
        frame = f"{site.place} in {site.function}" if site.function else site.place
        return f"{kind}\t{stream}\t\t{call}\t{result}\t\t{frame}\n"

    def _take_text_record(self, head: int, text: str, trace: TextIO) -> None:
        """Act on a text record. The kinds are those that tracer.gd writes, and an unknown one is passed over."""
        site = self.sites[head & _SITE_MASK]
        kind, _, rest = text.partition("\t")
        if kind in KINDS:
            call, _, result = rest.partition("\t")
            self._frame.append(
                self._line(kind, self._streams[head >> _STREAM_SHIFT], _legible(call), _legible(result), site)
            )
        elif kind == "frame":
            trace.writelines([f"frame\t{rest}\n", *self._frame])
            self._frame.clear()
        elif kind == "made":  # a new generator
            file = site.place.rpartition(":")[0]
            self._made[file] += 1
            self._streams[head >> _STREAM_SHIFT] = f"RandomNumberGenerator({file})#{self._made[file]}"
        elif kind == "use":
            self.uses.append(f"{rest}\t{site.place}")
        elif kind == "escape":
            self.uses.append(_legible(text).replace(" ", "\t", 1))
        elif kind == "reading":  # of the clock, in microseconds
            self.readings.append(f"{site.place}\t{rest}e-6")
        elif kind == "own":  # a call of a function that --generator names
            self._frame.append(self._line("draw", site.name, f"{site.name}()", _legible(rest), site))


def _legible(text: str) -> str:
    """Decode the reals in a text, replace control characters, and abridge it if it is long."""
    if not text.isprintable():
        text = re.sub(r"[\x00-\x1f]", " ", _REAL.sub(_real, text))
    if len(text) > MAX_SHOWN:
        return f"{text[:MAX_SHOWN]} ... #{hashlib.sha256(text.encode()).hexdigest()[:10]}"
    return text


def _real(match: re.Match[str]) -> str:
    """Decode a serialised real: four bytes for its type, and then a float if that loses nothing, or else a double."""
    data = bytes.fromhex(match[1])[4:]
    return repr(struct.unpack("<f" if len(data) == 4 else "<d", data)[0])
