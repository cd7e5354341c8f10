"""Working out backwards what must hold at each point, if the filter is to say yes.

The need before a step is a weaker form of its weakest precondition. If `hp >= 0` is needed after `hp -= roll`, and a
roll is at least 1, then `hp >= 1` is needed before the roll is drawn. Where a seed can leave for code that is not
compiled, nothing is needed.

A loop's need is found by iteration. The first pass assumes that no hit goes round again, and so gives the need of the
last round. The second gives that of the round before, and looks for `trends` between the two. From then on each fact
that loosens is dropped (widening), until none does.

`facts` defines a need, and `terms` turns nodes into facts. A block is solved from its exit to its start:

    _at_exit              takes the needs of the blocks that follow, and adds what a branch's condition shows
    _before_step          follows loads and stores through the *cells* of `pointers`
    _before_definition    replaces a pure node by its arguments

To teach it another operation, add a case to `_before_definition`, or to `terms._multiples_in` if the operation is an
exact sum. The rule must give a need that holds before the node in every run where the given need holds after it.
Dropping a fact is always safe.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum, auto
from fractions import Fraction
from itertools import count

from reroll.compiler.derive.changes import Changes
from reroll.compiler.derive.facts import (
    Bound,
    Case,
    Fact,
    Form,
    Need,
    Questions,
    alone,
    combined,
    either,
    form_without,
    trends,
    trusted_range,
)
from reroll.compiler.derive.flow import enclosing_loop, is_head
from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.derive.pointers import Pointers
from reroll.compiler.derive.terms import Terms
from reroll.compiler.errors import TooLarge
from reroll.compiler.ir import ops
from reroll.compiler.ir.blocks import STEPS, Block, Branch, Cycle, Fail, Jump, Question, Sequel, successors
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

MAX_WORK = 150_000  # each visit of a block counts 1, and 1 for each of its facts; about 100,000 take a second
# A join compares each fact of one side with each of the other, and a pair can take 40 microseconds. Once the joins of
# more than a few facts have had this many pairs, each keeps only a few.
_MAX_PAIRS, _FEW_FACTS = 3000, 8
_ROUNDING = Fraction(1, 2**50)  # a sum of floats is wrong by less than this share of its size


class Doom(Enum):
    """Why no hit goes through a block."""

    UNSEEN = auto()  # so far: the block goes round a loop that has not been solved
    MISSES = auto()  # the filter says no, or the facts that a hit would need contradict each other
    RAISES = auto()  # the seed is left undecided for a cause that is no way out, such as an exception


State = Need | Doom


class Needs:
    """The solved analysis. It raises TooLarge if that takes more than `max_work`.

    `at_start` and `at_end` have the state of each block, and `before_call` that before each draw or other call. A state
    is a `Need` if a hit may come there, and otherwise a `Doom`.
    """

    def __init__(self, program: Inlined, pointers: Pointers, max_work: int = MAX_WORK) -> None:
        self._program, self._pointers, self._changes = program, pointers, Changes(program, pointers)
        heads = [block for block in program.code if is_head(block)]
        self._terms = Terms({head.parameters[0] for head in heads if head.cycle and head.cycle.has_index})
        self.at_start: dict[Block, State] = {}
        self.at_end: dict[Block, State] = {}
        self.before_call: dict[Node, State] = {}
        self.zeros: dict[Node, Questions] = {}  # the nodes `x & constant` that are 0 in every hit, for `masks`
        self._assumed: dict[Block, State] = {}  # at the head of each loop that is being solved, for its next round
        self._seeking_trends: set[Cycle | None] = set()
        self._work_left, self._pairs_left = max_work, _MAX_PAIRS
        # For each loop, and for None, the blocks and the heads of the loops that are directly in it, the last first.
        self._members: dict[Cycle | None, list[Block]] = defaultdict(list)
        self._heads_reached: dict[Block, frozenset[Block]] = {}  # the heads that each block can go back to
        for block in reversed(program.code):
            self._members[enclosing_loop(block)].append(block)
            reached = (self._heads_reached.get(each, {each}) for each in successors(block))
            self._heads_reached[block] = frozenset().union(*reached) - {block}
        self._solve_members(None)

    def _solve_members(self, cycle: Cycle | None) -> None:
        for block in self._members[cycle]:
            if block.cycle and is_head(block):
                self._solve_loop(block.cycle)
            else:
                self._solve_block(block)

    def _solve_loop(self, cycle: Cycle) -> None:
        """Solve the loop's blocks again and again, until the need that is assumed for the next round is also found.

        What was assumed then holds at the head in every round of a hit, by induction from its last round backwards.
        Until then the recorded states may be too strong, but the last pass overwrites them all. The passes end because,
        from the third on, each only drops facts from the assumption.
        """
        head = cycle.head
        assumed: State = Doom.UNSEEN
        for turn in count():
            self._assumed[head] = assumed
            if turn == 1:
                self._seeking_trends.add(cycle)
            self._solve_members(cycle)
            self._solve_block(head)
            self._seeking_trends.discard(cycle)
            found = self.at_start[head]
            if isinstance(found, Doom) and turn:
                break
            if isinstance(found, Doom) or isinstance(assumed, Doom):
                assumed = Doom.MISSES if found is Doom.UNSEEN else found
                continue
            loosened = {fact.subject for fact in assumed if not found.implies(fact)}
            if not loosened:
                break
            candidates = either(assumed, found) if turn == 1 else assumed
            assumed = Need(fact for fact in candidates if fact.subject not in loosened)
        del self._assumed[head]

    def _solve_block(self, block: Block) -> None:
        state = self.at_end[block] = self._at_exit(block)
        self._work_left -= 1 + (len(state.facts) if isinstance(state, Need) else 0)
        if self._work_left < 0:
            raise TooLarge
        for node in reversed(self._program.code[block]):
            if node.op == Op.AND and node.kind == "int":
                self._note_if_zero(node, state)
            if node.op in STEPS:
                state = self._before_step(node, state)
            elif isinstance(state, Need) and node in state.terms:
                state = _need_or_doom(self._before_definition(node, state))
            if node.op == Op.CALL:
                self.before_call[node] = state
        self.at_start[block] = state

    def _note_if_zero(self, masked: Node, after: State) -> None:
        """Record `x & constant`, which is never negative, in `zeros` if a question needs it to be at most 0."""
        self.zeros.pop(masked, None)  # an earlier pass over its loop assumed more
        fact = after.facts.get((None, alone(masked))) if isinstance(after, Need) else None
        if fact and fact.questions and fact.bound == 0 and masked.args[1].is_const and masked.args[1].constant > 0:
            self.zeros[masked] = fact.questions

    # Exits of blocks

    def _at_exit(self, block: Block) -> State:
        end = block.exit
        if isinstance(end, Jump):
            state = self._assumed.get(end.target) or self.at_start[end.target]
            values = dict(zip(end.target.parameters, end.arguments, strict=True))
            return _need_or_doom(self._terms.replaced(state, values)) if isinstance(state, Need) else state
        if isinstance(end, Branch):
            return self._at_branch(block, end)
        if isinstance(end, Fail):
            return Need() if self._program.sequel(end.cause) == Sequel.UNKNOWN else Doom.RAISES
        is_hit = end.values[0].detail
        return Need() if is_hit else Doom.MISSES

    def _at_branch(self, block: Block, end: Branch) -> State:
        """The state before a branch. If one side misses, the condition that avoids it joins the need."""
        yes, no = self.at_start[end.yes], self.at_start[end.no]
        if Doom.RAISES in (yes, no):  # a seed is never ruled out merely because it would raise
            return no if yes is Doom.RAISES else yes
        if isinstance(yes, Need) and isinstance(no, Need):
            return yes if yes.facts == no.facts else self._of_either_side(end, yes, no)
        if isinstance(yes, Doom) and isinstance(no, Doom):
            return yes if yes is no else Doom.UNSEEN
        holds = isinstance(yes, Need)
        need, doom = (yes, no) if holds else (no, yes)
        assert isinstance(need, Need)
        questions = frozenset([self.question(block)] if doom is Doom.MISSES else [])
        need = self._terms.assuming(need, end.condition, holds, questions)
        return doom if need.is_impossible else need

    def _of_either_side(self, end: Branch, yes: Need, no: Need) -> State:
        """The need before a branch of which a hit may take either side: what both need, each given its condition."""
        yes, no = self._terms.assuming(yes, end.condition, True), self._terms.assuming(no, end.condition, False)
        if max(len(yes.facts), len(no.facts)) > _FEW_FACTS:
            self._pairs_left -= len(yes.facts) * len(no.facts)
        if self._pairs_left < 0 and not (yes.is_impossible or no.is_impossible):
            yes, no = Need(yes, _FEW_FACTS), Need(no, _FEW_FACTS)
        yes_case, no_case = self._terms.case_of(end.condition, [True]), self._terms.case_of(end.condition, [False])
        cases = (yes_case, no_case) if isinstance(yes_case, Case) and isinstance(no_case, Case) else None
        return _need_or_doom(either(yes, no, cases, self._trends(end, yes, no)))

    def _trends(self, end: Branch, yes: Need, no: Need) -> Iterable[Fact]:
        """The forms to try, if one side of the branch leaves a loop that is in its second pass."""
        if yes.is_impossible or no.is_impossible:
            return ()
        # These are the loops that only one side goes round again. That side has the need of an earlier round.
        for head in self._heads_reached[end.yes] ^ self._heads_reached[end.no]:
            if head.cycle in self._seeking_trends:
                earlier, last = (yes, no) if head in self._heads_reached[end.yes] else (no, yes)
                counters = sorted((term for term in last.terms if term.kind == "int"), key=lambda term: term.id)
                return trends(last, earlier, counters)
        return ()

    def question(self, block: Block) -> Question:
        """The user's condition that a branch with a doomed side belongs to.

        The candidates are tried in order, and with none the question is only the branch's line. The choice decides how
        checks are grouped into slices and named, and never whether one is sound.
        """
        end, questions = block.exit, self._program.questions
        assert isinstance(end, Branch)
        candidates = [end.condition]
        if end.condition.op == Op.NOT:
            candidates.append(end.condition.args[0])
        doomed = end.yes if isinstance(self.at_start[end.yes], Doom) else end.no
        while isinstance(doomed.exit, Jump) and not is_head(doomed.exit.target):  # such as out of `any`, to its result
            doomed = doomed.exit.target
            candidates += doomed.parameters
        pending = [end.condition]
        while pending:  # the last operand of `and` has no branch of its own, and is passed to a join
            node = pending.pop()
            candidates.append(node)
            if self._program.is_join(node):
                pending += self._program.sources(node).values()
        return next((questions[node] for node in candidates if node in questions), Question(end.yes.place))

    # Steps

    def _before_step(self, step: Node, state: State) -> State:
        """The state before a step, given that after it.

        Going backwards, a load turns facts on its value into facts on its cell, and a store turns facts on the cell
        into facts on the stored value.
        """
        if self._program.is_way_out(step):
            return Need()
        if isinstance(state, Doom) or not state.facts:
            return state
        pointers = self._pointers
        if step.op == Op.LOAD:
            if step not in state.terms:
                return state
            cell = pointers.cell(step)
            return _need_or_doom(self._terms.replaced(state, {step: cell}) if cell else state.without(step))
        writes = pointers.effect(step).writes
        cells = [term for term in state.terms if term in pointers.cells]
        for cell in sorted(cells, key=lambda cell: cell.id):
            if cell.args[0] is step:  # the cell does not exist before its allocation
                state = state.without(cell)
            elif pointers.cells[cell] & writes:
                state = self._before_write(step, cell, state)
            if state.is_impossible:
                return Doom.MISSES
        return state

    def _before_write(self, step: Node, cell: Node, need: Need) -> Need:
        """The need before a step that may write to the cell."""
        if step.op != Op.STORE:
            return need.without(cell)
        if self._pointers.cell(step) is cell:
            return self._terms.replaced(need, {cell: step.args[2]})
        # The store either moves the cell this far, or writes to another object and leaves the cell as it is.
        least, most = self._changes.made_by(step)
        facts = []
        for fact in need:
            factor = fact.coefficient(cell)
            # The slack is the most by which the store can lower the form. With `hp >= 1` needed after a store that may
            # add up to 5 to some object's `hp`, only `hp >= -4` is needed before it.
            slack = max(0, -factor * least, -factor * most) if factor else 0
            is_inexact = slack and cell.kind == "float"
            if slack < math.inf and not is_inexact and not fact.has_case_on(cell):
                facts.append(fact._replace(bound=fact.bound + slack))
        return Need(facts)

    # Pure nodes

    def _before_definition(self, node: Node, need: Need) -> Need:
        """The need with facts on the node's arguments, as far as there are any, in place of those on the node."""
        terms = self._terms
        if node.kind == "bool":
            # A fact on a condition alone can only be `node <= 0`, so that it fails, or `-node <= -1`, so that it holds.
            for sign, holds in (1, False), (-1, True):
                if fact := need.facts.get((None, alone(node, sign))):
                    need = terms.assuming(need, node, holds, fact.questions)
        elif node.op == Op.SELECT:
            condition, yes, no = node.args
            if_yes = terms.assuming(terms.replaced(need, {node: yes}), condition, True)
            if_no = terms.assuming(terms.replaced(need, {node: no}), condition, False)
            return either(if_yes, if_no)
        elif node.op in (Op.MIN, Op.MAX) and ops.is_bounded(node):
            return self._before_extreme(node, need)
        elif node.kind == "float" and node.op in (Op.ADD, Op.SUB):
            return self._before_float_sum(node, need)
        return need.without(node)

    def _before_extreme(self, node: Node, need: Need) -> Need:
        """A maximum is one of its operands, and an upper bound for it holds for both. A minimum is its mirror image.

        So `max(a, b) <= 5` needs both `a <= 5` and `b <= 5`, while `max(a, b) >= 5` needs only what the two cases
        share.
        """
        first, second = (self._terms.replaced(need, {node: arg}) for arg in node.args)
        joined = either(first, second)
        if joined.is_impossible:
            return joined
        sign = 1 if node.op == Op.MAX else -1
        for_both = Need(fact for fact in need if fact.coefficient(node) * sign > 0)
        return Need([*joined, *(fact for arg in node.args for fact in self._terms.replaced(for_both, {node: arg}))])

    def _before_float_sum(self, node: Node, need: Need) -> Need:
        """The operand with the wider range is taken as a total, and the other as a step that suits each fact.

        With a step from 0.5 to 1.0, `total + step <= 10` needs `total <= 9.5`, plus a margin for rounding. Both
        operands cannot be kept, since a fact has at most one float.
        """
        total, step = node.args
        if node.op == Op.ADD and total.hi - total.lo < step.hi - step.lo:
            total, step = step, total
        if not ops.is_bounded(step):
            return need.without(node)
        facts, value = list(need.without(node)), self._terms.linear(total)
        for fact in need:
            factor = fact.coefficient(node)
            if not factor:
                continue
            rest = form_without(fact.form, node)
            direction = 1 if node.op == Op.ADD else -1
            least = min(factor * direction * end for end in trusted_range(step))  # that the step adds to the form
            rise = _least_after_rounding(least, rest, fact.bound)
            if rise > -math.inf:
                bound = fact.bound - rise - factor * value.constant
                facts.append(fact._replace(form=combined((rest, 1), (value.form, factor)), bound=bound))
        return Need(facts)


def _least_after_rounding(least: Bound, other_terms: Form, bound: Bound) -> Bound:
    """How much a sum of floats surely raises a fact's form, if it would raise it by `least` without rounding.

    Rounding is monotonic, so a step in one direction never moves a total the other way. Beyond that, the error is a
    tiny share of the total, which matters only where it is about as large as the bound and the other terms.
    """
    sizes = [bound, least, *(factor * trusted_range(term).magnitude for term, factor in other_terms)]
    rise: Bound = -math.inf
    if math.inf not in sizes and -math.inf not in sizes:
        rise = least - sum(max(size, -size) for size in sizes) * _ROUNDING
    return max(rise, 0) if least >= 0 else rise


def _need_or_doom(need: Need) -> State:
    return Doom.MISSES if need.is_impossible else need
