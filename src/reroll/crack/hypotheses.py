"""The sets of states that `crack` tries for an engine, and the method that goes through each.

A *hypothesis* is one such set: a given state, a range of seeds, the positions soon after either, or any state at all.
Smaller sets need fewer rolls to test, so an engine has a ladder of them. `planner` chooses their order by `costs`.

For an engine with 2**32 seeds and 64 bits of state, where the user has said nothing, the ladder is roughly:

    a seed below a million, or from the clock      `_unasked`, from `likely_seeds`
    up to 100, 1,000 or 50,000 draws after those   `_further`
    any seed                                       `_from_seeds`
    any state                                      `_whole`, whose method `_any_state` chooses

A *reading* is one `Observation`: the rolls as one engine and formula would give them. A *start* is the generator at the
first line, and a *reach* is how many draws after a seed or a state that may lie.

To add a hypothesis, yield it from `hypotheses` with an `Assumption` that no other hypothesis of that reading has.
`planner` finds other engines' rivals by that, and `memory` keeps results by it. Its `size` must not be too low, since
the chance of a false fit is worked out from it.

`with_seed`, at the end, goes the other way: it reads a seed off a state that has been found.
"""

import math
import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

from reroll.compiler_hints import cached_constant
from reroll.crack import costs, solvers
from reroll.crack.observations import Observation, SeenRolls, draw_alike
from reroll.crack.seeds import DAY, Seeds, likely_seeds, takes_seed
from reroll.crack.solvers.congruential import output_shift
from reroll.crack.solvers.plan import Proposal
from reroll.crack.solvers.rejections import after_rejections
from reroll.crack.sweeps import (
    REJECTION_IS_OPEN,
    Budget,
    Found,
    Seed,
    Unfinished,
    all_states,
    solution_or_none,
    sweep_positions,
    sweep_seeds,
    sweep_stream,
)
from reroll.engines import NAMES, Engine, state
from reroll.engines.analysis.identity import constant_fields, core_key, seeding_key, with_constants_of
from reroll.engines.analysis.structure import affine_step, any_generator
from reroll.errors import RerollError
from reroll.progress import Quiet
from reroll.rolls import Skip
from reroll.rolls.matching import EXACT
from reroll.rolls.rejection import NEGLIGIBLE
from reroll.sweep import Numbers, Seeding, size_of

DEFAULT_WITHIN = 50_000  # draws after a seed or a state, unless the user says otherwise
LOST_REACH = 10**8  # draws after a `skip ?`, which a scan covers in about a second
# A reach is how many draws after its start the rolls may begin. These shorter ones are tried first, since they are
# quick and fewer rolls can test them. Each is used only if it is at most a tenth of the whole reach, and CLOSE only
# with MANY_STREAMS, where it saves time.
CLOSE = 100
NEARBY = 1000
FAR = 10**6
REACH_STEP = 10
MANY_STREAMS = 10**5
# The most that a sweep may be expected to take, if the user did not ask for it. A scan, being less likely, gets half.
MAX_UNASKED_SECONDS = 20.0
QUICK_SWEEP = 3.0  # seconds, as estimated; a sweep of all seeds that takes less comes sooner than guesses at the clock
QUICK_SWEEP_WEIGHT = 4  # its weight is multiplied by this, and theirs are divided by it
FEW_SEEDS = 2**24  # these are swept in about the time of compiling, so guessing the likely ones would gain nothing
MAX_SWEPT_BITS = 36  # 2**36 states take from half a minute to three minutes; more need algebra
MAX_STREAMS_SCANNED = 3 * 10**6  # unless the user asks for more; this allows for a month of the clock's seconds
SAMPLED_SEEDS = 37  # this many seeds, spread over an engine's range, probe its seeding
FRESH, ANY_STATE = "a fresh seed", "any state"  # words for the user

Find = Callable[[Budget], Iterator[Found]]


