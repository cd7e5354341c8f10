"""Questions about syntax trees. Each is answered from the source alone, and errs on the safe side.

None of them knows what a name refers to, or looks into other functions. Two are only guesses that steer speed:
`is_small` and `changed_lists`. For the others, False or an empty set is always safe, and a wrong True gives wrong
answers. `free_names` is the reverse: it may list too many.
"""

import ast
import textwrap
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from reroll.compiler.frontend.reading.generators import Comprehension
from reroll.compiler.frontend.reading.source import (
    COMPREHENSIONS,
    Definition,
    global_names,
    local_names,
    own_nodes,
    walrus_targets,
)

# A function of one expression is inlined up to this many syntax nodes. Inlining saves analysing a unit, but each call
# then gets a copy of the code. A call inside counts as several nodes, since it may be inlined too.
MAX_SMALL_NODES = 45
_NODES_PER_CALL = 6
_MAX_SHOWN = 80  # characters of an expression, in `explain`

_READING_METHODS = frozenset({"get", "items", "keys", "values", "index", "count"})
_READING_FUNCTIONS = frozenset({"len", "zip", "enumerate", "sum", "min", "max", "sorted", "reversed", "list", "tuple"})


def _parents_in(tree: ast.AST) -> dict[ast.AST, ast.AST]:
    """Return the parent of each node below the tree."""
    return {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}


def sole_argument(tree: ast.expr, function: str) -> ast.expr | None:
    """Return the x if the expression is `function(x)`, and otherwise None."""
    if not (isinstance(tree, ast.Call) and isinstance(tree.func, ast.Name) and tree.func.id == function):
        return None
    if len(tree.args) != 1 or tree.keywords or isinstance(tree.args[0], ast.Starred):
        return None
    return tree.args[0]


@cache
def suppressing(tree: ast.With, call: ast.Call) -> ast.Try:
    """Return the `try` that `with suppress(...)` stands for. `call` is that of `suppress`."""
    classes = ast.Tuple(call.args, ast.Load())
    statement = ast.Try(tree.body, [ast.ExceptHandler(classes, None, [])], [], [])
    return ast.fix_missing_locations(ast.copy_location(statement, tree))


@cache
def free_names(tree: ast.AST) -> tuple[str, ...]:
    """Return the names that a function or comprehension, or any inside it, may take from an enclosing function."""
    found = set()
    for node in own_nodes(tree):
        if isinstance(node, ast.Name):
            found.add(node.id)
        elif isinstance(node, (ast.FunctionDef, ast.Lambda, *COMPREHENSIONS)):
            found.update(free_names(node))
            outside = [node.generators[0].iter] if isinstance(node, COMPREHENSIONS) else [node.args]
            found.update(each.id for part in outside for each in ast.walk(part) if isinstance(each, ast.Name))
    return tuple(sorted(found - local_names(tree) - global_names(tree)))


@cache
def is_settled(owner: Definition, name: str, closure: Definition) -> bool:
    """Whether `owner` never changes its variable once the closure is made, so that the closure can hold a copy.

    That is so if every assignment comes before the closure's statement, and before the outermost loop around that.

    So `n = 3; f = lambda: n` is settled. `f = lambda: n; n = 4` is not, and nor is `for n in xs: fs.append(lambda: n)`.
    """
    if any(isinstance(node, ast.Nonlocal) and name in node.names for node in ast.walk(owner)):
        return False
    if any(name in walrus_targets(node) for node in own_nodes(owner) if isinstance(node, COMPREHENSIONS)):
        return False
    assignments = [node for node in own_nodes(owner) if name in (getattr(node, "name", None), _stored_name(node))]
    if isinstance(owner, Comprehension | ast.Lambda):
        return not assignments
    # The statements that hold the closure, the outermost first.
    around = [node for node in own_nodes(owner) if isinstance(node, ast.stmt) and _contains(node, closure)]
    loops = [node for node in around if isinstance(node, ast.For | ast.While)]
    innermost = around[-1] if around else owner
    boundary = _start(loops[0] if loops else innermost)
    return all(_start(assignment) < boundary for assignment in assignments)


def _stored_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    return node.id if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load) else None


