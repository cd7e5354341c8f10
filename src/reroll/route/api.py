"""The function `route`: it checks its options, picks the search, and says how sure the answer is."""

import math
import time
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import Any

from reroll.compiler.errors import Unpredictable
from reroll.engines import Engine, EngineLike, engine_class, state
from reroll.errors import RerollError, shorten
from reroll.files import describe_failure, is_our_own
from reroll.options import option
from reroll.progress import Watcher
from reroll.rolls import bind_formula
from reroll.route import far
from reroll.route.answer import Plan, Status
from reroll.route.cheapest import Cheapest
from reroll.route.games import FixedGame, Game, open_game
from reroll.route.likeliest import Likeliest, Slip
from reroll.route.limits import Findings, Limits, Stop
from reroll.route.places import Places
from reroll.route.replay import replayed
from reroll.route.starts import open_starts
from reroll.sweep import FilterLike, Unseeded

DEFAULT_SECONDS, DEFAULT_MEGABYTES = 60.0, 1024
GOAL = "goal"  # in `slips`, the press after the last action
# For fixed actions, plain Python searches this far first, since it gets there sooner than a kernel is compiled.
NEAR_STATES, NEAR_MEGABYTES = 10_000, 30
SHORT_BITS = 17  # of a state; plain Python goes through all such states in a second or two
BEAM_SHARE = 0.2  # of the time, kept for finding some route if the cheapest is out of reach
BEAM_WIDTHS = (10, 100, 1000, 10_000)  # in turn: a narrow beam finds some route soon, and a wider one a better route
MAX_SLIP_DRAWS = 100_000  # as far as `places` can retrace an engine that cannot rewind
MIN_ON_TIME = 1e-9  # A smaller chance of being on time is only the rounding of chances that add up to 1.
TYPED_ROUNDING = 1e-6  # by which chances that were typed as decimals may miss a total of 1


def route(
    engine: EngineLike,
    game: Game | FilterLike,
    *,
    seed: float | Iterable[float] | None = None,
    state: str | int | Iterable[str | int] | None = None,
    actions: Mapping[str, tuple[int, int]] | None = None,
    slips: Mapping[Any, Mapping[int, float]] | None = None,
    rank: str = "frames",
    max_frames: float | None = None,
    show: str | None = None,
    seconds: float = DEFAULT_SECONDS,
    megabytes: int = DEFAULT_MEGABYTES,
    threads: int | None = None,
    watcher: Watcher | None = None,
) -> Plan:
    """The actions that reach a goal in the fewest frames or, with `rank="chance"`, most surely.

    `game` is a `Game`, or the path of a Python file that has one. With `actions`, which gives the draws and frames of
    each, it is only the goal: a path, the lines of a rolls file, or a function `keep(rng)`.
    Several seeds or states are equally likely starts. `slips` has, for an action or for "goal", the chance of each
    number of draws by which that press comes late. On Ctrl-C it returns what it has, with `interrupted` set.
    """
    watcher, cls = watcher or Watcher(), engine_class(engine)
    _check(rank, max_frames, seconds, megabytes)
    limits = Limits(time.perf_counter() + seconds, megabytes, math.inf if max_frames is None else max_frames, watcher)
    starts, rules = open_starts(cls, seed, state), open_game(game, actions, cls, watcher.note)
    if show is not None:
        if not isinstance(rules, FixedGame):
            raise RerollError(f"{option('show')} goes with {option('action')}. A Python game's own calls are shown.")
        bind_formula(show, cls)
    action_slips, goal_slip = _slips(rules, slips or {})
    is_certain = len(starts) == 1 and not slips
    findings, plan = Findings(), Plan("unfinished")
    with _placing_failures():
        try:
            if is_certain:
                _search_cheapest(rules, starts[0], threads, limits, findings)
            else:
                with closing(Places(starts[0])) as places:
                    search = Likeliest(rules, places, action_slips, goal_slip, limits, findings)
                    search.run(list(map(places.of, starts)), rank == "chance")
        except Stop as stop:
            plan.reason = str(stop)
        except KeyboardInterrupt:
            plan.reason, plan.interrupted = "It was interrupted.", True
        found = findings.routes[::-1] if rank == "chance" else findings.routes
        plan.routes = [replayed(rules, each, starts, show) for each in found]
    _judge(plan, findings, limits, wants_likeliest=rank == "chance" and not is_certain)
    return plan


def _check(rank: str, max_frames: float | None, seconds: float, megabytes: int) -> None:
    if rank not in ("frames", "chance"):
        raise RerollError(f"{option('rank')} is frames or chance.")
    if max_frames is not None and not max_frames >= 0:
        raise RerollError(f"{option('max-frames')} cannot be negative.")
    if not seconds > 0:
        raise RerollError("The time must be above 0 seconds.")
    if not megabytes >= 1:
        raise RerollError(f"{option('megabytes')} must be at least 1.")