@dataclass(frozen=True)
class Method:
    """A way to search a hypothesis. `find` and `find_rest` together must propose every state in it that fits.

    A method that cannot do that raises `Unfinished`, since otherwise the hypothesis counts as ruled out.
    """

    name: str
    cost: float  # in seconds, by the table in `costs`
    find: Find  # it may also propose states that do not fit, since the planner replays each
    is_exhaustive: bool = False  # it tries each state in turn
    find_rest: Find | None = None  # for the states in which a call rejects a draw, if `find` leaves those out


class Origin(Enum):
    KNOWN_STATE = auto()
    SOME_SEEDS = auto()
    ANY_SEED = auto()
    ANY_STATE = auto()


class Assumption(NamedTuple):
    """Where the rolls lie. Hypotheses of different engines may make the same one."""

    origin: Origin
    which: range | int | None = None  # with SOME_SEEDS: their range, or its index in `likely_seeds`
    draws_after: int = 0  # how far after its seed or state the rolls may begin


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A set of starts for one reading of the rolls. Hypotheses compare by identity."""

    seen: Observation
    assumption: Assumption
    assumed: str  # the assumption in words, which are only for the user
    size: int  # how many states
    plan: Callable[[], Method | None]  # makes `method` when it is first needed, or gives None if none is known
    is_offered: bool = True  # False if it takes so long that the user must ask for it
    is_everything: bool = False  # it holds all the engine's other hypotheses
    is_asked: bool = False  # the user named it, so it is searched even if the rolls are too few to test it
    weight: float = 1  # how likely it is, beside the engine's other hypotheses

    @cached_property
    def method(self) -> Method | None:
        return self.plan()

    @property
    def draws_after(self) -> int:
        return self.assumption.draws_after

    @property
    def covered(self) -> str:
        """The hypothesis in words, for a list of what was tried.

        Unlike `assumed`, it says if no draws may come first.
        """
        if self.is_everything:
            return ANY_STATE
        return self.assumed if self.draws_after else f"the first draws from {self.assumed}"

    def covers_the_same(self, other: "Hypothesis") -> bool:
        """Whether the two are the same set of states, though perhaps of different engines."""
        if self.is_everything or other.is_everything:
            return self.is_everything and other.is_everything
        return self.assumption == other.assumption

    @property
    def proves_seeding(self) -> bool:
        """Whether a fit shows when the generator was seeded. It does not if many states have such a seed anyway."""
        if self.assumption.origin is Origin.KNOWN_STATE or self.is_everything:
            return True  # the state was given, or `with_seed` has judged its seed
        return self.size << SEED_SPARE_BITS <= _count_states(self.seen.engine)

    @cached_property
    def work(self) -> Hashable:
        """Equal for hypotheses that make the same demands of the same states, so that one search does for all."""
        engine = self.seen.engine
        # Any state is the same set for all engines with one step. A set of seeds also depends on the seeding.
        is_of_core = self.is_everything and not constant_fields(engine)
        generator = core_key(engine) if is_of_core else seeding_key(engine)
        return generator, self.seen.demands, self.size, self.assumption

    def holds(self, other: "Hypothesis") -> bool:
        """Whether searching this hypothesis also searches the other."""
        return other is self or (self.is_everything and other.seen is self.seen)


@dataclass(frozen=True)
class CrackScope:
    """What the user has said about where the rolls lie."""

    seeds: tuple[range, ...] = ()
    state: str | int | None = None
    within: int | None = None
    is_lost: bool = False  # they come after a `skip ?`, so nobody knows how far on

    @property
    def reach(self) -> int:
        if self.is_lost:
            return max(self.within or 0, LOST_REACH)
        return DEFAULT_WITHIN if self.within is None else self.within


def hypotheses(seen: Observation, scope: CrackScope) -> Iterator[Hypothesis]:
    """Yield the hypotheses for one reading of the rolls, given what the file and the user say about their origin."""
    engine = seen.engine
    if seen.seeded:
        yield from _from_one(seen, seen.seeded, seen.seed, seen.origin, scope)
    elif scope.state is not None:
        given = any_generator(engine)
        given.restore(scope.state)
        yield from _from_one(seen, given, None, "the given state", scope)
    elif scope.seeds:
        for asked in scope.seeds:
            numbers = asked if takes_seed(engine, asked[0]) else range(0, asked.stop)  # without the negative ones
            if numbers:
                seeds = Seeds(f"a seed in {numbers[0]}..{numbers[-1]}", numbers)
                yield from _from_seeds(seen, seeds, Assumption(Origin.SOME_SEEDS, numbers), scope)
    elif seen.fitted_bits:  # the rolls are whole states, so no seed is needed
        yield _whole(seen)
    elif _seeds_are_states(engine) and not seen.filter.looks_at_seed:
        # Any state is then a fresh seed too, so this one hypothesis is the whole ladder.
        size, plan = size_of(engine.seeds), partial(_any_state, seen)
        yield Hypothesis(seen, Assumption(Origin.ANY_SEED), FRESH, size, plan, is_everything=True)
    elif _always_starts_alike(engine) and not seen.filter.looks_at_seed:
        yield from _from_power_on(seen, scope)
    elif not engine.is_seeded_by_games and not seen.filter.looks_at_seed:
        yield _whole(seen)
    else:
        yield from _unasked(seen, scope)


def _from_power_on(seen: Observation, scope: CrackScope) -> Iterator[Hypothesis]:
    """Yield the hypotheses for an engine that has no seed, and always starts in the same state.

    Games draw before the player sees anything, so the very first draws get no hypothesis of their own.
    """
    seed = seen.engine.seeds[0]
    first, *further = _from_one(seen, Seeding(seen.engine).start(seed), seed, "the state that it starts in", scope)
    yield from further or [first]
    yield _whole(seen)


def _unasked(seen: Observation, scope: CrackScope) -> Iterator[Hypothesis]:
    """Yield the likely seeds, then all seeds, then any state."""
    engine = seen.engine
    usual = engine.seeds  # the range that is searched by default
    usual_are_all = not engine.has_more_seeds or size_of(usual) <= FEW_SEEDS
    distinct = size_of(_distinct_seeds(engine))
    has_many = distinct > FEW_SEEDS
    # One quick sweep of all seeds is a better bet than one for each guess at the clock, unless the formula is a guess.
    is_quick = (
        usual_are_all
        and has_many
        and not seen.call
        and costs.sweep_of_seeds(distinct, engine.seeding_cost) < QUICK_SWEEP
    )
    for rank, likely in enumerate(likely_seeds(engine) if has_many else ()):
        for each in _from_seeds(seen, likely, Assumption(Origin.SOME_SEEDS, rank), scope):
            is_in_quick_sweep = is_quick and rank > 0 and not each.draws_after  # the small seeds stay first
            yield replace(each, weight=each.weight / QUICK_SWEEP_WEIGHT) if is_in_quick_sweep else each
    if usual_are_all:
        seeds = Seeds(FRESH, usual, QUICK_SWEEP_WEIGHT if is_quick else 1)
        yield from _from_seeds(seen, seeds, Assumption(Origin.ANY_SEED), scope)
    else:
        seeds = Seeds(f"a seed in {usual[0]}..{usual[-1]}", usual)
        yield from _from_seeds(seen, seeds, Assumption(Origin.SOME_SEEDS, usual), scope)
    states = _count_states(engine)
    if seen.filter.looks_at_seed:  # a state would not tell it, so a seed for each state is tried
        if not usual_are_all and size_of(usual) < states <= 2**64:
            yield from _from_long_seeds(seen, range(states))
    elif states > size_of(usual) or not usual_are_all:  # otherwise the seeds are taken to cover every state
        yield _whole(seen)


@cached_constant
def _distinct_seeds(engine: type[Engine]) -> range | list[int]:
    """One seed for each stream. It is cached, since listing GameMaker's takes a tenth of a second."""
    return engine.distinct_seeds(engine.seeds)


