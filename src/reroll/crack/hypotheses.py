"""The sets of states that `crack` tries for an engine, and how it goes through each."""

import math
import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from reroll.crack import solvers
from reroll.crack.observations import Observation, SeenRolls
from reroll.crack.seeds import DAY, Seeds, likely_seeds, takes_seed
from reroll.crack.solvers.congruential import output_shift
from reroll.crack.sweeps import Budget, Found, all_states, solution_or_none, sweep_positions, sweep_seeds, sweep_stream
from reroll.engines import NAMES, Engine, state
from reroll.engines.analysis.identity import constant_fields, core_key, seeding_key, with_constants_of
from reroll.engines.analysis.structure import affine_step, any_generator
from reroll.errors import RerollError
from reroll.progress import Quiet
from reroll.rolls import Skip
from reroll.rolls.matching import EXACT
from reroll.sweep.spaces.base import Numbers, Seeding, size_of

DEFAULT_WITHIN = 50_000
CLOSE, NEARBY, FAR = 100, 1000, 10**6  # draws; these go first, since they are quick and fewer rolls can test them
MAX_UNASKED_SECONDS = 20.0  # seconds, as estimated, of a sweep that the user did not ask for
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


@dataclass(frozen=True, eq=False)
class Hypothesis:
    seen: Observation
    assumed: str
    size: int  # how many states
    plan: Callable[[], Method | None]  # None if no method is known
    is_offered: bool = True  # False if it takes so long that the user must ask for it
    is_everything: bool = False  # it holds all the engine's other hypotheses
    draws_after: int = 0  # how far after its seed or state the rolls may begin
    weight: float = 1  # how likely it is, beside the engine's other hypotheses

    @cached_property
    def method(self) -> Method | None:
        return self.plan()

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
        return core_key(engine) if is_of_core else seeding_key(engine), self.seen.demands, self.size, self.assumed

    def holds(self, other: "Hypothesis") -> bool:
        return other is self or (self.is_everything and other.seen is self.seen)


@dataclass(frozen=True)
class Scope:
    """What the user has said about where the rolls lie."""

    seeds: tuple[range, ...] = ()
    state: str | int | None = None
    within: int | None = None

    @property
    def reach(self) -> int:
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
                yield from _from_seeds(seen, Seeds(f"a seed in {numbers[0]}..{numbers[-1]}", numbers), scope, True)
    elif _seeds_are_states(engine) and not seen.filter.looks_at_seed:
        yield Hypothesis(seen, FRESH, 2**32, partial(_any_state, seen, scope), is_everything=True)
    else:
        whole = engine.seeds
        if not engine.is_seeded_by_games and not seen.filter.looks_at_seed:
            yield Hypothesis(
                seen, ANY_STATE, _count_states(engine), partial(_any_state, seen, scope), is_everything=True
            )
            return
        if size_of(engine.distinct_seeds(whole)) > 2**24:
            for likely in likely_seeds(engine):
                yield from _from_seeds(seen, likely, scope, False)
        is_all = not engine.has_more_seeds or size_of(whole) <= 2**24
        yield from _from_seeds(
            seen, Seeds(FRESH if is_all else f"a seed in {whole[0]}..{whole[-1]}", whole), scope, False
        )
        size = _count_states(engine)
        if seen.filter.looks_at_seed:  # a state would not tell it
            yield from _from_long_seeds(seen, range(size)) if size_of(whole) < size <= 2**64 and not is_all else ()
        elif size > size_of(whole) or not is_all:
            yield Hypothesis(seen, ANY_STATE, size, partial(_any_state, seen, scope), is_everything=True)


def _count_states(engine: type[Engine]) -> int:
    return 1 << (engine.state_bits or sum(state.word_bits(_unknown_part(engine))))


