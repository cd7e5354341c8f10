"""What was seen, for one engine: the lines of a rolls file, or a Python model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import Any

from reroll.compiler.ir.node import Node
from reroll.crack import low_bits
from reroll.crack.evidence import bits_by_draw, bits_of, implied_tests
from reroll.crack.significance import (
    Doubt,
    GapOrRoll,
    Kin,
    bits_against,
    bits_lost_to_typos,
    doubt_about_gaps,
    rolls_to_remove_doubt,
)
from reroll.engines import Engine
from reroll.engines.state import word_bits
from reroll.errors import RerollError
from reroll.rolls import Roll, Rolls, Skip
from reroll.rolls.binding import reads_clock
from reroll.rolls.matching import DOUBLED, EXACT, MISSED, Ending, Matcher, Tolerance
from reroll.rolls.terms import Call, Term, call_in, evaluate
from reroll.sweep import MAX_COMPILED_LINES, Filter, of_rolls

COMPILED_BITS = 28  # of evidence in a kernel; plain Python has time for the few states that pass it


class Observation(ABC):
    engine: type[Engine]
    call: str | None = None  # the formula that bare dice were read with
    seeded: Engine | None = None  # the generator at the first line, if the file itself seeds it
    seed: Any = None
    origin = "the seed in the file"  # what `seeded` comes from
    fitted_bits = 0.0  # of the rolls' evidence, which went to choosing the engine's constants
    gap = 0  # the unseen draws before each further roll, if the user has given their exact number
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

    @property
    def kin(self) -> list[Kin]:
        """The wrong states that fit more easily than unrelated ones do. `low_bits` says why."""
        return []

    @property
    def shown_bits(self) -> int | None:
        """If the calls show only the state's low bits: how many."""
        return None

    @property
    def length(self) -> int:
        """The number of results."""
        return 1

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

    def excuse_doubt(self, ending: Ending) -> Doubt:
        """A line that does not fit may be no typo, but the first after a slip. Only the rolls after it can tell."""
        return Doubt()

    def other_excuses(self, start: Engine, ending: Ending) -> list[Ending]:
        """The endings with as many faults, of which one is a typo, a missed roll or a doubled one."""
        return []

    @property
    def empty_rows(self) -> list[int]:
        """Those that are read as rolls."""
        return []

    def rolls_for_gaps(self) -> int | None:
        """How many more rolls, with gaps like those so far, would remove the doubt about the gaps."""
        return 0

    @property
    def conditions(self) -> str:
        """What was assumed in reading the rolls, in words."""
        return ""