def _whole(seen: Observation) -> Hypothesis:
    """The hypothesis of any state at all."""
    size, plan = _count_states(seen.engine), partial(_any_state, seen)
    return Hypothesis(seen, Assumption(Origin.ANY_STATE), ANY_STATE, size, plan, is_everything=True)


def _count_states(engine: type[Engine]) -> int:
    return 1 << (engine.state_bits or sum(state.word_bits(_unknown_part(engine))))


def _from_seeds(seen: Observation, seeds: Seeds, assumption: Assumption, scope: CrackScope) -> Iterator[Hypothesis]:
    """Yield the hypothesis that the rolls begin at one of these seeds, and then those that they come further on."""
    engine = seen.engine
    numbers = seeds.numbers
    is_asked = bool(scope.seeds)
    distinct: range | list[int] = numbers  # one seed for each stream, unless the filter can tell such seeds apart
    if not seen.filter.looks_at_seed:
        distinct = _distinct_seeds(engine) if numbers == engine.seeds else engine.distinct_seeds(numbers)
    starts = Numbers(distinct, Seeding(engine, stands_for_class=distinct != numbers).start)
    cost = costs.sweep_of_seeds(starts.size, engine.seeding_cost)
    sweep = Method("a sweep of seeds", cost, lambda budget: sweep_seeds(seen.filter, starts, budget))

    def plan() -> Method:
        solving = _solving(seen, starts, lambda found: found) if starts.size > 2**MAX_SWEPT_BITS else None
        return solving if solving and solving.cost < cost else sweep

    is_offered = is_asked or cost < MAX_UNASKED_SECONDS
    yield Hypothesis(
        seen, assumption, seeds.name, starts.size, plan, is_offered, is_asked=is_asked, weight=seeds.weight
    )
    # Later positions are scanned if the user gave a reach. Unasked, the seeds must be few or the user's own.
    is_worth_scanning = not seen.filter.looks_at_seed and (is_asked or starts.size <= MAX_STREAMS_SCANNED)
    if scope.within is not None or is_worth_scanning:
        scan = partial(sweep_positions, seen.filter, engine, starts)
        words = "a seed" if assumption.origin is Origin.ANY_SEED else seeds.name
        for further in _further(seen, starts.size, scan, assumption, words, scope):
            if further.is_offered and is_offered:
                yield further