def _start(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _contains(outer: ast.stmt, inner: ast.AST) -> bool:
    return _start(outer) <= _start(inner) <= (outer.end_lineno, outer.end_col_offset)


@cache
def is_used_once(tree: Definition, name: str) -> bool:
    """Whether the parameter has one use, which runs at most once, and loops over it or passes it to a call.

    `return sum(items)` and `for x in items:` are such uses. One inside a loop's body, a later clause of a comprehension
    or an inner function is not, since it may run many times.
    """
    parents = _parents_in(tree)
    uses = [node for node in parents if isinstance(node, ast.Name) and node.id == name]
    if len(uses) != 1 or not isinstance(parents[uses[0]], ast.Call | ast.For | ast.comprehension):
        return False
    node: ast.AST = uses[0]
    while (parent := parents[node]) is not tree:
        if isinstance(parent, ast.For | ast.comprehension) and node is not parent.iter:
            return False
        if isinstance(parent, COMPREHENSIONS) and node is not parent.generators[0]:
            return False
        if isinstance(parent, ast.While | ast.FunctionDef | ast.Lambda):
            return False
        node = parent
    return True


@cache
def is_small(tree: Definition) -> bool:
    """Whether the function is one short expression, which is quicker to inline than to call."""
    if isinstance(tree, ast.Lambda):
        expression: ast.AST = tree.body
    else:
        body = tree.body[1:] if ast.get_docstring(tree) else tree.body
        if len(body) != 1 or not isinstance(body[0], ast.Return):
            return False
        expression = body[0]
    nodes = [node for node in ast.walk(expression) if isinstance(node, ast.expr)]
    calls = sum(isinstance(node, ast.Call) for node in nodes)
    has_loop = any(isinstance(node, COMPREHENSIONS) for node in nodes)
    return not has_loop and len(nodes) + _NODES_PER_CALL * calls <= MAX_SMALL_NODES


@cache
def is_repeatable(tree: Definition) -> bool:
    """Whether running the method twice in a row is the same as running it once, as `self.index = 0` is.

    `self.index += 1`, `self.index = self.index + 1` and any call but `len` may make it differ.
    """
    nodes = list(own_nodes(tree))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    stored = {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
    return not (
        any(isinstance(node, ast.AugAssign | ast.Nonlocal) for node in nodes)
        or any(isinstance(node, ast.Call) and not sole_argument(node, "len") for node in nodes)
        or any(isinstance(node.ctx, ast.Load) and node.attr in stored for node in attributes)
    )


@cache
def read_only_displays(tree: Definition) -> frozenset[ast.AST]:
    """Return the list, set and dict displays (literals) that the function only ever reads.

    If such a display holds constants, all seeds can share it.

    A display is only read if it is indexed, looped over, tested with `in`, or given alone to a function such as `len`,
    and likewise if it is assigned to a local variable that has only such uses. One that is returned, stored or passed
    to any other function may be changed elsewhere. A function or method may be added to the two lists above only if it
    neither changes its argument nor returns it.
    """
    parents = _parents_in(tree)

    def is_read(node: ast.AST, display: ast.AST) -> bool:
        parent = parents[node]
        if isinstance(parent, ast.Compare):
            return node is parent.comparators[-1] and isinstance(parent.ops[-1], ast.In | ast.NotIn)
        if isinstance(display, ast.Set):  # its order depends on how it was made
            return False
        if isinstance(parent, ast.Subscript):
            return node is parent.value and isinstance(parent.ctx, ast.Load)
        if isinstance(parent, ast.Call):
            return isinstance(parent.func, ast.Name) and parent.func.id in _READING_FUNCTIONS and len(parent.args) == 1
        if isinstance(parent, ast.Attribute):
            return parent.attr in _READING_METHODS
        return isinstance(parent, ast.For | ast.comprehension) and node is parent.iter

    def uses(display: ast.AST) -> Iterator[ast.AST]:
        """Return the uses of the local variable that the display is assigned to, or else the display itself."""
        parent = parents[display]
        if isinstance(parent, ast.Assign) and len(parent.targets) == 1:
            target = parent.targets[0]
            if isinstance(target, ast.Name) and target.id in local_names(tree):
                names = (node for node in parents if isinstance(node, ast.Name))
                return (name for name in names if name.id == target.id and name is not target)
        return iter([display])

    displays = (node for node in parents if isinstance(node, ast.List | ast.Set | ast.Dict))
    return frozenset(node for node in displays if all(is_read(use, node) for use in uses(node)))


@cache
def changed_lists(tree: Definition) -> frozenset[ast.AST]:
    """Return the expressions whose lists look as if they will change.

    This is a guess, which only saves trying to share those lists. `operations.sharing` notices any real change.
    """
    parents = _parents_in(tree)

    def is_changed(node: ast.AST) -> bool:
        parent = parents[node]
        if isinstance(parent, ast.Subscript):
            return node is parent.value and not isinstance(parent.ctx, ast.Load)
        if isinstance(parent, ast.Attribute):
            return parent.attr not in ("count", "index", "copy")
        is_shuffled = isinstance(parent, ast.Call) and "shuffle" in ast.unparse(parent.func).lower()
        return is_shuffled or (isinstance(parent, ast.AugAssign) and node is parent.target)

    # The variables that are changed in place, as by `deck[0] = x`, `deck.pop()`, `deck += more` or `shuffle(deck)`.
    names = {node.id for node in parents if isinstance(node, ast.Name) and is_changed(node)}

    def is_kept_for_change(node: ast.AST) -> bool:
        parent = parents[node]
        if isinstance(parent, ast.Assign | ast.AnnAssign):
            targets = parent.targets if isinstance(parent, ast.Assign) else [parent.target]
            return any(not isinstance(target, ast.Name) or target.id in names for target in targets)
        return isinstance(parent, ast.List | ast.Dict | ast.Yield) or is_changed(node)  # such as the row of a board

    return frozenset(node for node in parents if isinstance(node, ast.expr) and is_kept_for_change(node))


@lru_cache(maxsize=1024)
def text_of(tree: ast.expr) -> str:
    return textwrap.shorten(ast.unparse(tree), _MAX_SHOWN, placeholder=" ...")
