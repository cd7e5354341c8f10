"""Trying hypotheses from the smallest up, and saying no more than the evidence bears."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from reroll import watchdog
from reroll.crack import candidates, solvers
from reroll.crack.answer import UNIQUE_CHANCE, Answer
from reroll.crack.candidates import Match, Wanted
from reroll.crack.evidence import log_sum
from reroll.crack.hypotheses import ANY_STATE, FRESH, Hypothesis, Scope, hypotheses, with_seed
from reroll.crack.memory import Memory
from reroll.crack.observations import Observation, SeenRolls
from reroll.crack.sweeps import Budget, Found, Unfinished
from reroll.engines.state import word_bits
from reroll.engines.structure import any_generator
from reroll.errors import RerollError, UnknownSeed
from reroll.options import option

MOST_FOUND = 100  # for one hypothesis; past this the rolls are plainly too few
MOST_LISTED = 10
LOG_UNIQUE = math.log2(UNIQUE_CHANCE)


@dataclass
class _Fit:
    hypothesis: Hypothesis
    matches: list[Match] = field(default_factory=list)
    is_complete: bool = True


class Inquiry:
    def __init__(
        self,
        observations: Sequence[Observation],
        scope: Scope,
        budget: Budget,
        wanted: Wanted,
        memory: Memory | None = None,
    ) -> None:
        self.memory = memory or Memory()
        self.observations, self.scope, self.budget, self.wanted = observations, scope, budget, wanted
        self.answer = Answer("none", evidence_bits=round(min(seen.bits for seen in observations), 1))
        possible = [seen for seen in observations if not seen.contradicted_line]
        self.all = sorted((h for seen in possible for h in hypotheses(seen, scope)), key=lambda h: h.size)
        self.tried: list[Hypothesis] = []
        self.unfinished: list[Hypothesis] = []

    def run(self, longest: float = math.inf, only_any_state: bool = False) -> Answer:
        """With `longest`, it tries only what is quicker than that and would be beyond doubt. A later run goes on."""
        if not self.all:
            line = max(seen.contradicted_line or 0 for seen in self.observations)
            self.answer.advice.append(f"The rolls from line {line} on are not what the seed above them gives.")
            return self.answer
        waiting = [h for h in self._in_order(longest) if h.is_everything or not only_any_state]
        try:
            while waiting:
                hypothesis = waiting.pop(0)
                if hypothesis not in self.tried and (fit := self._try(hypothesis)).matches:
                    return self._conclude(fit, waiting)
        except KeyboardInterrupt:
            self.unfinished.append(hypothesis)
            self.answer.advice.append("It was interrupted.")
            self.answer.interrupted = True
        return self._nothing_fits()

    def _log_chance(self, hypothesis: Hypothesis) -> float:
        """Of unrelated rolls fitting this hypothesis, one no larger, or one that was tried first."""
        rivals = {*self.tried, *(h for h in self.all if h.size <= hypothesis.size and h.is_offered), hypothesis}
        rivals -= {h for h in rivals if h.size > hypothesis.size and not self._is_testable(h)}
        return log_sum(*(math.log2(h.size) - h.seen.bits for h in rivals))

    def _is_testable(self, hypothesis: Hypothesis) -> bool:
        return hypothesis.size <= 4 * self.all[0].size or math.log2(hypothesis.size) < hypothesis.seen.bits + 1

    def _is_decisive(self, hypothesis: Hypothesis) -> bool:
        return self._log_chance(hypothesis) < LOG_UNIQUE

    def _in_order(self, longest: float) -> list[Hypothesis]:
        """Those that these rolls can test. Where a fit would be beyond doubt, the quickest goes first."""
        testable = [h for h in self.all if h.is_offered and self._is_testable(h)]
        costs = {h: h.method.cost for h in testable if self._is_decisive(h) and h.method and h.method.cost < longest}

        def rank(h: Hypothesis) -> tuple[float, int]:
            # Quick algebra settles all of an engine's hypotheses. At about equal cost, engines keep their order.
            if self.memory.recall(h, self.scope):
                return -math.inf, -1
            is_first = h.size == 1 or (h.is_everything and costs[h] < 4)
            return -math.inf if is_first else round(math.log(costs[h], 3)), self.observations.index(h.seen)

        quickest = sorted(costs, key=rank)
        return quickest + [h for h in testable if h not in costs and longest == math.inf]

    def _name(self, hypotheses: Sequence[Hypothesis]) -> list[str]:
        """Each assumption once, with its engines if there are several."""
        engines: dict[str, dict[str, None]] = {}
        for hypothesis in hypotheses:
            engines.setdefault(hypothesis.assumed, {})[hypothesis.seen.engine.name] = None
        if len({seen.engine for seen in self.observations}) == 1:
            return list(engines)
        return [f"{assumed} ({', '.join(names)})" for assumed, names in engines.items()]

    def _try(self, hypothesis: Hypothesis) -> _Fit:
        fit, seen = _Fit(hypothesis), hypothesis.seen
        (self.budget.task,) = self._name([hypothesis])
        earlier = self.memory.recall(hypothesis, self.scope)
        fit.matches = [match for found in earlier or () for match in candidates.matches(seen, found)]
        try:
            if hypothesis.method is None:
                raise Unfinished("No known method recovers any state from these rolls alone.")
            if self.budget.left() < 0:
                raise Unfinished(f"The time ran out. Raise {option('seconds')}.")
            starts = set()
            for found in () if fit.matches or earlier == [] else hypothesis.method.find(self.budget):
                if (key := (found.start.packed, found.seed, found.offset)) not in starts:
                    watchdog.wake()
                    with suppress(watchdog.EndlessCall):  # algebra may propose the state of all zeros
                        fit.matches += (matches := candidates.matches(seen, found))
                        starts.update([key] if matches else [])
                if len(fit.matches) >= MOST_FOUND:
                    break
                if self.budget.left() < -1:
                    raise Unfinished(f"The time ran out. Raise {option('seconds')}.")
        except Unfinished as reason:
            fit.is_complete = False
            self.unfinished.append(hypothesis)
            self.answer.advice += [str(reason)] * (str(reason) not in self.answer.advice)
        except UnknownSeed:
            raise RerollError(
                "The rolls ask for the generator's seed, which no state tells. "
                "If you know it, put the seeding call on the first line, as in random_set_seed(12345)."
            ) from None
        else:
            if len(fit.matches) < MOST_FOUND:
                self.memory.keep(hypothesis, self.scope, [match.found for match in fit.matches])
            covers = hypothesis.is_everything and not fit.matches
            self.tried += [
                h for h in self.all if h is hypothesis or (covers and h.seen is seen and h not in self.tried)
            ]
        return fit

    def _tie(self, rival: Hypothesis, fit: _Fit) -> _Fit:
        """Beyond chance, another engine fits only if it shares the stream: from that seed, or in that state."""
        engine, tied = rival.seen.engine, _Fit(rival)
        for found in {id(match.found): match.found for match in fit.matches}.values():
            rng = any_generator(engine)
            if found.seed is not None and found.offset is not None and not found.may_rewind:
                rng.seed(found.seed if engine.fractional_seeds else int(found.seed))
                rng.skip(found.offset)
            elif word_bits(engine) == word_bits(type(found.start)):
                rng.packed = found.start.packed
            rng.last_seed = found.start.last_seed
            tied.matches += candidates.matches(rival.seen, found._replace(start=rng))
        return tied

    def _with_seeds(self, fit: _Fit) -> str:
        """Name the seeds of states that algebra found. A state that has one beats those that have none."""
        if not fit.hypothesis.is_everything or len(fit.matches) >= MOST_FOUND:
            return fit.hypothesis.assumed
        is_quick = len(fit.matches) <= 3 or len({m.found.start.packed >> 32 for m in fit.matches}) <= 3
        reach = self.scope.reach if is_quick else 0
        named: dict[int, Found] = {id(m.found): with_seed(m.found, reach) for m in fit.matches}
        fit.matches = [replace(match, found=named[id(match.found)]) for match in fit.matches]
        seeded = [match for match in fit.matches if match.found.seed is not None]
        if fit.hypothesis.assumed != ANY_STATE or not seeded:
            return fit.hypothesis.assumed
        if len(seeded) < len(fit.matches) and fit.hypothesis.size < 2**100:
            return ANY_STATE
        fit.matches, offset = seeded, max(match.found.offset or 0 for match in seeded)
        return f"up to {max(offset, reach):,} draws after a seed" if offset else FRESH

    def _conclude(self, first: _Fit, waiting: list[Hypothesis]) -> Answer:
        answer, hypothesis = self.answer, first.hypothesis
        assumed = self._with_seeds(first)
        rivals = [h for h in waiting if h.assumed == hypothesis.assumed and h not in self.tried]
        if self._is_decisive(hypothesis):
            fits = [first, *(self._tie(rival, first) for rival in rivals)]
        else:
            fits = [first, *(self._try(rival) for rival in rivals if rival.size <= 4 * hypothesis.size)]
        fits = [fit for fit in fits if fit.matches]
        log_chance = self._log_chance(max((fit.hypothesis for fit in fits), key=lambda h: h.size))
        answer.assumed, answer.false_match_chance = assumed, 2 ** min(log_chance, 0)
        answer.method = hypothesis.method.name if hypothesis.method else None
        self._list_the_rest([h for h in self.all if any(_holds(fit.hypothesis, h) for fit in fits)])
        matches = candidates.merged([match for fit in fits for match in fit.matches])
        is_overflowing = any(len(fit.matches) >= MOST_FOUND for fit in fits)
        futures = len(matches) if is_overflowing else len({match.future for match in matches})
        spare_bits = LOG_UNIQUE - log_chance
        if futures <= MOST_LISTED and not is_overflowing:
            answer.candidates = [match.candidate(self.wanted, spare_bits) for match in matches[: 2 * MOST_LISTED]]
        if futures > 1 or is_overflowing or spare_bits <= 0:
            answer.status = "ambiguous"
            answer.more_rolls = hypothesis.seen.rolls_for(max(-spare_bits, math.log2(futures)))
            if futures > 1 and not is_overflowing:
                answer.telling_roll, advice = candidates.telling_roll(matches)
                answer.advice.append(advice)
                answer.more_rolls = max(answer.more_rolls or 0, answer.telling_roll or 0) or None
        elif all(fit.is_complete for fit in fits):
            answer.status, answer.advice = "unique", list({match.found.caveat for match in matches} - {""})
        else:
            answer.status = "unfinished"
        return answer

    def _list_the_rest(self, fitting: Sequence[Hypothesis]) -> None:
        self.answer.ruled_out = self._name(_outermost([h for h in self.tried if h not in fitting]))
        self.answer.untested = self._name([h for h in self.all if h not in self.tried and h not in fitting])

    def _rolls_wanted(self, hypothesis: Hypothesis) -> int | None:
        seen, for_method = hypothesis.seen, 0
        if hypothesis.is_everything and hypothesis.size > 2**36:
            if not isinstance(seen, SeenRolls) or (wanted := solvers.rolls_wanted(seen.rolls)) is None:
                return None
            for_method = wanted
        missing_bits = self._log_chance(hypothesis) - LOG_UNIQUE
        return max((seen.rolls_for(missing_bits) or 0) if missing_bits > 0 else 0, for_method)

    def _nothing_fits(self) -> Answer:
        answer = self.answer
        self.unfinished = [h for h in self.unfinished if h not in self.tried]
        answer.status = "unfinished" if self.unfinished else "none"
        self._list_the_rest([])
        left = [h for h in self.all if h not in self.tried and h not in self.unfinished]
        short = [h for h in self.unfinished if h.method is None] + [
            h for h in left if h.is_offered and not self._is_testable(h)
        ]
        if wanting := [(count, h) for h in short[:40] if (count := self._rolls_wanted(h))]:
            answer.more_rolls, nearest = min(wanting, key=lambda each: each[0])
            answer.advice.append(f"About {answer.more_rolls:,} more rolls would test {self._name([nearest])[0]}.")
        elif short:
            answer.advice.append("Finer evidence would test more: whole draws, or reals with all their digits.")
        if any(not h.is_offered or h.seen.engine.has_more_seeds for h in left + self.unfinished):
            answer.advice.append(
                f"For other seeds, give {option('seeds')}, as numbers or as the dates when the game started."
            )
        if any(h.draws_after for h in _outermost(self.tried)):
            answer.advice.append(f"If the game had run for long, raise {option('within')}.")
        if answer.status == "none":
            answer.advice.append(
                "Check the game's formula round the call. For other draws or slips, "
                f"try {option('gaps')} 0..20 or {option('typos')} 1."
            )
        return answer


def _holds(outer: Hypothesis, inner: Hypothesis) -> bool:
    return inner is outer or (outer.is_everything and inner.seen is outer.seen)


def _outermost(hypotheses: list[Hypothesis]) -> list[Hypothesis]:
    return [h for h in hypotheses if not any(other is not h and _holds(other, h) for other in hypotheses)]