def _slips(game: Game, given: Mapping[Any, Mapping[int, float]]) -> tuple[list[Slip], Slip]:
    """Check the given slips, and return each action's and the goal's.

    Each then includes its chance of being on time.
    """
    names, whole = [str(action) for action in game.actions], {}
    for press, chances in given.items():
        if (name := str(press)) not in (*names, GOAL):
            raise RerollError(
                f'{option("slip")} names "{shorten(name)}", which is no action. '
                f"Name {GOAL} or one of {shorten(', '.join(names), 200)}."
            )
        if not all(type(draws) is int and abs(draws) <= MAX_SLIP_DRAWS for draws in chances):
            raise RerollError(f"A slip is a whole number of draws, at most {MAX_SLIP_DRAWS:,} either way.")
        off = {draws: chance for draws, chance in chances.items() if draws and chance}
        on_time = 1 - math.fsum(off.values())
        if not (all(chance > 0 for chance in off.values()) and on_time > MIN_ON_TIME):
            raise RerollError(f"The chances that {shorten(name)} is off must be above 0, and add up to less than 1.")
        if not math.isclose(chances.get(0, on_time), on_time, abs_tol=TYPED_ROUNDING):
            raise RerollError(f"The chances of {shorten(name)} must add up to 1. Leave out that of being on time.")
        whole[name] = {0: on_time} | off
    exact: Slip = {0: 1.0}
    goal_slip = exact if GOAL in names else whole.get(GOAL, exact)  # An action of that name takes the slip for itself.
    return [whole.get(name, exact) for name in names], goal_slip


def _search_cheapest(game: Game, start: Engine, threads: int | None, limits: Limits, findings: Findings) -> None:
    """Search from one start with no slips, and leave the routes in `findings`. It raises Stop at a limit.

    Fixed actions get Dijkstra's method nearby, and then a compiled sweep. A Python game gets Dijkstra's method and, if
    that reaches a limit, beam searches in the time that was kept back.
    """

    def search(limits: Limits, max_states: float = math.inf, width: int | None = None) -> None:
        with closing(Places(start)) as places:
            Cheapest(game, places, places.of(start), limits, findings).run(max_states, width)

    if isinstance(game, FixedGame):
        if not far.suits(game) or sum(state.word_bits(type(start))) <= SHORT_BITS:
            return search(limits)
        with suppress(Stop):
            search(replace(limits, megabytes=min(limits.megabytes, NEAR_MEGABYTES)), NEAR_STATES)
        if findings.searched_frames < math.inf:
            far.search_far(game, start, threads, limits, findings)
        return None
    reserve = (limits.deadline - time.perf_counter()) * BEAM_SHARE
    try:
        return search(replace(limits, deadline=limits.deadline - reserve))
    except Stop as stop:
        reason = str(stop)  # the exception itself would keep all of that search in memory
    with suppress(Stop):
        for width in BEAM_WIDTHS:
            search(limits, width=width)
    raise Stop(reason)


def _judge(plan: Plan, findings: Findings, limits: Limits, wants_likeliest: bool) -> None:
    """Fill in the plan's status, and what else it says about how far the search got.

    `findings.searched_frames` is infinite if the search ran to its end. Otherwise only cheaper routes were all seen.
    """
    searched, best = findings.searched_frames, plan.routes[0] if plan.routes else None
    status: Status
    if best is None:
        status = "none" if searched == math.inf else "unfinished"
    else:
        is_best = searched >= best.frames and (not wants_likeliest or best.chance == 1)
        status = "best" if is_best or searched == math.inf else "unproven"
    plan.status, plan.states = status, findings.states
    if searched < math.inf:
        plan.searched_frames = searched
    elif findings.was_cut:
        plan.searched_frames = limits.max_frames
    if status == "best":
        plan.reason = ""
    elif status == "none" and findings.was_cut:
        plan.reason = f"No route takes {limits.max_frames:,} frames or fewer. Raise {option('max-frames')}."
    elif status == "none":
        plan.reason = "The goal holds in no state that these actions can reach."


@contextmanager
def _placing_failures() -> Iterator[None]:
    """An exception in the user's code becomes a message that names their line."""
    try:
        yield
    except Unpredictable as error:
        raise Unseeded.of(error) from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        is_plain = isinstance(error, RerollError) and all(is_our_own(frame.filename) for frame in frames)
        if is_plain or isinstance(error, MemoryError):
            raise
        raise RerollError(describe_failure(error)) from error