def _from_long_seeds(seen: Observation, seeds: range) -> Iterator[Hypothesis]:
    """Yield the hypothesis of a range of seeds that is too long to sweep, and so can only be solved."""
    starts = Numbers(seeds, Seeding(seen.engine).start)
    plan = partial(_solving, seen, starts, lambda found: found)
    yield Hypothesis(seen, Assumption(Origin.SOME_SEEDS, seeds), f"a seed in 0..{seeds[-1]}", starts.size, plan)


def _solving(seen: Observation, space: Numbers, convert: Callable[[Found], Found]) -> Method | None:
    """The method that goes through the space with `reroll.solve`, if it can. `convert` is applied to each find."""
    if (solution := solution_or_none(seen.long_filter, space)) is None:
        return None

    def find(budget: Budget) -> Iterator[Found]:
        return map(convert, sweep_seeds(seen.long_filter, space, budget, solution))

    def leave_open(_: Budget) -> Iterator[Found]:
        raise Unfinished(REJECTION_IS_OPEN)

    rest = leave_open if solution.left_out >= NEGLIGIBLE else None
    return Method(solution.method, costs.SOLVING_SETUP + solution.seconds, find, find_rest=rest)


def _from_one(seen: Observation, rng: Engine, seed: Seed, origin: str, scope: CrackScope) -> Iterator[Hypothesis]:
    """Yield the hypothesis that the rolls begin at this very generator, and then those that they come further on."""
    known = Assumption(Origin.KNOWN_STATE)
    replay = Method("replay", costs.KNOWN_STATE, lambda budget: iter([Found(rng.copy(), seed, 0)]))
    yield Hypothesis(seen, known, origin, 1, lambda: replay)
    yield from _further(seen, 1, partial(sweep_stream, seen.filter, Found(rng, seed)), known, origin, scope)


