"""A rolls file tied to one engine: checked against its calls, and ready to replay."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from reroll.engines import Engine
from reroll.errors import RerollError, shorten
from reroll.rolls.building import make_term
from reroll.rolls.habits import Habits, flat, habits_of
from reroll.rolls.languages import LANGUAGES
from reroll.rolls.reader import LOST, Document, Line, parse_call
from reroll.rolls.results import (
    UNSEEN,
    WHOLE_FROM,
    Allowed,
    Interval,
    Result,
    digits_interval,
    is_padded,
    without_padding,
)
from reroll.rolls.terms import Call, Term, call_in, choices_of, evaluate
from reroll.typography import plain

if TYPE_CHECKING:
    from reroll.rolls.symbolic import CallAnalysis


MAX_GAP_DRAWS = 100_000  # matching tries each length of a gap, for each state
PADDING_SAMPLE = 100  # this many of the first lines show whether a spreadsheet has padded the numbers


class Impossible(RerollError):
    """A result that its call can never give."""


@dataclass(frozen=True, eq=False)
class Roll:
    """One line's call, with the results that the line allows."""

    line: int
    written: str  # the formula as it was typed
    term: Term  # the formula to run
    reading: "CallAnalysis"  # what the formula says about its draws; all the lines with this formula share it
    allowed: Allowed | None  # None if no result was seen
    named: Term | None = None  # a shuffle of names as it was written; `term` shuffles their places, which can be solved
    is_empty_row: bool = False  # the file has only an empty row here, which is read as a roll that was not seen

    @property
    def as_written(self) -> Term:
        return self.named or self.term

    def spelled(self, value: Any) -> Any:
        """A result of `term`, as the user would write it."""
        return [flat(call_in(self.named).arguments)[place] for place in value] if self.named else value

    def holds(self, rng: Engine) -> bool:
        """Make the call, and return whether its result is allowed."""
        value = self.term.value(rng)
        return self.allowed is None or self.allowed.admits(value)


@dataclass(frozen=True, eq=False)
class Skip:
    """From `least` to `most` draws that were not seen."""

    line: int
    least: int
    most: int

    @property
    def is_lost(self) -> bool:
        """Whether it is `skip ?`, which only `crack` can cross."""
        return (self.least, self.most) == LOST

    def holds(self, rng: Engine) -> bool:
        """Take the fewest draws, so that a skip can stand wherever a roll does."""
        rng.skip(self.least)
        return True


def is_gap(step: Roll | Skip) -> bool:
    """Whether it is a skip of an unknown length."""
    return isinstance(step, Skip) and step.least < step.most


@dataclass(frozen=True, eq=False)
class Rolls:
    label: str
    engine: type[Engine]
    steps: tuple[Roll | Skip, ...]

    @property
    def has_gaps(self) -> bool:
        return any(map(is_gap, self.steps))

    def keep(self, rng: Engine) -> bool:
        """Whether every line holds, where there are no gaps. It moves `rng` on. `matching` has the general case."""
        for step in self.steps:  # noqa: SIM110 (a plain loop traces faster)
            if not step.holds(rng):
                return False
        return True

    def with_gaps(self, gaps: range) -> "Rolls":
        """The same rolls, with unseen draws before each. The first roll gets none, nor does one after `skip ?`."""
        steps: list[Roll | Skip] = []
        is_first = True
        for step in self.steps:
            if isinstance(step, Roll) and not is_first:
                steps.append(Skip(step.line, gaps[0], gaps[-1]))
            if isinstance(step, Roll):
                is_first = False
            elif step.is_lost:
                is_first = True
            steps.append(step)
        return Rolls(self.label, self.engine, tuple(steps))

    @property
    def has_reseeding(self) -> bool:
        return any(map(self.reseeds, self.steps))

    def with_unseen_at(self, empty_rows: Collection[int]) -> "Rolls":
        """The same rolls, with an unseen one at each of these lines. It has the call of the roll above it."""
        steps: list[Roll | Skip] = []
        for step in self.steps:
            steps.append(step)
            while isinstance(last := steps[-1], Roll) and last.line + 1 in empty_rows:
                steps.append(replace(last, line=last.line + 1, allowed=None, is_empty_row=True))
        return Rolls(self.label, self.engine, tuple(steps))

    def repeats(self, at: int) -> bool:
        """Whether that step is a roll, and says the same as the one before it."""
        before, step = self.steps[at - 1], self.steps[at]
        if not (at and isinstance(before, Roll) and isinstance(step, Roll)):
            return False
        return (before.written, before.allowed) == (step.written, step.allowed)

    def lost_places(self) -> list[int]:
        return [at for at, step in enumerate(self.steps) if isinstance(step, Skip) and step.is_lost]

    def part(self, start: int, stop: int | None = None) -> "Rolls":
        return Rolls(self.label, self.engine, self.steps[start:stop])

    def rolls(self) -> list[Roll]:
        return [step for step in self.steps if isinstance(step, Roll)]

    def written_calls(self) -> set[str]:
        return {roll.written for roll in self.rolls()}

    def reseeds(self, step: Roll | Skip) -> bool:
        return isinstance(step, Roll) and call_in(step.term).name in self.engine.seeding_calls + self.engine.clock_calls


