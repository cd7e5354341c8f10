"""The slices and inferred exits of a user's filter that are worth a trial as first stages. See `compiler.derive`.

A question is one of the filter's conditions that can rule a seed out. There is a slice for each question, which keeps
only what that question depends on, and one for all of them together.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

from reroll.compiler.backend.general_kernel import GeneralKernel
from reroll.compiler.derive.slicing import Slice
from reroll.compiler.derive.stages import Derivation, is_free_of_limits
from reroll.compiler.derive.writing import blocks_of
from reroll.compiler.frontend.analysis import Analysis, analyse
from reroll.compiler.ir.blocks import RETRY, Question
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.widening import LIMITS
from reroll.compiler.vectorise.strategy import BEGINNING
from reroll.errors import RerollError
from reroll.sweep.compiling import Compilation, is_uneven, places
from reroll.sweep.filters import Filter
from reroll.sweep.program import Program, Tier, general_root, vectorised
from reroll.sweep.spaces.base import Controls

MAX_SLICES = 4  # for single questions; the cheapest are kept
WORTH_A_SLICE = 0.9  # a slice may keep this share of the filter's code, weighted by its loops; more saves too little
WORTH_A_SLICE_WITH_EXITS = 0.95  # it may keep more if it stops early, since its size does not show what that saves
LANES_BUDGET = 30_000  # steps of vectorising; lanes seldom gain on a longer stage, and it is slow to compile
ANALYSED_A_SECOND = 25_000  # steps of analysis a second, counting the passes that follow it
# The sample that looks for common errors: at most this many pieces of this many points, and at most this long. The
# pieces are scattered, and a quarter as many again are the first of the range.
_PIECES, _PIECE, _SAMPLE_SECONDS = 28, 128, 0.1
_MAX_UNDECIDED = 256  # points of that sample; with more, plain Python takes most of the time, whatever the plan

Raises = Callable[[list[int]], bool]  # says whether the filter raises on any of these points


def may_rule_out_errors(keep: Filter) -> bool:
    """Whether a stage may rule out a seed on which the filter would go on to raise.

    That holds for the user's own Python, unless its errors count as hits or every point must be tallied.
    """
    return keep.shared is not None and not (keep.passes_errors or keep.key or keep.outline)


class DerivedKernel(GeneralKernel):
    is_general = False  # to a sieve it is an early test like any other
    fuel = 2**20  # a seed that a missing check would have stopped may go round for ever


@dataclass(eq=False)
class Derived:
    """A stage for the tuner to try, in either tier."""

    question: Question | None  # None if it keeps all the questions
    description: str
    share: float  # its cost over that of the whole filter, both by `Slice.cost`
    stops_early: bool  # an exit spares some of its draws
    blocks: Analysis  # for the general tier
    is_opening: bool = False  # it needs only the first rounds of a loop, as the top cards of a shuffle do

    @cached_property
    def size(self) -> int:
        """The number of its steps, with those of the functions that it calls."""
        return sum(1 for unit in self.blocks.root.reachable() for _ in unit.steps())


class Deriver:
    """Derives one filter's stages. Nothing is analysed until `stages` is called."""

    def __init__(self, compilation: Compilation, span: range, rate: float, raises: Raises) -> None:
        """`rate` is the points a second of the whole filter's kernel."""
        self._compilation, self._span, self._rate, self._raises = compilation, span, rate, raises
        self._root = general_root(compilation.space, compilation.keep)
        self._trusts_limits = cache(self._probe_limits)

    @property
    def is_allowed(self) -> bool:
        """Whether derived stages may be used. A search that has found a kernel wrong goes on without them."""
        compilation = self._compilation
        is_plain = may_rule_out_errors(compilation.keep) and not compilation.space.fits_its_traces
        return is_plain and compilation.highest == Tier.VECTOR

    @property
    def seconds_to_analyse(self) -> float:
        """About how long one more analysis of the filter will take."""
        known = self._compilation.analysis or self._compilation.blocks
        return known.decisions.work / ANALYSED_A_SECOND if known else 0

    @property
    def seconds_to_derive(self) -> float:
        """About how long `stages` will take. It may analyse the filter twice."""
        return 2 * self.seconds_to_analyse

    def seconds_for_lanes(self, stage: Derived) -> float:
        """About how long `in_lanes` will take, with the compiling of its result, which follows half the time."""
        return stage.share * (self.seconds_to_analyse + self._compilation.first_seconds) / 2

    def stages(self) -> list[Derived]:
        """The stages that are worth a trial. There are none if the filter often raises."""
        if not self._has_common_error():
            with _if_possible():
                return list(self._stages(Derivation(self._blocks, self._trusts_limits)))
        return []

    def _has_common_error(self) -> bool:
        """Whether a sample raises. Then each seed goes through the whole filter, so that the first error shows."""
        compilation, span = self._compilation, self._span
        kernel = compilation.general or compilation.first_kernel
        assert kernel
        sieve = compilation.keep.sieve([kernel])
        count = min(_PIECES, 1 + int(self._rate * _SAMPLE_SECONDS / _PIECE))
        firsts = [*span[::_PIECE][: count // 4 + 1], *islice(places(compilation.space, span, _PIECE), count)]
        undecided: list[int] = []
        for first in firsts:
            part = compilation.space.sift(sieve, first, min(_PIECE, span.stop - first), Controls(), False)
            undecided += part.verdicts(first)
            if len(undecided) > _MAX_UNDECIDED:
                return True
        return self._raises(undecided)

    @cached_property
    def _blocks(self) -> Analysis:
        """The blocks to slice. The general tier's serve, unless they lack notes on items or a rejected draw's retry."""
        known = self._compilation.analysis
        causes = (cause.what for unit in known.root.reachable() for cause in unit.causes()) if known else ()
        if known and not known.has_walks and RETRY not in causes:
            return known
        limits = known.limits if known else LIMITS[0]
        return analyse(
            self._root,
            limits,
            follows_retries=True,
            for_deriving=True,
            tick=self._compilation.tick,
            run=self._compilation.keep.run_part,
        )

    def _probe_limits(self) -> bool:
        """Whether the limits on numbers have shaped none of the blocks, so that a slice may leave their guards out."""
        with _if_possible():
            return is_free_of_limits(
                self._root, self._blocks, tick=self._compilation.tick, run=self._compilation.keep.run_part
            )
        return False

    def _stages(self, derivation: Derivation) -> Iterator[Derived]:
        """Yield the openings, and the cheapest slices for other questions. The slice for all questions comes first if
        it spares draws, and else last.
        """
        openings = []
        with _if_possible():
            openings = derivation.openings()
        covered = {question for opening in openings for question in opening.questions}
        for opening in openings:
            names = " and ".join(map(_named, opening.questions))
            description = f"only the first rounds of a loop, as far as {names} can rule the seed out"
            yield Derived(opening.questions[0], description, opening.share, True, blocks_of(opening.kept), True)
        everything = derivation.slice(None)
        distinct: dict[frozenset[Node], tuple[Question | None, Slice]] = {}  # questions may share a slice
        for each in derivation.questions:
            kept = derivation.slice(each)
            most = WORTH_A_SLICE_WITH_EXITS if kept.exits_before_draw else WORTH_A_SLICE
            if kept.varies and kept.cost < most * everything.cost and each not in covered:
                distinct[frozenset(kept.nodes)] = each, kept
        chosen = sorted(distinct.values(), key=lambda pair: pair[1].cost)[:MAX_SLICES]
        if everything.exits_before_draw:
            chosen.insert(0, (None, everything))
        elif everything.exits or everything.cost < WORTH_A_SLICE * derivation.cost:
            chosen.append((None, everything))
        for question, kept in chosen:
            share = min(kept.cost / derivation.cost, 1)
            yield Derived(question, _describe(question, kept), share, kept.exits_before_draw, blocks_of(kept))

    @cached_property
    def _for_lanes(self) -> Derivation | None:
        blocks = self._compilation.blocks
        with _if_possible():
            return Derivation(blocks, self._trusts_limits) if blocks else None
        return None

    def in_lanes(self, stage: Derived) -> Node | None:
        """The same test as a graph, if lanes can take it and would not mostly wait for each other."""
        compilation, derivation = self._compilation, self._for_lanes
        if derivation and stage.question in (None, *derivation.questions):
            with _if_possible():
                blocks = blocks_of(derivation.slice(stage.question))
                program = vectorised(blocks, compilation.space, compilation.keep, LANES_BUDGET, tick=compilation.tick)
                if not (program.refusal or program.passes.is_const or is_uneven(program)):
                    return program.passes
        return None

    @property
    def questions_for_lanes(self) -> list[Question]:
        return list(self._for_lanes.questions) if self._for_lanes else []

    def beginning(self, question: Question | None) -> tuple[Derived, Program] | None:
        """The first rounds of a slice's outermost loops as a graph, from which early tests can be cut.

        Lanes go through those rounds in step, however much the seeds differ in their number of rounds.
        """
        compilation, derivation = self._compilation, self._for_lanes
        if derivation:
            with _if_possible():
                blocks = blocks_of(derivation.slice(question))
                space, keep = compilation.space, compilation.keep
                program = vectorised(blocks, space, keep, LANES_BUDGET, BEGINNING, compilation.tick)
                subject = _named(question) if question else "they"
                description = f"only the first rounds of the loops, as far as {subject} can rule the seed out"
                return Derived(question, description, 0.0, True, blocks), program
        return None


@contextmanager
def _if_possible() -> Iterator[None]:
    """The filter runs without these stages, so no failure to derive one need stop a search."""
    try:
        yield
    except RerollError:  # which is a watcher's way to stop it
        raise
    except Exception:
        pass


def _describe(question: Question | None, kept: Slice) -> str:
    text = f"only what {_named(question)} depends on" if question else "only what the answer depends on"
    if exits := sorted({each for check in kept.exits for each in check.questions}):
        text += f", stopping once {' or '.join(map(_named, exits))} is settled against the seed"
    return text


def _named(question: Question) -> str:
    """A question as the user wrote it, with its file and line."""
    filename, _, line = question.place.rpartition(", ")
    place = f"{Path(filename).name}, {line}" if filename else "the filter"
    return f"`{question.text}` ({place})" if question.text else f"the test in {place}"
