"""A function's control-flow graph, and three analyses of it that make its paused states smaller.

- Liveness: a variable that is never read again is no part of a state.
- The *counter*: a variable that loops only add to is kept beside the state (see `walk._Flow`).
- Order: a set whose order nothing sees can be kept in a state.

Each errs on the safe side. Calling too many variables live, or too many ordered, only makes more states or fewer
pauses. Calling one dead or orderless by mistake gives wrong odds.
"""

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from reroll.compiler.frontend.reading.source import COMPREHENSIONS
from reroll.odds.ideal.lowering import Lowering
from reroll.odds.ideal.trees import names_in, nodes_of

_RUN_LATER = (ast.FunctionDef, ast.Lambda, ast.GeneratorExp)
_ORDERLESS_METHODS = ("add", "discard", "remove", "clear")  # of a set, which do not show its order


@dataclass(eq=False)
class Step:
    """A statement, or the test of an `if` or a `while`."""

    tree: ast.stmt | ast.expr
    loop: "Step | None"  # the test of the innermost loop that it is part of
    exits: list["Step"] = field(default_factory=list)  # for a test, where it leads if true and if false
    reads: set[str] = field(default_factory=set)
    live: set[str] = field(default_factory=set)  # the variables whose values here may be read

    def __post_init__(self) -> None:
        self.nodes = nodes_of(self.tree)
        self.names = names_in(self.nodes)

    @cached_property
    def adds_to(self) -> str | None:
        """The variable of `name += ...` or `name -= ...`, if the statement makes no other use of it."""
        match self.tree:
            case ast.AugAssign(ast.Name(name), ast.Add() | ast.Sub(), value) if name not in names_in(nodes_of(value)):
                return name
        return None


def steps_of(body: list[ast.stmt], variables: set[str]) -> tuple[Step, list[Step]]:
    """Return the first step, and all steps in the order in which to run them. A loop's test comes after its body."""
    steps: list[Step] = []
    after: dict[Step, Step] = {}  # by a loop's test: where its `break` leads

    def link(block: list[ast.stmt], following: Step, loop: Step | None) -> Step:
        """Make a block's steps, from its last to its first, and return the first. `following` comes after the block."""
        for statement in reversed(block):
            if isinstance(statement, ast.Break | ast.Continue):
                assert loop
                following = after[loop] if isinstance(statement, ast.Break) else loop
                continue
            if isinstance(statement, ast.While):
                otherwise = link(statement.orelse, following, loop)
                step = Step(statement.test, None)
                step.loop = step
                after[step] = following
                steps.append(step)
                step.exits = [link(statement.body, step, step), otherwise]
            elif isinstance(statement, ast.If):
                otherwise = link(statement.orelse, following, loop)
                step = Step(statement.test, loop, [link(statement.body, following, loop), otherwise])
                steps.append(step)
            else:
                step = Step(statement, loop, [] if isinstance(statement, ast.Return) else [following])
                steps.append(step)
            following = step
        return following

    end = Step(ast.copy_location(ast.Return(None), body[-1]), None)
    steps.append(end)
    first = link(body, end, None)
    _find_live(steps, variables)
    return first, steps[::-1]


def _find_live(steps: list[Step], variables: set[str]) -> None:
    """Fill in each step's `reads` and `live`, by the usual backward iteration to a fixed point."""
    assigned = {step: set(_surely_assigned(step.tree)) for step in steps}
    for step in steps:
        step.reads = _names_read(step.nodes) & variables
    has_grown = True
    while has_grown:
        has_grown = False
        for step in steps:
            live = step.reads.union(*(following.live - assigned[step] for following in step.exits))
            has_grown |= live != step.live
            step.live = live


def _surely_assigned(tree: ast.AST) -> Iterator[str]:
    """Yield the variables to which a statement, or a target, is certain to give a new value."""
    match tree:
        case ast.Assign(parts) | ast.Tuple(parts, ast.Store()):
            for part in parts:
                yield from _surely_assigned(part)
        case ast.Name(name, ast.Store()) | ast.AnnAssign(ast.Name(name), _, ast.expr()) | ast.FunctionDef(name):
            yield name


def _names_read(nodes: list[ast.AST]) -> set[str]:
    """Return the names whose values these nodes may need, apart from a comprehension's own variables."""
    inner: set[ast.AST] = set()
    for tree in nodes:
        if isinstance(tree, COMPREHENSIONS):
            own = {name for clause in tree.generators for name in _surely_assigned(clause.target)}
            # Its first iterable is worked out in the function's own scope.
            inside = set(nodes_of(tree)).difference(nodes_of(tree.generators[0].iter))
            inner.update(node for node in inside if isinstance(node, ast.Name) and node.id in own)
    names = [node for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store)]
    updated = [node.target for node in nodes if isinstance(node, ast.AugAssign)]
    return names_in(node for node in names + updated if node not in inner)


def counter_of(steps: list[Step]) -> str | None:
    """Choose the counter: the variable that is most often added to in loops that never read it.

    `pulls += 1` makes a counter in `while not hit:`. In `while pulls < 90:` it does not, since each round needs the
    value. A `return pulls` inside the loop does no harm, as it runs only once.
    """
    # An inner function or a generator reads a variable when it runs, which need not be where it is written.
    inner = [node for step in steps for node in step.nodes if isinstance(node, _RUN_LATER)]
    captured = {name for node in inner for name in names_in(nodes_of(node))}
    # Both of these pair a loop with a variable. A `return` is the only step with no exits.
    added_in = [(step.loop, name) for step in steps if step.loop and (name := step.adds_to) in step.reads - captured]
    read_in = {(step.loop, name) for step in steps if step.exits for name in step.reads if name != step.adds_to}
    additions = Counter(name for loop, name in added_in if (loop, name) not in read_in)
    return max(additions, key=additions.__getitem__, default=None)


def seen_in_order(steps: list[Step], lowering: Lowering) -> set[str]:
    """The variables that are used in some way that could show the order of a set.

    `seen.add(x)`, `len(seen)` and `x in seen` do not show it. `for x in seen`, and any use that is not listed here,
    may.
    """
    orderless: set[ast.AST] = {step.tree for step in steps}  # uses that do not show an order, such as `while missing:`
    nodes = [node for step in steps for node in step.nodes]
    for node in nodes:
        match node:
            case ast.Call(ast.Attribute(owner, method)) if method in _ORDERLESS_METHODS:
                orderless.add(owner)
            case ast.Call(_, [argument], []) if lowering.built_in_called(node) in ("len", "sorted"):
                orderless.add(argument)
            case ast.Compare(_, [ast.In() | ast.NotIn()], [collection]) | ast.UnaryOp(ast.Not(), collection):
                orderless.add(collection)
    loaded = {
        node.id
        for node in nodes
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node not in orderless
    }
    return loaded | {name for node in nodes if isinstance(node, ast.AugAssign) for name in names_in([node.target])}
