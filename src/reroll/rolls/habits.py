"""What a call does with its arguments, seen by following them through it. Its name says nothing."""

from typing import Any, NamedTuple

from reroll.rolls.terms import Call, Term

TRIES = 48

# An argument of one of these classes behaves as before, but whatever is computed from it is plain again.
_FOLLOWED = {cls: type(cls.__name__, (cls,), {}) for cls in (int, float, str)}


class Habits(NamedTuple):
    picks: bool = False  # it gives one of its arguments
    shuffles: bool = False  # it gives each of them once, in a list


def habits_of(term: Term, rng: Any) -> Habits:
    if not isinstance(term, Call) or not term.arguments:
        return Habits()
    call = Call(term.name, _followed(term.arguments))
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


def _followed(argument: Any) -> Any:
    if isinstance(argument, tuple):
        return tuple(map(_followed, argument))
    return _FOLLOWED[type(argument)](argument) if type(argument) in _FOLLOWED else argument


def flat(arguments: Any) -> list[Any]:
    return [item for argument in arguments for item in (flat(argument) if isinstance(argument, tuple) else [argument])]
