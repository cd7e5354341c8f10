"""Comprehensions over constants, which CPython works out at compile time for each of the few cases that can occur.

Such are `[rank + suit for suit in SUITS for rank in RANKS]`, `[item for item in ITEMS if item.tier == tier]` and
`sum(item.weight for item in pool)`, and also `list(WEIGHTS.values())` and `[50, 30, 20]`. Where only the first of a
comprehension's tests is of that kind, the list goes through the items that pass it.

The expression must be passive (see `reading.passive`), so nothing can tell when it ran. If it raises in any case, it
is compiled as usual. The lists and objects that it makes are shared by all seeds, on the terms of `operations.sharing`.

`expressions` tries three entries, each of which changes nothing if it declines: `reduced` for a call such as `sum`,
`listed` for a list, and `narrowed` for a first test. All go through `_tabulated`, in three steps:

1. `_as_formula` checks the syntax, and compiles the expression as a function of the variables that it reads.
2. `_is_usable` checks each variable's value, and `case_count` that together they have few cases.
3. `by_cases` calls a `_Table` for each case. That raises `_Abandoned` at what only running can show: a set, an
   exception, too many rounds, or a new object that cannot be shared.

To allow another pure function, add it to `_FUNCTIONS`. Add its name to `_REDUCERS` or `_LIST_MAKERS` too if a call of
it may be the whole expression. It must not call the user's code, and must end soon on any passive arguments.
"""

import ast
import builtins
import copy
import dataclasses
import dis
import itertools
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from types import CodeType
from typing import Any, NamedTuple, TypeVar

from reroll.compiler.frontend.control import variables
from reroll.compiler.frontend.core.cases import by_cases, case_count, natively
from reroll.compiler.frontend.core.context import Context, Origin
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import UNBOUND, Value, limits
from reroll.compiler.frontend.core.values import Scope, class_of
from reroll.compiler.frontend.operations import iteration, sharing
from reroll.compiler.frontend.reading import passive, syntax
from reroll.compiler.frontend.reading.data_model import SCALARS, has_identity

# Past these limits an expression is compiled as usual. Higher ones would make compiling slower, and tables larger.
MAX_LISTS = 64  # cases, where each makes a list
MAX_RESULTS = 1024  # cases, where each gives one value
MAX_ROUNDS = 50_000  # for all the cases of one expression, which CPython runs in some hundredths of a second
MAX_RANGE = 1024  # items of a range, since a call such as `sum` goes through one with no rounds to count

_REDUCERS = ("sum", "min", "max", "any", "all", "next", "tuple")  # these make no new list
_LIST_MAKERS = ("list", "sorted")
_FUNCTIONS = (sum, any, all, next, tuple, list, sorted, range, itertools.accumulate)  # besides those of `passive`
_SYNTAX = (*passive.EXPRESSIONS, ast.GeneratorExp, ast.ListComp, ast.comprehension, ast.List, ast.Slice, ast.keyword)


class _Formula(NamedTuple):
    """An expression, compiled so that it can run outside its function."""

    tree: ast.expr
    code: CodeType
    names: tuple[str, ...]  # the variables that it takes from outside
    attributes: frozenset[str]  # all the attribute names in it


class _Parts(NamedTuple):
    """A comprehension, taken apart at its first test."""

    whole: ast.ListComp  # all the items that its first loop goes through
    passing: ast.ListComp  # those that pass the test
    rest: ast.ListComp  # the comprehension without the test


class _Abandoned(BaseException):
    """The expression must be compiled after all. `by_cases` would take an `Exception` for the program's own."""


def reduced(machine: Machine, scope: Scope, tree: ast.Call) -> Value:
    """Return the result of a call such as `sum(... for ...)`, or UNBOUND if it must be compiled as usual."""
    is_reducer = isinstance(tree.func, ast.Name) and tree.func.id in _REDUCERS
    if not (is_reducer and tree.args and isinstance(tree.args[0], ast.GeneratorExp | ast.ListComp | ast.Call)):
        return UNBOUND
    result = _tabulated(machine, scope, tree, MAX_RESULTS)
    if result is not UNBOUND:
        machine.represent(f"the {ast.unparse(tree.func)} is worked out before the search")
    return result


