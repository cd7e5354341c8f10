"""Replaying a log on an engine, to find the draws that no hook saw."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from reroll.engines import Engine
from reroll.engines.logged_calls import roll_of
from reroll.errors import RerollError
from reroll.logs import Event, Log
from reroll.logs.events import DRAW, ENTROPY, SEED
from reroll.options import option
from reroll.rolls import bind_formula
from reroll.rolls.terms import Term

MAX_GAP_DRAWS = 100_000
MAX_EVENTS = 2_000_000
SURE_BITS = 14  # of evidence for a gap, beyond what its width uses up
SAMPLES = 24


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
    event: Event
    term: Term | None  # None if its draws are unknown
    results: list[str]

    def holds(self, rng: Engine) -> bool:
        assert self.term
        value = self.term.value(rng)
        return not self.results or any(_is_printed_as(value, result) for result in self.results)


def _is_printed_as(value: Any, text: str) -> bool:
    if isinstance(value, int) or "." not in text:
        return text.lower() == str(value).lower() or (
            text[-1].isdigit() and float(text) == value and abs(value) < 2**53
        )
    digits, _, exponent = text.lower().partition("e")
    unit = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
    return isinstance(value, float) and abs(value - float(text)) <= 0.5 * unit + 2 * math.ulp(value)


def replay(log: Log, engine: type[Engine]) -> Replay:
    @cache
    def bound(formula: str) -> Term | None:
        try:
            (term := bind_formula(formula, engine)).value(_seeded(engine, 1))
        except Exception:  # a call that the engine lacks or refuses
            return None
        return term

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
    players = [_Player(records, engine, log.has_dropped) for records in streams.values()]
    remarks = sorted(remark for player in players for remark in player.play())
    confirmed = sum(player.confirmed for player in players)
    draws = sum(record.event.kind == DRAW and bool(record.results) for each in streams.values() for record in each)
    return Replay(remarks, confirmed, draws - confirmed, sum(player.unseen for player in players))


def _is_result(text: str) -> bool:
    try:
        return text.lower() in ("true", "false") or (math.isfinite(float(text)) and len(text) < 200)
    except ValueError:
        return False


def _seeded(engine: type[Engine], seed: int) -> Engine:
    rng = engine()
    rng.seed(seed)
    return rng


class _Player:
    """Replays one stream. A gap is named only where the records after it could hardly fit by chance."""

    def __init__(self, records: list[_Record], engine: type[Engine], has_dropped: bool) -> None:
        self.records, self.engine, self.has_dropped, self.confirmed = records, engine, has_dropped, 0
        self.unseen = 0
        self._chance = _seeded(engine, 12345)
        self._effort = 4 * MAX_GAP_DRAWS  # positions that may still be tried in vain

    def play(self) -> Iterator[Remark]:
        rng: Engine | None = _seeded(
            self.engine, self.engine.seeds.start
        )  # a game that never seeds starts from the engine's first seed
        run: list[tuple[int, Engine]] = []  # the last records that fitted, each with the generator before it
        is_lost, cause = False, None
        for index, record in enumerate(self.records):
            event = record.event
            if event.kind != DRAW:
                rng, run, is_lost, cause = self.engine() if record.term else None, [], False, None
                if rng and record.term:
                    record.term.value(rng)
                continue
            if record.term is None:
                cause, run = cause or event, []
                continue
            if rng is None:
                if not is_lost:
                    yield Remark(event.line, None, "The seed is not in the log. `reroll crack` may find the state.")
                is_lost = True
                continue
            before = rng.copy()
            if not (cause or is_lost) and record.holds(rng):
                run = [*run[-30:], (index, before)]
                self.confirmed += bool(record.results)
                continue
            rng, gap = before, self._gap(before, index)
            if gap is None:
                if not is_lost:
                    yield Remark(event.line, None, self._lost(index))
                is_lost, run = True, []
                continue
            if (
                self.has_dropped
                and not self.confirmed
                and all(each.event.kind == DRAW for each in self.records[:index])
            ):
                yield Remark(event.line, None, f"The ring buffer begins {gap:,} draws after the engine's first seed.")
            elif gap or is_lost:
                self.unseen += 0 if is_lost else gap
                yield Remark(event.line, gap, self._found(gap, run, cause, is_lost))
            rng.skip(gap)
            self.confirmed += record.holds(rng) and bool(record.results)
            run, is_lost, cause = [], False, None

    def _bits(self, record: _Record) -> float:
        if not record.results or record.term is None:
            return 0.0
        hits = sum(record.holds(self._chance) for _ in range(SAMPLES))
        digits = len(record.results[0].lower().partition("e")[0].replace(".", "").lstrip("-0"))
        return -math.log2((hits + 1) / (SAMPLES + 1)) if hits else max(math.log2(SAMPLES), (digits - 1) * 3.3)

    def _gap(self, rng: Engine, index: int) -> int | None:
        """The fewest draws after which the next records fit, as far as their evidence reaches."""
        window, bits = [], 0.0
        for record in self.records[index : index + 60]:
            if record.term is None or record.event.kind != DRAW or bits >= SURE_BITS + math.log2(MAX_GAP_DRAWS):
                break
            window.append(record)
            bits += self._bits(record)
        widest = (
            min(int(2 ** min(bits - SURE_BITS, 20)), MAX_GAP_DRAWS, max(self._effort, 100)) if bits >= SURE_BITS else -1
        )
        moving = rng.copy()
        for gap in range(widest + 1):
            trial = moving.copy()
            if all(record.holds(trial) for record in window):
                return gap
            moving.draw()
        self._effort -= widest
        return None

    def _lost(self, index: int) -> str:
        if index == 0:
            return f"This is not where {self.engine.name} starts, and no seed is in the log. Try `reroll crack`."
        return (
            f"The replay loses its place here: the engine is not {self.engine.name}, or hidden draws are too many "
            "or too often for these results to count them."
        )

    def _found(self, gap: int, run: list[tuple[int, Engine]], cause: Event | None, was_lost: bool) -> str:
        draws = f"{gap:,} draw{'' if gap == 1 else 's'}"
        if was_lost:
            return f"The replay finds its place again, {draws} after it lost it."
        if cause:
            return f"{draws} that no hook saw, since {cause.function} on line {cause.line}."
        earliest = None
        for index, before in reversed(run):  # a coarse result may have fitted by chance, after the real gap
            before.skip(gap)
            if not self.records[index].holds(before):
                break
            earliest = self.records[index].event.line
        return f"{draws} that no hook saw" + (f", here or as early as before line {earliest}." if earliest else ".")
