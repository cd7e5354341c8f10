"""The functions `odds` and `vary`."""

import os
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reroll.engines import NAMES, EngineLike
from reroll.engines.numerals import span
from reroll.errors import RerollError, shorten
from reroll.kinds import checks_kinds
from reroll.odds import ideal
from reroll.odds.meant import against, read_meant
from reroll.odds.notation import looks_like_dice, odds_of_dice
from reroll.odds.results import Odds
from reroll.options import option
from reroll.progress import Watcher

Outcome = Callable[..., Any] | str | Path | list[str]

MAX_VALUES = 200  # of a parameter, each of which is a row of the table


@dataclass
class Varied:
    """The odds for each value of one parameter."""

    name: str
    results: dict[Any, Odds]  # by the parameter's value

    @property
    def exact(self) -> bool:
        return all(result.exact for result in self.results.values())

    def as_dict(self) -> dict[str, object]:
        """The result as JSON has it."""
        results = {str(value): result.as_dict() for value, result in self.results.items()}
        return {"vary": self.name, "exact": self.exact, "results": results}


@checks_kinds
def odds(
    engine: EngineLike | Outcome,
    outcome: Outcome | None = None,
    seeds: range | None = None,
    *,
    seconds: float | None = None,
    weights: str | None = None,
    settings: Mapping[str, Any] | None = None,
    threads: int | None = None,
    watcher: Watcher | None = None,
) -> Odds:
    """Return the distribution of `outcome`: a function of a generator, a file's path, or a list of rolls lines.

    With a game's engine it runs all of `seeds`, or a fair sample of them for `seconds`, and on Ctrl-C returns what it
    has. An outcome that is given alone gets the engine `ideal`, and may be dice notation.
    """
    return _answerer(engine, outcome, seeds, seconds, weights, threads, watcher)(settings or {})


@checks_kinds
def vary(
    name: str,
    values: Sequence[Any],
    engine: EngineLike | Outcome,
    outcome: Outcome | None = None,
    seeds: range | None = None,
    *,
    seconds: float | None = None,
    settings: Mapping[str, Any] | None = None,
    threads: int | None = None,
    watcher: Watcher | None = None,
) -> Varied:
    """`odds` for each of these values of a keyword parameter, or of a {name} in dice notation."""
    if not values or values[MAX_VALUES:]:  # A slice also works for a range that is too long for `len`.
        raise RerollError(f"{option('vary')} takes from 1 to {MAX_VALUES} values.")
    if name in (settings or {}):
        raise RerollError(f"`{shorten(name)}` cannot both vary and be set.")
    answer = _answerer(engine, outcome, seeds, seconds, None, threads, watcher)
    results: dict[Hashable, Odds] = {}
    for value in values:
        results[value] = answer({**(settings or {}), name: value})
        if results[value].interrupted:
            break
    return Varied(name, results)


def varied_parameter(text: str) -> tuple[str, Sequence[int | str]]:
    """The name and the values in `NAME=A..B`, or in `NAME=A,B,C`."""
    name, _, values = (part.strip() for part in text.partition("="))
    if not (name and values):
        raise RerollError(
            f'{option("vary")} takes NAME=A..B, or a list such as chance=0.1,0.25, and not "{shorten(text)}".'
        )
    if ".." in values:
        return name, span(values, option("vary")) or ()
    return name, [value.strip() for value in values.split(",")]


def _answerer(
    engine: Any,
    outcome: Outcome | None,
    seeds: range | None,
    seconds: float | None,
    weights: str | None,
    threads: int | None,
    watcher: Watcher | None,
) -> Callable[[Mapping[str, object]], Odds]:
    """Check the question, and return a function that answers it for given settings."""
    if seconds is not None and not seconds > 0:
        raise RerollError(f"{option('seconds')} must be above 0.")
    meant = read_meant(weights) if weights else {}
    if outcome is None:
        if isinstance(engine, type) or (isinstance(engine, str) and engine.lower() in (ideal.NAME, *NAMES)):
            raise RerollError(
                "Say what to count: after the engine comes a function outcome(rng), or a file that has it."
            )
        engine, outcome = ideal.NAME, engine
    if isinstance(outcome, str) and looks_like_dice(outcome) and not os.path.exists(outcome):
        if str(engine).lower() != ideal.NAME or seeds is not None:
            raise RerollError("Dice notation takes no engine or seeds. For an engine's dice, put its calls in a file.")
        return _timed(lambda settings: against(odds_of_dice(outcome, settings), meant))
    from reroll.odds.functions import Question  # dice should not wait for the compiler

    return _timed(Question(engine, outcome, seeds, seconds, meant, threads, watcher or Watcher()).odds)


def _timed(answer: Callable[[Mapping[str, object]], Odds]) -> Callable[[Mapping[str, object]], Odds]:
    def timed(settings: Mapping[str, object]) -> Odds:
        started = time.perf_counter()
        result = answer(settings)
        result.seconds = result.seconds or time.perf_counter() - started  # a count of seeds has timed itself
        return result

    return timed