def reads_clock(term: Term, engine: type[Engine]) -> bool:
    """Whether the call seeds from the clock, as `randomize()` does."""
    call = call_in(term)
    return call.name in engine.clock_calls and not call.arguments


def bind_formula(text: str, engine: type[Engine]) -> Term:
    line = parse_call(text, LANGUAGES[engine.language].has_lua_syntax)
    assert line.formula
    return make_term(line.formula, engine)


@dataclass
class _Known:
    """What has been found out about one formula."""

    reading: "CallAnalysis"
    sample: object  # a result that it gave
    habits: Habits
    allowed: dict[str, Allowed] = field(default_factory=dict)  # by the repr of each result, which tells 3.0 from 3.00
    of_places: "CallAnalysis | None" = None  # for a shuffle of names: the same shuffle of their indexes


class Binder:
    """Binds lines to an engine. It analyses each different formula once."""

    def __init__(self, engine: type[Engine]) -> None:
        self.engine = engine
        self._formulas: dict[str, _Known] = {}

    def _known(self, line: Line) -> _Known:
        from reroll.rolls.symbolic import CallAnalysis  # `reroll roll` starts sooner without the compiler

        if line.written not in self._formulas:
            term = bind_formula(line.written, self.engine)  # parsed again, by this language's rules
            rng = self.engine()
            rng.seed(1)
            sample = None if reads_clock(term, self.engine) else evaluate(term, rng)
            self._formulas[line.written] = _Known(CallAnalysis(term, self.engine), sample, habits_of(term, rng))
        return self._formulas[line.written]

    def roll(self, line: Line) -> Roll:
        """Bind one line. Raise `Impossible` if its call cannot give its result."""
        known = self._known(line)
        reading = known.reading
        if line.result is None or line.result == UNSEEN:
            return Roll(line.number, line.written, reading.term, reading, None)
        key = repr(line.result)
        if key not in known.allowed:
            allowed = _allowed(_as_words(line.result, reading), reading.term, known.habits.picks)
            _check_possible(line, known, allowed)
            known.allowed[key] = allowed
        roll = Roll(line.number, line.written, reading.term, reading, known.allowed[key])
        return self._by_places(roll, known) if known.habits.shuffles else roll

    def _by_places(self, roll: Roll, known: _Known) -> Roll:
        """Turn a shuffle of different names into one of their indexes, since the solvers work on numbers."""
        from reroll.rolls.symbolic import CallAnalysis

        assert isinstance(roll.term, Call) and roll.allowed
        names, orders = flat(roll.term.arguments), roll.allowed.values
        has_names = any(isinstance(name, str) for name in names) and len(set(names)) == len(names)
        if not has_names or len(roll.term.arguments) > 1 or any(Counter(each) != Counter(names) for each in orders):
            return roll
        if known.of_places is None:
            known.of_places = CallAnalysis(Call(roll.term.name, (tuple(range(len(names))),)), self.engine)
        allowed = replace(roll.allowed, values=tuple(tuple(map(names.index, order)) for order in orders))
        return Roll(roll.line, roll.written, known.of_places.term, known.of_places, allowed, roll.term)

    def sample(self, call: Line) -> object:
        """A result that the call can give."""
        return self._known(call).sample

    def can_give(self, call: Line, result: Result) -> bool:
        try:
            self.roll(call._replace(result=result))
        except Impossible:
            return False
        return True

    def bind(self, document: Document, typos: int = 0) -> Rolls:
        """Bind every line. Up to `typos` lines may have impossible results, and then allow nothing."""
        steps: list[Roll | Skip] = []
        for line in _unpadded(document.lines):
            with document.at(line.number):
                least, most = line.draws
                if line.draws != LOST and most - least > MAX_GAP_DRAWS:
                    raise RerollError(f"A gap may vary by at most {MAX_GAP_DRAWS:,} draws. For more, write `skip ?`.")
                try:
                    steps.append(self.roll(line) if line.formula else Skip(line.number, least, most))
                except Impossible:
                    if typos <= 0:
                        raise
                    typos -= 1
                    steps.append(replace(self.roll(line._replace(result=None)), allowed=Allowed((), (), False)))
        return Rolls(document.label, self.engine, tuple(steps))


