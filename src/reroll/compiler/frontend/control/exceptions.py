"""`raise` and `try`.

No exception object exists in compiled code. A `raise` is a jump to the innermost handler of its class, and brings only
that class, in a `Thrown` record. With no handler, the seed is left undecided, and Python raises the real exception.
"""

import ast
from functools import partial
from typing import TYPE_CHECKING, NoReturn

from reroll.compiler.errors import DeadEnd, Unsupported
from reroll.compiler.frontend.control import variables
from reroll.compiler.frontend.core.cases import for_each_option
from reroll.compiler.frontend.core.frames import Arrival, Handler
from reroll.compiler.frontend.core.machine import NOT_COMPILED, Machine
from reroll.compiler.frontend.core.symbols import Value
from reroll.compiler.frontend.core.values import Choice, Record
from reroll.compiler.frontend.reading import generators
from reroll.compiler.frontend.reading.data_model import is_written, member_of

if TYPE_CHECKING:
    from reroll.compiler.frontend.control.statements import Executor


def execute_raise(machine: "Executor", tree: ast.Raise) -> NoReturn:
    if tree.exc is None and machine.frame.handling:
        throw_again(machine, machine.frame.handling)
    named = tree.exc.func if isinstance(tree.exc, ast.Call) else tree.exc
    error = machine.evaluate(named) if isinstance(named, ast.Name | ast.Attribute) else None
    if not (isinstance(error, type) and issubclass(error, Exception)):
        machine.give_up()
    if machine.catches(error):
        _evaluate_arguments(machine, error, tree)
    machine.throw(error)


def throw_again(machine: Machine, thrown: Record) -> NoReturn:
    """Raise the exception that a handler has caught, or that a unit has returned to its caller."""
    (error,) = thrown.parts
    if isinstance(error, Choice):
        for_each_option(machine, error, machine.throw)
    assert isinstance(error, type)
    machine.throw(error)


def _evaluate_arguments(machine: "Executor", error: type, tree: ast.Raise) -> None:
    """Evaluate an exception's arguments. Nothing can look at the exception, but they might draw or fail."""
    if any(is_written(member_of(error.__mro__, name)) for name in ("__init__", "__new__")):
        raise Unsupported("catching an exception that has its own __init__", "raise a plain one")
    call = tree.exc if isinstance(tree.exc, ast.Call) else None
    for argument in call.args if call else ():
        machine.evaluate(argument)
    if tree.cause:
        machine.evaluate(tree.cause)
    if call and call.keywords:  # built-in exceptions seldom take any, so Python must decide
        machine.give_up(NOT_COMPILED)


def execute_try(machine: "Executor", tree: ast.Try) -> None:
    """Execute a `try`. Its `finally` is compiled once for each way out: the end, a `break`, a handler and so on."""
    if not machine.scope.is_model:
        machine.analysis.has_handlers = True
    if not tree.finalbody:
        _try_and_handle(machine, tree)
        return
    if generators.yields(tree):
        raise Unsupported("a generator that yields inside a `try` with `finally`", "repeat its lines after the try")
    finished, since = object(), len(machine.arrivals)

    def clean_up(leaving: list[Arrival]) -> Value:
        value = machine.join(leaving)
        machine.execute(tree.finalbody)
        return value

    machine.attempt(partial(_try_and_handle, machine, tree), finished)
    targets = dict.fromkeys(arrival.target for arrival in machine.arrivals[since:])
    ways_out = {target: machine.gather(target, since) for target in targets}
    for target, leaving in ways_out.items():
        machine.attempt(partial(clean_up, leaving), target)
    machine.join(machine.gather(finished, since))


def _try_and_handle(machine: "Executor", tree: ast.Try) -> None:
    """Execute all of a `try` except its `finally`."""
    outside, finished = machine.frame, object()
    handlers = [Handler(_caught_classes(machine, clause), object()) for clause in tree.handlers]
    sees_closing = any(issubclass(GeneratorExit, handler.classes) for handler in handlers)
    if sees_closing and any(map(generators.yields, tree.body)):
        raise Unsupported("a generator that catches GeneratorExit as it is dropped", "catch Exception at most")

    def protected() -> None:
        machine.frame = outside._replace(handlers=(*handlers, *outside.handlers))
        machine.execute(tree.body)
        machine.frame = outside
        machine.execute(tree.orelse)

    def handle(clause: ast.ExceptHandler, raised: list[Arrival]) -> None:
        machine.frame = outside._replace(handling=machine.join(raised))
        if clause.name:
            # There is no exception object to bind, so a seed that reads the name is left undecided.
            variables.write(machine, clause.name, variables.UNSET, machine.scope)
        machine.execute(clause.body)

    def whole() -> NoReturn:
        since = len(machine.arrivals)
        machine.attempt(protected, finished)
        for clause, handler in zip(tree.handlers, handlers, strict=True):
            if raised := machine.gather(handler.target, since):
                machine.attempt(partial(handle, clause, raised), finished)
        raise DeadEnd  # every path has jumped to `finished` already

    machine.block(finished, whole)


def _caught_classes(machine: "Executor", clause: ast.ExceptHandler) -> tuple[type, ...]:
    named = machine.evaluate(clause.type) if clause.type else BaseException
    classes = named if isinstance(named, tuple) else (named,)
    if not all(isinstance(each, type) and issubclass(each, BaseException) for each in classes):
        raise Unsupported("an except clause whose classes vary", "name the classes")
    return classes
