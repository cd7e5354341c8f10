"""Where a route may begin: seeds, states, or the states that `crack` has handed over."""

import json
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from reroll import engines, files
from reroll.engines import Engine
from reroll.errors import RerollError
from reroll.options import option
from reroll.tables import numbered_lines

MAX_STARTS = 10_000  # Every node of the search holds a case for each.


def open_starts(
    engine: type[Engine], seed: float | Iterable[float] | None, state: str | int | Iterable[str | int] | None
) -> list[Engine]:
    """Return a generator for each seed or each state. Exactly one of the two must be given."""
    if (seed is None) == (state is None):
        raise RerollError(f"Say where to start, with either {option('seed')} or {option('state')}.")
    given = state if seed is None else seed
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    listed = list(islice(given, MAX_STARTS + 1)) if is_several else [given]  # type: ignore[arg-type]
    if not 0 < len(listed) <= MAX_STARTS:
        raise RerollError(f"There must be from 1 to {MAX_STARTS:,} starts. More rolls leave `crack` fewer states.")
    if seed is None:
        return [engines.engine(engine, state=each) for each in listed]  # type: ignore[arg-type]
    try:
        return [engines.engine(engine, each) for each in listed]  # type: ignore[arg-type]
    except ValueError as error:
        raise RerollError(f"{engine.name} does not take this seed: {error}.") from None


def read_states(path: str | Path, engine: type[Engine]) -> list[str]:
    """Read a file that has a state on each line, or the answer of `crack --json`."""
    text, label = files.read_text(path), files.label(path)
    if text.lstrip().startswith("{"):
        return _handed_over(text, label, engine)
    states = []
    for number, line in numbered_lines(text):
        try:
            states.append(engines.engine(engine, state=line.strip(' \t",;')).save())
        except RerollError as error:
            raise RerollError(f"{label}, line {number}: {error}") from None
    if not states:
        raise RerollError(f"{label} has no states. Give one a line, or the answer of `crack --json`.")
    return states


def _handed_over(text: str, label: str, engine: type[Engine]) -> list[str]:
    """Return the states of this engine in an answer of `crack --json`."""
    try:
        states: Sequence[str] = json.loads(text)["states"]
        names = [state.partition(":")[0] for state in states]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise RerollError(f"{label} is not an answer of `crack --json`. Save that again.") from None
    if not states:
        raise RerollError(f"In {label}, `crack` could not list all the states that fit. Give it more rolls.")
    if engine.name not in names:
        raise RerollError(f"The states in {label} are of {names[0]}, not of {engine.name}. Name that engine.")
    return [state for state, name in zip(states, names, strict=True) if name == engine.name]
