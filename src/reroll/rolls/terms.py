"""A formula tied to one engine, as a tree of terms, which `building` makes.

`term.value(rng)` runs in plain Python, and compiles as it stands.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from reroll import watchdog
from reroll.engines import Engine
from reroll.errors import RerollError, shorten
from reroll.files import describe_failure

FAILURES = (watchdog.Endless, ArithmeticError, TypeError, ValueError, LookupError, AttributeError)  # of a formula


@dataclass(frozen=True, eq=False)
class Constant:
    constant: Any

    def value(self, rng: Engine) -> Any:
        return self.constant


@dataclass(frozen=True, eq=False)
class Call:
    name: str
    arguments: tuple[object, ...]  # a tuple among them stands for a list, which the call may shuffle

    @watchdog.watched(watchdog.EndlessCall)
    def value(self, rng: Engine) -> Any:
        return getattr(rng, self.name)(*[list(a) if isinstance(a, tuple) else a for a in self.arguments])


@dataclass(frozen=True, eq=False)
class Operation:
    function: Callable[..., object]
    first: "Term"
    second: "Term | None" = None

    def value(self, rng: Engine) -> Any:
        if self.second is None:
            return self.function(self.first.value(rng))
        return self.function(self.first.value(rng), self.second.value(rng))


Term = Constant | Call | Operation


class NoSuchCall(RerollError):
    def __init__(self, message: str, lacking: str = "") -> None:
        super().__init__(message)
        self.lacking = lacking  # the name of the call, if the engine has none of that name


class MisspelledCall(NoSuchCall):
    """The engine has a call with nearly that name, or with other arguments."""


def pick(choices: tuple[object, ...], index: int) -> object:
    if index < 0:
        raise IndexError("the index is below the list's first")
    return choices[index]


def choices_of(term: Term) -> tuple[object, ...]:
    """The list that the formula picks from, if it is a pick."""
    if isinstance(term, Operation) and term.function is pick and isinstance(term.first, Constant):
        return tuple(term.first.constant)
    return ()


def calls_in(term: Term | None) -> list[Call]:
    if isinstance(term, Operation):
        return calls_in(term.first) + calls_in(term.second)
    return [term] if isinstance(term, Call) else []


def call_in(term: Term) -> Call:
    """The formula's first call."""
    return calls_in(term)[0]


def signature(engine: type[Engine], name: str) -> str:
    """A call as messages show it, such as `choose(items...)` or `random([limit])`."""

    def shown(parameter: inspect.Parameter) -> str:
        if parameter.kind is parameter.VAR_POSITIONAL:
            return f"{parameter.name}..."
        return parameter.name if parameter.default is parameter.empty else f"[{parameter.name}]"

    parameters = inspect.signature(getattr(engine(), name)).parameters.values()
    return f"{name}({', '.join(map(shown, parameters))})"


def evaluate(term: Term, rng: Any) -> Any:
    """`term.value(rng)`, with a clear error where the formula makes no sense. `rng` may be None if it has no call."""
    watchdog.wake()
    try:
        return term.value(rng)
    except FAILURES as error:
        raise explained(error) from None


def explained(error: Exception) -> RerollError:
    if isinstance(error, watchdog.Endless):
        return RerollError(f"{describe_failure(error)}.")
    return RerollError(f"That cannot be worked out ({shorten(str(error), 100)}). Check the arguments.")
