"""Replays a log on an engine, to find the draws that no hook saw.

Each logged call is made on the engine. Where its result is not the logged one, the replay looks for a *gap*: the fewest
draws to skip, after which the next records fit again. Some gap would fit a few coarse records by chance, so the search
is only as wide as the records' evidence allows: b bits can tell 2**(b - SURE_BITS) widths apart.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import chain, takewhile
from typing import Any, NamedTuple

from reroll.engines import Engine, engine_class
from reroll.engines.logged_calls import roll_of
from reroll.errors import NotEstablished, RerollError
from reroll.logs import Event, Log
from reroll.logs.events import DRAW, ENTROPY, SEED
from reroll.options import option
from reroll.rolls import bind_formula
from reroll.rolls.terms import Term, call_in

MAX_GAP_DRAWS = 100_000  # Each width is tried in Python, so a wider search would take too long.
MAX_EVENTS = 2_000_000  # All are held in memory.
SURE_BITS = 14  # of evidence beyond what a gap's width uses up. About one gap in 2**14 is then a coincidence.
SAMPLES = 24  # trials on an unrelated generator, to estimate how often a record fits by chance
TRIAL_RECORDS = 60  # that are read ahead to place a gap, or to tell two seedings apart
LOOK_BACK = 30  # records before a gap that are kept, since they may have fitted by chance after the real gap
# Once failed searches have tried MAX_WASTED_TRIALS widths in all, only gaps up to NARROW_GAP_DRAWS are tried, so that
# a wrong engine fails quickly.
MAX_WASTED_TRIALS, NARROW_GAP_DRAWS = 4 * MAX_GAP_DRAWS, 100
BITS_PER_DIGIT = 3.3  # log2(10)
MAX_RESULT_CHARACTERS = 199  # No number is printed longer.


class Remark(NamedTuple):
    line: int  # of the record that it comes before
    hidden: int | None  # draws that no hook saw; None where the replay lost its place
    text: str


class Replay(NamedTuple):
    remarks: list[Remark]
    confirmed: int  # records that the engine gives too
    unconfirmed: int
    unseen: int  # draws that no hook saw


class _Record(NamedTuple):
    """A logged call, with the formula that makes it on the engine."""

    event: Event
    term: Term | None  # None if its draws are unknown
    results: list[str]  # the texts of which the result must be one, or none if it cannot be checked

    def replay_on(self, rng: Engine) -> bool:
        """Make the call, which moves `rng` on, and return whether it gives the logged result."""
        assert self.term
        value = self.term.value(rng)
        return not self.results or any(_is_printed_as(value, result) for result in self.results)


def _is_printed_as(value: Any, text: str) -> bool:
    """Whether the text is the value, exactly if it is whole, and otherwise rounded to the digits that it shows."""
    if isinstance(value, int) or "." not in text:
        if text.lower() == str(value).lower():
            return True
        return text[-1].isdigit() and float(text) == value and abs(value) < 2**53  # A double is exact up to there.
    digits, _, exponent = text.lower().partition("e")
    unit = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
    return isinstance(value, float) and abs(value - float(text)) <= 0.5 * unit + 2 * math.ulp(value)


def replay(log: Log, engine: type[Engine]) -> Replay:
    """Replay each stream of the log. Where the engine's runtime has two seedings, each seeding may be of either."""
    other = vars(engine).get("other_seeding")  # not an inherited one, which would lack a subclass's changes
    engines = [engine, engine_class(other)] if other else [engine]

    @cache
    def bound(formula: str) -> Term | None:
        """Bind a formula to the first of the engines that can evaluate it."""
        for each in engines:
            with suppress(Exception):  # a call that the engine lacks or refuses
                term = bind_formula(formula, each)
                term.value(_seeded(each, 1))
                return term
        return None

    streams: dict[str, list[_Record]] = defaultdict(list)
    for count, event in enumerate(log.events()):
        if count > MAX_EVENTS:
            raise RerollError(
                f"{log.label} has over {MAX_EVENTS:,} records, too many to replay. Record with {option('last')}."
            )
        if event.kind in (DRAW, SEED, ENTROPY):
            formula, results = roll_of(event, log.is_yal) or ("", [])
            if event.kind == ENTROPY:
                formula = f"{engine.seeding_calls[0]}({event.result})" if event.result else ""
            streams[event.stream].append(_Record(event, bound(formula), [r for r in results if _is_result(r)]))
    players = [_Player(records, engines, log.has_dropped) for records in streams.values()]
    remarks = sorted(remark for player in players for remark in player.play())
    confirmed = sum(player.confirmed for player in players)
    draws = sum(record.event.kind == DRAW and bool(record.results) for each in streams.values() for record in each)
    return Replay(remarks, confirmed, draws - confirmed, sum(player.unseen for player in players))


