"""Reads all the functions of one port.

A helper's parameter must hold whatever any caller passes, and a caller needs the range of the helper's result. So
all the functions are read again and again, until no range grows. To read a function is to translate its Python into
statements of the program. The imported `read(variable)` is unrelated: it makes the expression that loads a variable.
"""

import inspect
from collections.abc import Hashable, Mapping, Sequence
from types import CodeType, FunctionType
from typing import NamedTuple

from reroll.compiler.errors import Unsupported
from reroll.compiler.ir.ops import ANY_FLOAT, hull, kind_of_value
from reroll.engines import Engine, state
from reroll.engines.analysis.structure import any_generator
from reroll.port.program import (
    CALLER_LIST,
    GENERATOR,
    GROWTHS_BEFORE_WIDENING,
    Expression,
    Function,
    ListArgument,
    Untranslatable,
    Variable,
    widened,
)
from reroll.port.reading.building import EXACT, as_float, as_int, lifted, read
from reroll.port.reading.expressions import Method
from reroll.port.reading.loops import Reader
from reroll.port.reading.sequences import MAX_ITEMS

# Widening ends each range's growth after a few more passes, so only a fault would reach this many.
MAX_PASSES = 100


class Request(NamedTuple):
    """A public call that is to be read."""

    source: FunctionType
    arguments: dict[str, object]  # The value of each parameter, by name. See the package's docstring for values.
    is_checked: bool  # The function is to check the ranges of its arguments.