def listed(machine: Machine, scope: Scope, tree: ast.ListComp | ast.List | ast.Call) -> Value:
    """Return the list that the expression makes, or UNBOUND if it must be compiled as usual.

    The list is shared by all seeds if it can be, and otherwise each seed copies its items from a table.
    """
    if scope.is_model or not _makes_list(tree) or _is_blank(tree):
        return UNBOUND
    is_changed = tree in syntax.changed_lists(scope.tree)
    is_shareable = not is_changed and sharing.may_share(machine.analysis, Origin(tree, list))
    if isinstance(tree, ast.List) and not is_shareable:  # a display has no work to save, other than by sharing it
        return UNBOUND
    # Without a test, a list that depends on a local number is not worth a table. Arithmetic on the number is quick, and
    # it may have few cases only because its type has not grown yet.
    has_test = isinstance(tree, ast.ListComp) and any(clause.ifs for clause in tree.generators)
    if (items := _tabulated(machine, scope, tree, MAX_LISTS, takes_numbers=has_test)) is UNBOUND:
        return UNBOUND
    if not is_shareable:
        machine.represent("the list is copied from a constant")
        return iteration.to_list(machine, items)
    machine.represent("the list is worked out before the search")
    return by_cases(machine, natively(machine, _Lists, machine.analysis, tree), items)


def narrowed(machine: Machine, scope: Scope, tree: ast.ListComp) -> tuple[ast.ListComp, Value] | None:
    """Return the comprehension without its first test, and the items that pass that test.

    Return None if those items cannot be worked out at compile time, or if that would gain nothing.
    """
    if (parts := _split(tree)) is None:
        return None
    whole, passing = (_tabulated(machine, scope, each, MAX_LISTS) for each in (parts.whole, parts.passing))
    if whole is UNBOUND or passing is UNBOUND:
        return None
    _, most_items = limits(by_cases(machine, len, whole))
    _, most_passing = limits(by_cases(machine, len, passing))
    if most_items <= iteration.MAX_UNROLLED:  # a short loop is better unrolled
        return None
    if most_items <= most_passing:  # in some case the test drops nothing
        return None
    machine.represent("the items that pass the first test are picked out before the search")
    return parts.rest, passing


def _makes_list(tree: ast.expr) -> bool:
    return not isinstance(tree, ast.Call) or (isinstance(tree.func, ast.Name) and tree.func.id in _LIST_MAKERS)


def _is_blank(tree: ast.expr) -> bool:
    """Whether the list is empty or repeats one item. Such a list is made to be changed, so it is not worth sharing."""
    if isinstance(tree, ast.List):
        return len(set(map(ast.dump, tree.elts))) < 2
    if isinstance(tree, ast.Call):  # `list()`
        return not tree.args
    return isinstance(getattr(tree, "elt", None), ast.Constant)  # `[0 for _ in range(9)]`


@cache
def _split(tree: ast.ListComp) -> _Parts | None:
    """Take `[f(x) for x in items if test and more]` apart. Return None if its first loop has no test."""
    first, *later = tree.generators
    if not first.ifs or any(isinstance(node, ast.NamedExpr) for node in ast.walk(tree)):
        return None
    test, *others = first.ifs
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        others = [*test.values[1:], *others]
        test = test.values[0]
    # `passing` is `[item for item in items for x in (item,) if test]`, which keeps each item whole if x unpacks it.
    item = ast.Name(".item", ast.Load())
    taking = ast.comprehension(ast.Name(".item", ast.Store()), first.iter, [], 0)
    testing = ast.comprehension(first.target, ast.Tuple([item], ast.Load()), [test], 0)
    whole = ast.ListComp(item, [taking])
    passing = ast.ListComp(item, [taking, testing])
    rest = ast.ListComp(tree.elt, [ast.comprehension(first.target, first.iter, others, 0), *later])
    return _Parts(*(ast.copy_location(part, tree) for part in (whole, passing, rest)))


