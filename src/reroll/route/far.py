"""The cheapest route of fixed actions to a goal that is far away.

A compiled sweep lists the positions at which the goal holds. What it costs to reach one is a knapsack problem: all
but a few steps are of the action that is cheapest for each draw, so only remainders by that action's draws matter.
"""

import math
from collections.abc import Sequence
from contextlib import closing
from fractions import Fraction
from heapq import heappop, heappush
from typing import Any

from reroll.engines import Engine, state
from reroll.engines.analysis.jump import MAX_WALKED_DRAWS, has_shortcut
from reroll.errors import RerollError
from reroll.route.games import FixedGame, Length
from reroll.route.limits import Findings, Found, Limits, Stop
from reroll.solve import find_hits
from reroll.sweep import MAX_STRIDE_DRAWS, Batches, KeepsState, Threads, stream

MAX_STEPS = 5_000_000  # of a route, which at one step a frame is a day's play
MAX_REMAINDERS = 1_000_000
LABEL_BYTES = 220

# The frames and the steps that are lost against the bulk action, each times its draws; then the draws, the last
# action's number and the label before.
Label = tuple[int, int, int, int, Any]


class Knapsack:
    def __init__(self, lengths: Sequence[Length]) -> None:
        self._lengths = lengths
        moving = [index for index, length in enumerate(lengths) if length.draws]
        self._bulk = min(moving, key=lambda i: (Fraction(lengths[i].frames, lengths[i].draws), -lengths[i].draws))
        self._others = [index for index in moving if index != self._bulk]
        self.bulk, self.stride = lengths[self._bulk], math.gcd(*(length.draws for length in lengths))
        self._labels: dict[int, list[Label]] = {}  # for each remainder, by rising loss and falling draws
        self.all_reached_from = 0  # every multiple of `stride` from here on can be reached

    def tabulate(self, limits: Limits) -> None:
        waiting: list[Label] = [(0, 0, 0, -1, None)]
        size, count = self.bulk.draws, 0
        while waiting:
            label = heappop(waiting)
            labels = self._labels.setdefault(label[2] % size, [])
            if labels and labels[-1][2] <= label[2]:
                continue
            labels.append(label)
            self.all_reached_from = max(self.all_reached_from, label[2])
            if (count := count + 1) % 1024 == 0:
                limits.check(count, (count + len(waiting)) * LABEL_BYTES)
            for index in self._others:
                draws, frames = self._lengths[index]
                lost = label[0] + frames * size - draws * self.bulk.frames
                heappush(waiting, (lost, label[1] + size - draws, label[2] + draws, index, label))

    def least_frames(self, position: int) -> int:
        """No route to this position or a later one takes fewer."""
        return -(-position * self.bulk.frames // self.bulk.draws)

    def cost(self, position: int) -> tuple[int, int] | None:
        """The frames and steps of the cheapest way to make exactly so many draws."""
        if (label := self._label(position)) is None:
            return None
        return (position * self.bulk.frames + label[0]) // self.bulk.draws, (position + label[1]) // self.bulk.draws

    def actions(self, position: int) -> list[int]:
        label: Any = self._label(position)
        actions = [self._bulk] * ((position - label[2]) // self.bulk.draws)
        while label[4] is not None:
            actions.append(label[3])
            label = label[4]
        return sorted(actions)

    def _label(self, position: int) -> Label | None:
        return next((label for label in self._labels.get(position % self.bulk.draws, ()) if label[2] <= position), None)


def suits(game: FixedGame) -> bool:
    if not any(length.draws for length in game.lengths.values()):
        return False
    knapsack = Knapsack(list(game.lengths.values()))
    return knapsack.bulk.draws // knapsack.stride <= MAX_REMAINDERS


def search_far(game: FixedGame, start: Engine, threads: int | None, limits: Limits, findings: Findings) -> None:
    knapsack = Knapsack(list(game.lengths.values()))
    knapsack.tabulate(limits)
    # Among so many multiples of the stride, the generator has been in every state that it ever will be.
    cycle = knapsack.all_reached_from + (knapsack.stride << sum(state.word_bits(type(start))))
    end = min(cycle, MAX_STEPS * knapsack.bulk.draws, 2**61 if has_shortcut(type(start)) else MAX_WALKED_DRAWS)
    stride = knapsack.stride if knapsack.stride <= MAX_STRIDE_DRAWS else 1
    positions = range(0, end + 1, stride)
    batches = find_hits(stream(start, None, positions), game.keep, limits.watcher, Threads(threads))
    try:
        _keep_cheapest(batches, positions, knapsack, limits, findings)
    except KeepsState as change:
        raise RerollError(str(change)) from None
    if end == cycle:
        findings.searched_frames = math.inf
    elif findings.searched_frames < math.inf:
        raise Stop(f"It looked {end:,} draws ahead, which is the limit for this engine and these actions.")


def _keep_cheapest(batches: Batches, positions: range, knapsack: Knapsack, limits: Limits, findings: Findings) -> None:
    best = (findings.routes[0].frames, len(findings.routes[0].actions)) if findings.routes else (math.inf, 0)
    with closing(batches):
        for batch in batches:
            costs = [(cost, positions[hit]) for hit in batch.hits if (cost := knapsack.cost(positions[hit]))]
            if costs and (cheapest := min(costs))[0] < best and cheapest[0][0] <= limits.max_frames:
                best = cheapest[0]
                findings.routes[:] = [Found(best[0], knapsack.actions(cheapest[1]))]
            least = knapsack.least_frames(batch.done * positions.step)
            findings.searched_frames = max(findings.searched_frames, least)
            findings.states = max(findings.states, batch.done)
            if least > min(best[0], limits.max_frames) or best[0] == 0:
                findings.searched_frames, findings.was_cut = math.inf, least > limits.max_frames
                return
            limits.check(batch.done, 0)
