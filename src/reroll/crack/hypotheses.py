"""The sets of states that `crack` tries for an engine, and how it goes through each."""

import math
import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

from reroll.compiler_hints import cached_constant
from reroll.crack import solvers
from reroll.crack.observations import Observation, SeenRolls
from reroll.crack.seeds import DAY, Seeds, likely_seeds, takes_seed
from reroll.crack.solvers.congruential import output_shift
from reroll.crack.solvers.rejections import after_rejections
from reroll.crack.sweeps import (
    REJECTION_IS_OPEN,
    Budget,
    Found,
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

DEFAULT_WITHIN = 50_000
LOST_REACH = 10**8  # draws after a `skip ?`
CLOSE, NEARBY, FAR = 100, 1000, 10**6  # draws; these go first, since they are quick and fewer rolls can test them
MAX_UNASKED_SECONDS = 20.0  # seconds, as estimated, of a sweep that the user did not ask for
QUICK_SWEEP, QUICK_SWEEP_WEIGHT = 3.0, 4  # seconds, as estimated; how much sooner such a sweep of all seeds comes
MAX_SWEPT_BITS = 36
MAX_STREAMS_SCANNED = 3 * 10**6  # unasked; a month of the clock's seconds is among them
FRESH, ANY_STATE = "a fresh seed", "any state"

Find = Callable[[Budget], Iterator[Found]]


@dataclass(frozen=True)
class Method:
    name: str
    cost: float  # roughly, in seconds
    find: Find  # it may propose states that do not fit
    is_exhaustive: bool = False  # it tries each state in turn
    find_rest: Find | None = None  # if `find` leaves out the states for which a call rejects a draw


class Origin(Enum):
    KNOWN_STATE = auto()
    SOME_SEEDS = auto()
    ANY_SEED = auto()
    ANY_STATE = auto()


class Assumption(NamedTuple):
    """Where the rolls lie. Hypotheses of different engines may make the same one."""

    origin: Origin
    which: range | int | None = None  # of some seeds: their range, or its place among the likely ones
    draws_after: int = 0  # how far after its seed or state the rolls may begin


@dataclass(frozen=True, eq=False)
class Hypothesis:
    seen: Observation
    assumption: Assumption
    assumed: str  # that in words
    size: int  # how many states
    plan: Callable[[], Method | None]  # None if no method is known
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
        """As `assumed`, but it also says where no draws may come before the rolls."""
        if self.is_everything:
            return ANY_STATE
        return self.assumed if self.draws_after else f"the first draws from {self.assumed}"

    @cached_property
    def work(self) -> Hashable:
        """Equal for hypotheses that make the same demands of the same states, so that one search does for all."""
        engine = self.seen.engine
        is_of_core = self.is_everything and not constant_fields(engine)
        return core_key(engine) if is_of_core else seeding_key(engine), self.seen.demands, self.size, self.assumption

    def holds(self, other: "Hypothesis") -> bool:
        return other is self or (self.is_everything and other.seen is self.seen)


@dataclass(frozen=True)
class Scope:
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


def hypotheses(seen: Observation, scope: Scope) -> Iterator[Hypothesis]:
    engine = seen.engine
    if seen.seeded:
        yield from _from_one(seen, seen.seeded, seen.seed, seen.origin, scope)
    elif scope.state is not None:
        given = any_generator(engine)
        given.restore(scope.state)
        yield from _from_one(seen, given, None, "the given state", scope)
    elif scope.seeds:
        for asked in scope.seeds:
            if numbers := asked if takes_seed(engine, asked[0]) else range(0, asked.stop):
                seeds = Seeds(f"a seed in {numbers[0]}..{numbers[-1]}", numbers)
                yield from _from_seeds(seen, seeds, Assumption(Origin.SOME_SEEDS, numbers), scope)
    elif seen.fitted_bits:  # the rolls are whole states, so no seed is needed
        yield _whole(seen)
    elif _seeds_are_states(engine) and not seen.filter.looks_at_seed:
        size, plan = size_of(engine.seeds), partial(_any_state, seen)
        yield Hypothesis(seen, Assumption(Origin.ANY_SEED), FRESH, size, plan, is_everything=True)
    elif _always_starts_alike(engine) and not seen.filter.looks_at_seed:
        yield from _from_power_on(seen, scope)
    elif not engine.is_seeded_by_games and not seen.filter.looks_at_seed:
        yield _whole(seen)
    else:
        yield from _unasked(seen, scope)


def _from_power_on(seen: Observation, scope: Scope) -> Iterator[Hypothesis]:
    """Games draw before the player sees anything, so the very first draws are no likelier than those soon after."""
    seed = seen.engine.seeds[0]
    first, *further = _from_one(seen, Seeding(seen.engine).start(seed), seed, "the state that it starts in", scope)
    yield from further or [first]
    yield _whole(seen)


def _unasked(seen: Observation, scope: Scope) -> Iterator[Hypothesis]:
    """The likely seeds, then all seeds, then any state."""
    engine, whole = seen.engine, seen.engine.seeds
    is_all = not engine.has_more_seeds or size_of(whole) <= 2**24
    has_many = size_of(_distinct_seeds(engine)) > 2**24
    # One quick sweep of all seeds is a better bet than one for each guess at the clock, unless the formula is a guess.
    is_quick = is_all and has_many and not seen.call and _sweep_cost(engine, _distinct_seeds(engine)) < QUICK_SWEEP
    for place, likely in enumerate(likely_seeds(engine) if has_many else ()):
        for each in _from_seeds(seen, likely, Assumption(Origin.SOME_SEEDS, place), scope):
            is_covered = is_quick and place and not each.draws_after
            yield replace(each, weight=each.weight / QUICK_SWEEP_WEIGHT) if is_covered else each
    if is_all:
        seeds = Seeds(FRESH, whole, QUICK_SWEEP_WEIGHT if is_quick else 1)
        yield from _from_seeds(seen, seeds, Assumption(Origin.ANY_SEED), scope)
    else:
        seeds = Seeds(f"a seed in {whole[0]}..{whole[-1]}", whole)
        yield from _from_seeds(seen, seeds, Assumption(Origin.SOME_SEEDS, whole), scope)
    size = _count_states(engine)
    if seen.filter.looks_at_seed:  # a state would not tell it
        yield from _from_long_seeds(seen, range(size)) if size_of(whole) < size <= 2**64 and not is_all else ()
    elif size > size_of(whole) or not is_all:
        yield _whole(seen)


@cached_constant
def _distinct_seeds(engine: type[Engine]) -> range | list[int]:
    """Of all its seeds. Listing GameMaker's takes a tenth of a second, and each reading of the rolls asks for them."""
    return engine.distinct_seeds(engine.seeds)


def _whole(seen: Observation) -> Hypothesis:
    size, plan = _count_states(seen.engine), partial(_any_state, seen)
    return Hypothesis(seen, Assumption(Origin.ANY_STATE), ANY_STATE, size, plan, is_everything=True)


def _count_states(engine: type[Engine]) -> int:
    return 1 << (engine.state_bits or sum(state.word_bits(_unknown_part(engine))))


def _from_seeds(seen: Observation, seeds: Seeds, assumption: Assumption, scope: Scope) -> Iterator[Hypothesis]:
    engine, numbers, is_asked = seen.engine, seeds.numbers, bool(scope.seeds)
    distinct: range | list[int] = numbers
    if not seen.filter.looks_at_seed:
        distinct = _distinct_seeds(engine) if numbers == engine.seeds else engine.distinct_seeds(numbers)
    starts = Numbers(distinct, Seeding(engine, stands_for_class=distinct != numbers).start)
    cost = _sweep_cost(engine, distinct)
    sweep = Method("a sweep of seeds", cost, lambda budget: sweep_seeds(seen.filter, starts, budget))

    def plan() -> Method:
        solving = _solving(seen, starts, lambda found: found) if starts.size > 2**MAX_SWEPT_BITS else None
        return solving if solving and solving.cost < cost else sweep

    is_offered = is_asked or cost < MAX_UNASKED_SECONDS
    yield Hypothesis(
        seen, assumption, seeds.name, starts.size, plan, is_offered, is_asked=is_asked, weight=seeds.weight
    )
    if scope.within is not None or (not seen.filter.looks_at_seed and (is_asked or starts.size <= MAX_STREAMS_SCANNED)):
        scan = partial(sweep_positions, seen.filter, engine, starts)
        words = "a seed" if assumption.origin is Origin.ANY_SEED else seeds.name
        for further in _further(seen, starts.size, scan, assumption, words, scope):
            if further.is_offered and is_offered:
                yield further


def _sweep_cost(engine: type[Engine], seeds: range | list[int]) -> float:
    return 0.15 + engine.seeding_cost / 500 + min(size_of(seeds), 2**200) * engine.seeding_cost * 1e-9


def _from_long_seeds(seen: Observation, seeds: range) -> Iterator[Hypothesis]:
    starts = Numbers(seeds, Seeding(seen.engine).start)
    plan = partial(_solving, seen, starts, lambda found: found)
    yield Hypothesis(seen, Assumption(Origin.SOME_SEEDS, seeds), f"a seed in 0..{seeds[-1]}", starts.size, plan)


def _solving(seen: Observation, space: Numbers, convert: Callable[[Found], Found]) -> Method | None:
    if (solution := solution_or_none(seen.long_filter, space)) is None:
        return None

    def find(budget: Budget) -> Iterator[Found]:
        return map(convert, sweep_seeds(seen.long_filter, space, budget, solution))

    def leave_open(_: Budget) -> Iterator[Found]:
        raise Unfinished(REJECTION_IS_OPEN)

    rest = leave_open if solution.left_out >= NEGLIGIBLE else None
    return Method(solution.method, 1 + solution.seconds, find, find_rest=rest)


def _from_one(seen: Observation, rng: Engine, seed: Any, origin: str, scope: Scope) -> Iterator[Hypothesis]:
    known, replay = Assumption(Origin.KNOWN_STATE), Method("replay", 0.01, lambda _: iter([Found(rng.copy(), seed, 0)]))
    yield Hypothesis(seen, known, origin, 1, partial(_same, replay))
    yield from _further(seen, 1, partial(sweep_stream, seen.filter, Found(rng, seed)), known, origin, scope)


def _further(
    seen: Observation,
    streams: int,
    scan: Callable[[int, Budget], Iterator[Found]],
    start: Assumption,
    origin: str,
    scope: Scope,
) -> Iterator[Hypothesis]:
    if scope.reach == 0:
        return
    shorter = (CLOSE, NEARBY, FAR) if streams >= 10**5 else (NEARBY, FAR)
    for draws in (*(each for each in shorter if 10 * each <= scope.reach), scope.reach):
        size = streams * (draws + 1)
        cost = 0.6 + min(size, 2**200) * min(max(seen.engine.seeding_cost / 4, 1), 20) * 1e-9
        method = Method("a scan of positions", cost, partial(scan, draws + 1))
        yield Hypothesis(
            seen,
            start._replace(draws_after=draws),
            f"up to {draws:,} draws after {origin}",
            size,
            partial(_same, method),
            is_offered=scope.within is not None or scope.is_lost or cost < MAX_UNASKED_SECONDS / 2,
            is_asked=draws == scope.reach and not scope.is_lost and (scope.within, scope.state) != (None, None),
        )


def _same(method: Method) -> Method:
    return method


def _unknown_part(engine: type[Engine]) -> type[Engine]:
    """The engine without its constant fields, if every seed gives them the same values."""
    if not constant_fields(engine):
        return engine
    seeds = engine.seeds[:: max(size_of(engine.seeds) // 37, 1) | 1]
    parts = {with_constants_of(Seeding(engine).start(seed)) for seed in (*engine.seeds[:8], *seeds)}
    return parts.pop() if len(parts) == 1 else engine


def _any_state(seen: Observation) -> Method | None:
    unknown, methods = _unknown_part(seen.engine), []

    def whole(start: Engine) -> Engine:
        if unknown is seen.engine:
            return start
        rng: Engine = any_generator(seen.engine)
        state.copy_fields(start, rng)
        return rng

    def without_seed(found: Found) -> Found:
        return Found(whole(found.start))

    widths, step = state.word_bits(unknown), affine_step(unknown)
    bits = step.bits if step else sum(widths)
    if len(widths) == 1 and bits <= MAX_SWEPT_BITS:

        def sweep(budget: Budget) -> Iterator[Found]:
            if seen.engine.name in NAMES:  # no note on the states that its seeding never gives, such as 0
                budget = replace(budget, watcher=Quiet(budget.watcher))
            return map(without_seed, sweep_seeds(seen.filter, all_states(unknown, bits), budget))

        methods.append(
            Method("a sweep of every state", 0.3 + 2**bits / (2e9 if step else 4e8), sweep, is_exhaustive=True)
        )
    if isinstance(seen, SeenRolls) and (
        plan := solvers.plan(rolls := replace(seen.rolls, engine=unknown), seen.tolerance)
    ):

        def solve(propose: Callable[[Budget], Iterator[solvers.Proposal]], budget: Budget) -> Iterator[Found]:
            for each in propose(budget):
                yield Found(whole(each.start), unchecked_lines=each.unchecked_lines, caveat=each.caveat)

        widest = max((step.most - step.least for step in seen.rolls.steps if isinstance(step, Skip)), default=0)
        cost = plan.cost * (1 + min(widest / 20, 2))  # gaps slow each replay
        rest = partial(solve, partial(after_rejections, rolls, seen.tolerance, plan))
        methods.append(Method(plan.method, cost, partial(solve, plan.propose), find_rest=rest))
    is_exact = not isinstance(seen, SeenRolls) or (seen.tolerance == EXACT and not seen.rolls.has_gaps)
    is_slow = all(method.cost > MAX_UNASKED_SECONDS for method in methods)
    if is_slow and is_exact and step and output_shift(unknown) is not None:
        methods += filter(None, [_solving(seen, all_states(unknown, bits), without_seed)])
    return min(methods, key=lambda method: method.cost, default=None)


def with_seed(found: Found, within: int) -> Found:
    """The find with its seed and offset added, if they can be read off and could hardly be a coincidence."""
    engine = type(found.start)
    if found.seed is not None or found.caveat:
        return found
    if _seeds_are_states(engine):
        is_class = (step := affine_step(engine)) is not None and _hides_top_bit(engine, step.bits)
        return found._replace(seed=found.start.packed, offset=0, may_rewind=True, seed_is_class=is_class)
    spare_bits, now = sum(state.word_bits(engine)) - 10, time.time() * 1000

    def is_plausible(seed: int, offset: int) -> bool:
        bits = 35 if now - 400_000 * DAY < seed < now + 1000 * DAY else abs(seed).bit_length() + 1
        return bits + math.log2(offset + 1) <= spare_bits

    try:
        seedings = [each for each in found.start.find_seeding(within) if is_plausible(*each)]
    except RerollError:  # it cannot step back
        return found
    for seed, offset in sorted(seedings, key=lambda each: each[1])[:1]:
        rng = Seeding(engine, stands_for_class=True).start(seed)
        rng.skip(offset)
        if rng.packed == found.start.packed:
            is_class = _distinct_seeds(engine) != engine.seeds
            return found._replace(seed=seed, offset=offset, seed_is_class=is_class)
    return found


def _hides_top_bit(engine: type[Engine], bits: int) -> bool:
    a, b = any_generator(engine, 12345), any_generator(engine, 12345 ^ (1 << (bits - 1)))
    return all(a.draw() == b.draw() for _ in range(64))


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
    return chain(seeds[1:3], seeds[1 :: max(size_of(seeds) // 37, 1) | 1], seeds[-1:])
