"""Choosing the order in which to try the hypotheses, and running their methods until one fits.

A hypothesis is *decisive* if the rolls are evidence enough for a fit in it to be beyond doubt. Those go first, by their
cost over their likelihood. The first fit ends the search, but for a look at its rivals: other engines that fit as well,
and the rest of any range that the user gave. `record` keeps what was tried, and `verdict` writes the answer.

The terms, from `hypotheses` and `record`:

- A *reading* is the rolls as one engine and formula would give them. Each hypothesis belongs to one.
- A hypothesis is *testable* if the rolls could rule it out, and *due* if it is offered and either testable or asked for
  by the user. With 30 bits of evidence, a million seeds are about decisive, and a billion are only testable.
- A *match* is a start that replay has confirmed, and a *fit* is a hypothesis with its matches.

`queue` orders the due hypotheses, and `_go_through` gives each to `_try` until one has matches. Then come, in this
order, `_in_all_that_was_asked`, `_read_off_seeds`, `_rivals` and the verdict.

The order affects only the time, and which fit is met first. What goes in `record.tried` affects the answer: it is
reported as ruled out, and counts towards the chance of a false fit. So a search that was broken off must go in
`record.unfinished` instead.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from reroll import watchdog
from reroll.crack import candidates
from reroll.crack.answer import Answer
from reroll.crack.candidates import Match, Wanted, has_fitting_neighbour
from reroll.crack.fitting_states import fitting_states
from reroll.crack.hypotheses import ANY_STATE, FRESH, CrackScope, Find, Hypothesis, Method, Origin, with_seed
from reroll.crack.memory import Memory
from reroll.crack.observations import Observation, draw_alike
from reroll.crack.record import Fit, Record
from reroll.crack.seeds import takes_seed
from reroll.crack.significance import NEARLY_AS_SMALL, spare_bits
from reroll.crack.sweeps import Budget, Found, OutOfTime, Unfinished
from reroll.crack.verdict import MAX_MATCHES, report_fits, report_no_fit
from reroll.engines.analysis.identity import core_key
from reroll.engines.analysis.structure import PROBES, affine_step, any_generator, sample_states, stepper
from reroll.engines.state import word_bits
from reroll.errors import RerollError, UnknownSeed
from reroll.options import option

# A method for any state settles all of an engine's hypotheses at once. So it goes first, if it takes under this long.
QUICK_ALGEBRA = 4  # seconds
LONG_SWEEP = 1  # seconds; a shorter sweep is always finished, even after a fit
OVERWHELMING = 30  # bits of evidence to spare, with which a second fit would come 1 time in 10**12
FEW_ENGINES = 3  # with more, there is no time for every sweep
PLANNED_SHARE = 0.6  # of the time, which is filled by estimate; the rest is for estimates that are too low
COST_STEP = 3  # costs within about this factor count as equal, since they are rough, and the likelier engine goes first
GRACE_SECONDS = 1  # past the deadline, for replaying what a method has already proposed
FEW_SEARCHES_BACK = 3  # a seed is sought behind at most this many states, since each search covers the whole reach
HUGE_STATE = 2**100  # among this many states, one that comes from a seed is all but surely the true one
EMPTY_ROWS_WEIGHT = 0.1  # empty rows far more often part groups of rolls than stand for unseen ones


class Planner:
    """Call `run` once for a full answer, or else `look` any number of times. Both fill in and return `answer`."""

    def __init__(
        self,
        observations: Sequence[Observation],
        scope: CrackScope,
        budget: Budget,
        wanted: Wanted,
        memory: Memory | None = None,
    ) -> None:
        self.observations = observations
        self.scope = scope
        self.budget = budget
        self.wanted = wanted
        self.memory = memory or Memory()
        self.record = Record(observations, scope)
        self.answer = Answer("none", evidence_bits=round(min(seen.bits for seen in observations), 1))
        self._has_many_engines = len({seen.engine for seen in observations}) > FEW_ENGINES
        self._fruitless: set[Hashable] = set()  # the `work` of hypotheses in which nothing fits
        self._fits: list[Fit] = []  # those that the answer reports

    def run(self) -> Answer:
        if not self.record.all:  # a seed in the file contradicts every reading
            line = max(seen.contradicted_line or 0 for seen in self.observations)
            self.answer.advice.append(f"The rolls from line {line} on are not what the seed above them gives.")
        elif not self._go_through(self.queue()):
            report_no_fit(self.answer, self.record)
        if self.wanted.lists_states:
            try:
                self.answer.states = fitting_states(self.answer, self.record, self._fits, self.budget)
            except KeyboardInterrupt:
                self.answer.interrupted = True
        return self.answer

    def look(self, longest: float, only_any_state: bool = False, shortest: float = 0) -> Answer:
        """Try only the decisive hypotheses that cost from `shortest` to `longest` seconds.

        It says nothing if none fits, and a later look goes on from there.
        """
        queue = [each for each in self.queue(longest) if each.is_everything or not only_any_state]
        self._go_through([each for each in queue if each.method and each.method.cost >= shortest])
        return self.answer

    def _go_through(self, waiting: list[Hypothesis]) -> bool:
        """Try the hypotheses in turn until one fits, and report that in the answer. Return whether one did."""
        try:
            while waiting:
                hypothesis = waiting.pop(0)
                if hypothesis not in self.record.tried and (fit := self._try(hypothesis)).matches:
                    fits = self._in_all_that_was_asked(fit)
                    assumed = self._read_off_seeds(fits[0])
                    self._fits = fits + self._rivals(fits[0], waiting)
                    report_fits(self.answer, self.record, self._fits, assumed, self.wanted)
                    return True
        except KeyboardInterrupt:
            self.record.unfinished.append(hypothesis)
            self.answer.advice.append("It was interrupted.")
            self.answer.interrupted = True
        return False

    def queue(self, longest: float = math.inf) -> list[Hypothesis]:
        """The hypotheses that these rolls can test, or that were asked for, in the order in which to try them.

        The decisive ones come first. With `longest`, it has only those, and only if they cost less than that.
        """
        due = [each for each in self.record.all if self.record.is_due(each)]
        methods = {each: each.method for each in due if self.record.is_decisive(each) and each.method}
        methods = {each: method for each, method in methods.items() if method.cost < longest}
        decisive = sorted(methods, key=lambda each: self._rank(each, methods[each]))
        if longest < math.inf:
            return self._affordable(_in_turns(decisive))
        return self._affordable(decisive + [each for each in due if each not in methods])

    def _rank(self, hypothesis: Hypothesis, method: Method) -> tuple[float, float, int]:
        """The key by which decisive hypotheses are sorted: cost over likelihood, then likelihood, then the reading."""
        if self.memory.recall(hypothesis, self.scope):  # it only needs a replay
            return -math.inf, -math.inf, 0
        likelihood = hypothesis.seen.engine.popularity * hypothesis.weight
        if hypothesis.seen.empty_rows:
            likelihood *= EMPTY_ROWS_WEIGHT
        is_one_of_many_sweeps = self._has_many_engines and method.is_exhaustive
        is_quick_algebra = hypothesis.is_everything and method.cost < QUICK_ALGEBRA and not is_one_of_many_sweeps
        goes_first = hypothesis.size == 1 or is_quick_algebra
        # Ratios of 0.8 and 1.5 both get the magnitude 0, so the likelier goes first. A ratio of 3 gets 1.
        magnitude = -math.inf if goes_first else round(math.log(method.cost / likelihood, COST_STEP))
        return magnitude, -likelihood, self.observations.index(hypothesis.seen)

    def _affordable(self, queue: list[Hypothesis]) -> list[Hypothesis]:
        """With many engines, leave out the long sweeps that would not end in time anyway."""
        if not self._has_many_engines:
            return queue
        kept = []
        planned: set[Hashable] = set()  # a hypothesis whose `work` is planned already costs nothing more
        left = self.budget.left() * PLANNED_SHARE
        for each in queue:
            cost = each.method.cost if each.method and each.work not in planned else 0
            if cost <= left:
                kept.append(each)
                planned.add(each.work)
                left -= cost
        return kept

    def _try(self, hypothesis: Hypothesis) -> Fit:
        """Search one hypothesis, unless its result is known already, and put that result in the record."""
        fit, seen, record = Fit(hypothesis), hypothesis.seen, self.record
        (self.budget.task,) = record.describe([hypothesis])
        earlier = self.memory.recall(hypothesis, self.scope)
        fit.matches = [match for found in earlier or () for match in candidates.matches(seen, found)]
        try:
            # An empty list of remembered starts says that nothing fitted even the first of these rolls.
            is_known_fruitless = earlier == [] or hypothesis.work in self._fruitless
            if not (fit.matches or is_known_fruitless):
                self._search(fit)
        except Unfinished as reason:
            fit.is_complete = False
            record.unfinished.append(hypothesis)
            # More time is no use where all that it could find would be put down to chance.
            is_futile = isinstance(reason, OutOfTime) and not (hypothesis.is_asked or record.is_decisive(hypothesis))
            if str(reason) and not (self.answer.advice or is_futile):
                self.answer.advice.append(str(reason))
            return fit
        except UnknownSeed:
            raise RerollError(
                "The rolls ask for the generator's seed, which no state tells. "
                "If you know it, put the seeding call on the first line, as in random_set_seed(12345)."
            ) from None
        if len(fit.matches) < MAX_MATCHES:  # otherwise the list was cut short, and may lack the true start
            self.memory.keep(hypothesis, self.scope, [match.found for match in fit.matches])
        if fit.matches:
            record.tried.append(hypothesis)
        else:
            self._fruitless.add(hypothesis.work)
            record.tried += [each for each in record.all if hypothesis.holds(each) and each not in record.tried]
        return fit

    def _search(self, fit: Fit) -> None:
        """Run the hypothesis's method, and add the matches to the fit."""
        method = fit.hypothesis.method
        if method is None:
            raise Unfinished
        self._stop_if_late(0)
        self._replay(fit, method.find)
        # Beside a decisive fit, another with a rejected draw is rarer still than the false fit that was allowed for.
        is_settled = len(fit.matches) >= MAX_MATCHES or (fit.matches and self.record.is_decisive(fit.hypothesis))
        if method.find_rest and not is_settled:
            self._replay(fit, method.find_rest)

    def _replay(self, fit: Fit, find: Find) -> None:
        """Replay each start that `find` proposes, and add it to the fit if it gives the rolls."""
        starts = {(each.found.start.packed, each.found.seed, each.found.offset) for each in fit.matches}
        for found in find(self.budget):
            if (start := (found.start.packed, found.seed, found.offset)) not in starts:
                watchdog.wake()
                with suppress(watchdog.EndlessCall):  # algebra may propose the state of all zeros
                    if matches := candidates.matches(fit.hypothesis.seen, found):
                        fit.matches += matches
                        starts.add(start)
                        if self._needs_no_more(fit):
                            return
            if len(fit.matches) >= MAX_MATCHES:
                return
            self._stop_if_late(GRACE_SECONDS)

    def _needs_no_more(self, fit: Fit) -> bool:
        """Whether the rest of a long sweep of seeds, which nobody asked for, can hold no other stream that fits."""
        hypothesis, seen = fit.hypothesis, fit.hypothesis.seen
        is_guess_at_seeds = not (hypothesis.is_everything or hypothesis.is_asked or hypothesis.draws_after)
        if len(fit.matches) > 1 or not is_guess_at_seeds:
            return False
        if not hypothesis.method or hypothesis.method.cost < LONG_SWEEP or affine_step(seen.engine):
            return False  # the seeds of a congruential generator may differ in bits that the rolls do not show
        spare = spare_bits(self.record.log_false_match(hypothesis))
        return spare > OVERWHELMING and not fit.matches[0].ending.excused and not has_fitting_neighbour(fit.matches[0])

    def _stop_if_late(self, grace: float) -> None:
        if self.budget.left() < -grace:
            raise OutOfTime(f"The time ran out. Raise {option('seconds')}.")

    def _in_all_that_was_asked(self, first: Fit) -> list[Fit]:
        """The fit, and those in the rest of the range that the user gave, unless the evidence leaves none to expect.

        Say that the user gave a million seeds, and the rolls fit at the very start of one. If they are too few to be
        decisive for all that was asked, another seed may fit as well, so that is searched too. A wider fit that holds
        another future goes first in the list, and so becomes the one that is assumed.
        """
        small, fits = first.hypothesis, [first]
        if not self.scope.seeds and small.assumption.origin is not Origin.KNOWN_STATE:
            return fits  # the seeds are only a guess
        for wide in self.record.all:
            # `wide` is the whole of what the user asked for, and another fit in it would be no surprise.
            is_stated = wide.is_asked and wide.draws_after == (self.scope.within or 0) and wide.seen is small.seen
            is_open = wide not in self.record.tried and wide is not small and not self.record.is_decisive(wide)
            if not (is_stated and is_open and len(first.matches) < MAX_MATCHES):
                continue
            fit = self._try(wide)
            futures = {match.future for match in first.matches}
            if any(match.future not in futures for match in fit.matches):
                fits.insert(0, fit)
            elif fit.is_complete:
                self.record.tried.remove(wide)  # it had no part in the fit, so it must not weaken the evidence for it
                self.record.checked.append(wide)
            else:
                first.is_complete = False
        return fits

    def _rivals(self, first: Fit, waiting: list[Hypothesis]) -> list[Fit]:
        """The fits of other engines and formulas under the same assumption."""
        hypothesis = first.hypothesis
        alike = [each for each in self.record.all if each.assumption == hypothesis.assumption]
        rivals = [each for each in alike if each is not hypothesis and each not in self.record.tried]
        fits: Iterable[Fit]
        if hypothesis.seen.fitted_bits:  # other constants give these rolls from a state of their own
            fits = [self._try(each) for each in rivals if each.seen.fitted_bits]
            first.is_complete &= all(fit.is_complete for fit in fits)
        elif self.record.is_decisive(hypothesis):  # a replay is quick, even where there was no time for a search
            rivals.sort(key=lambda each: -each.seen.engine.popularity)
            fits = (
                self._try(each) if _is_near_copy(each, hypothesis) else _fit_from_same_starts(each, first.matches)
                for each in rivals
            )
        else:  # the fit may be chance, so the rivals that are about as small have an equal claim, and are searched
            small = (each for each in waiting if each in rivals and each.size <= NEARLY_AS_SMALL * hypothesis.size)
            fits = map(self._try, small)
        return [fit for fit in fits if fit.matches]

    def _read_off_seeds(self, fit: Fit) -> str:
        """Add their seeds to the states that algebra found, and return in words what the fit then assumes.

        If some of the states have a seed, and the others are no real rivals, it drops the others from the fit.
        """
        hypothesis = fit.hypothesis
        if not hypothesis.is_everything or len(fit.matches) >= MAX_MATCHES:
            return hypothesis.assumed
        # Looking back is slow, so with many states only the offset 0 is tried. States that differ only in their lowest
        # 32 bits count as one here.
        different = len({match.found.start.packed >> 32 for match in fit.matches})
        reach = self.scope.reach if different <= FEW_SEARCHES_BACK else 0
        # Matches that share a start must go on sharing one object, since starts are told apart by identity.
        with_seeds: dict[int, Found] = {id(match.found): with_seed(match.found, reach) for match in fit.matches}
        fit.matches = [replace(match, found=with_seeds[id(match.found)]) for match in fit.matches]
        seeded = [match for match in fit.matches if match.found.seed is not None]
        if hypothesis.assumption.origin is not Origin.ANY_STATE or not seeded:
            return hypothesis.assumed
        # A state with no seed is a real rival if it gives other draws, and the states are few enough for a seed to be
        # a coincidence.
        others = (match.found.start for match in fit.matches if match.found.seed is None)
        if hypothesis.size < HUGE_STATE and not all(draw_alike(each, seeded[0].found.start) for each in others):
            return ANY_STATE
        fit.matches = seeded
        offset = max(match.found.offset or 0 for match in seeded)
        return f"up to {max(offset, reach):,} draws after a seed" if offset else FRESH


