"""The forms in which a user says what they want: a function, a Python file or a rolls file."""

import ast
import dis
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from reroll import files, rolls, watchdog
from reroll.engines import Engine
from reroll.errors import RerollError
from reroll.options import option
from reroll.rolls.binding import reads_clock
from reroll.rolls.matching import EXACT, Matcher, Reach, Tolerance, WideGap
from reroll.sweep.shared_state import SharedState
from reroll.tables import numbered_lines
from reroll.typography import plain

# A function, a path, or the lines of a rolls file.
FilterLike = Callable[..., Any] | str | Path | list[str]

MAX_COMPILED_LINES = 64
ENOUGH_LINES = 8  # in an outline, for few seeds to pass it


@dataclass(frozen=True, eq=False)
class Filter:
    function: Callable[..., Any]
    takes_seed: bool = False
    # Compiled in place of `function`. It may pass more seeds, which plain Python then decides.
    outline: Callable[..., Any] | None = None
    written: tuple[str | None, ...] = ()  # what says it, if it is not Python
    shared: SharedState | None = None  # what it could change, if it is the user's Python

    @watchdog.watched(watchdog.EndlessFilter)
    def test(self, rng: Any, seed: Any) -> Any:
        return self.function(rng, seed) if self.takes_seed else self.function(rng)

    def arguments(self, rng: Any, seed: Any) -> tuple[Any, ...]:
        return (rng, seed) if self.takes_seed else (rng,)

    @property
    def looks_at_seed(self) -> bool:
        if not self.takes_seed or not inspect.isfunction(self.function):
            return self.takes_seed
        code = self.function.__code__
        name = code.co_varnames[1] if code.co_argcount > 1 else None
        mentions = [op.argval if isinstance(op.argval, tuple) else (op.argval,) for op in dis.get_instructions(code)]
        return name is None or any(word in mention for word in (name, "locals", "eval") for mention in mentions)


def of_function(function: Callable[..., Any]) -> Filter:
    parameters = inspect.signature(function).parameters.values()
    needed = [p for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    if len(needed) > 2 or not parameters or inspect.isgeneratorfunction(function):
        raise RerollError("A filter is `def keep(rng)` or `def keep(rng, seed)`, and returns True or False.")
    return Filter(function, len(needed) == 2 or [p.name for p in parameters][1:2] == ["seed"])


def of_rolls(bound: rolls.Rolls, compiled: int = MAX_COMPILED_LINES, tolerance: Tolerance = EXACT) -> Filter:
    """Only the first `compiled` lines with a result are compiled: a seed that passes those is rare enough."""
    seen = [i for i, step in enumerate(bound.steps) if isinstance(step, rolls.Roll) and step.allowed]
    head = bound.part(0, seen[compiled]) if len(seen) > compiled else bound
    if head.has_gaps or tolerance.missed:
        outline: Reach | WideGap = Reach(head, tolerance)
        if tolerance == EXACT and outline.lines < min(WideGap.of(head).lines, ENOUGH_LINES):
            outline = WideGap.of(head)
        return Filter(Matcher(bound, tolerance).keep, outline=outline.keep)
    if bound.has_gaps or tolerance.typos:
        return Filter(Matcher(bound, tolerance).keep, outline=Matcher(head, tolerance).few_are_wrong)
    return Filter(bound.keep, outline=None if head is bound else head.keep)


def open_source(given: FilterLike, name: str = "keep") -> tuple[Callable[..., Any] | None, str, str]:
    """The function, if it is one or a Python file; else the text of the rolls, and what to call it."""
    if callable(given):
        return given, "", ""
    if isinstance(given, list):
        return None, "\n".join(map(str, given)), "the rolls"
    data = files.read_limited(given)
    if not (
        str(given).lower().endswith(".py") or re.search(rb"^(\xef\xbb\xbf)?def (keep|score)\(", data, re.MULTILINE)
    ):
        return None, files.decode_text(data, given), files.label(given)
    text = files.decode_source(data, given)
    module = files.run_module(text, given)
    if not callable(function := getattr(module, name, None)):
        cure = "Define one that returns " + ("True or False." if name == "keep" else "a number, the higher the better.")
        if hasattr(module, "score" if name == "keep" else "keep"):
            cure = (
                f"Its `score` needs {option('top')}."
                if name == "keep"
                else f"Its `keep` works without {option('top')}."
            )
        raise RerollError(f"{files.label(given)} has no function `{name}(rng)`. {cure}")
    written = [tree for tree in ast.parse(text).body if isinstance(tree, ast.FunctionDef) and tree.name == name]
    if written and not any(isinstance(node, ast.Return | ast.Yield) for node in ast.walk(written[-1])):
        raise RerollError(
            f"{files.label(given)}, line {written[-1].lineno}: `{name}` never returns anything. Add `return`."
        )
    return function, "", ""


def load_filter(
    given: FilterLike,
    ranks: bool,
    engine: type[Engine],
    call: str | None,
    column: str | None,
    note: Callable[[str], None],
) -> Filter:
    function, text, label = open_source(given, "score" if ranks else "keep")
    if function:
        return replace(of_function(function), shared=SharedState(function))
    if ranks:
        raise RerollError(f"{option('top')} needs a Python file with `score(rng)`, and {label} is a rolls file.")
    (bound, *_), notes = rolls.load(text, label, [engine], call, column)
    for roll in bound.rolls():
        if reads_clock(roll.term, engine):
            raise RerollError(f"{label}, line {roll.line}: {roll.written} reads the clock, so no seed decides it.")
    for message in notes:
        note(message)
    return replace(of_rolls(bound), written=(call, column, *(line.strip() for _, line in numbered_lines(plain(text)))))


def in_a_row(keep: Filter, frames: int, per_frame: int, ranks: bool) -> Filter:
    """The filter on each of several frames. The score of them all is that of the worst."""

    def on_each(test: Callable[..., Any], rng: Any, *seed: Any) -> bool:
        for _ in range(frames):
            if not test(rng.copy(), *seed):
                return False
            rng.skip(per_frame)
        return True

    def worst(rng: Any, seed: Any) -> Any:
        lowest = keep.test(rng.copy(), seed)
        for _ in range(frames - 1):
            rng.skip(per_frame)
            score = keep.test(rng.copy(), seed)
            if lowest is None or score is None or has_nan(score) or has_nan(lowest):
                return None
            lowest = min(lowest, score)
        return lowest

    if frames == 1:
        return keep
    outline = keep.outline and partial(on_each, keep.outline)
    return Filter(worst if ranks else partial(on_each, keep.test), True, outline, shared=keep.shared)


def beating(scored: Filter, threshold: Any) -> Filter:
    """The points whose score is above the threshold, or that have one at all if that is None."""

    def beats(rng: Any, seed: Any) -> Any:
        score = scored.test(rng, seed)
        return score is not None and not has_nan(score) and (threshold is None or score > threshold)

    return Filter(beats, True, shared=scored.shared)


def has_nan(score: Any) -> Any:
    return any(part != part for part in score) if isinstance(score, tuple) else score != score