def _further(
    seen: Observation,
    streams: int,
    scan: Callable[[int, Budget], Iterator[Found]],
    start: Assumption,
    origin: str,
    scope: CrackScope,
) -> Iterator[Hypothesis]:
    """Yield the hypotheses that the rolls begin within ever more draws of the start of one of `streams` streams.

    `scan` takes the number of positions in each stream. `origin` names the starts for the user.
    """
    if scope.reach == 0:
        return
    shorter = (CLOSE, NEARBY, FAR) if streams >= MANY_STREAMS else (NEARBY, FAR)
    is_stated = not scope.is_lost and (scope.within is not None or scope.state is not None)
    reaches = [each for each in shorter if REACH_STEP * each <= scope.reach]
    for draws in [*reaches, scope.reach]:
        size = streams * (draws + 1)
        cost = costs.scan_of_positions(size, seen.engine.seeding_cost)
        yield Hypothesis(
            seen,
            start._replace(draws_after=draws),
            f"up to {draws:,} draws after {origin}",
            size,
            partial(Method, "a scan of positions", cost, partial(scan, draws + 1)),
            is_offered=scope.within is not None or scope.is_lost or cost < MAX_UNASKED_SECONDS / 2,
            is_asked=is_stated and draws == scope.reach,
        )


def _unknown_part(engine: type[Engine]) -> type[Engine]:
    """The engine without its constant fields, if every seed gives them the same values. Otherwise the engine itself.

    A constant field is a part of the state that no step changes, such as PCG's increment. If seeding always sets it
    alike, it is no unknown.
    """
    if not constant_fields(engine):
        return engine
    seeds = (*engine.seeds[:8], *engine.seeds[:: _sampling_step(engine)])
    parts = {with_constants_of(Seeding(engine).start(seed)) for seed in seeds}
    return parts.pop() if len(parts) == 1 else engine


def _any_state(seen: Observation) -> Method | None:
    """The cheapest method for any state: a sweep of them all, one of `solvers`, or as a last resort `reroll.solve`."""
    unknown = _unknown_part(seen.engine)
    widths, step = state.word_bits(unknown), affine_step(unknown)
    bits = step.bits if step else sum(widths)

    def without_seed(found: Found) -> Found:
        return Found(_as_engine(seen.engine, found.start))

    def sweep(budget: Budget) -> Iterator[Found]:
        if seen.engine.name in NAMES:  # no note on the states that its seeding never gives, such as 0
            budget = replace(budget, watcher=Quiet(budget.watcher))
        return map(without_seed, sweep_seeds(seen.filter, all_states(unknown, bits), budget))

    methods = []
    if len(widths) == 1 and bits <= MAX_SWEPT_BITS:
        cost = costs.sweep_of_states(bits, is_congruential=step is not None)
        methods.append(Method("a sweep of every state", cost, sweep, is_exhaustive=True))
    if isinstance(seen, SeenRolls) and (by_algebra := _by_algebra(seen, unknown)):
        methods.append(by_algebra)
    is_exact = not isinstance(seen, SeenRolls) or (seen.tolerance == EXACT and not seen.rolls.has_gaps)
    is_slow = all(method.cost > MAX_UNASKED_SECONDS for method in methods)
    # Planning with `reroll.solve` is itself slow, and it needs each draw at a fixed position of a congruential stream.
    if is_slow and is_exact and step and output_shift(unknown) is not None:
        methods += filter(None, [_solving(seen, all_states(unknown, bits), without_seed)])
    return min(methods, key=lambda method: method.cost, default=None)


def _by_algebra(seen: SeenRolls, unknown: type[Engine]) -> Method | None:
    """The method of the cheapest of `solvers`, for the part of the engine that is unknown."""
    rolls = replace(seen.rolls, engine=unknown)
    plan = solvers.plan(rolls, seen.tolerance)
    if plan is None:
        return None

    def solve(propose: Callable[[Budget], Iterator[Proposal]], budget: Budget) -> Iterator[Found]:
        for each in propose(budget):
            yield Found(_as_engine(seen.engine, each.start), unchecked_lines=each.unchecked_lines, caveat=each.caveat)

    widest_gap = max((step.most - step.least for step in rolls.steps if isinstance(step, Skip)), default=0)
    rest = partial(solve, partial(after_rejections, rolls, seen.tolerance, plan))
    return Method(plan.method, costs.with_gaps(plan.cost, widest_gap), partial(solve, plan.propose), find_rest=rest)