def _in_turns(queue: list[Hypothesis]) -> list[Hypothesis]:
    """In a short look, each reading of the rolls gets its likeliest hypothesis before any gets a second."""
    turns, taken = {}, Counter[Observation]()
    for hypothesis in queue:
        turns[hypothesis] = taken[hypothesis.seen]
        taken[hypothesis.seen] += 1
    return sorted(queue, key=turns.__getitem__)


def _is_near_copy(rival: Hypothesis, hypothesis: Hypothesis) -> bool:
    """Whether the two steps agree on some states only. Then a few rolls may fit both, from different states."""
    one, other = rival.seen.engine, hypothesis.seen.engine
    if not rival.is_everything or word_bits(one) != word_bits(other) or core_key(one) == core_key(other):
        return False
    if one.state_bits:  # a state of thousands of bits takes so many rolls that they cannot fit both
        return False
    step, other_step = stepper(one), stepper(other)
    agreements = [step(packed) == other_step(packed) for packed in sample_states(one, PROBES)]
    is_near = any(agreements) and not all(agreements)
    return is_near and rival.method is not None and rival.method.cost < QUICK_ALGEBRA


def _fit_from_same_starts(rival: Hypothesis, matches: list[Match]) -> Fit:
    """Try the rival only from these matches' seeds or states. Any other fit of another engine would be chance."""
    engine, tied = rival.seen.engine, Fit(rival)
    for found in {id(match.found): match.found for match in matches}.values():
        rng = any_generator(engine)
        if found.seed is not None and found.offset is not None and not found.may_rewind:
            if not takes_seed(engine, found.seed):
                continue
            rng.seed(found.seed if engine.fractional_seeds else int(found.seed))
            rng.skip(found.offset)
        elif word_bits(engine) == word_bits(type(found.start)):
            rng.packed = found.start.packed
        if found.start.remembered_seed is None:
            rng.forget_seed()
        tied.matches += candidates.matches(rival.seen, found._replace(start=rng))
    return tied
