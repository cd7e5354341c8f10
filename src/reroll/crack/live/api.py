"""The function `follow`: it reads lines as they come, and decides when to crack."""

import inspect
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reroll.crack.api import MAX_PREDICTIONS, crack
from reroll.crack.live.follower import Follower, Settings
from reroll.crack.live.update import Update
from reroll.engines import EngineLike
from reroll.errors import RerollError
from reroll.files.growing import GrowingText, Rewritten
from reroll.options import option
from reroll.progress import Progress, Watcher
from reroll.sweep import MAX_STRIDE_DRAWS, FilterLike, open_source

FIRST_PATIENCE = 2.0  # seconds that a crack may keep later lines waiting; it doubles each time that it runs out
# While more lines are waiting, a crack begins once it has FEWEST_LINES, and GROWTH times as many as the last crack had.
# It does not wait for them all, since a savestate may lie among them.
FEWEST_LINES, GROWTH = 16, 1.4
PAUSE_LINES = 100  # even in a backlog, the follower's slow work is done once in this many lines
UNFINISHED_SECONDS = 2.0  # after which a last line with no end is pointed out


class _Overtaken(BaseException):
    """Later lines are waiting, and a crack that has them will be quicker. Like Ctrl-C, it must pass every handler."""


class _Impatient(Watcher):
    """A watcher that ends a crack with `_Overtaken` if later lines are waiting once its patience has run out."""

    def __init__(self, watcher: Watcher, text: GrowingText, patience: float) -> None:
        self._watcher, self._text, self._deadline = watcher, text, time.perf_counter() + patience

    def note(self, message: str) -> None:
        self._watcher.note(message)

    def progress(self, progress: Progress) -> None:
        self._watcher.progress(progress)
        if time.perf_counter() > self._deadline:
            self._text.poll()
            if self._text.waiting:
                raise _Overtaken


def follow(
    path: str | Path,
    engine: EngineLike | None = None,
    *,
    target: FilterLike | None = None,
    per_frame: int | None = None,
    watcher: Watcher | None = None,
    **keywords: Any,
) -> Iterator[Update]:
    """Answer each line that is added to a file, or that comes through a pipe, until the pipe ends.

    A line is a roll or a state. `target` is what the player wants, as for `search`. The other keywords are `crack`'s.
    """
    if per_frame is not None and not (target is not None and 1 <= per_frame <= MAX_STRIDE_DRAWS):
        raise RerollError(f"{option('per-frame')} goes with a target, and must be from 1 to {MAX_STRIDE_DRAWS:,}.")
    # Fill in `crack`'s defaults, so that the follower can look up any of its keywords.
    arguments = inspect.signature(crack).bind([], **keywords)
    arguments.apply_defaults()
    cracking = {name: value for name, value in arguments.kwargs.items() if name not in ("watcher", "memory")}
    if not 0 <= cracking["next"] <= MAX_PREDICTIONS:
        raise RerollError(f"The rolls to show must be from 0 to {MAX_PREDICTIONS:,}.")
    source = None if target is None else open_source(target)
    text, watcher = GrowingText(path), watcher or Watcher()
    while True:  # each round reads the file from its first line, with a new follower
        try:
            yield from _answers(
                text, Follower(Settings(text.label, engine, source, per_frame, cracking), watcher), watcher
            )
            return
        except Rewritten:
            watcher.note(f"{text.label} was rewritten, so it is read again from its first line.")


def _answers(text: GrowingText, follower: Follower, watcher: Watcher) -> Iterator[Update]:
    """Give the follower each line as it comes, and decide when it is to crack and when to do its slow work.

    Each round takes at most one line. Then it cracks, if the follower needs that and either no line is waiting or there
    are plenty more than last time. Otherwise it lets the follower use a pause, and waits for input if there is none.
    """
    patience = FIRST_PATIENCE
    cracked_lines = 0  # how many the last crack had
    # These two are for the note on a line with no end, which is given once in each silence.
    last_line_at = time.perf_counter()
    is_told = False  # the note has been given since that line
    while True:
        if text.waiting:
            last_line_at, is_told = time.perf_counter(), False
            if update := follower.take(*text.waiting.popleft()):
                yield update
        if not text.waiting:
            text.poll()
        is_last = text.has_ended and not text.waiting
        cracked_lines = min(cracked_lines, len(follower.unplaced))  # lines may have found a place, or been set aside
        has_enough = len(follower.unplaced) >= max(GROWTH * cracked_lines, FEWEST_LINES)
        if follower.needs_crack and (has_enough or not text.waiting):
            cracked_lines = len(follower.unplaced)
            try:
                yield from follower.crack(_Impatient(watcher, text, patience))
            except _Overtaken:
                patience *= 2
            continue
        is_pause = not text.waiting or text.waiting[0][0] % PAUSE_LINES == 0  # by the next line's number
        if is_pause and (update := follower.use_pause()):
            yield update
        if not text.waiting:
            if is_last:
                return follower.finish()
            if text.unfinished_line.strip() and not is_told and time.perf_counter() > last_line_at + UNFINISHED_SECONDS:
                watcher.note(f"Line {text.count + 1} has no line break after it yet, so it is not read.")
                is_told = True
            watcher.idle()
            text.poll(waits=True)
