"""The states that fit: which are the same from here on, and what to show of each."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from reroll.crack.answer import Candidate
from reroll.crack.observations import Observation
from reroll.crack.sweeps import Found
from reroll.rolls.matching import Ending
from reroll.rolls.terms import calls_in

COMPARED_RESULTS = 1024  # enough for the largest state to show all of itself


class Wanted(NamedTuple):
    """How many results to show."""

    after: int
    before: int


@dataclass
class Match:
    seen: Observation
    found: Found
    ending: Ending

    @cached_property
    def future(self) -> str:
        """What the file's calls give from here on. A formula round them could hide a difference."""
        rng, terms = self.ending.rng.copy(), self.seen.terms()[-8:]
        terms = terms if self.seen.call else [call for term in terms for call in calls_in(term)]
        results: list[Any] = []
        while terms and len(results) < COMPARED_RESULTS:
            for value in (term.value(rng) for term in terms):
                results += value if isinstance(value, list) and value else [value]
        return repr(results)

    def coming(self, count: int) -> list[Any]:
        rng = self.ending.rng.copy()
        return [term.value(rng) for term in self.seen.terms()[-1:] * count]

    def candidate(self, wanted: Wanted, spare_bits: float) -> Candidate:
        seen, found, end = self.seen, self.found, self.ending.rng
        is_bounded = found.seed is not None and not found.may_rewind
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
            call=seen.call,
            missed_before=self.ending.missed_before,
        )


def matches(seen: Observation, found: Found) -> list[Match]:
    return [Match(seen, found, ending) for ending in seen.endings(found.start, found.seed)]


def merged(matches: list[Match]) -> list[Match]:
    """One match for each engine and final state.

    Where several starts lead there, the match keeps only what they share.
    """
    ordered = sorted(matches, key=lambda m: (len(m.ending.wrong_lines), m.found.offset or 0, abs(m.found.seed or 0)))
    kept: dict[Any, Match] = {}
    for match in ordered:
        key = (match.seen.engine, match.ending.rng.packed if len(ordered) > 64 else match.future)
        first = kept.setdefault(key, match)
        if first is match or first.seen is not match.seen:
            continue
        if first.found.offset == match.found.offset and _start_alike(first, match):
            kept[key] = replace(first, found=first.found._replace(seed_is_class=first.found.seed is not None))
        else:
            is_one_seed = first.found.seed == match.found.seed
            kept[key] = replace(
                first, found=first.found._replace(seed=first.found.seed if is_one_seed else None, offset=None)
            )
    return list(kept.values())


def _start_alike(a: Match, b: Match) -> bool:
    first, second = a.found.start.copy(), b.found.start.copy()
    return all(first.draw() == second.draw() for _ in range(64))


def telling_roll(matches: list[Match]) -> tuple[int | None, str]:
    """How many more results of the last line tell all the futures apart, and that in words."""
    futures = [match.coming(64) for match in {match.future: match for match in matches}.values()]
    count = next((n for n in range(1, 65) if len({repr(future[:n]) for future in futures}) == len(futures)), None)
    if count is None:
        return None, "The last line's formula would not tell them apart soon. Note a finer roll, such as a real."
    if count > 1 or len(futures) > 10:
        return count, f"The next {count} results of the last line, with no gap, tell them apart."
    return 1, f"The next result of the last line tells them apart: {' or '.join(str(each[0]) for each in futures)}."
