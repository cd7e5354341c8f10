"""Rewriting comprehensions as generator functions, and generators that are kept as state machines.

A generator that is consumed at once is simply inlined. One that is kept becomes a function, a `Resume`, that runs it up
to its next item. Its variables belong to an enclosing scope, so that they last from one call to the next. The body
`setup(); yield 1; finish()` becomes:

    at = state
    state = UNSETTLED
    while True:
        if at == 0: setup(); state = 1; suspend with 1
        if at == 1: finish(); return
        if at == ENDED: return
        else: leave the seed undecided

The names that these trees add begin with a dot, so that they cannot clash with the user's.
"""

import ast
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeVar

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.reading.source import local_names, own_nodes, walrus_targets

# The states of a kept generator, besides the places where it can resume, which count from 0. A seed that resumes an
# unsettled generator is left undecided: it is running, or has raised, or is a built-in iterator that may go on after
# its end.
ENDED, UNSETTLED = -1, -2

FIRST_ITERABLE = ".0"  # the parameter of a comprehension, as in CPython
STATE = ".state"  # where the generator will resume
_AT = ".at"  # the state that the current call is in


class Comprehension(ast.FunctionDef):
    """A generator function that stands for a comprehension. Its one parameter is `FIRST_ITERABLE`."""


class Resume(ast.FunctionDef):
    """A function that runs a generator up to its next item. A plain `return` in it ends the generator."""

    last_state: int  # the state after the end: ENDED or UNSETTLED
    kept_names: tuple[str, ...]  # the variables that must last from one call to the next


class Suspend(ast.Return):
    """Returns the next item from a `Resume`, without ending the generator."""


class Unsettled(ast.Raise):
    """Is reached where a generator is resumed that has neither yielded nor ended."""


class Delegation(ast.expr):
    """The iterable of a `yield from`, in a `Resume`."""

    _fields = ("value",)

    def __init__(self, value: ast.expr) -> None:
        self.value = value


class Iteration(NamedTuple):
    """The models by which a state machine goes through the iterable of a `for` loop."""

    start: Callable[..., object]  # returns an iterator
    advance: Callable[..., object]  # returns the iterator's next item, or `done`
    done: object


class _Loop(NamedTuple):
    """The states that `continue` and `break` lead to."""

    head: int
    after: int


Function = TypeVar("Function", bound=ast.FunctionDef)


def _define(cls: type[Function], parameters: list[str], body: list[ast.stmt], like: ast.AST) -> Function:
    arguments = ast.arguments([], [ast.arg(name) for name in parameters], None, [], [], None, [])
    tree = cls("<generator>", arguments, body, [])
    return ast.fix_missing_locations(ast.copy_location(tree, like))


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _constant(value: Any) -> ast.Constant:
    """Return a tree for any object. CPython would take only literals, but only the front end reads these trees."""
    return ast.Constant(value)


def _assign(name: str, value: ast.expr | int | None) -> ast.Assign:
    return ast.Assign([ast.Name(name, ast.Store())], value if isinstance(value, ast.expr) else ast.Constant(value))


def _is_at(state: int) -> ast.expr:
    return ast.Compare(_name(_AT), [ast.Eq()], [ast.Constant(state)])


def _go_to(state: int) -> list[ast.stmt]:
    return [_assign(_AT, state), ast.Continue()]