def _from_seeds(seen: Observation, seeds: Seeds, scope: Scope, is_asked: bool) -> Iterator[Hypothesis]:
    engine, numbers = seen.engine, seeds.numbers
    distinct = numbers if seen.filter.looks_at_seed else engine.distinct_seeds(numbers)
    starts = Numbers(distinct, Seeding(engine, stands_for_class=distinct != numbers).start)
    cost = 0.15 + engine.seeding_cost / 500 + min(starts.size, 2**200) * engine.seeding_cost * 1e-9
    sweep = Method("a sweep of seeds", cost, lambda budget: sweep_seeds(seen.filter, starts, budget))

    def plan() -> Method:
        solving = _solving(seen, starts, lambda found: found) if starts.size > 2**MAX_SWEPT_BITS else None
        return solving if solving and solving.cost < cost else sweep

    yield Hypothesis(seen, seeds.name, starts.size, plan, is_asked or cost < MAX_UNASKED_SECONDS, weight=seeds.weight)
    if scope.within is not None or (not seen.filter.looks_at_seed and (is_asked or starts.size <= MAX_STREAMS_SCANNED)):
        scan = partial(sweep_positions, seen.filter, engine, starts)
        for further in _further(seen, starts.size, scan, "a seed" if seeds.name is FRESH else seeds.name, scope):
            if further.is_offered and (is_asked or cost < MAX_UNASKED_SECONDS):
                yield further


def _from_long_seeds(seen: Observation, seeds: range) -> Iterator[Hypothesis]:
    starts = Numbers(seeds, Seeding(seen.engine).start)
    yield Hypothesis(
        seen, f"a seed in 0..{seeds[-1]}", starts.size, partial(_solving, seen, starts, lambda found: found)
    )


def _solving(seen: Observation, space: Numbers, convert: Callable[[Found], Found]) -> Method | None:
    if (solution := solution_or_none(seen.long_filter, space)) is None:
        return None
    find = partial(sweep_seeds, seen.long_filter, space, solution=solution)
    return Method(solution.method, 1 + solution.seconds, lambda budget: map(convert, find(budget)))


def _from_one(seen: Observation, rng: Engine, seed: Any, origin: str, scope: Scope) -> Iterator[Hypothesis]:
    yield Hypothesis(seen, origin, 1, lambda: Method("replay", 0.01, lambda _: iter([Found(rng.copy(), seed, 0)])))
    yield from _further(seen, 1, partial(sweep_stream, seen.filter, Found(rng, seed)), origin, scope)


def _further(
    seen: Observation, streams: int, scan: Callable[[int, Budget], Iterator[Found]], origin: str, scope: Scope
) -> Iterator[Hypothesis]:
    if scope.reach == 0:
        return
    shorter = (CLOSE, NEARBY, FAR) if streams >= 10**5 else (NEARBY, FAR)
    for draws in (*(each for each in shorter if 10 * each <= scope.reach), scope.reach):
        size = streams * (draws + 1)
        cost = 0.6 + min(size, 2**200) * min(max(seen.engine.seeding_cost / 4, 1), 20) * 1e-9
        method = Method("a scan of positions", cost, partial(scan, draws + 1))
        is_offered = scope.within is not None or cost < MAX_UNASKED_SECONDS / 2
        yield Hypothesis(
            seen, f"up to {draws:,} draws after {origin}", size, partial(_same, method), is_offered, draws_after=draws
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


def _any_state(seen: Observation, scope: Scope) -> Method | None:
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
    if isinstance(seen, SeenRolls) and (plan := solvers.plan(replace(seen.rolls, engine=unknown), seen.tolerance)):

        def solve(budget: Budget) -> Iterator[Found]:
            for each in plan.propose(budget):
                yield Found(whole(each.start), unchecked_lines=each.unchecked_lines, caveat=each.caveat)

        widest = max((step.most - step.least for step in seen.rolls.steps if isinstance(step, Skip)), default=0)
        methods.append(Method(plan.method, plan.cost * (1 + min(widest / 20, 2)), solve))  # gaps slow each replay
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
            is_class = engine.distinct_seeds(engine.seeds) != engine.seeds
            return found._replace(seed=seed, offset=offset, seed_is_class=is_class)
    return found


def _hides_top_bit(engine: type[Engine], bits: int) -> bool:
    a, b = any_generator(engine, 12345), any_generator(engine, 12345 ^ (1 << (bits - 1)))
    return all(a.draw() == b.draw() for _ in range(64))


def _seeds_are_states(engine: type[Engine]) -> bool:
    """Whether seeding just stores the seed, as the whole state of a 32-bit generator."""
    if state.word_bits(engine) != (32,) or size_of(engine.seeds) != 2**32:
        return False
    probes = [*engine.seeds[1:3], *engine.seeds[1 :: 2**32 // 37], engine.seeds[-1]]
    return all(Seeding(engine).start(seed).packed == seed % 2**32 for seed in probes)