def _as_engine(engine: type[Engine], start: Engine) -> Engine:
    """Turn a generator of the engine's `_unknown_part` into one of the engine itself."""
    if type(start) is engine:
        return start
    rng: Engine = any_generator(engine)
    state.copy_fields(start, rng)
    return rng


# A seed that is read off a state is believed only if under 1 random state in 2**10 would have as small a seed and
# offset.
SEED_SPARE_BITS = 10
# A time in milliseconds from 400 days ago to a day ahead is one of about 2**35, however large it is as a number.
CLOCK_BITS = 35
CLOCK_DAYS_BACK = 400


def with_seed(found: Found, within: int) -> Found:
    """The find with its seed and offset added, if they can be read off and could hardly be a coincidence.

    Nearly any state lies some draws after some seed. With 48 bits of state, a seed and an offset may take 38 bits
    together. So seed 12345 at offset 1,000 is believed (25 bits), and a seed of 40 bits is not. It looks up to `within`
    draws back.
    """
    engine = type(found.start)
    if found.seed is not None or found.caveat:
        return found
    if _seeds_are_states(engine):
        step = affine_step(engine)
        is_class = step is not None and _hides_top_bit(engine, step.bits)
        return found._replace(seed=found.start.packed, offset=0, may_rewind=True, seed_is_class=is_class)
    most_bits = sum(state.word_bits(engine)) - SEED_SPARE_BITS
    now = time.time()

    def is_plausible(seed: int, offset: int) -> bool:
        is_recent_time = 1000 * (now - CLOCK_DAYS_BACK * DAY) < seed < 1000 * (now + DAY)
        bits = CLOCK_BITS if is_recent_time else abs(seed).bit_length() + 1
        return bits + math.log2(offset + 1) <= most_bits

    try:
        plausible = [(seed, offset) for seed, offset in found.start.find_seeding(within) if is_plausible(seed, offset)]
    except RerollError:  # it cannot step back
        return found
    if plausible:
        seed, offset = min(plausible, key=lambda seeding: seeding[1])
        rng = Seeding(engine, stands_for_class=True).start(seed)  # the claim is checked by going forward again
        rng.skip(offset)
        if rng.packed == found.start.packed:
            is_class = _distinct_seeds(engine) != engine.seeds
            return found._replace(seed=seed, offset=offset, seed_is_class=is_class)
    return found


def _hides_top_bit(engine: type[Engine], bits: int) -> bool:
    """Whether two states that differ only in their top bit give the same draws. Any state will do for the trial."""
    return draw_alike(any_generator(engine, 12345), any_generator(engine, 12345 ^ (1 << (bits - 1))))


def _seeds_are_states(engine: type[Engine]) -> bool:
    """Whether seeding just stores the seed, as the whole state of a generator of 16 to 32 bits."""
    (bits, *others), size = state.word_bits(engine), size_of(engine.seeds)
    if others or not 16 <= bits <= 32 or size != 2**bits:
        return False
    return all(Seeding(engine).start(seed).packed == seed % size for seed in _some_seeds(engine))


@cached_constant
def _always_starts_alike(engine: type[Engine]) -> bool:
    states = (Seeding(engine).start(seed).packed for seed in _some_seeds(engine))
    first = next(states)
    return all(each == first for each in states)


def _some_seeds(engine: type[Engine]) -> Iterator[int]:
    seeds = engine.seeds
    return chain(seeds[1:3], seeds[1 :: _sampling_step(engine)], seeds[-1:])


def _sampling_step(engine: type[Engine]) -> int:
    """A step that takes about SAMPLED_SEEDS of the engine's seeds. It is odd, so that their low bits vary."""
    return max(size_of(engine.seeds) // SAMPLED_SEEDS, 1) | 1
