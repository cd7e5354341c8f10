"""Tools for making syntax trees from templates of Python source.

In a template, a name in capitals is a hole for a piece of syntax. So `expression_from("A + 1", A=x)` is the tree of a
sum whose left operand is a copy of the tree `x`. A hole that is given no piece silently stays a plain name.
Statements are not copied, so a hole for them should appear only once.
"""

import ast
import builtins
import copy
from collections.abc import Mapping, Sequence
from typing import Any

PRIME = "'"  # The name of a temporary variable ends in some of these, so that it cannot be a name of the user's.
Piece = ast.expr | Sequence[ast.stmt]  # What fills a hole: an expression, or some statements.


class Block(ast.expr):
    """An expression that runs `body`, and then gives `value`."""

    _fields = ("body", "value")
    body: list[ast.stmt]
    value: ast.expr
    original: ast.expr | None = None  # What the user wrote, for messages.


def as_written(node: ast.AST) -> str:
    """Return the node's source, with each block as the user wrote it."""

    class Restorer(ast.NodeTransformer):
        def visit_Block(self, block: Block) -> ast.AST:
            return block.original or self.visit(block.value)

        def visit_Name(self, name: ast.Name) -> ast.Name:
            return ast.Name(name.id.rstrip(PRIME), name.ctx)

    if any(isinstance(part, Block | ast.GeneratorExp) for part in ast.walk(node)):
        node = Restorer().visit(copy.deepcopy(node))
    return ast.unparse(ast.fix_missing_locations(node))


def may_have_effects(node: ast.AST) -> bool:
    """Whether evaluating the node may draw, or assign to a variable."""
    return any(isinstance(part, ast.Call | ast.NamedExpr | Block) for part in ast.walk(node))


def is_plain(node: ast.expr) -> bool:
    """Whether no draw can change the node's value, as is true of `-1` and of a local variable."""
    reads_memory = any(isinstance(part, ast.Attribute | ast.Subscript) for part in ast.walk(node))
    return not reads_memory and not may_have_effects(node)


def assigned_in(*nodes: ast.AST) -> set[str]:
    parts = (part for node in nodes for part in ast.walk(node))
    return {part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}


class Substitution(ast.NodeTransformer):
    """Replaces names by pieces of syntax. A name that stands alone as a statement may become several statements."""

    def __init__(self, pieces: Mapping[str, Piece]) -> None:
        self.pieces = pieces

    def visit_Name(self, node: ast.Name) -> ast.expr:
        piece = self.pieces.get(node.id)
        if isinstance(piece, ast.Name):
            return ast.Name(piece.id, node.ctx)
        return copy.deepcopy(piece) if isinstance(piece, ast.expr) else node

    def visit_Lambda(self, node: ast.Lambda) -> ast.Lambda:
        parameters = {parameter.arg for parameter in node.args.args}
        visible = {name: piece for name, piece in self.pieces.items() if name not in parameters}
        node.body = Substitution(visible).visit(node.body)
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.stmt]:
        piece = self.pieces.get(node.value.id) if isinstance(node.value, ast.Name) else None
        return list(piece) if isinstance(piece, Sequence) else self.generic_visit(node)


def as_sequence(iterable: object) -> object:
    """Return a constant set, dict or string as the tuple that a loop over it reads, and any other value as it is."""
    return tuple(iterable) if isinstance(iterable, set | frozenset | dict | str) else iterable


def _function(function: Any) -> ast.Constant:
    """Return a node that stands for the function itself, whatever the user's code means by its name."""
    return ast.Constant(function)


INDEX_HOLE = "<index>"  # The hole INDEX stays open under this name until a loop fills it.
# Every template may use these.
_STANDARD_PIECES: dict[str, Piece] = {
    "INDEX": ast.Name(INDEX_HOLE, ast.Load()),
    "as_sequence": _function(as_sequence),
    **{name: _function(getattr(builtins, name)) for name in "abs float int isinstance len min range".split()},
}


def statements_from(template: str, **pieces: Piece) -> list[ast.stmt]:
    module = ast.parse(template)
    Substitution(_STANDARD_PIECES | pieces).visit(module)
    return module.body


def expression_from(template: str, **pieces: Piece) -> ast.expr:
    tree = ast.parse(template, mode="eval")
    Substitution(_STANDARD_PIECES | pieces).visit(tree)
    return tree.body


def block_of(body: list[ast.stmt], value: ast.expr) -> Block:
    block = Block()
    block.body, block.value = body, value
    return block
