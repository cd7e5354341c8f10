"""Whether a call picks or shuffles its arguments. Its name does not tell, so the call is tried out.

Each argument is replaced by an equal object with an identity of its own, and the results are searched for those
objects.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from reroll.engines import Engine
from reroll.rolls.terms import Call, Term

TRIES = 48  # a call that returns an argument only half of the time passes all of these once in 2**48

# An argument of one of these classes behaves as before, but whatever is computed from it is plain again.
_FOLLOWED: dict[type, type] = {cls: type(cls.__name__, (cls,), {}) for cls in (int, float, str)}


class Habits(NamedTuple):
    picks: bool = False  # it gives one of its arguments
    shuffles: bool = False  # it gives each of them once, in a list


def habits_of(term: Term, rng: Engine) -> Habits:
    if not isinstance(term, Call) or not term.arguments:
        return Habits()
    call = Call(term.name, tuple(map(_followed, term.arguments)))
    given = sorted(map(id, flat(call.arguments)))
    picks = shuffles = True
    for _ in range(TRIES):
        try:
            result = call.value(rng)
        except Exception:  # the caller reports that, with the real arguments
            return Habits()
        picks = picks and id(result) in given
        shuffles = shuffles and isinstance(result, list) and sorted(map(id, flat(result))) == given
        if not (picks or shuffles):
            break
    return Habits(picks, shuffles)


def _followed(argument: object) -> object:
    if isinstance(argument, tuple):
        return tuple(map(_followed, argument))
    return _FOLLOWED[type(argument)](argument) if type(argument) in _FOLLOWED else argument


def flat(arguments: Iterable[object]) -> list[Any]:
    """The arguments, with the items of each tuple in its place."""
    return [item for argument in arguments for item in (flat(argument) if isinstance(argument, tuple) else [argument])]
