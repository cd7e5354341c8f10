"""Calling one of several formulas, as a table of rules does, by one look-up in place of a branch for each.

    WEAPONS = [("axe", lambda die: 2 * die), ("dagger", lambda die: die + 1 if die <= 3 else 0)]

A *formula* is a function that only computes with numbers, and has no loop. It has no effect, and its result depends on
its arguments alone. So CPython may run it at compile time, for each function and each case of the arguments.
"""

import ast
import inspect
from collections.abc import Sequence
from types import FunctionType

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.core.cases import case_count
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value
from reroll.compiler.frontend.core.values import Choice, class_of, possible_constants
from reroll.compiler.frontend.reading import passive, source

MAX_CASES = 2048  # CPython makes a call for each, so more would make compiling slow

_NUMBERS = (int, float, bool)
_BUILT_INS = (abs, int, max, min, round)
_SYNTAX = (*passive.EXPRESSIONS, ast.Assign, ast.AugAssign, ast.If, ast.Return)
_NOT_OF_NUMBERS = (ast.Attribute, ast.Subscript, ast.Tuple, ast.Is, ast.IsNot)


def can_tabulate(machine: Machine, function: Choice, args: tuple[Value, ...]) -> bool:
    """Whether each option is a formula, and they have few cases with these arguments.

    A witness must see each call, and lanes compute faster than they look up.
    """
    if machine.analysis.witnesses or machine.analysis.for_lanes:
        return False
    are_few = all(class_of(arg) in _NUMBERS for arg in args) and case_count((function, *args)) <= MAX_CASES
    return are_few and all(map(_is_formula, possible_constants(function)))


def _is_formula(function: object) -> bool:
    if not isinstance(function, FunctionType) or function.__kwdefaults__:
        return False
    try:
        tree, outer = source.tree_of(function), inspect.getclosurevars(function)
    except (Unsupported, ValueError):  # it has no source, or a variable of its closure has no value
        return False
    if isinstance(tree, ast.Lambda):
        body: Sequence[ast.AST] = [tree.body]
    else:
        body = tree.body if ast.get_docstring(tree) is None else tree.body[1:]
    nodes = [node for part in body for node in ast.walk(part)]
    if not all(isinstance(node, _SYNTAX) and not isinstance(node, _NOT_OF_NUMBERS) for node in nodes):
        return False
    values: list[object] = [node.value for node in nodes if isinstance(node, ast.Constant)]
    values += [*(function.__defaults__ or ()), *outer.nonlocals.values(), *outer.globals.values()]
    values += outer.builtins.values()
    return all(type(value) in _NUMBERS or any(value is each for each in _BUILT_INS) for value in values)
