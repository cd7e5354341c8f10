"""A function's typed parameters, and reading their values from text.

This serves conditions, kits' settings and the keyword parameters of users' filters. The package's docstring lists the
annotations that are understood.
"""

import inspect
import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from reroll.engines.numerals import integer
from reroll.errors import RerollError, shorten
from reroll.wishes.names import pick

REQUIRED = inspect.Parameter.empty  # the default of a parameter that has none, and the annotation likewise
_WHOLE = re.compile(r"[-+]?[0-9]+")
_REAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


Value = TypeVar("Value")


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: object  # its type, or None if neither an annotation nor the default tells it
    default: object = REQUIRED
    limits: Any = None  # a range, a collection of values, or a function of the settings that gives one
    is_optional: bool = False  # it may be None

    def allowed(self, settings: Mapping[str, object]) -> range | dict[str, object] | None:
        """Return the parameter's range, or its values by their names, or None if any value of its kind will do."""
        limits = self.limits(settings) if inspect.isroutine(self.limits) else self.limits
        if limits is None or isinstance(limits, range):
            return limits
        return {spelled(value): value for value in limits}

    def read(self, given: object, settings: Mapping[str, object]) -> object:
        """Check and convert what was given for this parameter, which is text or, from Python, a value."""
        allowed = self.allowed(settings)
        if not isinstance(given, str) and allowed is None and self.kind not in (int, float, bool):
            return given
        text = spelled(given)
        if self.is_optional and text.lower() == "none" and not (isinstance(allowed, dict) and text in allowed):
            return None
        if isinstance(allowed, dict):
            return allowed[pick(text, allowed, self.name)]
        value = self._of_kind(text)
        if allowed is not None and not allowed[0] <= value <= allowed[-1]:
            raise RerollError(f"`{self.name}` must be from {allowed[0]:,} to {allowed[-1]:,}, and not {shorten(text)}.")
        if allowed is not None and self.kind is int and value not in allowed:
            raise RerollError(f"`{self.name}` goes from {allowed[0]:,} in steps of {allowed.step:,}.")
        return value

    def _of_kind(self, text: str) -> Any:
        """Convert text to the parameter's kind. With no kind, it is an int or a float if it looks like one."""
        if self.kind is str:
            return text
        if self.kind is bool:
            if text.lower() not in _TRUTHS:
                raise RerollError(f'`{self.name}` must be true or false, and not "{shorten(text)}".')
            return _TRUTHS[text.lower()]
        is_number = _REAL.fullmatch(text)
        if self.kind is int or (self.kind is None and _WHOLE.fullmatch(text)):
            return integer(text, f"`{self.name}`")
        if self.kind is float or (self.kind is None and is_number):
            if not (is_number and math.isfinite(float(text))):
                raise RerollError(f'`{self.name}` must be a number such as 0.25, and not "{shorten(text)}".')
            return float(text)
        if self.kind is None:
            return text
        raise RerollError(f"`{self.name}` cannot be given as text. Make it an int, float, bool, str, Literal or Enum.")


def spelled(value: object) -> str:
    """Write a value as a user would type it."""
    if isinstance(value, Enum):
        return value.name
    return str(value).lower() if isinstance(value, bool | None) else str(value)


def parameters_of(function: Callable[..., object], given: Collection[str] | int = 1) -> list[Parameter]:
    """List the parameters of a function that a user may set.

    `given` has the others, which Reroll passes itself: their names, or else how many of the first ones they are.
    """
    try:
        written = inspect.signature(function, eval_str=True).parameters.values()
    except (NameError, AttributeError, SyntaxError, TypeError):  # a name in quotes may exist only for a type checker
        written = inspect.signature(function).parameters.values()
    named = [each for each in written if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    rest = named[given:] if isinstance(given, int) else [each for each in named if each.name not in given]
    return [_typed(Parameter(each.name, None, each.default), each.annotation) for each in rest]


def _typed(parameter: Parameter, annotation: object) -> Parameter:
    """Fill in a parameter's kind and limits from its annotation, or from its default if the annotation says nothing."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if annotation is REQUIRED or annotation is Any or isinstance(annotation, str):
        if parameter.default is REQUIRED or parameter.default is None:
            return replace(parameter, is_optional=parameter.default is None)
        if type(parameter.default) is int:  # a default such as `chance=1` must not rule out 0.5
            return parameter
        return _typed(parameter, type(parameter.default))
    if origin is Annotated:
        limits = [each for each in parts[1:] if not isinstance(each, str)]  # text is only a comment
        return replace(_typed(parameter, parts[0]), limits=limits[0]) if limits else _typed(parameter, parts[0])
    if origin in (Union, UnionType):
        others = [each for each in parts if each is not NoneType]
        parameter = replace(parameter, is_optional=NoneType in parts)
        return _typed(parameter, others[0]) if len(others) == 1 else parameter
    if origin is Literal:
        return replace(parameter, kind=type(parts[0]), limits=parts)
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return replace(parameter, kind=annotation, limits=tuple(annotation))
    return replace(parameter, kind=annotation)


def read_values(
    parameters: Sequence[Parameter], given: Mapping[str, object], settings: Mapping[str, object] | None = None
) -> dict[str, Any]:
    """Return the value of each parameter, with the defaults filled in.

    A parameter's limits may depend on `settings`. Without those, the parameters are themselves the settings, and each
    sees the ones before it.
    """
    values: dict[str, object] = {}
    for parameter in parameters:
        if parameter.name in given:
            values[parameter.name] = parameter.read(given[parameter.name], values if settings is None else settings)
        elif parameter.default is REQUIRED:
            raise RerollError(f"`{parameter.name}` needs a value.")
        else:
            values[parameter.name] = parameter.default
    return values


def by_name(given: Sequence[tuple[str, Value]], parameters: Sequence[Parameter], what: str) -> dict[str, Value]:
    """Key the given values by their parameters' exact names. `what` is their kind, such as "setting"."""
    names = dict.fromkeys(each.name for each in parameters)
    values: dict[str, Value] = {}
    for text, value in given:
        name = pick(text, names, what)
        if name in values:
            raise RerollError(f"`{name}` is given twice.")
        values[name] = value
    return values


def signature(name: str, parameters: Sequence[Parameter]) -> str:
    parts = [each.name + ("" if each.default is REQUIRED else f"={spelled(each.default)}") for each in parameters]
    return f"{name}({', '.join(parts)})"
