"""Makes many results of an engine's calls at once, or of formulas that contain such calls."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from reroll.engines import Engine
from reroll.errors import RerollError
from reroll.kinds import checks_kinds
from reroll.procgen.arrays import fill, fill_part
from reroll.procgen.exact import Array
from reroll.rolls import bind_formula
from reroll.rolls.terms import FAILURES, Term, evaluate, explained

_ROUNDS = 2**17  # This many rounds are made at a time, so that a reader such as `head` gets its lines soon.

# `fill` keeps a kernel for each function, so a formula must give the very same function each time.
_bound: Callable[[str, type], Term] = lru_cache(maxsize=256)(bind_formula)


@checks_kinds
def array_of(rng: Engine, call: str, count: int) -> Array:
    """Return the next `count` results of a formula. This is `Engine.array`."""
    term = _bound(call, type(rng))
    if evaluate(term, rng.copy()) is None:
        raise RerollError(f"{call} gives no value to put in an array.")
    try:
        return fill(term.value, rng, count)
    except FAILURES as error:
        raise explained(error) from None


def quick_results(terms: Sequence[Term], rng: Engine, rounds: int) -> Iterator[list[object]]:
    """Yield, in parts, the results of so many rounds of the formulas. Each has the type that Python would give it.

    A round evaluates each formula once. This stops early, with `rng` at that place, unless each formula always gives
    one type of number and never fails. The caller then makes the rest in plain Python.
    """
    trial = rng.copy()
    kinds = tuple(type(evaluate(term, trial)) for term in terms)
    if not set(kinds) <= {int, float, bool}:
        return
    one_round = _round_of(tuple(terms), kinds)
    for done in range(0, rounds, _ROUNDS):
        trial = rng.copy()
        try:
            table = fill_part(one_round, trial, min(_ROUNDS, rounds - done), rounds)
        except (RerollError, *FAILURES):  # The caller meets this error itself, after the results that come before it.
            return
        vars(rng).update(vars(trial))  # The part is whole, so `rng` moves past it.
        results: list[object] = [None] * table.size
        for place, kind in enumerate(kinds):
            column = table[:, place]
            # The table has one type, so a column of ints beside one of reals must be converted back.
            is_right = table.dtype == object or type(column[0].item()) is kind
            results[place :: len(kinds)] = (column if is_right else column.astype(kind)).tolist()
        yield results


def _round_of(terms: tuple[Term, ...], kinds: tuple[type, ...]) -> Callable[[Engine], tuple[object, ...]]:
    """Return a function that evaluates the terms in order, as nested calls that the compiler can follow.

    An array has one type, in which 3 and 3.0 look alike. So a result that is not of its expected kind is an error.
    """
    term, kind = terms[-1], kinds[-1]
    earlier = _round_of(terms[:-1], kinds[:-1]) if len(terms) > 1 else lambda rng: ()

    def one_round(rng: Engine) -> tuple[object, ...]:
        results, result = earlier(rng), term.value(rng)
        if type(result) is not kind:
            raise TypeError
        return (*results, result)

    return one_round
