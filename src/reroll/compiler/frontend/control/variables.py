"""Reading and assigning names.

A variable's value is kept in `Machine.variables`, or in a cell in memory if a closure shares it. The analysis first
assumes that no variable needs a cell, and that each is assigned on every path before it is read. Where that proves
false, it notes the variable in `Decisions` and raises `Restart`.
"""

import builtins
from functools import partial
from typing import NoReturn, TypeGuard

from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import UNBOUND, Value
from reroll.compiler.frontend.core.values import Cell, Ref, Scope, SharedChange, Union
from reroll.compiler.frontend.operations import fields, operators
from reroll.compiler.frontend.reading import source
from reroll.compiler.ir.blocks import Sequel


class Restart(Exception):
    """A decision about a variable has changed, and the function must be analysed again."""


class _Unset:
    """The value of a variable that some paths have not assigned."""


UNSET = _Unset()


def owner_of(name: str, scope: Scope | None) -> Scope | None:
    """Return the scope whose local variable this is, or None if it is a global or belongs to a real closure."""
    while scope and name not in scope.names:
        if name in source.global_names(scope.tree):
            return None
        scope = scope.parent
    return scope


def is_cell(value: Value) -> TypeGuard[Ref]:
    return isinstance(value, Ref) and value.heap.cls is Cell


def new_cell(machine: Machine, name: str, value: Value = UNBOUND) -> Ref:
    cell: Ref = machine.at(("cell", name), lambda: fields.new_object(machine, Cell))
    if value is not UNBOUND:
        fields.put(machine, cell, "value", value)
    return cell


def open_scope(machine: Machine, scope: Scope, given: dict[str, Value]) -> None:
    """Create the variables of a call. `given` has its arguments, and what its closure has captured."""
    machine.open_scopes |= {scope.site}
    decisions = machine.analysis.decisions
    for name, value in given.items():
        machine.variables[scope.site, name] = value
    for name in decisions.maybe_unset.get(scope.tree, ()):
        machine.variables.setdefault((scope.site, name), UNSET)
    for name in decisions.cells.get(scope.tree, ()):
        machine.variables[scope.site, name] = new_cell(machine, name, given.get(name, UNBOUND))


def read(machine: Machine, name: str, scope: Scope) -> Value:
    """Return the value that the name has in this scope. Where it has none, the seed is left undecided."""
    owner = owner_of(name, scope)
    if owner is None:
        value = _outer_value(name, scope)
        return _unbound(machine) if value is UNBOUND else value
    if (owner.site, name) not in machine.variables:  # some path to here has not assigned it, so a join has dropped it
        maybe_unset = machine.analysis.decisions.maybe_unset.setdefault(owner.tree, [])
        if name in maybe_unset:
            machine.give_up("NameError")
        maybe_unset.append(name)
        raise Restart
    value = machine.variables[owner.site, name]
    if is_cell(value):
        return fields.get(machine, value, "value", partial(_unbound, machine))
    if _may_be_unset(value):
        machine.branch(operators.identical(machine, value, UNSET), partial(_unbound, machine))
    return machine.refined(value)


def _unbound(machine: Machine) -> NoReturn:
    machine.give_up("NameError", Sequel.RAISES)


def _may_be_unset(value: Value) -> bool:
    return value is UNSET or (isinstance(value, Union) and any(each is UNSET for each in value.members.values()))


def _outer_value(name: str, scope: Scope) -> Value:
    """Return the constant that the real function's closure, its globals or the built-ins have, or else UNBOUND."""
    function = scope.function
    if name in function.__code__.co_freevars and name not in source.global_names(scope.tree):
        assert function.__closure__
        try:
            return function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
        except ValueError:  # the cell is empty
            return UNBOUND
    return function.__globals__.get(name, vars(builtins).get(name, UNBOUND))


def is_set(machine: Machine, name: str, scope: Scope) -> bool:
    """Whether the name has a value on some path to here. Any name that is not a local variable counts as set."""
    owner = owner_of(name, scope)
    return owner is None or machine.variables.get((owner.site, name), UNSET) is not UNSET


def write(machine: Machine, name: str, value: Value, scope: Scope) -> None:
    owner = owner_of(name, scope)
    if owner is None:
        raise SharedChange
    value = value if scope.is_model else machine.solid(value)
    if is_cell(cell := machine.variables.get((owner.site, name))):
        fields.put(machine, cell, "value", value)
    else:
        machine.variables[owner.site, name] = value


def captured(machine: Machine, name: str, owner: Scope, may_copy: bool) -> Value:
    """Return what a closure keeps for a variable: its cell, or a copy of its value if `may_copy` allows that.

    If the variable needs a cell and has none, the function is analysed again with one.
    """
    value = machine.variables.get((owner.site, name), UNSET)
    is_own = name in source.local_names(owner.tree)  # otherwise the owner holds a copy itself
    if is_cell(value) or (not _may_be_unset(value) and (may_copy or not is_own)):
        return machine.solid(machine.refined(value))
    machine.analysis.decisions.cells.setdefault(owner.tree, []).append(name)
    raise Restart
