"""Replacing a loop that only searches constants, as a weighted pick does, by one look-up in a table.

If the loop is passive (see `reading.passive`) and the variables that it reads have few cases, CPython runs it for each
case. An example, with `roll` from 0 to 99:

    for name, weight in WEIGHTS:
        roll -= weight
        if roll < 0:
            return name
"""

import ast
import copy
from functools import cache, partial
from types import CodeType
from typing import NamedTuple

from reroll.compiler.frontend.control import variables
from reroll.compiler.frontend.control.expressions import Evaluator
from reroll.compiler.frontend.core.cases import by_cases, case_count, natively
from reroll.compiler.frontend.core.symbols import Value
from reroll.compiler.frontend.operations import iteration, operators
from reroll.compiler.frontend.reading import generators, passive

# CPython runs the whole loop for each case, so more cases would make compiling slow.
MAX_CASES = 2048

_SYNTAX = (*passive.EXPRESSIONS, ast.Assign, ast.AugAssign, ast.If, ast.Break, ast.Continue, ast.Return, ast.Pass)


class _Search(NamedTuple):
    """A loop, compiled so that it can run outside its function."""

    read: tuple[str, ...]  # the variables that it reads, other than its own targets
    assigned: tuple[str, ...]
    attributes: frozenset[str]  # all the attribute names in it
    code: CodeType


class _Return(Exception):
    """Stands for a `return` in the loop. Its argument is the value."""


def try_by_table(machine: Evaluator, tree: ast.For) -> bool:
    """If the loop is such a search, execute it and return True. Otherwise do nothing."""
    if machine.scope.is_model or machine.analysis.witnesses:  # a witness must note each line that CPython runs
        return False
    if isinstance(machine.scope.tree, generators.Resume):  # a `return` there must also end the generator
        return False
    if machine.frame.may_catch:  # a handler might see the variables as the loop left them
        return False
    if machine.analysis.for_lanes or (search := _as_search(tree)) is None:  # lanes compare faster than they look up
        return False
    unset = {name for name in search.assigned if not variables.is_set(machine, name, machine.scope)}
    names = tuple(name for name in search.read if name not in unset)
    values = tuple(variables.read(machine, name, machine.scope) for name in names)
    are_passive = all(passive.is_passive(value, search.attributes) for value in values)
    if not are_passive or not 1 < case_count(values) <= MAX_CASES:  # with one case, nothing depends on the seed
        return False
    run = natively(machine, partial, _run, search, names)  # `by_cases` needs the same function object each time
    outcome = by_cases(machine, run, *values)
    has_returned, result, *outcomes = iteration.unpack(machine, outcome, 2 + len(search.assigned))
    machine.branch(operators.truth(machine, has_returned), partial(machine.jump, machine.frame.returns, result))
    for name, value in zip(search.assigned, outcomes, strict=True):  # a variable that a case never assigns is UNSET
        machine.branch(
            operators.identical(machine, value, variables.UNSET), lambda: None, partial(_assign, machine, name, value)
        )
    return True


def _assign(machine: Evaluator, name: str, value: Value) -> None:
    variables.write(machine, name, machine.refined(value), machine.scope)


def _run(search: _Search, names: tuple[str, ...], *values: Value) -> tuple[Value, ...]:
    """Run the loop. Return whether it returned, what it returned, and what it left in each variable that it assigns."""
    namespace = {"__builtins__": {}, ".number": _number, ".return": _Return, **dict(zip(names, values, strict=True))}
    try:
        exec(search.code, namespace)
    except _Return as returned:
        return True, returned.args[0], *(namespace.get(name, variables.UNSET) for name in search.assigned)
    return False, None, *(namespace.get(name, variables.UNSET) for name in search.assigned)


def _number(value: Value) -> Value:
    """Refuse a value that is not a number, since `+=` on anything else might change it in place."""
    if type(value) not in (int, float, bool):
        raise NotImplementedError
    return value


@cache
def _as_search(tree: ast.For) -> _Search | None:
    """Compile the loop to run alone, or return None unless its syntax is passive and has an `if`."""
    nodes = list(ast.walk(tree))[1:]
    if not all(map(_is_allowed, nodes)) or not any(isinstance(node, ast.If) for node in nodes):
        return None
    names = [node for node in nodes if isinstance(node, ast.Name)]
    targets = {node.id for node in ast.walk(tree.target) if isinstance(node, ast.Name)}
    # The targets are not passed in, so the loop must not read one first, as `for row in row` would.
    if any(isinstance(node, ast.Name) and node.id in targets for node in ast.walk(tree.iter)):
        return None
    assigned = sorted({node.id for node in names if isinstance(node.ctx, ast.Store)})
    updated = {
        node.target.id for node in nodes if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name)
    }
    read = sorted(({node.id for node in names if isinstance(node.ctx, ast.Load)} | updated) - targets)
    module = ast.fix_missing_locations(ast.Module([_Standalone().visit(copy.deepcopy(tree))], []))
    attributes = frozenset(node.attr for node in nodes if isinstance(node, ast.Attribute))
    return _Search(tuple(read), tuple(assigned), attributes, compile(module, "<table>", "exec"))


def _is_allowed(node: ast.AST) -> bool:
    return passive.is_allowed(node, _SYNTAX) and not isinstance(node, ast.Is | ast.IsNot)


class _Standalone(ast.NodeTransformer):
    """Rewrites a loop so that it can run outside its function."""

    def visit_Return(self, tree: ast.Return) -> ast.stmt:
        return ast.Raise(ast.Call(ast.Name(".return", ast.Load()), [tree.value or ast.Constant(None)], []))

    def visit_AugAssign(self, tree: ast.AugAssign) -> ast.stmt:
        assert isinstance(tree.target, ast.Name)  # passive code stores nowhere else
        old = ast.Call(ast.Name(".number", ast.Load()), [ast.Name(tree.target.id, ast.Load())], [])
        return ast.Assign([tree.target], ast.BinOp(old, tree.op, tree.value))
