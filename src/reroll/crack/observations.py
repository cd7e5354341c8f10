"""What was seen, read for one engine: the lines of a rolls file, or a Python model.

An `Observation` gives the planner three things: a filter for sweeps, the evidence in bits, and a replay that has the
last word on each proposed start.

`SeenRolls` and `SeenModel` are its two kinds. Most of the base class's defaults say "nothing of the sort", and suit a
model. The terms:

- A *start* is a generator at the first line. An `Ending` is one way in which it gives the rolls, with the generator
  after them. Gaps and faults may allow several.
- A *fault* is a roll that the `Tolerance` lets be wrong, and an ending *excuses* such rolls. A *typo* is a wrong
  result. A *slip* is a roll that was missed or written twice, which moves all later ones.
- A *doubt* is the chance that a fit is right at first and wrong at the end. `significance` has the formulas.

Evidence must never be overstated, since `unique` rests on it. A filter may pass too much, since replay decides.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial

from reroll.compiler.ir.node import Node
from reroll.crack import low_bits
from reroll.crack.evidence import bits_by_draw, bits_of, implied_tests
from reroll.crack.significance import (
    Doubt,
    GapOrRoll,
    LowBitRivals,
    bits_against,
    bits_lost_to_typos,
    doubt_about_gaps,
    rolls_to_remove_doubt,
)
from reroll.crack.sweeps import Seed
from reroll.engines import Engine
from reroll.engines.state import word_bits
from reroll.errors import RerollError
from reroll.rolls import Roll, Rolls, Skip
from reroll.rolls.binding import reads_clock
from reroll.rolls.matching import DOUBLED, EXACT, MISSED, Ending, Matcher, Tolerance
from reroll.rolls.terms import Call, Term, call_in, evaluate
from reroll.sweep import MAX_COMPILED_LINES, Filter, of_rolls

COMPILED_BITS = 28  # a kernel gets lines with this much evidence; plain Python has time for the few states that pass
MIN_COMPILED_LINES = 4  # these take no time to compile, however strong they are
MAX_KERNEL_LINES = 2 * MAX_COMPILED_LINES  # more than a search compiles, since weak rolls need many
COMPARED_DRAWS = 64  # two generators that agree on this many draws are taken to agree for ever
# A model's evidence is measured only until it is enough: for every state of up to 64 bits, with the 10 bits that
# `unique` needs, and in any case for the largest sweeps of seeds and positions.
MAX_MODEL_STATE_BITS = 64
UNIQUE_BITS = 10
MIN_MODEL_BITS = 56


class Observation(ABC):
    engine: type[Engine]
    call: str | None = None  # the formula that bare dice were read with
    seeded: Engine | None = None  # the generator at the first line, if the file itself seeds it
    seed: Seed = None  # the seed that `seeded` comes from
    origin = "the seed in the file"  # where `seeded` comes from, in words
    fitted_bits = 0.0  # the part of the rolls' evidence that went to choosing the engine's constants
    gap = 0  # the unseen draws before each further roll, if the user has given their exact number
    contradicted_line: int | None = None  # a line that is not what a seed earlier in the file gives

    @property
    @abstractmethod
    def filter(self) -> Filter:
        """The test for a sweep. It may compile only the first lines, and leave the rest to plain Python."""

    @property
    def long_filter(self) -> Filter:
        """As `filter`, with enough compiled to tell apart far more states than a sweep could try."""
        return self.filter

    @property
    @abstractmethod
    def bits(self) -> float:
        """The evidence: minus the base-2 logarithm of the chance that an unrelated state fits."""

    @property
    def low_bit_rivals(self) -> list[LowBitRivals]:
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
    def endings(self, start: Engine, seed: Seed) -> list[Ending]:
        """Replay from this start, and return each way in which it gives the rolls. It is empty if it does not."""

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

    def before(self, start: Engine, count: int, draws_since_seeding: int | None) -> list[object]:
        """The results of the first line that came before `start`, oldest first, but none from before the seeding."""
        return []

    def unconfirmed_lines(self, spare_bits: float) -> set[int]:
        """The lines in which a typo could have gone unnoticed, since the fit would not be sure without them."""
        return set()

    def number_of(self, roll: Roll) -> int:
        """The roll's place among the results, from 1."""
        raise NotImplementedError

    @property
    def gap_doubt(self) -> Doubt:
        """The chance that a fit has lost its place at a gap."""
        return Doubt()

    def excuse_doubt(self, ending: Ending) -> Doubt:
        """The chance that the last line that does not fit is no typo, but the first after a slip.

        Only the rolls after that line can tell the two apart.
        """
        return Doubt()

    def other_excuses(self, start: Engine, ending: Ending) -> list[Ending]:
        """The endings with as many faults, of which one is a typo, a missed roll or a doubled one."""
        return []

    @property
    def empty_rows(self) -> list[int]:
        """The lines of the table's empty rows, if those are read as unseen rolls."""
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
        self.whole = whole  # all the file's steps
        self.engine = whole.engine
        self.tolerance = tolerance
        self.call = call
        self.gap = gap
        self._unchecked: set[int] = set()  # the lines before the last seeding that follow no known seed
        start = 0
        for index, step in enumerate(whole.steps):
            if isinstance(step, Roll) and whole.reseeds(step):
                self._check_earlier(whole.part(start, index))
                self._reseed(step.term)
                start = index + 1
        self.rolls = whole.part(start)  # the steps after the last seeding call
        self.seen = [roll for roll in self.rolls.rolls() if roll.allowed]  # those of them that have a result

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
        after_it = self.rolls.steps[self.rolls.steps.index(last) + 1 :]
        return Doubt(-_evidence(after_it, EXACT), last.line)

    def other_excuses(self, start: Engine, ending: Ending) -> list[Ending]:
        faults = len(ending.excused)
        if not faults:
            return []
        tolerances = Tolerance(faults), Tolerance(faults - 1, MISSED), Tolerance(faults - 1, DOUBLED)
        return [other for each in tolerances for other in Matcher(self.rolls, each).endings(start)]

    def _check_earlier(self, part: Rolls) -> None:
        """Check the lines before a seeding call against the seed before them, or note that nothing can check them."""
        seen = [roll for roll in part.rolls() if roll.allowed]
        if self.seeded is None:
            self._unchecked.update(roll.line for roll in seen)
        elif not Matcher(part, self.tolerance).keep(self.seeded):
            self.contradicted_line = self.contradicted_line or seen[0].line

    def _reseed(self, term: Term) -> None:
        """Set `seeded` and `seed` from a seeding call. One that reads the clock leaves the state unknown."""
        self.seeded = None if reads_clock(term, self.engine) else self.engine()
        if self.seeded:
            evaluate(term, self.seeded)
            call = call_in(term)
            is_given = call.name in self.engine.seeding_calls and len(call.arguments) == 1
            given = call.arguments[0] if is_given else None
            self.seed = given if isinstance(given, int | float) else self.seeded.remembered_seed

    @cached_property
    def filter(self) -> Filter:
        """It compiles the fewest lines that have COMPILED_BITS of evidence, within the limits on their number."""
        counts = range(MIN_COMPILED_LINES, min(len(self.seen), MAX_KERNEL_LINES))
        enough = (count for count in counts if self._bits_up_to(self.seen[count]) >= COMPILED_BITS)
        return of_rolls(self.rolls, next(enough, MAX_KERNEL_LINES), self.tolerance)

    @cached_property
    def long_filter(self) -> Filter:
        return of_rolls(self.rolls, MAX_KERNEL_LINES, self.tolerance)

    @cached_property
    def bits(self) -> float:
        return max(_evidence(self.rolls.steps, self.tolerance) - self.fitted_bits, 0)

    @cached_property
    def low_bit_rivals(self) -> list[LowBitRivals]:
        if (hidden := low_bits.hidden_low_bits(self.engine)) is None:
            return []
        # A state that shares all the bits that the calls read is no wrong one.
        levels = [level for level in low_bits.levels_of(self.seen) if level < self._bits_read]
        rivals = []
        for level in levels:  # a level counts the low bits of a draw, and the state has `hidden` more below those
            evidence = _evidence(self.rolls.steps, self.tolerance, partial(low_bits.bits_beyond, level=level))
            rivals.append(LowBitRivals(hidden + level, evidence))
        return rivals

    @cached_property
    def _bits_read(self) -> int:
        """How many low bits of a draw any of the calls reads."""
        return max((roll.reading.bits_read for roll in self.rolls.rolls()), default=self.engine.draw_bits)

    @property
    def shown_bits(self) -> int | None:
        hidden = low_bits.hidden_low_bits(self.engine)
        return hidden + self._bits_read if hidden is not None and self._bits_read < self.engine.draw_bits else None

    @cached_property
    def demands(self) -> Hashable:
        if self.seeded or any(roll.reading.signature is None for roll in self.rolls.rolls()):
            return self  # which equals no other observation, so no search is shared
        steps = (
            (step.reading.signature, step.allowed) if isinstance(step, Roll) else (step.least, step.most)
            for step in self.rolls.steps
        )
        return self.tolerance, *steps

    def _bits_up_to(self, end: Roll) -> float:
        return _evidence(self.rolls.steps[: self.rolls.steps.index(end)], self.tolerance)

    def endings(self, start: Engine, seed: Seed) -> list[Ending]:
        return Matcher(self.rolls, self.tolerance).endings(start)

    def terms(self) -> list[Term]:
        rolls = [roll for roll in self.whole.rolls() if not self.whole.reseeds(roll)]
        return list(dict.fromkeys(roll.as_written for roll in reversed(rolls)))[::-1]  # each at its last use

    def rolls_for(self, bits: float) -> int | None:
        """Evidence is taken to grow in step with the rolls. It must reach the goal against every kind of rival."""
        if not self.bits:
            return None
        rivals = [LowBitRivals(0, self.bits), *self.low_bit_rivals]  # the first stands for unrelated states
        wanted = bits_against(rivals) + bits
        count = 1
        for each in rivals:
            missing = wanted - each.shared_bits - each.evidence_bits
            if each.evidence_bits:
                count = max(count, math.ceil(missing * self.length / each.evidence_bits))
            elif missing > 0:  # such rolls say nothing against these
                return None
        return count

    def before(self, start: Engine, count: int, draws_since_seeding: int | None) -> list[object]:
        first = next(iter(self.rolls.rolls()), None)
        if first is None or not first.reading.draws:
            return []
        stride = first.reading.draws + self.gap  # the draws from one roll to the next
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
        # Without a line of more than `spare_bits`, the fit would not be sure. So a typo there may have made it.
        single = (roll for roll in self.seen if not _is_list(roll))  # the items of a list check one another
        return self._unchecked | {roll.line for roll in single if bits_of(roll) > spare_bits}


