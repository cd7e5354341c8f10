"""What must hold of a hit, as linear inequalities over the nodes of the blocks.

A *term* is a node. A *form* is a sum of multiples of terms. A *fact* says that a form is at most some bound, such as
`3 * fights - kills <= 4`, and may hold only in one *case*, such as "where this union is not None". A *need* is a
conjunction of facts. This is the abstract domain of polyhedra, made cheap: a bound is derived from the terms' ranges
and from at most one other fact, and a fact that cannot be kept is dropped, which only weakens the need.

A condition counts as 0 or 1. A fact has at most one float, and a NaN satisfies it. Bounds are exact.

Every operation here may err in one direction only. A need that it returns may be weaker than the true one, and an upper
bound may be too high. A need that is too strong, or a bound that is too low, loses hits.

A lower bound is written with negated coefficients: `hp >= 1` is the form `((hp, -1),)` with the bound -1.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from reroll.compiler.ir.blocks import Question
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.ops import TRUSTED

# Joining two needs takes time in proportion to the first limit, and to the square of the second. Lower limits would
# lose the exits of longer sums, and of verdicts with more conditions.
MAX_TERMS = 8  # in one fact
MAX_FACTS = 48  # in one need

Bound = int | Fraction | float  # the only floats are the infinities
Form = tuple[tuple[Node, int], ...]  # terms with their coefficients, in the order of their ids
Questions = frozenset[Question]


class Interval(NamedTuple):
    lo: Bound
    hi: Bound

    @property
    def magnitude(self) -> Bound:
        return max(-self.lo, self.hi)


class Linear(NamedTuple):
    """A form plus a constant."""

    form: Form
    constant: Bound = 0


class Case(NamedTuple):
    """That a number with few values, such as a union's tag, has one of these."""

    tag: Node
    values: frozenset[int]


Subject = tuple[Case | None, Form]  # what a fact gives a bound for


class Fact(NamedTuple):
    """`form <= bound`, in this case, or always if there is no case."""

    case: Case | None
    form: Form
    bound: Bound
    questions: Questions  # the user's conditions that it comes from; none if it only says how the code goes

    @property
    def subject(self) -> Subject:
        return self.case, self.form

    @property
    def terms(self) -> list[Node]:
        return [term for term, _ in self.form] + ([self.case.tag] if self.case else [])

    def coefficient(self, term: Node) -> int:
        return next((factor for each, factor in self.form if each is term), 0)

    def has_case_on(self, tag: Node) -> bool:
        return self.case is not None and self.case.tag is tag


def combined(*multiples: tuple[Form, int]) -> Form:
    """The sum of the forms, each times its factor."""
    total: dict[Node, int] = {}
    for form, factor in multiples:
        for term, coefficient in form:
            total[term] = total.get(term, 0) + factor * coefficient
    return tuple(sorted(((term, factor) for term, factor in total.items() if factor), key=lambda pair: pair[0].id))


def alone(term: Node, factor: int = 1) -> Form:
    return ((term, factor),)


def form_without(form: Form, term: Node) -> Form:
    return tuple((each, factor) for each, factor in form if each is not term)


def exact(number: int | float) -> Bound:
    """The number as a bound. A bool becomes an int, and a finite float a fraction."""
    if isinstance(number, float):
        return Fraction(number) if math.isfinite(number) else number
    return int(number)


def trusted_range(node: Node) -> Interval:
    """The node's range, with an infinity in place of an end that may rest on a limit."""
    lo = exact(node.lo) if node.is_const or node.lo > -TRUSTED else -math.inf
    hi = exact(node.hi) if node.is_const or node.hi < TRUSTED else math.inf
    return Interval(lo, hi)


def _most_in_range(term: Node, factor: int) -> Bound:
    """The most that `factor * term` can be, by the term's range alone."""
    lo, hi = trusted_range(term)
    return factor * (hi if factor > 0 else lo)


