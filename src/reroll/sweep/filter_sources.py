"""The forms in which a user says what they want: a function, a Python file or a rolls file."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from reroll import files, rolls
from reroll.engines import Engine
from reroll.errors import RerollError
from reroll.options import option
from reroll.rolls.binding import is_gap, reads_clock
from reroll.sweep.filters import USUAL, Filter, Form, of_function, of_rolls, only_where
from reroll.sweep.shared_state import SharedState
from reroll.tables import numbered_lines
from reroll.typography import plain

# A function, a path, or the lines of a rolls file.
FilterLike = Callable[..., object] | str | Path | list[str]

# It marks Python in a file of any name, or on standard input. The first line may begin with UTF-8's byte order mark.
_PYTHON_DEFINITION = re.compile(rb"^(\xef\xbb\xbf)?def (keep|score|outcome)\(", re.MULTILINE)


@dataclass
class Source:
    """What the user gave: either Python's functions (`keep`, `score`, `describe`, `outcome`) or a rolls file's text."""

    functions: dict[str, Callable[..., object]] = field(default_factory=dict)
    text: str = ""
    label: str = ""  # its name in messages
    is_python: bool = False  # it is a Python file, even if that has none of the functions


def open_source(given: FilterLike, name: str = "keep") -> Source:
    """Read what the user gave, and run it if it is a Python file.

    `name` is the function that such a file must have. If it is empty, the file need have none in particular.
    """
    if callable(given):
        return Source({name: given})
    if isinstance(given, list):
        return Source({}, "\n".join(map(str, given)), "the rolls")
    data, label = files.read_limited(given), files.label(given)
    if not (_PYTHON_DEFINITION.search(data) or str(given).lower().endswith(".py")):
        return Source({}, files.decode_text(data, given), label)
    text = files.decode_source(data, given)
    module = files.run_module(text, given)
    names = ("keep", "score", "describe", "outcome")
    functions = {each: function for each in names if callable(function := getattr(module, each, None))}
    if name and name not in functions:
        raise RerollError(f"{label} has no function `{name}(rng)`. {_cure_for_missing(name, functions)}")
    written = {tree.name: tree for tree in ast.parse(text).body if isinstance(tree, ast.FunctionDef)}
    name = name or "outcome"  # only `odds` asks for no function in particular
    if name in written and not any(isinstance(node, ast.Return | ast.Yield) for node in ast.walk(written[name])):
        raise RerollError(f"{label}, line {written[name].lineno}: `{name}` never returns anything. Add `return`.")
    return Source(functions, label=label, is_python=True)


def _cure_for_missing(name: str, functions: dict[str, Callable[..., object]]) -> str:
    if name == "keep" and "score" in functions:
        return f"Its `score` needs {option('top')}."
    if name == "keep":
        return "Define one that returns True or False."
    if "keep" in functions:
        return f"Its `keep` works without {option('top')}."
    return "Define one that returns a number, the higher the better."


def filter_of(
    source: Source,
    ranks: bool,
    engine: type[Engine],
    call: str | None,
    column: str | None,
    note: Callable[[str], None],
    form: Form = USUAL,
) -> Filter:
    """The filter that a search runs. With `ranks` it gives the score, or None where `keep` does not hold.

    `call` and `column` say how to read a rolls file of bare results, and `note` gets any remarks on reading one.
    """
    functions = source.functions
    if ranks and "score" not in functions:
        raise RerollError(f"{option('top')} needs a Python file with `score(rng)`, and {source.label} is a rolls file.")
    if ranks and "keep" in functions:
        both = only_where(of_function(functions["keep"], form), of_function(functions["score"], form))
        return replace(both, shared=SharedState([functions["keep"], functions["score"]]))
    if function := functions.get("score" if ranks else "keep"):
        return replace(of_function(function, form), shared=SharedState(function))
    return _of_text(source, engine, call, column, note, form)


def outcome_of(source: Source, engine: type[Engine], note: Callable[[str], None], form: Form) -> Filter:
    """What `odds` counts: the function `outcome` or, failing that, `score` or `keep`.

    Of a rolls file it is whether its rolls come or, if it gives no result, what its formulas give.
    """
    if not source.functions and not source.is_python:
        bound = _rolls_of(source, engine, None, None, note, form)
        if all(roll.allowed is None for roll in bound.rolls()):
            return _of_values(bound)
        rolled = of_rolls(bound)
        return Filter(lambda rng: bool(rolled.function(rng)))
    if (name := counted_name(source)) is None:
        raise RerollError(
            f"{source.label} has no function `outcome(rng)`. Define one that returns what is to be counted."
        )
    function = source.functions[name]
    found = of_function(function, form)
    if name == "keep":
        return Filter(
            lambda rng, seed=None: bool(found.test(rng, seed)), found.looks_at_seed, shared=SharedState(function)
        )
    return replace(found, shared=SharedState(function))


def counted_name(source: Source) -> str | None:
    """The name of the function whose results `odds` counts, if the source has any."""
    return next((name for name in ("outcome", "score", "keep") if name in source.functions), None)


def load_filter(
    given: FilterLike,
    ranks: bool,
    engine: type[Engine],
    call: str | None,
    column: str | None,
    note: Callable[[str], None],
    form: Form = USUAL,
) -> Filter:
    return filter_of(open_source(given, "score" if ranks else "keep"), ranks, engine, call, column, note, form)


def _of_text(
    source: Source, engine: type[Engine], call: str | None, column: str | None, note: Callable[[str], None], form: Form
) -> Filter:
    lines = (line.strip() for _, line in numbered_lines(plain(source.text)))
    return replace(of_rolls(_rolls_of(source, engine, call, column, note, form)), written=(call, column, *lines))


def _of_values(bound: rolls.Rolls) -> Filter:
    """The value of the one formula, or a tuple of those of several."""
    if gap := next(filter(is_gap, bound.steps), None):
        raise RerollError(
            f"{bound.label}, line {gap.line}: the values after a gap are not known. Skip an exact number."
        )
    steps: list[tuple[Any, bool]] = [
        (step, isinstance(step, rolls.Roll) and not bound.reseeds(step)) for step in bound.steps
    ]

    def values(rng: Engine) -> object:
        found = []
        for step, has_value in steps:
            if has_value:
                found.append(step.as_written.value(rng))
            else:
                step.holds(rng)
        return found[0] if len(found) == 1 else tuple(found)

    return Filter(values)


def _rolls_of(
    source: Source, engine: type[Engine], call: str | None, column: str | None, note: Callable[[str], None], form: Form
) -> rolls.Rolls:
    if form != USUAL:
        what = option("grid") if form.has_rng else "The engine none"
        raise RerollError(f"{what} needs a Python file, and {source.label} is a rolls file.")
    (bound, *_), notes = rolls.load(source.text, source.label, [engine], call, column)
    if lost := bound.lost_places():
        line = bound.steps[lost[0]].line
        raise RerollError(f"{source.label}, line {line}: a search needs a range, as in `skip 0..500`.")
    for roll in bound.rolls():
        if reads_clock(roll.term, engine):
            raise RerollError(
                f"{source.label}, line {roll.line}: {roll.written} reads the clock, so no seed decides it."
            )
    for message in notes:
        note(message)
    return bound
