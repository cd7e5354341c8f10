"""What Reroll asks of a language."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from reroll.rolls.languages.numbers import DYNAMIC, Type

Function = Callable[..., float]  # an int serves for a float, and stays an int


class Spelling(NamedTuple):
    """One name of a function. Its variant is "whole" as in FloorToInt, "real" as in floorf, or empty."""

    function: str
    operands: int
    variant: str = ""


def _spellings(function: str, operands: int, *synonyms: str) -> dict[str, Spelling]:
    """A function's names in lower case, with the endings that engines add: floor, FloorToInt, floori, floorf."""
    endings = {"": "", "toint": "whole", "i": "whole", "f": "real"}
    names = {function + ending: Spelling(function, operands, variant) for ending, variant in endings.items()}
    return names | dict.fromkeys(synonyms, Spelling(function, operands))


FUNCTIONS = {
    **_spellings("floor", 1, "flr"),
    **_spellings("ceil", 1, "ceiling"),
    **_spellings("round", 1),
    **_spellings("trunc", 1, "truncate", "fix"),
    **_spellings("abs", 1),
    **_spellings("min", 2),
    **_spellings("max", 2),
    "sqrt": Spelling("sqrt", 1),
    "sqrtf": Spelling("sqrt", 1, "real"),
    "log": Spelling("log", 1),
    "ln": Spelling("log", 1),
    "exp": Spelling("exp", 1),
    "parseint": Spelling("parseint", 1),
    "fabs": Spelling("fabs", 1),
    "int": Spelling("int", 1),
    "float": Spelling("float", 1),
    "double": Spelling("double", 1),
    "float64": Spelling("double", 1),
    "pow": Spelling("pow", 2),
    "power": Spelling("pow", 2),
    "mod": Spelling("%", 2),
    "fmod": Spelling("fmod", 2),
    "div": Spelling("div", 2),
    "floormod": Spelling("floormod", 2),
}


class Operand(NamedTuple):
    type: Type
    constant: float | None = None  # its value, if it is a number that holds no call


class Meaning(NamedTuple):
    """What an operator or a function does to operands of the given types."""

    function: Function
    type: Type = DYNAMIC  # of the result


class Language:
    """What numbers, operators and functions mean in one language. `Table` and `Typed` serve for most."""

    has_lua_syntax = False  # `^` is a power, and `--` begins a comment
    ranks_bit_operators = True  # `&` comes before `^`, and that before `|`
    is_typed = False

    def call_spelled(self, name: str) -> str:
        """The engine's name for a call that only this language writes in this way, such as $RANDOM."""
        return name

    def literal(self, text: str, value: int | float) -> Operand:
        """A number as it was typed, in lower case, and as Python would read it."""
        return Operand(DYNAMIC, value)

    def type_of_results(self, results: Sequence[object], is_single: bool) -> Type:
        """The type of a call that has given these results."""
        return DYNAMIC

    def operator(self, symbol: str, operands: list[Operand]) -> Meaning | None:
        """What the operator does, or None if the language lacks it. The unary ones are "+1", "-1" and "~1"."""
        raise NotImplementedError

    def function(self, spelling: Spelling, owner: str, operands: list[Operand]) -> Meaning | None:
        """What a function such as floor does. `owner` is what stands before the dot, such as "mathf"."""
        return self.operator(spelling.function, operands)

    def cast(self, name: str, operand: Operand) -> Meaning | None:
        return self.operator(name, [operand])
