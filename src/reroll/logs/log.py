"""A trace of any size, read a block at a time.

Whatever the file is, the rest of Reroll sees it in the form that Python's recorder writes. A trace in the short form is
completed into a temporary file, and any other log is converted in memory.

docs/trace-format.md gives that form. In short, it is a header, and then lines with tabs between their fields:

    stack   NAME     SITE    FRAMES
    draw    STREAM   NUMBER  CALL   RESULT   SHARED   @NAME   THREAD   TAG
    end

A line has three different numbers. Its *index* counts the lines of the recorder's form from 0, and is what `Log`'s
methods take. `Event.line` counts those of the user's own file from 1, for messages. `Event.number` counts the events of
one stream.

A *block* is about BLOCK bytes of whole lines. Parsing is slow, so the methods first look for some bytes in a block, and
parse only the lines that have them. A change to an event's fields must therefore be made in `event`, `_convert` and the
patterns of `_survey_block`, and also in `short_form` and `foreign`.
"""

import io
import os
import re
import tempfile
import weakref
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from reroll import files
from reroll.errors import RerollError, shorten
from reroll.logs import short_form
from reroll.logs.events import FRAME, FRAMES_APART, KINDS, Event, Stack
from reroll.logs.foreign import Foreign, numbered, read_foreign
from reroll.outputs import writing_to

RECORDED = b"reroll trace 1\tpython\n"
NATIVE = b"reroll trace 1\tnative\n"  # the tracer for native programs writes the recorder's form too
BLOCK = 2**20  # bytes that are read at a time
MAX_LINE_BYTES = 2**20
MAX_FOREIGN_BYTES = 64 * 2**20  # Such a log is parsed in memory, where it takes many times its size.
END = 2**62  # an index after every line

_NO_STACK = Stack(b"", b"")