def _tabulated(machine: Machine, scope: Scope, tree: ast.expr, most_cases: int, takes_numbers: bool = True) -> Value:
    """Return the expression's value, with a tuple in place of a list, or UNBOUND if it cannot be tabulated.

    Without `takes_numbers`, an expression that reads a local number is not tabulated either.
    """
    # A witness must run the code that CPython runs, and lanes compute faster than they look up.
    if scope.is_model or machine.analysis.witnesses or machine.analysis.for_lanes:
        return UNBOUND
    if (formula := _as_formula(tree)) is None:
        return UNBOUND
    table = natively(machine, _Table, machine.analysis, formula)  # which gives the same table each time
    if table.is_abandoned or not all(variables.is_set(machine, name, scope) for name in formula.names):
        return UNBOUND
    values = tuple(variables.read(machine, name, scope) for name in formula.names)
    if case_count(values) > most_cases or not all(_is_usable(value, formula.attributes) for value in values):
        return UNBOUND
    named = dict(zip(formula.names, values, strict=True))
    if isinstance(tree, ast.Call):
        function_name = ast.unparse(tree.func)
        if named[function_name] is not vars(builtins)[function_name]:  # the program has its own function of that name
            return UNBOUND
    local = (value for name, value in named.items() if variables.owner_of(name, scope))
    if not takes_numbers and any(class_of(value) in (int, float, bool) for value in local):
        return UNBOUND
    try:
        return by_cases(machine, table, *values)
    except _Abandoned:
        table.is_abandoned = True
        return UNBOUND


def _is_usable(value: Value, attributes: frozenset[str]) -> bool:
    """Whether an expression that has these attribute names may run with this value for one of its variables."""
    if any(value is function for function in _FUNCTIONS):
        return True
    if value is itertools:
        return all(name == "accumulate" or not hasattr(itertools, name) for name in attributes)
    return passive.is_plain_constructor(value, attributes) or passive.is_passive(value, attributes)


class _Lists:
    """A function that returns the one shared list with the given items, for one expression."""

    def __init__(self, analysis: Context, tree: ast.expr) -> None:
        self._analysis, self._origin = analysis, Origin(tree, list)
        self._lists: dict[Hashable, list[Value]] = {}

    def __call__(self, items: tuple[Value, ...]) -> list[Value]:
        made = self._lists.setdefault(self._analysis.pool.key(items), list(items))
        sharing.share(self._analysis, self._origin, made)
        return made


class _Table:
    """A function that returns a formula's value for the values of its variables, and remembers it.

    It runs the formula twice, to learn which objects in the result are new.
    """

    def __init__(self, analysis: Context, formula: _Formula) -> None:
        self._analysis = analysis
        self._formula = formula
        self._rounds = 0  # of all the loops, in all the cases so far
        self.is_abandoned = False  # some case has failed, so later analyses need not try again
        self._results: dict[Hashable, Value] = {}

    def __call__(self, *values: Value) -> Value:
        if (key := tuple(map(self._analysis.pool.key, values))) not in self._results:
            result = self._run(values)
            self._share_new_objects(result, self._run(values))
            self._results[key] = result
        return self._results[key]

    def _run(self, values: tuple[Value, ...]) -> Value:
        given = (_short_range if value is range else value for value in values)
        namespace = dict(zip(self._formula.names, given, strict=True))
        namespace |= {"__builtins__": {}, ".counted": self._counted, ".ordered": _ordered, ".is": _is_same}
        try:
            result = eval(self._formula.code, namespace)()
        except Exception:
            raise _Abandoned from None
        return tuple(result) if _makes_list(self._formula.tree) else result

    def _counted(self, items: Iterable[Value]) -> Iterator[Value]:
        for item in _ordered(items):
            self._rounds += 1
            if self._rounds > 2 * MAX_ROUNDS:  # each case runs twice
                raise _Abandoned
            yield item

    def _share_new_objects(self, made: Value, again: Any) -> None:
        """Mark the new objects in a result as shared.

        Two runs give the very same object only if it was there before.
        """
        origin = Origin(self._formula.tree, object)
        if made is again or type(made) in SCALARS:
            return
        if isinstance(made, tuple):
            parts = zip(made, again, strict=True)
        elif dataclasses.is_dataclass(made) and sharing.may_share(self._analysis, origin):
            names = [field.name for field in dataclasses.fields(made) if hasattr(made, field.name)]
            parts = zip(*([getattr(each, name) for name in names] for each in (made, again)), strict=True)
            sharing.share(self._analysis, origin, made)
        else:
            raise _Abandoned
        for pair in parts:
            self._share_new_objects(*pair)


