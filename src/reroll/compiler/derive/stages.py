"""Deriving first stages from a filter's blocks. Each passes every hit, and rules out other seeds for less work.

The package's docstring lists the steps, which `Derivation` runs. A caller makes one `Derivation` for a filter, asks it
for slices and openings, and gives those that it wants to `writing.blocks_of`.

To add a rewrite, call `program.rewrite` in `Derivation.__init__`, before the exits are added. A rewrite replaces every
node and block, so `Pointers`, `Changes` and `Needs` must then be made again.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from reroll.compiler.derive.changes import Changes
from reroll.compiler.derive.copying import Copier
from reroll.compiler.derive.dependences import Dependences
from reroll.compiler.derive.exits import add_exits
from reroll.compiler.derive.facts import Need
from reroll.compiler.derive.fusion import fuse_walks
from reroll.compiler.derive.headroom import tests_that_hold
from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.derive.needs import Needs
from reroll.compiler.derive.paths import doomed_arms
from reroll.compiler.derive.pointers import Pointers
from reroll.compiler.derive.slicing import CautiousSlice, Slice
from reroll.compiler.derive.unrolling import Unroller
from reroll.compiler.errors import TooLarge, Unsupported
from reroll.compiler.frontend.analysis import Analysis, Root, analyse
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.core.values import is_model
from reroll.compiler.ir.blocks import Question, Sequel
from reroll.compiler.ir.limit_watch import LimitWatch
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Int
from reroll.compiler.ir.widening import LANE_LIMITS

_SMALLEST_WORD = 2**32 - 1  # a field whose range reaches this with no limit is taken for a word of an engine's state
_MAX_OPENING_NODES = 2000  # LLVM takes about a second over so many
_OPENING_WORK = 15_000  # as in `needs.MAX_WORK`; the other stages wait for this one, which may well not exist


class Opening(NamedTuple):
    """A stage for the conditions that the first rounds of a loop settle, such as one on the top card of a shuffle."""

    questions: list[Question]
    kept: Slice
    share: float  # its cost over that of the whole filter


def is_free_of_limits(root: Root, blocks: Analysis, **options: Any) -> bool:
    """Whether the filter would have the same blocks if its numbers had no limits. The options are for `analyse`.

    The *probe* is a second analysis with enormous limits: see `limit_watch`. The answer is no if the probe has leaned
    on a limit, or if it refuses a line that `blocks` does not, since it has then not seen all of their code.
    """
    words = _word_fields(blocks)

    def with_known_words(machine: Interpreter) -> tuple[Node | int, ...]:
        for (cls, name), word in words.items():
            machine.analysis.site.heap(cls).slot(name).admit(word)
        return root(machine)

    # Notes keep some loops from being unrolled, and a total in such a loop may have a limit only for that reason.
    has_notes = blocks.decisions.for_deriving
    probe = analyse(
        with_known_words, LANE_LIMITS, follows_retries=True, probes_limits=True, for_deriving=has_notes, **options
    )
    assert isinstance(probe.graph, LimitWatch)
    unseen = {each.place for each in probe.refusals()} - {each.place for each in blocks.refusals()}
    # The probe says nothing of a limit that it has not met, as where it has unrolled a loop that the blocks have not.
    causes = (cause for unit in blocks.root.reachable() for cause in unit.causes())
    unseen |= {cause.place for cause in causes if cause.sequel == Sequel.WIDER_NUMBER} - probe.graph.limited_at
    return not probe.graph.has_leaned and not unseen


def _word_fields(blocks: Analysis) -> dict[tuple[type, str], Int]:
    """The types of the fields that are full words with no limit, as an engine's state is, by class and name.

    Such a field may be widened to a limit on its way to the whole word. An enormous limit would be wider than the word,
    and so would stay, and seem to shape the engine's code.
    """
    words = {}
    for unit in blocks.root.reachable():
        for access in (step.detail for step in unit.steps() if step.op == Op.STORE):
            if access.heap and not access.stride and not is_model(access.heap.cls):
                field = access.heap.slot(access.slot).current_type()
                if isinstance(field, Int) and not field.is_open and field.hi >= _SMALLEST_WORD:
                    words[access.heap.cls, access.slot] = field
    return words


class Derivation:
    """The analysis that all the stages of one filter share. It raises Unsupported if there can be none.

    `cost` is that of the whole filter, in the units of `Slice.cost`. `questions` are those for which there can be a
    slice.
    """

    def __init__(self, analysis: Analysis, trusts_limits: Callable[[], bool]) -> None:
        program = Inlined(analysis, trusts_limits)
        pointers = Pointers(program)
        changes = Changes(program, pointers)
        if known := changes.known_values() | tests_that_hold(program, pointers, changes):
            program.rewrite(Copier(program.questions, known))
            pointers = Pointers(program)
        needs = Needs(program, pointers)
        if (fused := fuse_walks(program, pointers, doomed_arms(program, needs))) is not pointers:
            pointers, needs = fused, Needs(program, fused)
        self._without_exits = program.copy()
        self._whole = _with_exits(program, pointers, needs)
        self.cost = self._whole.cost(self._whole.used())
        self.questions = self._whole.questions

    def slice(self, question: Question | None) -> Slice:
        """The slice for one of the questions, or with None for all of them."""
        return Slice(self._whole, self._whole.checks_for([question] if question else self.questions))

    def openings(self) -> list[Opening]:
        """The stages that come from unrolling loops, if that shows anything: see `unrolling`.

        One is for the conditions that the first rounds settle. Another adds those that only now have an exit.

        Take `deck[-1] == ACE and all(card != JOKER for card in deck[-45:])`, after a shuffle that works down from the
        end. The first condition is *settled*: its whole slice needs only the first draw. The second is *stopping*: its
        slice goes on for many draws, but has its first check after an early one.
        """
        program, pointers = self._without_exits.copy(), self._whole.pointers
        if program.analysis.for_lanes:  # lanes unroll loops themselves
            return []
        unroller = Unroller(program, pointers, doomed_arms(program, self._whole.needs))
        if not unroller.is_promising:
            return []
        program.rewrite(unroller)
        if not unroller.reads_early_item:
            return []
        pointers = Pointers(program)
        try:
            whole = _with_exits(program, pointers, Needs(program, pointers, _OPENING_WORK))
        except TooLarge:
            return []
        slices = {question: CautiousSlice(whole, whole.checks_for([question])) for question in whole.questions}
        settled = [each for each, kept in slices.items() if unroller.is_early(kept.last_draw)]
        stopping = [each for each, kept in slices.items() if unroller.is_early(kept.last_draw_before_exit(each))]
        newly_stopping = [each for each in stopping if each not in settled and not self.slice(each).exits_before_draw]
        openings = [_opening(whole, settled)] if settled else []
        if newly_stopping:
            openings.append(_opening(whole, list(dict.fromkeys([*settled, *stopping]))))
        return [each for each in openings if len(each.kept.nodes) <= _MAX_OPENING_NODES]


def _opening(whole: Dependences, questions: list[Question]) -> Opening:
    kept = CautiousSlice(whole, whole.checks_for(questions))
    return Opening(questions, kept, kept.cost / whole.cost(whole.used()))


def _with_exits(program: Inlined, pointers: Pointers, needs: Needs) -> Dependences:
    """Add the exits to the program's code, in place, and return what the slices of that code share."""
    if not isinstance(needs.at_start[program.entry], Need):
        raise Unsupported("deriving stages from a filter that is never true", "")
    return Dependences(program, pointers, needs, add_exits(program, pointers, needs))