@cache
def comprehension(tree: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> Comprehension:
    """Return the generator function that yields the comprehension's items, or a dict's pairs."""
    element = ast.Tuple([tree.key, tree.value], ast.Load()) if isinstance(tree, ast.DictComp) else tree.elt
    body: ast.stmt = ast.Expr(ast.Yield(element))
    for clause in reversed(tree.generators):
        for condition in reversed(clause.ifs):
            body = ast.If(condition, [body], [])
        iterable = _name(FIRST_ITERABLE) if clause is tree.generators[0] else clause.iter
        body = ast.For(clause.target, iterable, [body], [])
    return _define(Comprehension, [FIRST_ITERABLE], [ast.Nonlocal(list(walrus_targets(tree))), body], tree)


@cache
def resumable(tree: ast.FunctionDef, iteration: Iteration, last_state: int) -> Resume:
    """Return the generator function as a state machine."""
    states = _States(iteration)
    final = states.flatten(tree.body, 0, None)
    states.bodies[final].append(ast.Return(None))
    dispatch: list[ast.stmt] = [ast.If(_is_at(number), body, []) for number, body in enumerate(states.bodies)]
    dispatch.append(ast.If(_is_at(ENDED), [ast.Return(None)], [Unsettled(None, None)]))
    kept_names = tuple(dict.fromkeys([*local_names(tree), STATE, *states.added_names]))
    body = [
        ast.Nonlocal(list(kept_names)),
        _assign(_AT, _name(STATE)),
        _assign(STATE, UNSETTLED),
        ast.While(ast.Constant(True), dispatch, []),
    ]
    resume = _define(Resume, [], body, tree)
    resume.last_state, resume.kept_names = last_state, kept_names
    return resume


class _States:
    """Cuts a generator's statements into states, at each `yield` and at each branch or loop around one.

    A statement with no `yield`, and no `break` or `continue` of a loop that is cut, stays whole. `while test: yield x`
    ends its state with a jump to `head`, and adds these:

        head:   if not test: go to ended;  state = next;  suspend with x
        next:   go to head
        ended:  the loop's `else`;  go to after

    To *go to* a state is to set `at` and continue the `while True`. To allow a `yield` in another kind of statement,
    give that a case in `_flatten_one`. Each state that it makes must end in a jump, a `Suspend` or a `return`, and any
    variable that must last across a `yield` goes in `added_names`.
    """

    def __init__(self, iteration: Iteration) -> None:
        self._iteration = iteration
        self.bodies: list[list[ast.stmt]] = [[]]  # the statements of each state
        self.added_names: list[str] = []  # new variables that must last across a `yield`

    def _new_states(self, count: int) -> range:
        self.bodies += [[] for _ in range(count)]
        return range(len(self.bodies) - count, len(self.bodies))

    def flatten(self, statements: list[ast.stmt], state: int, loop: _Loop | None) -> int:
        """Add the statements, beginning in this state. Return the state in which they end."""
        for statement in statements:
            if yields(statement) or (loop and _leaves_loop(statement)):
                state = self._flatten_one(statement, state, loop)
            else:
                self.bodies[state].append(statement)
        return state

    def _flatten_one(self, tree: ast.stmt, state: int, loop: _Loop | None) -> int:
        (after,) = self._new_states(1)
        here = self.bodies[state]
        if isinstance(tree, ast.Break | ast.Continue) and loop:
            here.append(ast.copy_location(ast.Pass(), tree))  # so that the witness still sees this line run
            here += _go_to(loop.after if isinstance(tree, ast.Break) else loop.head)
        elif isinstance(tree, ast.Expr) and isinstance(tree.value, ast.Yield):
            here += [_assign(".item", tree.value.value), _assign(STATE, after), Suspend(_name(".item"))]
        elif isinstance(tree, ast.Expr) and isinstance(tree.value, ast.YieldFrom):
            items = Delegation(tree.value.value)
            passing = ast.For(ast.Name(".each", ast.Store()), items, [ast.Expr(ast.Yield(_name(".each")))], [])
            self.added_names.append(".each")
            return self._flatten_one(passing, state, loop)
        elif isinstance(tree, ast.If):
            yes, no = self._new_states(2)
            here.append(ast.If(tree.test, _go_to(yes), _go_to(no)))
            self._flatten_into(tree.body, yes, loop, then=after)
            self._flatten_into(tree.orelse, no, loop, then=after)
        elif isinstance(tree, ast.While | ast.For):
            head, ended = self._new_states(2)
            if isinstance(tree, ast.For):
                self._begin_for(tree, here, head, ended)
            else:
                self.bodies[head].append(ast.If(tree.test, [], _go_to(ended)))
            here += _go_to(head)
            self._flatten_into(tree.body, head, _Loop(head, after), then=head)
            self._flatten_into(tree.orelse, ended, loop, then=after)
        else:
            raise Unsupported("a kept generator that yields in this way", "yield from plain loops and ifs")
        return after

    def _begin_for(self, tree: ast.For, here: list[ast.stmt], head: int, ended: int) -> None:
        """Make the loop's iterator in `here`, and take its next item at the start of the state `head`."""
        start, advance, done = map(_constant, self._iteration)
        iterator, item = f".iterator{head}", f".next{head}"
        self.added_names.append(iterator)
        here.append(_assign(iterator, ast.Call(start, [tree.iter], [])))
        self.bodies[head] += [
            _assign(item, ast.Call(advance, [_name(iterator)], [])),
            ast.If(ast.Compare(_name(item), [ast.Is()], [done]), _go_to(ended), []),
            ast.Assign([tree.target], _name(item)),
        ]

    def _flatten_into(self, statements: list[ast.stmt], state: int, loop: _Loop | None, then: int) -> None:
        last = self.flatten(statements, state, loop)
        self.bodies[last] += _go_to(then)


def yields(tree: ast.stmt) -> bool:
    """Whether the statement has a `yield` of the function that it stands in."""
    is_definition = isinstance(tree, ast.FunctionDef)
    return not is_definition and any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(tree))


def _leaves_loop(tree: ast.AST) -> bool:
    """Whether the statement has a `break` or a `continue` of the loop around it."""
    if isinstance(tree, ast.For | ast.While):
        return any(map(_leaves_loop, tree.orelse))
    return isinstance(tree, ast.Break | ast.Continue) or any(map(_leaves_loop, ast.iter_child_nodes(tree)))