def _is_list(roll: Roll) -> bool:
    return bool(roll.allowed and any(isinstance(value, tuple) for value in roll.allowed.values))


def _evidence(steps: Sequence[Roll | Skip], tolerance: Tolerance, weigh: Callable[[Roll], float] = bits_of) -> float:
    """The bits of evidence in these steps. Each way in which gaps and faults can fall lowers it.

    A d16 gives 4 bits, and a gap of 0 to 7 draws takes 3 away. The evidence is that of the best beginning of the steps,
    since a state that fits them all also fits that. So two d16s, a gap of 1,024 lengths and a third d16 have 8 bits,
    and not 2.
    """
    line_bits: list[float] = []
    total = best = 0.0
    for step in steps:
        if isinstance(step, Skip):
            total -= math.log2(step.most - step.least + 1)
        elif step.allowed:
            line_bits.append(weigh(step))
            total += line_bits[-1]
            best = max(best, total)  # what follows a wide gap cannot undo what came before
    lost = bits_lost_to_typos(line_bits, tolerance.typos)
    if line_bits and tolerance.missed:
        lost += math.log2(len(line_bits))  # the slip may be at any line
        if tolerance.missed == DOUBLED:
            lost += max(line_bits)  # and a doubled line says nothing
    return max(best - lost, 0.0)