def _is_result(text: str) -> bool:
    try:
        return text.lower() in ("true", "false") or (math.isfinite(float(text)) and len(text) <= MAX_RESULT_CHARACTERS)
    except ValueError:
        return False


def _seeded(engine: type[Engine], seed: int) -> Engine:
    rng = engine()
    rng.seed(seed)
    return rng


def _count_fitting(records: list[_Record], start: Engine) -> int:
    rng = start.copy()
    return len(list(takewhile(lambda record: record.replay_on(rng), records)))


class _Player:
    """Replays one stream. A gap is named only where the records after it could hardly fit by chance."""

    def __init__(self, records: list[_Record], engines: list[type[Engine]], has_dropped: bool) -> None:
        self.records, self.engines, self.engine, self.has_dropped = records, engines, engines[0], has_dropped
        self.confirmed = self.unseen = 0
        self._unrelated = _seeded(self.engine, 12345)  # any seed will do
        self._trials_left = MAX_WASTED_TRIALS

    def play(self) -> Iterator[Remark]:
        """Yield a remark for each gap, and for each point at which the replay loses its place or finds it again.

        `rng` stands after the last record that fitted, or is None if the seed is unknown. While the replay is lost it
        stays there, and a gap is sought anew at each record. `confirmed` and `unseen` are complete only at the end.
        """
        # A game that never seeds starts from the engine's first seed.
        rng = self._best_start([_seeded(engine, engine.seeds.start) for engine in self.engines], 0)
        fitted: list[tuple[int, Engine]] = []  # the last records that fitted, each with the generator before it
        is_lost = False
        unknown_call: Event | None = None  # the first call since the last fit whose number of draws is not known
        for index, record in enumerate(self.records):
            event = record.event
            if event.kind != DRAW:
                rng = self._best_start(list(self._starts(record)), index + 1)
                fitted, is_lost, unknown_call = [], False, None
                continue
            if record.term is None:
                unknown_call, fitted = unknown_call or event, []
                continue
            if rng is None:
                if not is_lost:
                    yield Remark(event.line, None, "The seed is not in the log. `reroll crack` may find the state.")
                is_lost = True
                continue
            before = rng.copy()
            if not (unknown_call or is_lost) and record.replay_on(rng):
                fitted = [*fitted[-LOOK_BACK:], (index, before)]
                self.confirmed += bool(record.results)
                continue
            rng, gap = before, self._find_gap(before, index)
            if gap is None:
                if not is_lost:
                    yield Remark(event.line, None, self._lost_text(index))
                is_lost, fitted = True, []
                continue
            is_ring_start = self.has_dropped and not self.confirmed
            if is_ring_start and all(each.event.kind == DRAW for each in self.records[:index]):
                yield Remark(event.line, None, f"The ring buffer begins {gap:,} draws after the engine's first seed.")
            elif gap or is_lost:
                self.unseen += 0 if is_lost else gap
                yield Remark(event.line, gap, self._found_text(gap, fitted, unknown_call, is_lost))
            rng.skip(gap)
            self.confirmed += record.replay_on(rng) and bool(record.results)
            fitted, is_lost, unknown_call = [], False, None

    def _starts(self, seeding: _Record) -> Iterator[Engine]:
        """Yield the generators that a seeding may leave.

        A seed from the clock does not say which of the runtime's seedings took it, so each is tried.
        """
        if seeding.term is None:
            return
        for engine in self.engines:
            rng = engine()
            if seeding.event.kind == ENTROPY and len(self.engines) > 1:
                rng.seed(call_in(seeding.term).arguments[0])
                yield rng
                continue
            with suppress(NotEstablished):
                seeding.term.value(rng)
                yield rng

    def _best_start(self, starts: list[Engine], index: int) -> Engine | None:
        """Choose the generator that fits the records from `index` on: at once, after a gap, or for longest."""
        if len(starts) < 2:
            return next(iter(starts), None)
        ahead = self.records[index : index + TRIAL_RECORDS]
        draws = list(takewhile(lambda record: record.term and record.event.kind == DRAW, ahead))
        whole_fits = (rng for rng in starts if draws and _count_fitting(draws, rng) == len(draws))
        later_fits = (rng for rng in starts if self._find_gap(rng, index) is not None)
        return next(chain(whole_fits, later_fits), None) or max(starts, key=partial(_count_fitting, draws))

    def _evidence_bits(self, record: _Record) -> float:
        """Estimate -log2 of the chance that the record fits an unrelated generator."""
        if not record.results or record.term is None:
            return 0.0
        hits = sum(record.replay_on(self._unrelated) for _ in range(SAMPLES))
        if hits:
            return -math.log2((hits + 1) / (SAMPLES + 1))  # One more hit errs toward less evidence.
        # It is rarer than the samples can measure, so its significant digits, but for the first, count instead.
        digits = len(record.results[0].lower().partition("e")[0].replace(".", "").lstrip("-0"))
        return max(math.log2(SAMPLES), (digits - 1) * BITS_PER_DIGIT)

    def _find_gap(self, rng: Engine, index: int) -> int | None:
        """Return the fewest draws after which the records from `index` fit, or None if no gap can be shown."""
        window, bits = [], 0.0
        for record in self.records[index : index + TRIAL_RECORDS]:
            if record.term is None or record.event.kind != DRAW or bits >= SURE_BITS + math.log2(MAX_GAP_DRAWS):
                break
            window.append(record)
            bits += self._evidence_bits(record)
        if bits < SURE_BITS:
            return None
        provable = int(2 ** min(bits - SURE_BITS, MAX_GAP_DRAWS.bit_length()))
        widest = min(provable, MAX_GAP_DRAWS, max(self._trials_left, NARROW_GAP_DRAWS))
        moving = rng.copy()
        for gap in range(widest + 1):
            trial = moving.copy()
            if all(record.replay_on(trial) for record in window):
                return gap
            moving.draw()
        self._trials_left -= widest
        return None

    def _lost_text(self, index: int) -> str:
        if index == 0:
            return f"This is not where {self.engine.name} starts, and no seed is in the log. Try `reroll crack`."
        return (
            f"The replay loses its place here: the engine is not {self.engine.name}, or hidden draws are too many "
            "or too often for these results to count them."
        )

    def _found_text(
        self, gap: int, fitted: list[tuple[int, Engine]], unknown_call: Event | None, was_lost: bool
    ) -> str:
        """Describe a gap. This moves the generators of `fitted` on."""
        draws = f"{gap:,} draw{'' if gap == 1 else 's'}"
        if was_lost:
            return f"The replay finds its place again, {draws} after it lost it."
        if unknown_call:
            return f"{draws} that no hook saw, since {unknown_call.function} on line {unknown_call.line}."
        earliest = None
        for index, before in reversed(fitted):  # a coarse result may have fitted by chance, after the real gap
            before.skip(gap)
            if not self.records[index].replay_on(before):
                break
            earliest = self.records[index].event.line
        return f"{draws} that no hook saw" + (f", here or as early as before line {earliest}." if earliest else ".")
