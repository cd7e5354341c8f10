"""A function, rewritten so that it can pause before a statement and be started again there.

    def resume(_odds, _odds_at, rng=UNBOUND, pulls=UNBOUND):
        if pulls is _odds.unbound: del pulls
        while True:
            if _odds_at == 0:
                pulls = 0
                _odds_at = 2
            if _odds_at == 1: ...

Each of the user's statements runs as it was written, in one scope and under its own line number.

`_rewritten` takes four steps. `lowering` simplifies the statements. `flow` makes a numbered step of each, with its live
variables. The steps at which a pause may merge paths become stops. `_compiled` then writes one `if` for each step, and
begins a stop's with a call of `Stepper.pause`.

`_odds` is the `walk.Stepper`, and `_odds_at` is the number of the next step. To resume, the stepper passes a stop's
number and its live variables. Any other variable stays `UNBOUND` and is deleted, so that reading it still raises.
"""

import ast
import builtins
from collections.abc import Callable
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.reading.source import Definition, local_names, tree_of
from reroll.odds.ideal.flow import Step, counter_of, seen_in_order, steps_of
from reroll.odds.ideal.lowering import PREFIX, Lowering
from reroll.odds.ideal.trees import copied, names_in, nodes_of, statements

UNBOUND = object()  # stands for the value of a variable that has none

# A function that has any of these names or nodes is not rewritten.
_NEEDS_ITS_FRAME = {"locals", "vars", "dir", "eval", "exec", "super", "_getframe", "currentframe"}
_RUN_WHOLE = (ast.Try, ast.TryStar, ast.With, ast.Match)  # as one step, so no `break` can leave them
_UNUSUAL = (ast.Global, ast.Nonlocal, ast.Yield, ast.YieldFrom, ast.Await, ast.ClassDef)


class Stop(NamedTuple):
    """A place at which the function may pause."""

    variables: tuple[str, ...]  # whose values may still be read
    unordered: frozenset[int]  # the indices among them of variables whose order nothing sees
    counter_index: int | None  # the index among them of the counter, if it is live here
    needs_counter: bool  # the statement here does more with the counter than add to it


class Resumable(NamedTuple):
    code: CodeType
    start: int  # the number of the first stop
    stops: dict[int, Stop]  # by their steps' numbers, whose order is the best in which to go on from them


def resumable(function: FunctionType) -> tuple[Callable[..., object], Resumable] | None:
    """Return the rewritten function and its plan, or None if it has no source, or a rewriting could change it."""
    try:
        tree = tree_of(function)
    except Unsupported:
        return None
    code = function.__code__
    hidden = frozenset(vars(builtins).keys() & function.__globals__.keys())
    if not (plan := _rewritten(tree, code.co_filename, code.co_freevars, hidden)):
        return None
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    closure = tuple(cells[name] for name in plan.code.co_freevars)
    defaults = (UNBOUND,) * (plan.code.co_argcount - 2)  # for each variable, after `_odds` and `_odds_at`
    return FunctionType(plan.code, function.__globals__, None, defaults, closure), plan


@lru_cache(maxsize=256)
def _rewritten(tree: Definition, filename: str, free: tuple[str, ...], hidden: frozenset[str]) -> Resumable | None:
    """Rewrite a definition.

    `free` are its closure's variables, and `hidden` the built-ins that its module redefines.
    """
    nodes = nodes_of(tree)
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}  # those of inner functions too
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    # A state may hold an inner function that captures `rng` (see `Freezer._closure`), so `rng` must never be
    # reassigned.
    if "rng" in stored or not _is_usual(nodes, parameters):
        return None
    variables = set(local_names(tree))
    taken = {*variables, *parameters, *stored, *free, *hidden}
    lowering = Lowering(lambda name: name not in taken and hasattr(builtins, name))
    body = copied(tree.body)
    if not isinstance(body, list):  # It is a lambda.
        body = statements("return VALUE", tree, VALUE=body)
    body = lowering.block(body)
    variables.update(lowering.variables)
    first, steps = steps_of(body, variables)
    counter, ordered = counter_of(steps), seen_in_order(steps, lowering)

    stops = {}
    for number, step in enumerate(steps):
        needs_counter = counter in step.names and step.adds_to != counter
        may_draw = any(map(lowering.may_be_a_draw, step.nodes))
        if may_draw:
            _mark_calls(step.tree, lowering)
        # A pause can merge paths before a draw, before the counter is needed, and at the head of a loop.
        if may_draw or needs_counter or step is first or step is step.loop:
            live = tuple(sorted(step.live))
            unordered = frozenset(index for index, name in enumerate(live) if name not in ordered)
            stops[number] = Stop(live, unordered, live.index(counter) if counter in live else None, needs_counter)
    return Resumable(_compiled(filename, free, sorted(variables), steps, stops), steps.index(first), stops)