def _unpadded(lines: list[Line]) -> list[Line]:
    """The lines without the zeros that only fill up a spreadsheet's format, which are no digits that were seen."""
    if not is_padded(number for line in lines[:PADDING_SAMPLE] if line.result for number in line.result.numbers):
        return lines
    return [
        line._replace(result=replace(line.result, numbers=tuple(map(without_padding, line.result.numbers))))
        if line.result
        else line
        for line in lines
    ]


def _as_words(result: Result, reading: "CallAnalysis") -> Result:
    """Wrap numbers into the call's range, if it gives any machine word. A word may be shown signed or unsigned."""
    least, greatest = reading.bounds or (0, 0)
    size = greatest - least + 1
    is_raw = isinstance(reading.term, Call) and not reading.term.arguments  # irandom(255) gives no byte
    is_word = size in (2**32, 2**64) or (is_raw and size in (2**8, 2**16))
    if not is_word or not isinstance(size, int) or least not in (0, -size // 2):
        return result

    def wrapped(number: Decimal) -> Decimal:
        fits_a_word = number == int(number) and -size // 2 <= number < size
        if not fits_a_word or least <= number <= greatest:
            return number
        return Decimal((int(number) - least) % size + least)

    return replace(result, numbers=tuple(map(wrapped, result.numbers)))


def _allowed(result: Result, term: Term, picks: bool) -> Allowed:
    """What a typed result means for this call. Names get the call's own spelling, and numbers become intervals."""
    given = flat(choices_of(term) or call_in(term).arguments)
    spellings = {plain(item).casefold(): item for item in given if isinstance(item, str)}

    def spelled(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(spelled, value))
        return spellings.get(plain(value).casefold(), value) if isinstance(value, str) and value not in given else value

    choices = given if picks or choices_of(term) else ()

    def interval_of(number: Decimal) -> Interval:
        # A call that picks one of its arguments gives it whole: choose(0.5, 1, 1.5) -> 1 is not a rounded 0.5.
        if float(number) in choices and abs(number) < WHOLE_FROM:
            return float(number), float(number)
        return digits_interval(number)

    intervals = (*map(interval_of, result.numbers), *result.intervals)
    as_text = [str(number) for number in result.numbers if str(number) in spellings]  # for choose("1", "2") -> 1
    return Allowed(intervals, (*map(spelled, result.values), *as_text), result.is_negated)


def _check_possible(line: Line, known: _Known, allowed: Allowed) -> None:
    reading, sample, is_shuffle = known.reading, known.sample, known.habits.shuffles
    if isinstance(sample, list):
        orders = [value for value in allowed.values if isinstance(value, tuple)]
        is_possible = allowed.is_negated or any(not is_shuffle or Counter(order) == Counter(sample) for order in orders)
        extent = "a list of the same items" if is_shuffle else "a list"
    elif sample is None and call_in(reading.term).name in reading.engine.seeding_calls:
        is_possible, extent = False, "nothing"
    else:
        is_possible, extent = reading.can_give(allowed), reading.extent
    if not is_possible:
        raise Impossible(
            f"{shorten(line.written)} can never give this result"
            + (f": it gives {extent}." if extent else ".")
            + " Check the result, and the game's formula around the call."
        )
