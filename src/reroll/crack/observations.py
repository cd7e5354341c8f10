"""What was seen, for one engine: the lines of a rolls file, or a Python model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from reroll.crack.evidence import bits_by_draw, bits_of
from reroll.crack.significance import Doubt, GapOrRoll, bits_lost_to_typos, doubt_about_gaps, rolls_to_remove_doubt
from reroll.engines import Engine
from reroll.engines.state import word_bits
from reroll.errors import RerollError
from reroll.rolls import Roll, Rolls, Skip
from reroll.rolls.binding import reads_clock
from reroll.rolls.matching import EXACT, Ending, Matcher, Tolerance
from reroll.rolls.terms import Call, Term, call_in, evaluate
from reroll.sweep.filters import MAX_COMPILED_LINES, Filter, of_rolls

COMPILED_BITS = 28  # of evidence in a kernel; plain Python has time for the few states that pass it


class Observation(ABC):
    engine: type[Engine]
    call: str | None = None  # the formula that bare dice were read with
    seeded: Engine | None = None  # the generator at the first line, if the file itself seeds it
    seed: Any = None
    origin = "the seed in the file"  # what `seeded` comes from
    fitted_bits = 0.0  # of the rolls' evidence, which went to choosing the engine's constants
    contradicted_line: int | None = None  # it is not what a seed earlier in the file gives

    @property
    @abstractmethod
    def filter(self) -> Filter: ...

    @property
    def long_filter(self) -> Filter:
        """As `filter`, with enough compiled to tell apart far more states than a sweep could try."""
        return self.filter

    @property
    @abstractmethod
    def bits(self) -> float:
        """The evidence: minus the base-2 logarithm of the chance that an unrelated state fits."""

    @abstractmethod
    def endings(self, start: Engine, seed: Any) -> list[Ending]:
        """Plain replay, which has the last word on whatever a method proposes."""

    @abstractmethod
    def terms(self) -> list[Term]:
        """The formulas whose results matter to the user, ending with the one to predict."""

    @cached_property
    def demands(self) -> Hashable:
        """Equal for observations that ask the very same of a stream of draws, whatever their engines call it."""
        return self

    def rolls_for(self, bits: float) -> int | None:
        """About how many more rolls would give that much more evidence."""
        return None

    def before(self, start: Engine, count: int, draws_since_seeding: int | None) -> list[Any]:
        return []

    def unconfirmed_lines(self, spare_bits: float) -> set[int]:
        return set()

    def number_of(self, roll: Roll) -> int:
        """Its place among the results, from 1."""
        raise NotImplementedError

    @property
    def gap_doubt(self) -> Doubt:
        return Doubt()

    def rolls_for_gaps(self) -> int | None:
        """How many more rolls, with gaps like those so far, would remove the doubt about the gaps."""
        return 0

    @property
    def conditions(self) -> str:
        """What was assumed in reading the rolls, in words."""
        return ""


class SeenRolls(Observation):
    """The lines of a rolls file. Only those after the last seeding call bear on the state at the end."""

    def __init__(self, whole: Rolls, tolerance: Tolerance = EXACT, call: str | None = None) -> None:
        self.whole, self.engine, self.tolerance, self.call = whole, whole.engine, tolerance, call
        self._unchecked: set[int] = set()  # before the last seeding, with no known seed
        start = 0
        for index, step in enumerate(whole.steps):
            if isinstance(step, Roll) and whole.reseeds(step):
                self._check_earlier(whole.part(start, index))
                self._reseed(step.term)
                start = index + 1
        self.rolls = whole.part(start)
        self.seen = [roll for roll in self.rolls.rolls() if roll.allowed]

    def part(self, start: int, stop: int | None = None) -> "SeenRolls":
        return self.read_as(self.whole.part(start, stop), self.tolerance)

    def read_as(self, whole: Rolls, tolerance: Tolerance) -> "SeenRolls":
        """Other rolls, or the same with other faults allowed, from the same origin."""
        other = SeenRolls(whole, tolerance, self.call)
        other.fitted_bits = self.fitted_bits
        if not whole.has_reseeding and not self.whole.has_reseeding:
            other.seeded, other.origin = self.seeded, self.origin
        return other

    def number_of(self, roll: Roll) -> int:
        return self.whole.rolls().index(roll) + 1

    @property
    def conditions(self) -> str:
        faults = [f"up to {self.tolerance.typos} wrong"] if self.tolerance.typos else []
        return ", ".join(
            [
                *([self.call] if self.call else []),
                *faults,
                *(["gaps of the given draws"] if self.rolls.has_gaps else []),
            ]
        )

    @cached_property
    def _gaps_and_rolls(self) -> list[GapOrRoll]:
        return [
            GapOrRoll(step.line, step.most - step.least + 1, 0)
            if isinstance(step, Skip)
            else GapOrRoll(step.line, 1, bits_of(step))
            for step in self.rolls.steps
        ]

    @cached_property
    def gap_doubt(self) -> Doubt:
        return doubt_about_gaps(self._gaps_and_rolls, self.tolerance.typos + self.tolerance.missed)

    def rolls_for_gaps(self) -> int | None:
        return rolls_to_remove_doubt(self._gaps_and_rolls, self.tolerance.typos + self.tolerance.missed)

    def _check_earlier(self, part: Rolls) -> None:
        seen = [roll for roll in part.rolls() if roll.allowed]
        if self.seeded is None:
            self._unchecked.update(roll.line for roll in seen)
        elif not Matcher(part, self.tolerance).keep(self.seeded):
            self.contradicted_line = self.contradicted_line or seen[0].line

    def _reseed(self, term: Term) -> None:
        self.seeded = None if reads_clock(term, self.engine) else self.engine()
        if self.seeded:
            evaluate(term, self.seeded)
            call = call_in(term)
            is_given = call.name in self.engine.seeding_calls and len(call.arguments) == 1
            self.seed = call.arguments[0] if is_given else self.seeded.remembered_seed

    @cached_property
    def filter(self) -> Filter:
        counts = range(4, min(len(self.seen), 2 * MAX_COMPILED_LINES))
        enough = (count for count in counts if self._bits_up_to(self.seen[count]) >= COMPILED_BITS)
        return of_rolls(self.rolls, next(enough, 2 * MAX_COMPILED_LINES), self.tolerance)

    @cached_property
    def long_filter(self) -> Filter:
        return of_rolls(self.rolls, 2 * MAX_COMPILED_LINES, self.tolerance)

    @cached_property
    def bits(self) -> float:
        return max(self._bits_up_to(None) - self.fitted_bits, 0)

    @cached_property
    def demands(self) -> Hashable:
        if self.seeded or any(roll.reading.signature is None for roll in self.rolls.rolls()):
            return self
        steps = (
            (step.reading.signature, step.allowed) if isinstance(step, Roll) else (step.least, step.most)
            for step in self.rolls.steps
        )
        return self.tolerance, *steps

    def _bits_up_to(self, end: Roll | None) -> float:
        """The evidence in the lines before `end`. Each way in which gaps and faults can fall lowers it."""
        each: list[float] = []
        total = best = 0.0
        for step in self.rolls.steps:
            if step is end:
                break
            if isinstance(step, Skip):
                total -= math.log2(step.most - step.least + 1)
            elif step.allowed:
                each.append(bits_of(step))
                total += each[-1]
                best = max(best, total)  # what follows a wide gap cannot undo what came before
        return max(best - _ways_to_err(each, self.tolerance), 0.0)

    def endings(self, start: Engine, seed: Any) -> list[Ending]:
        return Matcher(self.rolls, self.tolerance).endings(start)

    def terms(self) -> list[Term]:
        rolls = [roll for roll in self.whole.rolls() if not self.whole.reseeds(roll)]
        return list(dict.fromkeys(roll.as_written for roll in reversed(rolls)))[::-1]

    def rolls_for(self, bits: float) -> int | None:
        return max(math.ceil(bits * len(self.seen) / self.bits), 1) if self.bits else None

    def before(self, start: Engine, count: int, draws_since_seeding: int | None) -> list[Any]:
        first = next(iter(self.rolls.rolls()), None)
        if first is None or not first.reading.draws:
            return []
        if draws_since_seeding is not None:
            count = min(count, draws_since_seeding // first.reading.draws)
        rng = start.copy()
        with suppress(RerollError):  # a generator that cannot step back
            rng.skip(-count * first.reading.draws)
            return [first.as_written.value(rng) for _ in range(count)]
        return []

    def unconfirmed_lines(self, spare_bits: float) -> set[int]:
        single = (roll for roll in self.seen if not _is_list(roll))  # the items of a list check one another
        return self._unchecked | {roll.line for roll in single if bits_of(roll) > spare_bits}


def _is_list(roll: Roll) -> bool:
    return bool(roll.allowed and any(isinstance(value, tuple) for value in roll.allowed.values))


def _ways_to_err(bits: list[float], tolerance: Tolerance) -> float:
    """The bits of evidence that are lost by letting some lines be wrong."""
    if not bits:
        return 0.0
    lost = bits_lost_to_typos(bits, tolerance.typos)
    return lost + math.log2(len(bits)) if tolerance.missed else lost


class SeenModel(Observation):
    def __init__(self, model: Filter, engine: type[Engine], predicted: Term | None) -> None:
        self._model, self.engine, self._predicted = model, engine, predicted or Call("draw", ())

    @property
    def filter(self) -> Filter:
        return self._model

    @cached_property
    def bits(self) -> float:
        from reroll.crack.model_evidence import measure_bits

        enough = max(56, min(sum(word_bits(self.engine)), 64) + 10)
        plain = 0 if self._model.looks_at_seed else sum(bits_by_draw(self.engine, partial(self._model.test, seed=0)))
        return plain if plain > enough else max(plain, measure_bits(self._model, self.engine, enough))

    def endings(self, start: Engine, seed: Any) -> list[Ending]:
        end = start.copy()
        return [Ending(end)] if self._model.test(end, seed) else []

    def terms(self) -> list[Term]:
        return [Call("draw", ()), self._predicted]