class Translation:
    """What the functions of one port share: the state's fields, the tables, and each function as read so far.

    Call `functions_for` once. The other methods are for the `Reader`s that it starts.
    """

    def __init__(self, engine: type[Engine]) -> None:
        # `sample` is a real generator, from which methods and constant attributes are read.
        self.engine, self.sample = engine, any_generator(engine)
        self.fields: dict[str, Variable] = {}
        for name, words in state.fields(engine):
            self.fields[name] = Variable(name, "int", "field", (0, 2**words.bits - 1), words.length)
        # An extra is an attribute beside the stream's state. A port keeps it as a real, with NaN for None.
        for name in engine.extras:
            self.fields[name] = Variable(name, "float", "field", ANY_FLOAT, is_optional=True)
        self.lambdas: dict[CodeType, FunctionType] = {}  # The one helper that is made of each lambda.
        self._functions: dict[Hashable, Function] = {}  # By source, and the `_sharing_key` of each argument.
        self._tables: dict[Hashable, Variable] = {}  # By kind and contents.
        self._table_names: dict[int, str] = {}  # By the `id` of the Python object.
        self._up_to_date: set[Function] = set()  # Read in this pass, since their parameters last grew.
        self._in_progress: set[FunctionType] = set()  # Being read now, so a call of one is recursion.
        self._needs_another_pass = False

    def functions_for(self, requests: list[Request]) -> list[Function]:
        """Return a function for each request, in order, with final ranges. Raise Untranslatable if any one fails."""
        for _ in range(MAX_PASSES):
            self._needs_another_pass, self._up_to_date = False, set()
            try:
                functions = [self.called(*request)[0] for request in requests]
            except Unsupported as error:
                raise Untranslatable(f"it uses {error}") from None
            if not self._needs_another_pass:
                return functions
        raise Untranslatable("its numbers keep growing")

    def read_again(self) -> None:
        """Ask for another pass, because something that this pass assumed has changed."""
        self._needs_another_pass = True

    def called(
        self, source: FunctionType, given: Mapping[str, object], is_checked: bool = False
    ) -> tuple[Function, tuple[Expression, ...]]:
        """Return the function for these arguments, read if need be, and the expressions that a call passes to it."""
        signature = inspect.signature(source).parameters
        starred = [name for name, each in signature.items() if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
        if source in self._in_progress:
            raise Untranslatable("it calls itself")
        if any(given.get(name) is not CALLER_LIST for name in starred):
            raise Untranslatable("it calls a function that takes any number of values")
        arguments = {name: lifted(given[name]) for name in signature if name in given}
        key = source, *((name, _sharing_key(value)) for name, value in arguments.items())
        if key not in self._functions:
            defaults = {name: each.default for name, each in signature.items()}
            self._functions[key] = _declared(source, defaults, arguments)
        function = self._functions[key]
        function.is_checked |= is_checked
        function.is_variadic = bool(starred)
        passed = self._pass_arguments(function, arguments)
        if function not in self._up_to_date:
            self._in_progress.add(source)
            Reader(self, function).read_function()
            self._in_progress.remove(source)
            self._up_to_date.add(function)
        return function, passed

    def _pass_arguments(self, function: Function, arguments: Mapping[str, object]) -> tuple[Expression, ...]:
        """Grow the parameters' ranges to hold the arguments, and return those arguments that exist at run time."""
        passed = []
        for name, value in arguments.items():
            parameter = function.arguments[name]
            if isinstance(value, ListArgument) and isinstance(parameter, ListArgument):
                # A helper is read anew for each array, so the caller's own Variable is also the helper's parameter.
                if value.array in function.parameters:  # A field or a table is not passed.
                    passed.append(read(value.array))
                passed += self._pass_number(function, parameter.length, value.length)
            else:
                passed += self._pass_number(function, parameter, value)
        return tuple(passed)

    def _pass_number(self, function: Function, parameter: object, value: object) -> list[Expression]:
        """Grow one parameter to hold its argument, and return [argument]. Return [] if it is not a number."""
        if not (isinstance(value, Expression) and isinstance(parameter, Variable)):
            return []
        # `given` covers the arguments, and `range` also what the function assigns to its parameter. Only growth of
        # `given` calls for another pass, so `range` is cut back to it for `grow`, and is then built up again.
        parameter.range = parameter.given
        if self.grow(parameter, value):
            self._up_to_date.discard(function)
        parameter.given = parameter.range
        for assigned in parameter.values:
            parameter.hold(assigned.range)
        return [value]

    def grow(self, variable: Variable, value: Expression) -> bool:
        """Grow a parameter, a result or an array to hold the value, and return whether it had to grow.

        These outlive a pass, so their growth calls for another one. They also change their kind to fit the value.
        A local number is made anew in each pass, and needs only `Variable.hold`.
        """
        before = variable.range
        if "float" in (value.kind, variable.kind) and value.kind != variable.kind:
            bounds = (*(before or ()), *value.range)
            if any(type(bound) is int and abs(bound) > EXACT[1] for bound in bounds):
                raise Untranslatable("it mixes reals with whole numbers of over 53 bits")
            variable.kind, value = "float", as_float(value)
            if before:
                variable.range = float(before[0]), float(before[1])
        elif value.kind != variable.kind:
            variable.kind, value = "int", as_int(value)
            if before:
                variable.range = int(before[0]), int(before[1])
        variable.hold(value.range)
        if repr(variable.range) == repr(before):  # Unlike `==`, this tells 1 from 1.0 and from True.
            return False
        variable.growths += 1
        self._needs_another_pass = True
        if variable.growths > GROWTHS_BEFORE_WIDENING and before and variable.range:
            variable.range = widened(before, variable.range)
        return True

    def name_table(self, values: object, name: str) -> None:
        """Remember the name by which the source refers to a value, in case the value becomes a table."""
        self._table_names.setdefault(id(values), name.strip("_"))

    def table(self, values: Sequence[object]) -> Variable:
        """Return the constant table that holds these numbers. Equal tables are written once."""
        # The slice saves going through a huge sequence, which is refused in any case.
        numbers = tuple(value for value in values[: MAX_ITEMS + 1] if isinstance(value, int | float))
        are_all_numbers = len(numbers) == len(values)
        if not (are_all_numbers and 1 <= len(numbers) <= MAX_ITEMS):
            raise Untranslatable(f"it has a table that is not 1 to {MAX_ITEMS:,} numbers")
        if not any(isinstance(number, float) for number in numbers):
            numbers = tuple(map(int, numbers))  # This makes bools into 0 and 1.
        elif all(isinstance(number, float) or abs(number) <= EXACT[1] for number in numbers):
            numbers = tuple(map(float, numbers))
        else:
            raise Untranslatable("it mixes reals with whole numbers of over 53 bits")
        kind, name = kind_of_value(numbers[0]), self._table_names.get(id(values), "table")
        table = Variable(name.upper(), kind, "table", hull(kind, list(numbers)), len(numbers), contents=numbers)
        return self._tables.setdefault((kind, numbers), table)


def _sharing_key(argument: object) -> Hashable:
    """Return what two arguments must have in common for their calls to share one function of the port."""
    if isinstance(argument, Method):
        if argument.owner is not GENERATOR:
            raise Untranslatable("it passes on a method that is not the generator's")
        return id(argument.function)
    if isinstance(argument, ListArgument):
        return argument.array
    return argument.kind if isinstance(argument, Expression) else id(argument)


def _declared(source: FunctionType, defaults: dict[str, object], arguments: dict[str, object]) -> Function:
    """Return a function without a body. Numbers and lists become its parameters, and the rest stay constants."""
    function = Function(source, defaults | arguments, [])
    for name, value in arguments.items():
        if value is CALLER_LIST:
            function.list_place = len(function.parameters)
        elif isinstance(value, ListArgument):
            length = Variable(f"{name}_length", "int", "parameter")
            function.arguments[name] = ListArgument(value.array, length)
            if value.array.role not in ("field", "table"):  # Every function can reach those two.
                function.parameters.append(value.array)
            function.parameters.append(length)
            function.uses_state |= value.array.role == "field"
        elif isinstance(value, Expression):
            parameter = Variable(name, value.kind, "parameter")
            function.arguments[name] = parameter
            function.parameters.append(parameter)
    return function
