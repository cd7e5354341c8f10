"""The values that a self-test compares with, from Reroll's own engine."""

import random
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple

from reroll.engines import Engine
from reroll.port.calls import Call

_SEEDS = (1, 152, 2**31 - 1, 2**32 - 1, -7, 2**40 + 5, 2**62 + 3)
_VALUES: dict[str, Any] = {
    "int": (1, 2, 6, 16, 33, 100, 0, -5, 1_000_003, 2**30 + 1, 2**31 - 1, -(2**31)),
    "float": (1.0, 6.0, 100.0, 0.5, 2.5, 0.1, -3.0, -7.75, 30_000.0, 2.0**31),
    "bool": (False, True),
    "list": tuple(list(range(10, 10 + length)) for length in (0, 1, 2, 5, 8, 13)),
}


class Case(NamedTuple):
    seed: Any
    calls: list[tuple[str, tuple[Any, ...], Any]]  # each name, with its arguments and its result


def cases(engine: type[Engine], calls: list[Call], rounds: int = 3) -> Iterator[Case]:
    source, seeding = random.Random(0), next(call for call in calls if call.name == "seed")
    for seed in (seed for seed in _SEEDS if seeding.wholes[0] <= seed <= min(seeding.wholes[1], _largest(seeding))):
        rng, made = engine(), list[Any]()
        try:
            rng.seed(seed)
            rng.save()
        except Exception:  # a user's engine need not take every seed
            continue
        for call in [call for call in calls if call.name not in ("seed", "undraw")] * rounds:
            args = _arguments(call, source)
            with suppress(Exception):  # nor every argument
                result = call.source(trial := rng.copy(), *(given := deepcopy(args)))
                if result is None and "list" in call.kinds and given != args:  # a shuffle in place
                    result = given[call.kinds.index("list")]
                trial.save()
                rng, made = trial, [*made, (call.name, tuple(args), result)]
        if any(call.name == "undraw" for call in calls):
            draws = [("draw", (), rng.draw()) for _ in range(4)]
            made += [*draws, *[("undraw", (), None)] * 3, *draws[1:]]
        yield Case(seed, made)


def _arguments(call: Call, source: random.Random) -> list[Any]:
    if call.kinds == ("values",):
        return list(source.choice(_VALUES["list"]))
    args = [
        source.choice([x for x in _VALUES[kind] if kind != "int" or call.wholes[0] <= x <= call.wholes[1]])
        for kind in call.kinds
    ]
    return sorted(args) if len(set(call.kinds)) == 1 and source.random() < 0.7 else args


def _largest(seeding: Call) -> int:
    return 2**32 if seeding.kinds == ("float",) else seeding.wholes[1]
