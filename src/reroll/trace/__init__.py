"""Recording a program's draws, and finding where two runs part. See also `reroll.trace.diff` and `.check`.

Outside a recording, `tag`, `frame` and `checkpoint` do nothing, so they can stay in a game.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reroll.errors import RerollError
from reroll.trace import recorder as _own
from reroll.trace.checkpoints import in_full
from reroll.trace.paths import Destination, check_options
from reroll.trace.recorder.output import Output
from reroll.trace.recorder.stacks import one_field

__all__ = ["checkpoint", "frame", "recording", "tag"]

# Under `reroll trace`, a copy of the recorder is already at work, and its session is the one to write to.
_recorder = sys.modules.get(_own.NAME, _own)


@contextmanager
def recording(path: str | Path, *, last: int | None = None, depth: int = _own.DEPTH) -> Iterator[None]:
    """Record the block's draws to a file, each with up to `depth` frames of its stack. `last` keeps only that many."""
    if _recorder.current():
        if _recorder is _own:
            raise RerollError("A recording is under way already. End it first.")
        yield  # `reroll trace` or `reroll check` is recording all of it
        return
    check_options(last, depth)
    destination, has_succeeded = Destination(path), False
    output = Output(str(destination.draft), last or 0)
    output.claim()
    _own.start(output, depth)
    try:
        yield
        has_succeeded = True
    finally:
        _own.stop()
        destination.finish(has_succeeded)


@contextmanager
def tag(text: object) -> Iterator[None]:
    """Label the draws of this thread or task. Tags are shown, and never compared."""
    if not _recorder.current():
        yield
        return
    outer = _recorder.TAG.get()
    token = _recorder.TAG.set(f"{outer}/{one_field(str(text))}" if outer else one_field(str(text)))
    try:
        yield
    finally:
        _recorder.TAG.reset(token)


def frame(label: object = None) -> None:
    """Mark the start of a frame. By default they are numbered from 1."""
    if session := _recorder.current():
        session.mark_frame(None if label is None else str(label))


def checkpoint(name: str, state: object) -> None:
    """Record some of the game's state. Two runs part where their checkpoints first differ."""
    if session := _recorder.current():
        session.checkpoint(sys._getframe(1), str(name), in_full(state))
