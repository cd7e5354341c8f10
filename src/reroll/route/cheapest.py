"""The cheapest route from one start, by Dijkstra's method over pairs of a game's state and a place.

A *place* is a number for a generator's state, and `self._rng` is a cursor, which must be settled after each use; see
`places`. The game's own states are numbered too, so that a node is only numbers, and the heap never compares a user's
objects. Routes are ranked by frames, and then by steps. The fields of a `Node` are unpacked by position all through
this file, so a new one must be added at each of those lines.
"""

import math
from collections.abc import Hashable
from heapq import heapify, heappop, heappush, nlargest

from reroll import watchdog
from reroll.route.games import Game, Unrepeatable, check_repeatable, checked_outcome
from reroll.route.limits import EndlessAction, Findings, Found, Limits, own_bytes
from reroll.route.places import Places

NODE_BYTES, GAME_BYTES = 260, 330  # as measured on CPython 3.11
# A check looks at the limits, and repeats one node on a real generator. It comes after this many nodes or, in a game
# with many actions, this many calls of `act`. That is often enough to stop on time, and seldom enough to cost little.
NODES_BETWEEN_CHECKS, ACTS_BETWEEN_CHECKS = 256, 4096

# A node is (frames, steps, the game's number, place, the last action's index, the node before). It is a plain tuple,
# since a named one takes far longer to make. Of two routes with equal frames, the one with fewer steps sorts first.
Node = tuple[float, int, int, int, int, "Node | None"]


class Cheapest:
    def __init__(self, game: Game, places: Places, start: int, limits: Limits, findings: Findings) -> None:
        self._game, self._places, self._limits, self._findings = game, places, limits, findings
        self._actions, self._rng = list(enumerate(game.actions)), places.cursor()
        self._numbers: dict[Hashable, int] = {}  # of the game's states, in the order in which they were met
        self._games: list[Hashable] = []  # those states, by their numbers
        self._reached: list[dict[int, Node]] = []  # for each of them: the best node at each place
        self._waiting: list[Node] = []  # a heap
        self._best: tuple[float, int] | None = None  # the frames and steps of the best route so far
        self._count = 0  # nodes that were made
        self._game_bytes = 0  # the most that one state of the game was seen to take
        self._first: Node = (0, 0, self._add_game(game.start), start, -1, None)
        self._reached[0][start] = self._first

    def run(self, max_states: float = math.inf, width: int | None = None) -> None:
        """Search, and keep the findings up to date. It stops early once `max_states` are reached.

        With a `width` it is a beam search, which proves nothing. It then keeps only that many nodes, those of the
        game's states that it met last, since they have most likely got furthest.
        """
        waiting, reached, findings, expand = self._waiting, self._reached, self._findings, self._expand
        self._arrive(self._first)
        longest_interval = max(min(NODES_BETWEEN_CHECKS, ACTS_BETWEEN_CHECKS // len(self._actions)), 1)
        interval, until_check = 1, 0
        frames: float = 0  # Every route of fewer frames has been considered.
        try:
            while waiting:
                node = heappop(waiting)
                frames, steps, number, place, _, _ = node
                if self._best and (frames, steps + 1) >= self._best:  # One more action, even a free one, is no better.
                    break
                if reached[number][place] is not node:  # a cheaper way there was found later
                    continue
                until_check -= 1
                if until_check <= 0:
                    interval = min(interval + 1, longest_interval)  # It is short at first, as an action may be slow.
                    until_check = interval
                    self._check(number, place)
                    if self._count > max_states:
                        return
                expand(node)
                if width and len(waiting) > 2 * width:
                    waiting[:] = nlargest(width, waiting, key=_promise)
                    heapify(waiting)
            frames = math.inf
        finally:
            findings.states = max(findings.states, self._count)
            if width is None:
                findings.searched_frames = frames

    def _add_game(self, game: Hashable) -> int:
        number = self._numbers[game] = len(self._games)
        self._games.append(game)
        self._reached.append({})
        return number

    @watchdog.watched(EndlessAction)
    def _expand(self, node: Node) -> None:
        """Try each action from a node. This is the hot loop, so the usual outcome is checked in line."""
        frames, steps, number, place, _, _ = node
        steps += 1
        act, rng, game = self._game.act, self._rng, self._games[number]
        for index, action in self._actions:
            rng.at_place = place
            outcome = act(rng, game, action)
            if (after := rng.at_place) is None:
                after = self._places.settle(rng)
            if outcome is None:
                continue
            if type(outcome) is not tuple or len(outcome) != 2 or type(outcome[0]) is not int or outcome[0] < 0:
                outcome = checked_outcome(outcome, action)
            next_number = number
            if outcome[1] is not game:
                try:
                    next_number = self._numbers[outcome[1]]
                except (KeyError, TypeError):
                    next_number = self._add_game(checked_outcome(outcome, action)[1])
            total, reached = frames + outcome[0], self._reached[next_number]
            known = reached.get(after)  # Its first two fields are its frames and steps.
            if known is None or total < known[0] or (total == known[0] and steps < known[1]):
                reached[after] = child = (total, steps, next_number, after, index, node)
                self._arrive(child)

    @watchdog.watched(EndlessAction)
    def _arrive(self, node: Node) -> None:
        """Test the goal at a new node, or else queue it.

        Testing at once gives a search that is cut short its best route.
        """
        frames, steps, number, place, _, _ = node
        self._count += 1
        if frames > self._limits.max_frames:
            self._findings.was_cut = True
            return
        rng = self._rng
        rng.at_place = place
        is_goal = self._game.goal(rng, self._games[number])
        if rng.at_place is None:
            self._places.settle(rng)
        if not is_goal:
            heappush(self._waiting, node)
        elif self._best is None or (frames, steps) < self._best:
            self._best = frames, steps
            routes = self._findings.routes
            if not routes or frames <= routes[0].frames:
                routes[:] = [Found(frames, _actions_to(node))]

    @watchdog.watched(EndlessAction)
    def _check(self, number: int, place: int) -> None:
        """Raise Stop at a limit, or Unrepeatable if the game does not behave as a function of its arguments here."""
        game = self._games[number]
        self._game_bytes = max(self._game_bytes, own_bytes(self._games[-1], self._games[0]))
        held = self._count * NODE_BYTES + len(self._games) * (GAME_BYTES + self._game_bytes) + self._places.bytes
        self._limits.check(self._count, held)
        check_repeatable(self._game, self._places, place, game)
        if self._numbers.get(game) != number:  # it was changed in place
            raise Unrepeatable


def _promise(node: Node) -> tuple[int, float]:
    """Rank a node for the beam: a newer state of the game is better, and then fewer frames."""
    frames, _, number, _, _, _ = node
    return number, -frames


def _actions_to(node: Node) -> list[int]:
    actions = []
    _, _, _, _, action, parent = node
    while parent is not None:
        actions.append(action)
        _, _, _, _, action, parent = parent
    return actions[::-1]
