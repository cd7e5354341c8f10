"""Compiles a module so that whatever may be a set goes through a helper of sets.py before its order is used.

For example, `for x in items:` becomes `for x in __reroll_iterated__(items, "game.py:12"):`. Types are not known here,
so calls are matched by name alone, and each helper passes anything but a set through unchanged.
"""

from __future__ import annotations

import ast
from types import CodeType

# Functions and methods whose result depends on the order of an argument.
_ORDERED = frozenset(
    "list tuple zip enumerate iter map filter deque dict print str repr format join extend extendleft fromkeys sample "
    "chain from_iterable product permutations combinations islice cycle zip_longest reduce fromiter Counter".split()
)
# These depend on the order only if they are given a key, since it then settles ties.
_WITH_TIES = frozenset({"sorted", "min", "max", "nsmallest", "nlargest"})
# Functions and methods that put their arguments' items into a set.
_FILLING = frozenset({"set", "frozenset", "update", "union"})
_NEVER_SETS = (ast.Constant, ast.List, ast.Tuple, ast.Dict, ast.ListComp, ast.GeneratorExp, ast.JoinedStr, ast.Lambda)
# Fields of nodes in which a call would be illegal, or would change the meaning.
_UNTOUCHED = ("annotation", "returns", "pattern", "ctx")


def compiled(source: bytes, path: str, label: str) -> CodeType:
    tree = ast.parse(source, path)
    rewrite(tree, label)
    return compile(tree, path, "exec", dont_inherit=True)


def rewrite(tree: ast.Module, label: str) -> None:
    """Change the tree in place. Lines keep their numbers. `label` is the file's name in a site."""
    rewriter = _Rewriter(label)
    # All nodes are listed first, so that the new calls are not visited, and with no recursion, since trees may be deep.
    pending: list[ast.AST] = [tree]
    nodes: list[ast.AST] = []
    while pending:
        node = pending.pop()
        nodes.append(node)
        for name in node._fields:
            if name not in _UNTOUCHED:
                value = getattr(node, name, None)
                children = value if isinstance(value, list) else [value]
                pending += [child for child in children if isinstance(child, ast.AST)]
    for node in nodes:
        if change := getattr(rewriter, type(node).__name__, None):
            change(node)


def _name_of(call: ast.Call) -> str:
    return str(getattr(call.func, "id", None) or getattr(call.func, "attr", ""))


class _Rewriter:
    """Each method changes the kind of node that it is named after."""

    def __init__(self, label: str) -> None:
        self._label = label

    def _through(self, helper: str, node: ast.expr) -> ast.expr:
        """Return the expression wrapped in a call of the named helper, unless that is needless or illegal."""
        is_never_set = isinstance(node, _NEVER_SETS) or (isinstance(node, ast.Call) and _name_of(node) == "range")
        # The other helpers are needed even then, since they look at single items and at lists of them.
        if isinstance(node, ast.Starred) or (is_never_set and helper in ("iterated", "passed", "popped")):
            return node
        name, site = ast.Name(f"__reroll_{helper}__", ast.Load()), ast.Constant(f"{self._label}:{node.lineno}")
        return ast.copy_location(
            ast.Call(ast.copy_location(name, node), [node, ast.copy_location(site, node)], []), node
        )

    def For(self, node: ast.For | ast.comprehension) -> None:
        node.iter = self._through("iterated", node.iter)

    comprehension = For

    def YieldFrom(self, node: ast.YieldFrom | ast.Starred | ast.Assign) -> None:
        node.value = self._through("iterated", node.value)

    def Starred(self, node: ast.Starred) -> None:
        if isinstance(node.ctx, ast.Load):
            self.YieldFrom(node)

    def Assign(self, node: ast.Assign) -> None:
        if all(isinstance(target, (ast.Tuple, ast.List)) for target in node.targets):
            self.YieldFrom(node)

    def AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(node.op, ast.Add):
            node.value = self._through("passed", node.value)

    def FormattedValue(self, node: ast.FormattedValue) -> None:
        node.value = self._through("passed", node.value)

    def Set(self, node: ast.Set) -> None:
        node.elts = [each if isinstance(each, ast.Constant) else self._through("entered", each) for each in node.elts]

    def SetComp(self, node: ast.SetComp) -> None:
        node.elt = self._through("entered", node.elt)

    def Call(self, node: ast.Call) -> None:
        name, helper = _name_of(node), None
        if name in _ORDERED or (name in _WITH_TIES and any(each.arg == "key" for each in node.keywords)):
            helper = "passed"
        elif name in _FILLING:
            helper = "all_entered"
        elif name == "add":
            helper = "entered"
        elif name == "hash" and isinstance(node.func, ast.Name):
            helper = "hashed"
        elif name == "pop" and isinstance(node.func, ast.Attribute) and not (node.args or node.keywords):
            node.func.value = self._through("popped", node.func.value)
        if helper:
            node.args = [self._through(helper, each) for each in node.args]
