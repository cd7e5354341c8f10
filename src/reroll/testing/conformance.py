"""The conformance kit, for the tests of an engine. Reroll's own engines pass it too."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from reroll.engines import Engine, EngineLike, engine, engine_class
from reroll.engines.custom import checked
from reroll.errors import RerollError
from reroll.rolls import bind_formula
from reroll.rolls.terms import evaluate
from reroll.search import search

_STRETCH = 64  # draws that are compared at a time
_FAR = 3000  # draws that are skipped: past several refills of a Mersenne Twister's 624 words
_CALLS = 31  # It is odd, so that a call that makes its results in pairs is left holding a spare one.
_ROLLS = 200  # A fair die misses a face in so many rolls less than once in 10**15 times.


def check_engine(which: EngineLike, vectors: Mapping[Any, Iterable[tuple[str, Any]]] | None = None) -> None:
    """Raise AssertionError, naming the broken promise, unless the engine keeps the whole contract.

    `vectors` has values from the real thing: for each seed, calls in order, each with its result.
    """
    try:
        cls = checked(engine_class(which))
        for seed in {cls.seeds[0], cls.seeds[-1] // 3, cls.seeds[-1]}:
            _check_stream(cls, seed)
        _check_calls(cls)
        _check_hints(cls)
        _check_dice(cls)
        _check_kernel(cls)
        for seed, calls in (vectors or {}).items():
            rng = engine(cls, seed)
            for call, expected in calls:
                result = evaluate(bind_formula(call, cls), rng)
                _require(result == expected, f"From seed {seed}, {call} gives {result!r} and not {expected!r}.")
    except RerollError as error:
        raise AssertionError(str(error)) from error


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)


def _draws(rng: Engine, count: int = _STRETCH) -> list[int]:
    return [rng.draw() for _ in range(count)]


def _check_stream(cls: type[Engine], seed: int) -> None:
    """Check that seeding, copying, saving and skipping all lead to the same stream of draws."""
    rng, (least, greatest) = engine(cls, seed), cls.draw_range()
    stream = _draws(rng, _FAR + _STRETCH)
    first, second = stream[:_STRETCH], stream[_STRETCH : 2 * _STRETCH]
    _require(least <= min(stream) and max(stream) <= greatest, f"A draw lies outside {least}..{greatest}.")
    rng.seed(seed)
    _require(_draws(rng) == first, f"Seeding again with {seed} does not start the same stream.")
    twin, restored = rng.copy(), engine(cls, state=rng.save())
    _require(_draws(twin) == second == _draws(rng), "A copy does not go on as its original does.")
    _require(_draws(restored) == second, "A saved state does not go on as the generator does.")
    rng.skip(_FAR - 2 * _STRETCH)
    _require(_draws(rng) == stream[_FAR:], "Skipping differs from drawing.")
    with suppress(RerollError):  # an engine need not go backwards
        rng.skip(-2 * _STRETCH)
        _require(_draws(rng) == stream[_FAR - _STRETCH : _FAR], "Skipping backwards does not undo the draws.")


def _check_calls(cls: type[Engine]) -> None:
    """Check that the calls without arguments depend on the declared state alone."""
    seed = cls.seeds[-1] // 3
    for name in sorted(set(cls.calls()) - {*cls.seeding_calls, *cls.clock_calls}):
        rng = engine(cls, seed)
        if any(each.default is each.empty for each in inspect.signature(getattr(rng, name)).parameters.values()):
            continue
        term = bind_formula(f"{name}()", cls)
        results = [evaluate(term, rng) for _ in range(_CALLS)]
        rng.seed(seed)
        again = [evaluate(term, rng) for _ in range(_CALLS)]
        _require(results == again, f"{name} depends on something that seeding does not set. Make that a state field.")


def _check_hints(cls: type[Engine]) -> None:
    """Check the optional methods `seed_behind` and `undraw`, where the engine has them."""
    seed = cls.seeds[-1] // 3
    rng, stream = engine(cls, seed), _draws(engine(cls, seed), 2 * _STRETCH)
    if (named := rng.seed_behind()) is not None:
        is_same = _draws(engine(cls, named), len(stream)) == stream
        _require(is_same, f"seed_behind gives {named} for the state of seed {seed}.")
    if cls.undraw is not Engine.undraw:
        _draws(rng, _STRETCH + 1)
        rng.undraw()
        _require(_draws(rng) == stream[_STRETCH:], "undraw does not undo draw.")


def _check_dice(cls: type[Engine]) -> None:
    for formula in cls.dice_formulas:
        term = bind_formula(formula.format(n=6, faces="1, 2, 3, 4, 5, 6"), cls)
        rng = engine(cls, cls.seeds[-1] // 3)
        _require({evaluate(term, rng) for _ in range(_ROLLS)} == set(range(1, 7)), f"{formula} does not roll 1 to 6.")


def _check_kernel(cls: type[Engine]) -> None:
    """Check that a search compiles, and finds the seeds that a plain loop does."""
    middle, seeds = sum(cls.draw_range()) // 2, cls.seeds[1:200] or cls.seeds

    def keep(rng: Engine) -> bool:
        return rng.draw() > middle and rng.draw() <= middle

    result = search(cls, keep, seeds, threads=1)
    expected: Sequence[int] = [seed for seed in seeds if keep(engine(cls, seed))]
    _require(result.seeds == expected, "A search differs from a plain loop.")
    _require(result.compiled, "Its seeding or its draw does not compile. `reroll explain` says why.")
