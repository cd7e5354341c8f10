"""The hypotheses of one crack, what has become of each, and how far a fit can be trusted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import starmap

from reroll.crack import significance
from reroll.crack.candidates import Match
from reroll.crack.hypotheses import CrackScope, Hypothesis, hypotheses
from reroll.crack.observations import Observation


@dataclass
class Fit:
    """The states of a hypothesis that give the rolls."""

    hypothesis: Hypothesis
    matches: list[Match] = field(default_factory=list)
    is_complete: bool = True  # the whole hypothesis was searched


class Record:
    """All the hypotheses, smallest first, and which of them have been searched."""

    def __init__(self, observations: Sequence[Observation], scope: CrackScope) -> None:
        possible = [seen for seen in observations if not seen.contradicted_line]
        self.all = sorted((each for seen in possible for each in hypotheses(seen, scope)), key=lambda each: each.size)
        self.scope = scope
        self.tried: list[Hypothesis] = []  # searched to the end, whether or not anything fitted
        self.unfinished: list[Hypothesis] = []  # begun, and given up
        self._as_test = cache(_as_test)  # each union bound needs those of many hypotheses
        self.checked: list[Hypothesis] = []  # searched after a fit, for another future, and they held none

    def is_testable(self, hypothesis: Hypothesis) -> bool:
        return significance.is_testable(self._as_test(hypothesis), self.all[0].size)

    def log_false_match(self, hypothesis: Hypothesis) -> float:
        """The base-2 logarithm of the chance that unrelated rolls would fit this hypothesis, or one before it.

        It is the union bound over this hypothesis, all that are no larger, and the larger ones that were put to a test.
        """
        smaller = [each for each in self.all if each.size <= hypothesis.size and each.is_offered]
        tried = [each for each in self.tried if each.size <= hypothesis.size or self.is_testable(each)]
        return significance.log_false_match(map(self._as_test, {hypothesis, *smaller, *tried}))

    def is_due(self, hypothesis: Hypothesis) -> bool:
        """Whether the hypothesis is to be searched, if nothing smaller fits."""
        return hypothesis.is_offered and (hypothesis.is_asked or self.is_testable(hypothesis))

    def is_decisive(self, hypothesis: Hypothesis) -> bool:
        """Whether a fit would be beyond doubt."""
        return significance.spare_bits(self.log_false_match(hypothesis)) > 0

    def describe(self, listed: Sequence[Hypothesis]) -> list[str]:
        """Each set of states once, with the engines and formulas that it was, or was not, tried for."""
        groups: dict[str, dict[str, list[str]]] = {}
        for hypothesis in listed:
            readings = groups.setdefault(hypothesis.covered, {}).setdefault(hypothesis.seen.engine.name, [])
            readings += filter(None, [hypothesis.seen.conditions])
        return [f"{covered} ({'; '.join(starmap(_with_readings, names.items()))})" for covered, names in groups.items()]


def _with_readings(engine: str, readings: list[str]) -> str:
    return f"{engine} with {' or '.join(readings)}" if readings else engine


def _as_test(hypothesis: Hypothesis) -> significance.Test:
    """The hypothesis's size, and the evidence against each of its wrong states, with low-bit rivals allowed for."""
    seen = hypothesis.seen
    if not seen.low_bit_rivals:
        return significance.Test(hypothesis.size, seen.bits)
    bits = significance.bits_against(seen.low_bit_rivals)
    if hypothesis.is_everything:
        # Such a search finds the true state too, so a rival misleads only if a slip has spoiled the rolls. And only a
        # slip in the very last of them leaves the rivals fitting.
        bits += math.log2(seen.length)
    return significance.Test(hypothesis.size, min(bits, seen.bits))
