"""Listing every state that fits, where they are few, so that `route` can plan for all of them at once."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from reroll import watchdog
from reroll.crack import candidates
from reroll.crack.answer import Answer
from reroll.crack.candidates import Match
from reroll.crack.hypotheses import Assumption, Hypothesis, Origin
from reroll.crack.record import Fit, Record
from reroll.crack.sweeps import Budget, Unfinished
from reroll.crack.verdict import MAX_MATCHES
from reroll.engines.state import word_bits
from reroll.progress import Quiet

MAX_STATES = 2000  # are listed; a search gives up at twice as many matches, since several may end in one state
MAX_SECONDS = 1.5  # the highest estimated cost of a search that is made only for this list


def fitting_states(answer: Answer, record: Record, fits: list[Fit], budget: Budget) -> list[str]:
    """Every state after the last line that fits.

    A list that may lack the true one would mislead, so then it is empty.
    """
    if answer.interrupted or answer.doubtful_line or any(each.is_partial for each in answer.candidates):
        return []
    if answer.status == "unique":
        return [each.state for each in answer.candidates]
    if fits and all(_is_whole(fit) and record.is_decisive(fit.hypothesis) for fit in fits):
        return _states(match for fit in fits for match in fit.matches)
    # A fit that may be chance says nothing of where the truth lies. So all that the user left open is searched.
    widest = [each for each in record.all if _is_all_that_is_open(each, record)]
    readings = {each.seen for each in record.all}
    if len({seen.engine for seen in readings}) > 1 or {each.seen for each in widest} != readings:
        return []
    fit_of = {fit.hypothesis: fit for fit in fits}
    matches: list[Match] = []
    try:
        for each in widest:
            if each in fit_of and _is_whole(fit_of[each]):
                matches += fit_of[each].matches
            elif each in fit_of or each not in record.tried:  # any other was searched, and nothing fitted
                matches += _search(each, each in fit_of, budget)
    except Unfinished:
        return []
    return _states(matches)


def _is_whole(fit: Fit) -> bool:
    """Whether the fit has every match of its hypothesis."""
    return fit.is_complete and len(fit.matches) < MAX_MATCHES


def _is_all_that_is_open(hypothesis: Hypothesis, record: Record) -> bool:
    """Whether the hypothesis holds every state that the user's options allow, for its reading of the rolls."""
    scope = record.scope
    if scope.seeds or scope.state is not None or hypothesis.seen.seeded:
        return hypothesis.draws_after == scope.reach
    if any(each.is_everything and each.seen is hypothesis.seen for each in record.all):
        return hypothesis.is_everything
    has_every_state = 2 * hypothesis.size > 2 ** sum(word_bits(hypothesis.seen.engine))
    return hypothesis.assumption == Assumption(Origin.ANY_SEED) and has_every_state


def _search(hypothesis: Hypothesis, was_begun: bool, budget: Budget) -> list[Match]:
    """All the matches of a hypothesis. It raises `Unfinished` if they would be too many, or take too long."""
    if math.log2(hypothesis.size) - hypothesis.seen.bits > math.log2(2 * MAX_STATES):
        raise Unfinished
    method = hypothesis.method
    if method is None or (method.cost > MAX_SECONDS and not was_begun):
        raise Unfinished
    budget, matches = replace(budget, watcher=Quiet(budget.watcher)), []
    for found in chain(method.find(budget), method.find_rest(budget) if method.find_rest else ()):
        watchdog.wake()
        with suppress(watchdog.EndlessCall):
            matches += candidates.matches(hypothesis.seen, found)
        if len(matches) > 2 * MAX_STATES or budget.left() < 0:
            raise Unfinished
    return matches


def _states(matches: Iterable[Match]) -> list[str]:
    listed = list(matches)
    if any(match.found.caveat for match in listed):  # such a state stands for many, which other calls tell apart
        return []
    states = list(dict.fromkeys(match.ending.rng.save() for match in listed))
    return states if len(states) <= MAX_STATES else []