class SeenRolls(Observation):
    """The lines of a rolls file. Only those after the last seeding call bear on the state at the end."""

    def __init__(self, whole: Rolls, tolerance: Tolerance = EXACT, call: str | None = None, gap: int = 0) -> None:
        self.whole, self.engine, self.tolerance, self.call, self.gap = whole, whole.engine, tolerance, call, gap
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
        other = SeenRolls(whole, tolerance, self.call, self.gap)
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
                *(["a roll for each empty row"] if self.empty_rows else []),
            ]
        )

    @cached_property
    def empty_rows(self) -> list[int]:
        return [roll.line for roll in self.rolls.rolls() if roll.is_empty_row]

    @property
    def length(self) -> int:
        return max(len(self.seen), 1)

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
        return doubt_about_gaps(self._gaps_and_rolls, self.tolerance.faults)

    def rolls_for_gaps(self) -> int | None:
        return rolls_to_remove_doubt(self._gaps_and_rolls, self.tolerance.faults)

    def excuse_doubt(self, ending: Ending) -> Doubt:
        if not ending.excused:
            return Doubt()
        last = max(ending.excused, key=self.rolls.steps.index)
        return Doubt(-_evidence(self.rolls.steps[self.rolls.steps.index(last) + 1 :], EXACT), last.line)

    def other_excuses(self, start: Engine, ending: Ending) -> list[Ending]:
        faults = len(ending.excused)
        tolerances = Tolerance(faults), Tolerance(faults - 1, MISSED), Tolerance(faults - 1, DOUBLED)
        return [other for each in tolerances if faults for other in Matcher(self.rolls, each).endings(start)]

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
        return max(_evidence(self.rolls.steps, self.tolerance) - self.fitted_bits, 0)

    @cached_property
    def kin(self) -> list[Kin]:
        if (hidden := low_bits.hidden_low_bits(self.engine)) is None:
            return []
        # A state that shares all the bits that the calls read is no wrong one.
        return [
            Kin(hidden + level, _evidence(self.rolls.steps, self.tolerance, partial(low_bits.bits_beyond, level=level)))
            for level in low_bits.levels_of(self.seen)
            if level < self._bits_read
        ]

    @cached_property
    def _bits_read(self) -> int:
        return max((roll.reading.bits_read for roll in self.rolls.rolls()), default=self.engine.draw_bits)

    @property
    def shown_bits(self) -> int | None:
        hidden = low_bits.hidden_low_bits(self.engine)
        return hidden + self._bits_read if hidden is not None and self._bits_read < self.engine.draw_bits else None

    @cached_property
    def demands(self) -> Hashable:
        if self.seeded or any(roll.reading.signature is None for roll in self.rolls.rolls()):
            return self
        steps = (
            (step.reading.signature, step.allowed) if isinstance(step, Roll) else (step.least, step.most)
            for step in self.rolls.steps
        )
        return self.tolerance, *steps

    def _bits_up_to(self, end: Roll) -> float:
        return _evidence(self.rolls.steps[: self.rolls.steps.index(end)], self.tolerance)

    def endings(self, start: Engine, seed: Any) -> list[Ending]:
        return Matcher(self.rolls, self.tolerance).endings(start)

    def terms(self) -> list[Term]:
        rolls = [roll for roll in self.whole.rolls() if not self.whole.reseeds(roll)]
        return list(dict.fromkeys(roll.as_written for roll in reversed(rolls)))[::-1]

    def rolls_for(self, bits: float) -> int | None:
        rivals = [Kin(0, self.bits), *self.kin]
        wanted = bits_against(rivals) + bits
        lacking = [(wanted - each.shared_bits - each.evidence_bits, each.evidence_bits) for each in rivals]
        if not self.bits or any(missing > 0 and not so_far for missing, so_far in lacking):
            return None
        return max(1, *(math.ceil(missing * self.length / so_far) for missing, so_far in lacking if so_far))

    def before(self, start: Engine, count: int, draws_since_seeding: int | None) -> list[Any]:
        first = next(iter(self.rolls.rolls()), None)
        if first is None or not first.reading.draws:
            return []
        stride = first.reading.draws + self.gap
        if draws_since_seeding is not None:
            count = min(count, draws_since_seeding // stride)
        rng, results = start.copy(), []
        try:
            rng.skip(-count * stride)
        except RerollError:  # a generator that cannot step back
            return []
        for _ in range(count):
            results.append(first.as_written.value(rng))
            rng.skip(self.gap)
        has_rejected = first.reading.retry_chance and not draw_alike(rng, start)  # then those results end too late
        return [] if has_rejected else results

    def unconfirmed_lines(self, spare_bits: float) -> set[int]:
        single = (roll for roll in self.seen if not _is_list(roll))  # the items of a list check one another
        return self._unchecked | {roll.line for roll in single if bits_of(roll) > spare_bits}


def _is_list(roll: Roll) -> bool:
    return bool(roll.allowed and any(isinstance(value, tuple) for value in roll.allowed.values))


def _evidence(steps: Sequence[Roll | Skip], tolerance: Tolerance, weigh: Callable[[Roll], float] = bits_of) -> float:
    """The bits of evidence in these steps. Each way in which gaps and faults can fall lowers it."""
    each: list[float] = []
    total = best = 0.0
    for step in steps:
        if isinstance(step, Skip):
            total -= math.log2(step.most - step.least + 1)
        elif step.allowed:
            each.append(weigh(step))
            total += each[-1]
            best = max(best, total)  # what follows a wide gap cannot undo what came before
    lost = bits_lost_to_typos(each, tolerance.typos)
    if each and tolerance.missed:
        lost += math.log2(len(each)) + (max(each) if tolerance.missed == DOUBLED else 0)
    return max(best - lost, 0.0)


def draw_alike(a: Engine, b: Engine) -> bool:
    first, second = a.copy(), b.copy()
    return all(first.draw() == second.draw() for _ in range(64))


class SeenModel(Observation):
    def __init__(self, model: Filter, engine: type[Engine], predicted: Term | None) -> None:
        self._model, self.engine, self._predicted = model, engine, predicted or Call("draw", ())

    @property
    def filter(self) -> Filter:
        return self._model

    @cached_property
    def bits(self) -> float:
        from reroll.crack.model_evidence import measure_bits

        enough: float = max(56, min(sum(word_bits(self.engine)), 64) + 10)
        enough += max([0, *(bits - shared for shared, bits in self._settled.items())])  # against its kin too
        plain = sum(bits_by_draw(self.engine, self._tests))
        return plain if plain > enough else max(plain, measure_bits(self._model, self.engine, enough))

    @cached_property
    def _tests(self) -> list[Node]:
        return [] if self._model.looks_at_seed else implied_tests(self.engine, partial(self._model.test, seed=0))

    @cached_property
    def _settled(self) -> dict[int, float]:
        """By a number of the state's low bits: how much of the evidence they settle."""
        if (hidden := low_bits.hidden_low_bits(self.engine)) is None:
            return {}
        return {hidden + level: bits for level, bits in low_bits.settled_in(self._tests, self.engine).items()}

    @cached_property
    def kin(self) -> list[Kin]:
        return [Kin(shared, max(self.bits - bits, 0)) for shared, bits in self._settled.items()]

    def endings(self, start: Engine, seed: Any) -> list[Ending]:
        end = start.copy()
        return [Ending(end)] if self._model.test(end, seed) else []

    def terms(self) -> list[Term]:
        return [Call("draw", ()), self._predicted]
