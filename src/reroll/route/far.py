"""The cheapest route of fixed actions to a goal that is far away.

A compiled sweep lists the positions, in draws from the start, at which the goal holds. What it costs to reach one is an
unbounded knapsack problem. All but a few steps are of the *bulk* action, the one with the fewest frames for each draw.
So only the position's remainder by that action's draws matters, and Dijkstra's method over those remainders finds the
best few other steps for each.

For example, the bulk action takes 7 draws and 7 frames, and another takes 3 draws and 5 frames, so it loses 2 frames.
Position 20 has the remainder 6, whose best label is two of the other. The route is those and two bulk steps: 24 frames.
"""

import math
from collections.abc import Sequence
from contextlib import closing
from fractions import Fraction
from heapq import heappop, heappush
from typing import NamedTuple

from reroll.arithmetic import ceil_div
from reroll.engines import Engine, state
from reroll.engines.analysis.jump import MAX_WALKED_DRAWS, has_shortcut
from reroll.errors import RerollError
from reroll.route.games import FixedGame, Length
from reroll.route.limits import Findings, Found, Limits, Stop
from reroll.solve import find_hits
from reroll.sweep import MAX_STRIDE_DRAWS, Batches, KeepsState, Threads, stream

MAX_STEPS = 5_000_000  # of a route, which at one step a frame is a day's play
MAX_REMAINDERS = 1_000_000  # A larger table would take too long and too much memory in Python.
MAX_JUMPED_DRAWS = 2**61  # so that every position fits a kernel's signed 64-bit integer
LABEL_BYTES = 220  # about the memory of one label
LABELS_BETWEEN_CHECKS = 1024


class Label(NamedTuple):
    """A combination of actions other than the bulk one. Labels sort by what they lose against that.

    Both losses are multiplied by the bulk action's draws, which keeps them whole.
    """

    lost_frames: int
    lost_steps: int
    draws: int
    action: int  # the index of its last action
    before: "Label | None"  # the combination without that action


class Knapsack:
    """The cheapest way to each position. Some action must draw. Call `tabulate` before `cost` or `actions`."""

    def __init__(self, lengths: Sequence[Length]) -> None:
        self._lengths = lengths
        moving = [index for index, length in enumerate(lengths) if length.draws]
        self._bulk = min(moving, key=lambda i: (Fraction(lengths[i].frames, lengths[i].draws), -lengths[i].draws))
        self._others = set(moving) - {self._bulk}
        self.bulk = lengths[self._bulk]
        self.stride = math.gcd(*(length.draws for length in lengths))  # Only its multiples can be reached.
        self._labels: dict[int, list[Label]] = {}  # for each remainder, by rising loss and falling draws
        self.all_reached_from = 0  # every multiple of `stride` from here on can be reached

    def tabulate(self, limits: Limits) -> None:
        """List the labels of each remainder. One that loses more stays if it has fewer draws, for nearer positions."""
        # The heap holds the fields of labels as plain tuples, which are quicker to make and to compare.
        waiting: list[tuple[int, int, int, int, Label | None]] = [(0, 0, 0, -1, None)]
        size, count = self.bulk.draws, 0
        # What one step of each other action adds to a label.
        steps = [
            # The bulk action would take draws * bulk.frames / size frames, and draws / size steps, for as many draws.
            (frames * size - draws * self.bulk.frames, size - draws, draws, index)
            for index, (draws, frames) in enumerate(self._lengths)
            if index in self._others
        ]
        while waiting:
            fields = heappop(waiting)
            lost_frames, lost_steps, draws, _, _ = fields
            labels = self._labels.setdefault(draws % size, [])
            if labels and labels[-1].draws <= draws:
                continue
            label = Label._make(fields)
            labels.append(label)
            self.all_reached_from = max(self.all_reached_from, draws)
            count += 1
            if count % LABELS_BETWEEN_CHECKS == 0:
                limits.check(count, (count + len(waiting)) * LABEL_BYTES)
            for more_frames, more_steps, more_draws, index in steps:
                heappush(
                    waiting, (lost_frames + more_frames, lost_steps + more_steps, draws + more_draws, index, label)
                )

    def least_frames(self, position: int) -> int:
        """Return a lower bound on the frames to this position or any later one: the bulk action's rate, rounded up."""
        return ceil_div(position * self.bulk.frames, self.bulk.draws)

    def cost(self, position: int) -> tuple[int, int] | None:
        """The frames and steps of the cheapest way to make exactly `position` draws, or None if there is none."""
        if (label := self._label(position)) is None:
            return None
        frames = (position * self.bulk.frames + label.lost_frames) // self.bulk.draws
        steps = (position + label.lost_steps) // self.bulk.draws
        return frames, steps

    def actions(self, position: int) -> list[int]:
        """Return the indices of the actions of the cheapest way to a position that can be reached."""
        label = self._label(position)
        assert label
        actions = [self._bulk] * ((position - label.draws) // self.bulk.draws)
        while label.before is not None:
            actions.append(label.action)
            label = label.before
        return sorted(actions)

    def _label(self, position: int) -> Label | None:
        """Return the best label that has the position's remainder and does not overshoot it."""
        labels = self._labels.get(position % self.bulk.draws, ())
        return next((label for label in labels if label.draws <= position), None)


def suits(game: FixedGame) -> bool:
    """Whether `search_far` can take this game: some action draws, and the table of remainders is not too large."""
    if not any(length.draws for length in game.lengths.values()):
        return False
    knapsack = Knapsack(list(game.lengths.values()))
    return knapsack.bulk.draws // knapsack.stride <= MAX_REMAINDERS


def search_far(game: FixedGame, start: Engine, threads: int | None, limits: Limits, findings: Findings) -> None:
    """Sweep the positions until no later one can be cheaper, and leave the route in `findings`.

    It raises Stop at a limit.
    """
    knapsack = Knapsack(list(game.lengths.values()))
    knapsack.tabulate(limits)
    # The generator has at most `states` states, so by the position `cycle` it has been in all that it ever will be.
    states = 2 ** sum(state.word_bits(type(start)))
    cycle = knapsack.all_reached_from + knapsack.stride * states
    reach = MAX_JUMPED_DRAWS if has_shortcut(type(start)) else MAX_WALKED_DRAWS
    end = min(cycle, MAX_STEPS * knapsack.bulk.draws, reach)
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
    """Keep the cheapest hit. The batches must come in order, since all positions before `batch.done` count as seen."""
    best = (findings.routes[0].frames, len(findings.routes[0].actions)) if findings.routes else (math.inf, 0)
    with closing(batches):
        for batch in batches:
            options = [(cost, positions[hit]) for hit in batch.hits if (cost := knapsack.cost(positions[hit]))]
            if options:
                (frames, steps), position = min(options)
                if (frames, steps) < best and frames <= limits.max_frames:
                    best = frames, steps
                    findings.routes[:] = [Found(frames, knapsack.actions(position))]
            least = knapsack.least_frames(batch.done * positions.step)
            findings.searched_frames = max(findings.searched_frames, least)
            findings.states = max(findings.states, batch.done)
            # No later position can beat the best route, or stay within the limit of frames, so the search is complete.
            if least > min(best[0], limits.max_frames) or best[0] == 0:
                findings.searched_frames, findings.was_cut = math.inf, least > limits.max_frames
                return
            limits.check(batch.done, 0)