def _is_usual(nodes: list[ast.AST], parameters: set[str]) -> bool:
    """Whether the function can be cut into steps, and its variables passed in as arguments, with no change."""
    names = names_in(nodes) | parameters | {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    unsplit = [node for node in nodes if isinstance(node, _RUN_WHOLE)]
    return not (
        names & _NEEDS_ITS_FRAME
        or any(name.startswith(PREFIX) for name in names)
        or any(isinstance(node, _UNUSUAL) for node in nodes)
        or any(isinstance(node, ast.Break | ast.Continue) for statement in unsplit for node in nodes_of(statement))
    )


def _mark_calls(tree: ast.AST, lowering: Lowering) -> None:
    """Turn `helper(x)` into `_odds.call(helper, x)`, which may know the odds of its result already."""
    if isinstance(tree, ast.FunctionDef | ast.Lambda):
        return
    for child in ast.iter_child_nodes(tree):
        _mark_calls(child, lowering)
    if isinstance(tree, ast.Call) and isinstance(tree.func, ast.Name) and not lowering.built_in_called(tree):
        tree.args.insert(0, tree.func)
        stepper = ast.copy_location(ast.Name(PREFIX, ast.Load()), tree)
        tree.func = ast.copy_location(ast.Attribute(stepper, "call", ast.Load()), tree)


def _compiled(
    filename: str, free: tuple[str, ...], variables: list[str], steps: list[Step], stops: dict[int, Stop]
) -> CodeType:
    """Compile the function that the module's docstring shows.

    Its skeleton is written as text, and the steps' trees are then put into that. The function `outer` only makes the
    closure's variables free ones.
    """
    numbers = {step: number for number, step in enumerate(steps)}
    lines = [f"def outer({', '.join(free)}):", f" def _odds_resume(_odds, _odds_at, {', '.join(variables)}):"]
    lines += [f"  if {name} is _odds.unbound: del {name}" for name in variables]
    lines.append("  while True:")
    for number, step in enumerate(steps):
        lines.append(f"   if _odds_at == {number}:")
        if number in stops:
            is_due = "_odds.paths.depth"  # A run pauses only once it has made a choice.
            if stops[number].needs_counter:
                is_due += " or _odds.is_carrying"
            lines.append(
                f"    if ({is_due}) and (_odds_end := _odds.pause({number}, _odds.locals())): return _odds_end"
            )
        exits = [numbers[each] for each in step.exits] or [number]
        if len(exits) == 2:  # The step's test will take the place of `True`.
            lines.append(f"    _odds_at = {exits[0]} if True else {exits[1]}")
        else:
            lines.append(f"    _odds_at = {exits[0]}")
    module: Any = ast.parse("\n".join(lines))
    # Each step's `if` now ends in its assignment to `_odds_at`. A test goes into that, and a statement just before it.
    outer = module.body[0]
    endless_loop = outer.body[0].body[-1]
    for step, branch in zip(steps, endless_loop.body, strict=True):
        if isinstance(step.tree, ast.expr):
            branch.body[-1].value.test = step.tree
        else:
            branch.body.insert(-1, step.tree)
    return _code_in(_code_in(compile(module, filename, "exec", dont_inherit=True)))


def _code_in(code: CodeType) -> CodeType:
    return next(constant for constant in code.co_consts if isinstance(constant, CodeType))
