"""One line of a trace. docs/trace-format.md gives the format."""

import re
from typing import NamedTuple

VERSION = 1
FIELDS = 9  # of an event's line
STACK_FIELD = 6  # the index of the stack among them
DRAW, SEED, ENTROPY, STATE, NOTE, FRAME = "draw", "seed", "entropy", "state", "note", "frame"
KINDS = (DRAW, SEED, ENTROPY, STATE, NOTE)
FRAMES_APART = " < "


class Stack(NamedTuple):
    """The definition of a stack, as a trace holds it."""

    site: bytes  # the name of its innermost frame, which is the call site
    frames: bytes  # innermost first, with FRAMES_APART between them


class Event(NamedTuple):
    line: int  # in the user's file
    kind: str
    stream: str = ""
    number: int | None = None  # 0 for the stream's first seeding and up from there; -1 and down before it
    call: str = ""
    result: str = ""
    shared: str = ""  # the thread, if another has drawn on this stream first
    stack: tuple[str, ...] = ()  # innermost first, as `file:line in function`
    thread: str = ""
    tag: str = ""
    stack_name: str = ""  # as `@name`

    @property
    def site(self) -> str | None:
        """The innermost frame as `file:line`, if the event has a stack."""
        return re.sub(r" in [^ ]*$", "", self.stack[0]) if self.stack else None

    @property
    def function(self) -> str:
        return self.call.partition("(")[0]

    @property
    def written(self) -> str:
        return f"{self.call} -> {self.result}" if self.result else self.call
