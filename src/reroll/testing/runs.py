"""`check` and `diff` as assertions."""

import inspect
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from reroll.errors import RerollError, harmless
from reroll.outputs import writing_to
from reroll.trace import calling, recording
from reroll.trace.check import check
from reroll.trace.diff import diff
from reroll.trace.paths import has_events, move
from reroll.trace.wording import difference_text, verdict_text


def assert_reproducible(
    function: Callable[[], object],
    *,
    runs: int = 4,
    input: str | Path | None = None,
    seconds: float | None = None,
    ignore_streams: Collection[str] = (),
    ignore_lines: Collection[str] = (),
    ignore_files: Collection[str] = (),
    allow_writes: bool = False,
) -> None:
    """Run the function in new processes, as `reroll check` runs a program, and compare its results too.

    It raises AssertionError, in the command's words, unless the runs are shown to agree.
    """
    __tracebackhide__ = True  # pytest then shows the test's own line
    _check_function(function)
    if calling.take_over_in_child(function):
        return
    with tempfile.TemporaryDirectory(prefix="reroll-") as folder:
        verdict = check(
            calling.command_for(function, Path(folder)),
            runs,
            ignore_streams=ignore_streams,
            input=input,
            seconds=seconds,
            ignore_lines=ignore_lines,
            ignore_files=ignore_files,
            allow_writes=allow_writes,
        )
    if not verdict.reproducible:
        raise AssertionError(harmless(verdict_text(verdict)))


def _check_function(function: object) -> None:
    example = "as in assert_reproducible(lambda: play(seed=1))"
    if not callable(function):
        raise RerollError(f"Give the function itself, {example}. For a program, use reroll.trace.check.check.")
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise RerollError("Calling that function runs none of it. Give a lambda with asyncio.run(...) or list(...).")
    try:
        inspect.signature(function).bind()
    except TypeError:
        raise RerollError(f"The function must take no arguments, {example}.") from None


@contextmanager
def same_draws(path: str | Path, *, ignore_streams: Collection[str] = ()) -> Iterator[None]:
    """Raise AssertionError unless the block makes the draws and checkpoints of this trace. Its lines may have moved.

    If there is no such file, the block is recorded to it, and fails this once, so that a lost file cannot pass.
    """
    __tracebackhide__ = True
    is_new, beside = not Path(path).exists(), Path(path).absolute().parent
    if is_new:
        with writing_to(path):
            beside.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="reroll-", dir=beside if is_new else None) as folder:
        now = Path(folder, "now.trace")
        with recording(now):
            yield
        if not now.exists():  # `reroll trace` or `reroll check` is recording all of it
            return
        if not has_events(now):
            raise AssertionError("The block made no draw that Reroll can see. Make its generators inside it.")
        if is_new:
            move(now, Path(path))
            raise AssertionError(f"{path} did not exist, so this run was recorded to it. Run the test again.")
        difference = diff(path, now, ignore_sites=True, ignore_streams=ignore_streams)
    if difference.diverged is not False:
        advice = f"The left run is the recorded one. If the change is meant, delete {path} to record it anew."
        raise AssertionError(harmless("\n".join([difference_text(difference), "", *difference.notes, advice])))
