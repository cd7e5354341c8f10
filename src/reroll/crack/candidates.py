"""The states that fit: which of them are the same from here on, and what to show of each.

Different starts may lead to the same results for ever, as when the rolls never show the state's top bit. They are then
one answer. So matches are compared by their *future*, which is a long run of the results that the file's calls give
next.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from reroll.crack.answer import Candidate, WrongResult
from reroll.crack.observations import Observation, draw_alike
from reroll.crack.sweeps import Found
from reroll.engines import Engine, state
from reroll.engines.analysis.structure import any_generator
from reroll.rolls.matching import Ending
from reroll.rolls.terms import calls_in

COMPARED_RESULTS = 1024  # enough for the largest state to show all of itself
COMPARED_AFTER_GAPS = 32  # fewer, since a wide gap is slow to cross
COMPARED_FORMULAS = 8  # the file's last different formulas, which take turns in a future
MAX_COMPARED_MATCHES = 64  # the futures of more would take too long, so their states are compared instead
MAJORITY = 0.75  # this share of the matches must agree on results; fewer would mislead more than they help
FLIPPED_BITS = 64  # `has_fitting_neighbour` flips each of this many low bits of a state or a seed
MAX_TELLING_ROLLS, MAX_NAMED_RESULTS = 64, 10  # nobody would note more rolls, or read a longer list


class Wanted(NamedTuple):
    """What the answer is to show: how many results after the rolls and before them, and whether all the states."""

    after: int
    before: int
    lists_states: bool = False


@dataclass
class Match:
    """A start that gives the rolls, with one way in which it does. Gaps and typos may allow several."""

    seen: Observation
    found: Found
    ending: Ending

    @cached_property
    def future(self) -> str:
        """What the file's calls give from here on, as text to compare.

        The calls are taken out of their formulas, which could hide a difference. A formula guessed for a die stays
        whole.
        """
        rng, terms = self.ending.rng.copy(), self.seen.terms()[-COMPARED_FORMULAS:]
        if not self.seen.call:
            terms = [call for term in terms for call in calls_in(term)]
        results: list[object] = []
        while terms and len(results) < COMPARED_RESULTS:
            for value in (term.value(rng) for term in terms):
                results += value if isinstance(value, list) and value else [value]
        # A call that rejects draws gives the same from neighbouring states, but not after a gap.
        return repr([results, self.coming(COMPARED_AFTER_GAPS) if self.seen.gap else []])

    def coming(self, count: int) -> list[object]:
        """The next results of the last line."""
        rng, results = self.ending.rng.copy(), []
        for term in self.seen.terms()[-1:] * count:
            rng.skip(self.seen.gap)
            results.append(term.value(rng))
        return results

    def candidate(self, wanted: Wanted, spare_bits: float) -> Candidate:
        """The match as the answer shows it. A line with more evidence than `spare_bits` is listed as unconfirmed."""
        seen, found, end = self.seen, self.found, self.ending.rng
        missed, doubled = self.ending.missed_before, self.ending.doubled
        is_bounded = found.seed is not None and not found.may_rewind  # no draw came before the seeding
        return Candidate(
            seen.engine.name,
            found.seed,
            found.offset,
            end.save(),
            found.start.save(),
            end.shown_state(),
            next=self.coming(wanted.after),
            before=seen.before(found.start, wanted.before, found.offset if is_bounded else None),
            wrong_lines=sorted(set(self.ending.wrong_lines)),
            unconfirmed_lines=sorted(seen.unconfirmed_lines(spare_bits) | found.unchecked_lines),
            seed_is_class=found.seed_is_class,
            is_partial=bool(found.caveat),
            call=seen.call,
            wrong_results=[
                WrongResult(roll.line, seen.number_of(roll), roll.spelled(value)) for roll, value in self.ending.wrong
            ],
            missed_before=missed.line if missed else None,
            missed_number=seen.number_of(missed) if missed else None,
            doubled_line=doubled.line if doubled else None,
            doubled_number=seen.number_of(doubled) if doubled else None,
        )


def matches(seen: Observation, found: Found) -> list[Match]:
    """Replay the rolls from a proposed start. There is a match for each way in which it gives them, or none."""
    return [Match(seen, found, ending) for ending in seen.endings(found.start, found.seed)]


def with_other_excuses(match: Match) -> list[Match]:
    """The match, and those from the same start that explain its faults in another way."""
    others = match.seen.other_excuses(match.found.start, match.ending)
    return [match, *(Match(match.seen, match.found, ending) for ending in others)]


def merged(matches: list[Match]) -> list[Match]:
    """One match for each engine and future: the one with the fewest faults, the lowest offset and the smallest seed."""
    ordered = sorted(
        matches, key=lambda each: (len(each.ending.excused), each.found.offset or 0, abs(each.found.seed or 0))
    )
    kept: dict[tuple[type[Engine], int | str], Match] = {}
    for match in ordered:
        key = (match.seen.engine, match.ending.rng.packed if len(ordered) > MAX_COMPARED_MATCHES else match.future)
        first = kept.setdefault(key, match)
        if first is not match and first.seen is match.seen:
            kept[key] = replace(first, found=_common_ground(first, match))
    return list(kept.values())


def _common_ground(first: Match, other: Match) -> Found:
    """The first match's start, without any claim that the other one, which has the same future, puts in doubt."""
    found = first.found
    if not draw_alike(first.ending.rng, other.ending.rng):
        found = found._replace(caveat="These calls show only a part of the state.")
    if found.offset == other.found.offset and draw_alike(found.start, other.found.start):
        has_other_seed = found.seed not in (None, other.found.seed)
        return found._replace(seed_is_class=found.seed_is_class or has_other_seed)
    return found._replace(seed=found.seed if found.seed == other.found.seed else None, offset=None)