def _has_float(form: Form) -> bool:
    return any(term.kind == "float" for term, _ in form)


def _sign(factor: int) -> int:
    return 1 if factor > 0 else -1


def _sum(bounds: Iterable[Bound]) -> Bound:
    """The sum of upper bounds. Python's own would fail to add a very large int to an infinity."""
    total: Bound = 0
    for bound in bounds:
        if bound == math.inf:
            return bound
        total += bound
    return total


def _worth(fact: Fact) -> tuple[bool, bool, int]:
    """A key that sorts first the facts which are likeliest to give an exit."""
    return not fact.questions, fact.case is not None, len(fact.form)


class Need:
    """What must hold at some point, if the seed is to be a hit. A need never changes.

    `facts` has the tightest fact on each subject. `is_impossible` says that they cannot all hold, so that no hit comes
    here. A caller must look at that first, since the facts of such a need may be incomplete.
    """

    def __init__(self, facts: Iterable[Fact] = (), limit: int = MAX_FACTS) -> None:
        """Of more facts than the limit, it keeps those that are likeliest to give an exit."""
        self.facts: dict[Subject, Fact] = {}
        self.is_impossible = False
        for fact in facts:
            self._add(fact)
        if len(self.facts) > limit:
            self.facts = {fact.subject: fact for fact in sorted(self.facts.values(), key=_worth)[:limit]}
        self._most: dict[tuple[Node, int], Bound] = {}  # the results of `most`
        self.is_impossible = self.is_impossible or any(map(self._cannot_hold, self.facts.values()))

    def _add(self, fact: Fact) -> None:
        """Add the fact in its lowest terms, unless it is too complex, always true, or weaker than one that is there.

        For ints the bound is also rounded down, so `2 * a + 4 * b <= 7` is kept as `a + 2 * b <= 3`.
        """
        case, form, bound, questions = fact
        if not form:
            self.is_impossible |= bound < 0 and case is None
            return
        if bound == math.inf or len(form) > MAX_TERMS or sum(term.kind == "float" for term, _ in form) > 1:
            return
        divisor = math.gcd(*(coefficient for _, coefficient in form))
        if divisor > 1:
            form = tuple((term, coefficient // divisor) for term, coefficient in form)
            bound = Fraction(bound) / divisor
        if type(bound) is not int and not _has_float(form):
            bound = math.floor(bound)
        if _sum(_most_in_range(term, factor) for term, factor in form) <= bound:
            return
        old = self.facts.get((case, form))
        if old is None:
            self.facts[case, form] = Fact(case, form, bound, questions)
        elif bound < old.bound or (bound == old.bound and not old.questions):
            self.facts[case, form] = Fact(case, form, bound, questions or old.questions)

    def _cannot_hold(self, fact: Fact) -> bool:
        """Whether the form's least value is above the bound. A fact with a case or a float may hold in another way."""
        if fact.case or _has_float(fact.form):
            return False
        least = -self._by_single_terms((term, -factor) for term, factor in fact.form)
        return least > fact.bound

    def __iter__(self) -> Iterator[Fact]:
        return iter(self.facts.values())

    @cached_property
    def terms(self) -> set[Node]:
        tags = {case.tag for case, _ in self.facts if case}
        return tags | {term for _, form in self.facts for term, _ in form}

    def most(self, term: Node, sign: int) -> Bound:
        """An upper bound for `sign * term`, from the term's range and the fact on that term alone."""
        if (term, sign) not in self._most:
            fact, by_range = self.facts.get((None, alone(term, sign))), _most_in_range(term, sign)
            self._most[term, sign] = min(fact.bound, by_range) if fact else by_range
        return self._most[term, sign]

    def _by_single_terms(self, form: Iterable[tuple[Node, int]]) -> Bound:
        """An upper bound for the form, from the bounds of each of its terms."""
        total: Bound = 0
        for term, factor in form:
            if factor:
                most = self.most(term, 1 if factor > 0 else -1)
                if most == math.inf:
                    return most
                total += abs(factor) * most
        return total

    def bound_of(self, form: Form, cases: Iterable[Case | None] = ()) -> Bound:
        """An upper bound for the form where all the cases hold. It is minus infinity if they cannot.

        It is the least of the bound from the single terms and those from each other fact that applies. A fact with a
        case applies only if every value that its tag can still have is in that case.
        """
        tags: dict[Node, frozenset[int]] = {}
        for tag, values in filter(None, cases):
            tags[tag] = tags.get(tag, self._values_of(tag)) & values
            if not tags[tag]:
                return -math.inf
        best, coefficients = self._by_single_terms(form), dict(form)
        for fact in self:
            if fact.case is None and len(fact.form) == 1:  # it has been used already
                continue
            if fact.case and not (tags.get(fact.case.tag) or self._values_of(fact.case.tag)) <= fact.case.values:
                continue
            if fact.form == form:
                best = min(best, fact.bound)
            # A fact on some other float is no use, since it says nothing of its ints if that float is NaN.
            elif not any(term.kind == "float" and term not in coefficients for term, _ in fact.form):
                best = min([best, *self._bounds_by_fact(coefficients, fact)])
        return best if best == math.inf or _has_float(form) else math.floor(best)

    def _bounds_by_fact(self, coefficients: dict[Node, int], fact: Fact) -> Iterator[Bound]:
        """Upper bounds for a form. Each takes away the multiple of the fact that cancels one shared term.

        `coefficients` is the form. In general `scale * form == times * fact.form + rest`, so the form is at most
        `(times * fact.bound + the most that rest can be) / scale`. To bound `2 * a` by the fact `a - b <= 3`, with b at
        most 5: `times` is 2 and the rest is `2 * b`, which gives 6 + 10. Only a term with the same sign in both is
        cancelled, since a negative multiple of the fact would turn it round.
        """
        shared = {(coefficients[term], factor) for term, factor in fact.form if coefficients.get(term, 0) * factor > 0}
        for in_form, in_fact in shared:
            scale, times = abs(in_fact), abs(in_form)
            rest = {term: scale * factor for term, factor in coefficients.items()}
            for term, factor in fact.form:
                rest[term] = rest.get(term, 0) - times * factor
            scaled = _sum([times * fact.bound, self._by_single_terms(rest.items())])
            yield scaled if scale == 1 or scaled == math.inf else Fraction(scaled) / scale

    def _values_of(self, tag: Node) -> frozenset[int]:
        """The values of the tag that its range and the facts on it alone allow."""
        lo, hi = max(tag.lo, -self.most(tag, -1)), min(tag.hi, self.most(tag, 1))
        return frozenset(range(int(lo), int(hi) + 1))

    def implies(self, fact: Fact) -> bool:
        return self.bound_of(fact.form, [fact.case]) <= fact.bound

    def without(self, term: Node) -> Need:
        """What the other terms need, if this term takes whichever value suits each fact.

        With a roll from 1 to 6, `roll - hp <= 0` becomes `-hp <= -1`, since a roll of 1 suits it best.
        """
        facts = []
        for fact in self:
            if fact.has_case_on(term):
                continue
            factor = fact.coefficient(term)
            if not factor:
                facts.append(fact)
            elif len(fact.form) > 1:
                sign = -_sign(factor)
                # A fact on a float is no bound for it, since a NaN satisfies the fact.
                most = _most_in_range(term, sign) if term.kind == "float" else self.most(term, sign)
                bound = _sum([fact.bound, abs(factor) * most])
                facts.append(fact._replace(form=form_without(fact.form, term), bound=bound))
        return Need(facts)

    def substituted(self, values: Mapping[Node, Linear], cases: Mapping[Case, Case | bool]) -> Need:
        """The need with `values` in place of some terms.

        `cases` has what becomes of each case on such a term: another case, True if it surely holds, or False if its
        facts are to be dropped.
        """
        facts = []
        for fact in self:
            case = cases.get(fact.case, fact.case) if fact.case else True
            if case is False:
                continue
            form, bound = fact.form, fact.bound
            if any(term in values for term, _ in form):
                parts = [(values.get(term) or Linear(alone(term)), factor) for term, factor in form]
                form = combined(*((part.form, factor) for part, factor in parts))
                bound -= sum(factor * part.constant for part, factor in parts)
            facts.append(Fact(None if case is True else case, form, bound, fact.questions))
        return Need(facts)


def either(a: Need, b: Need, cases: tuple[Case, Case] | None = None, more: Iterable[Fact] = ()) -> Need:
    """A need that each of the two implies: their join.

    If `cases` tell the two apart, the tighter of two bounds is kept as well, for its own case. The forms of `more` are
    given bounds too, beside those of the two needs.

    Each form gets the looser of its two bounds. So `gold <= 5` and `gold <= 9` give `gold <= 9`. If the first need is
    for the side where `flag` is 1, the result also has "`gold <= 5` in the case that `flag` is 1".
    """
    if a.is_impossible:
        return b
    if b.is_impossible or a is b:
        return a
    case_a, case_b = cases or (None, None)
    facts = []
    for (case, form), questions in _subjects([*a, *b, *more]).items():
        in_a, in_b = a.facts.get((case, form)), b.facts.get((case, form))
        if in_a and in_b and in_a.bound == in_b.bound:
            facts.append(Fact(case, form, in_a.bound, questions))
            continue
        bound_a, bound_b = a.bound_of(form, [case, case_a]), b.bound_of(form, [case, case_b])
        tighter, looser = min(bound_a, bound_b), max(bound_a, bound_b)
        if looser > -math.inf:
            facts.append(Fact(case, form, looser, questions))
        if cases and case is None and questions and -math.inf < tighter < looser:
            facts.append(Fact(case_b if bound_b < bound_a else case_a, form, tighter, questions))
    return Need(facts)


def _subjects(facts: Iterable[Fact]) -> dict[Subject, Questions]:
    """The subjects of the facts, and each of their terms alone: two needs may agree on a term, if not on the sum."""
    subjects: dict[Subject, Questions] = {}
    for case, form, _, questions in facts:
        subjects[case, form] = subjects.get((case, form), questions) | questions
    for (case, form), questions in list(subjects.items()):
        if questions:
            for term, factor in form:
                single = case, alone(term, _sign(factor))
                subjects[single] = subjects.get(single) or questions
    return subjects


def trends(last: Need, earlier: Need, counters: Iterable[Node]) -> list[Fact]:
    """Forms that may have a bound in every round, given the needs of a loop's last round and of the one before.

    If one bound loosens from round to round while another tightens, a weighted sum of the two stays as it is. So
    `kills >= 20` and `fights <= 8`, with at most three kills a fight, give `3 * fights - kills <= 4`. The facts that
    are returned are only forms to try: their bounds mean nothing.
    """

    def loosening(form: Form) -> int:
        """How much higher the form may be a round earlier."""
        before, after = earlier.bound_of(form), last.bound_of(form)
        return math.ceil(before - after) if max(before, after) < math.inf else 0

    steps = [(counter, sign, loosening(alone(counter, sign))) for counter in counters for sign in (1, -1)]
    found = []
    for fact in last:
        moved = loosening(fact.form) if fact.questions and not fact.case else 0
        for counter, sign, step in steps:
            # The two must move in opposite directions, so that the weights below cancel their movements. A huge step
            # comes from a limit or a hash, and is no trend.
            if -TRUSTED < moved * step < 0 and not fact.coefficient(counter):
                found.append(fact._replace(form=combined((fact.form, abs(step)), (alone(counter, sign), abs(moved)))))
    return found
