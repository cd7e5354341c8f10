"""Deriving first stages from a filter's blocks. Each passes every hit, and rules out other seeds for less work."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from reroll.compiler.derive.changes import Changes
from reroll.compiler.derive.copying import Copier
from reroll.compiler.derive.dependences import Dependences
from reroll.compiler.derive.exits import add_exits
from reroll.compiler.derive.facts import Need
from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.derive.needs import Needs
from reroll.compiler.derive.pointers import Pointers
from reroll.compiler.derive.slicing import Slice
from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.analysis import Analysis, Root, analyse
from reroll.compiler.ir.blocks import Question
from reroll.compiler.ir.limit_watch import LimitWatch
from reroll.compiler.ir.widening import LANE_LIMITS


def is_free_of_limits(root: Root, blocks: Analysis, **options: Any) -> bool:
    """Whether the filter would have the same blocks if its numbers had no limits. The options are for `analyse`."""
    probe = analyse(root, LANE_LIMITS, follows_retries=True, probes_limits=True, **options)
    assert isinstance(probe.graph, LimitWatch)
    unseen = {each.place for each in probe.refusals()} - {each.place for each in blocks.refusals()}
    return not probe.graph.has_leaned and not unseen


class Derivation:
    """The analysis that all the stages of one filter share. It raises Unsupported if there can be none."""

    def __init__(self, analysis: Analysis, trusts_limits: Callable[[], bool]) -> None:
        program = Inlined(analysis, trusts_limits)
        pointers = Pointers(program)
        if known := Changes(program, pointers).known_values():
            program.rewrite(Copier(program.questions, known))
            pointers = Pointers(program)
        needs = Needs(program, pointers)
        if not isinstance(needs.at_start[program.entry], Need):
            raise Unsupported("deriving stages from a filter that is never true", "")
        self.exits = add_exits(program, pointers, needs)
        self._whole = Dependences(program, pointers, needs, self.exits)
        self.cost = self._whole.cost(self._whole.used())
        asked = (question for check in self._whole.checks for question in sorted(check.questions))
        self.questions = list(dict.fromkeys(asked))  # the conditions that can rule a seed out, the earliest first

    def slice(self, question: Question | None) -> Slice:
        """The slice for one of the questions, or with None for all of them."""
        checks = self._whole.checks
        wanted = [check for check in checks if (question in check.questions if question else check.questions)]
        return Slice(self._whole, wanted, checks)