def shared_results(matches: list[Match], count: int) -> list[object]:
    """The next results, as far as all the matches agree."""
    columns = zip(*(match.coming(count) for match in matches), strict=True)
    return [column[0] for column in takewhile(lambda column: all(each == column[0] for each in column), columns)]


def majority(matches: list[Match], count: int) -> list[Match]:
    """The matches that agree on the next `count` results, if they are a clear majority. Otherwise it is empty."""
    groups: dict[str, list[Match]] = {}
    for match in matches:
        groups.setdefault(repr(match.coming(count)), []).append(match)
    largest = max(groups.values(), key=len)
    return largest if len(largest) >= MAJORITY * len(matches) else []


def has_fitting_neighbour(match: Match) -> bool:
    """Whether a start with one bit changed fits too, with another future. Then the rolls hide part of the state."""
    seen, found = match.seen, match.found
    others = []
    for bit in range(FLIPPED_BITS):
        start = found.start.copy()
        if isinstance(found.seed, int) and found.offset is not None:
            start.seed(found.seed ^ (1 << bit))
            start.skip(found.offset)
            others.append(found._replace(start=start, seed=found.seed ^ (1 << bit)))
        if (state.used_bits(type(start)) >> bit) & 1:
            others.append(found._replace(start=any_generator(type(start), found.start.packed ^ (1 << bit))))
    return any(each.future != match.future for other in others for each in matches(seen, other))


def telling_roll(matches: list[Match]) -> tuple[int | None, str]:
    """How many more results of the last line tell all the futures apart, and that in words."""
    futures = [match.coming(MAX_TELLING_ROLLS) for match in {match.future: match for match in matches}.values()]

    def tells_apart(count: int) -> bool:
        return len({repr(future[:count]) for future in futures}) == len(futures)

    count = next(filter(tells_apart, range(1, MAX_TELLING_ROLLS + 1)), None)
    if count is None:
        return None, "The last line's formula would not tell them apart soon. Note a finer roll, such as a real."
    if count > 1 or len(futures) > MAX_NAMED_RESULTS:
        spacing = "with the same gaps" if matches[0].seen.gap else "with no gap"
        return count, f"The next {count} results of the last line, {spacing}, tell them apart."
    return 1, f"The next result of the last line tells them apart: {' or '.join(str(each[0]) for each in futures)}."