def contents_of(steps: Sequence[Roll | Skip]) -> list[Hashable]:
    """What the steps say, without their lines' numbers, so that two versions of a file can be compared."""
    return [(step.written, step.allowed) if isinstance(step, Roll) else (step.least, step.most) for step in steps]


def draw_alike(a: Engine, b: Engine) -> bool:
    first, second = a.copy(), b.copy()
    return all(first.draw() == second.draw() for _ in range(COMPARED_DRAWS))


class SeenModel(Observation):
    """A Python function `keep(rng)` that is true for the states that give what was seen."""

    def __init__(self, model: Filter, engine: type[Engine], predicted: Term | None) -> None:
        self._model = model
        self.engine = engine
        self._predicted = predicted or Call("draw", ())

    @property
    def filter(self) -> Filter:
        return self._model

    @cached_property
    def bits(self) -> float:
        """The evidence from the model's analysed tests or, if that is not enough, from a slow measurement."""
        from reroll.crack.model_evidence import measure_bits

        enough: float = max(MIN_MODEL_BITS, min(sum(word_bits(self.engine)), MAX_MODEL_STATE_BITS) + UNIQUE_BITS)
        enough += max([0, *(bits - shared for shared, bits in self._settled.items())])  # against low-bit rivals too
        analysed = sum(bits_by_draw(self.engine, self._tests))
        if analysed > enough:
            return analysed
        return max(analysed, measure_bits(self._model, self.engine, enough))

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
    def low_bit_rivals(self) -> list[LowBitRivals]:
        return [LowBitRivals(shared, max(self.bits - bits, 0)) for shared, bits in self._settled.items()]

    def endings(self, start: Engine, seed: Seed) -> list[Ending]:
        end = start.copy()
        return [Ending(end)] if self._model.test(end, seed) else []

    def terms(self) -> list[Term]:
        return [Call("draw", ()), self._predicted]
