"""Makes the cases of a self-test, by running Reroll's own engine on a fixed sample of seeds and arguments."""

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple

from reroll.engines import Engine
from reroll.port.calls import Call
from reroll.port.dry_run import is_fit
from reroll.port.program import Function

# The samples have usual values, and values at the edges of the machine types.
_SEEDS = (1, 152, 2**31 - 1, 2**32 - 1, -7, 2**40 + 5, 2**62 + 3)
_WHOLES = (1, 2, 6, 16, 33, 100, 0, -5, 1_000_003, 2**30 + 1, 2**31 - 1, -(2**31))
_REALS = (1.0, 6.0, 100.0, 0.5, 2.5, 0.1, -3.0, -7.75, 30_000.0, 2.0**31)
_LISTS = tuple(list(range(10, 10 + length)) for length in (0, 1, 2, 5, 8, 13))
_SORTED_SHARE = 0.7  # Most calls want their lower bound first, but the other order is tried too.


class Trial(NamedTuple):
    """A call that was made, and what it gave."""

    name: str
    args: tuple[object, ...]
    result: object


class Case(NamedTuple):
    """A seed, and the calls that are made after it in order."""

    seed: float
    calls: list[tuple[str, tuple[object, ...], object]]  # Each is a Trial, or a plain tuple like one.


def cases(engine: type[Engine], calls: Mapping[Call, Function], rounds: int = 3) -> Iterator[Case]:
    """Yield a case for each seed that the port takes, in which each call is tried `rounds` times."""
    source = random.Random(0)
    unfit: set[tuple[Call, str]] = set()  # Each call with arguments that were found unfit, to save finding that again.
    seeding = next(call for call in calls if call.name == "seed")
    lowest, highest = seeding.wholes[0]
    if seeding.kinds == ("float",):
        highest = min(highest, 2**32)
    for seed in _SEEDS:
        if not lowest <= seed <= highest:
            continue
        rng, case = engine(), Case(seed, [])
        try:
            rng.seed(seed)
            rng.save()
        except Exception:  # A user's engine need not take every seed.
            continue
        for call in [call for call in calls if call.name not in ("seed", "undraw")] * rounds:
            args = _arguments(call, source)
            if (call, repr(args)) in unfit or not is_fit(calls[call], rng, args):
                unfit.add((call, repr(args)))
                continue
            twin = rng.copy()
            with suppress(Exception):  # Nor need it take every argument. A call that fails is left out.
                case.calls.append(_trial(call, twin, args))
                rng = twin
        if any(call.name == "undraw" for call in calls):  # Draw four times, go back three, and get those again.
            draws = [Trial("draw", (), rng.draw()) for _ in range(4)]
            case.calls.extend([*draws, *[Trial("undraw", (), None)] * 3, *draws[1:]])
        yield case


def _trial(call: Call, rng: Engine, args: list[object]) -> Trial:
    given = deepcopy(args)
    result = call.source(rng, *given)
    if result is None and "list" in call.kinds and given != args:  # It was a shuffle in place.
        result = given[call.kinds.index("list")]
    rng.save()  # This fails if the call has left a field out of range.
    return Trial(call.name, tuple(args), result)


def _arguments(call: Call, source: random.Random) -> list[object]:
    if call.kinds == ("values",):
        return list(source.choice(_LISTS))
    samples: dict[str, Sequence[Any]] = {"float": _REALS, "bool": (False, True), "list": _LISTS}
    args = []
    for kind, (lowest, highest) in zip(call.kinds, call.wholes, strict=True):
        samples["int"] = [x for x in _WHOLES if lowest <= x <= highest]
        args.append(source.choice(samples[kind]))
    are_alike = len(set(zip(call.kinds, call.wholes, strict=True))) == 1
    return sorted(args) if are_alike and source.random() < _SORTED_SHARE else args
