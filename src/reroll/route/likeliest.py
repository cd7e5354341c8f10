"""Routes from several starts, or with presses that may be off: Dijkstra's method over what may have happened.

A route is fixed beforehand. It succeeds if each of its actions is possible, and the goal holds after the last. A node
of the search is a *belief*: the chance of each `Case` after the actions so far. The chance of a case in which an action
fails is lost, so a belief's total bounds the chance of every route through it.

A *slip* is the number of draws by which a press comes late, or early if it is negative. A *place* is a number for a
generator's state; see `places`. With two starts the first belief is {A: 0.5, B: 0.5}. If "jump" fails in B, and comes
one draw late a tenth of the time, it leads to {A on time: 0.45, A late: 0.05}, and no route through that beats 0.5.

The findings hold the Pareto front: each route that no other beats in both frames and chance.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from reroll import watchdog
from reroll.route.games import Game, check_repeatable, outcome_of
from reroll.route.limits import EndlessAction, Findings, Found, Limits, own_bytes
from reroll.route.places import Places

ROUNDING = 1e-9  # chances that differ by a smaller share count as equal
BELIEF_BYTES, MEMBER_BYTES, CASE_BYTES, MOVE_BYTES = 420, 40, 300, 130  # as measured on CPython 3.11
WORK_BETWEEN_CHECKS = 500
EXTRA_WORK = 300_000  # moves of one case, in which likelier routes are looked for beside the cheapest: about a second

Slip = Mapping[int, float]  # the chance of each number of draws by which a press is late, with 0 among them


class Case(NamedTuple):
    """One way in which things may stand."""

    place: int
    game: Hashable
    has_slipped: bool


class Belief(NamedTuple):
    """The chance of each case. They add up to less than 1 if the route may already have failed."""

    cases: tuple[int, ...]  # by their numbers, in order
    chances: tuple[float, ...]


class Move(NamedTuple):
    """What one action does in one case."""

    frames: float  # the most that it takes
    ends: tuple[tuple[int, float], ...]  # each case that may follow, with its chance


class Node(NamedTuple):
    frames: float
    steps: int
    serial: int  # It settles ties, so that beliefs are never compared.
    belief: Belief
    action: int  # the index of the last action
    parent: "Node | None"


class Likeliest:
    """One search. `slips` is parallel to the game's actions. The findings are up to date whenever it is stopped."""

    def __init__(
        self, game: Game, places: Places, slips: Sequence[Slip], goal_slip: Slip, limits: Limits, findings: Findings
    ) -> None:
        self._game, self._places, self._limits, self._findings = game, places, limits, findings
        self._slips, self._goal_slip, self._rng = slips, goal_slip, places.cursor()
        self._numbers: dict[Case, int] = {}
        self._cases: list[Case] = []
        self._moves: list[dict[int, Move]] = [{} for _ in game.actions]  # by action and case
        self._goal_chances: dict[int, float] = {}  # by case
        self._aimed: set[int] = set()  # the cases in which the goal holds with no slip at all
        self._reached: dict[Belief, tuple[float, int]] = {}  # the least frames and steps
        self._waiting: list[Node] = []  # a heap
        self._work = 0  # moves of one case that were made
        self._members = 0  # cases in all beliefs together
        self._game_bytes = 0  # the most that one state of the game was seen to take

    def run(self, starts: Sequence[int], wants_likeliest: bool) -> None:
        """List each route that is likelier than all cheaper ones.

        Unless the likeliest is wanted, it stops soon after the cheapest.
        """
        findings = self._findings
        chances: dict[int, float] = {}
        allowance = math.inf  # the work at which to stop looking for likelier routes
        next_check = 0
        for place in starts:
            case = self._number(Case(place, self._game.start, False))
            chances[case] = chances.get(case, 0) + 1 / len(starts)
        self._arrive(frames=0, steps=0, chances=chances, action=-1, parent=None)
        while self._waiting:
            node = heappop(self._waiting)
            if self._reached[node.belief] < (node.frames, node.steps):  # a cheaper way there was found later
                continue
            findings.searched_frames = node.frames
            if findings.routes and node.frames > findings.routes[0].frames and not wants_likeliest:
                allowance = min(allowance, self._work + EXTRA_WORK)
                if self._work > allowance:
                    return
            if not self._is_beaten(node.frames, sum(node.belief.chances)):
                if self._work >= next_check:
                    # Actions may be slow, so at first it checks whenever the work has grown by an eighth.
                    next_check = self._work + min(self._work // 8, WORK_BETWEEN_CHECKS)
                    self._check(self._cases[node.belief.cases[0]])
                self._expand(node)
        findings.searched_frames = math.inf

    def _number(self, case: Case) -> int:
        """Return the case's number, which is given now if the case is new."""
        number = self._numbers.setdefault(case, len(self._cases))
        if number == len(self._cases):
            self._cases.append(case)
        return number

    def _expand(self, node: Node) -> None:
        """Try each action in all the node's cases. An action costs the most frames that it takes in any of them."""
        belief = node.belief
        for action, moves in enumerate(self._moves):
            chances: dict[int, float] = {}
            frames: float = 0
            for case, chance in zip(belief.cases, belief.chances, strict=True):
                move = moves.get(case) or self._move(case, action)
                if move.frames > frames:
                    frames = move.frames
                for end, share in move.ends:
                    chances[end] = chances.get(end, 0) + chance * share
            self._work += len(belief.cases)
            if any(not self._cases[case].has_slipped for case in chances):  # The action must work as it is meant.
                self._arrive(node.frames + frames, node.steps + 1, chances, action, node)

    def _arrive(self, frames: float, steps: int, chances: dict[int, float], action: int, parent: Node | None) -> None:
        """Queue a belief unless it was reached as cheaply before, and offer its route if the goal may hold."""
        if frames > self._limits.max_frames:
            self._findings.was_cut = True
            return
        cases = tuple(sorted(chances))
        belief = Belief(cases, tuple([chances[case] for case in cases]))
        if self._reached.get(belief, (math.inf, 0)) <= (frames, steps):
            return
        self._reached[belief] = frames, steps
        self._members += len(cases)
        self._findings.states += 1
        node = Node(frames, steps, self._findings.states, belief, action, parent)
        heappush(self._waiting, node)
        for case in cases:
            if case not in self._goal_chances:
                self._test_goal(case)
        if not self._aimed.isdisjoint(cases):  # a route that succeeds only by a slip is no route to aim at
            self._offer(node, math.fsum(chance * self._goal_chances[case] for case, chance in chances.items()))

    def _is_beaten(self, frames: float, chance: float) -> bool:
        """Whether a route that was found is both as cheap and as likely."""
        return any(each.frames <= frames and each.chance >= chance * (1 - ROUNDING) for each in self._findings.routes)

    def _offer(self, node: Node, chance: float) -> None:
        """Add the node's route to the findings unless it is beaten, and drop those that it beats."""
        frames, routes = node.frames, self._findings.routes
        if self._is_beaten(frames, chance):
            return
        actions = []
        while node.parent is not None:
            actions.append(node.action)
            node = node.parent
        kept = [each for each in routes if each.frames < frames or each.chance > chance * (1 + ROUNDING)]
        # Twelve digits drop the noise of the sums, so that a sure route has a chance of exactly 1.
        routes[:] = sorted([*kept, Found(frames, actions[::-1], float(f"{chance:.12g}"))])

    def _presses(self, case: Case, slip: Slip) -> list[tuple[int, float, bool]]:
        """Each place at which the press may come, its chance, and whether there has been a slip by then.

        An early press whose place is not known is left out, and so counts as a failure.
        """
        moved = ((self._places.moved(case.place, draws) if draws else case.place, draws) for draws in slip)
        return [(place, slip[draws], case.has_slipped or draws != 0) for place, draws in moved if place is not None]

    @watchdog.watched(EndlessAction)
    def _move(self, number: int, action: int) -> Move:
        """Work out what an action does in a case, and remember it."""
        case, rng, ends = self._cases[number], self._rng, []
        frames: float = 0
        for place, chance, has_slipped in self._presses(case, self._slips[action]):
            rng.at_place = place
            outcome = outcome_of(self._game, rng, case.game, self._game.actions[action])
            after = self._places.settle(rng)
            if outcome is not None:
                frames = max(frames, outcome[0])
                ends.append((self._number(Case(after, outcome[1], has_slipped)), chance))
        move = self._moves[action][number] = Move(frames, tuple(ends))
        return move

    @watchdog.watched(EndlessAction)
    def _test_goal(self, number: int) -> None:
        """Work out the chance that the goal holds in a case, and remember it."""
        case, rng = self._cases[number], self._rng
        self._goal_chances[number] = 0
        for place, chance, has_slipped in self._presses(case, self._goal_slip):
            rng.at_place = place
            if self._game.goal(rng, case.game):
                self._goal_chances[number] += chance
                if not has_slipped:
                    self._aimed.add(number)
            self._places.settle(rng)

    @watchdog.watched(EndlessAction)
    def _check(self, case: Case) -> None:
        states = self._findings.states
        self._game_bytes = max(self._game_bytes, own_bytes(self._cases[-1].game, self._game.start))
        held = states * BELIEF_BYTES + self._members * MEMBER_BYTES + sum(map(len, self._moves)) * MOVE_BYTES
        self._limits.check(states, held + len(self._cases) * (CASE_BYTES + self._game_bytes) + self._places.bytes)
        check_repeatable(self._game, self._places, case.place, case.game)
