"""Whether a user's engine has streams beyond those of the default range of seeds."""

from reroll.compiler_hints import cached_constant
from reroll.engines.base import Engine

# Some seeds of the default range: a small one, one with mixed bits, and a large one.
_INSIDE = (1, 0x9E3779B9, 2**32 - 2)
# A seeding that keeps only the low 32 bits ignores each of these.
_OFFSETS = (-(2**32), 2**32, 2**40, 2**47, 2**62)


@cached_constant
def with_seeds_measured(cls: type[Engine]) -> type[Engine]:
    """Set `has_more_seeds` by trial, if the class has its own seeding and declares nothing of its seeds. Return it."""
    nearest = next(base for base in cls.__mro__ if {"seed", "seeds", "has_more_seeds"} & vars(base).keys())
    is_stated = bool({"seeds", "has_more_seeds"} & vars(nearest).keys()) or nearest.__module__.startswith("reroll.")
    if not is_stated and not cls.has_more_seeds and cls.seeds == Engine.seeds:
        cls.has_more_seeds = any(
            _state_of(cls, seed + offset) not in (None, _state_of(cls, seed)) for seed in _INSIDE for offset in _OFFSETS
        )
    return cls


def _state_of(cls: type[Engine], seed: int) -> int | None:
    """Return the packed state after seeding, or None if the engine does not take that seed."""
    rng = cls()
    try:
        rng.seed(seed)
        return rng.packed
    except Exception:  # a user's code may raise anything
        return None
