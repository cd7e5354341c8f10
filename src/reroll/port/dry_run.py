"""Interprets a port's program, to tell whether a call with some arguments is fit for a self-test.

A self-test has arguments such as 2^31 - 1. As a number of dice, that would keep Python busy for an hour. Other
arguments are fine in Python but pass a limit that only ports have, such as the room in a list. A dry run finds both
kinds before Python makes the call. It never gives a test's expected value, which must come from Python.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from reroll.engines import Engine
from reroll.port.program import MAX_WHOLE_REAL, Expression, Function, PortLimit, Statement, Variable
from reroll.port.reading.building import MEANING

# How many rounds all the loops of a call may make together. More would only slow the making of a self-test.
MAX_ROUNDS = 2000
# The further rounds for each word of the state, since seeding or refilling a table goes over it a few times.
ROUNDS_PER_WORD = 4


class _Unfit(Exception):
    """The call takes too long, or passes a limit of the port's."""


def is_fit(function: Function, rng: Engine, args: Sequence[object]) -> bool:
    """Whether the call ends soon and within the port's limits, when it starts from the generator's state."""
    numbers = [] if function.is_variadic else [arg for arg in args if not isinstance(arg, list)]
    items = args if function.is_variadic else next((arg for arg in args if isinstance(arg, list)), [])
    try:
        _Interpreter(rng, len(items)).call(function, numbers)
    except _Unfit:
        return False
    except (ArithmeticError, LookupError, ValueError):
        pass  # Python should fail too. If it does not, the port is wrong, and the self-test must show that.
    return True


class _Interpreter:
    """Runs one public call. No function calls itself, so one dict can hold the variables of all the functions."""

    def __init__(self, rng: Engine, item_count: int) -> None:
        self.rng, self.item_count = rng, item_count
        self.values: dict[Variable, Any] = {}  # A number, or for an array a list of numbers.
        self.rounds_left = MAX_ROUNDS
        self.returned: object = None

    def call(self, function: Function, args: Iterable[object]) -> object:
        receivers = [*function.parameters, function.result]  # The array for a result is passed last.
        for variable, value in zip(receivers, args, strict=False):
            if variable:
                self.values[variable] = value
        self.run(function.body)
        return self.returned

    def stored(self, variable: Variable) -> Any:
        """Return a variable's value. A field is copied from the generator at its first use."""
        if variable.role == "table":
            return variable.contents
        if variable.role == "field" and variable not in self.values:
            value = getattr(self.rng, variable.name)
            if variable.length:
                value = list(value)
                self.rounds_left += ROUNDS_PER_WORD * variable.length
            self.values[variable] = math.nan if value is None else value
        return self.values[variable]

    def run(self, block: list[Statement]) -> Statement | None:
        """Run statements. Return the `break`, `continue` or `return` that ended them early, if there was one."""
        for statement in block:
            if jump := self._step(statement):
                return jump
        return None

    def _step(self, statement: Statement) -> Statement | None:
        match statement:
            case Statement("assign", [Expression("load", [index], array), source]):
                value = self.evaluate(source)
                self.stored(array)[self.evaluate(index)] = value
            case Statement("assign", [target, source]):
                self.values[target.detail] = self.evaluate(source)
            case Statement("declare", [array]):
                self.values[array.detail] = [0] * array.detail.length
            case Statement("do" | "swap", args):
                for arg in args:
                    self.evaluate(arg)
            case Statement("if", [test], [yes, no]):
                return self.run(yes if self.evaluate(test) else no)
            case Statement("while" | "for"):
                return self._loop(statement)
            case Statement("fail", detail=message):
                raise _Unfit if isinstance(message, PortLimit) else ValueError(message)
            case _:  # The other statements are jumps.
                self.returned = self.evaluate(statement.args[0]) if statement.args else None
                return statement
        return None

    def _loop(self, loop: Statement) -> Statement | None:
        counter = loop.args[0].detail if loop.op == "for" else None
        if counter:
            self.values[counter] = self.evaluate(loop.args[1])
        while self.evaluate(loop.args[-1]):
            self.rounds_left -= 1
            if self.rounds_left < 0:
                raise _Unfit
            jump = self.run(loop.blocks[0])
            if jump and jump.op != "continue":
                return None if jump.op == "break" else jump
            if counter:
                self.values[counter] += loop.detail
        return None

    def evaluate(self, x: Expression) -> Any:
        match x.op:
            case "const":
                return x.detail
            case "variable" | "array":
                return self.stored(x.detail)
            case "item_count":
                return self.item_count
            case "select":
                test, yes, no = x.args
                return self.evaluate(yes if self.evaluate(test) else no)
            case "all":
                return all(map(self.evaluate, x.args))
            case "any":
                return any(map(self.evaluate, x.args))
        operands = [self.evaluate(arg) for arg in x.args]
        match x.op:
            case "load":
                return self.stored(x.detail)[operands[0]]
            case "call":
                return self.call(x.detail, operands)
            case "libm":
                return getattr(math, x.detail)(*operands)
            case "signed":
                half = 1 << (x.detail - 1)
                return (operands[0] + half) % (2 * half) - half
            case "in_range":
                if abs(operands[0]) > MAX_WHOLE_REAL:
                    raise _Unfit
                return operands[0]
        return MEANING[x.op](*operands)
