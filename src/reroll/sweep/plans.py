"""What a tuner chooses between: which stages a sieve has, in which tier, and in which shape."""

from typing import NamedTuple

from reroll.compiler.backend.body import Shape
from reroll.compiler.ir.node import Node, reachable
from reroll.sweep.derived import Derived

# What LLVM compiles in a second, as measured on the benchmarks: the nodes of one vector, or the general tier's steps.
LANE_NODES_A_SECOND, GENERAL_STEPS_A_SECOND = 5000, 2000


class Stage(NamedTuple):
    """One kernel of a sieve. Each stage gets the points that the stage before it has passed."""

    output: Node | None  # what the lanes compute; None for the general tier
    shape: Shape
    splits_products: bool = False  # see `passes.split_products`
    derived: Derived | None = None  # if it runs a slice of the filter

    @property
    def is_early_test(self) -> bool:
        """Whether it only rules points out. Any other stage runs the whole filter, and gives verdicts."""
        return self.derived is not None or (self.output is not None and self.output.kind == "bool")

    @property
    def compile_seconds(self) -> float:
        """About how long its kernel takes to compile. `GENERAL` is proposed only once its kernel is there."""
        if self.output is None:
            return self.derived.size / GENERAL_STEPS_A_SECOND if self.derived else 0
        copies = self.shape.vectors + self.shape.scalars / 2
        return len(reachable([self.output])) * copies / LANE_NODES_A_SECOND


GENERAL = Stage(None, Shape(1, 1))  # the whole filter in the general tier

# Any early tests, and then the whole filter: in lanes, in the general tier, or in both, if lanes leave some undecided.
Plan = tuple[Stage, ...]