class Log:
    """A trace in the recorder's form. Making one reads the file once, which sets all of its public attributes."""

    def __init__(self, path: str | Path) -> None:
        self.label = files.label(path)
        self._path = path  # `_complete` may point it at a temporary copy
        self.is_yal = False  # It is a log of YAL's random_log script for GameMaker.
        self.has_numbers = True  # The file numbers its events, so they were not just counted here.
        self.has_dropped = False  # It is a ring buffer that has lost earlier events.
        self.is_cut = True  # It lacks its end.
        self.was_killed = False  # It ends in zeros, so it holds all that its process did.
        self.has_draws = False
        self.stacks: short_form.Stacks = {}
        self.seeded: dict[bytes, bytes] = {}  # by stream, in order: the name of the stack that first seeds it
        self._foreign: Foreign | None = None
        self._data = b""  # a foreign log, once it is converted
        self._starts: list[tuple[int, int]] = []  # for each block: its first line's index, and its offset in bytes
        self._line_numbers: list[int] = []  # for a foreign log, by index: the line of the user's file
        if (header := self._header()) in short_form.HEADERS:
            self._complete()
        if header not in (RECORDED, NATIVE, *short_form.HEADERS):
            text = files.read_text(path, MAX_FOREIGN_BYTES)
            files.check_legible(text.rpartition("\n")[0], self.label)  # a crash may have cut the last character
            if not text.strip():
                raise RerollError(f"{self.label} is empty. The program may have ended before it began to record.")
            self._foreign = foreign = read_foreign(text, self.label)
            self.is_yal = foreign.is_yal
            self.has_numbers = foreign.has_numbers
            self.has_dropped = foreign.has_dropped
            self._convert()
        else:
            self._survey()

    def _header(self) -> bytes:
        """The file's first line. It is empty for a pipe, which can be read only once and so counts as foreign."""
        try:
            with open(self._path, "rb") if Path(self._path).is_file() else io.BytesIO() as file:
                return file.readline(100)
        except OSError as error:
            raise RerollError(f"Cannot read {self.label}: {error.strerror}. Check the path.") from None

    def _complete(self) -> None:
        """Go on with a temporary copy in the recorder's form."""
        with writing_to(f"a copy of {self.label} into the temporary folder"):
            handle, copy = tempfile.mkstemp(prefix="reroll-")
            weakref.finalize(self, os.unlink, copy)
            with open(handle, "wb") as target, open(self._path, "rb") as source:
                target.writelines(short_form.completed(source, self.stacks))
        self._path = copy

    def count_from(self, first: int) -> None:
        """Renumber a log that has no numbers of its own, so that its first record gets `first`."""
        assert self._foreign
        self._foreign.events = list(numbered(self._foreign.events, first))
        self._convert()

    def _convert(self) -> None:
        """Write a foreign log into `_data` in the recorder's form, and note each line's number in the file."""
        assert self._foreign
        self._line_numbers = [0]  # for the header, which has no line in the user's file
        lines = [RECORDED.decode()]
        names: dict[tuple[str, ...], str] = {}  # of the stacks that have been defined
        for event in self._foreign.events:
            if event.stack not in names:
                name, site = short_form.stack_names(event.stack)
                if event.stack_name in self._foreign.sites:  # the log has named it, and that name stays, without its @
                    name, site = event.stack_name[1:], self._foreign.sites[event.stack_name]
                names[event.stack] = name
                lines.append(f"stack\t{name}\t{site}\t{FRAMES_APART.join(event.stack)}\n")
                self._line_numbers.append(event.line)
            number = "" if event.number is None else event.number
            stack = f"@{names[event.stack]}"
            fields = [event.kind, event.stream, number, event.call, event.result, event.shared, stack]
            fields += [event.thread, event.tag]
            if event.kind == FRAME:
                fields = [FRAME, event.call]
            lines.append("\t".join(str(each).replace("\t", " ") for each in fields) + "\n")
            self._line_numbers.append(event.line)
        self._data = "".join(lines).encode(errors="replace")
        self._survey()
        # The survey has judged these from the converted text, which has no end line and no zeros.
        self.is_cut = self._foreign.is_cut
        self.was_killed = self._foreign.was_killed

    def _open(self) -> BinaryIO:
        return io.BytesIO(self._data) if self._foreign else open(self._path, "rb")

    def _read_blocks(self, offset: int = 0) -> Iterator[bytes]:
        """Yield blocks of whole lines. A line that was cut off, and any zeros after it, are left out.

        It sets `was_killed` if it comes to such an end.
        """
        with self._open() as file:
            file.seek(offset)
            while block := file.read(BLOCK) + file.readline(MAX_LINE_BYTES):
                written, zero, _ = block.partition(b"\0")
                if not zero and block.endswith(b"\n"):
                    yield block
                    continue
                if not zero and file.read(1):  # the line has no end, and yet the file goes on
                    raise RerollError(f"{self.label} has a line of over 1 MiB, so it is damaged.")
                self.was_killed = bool(zero)
                yield written[: written.rfind(b"\n") + 1]
                return

    def _survey(self) -> None:
        """Read the whole trace once, to note where each block starts, and its stacks, seedings and end."""
        self._starts = []
        index = 0
        offset = 0
        for block in self._read_blocks():
            self._starts.append((index, offset))
            count = block.count(b"\n")
            draws = block.count(b"\ndraw\t") + block.startswith(b"draw\t")
            index += count
            offset += len(block)
            self.has_draws |= draws > 0
            if draws < count:  # Most blocks hold nothing but draws.
                self._survey_block(b"\n" + block)

    def _survey_block(self, block: bytes) -> None:
        """Note a block's stacks, seedings and marks. It must begin with a line break, which each pattern needs."""
        if b"\nstack\t" in block:
            for name, site, frames in re.findall(rb"\nstack\t([^\t\n]*)\t([^\t\n]*)\t(.*)", block):
                self.stacks[b"@" + name] = Stack(site, frames)
        if b"\nseed\t" in block:
            # The four fields between the two are the number, the call, the result and `shared`.
            for stream, stack in re.findall(rb"\nseed\t([^\t\n]*)\t(?:[^\t\n]*\t){4}([^\t\n]*)", block):
                self.seeded.setdefault(stream, stack)
        self.has_dropped |= block.startswith(b"\n" + RECORDED + b"dropped\n")
        self.is_cut &= not block.endswith(b"\nend\n")

    def _blocks_up_to(self, index: int) -> int:
        """Count the blocks that start at or before that index."""
        return bisect_right(self._starts, index, key=lambda start: start[0])

    def blocks(self, index: int = 0) -> Iterator[tuple[int, bytes]]:
        """Yield blocks from the one that holds the index, each with the index of its first line."""
        first = max(self._blocks_up_to(index) - 1, 0)
        starts = (start for start, _ in self._starts[first:])
        return zip(starts, self._read_blocks(self._starts[first][1]), strict=False)

    def lines(self, index: int = 0) -> Iterator[tuple[int, bytes]]:
        """Yield each line from that index on, with its index and without its line break."""
        for start, block in self.blocks(index):
            yield from list(enumerate(block.split(b"\n")[:-1], start))[max(index - start, 0) :]

    def events(self) -> Iterator[Event]:
        return (event for index, line in self.lines() if (event := self.event(index, line)))

    def event(self, index: int, line: bytes) -> Event | None:
        """Parse a line. Returns None for a line that is only about the file."""
        fields = line.decode(errors="replace").split("\t")
        line_number = self._line_numbers[index] if self._foreign else index + 1
        if fields[0] == FRAME and len(fields) == 2:
            return Event(line_number, FRAME, call=fields[1])
        is_header = index == 0
        if is_header or fields[0].strip() in ("stack", "dropped", "end", "") or fields[0].startswith("#"):
            return None
        try:  # a wrong count of fields, an unknown kind and a bad number each raise ValueError
            kind, stream, number_text, call, result, shared, stack_name, thread, tag = fields
            if kind not in KINDS:
                raise ValueError(kind)
            frames = self.stack(stack_name.encode()).frames.decode(errors="replace")
            stack = tuple(frames.split(FRAMES_APART)) if frames else ()
            number = int(number_text) if number_text else None
            return Event(line_number, kind, stream, number, call, result, shared, stack, thread, tag, stack_name)
        except ValueError:
            text = shorten(line.decode(errors="replace"))
            raise RerollError(
                f'{self.label}, line {line_number}: "{text}" is damaged. Record the trace again.'
            ) from None

    def following(self, stream: str, index: int, count: int) -> list[Event]:
        """The stream's first `count` numbered events from that index on, or as many as there are."""
        found: list[Event] = []
        mark = f"\t{stream}\t".encode()
        for start, block in self.blocks(index):
            if mark not in block:
                continue
            for at, line in enumerate(block.split(b"\n"), start):
                event = self.event(at, line) if at >= index and mark in line else None
                if event and event.stream == stream and event.number is not None:
                    found.append(event)
                    if len(found) == count:
                        return found
        return found

    def preceding(self, beginnings: tuple[str, ...], index: int, count: int) -> list[Event]:
        """The last `count` events before that index whose lines begin in one of these ways, the earliest first."""
        found: list[Event] = []
        marks = tuple(each.encode() for each in beginnings)
        for start, _ in reversed(self._starts[: self._blocks_up_to(index)]):
            _, block = next(self.blocks(start))
            if not any(mark in block for mark in marks):
                continue
            lines = list(enumerate(block.split(b"\n"), start))
            for at, line in reversed(lines):
                if at < index and line.startswith(marks) and (event := self.event(at, line)):
                    found.insert(0, event)
                    if len(found) == count:
                        return found
        return found

    def first_seeding(self, stream: str) -> int | None:
        """The index of the line at which the stream is first seeded, or None if it never is."""
        mark = f"\nseed\t{stream}\t".encode()
        for start, block in self.blocks():
            if (at := (b"\n" + block).find(mark)) >= 0:
                return start + block.count(b"\n", 0, at)
        return None

    def stack(self, name: bytes) -> Stack:
        """Return the stack of this name, or an empty one if the trace does not define it."""
        return self.stacks.get(name, _NO_STACK)

    def site_name(self, stack_name: bytes) -> bytes | None:
        """What stands for a stack's innermost line, even where that has moved. It is None for an empty stack."""
        site, frames = self.stack(stack_name)
        return site if frames else None

    def has_stream(self, name: str) -> bool:
        return self.contains(f"\t{name}\t".encode())

    def contains(self, text: bytes) -> bool:
        return any(text in block for _, block in self.blocks())