Item = TypeVar("Item")


def _ordered(value: Item) -> Item:
    """Abandon the table at a set, whose order may differ from run to run. The usual way of compiling reports that."""
    if isinstance(value, set | frozenset):
        raise _Abandoned
    return value


def _short_range(*ends: int) -> range:
    if len(numbers := range(*ends)) > MAX_RANGE:
        raise _Abandoned
    return numbers


def _is_same(a: Value, b: Value) -> bool:
    """Return `a is b`. Abandon the table if Python leaves the answer open, or if sharing could change it."""
    if type(a) is type(b) and (not has_identity(type(a)) or isinstance(a, list) or dataclasses.is_dataclass(a)):
        raise _Abandoned
    return a is b


@cache
def _as_formula(tree: ast.expr) -> _Formula | None:
    """Compile the expression to run alone, or return None unless its syntax is passive."""
    nodes = list(ast.walk(tree))
    if not all(passive.is_allowed(node, _SYNTAX) and not _is_chained_is(node) for node in nodes):
        return None
    no_parameters = ast.arguments([], [], None, [], [], None, [])
    function = ast.Expression(ast.Lambda(no_parameters, _Standalone().visit(copy.deepcopy(tree))))
    code = compile(ast.fix_missing_locations(function), "<table>", "eval")
    names = sorted({name for name in _global_names(code) if not name.startswith(".")})
    attributes = frozenset(node.attr for node in nodes if isinstance(node, ast.Attribute))
    return None if any(name.startswith("_") for name in attributes) else _Formula(tree, code, tuple(names), attributes)


def _is_chained_is(node: ast.AST) -> bool:
    """Whether the node is such as `a is b is c`, which `_Standalone` cannot rewrite as one call."""
    ops = node.ops if isinstance(node, ast.Compare) else []
    return len(ops) > 1 and any(isinstance(op, ast.Is | ast.IsNot) for op in ops)


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _global_names(inner)


class _Standalone(ast.NodeTransformer):
    """Rewrites an expression so that its rounds are counted, and its sets and its uses of `is` are checked.

    `_Table._run` provides the functions that it calls. Their names begin with a dot, so no variable can hide them.
    """

    def visit_comprehension(self, tree: ast.comprehension) -> ast.comprehension:
        self.generic_visit(tree)
        tree.iter = ast.Call(ast.Name(".counted", ast.Load()), [tree.iter], [])
        return tree

    def visit_Call(self, tree: ast.Call) -> ast.Call:
        self.generic_visit(tree)
        tree.args = [ast.Call(ast.Name(".ordered", ast.Load()), [arg], []) for arg in tree.args]
        return tree

    def visit_Compare(self, tree: ast.Compare) -> ast.expr:
        self.generic_visit(tree)
        if not isinstance(tree.ops[0], ast.Is | ast.IsNot):
            return tree
        is_same = ast.Call(ast.Name(".is", ast.Load()), [tree.left, tree.comparators[0]], [])
        return is_same if isinstance(tree.ops[0], ast.Is) else ast.UnaryOp(ast.Not(), is_same)
