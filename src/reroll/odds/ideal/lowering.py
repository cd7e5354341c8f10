"""Rewrites a function's statements into simpler ones that do the same, so that it can pause in more places.

A `for` keeps its items and its index in two variables. `a() + b()` keeps `a()` in one, and `sum(... for ...)` becomes a
loop. The new code calls the methods of `walk.Stepper`, which it knows as `_odds`. The trees that are given are changed
in place, so pass a copy.
"""

import ast
from collections.abc import Callable

from reroll.odds.ideal.trees import nodes_of, statements

PREFIX = "_odds"

# What each of these built-ins needs to keep of the items so far: how that starts, and how it takes in one more.
_FOLDS = {
    "sum": ("0", "KEPT += _odds.summand(ITEM)"),
    "sorted": ("[]", "KEPT = _odds.in_order([*KEPT, ITEM])"),
    "max": ("[]", "KEPT = [max([*KEPT, ITEM])]"),
    "min": ("[]", "KEPT = [min([*KEPT, ITEM])]"),
}

# IS_NEW is true if SOURCE is a call. See `loops.items_of`. The loop's own body follows these lines.
_FOR = """
ITEMS = _odds.items(SOURCE, IS_NEW)
INDEX = 0
while _odds.has_item(ITEMS, INDEX):
    TARGET = ITEMS[INDEX]
    INDEX += 1
"""


class Lowering:
    def __init__(self, is_built_in: Callable[[str], bool]) -> None:
        self._is_built_in = is_built_in
        self.variables: list[str] = []  # the names of the variables that it has added

    def _new_variable(self) -> str:
        self.variables.append(f"{PREFIX}_{len(self.variables)}")
        return self.variables[-1]

    def built_in_called(self, tree: ast.AST) -> str | None:
        """Return the name of the built-in function that this node calls, if it is such a call."""
        match tree:
            case ast.Call(ast.Name(name)) if self._is_built_in(name):
                return name
        return None

    def may_be_a_draw(self, node: ast.AST) -> bool:
        """A guess, which decides only where a pause is worth trying."""
        return isinstance(node, ast.Call) and not self.built_in_called(node) and not _is_ours(node)

    def _may_draw(self, tree: ast.AST) -> bool:
        return any(map(self.may_be_a_draw, nodes_of(tree)))

    def block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        lowered: list[ast.stmt] = []
        for statement in body:
            self._statement(statement, lowered)
        return lowered

    def _statement(self, statement: ast.stmt, out: list[ast.stmt]) -> None:
        """Append the lowered form of a statement to `out`."""
        match statement:
            case ast.For():
                out += self._for(statement)
                return
            case ast.If():
                statement.test = self._whole_expression(statement.test, out)
            case ast.Assign() | ast.Return() | ast.Expr() | ast.AugAssign(ast.Name()) if statement.value:
                statement.value = self._whole_expression(statement.value, out)
        if isinstance(statement, ast.If | ast.While):
            statement.body, statement.orelse = self.block(statement.body), self.block(statement.orelse)
        out.append(statement)

    def _for(self, statement: ast.For) -> list[ast.stmt]:
        source = statement.iter
        is_new = ast.copy_location(ast.Constant(isinstance(source, ast.Call)), source)
        items, index = self._new_variable(), self._new_variable()
        *start, loop = statements(
            _FOR, source, SOURCE=source, IS_NEW=is_new, TARGET=statement.target, ITEMS=items, INDEX=index
        )
        assert isinstance(loop, ast.While)
        loop.body += self.block(statement.body)
        loop.orelse = self.block(statement.orelse)
        return [*start, loop]

    def _whole_expression(self, tree: ast.expr, out: list[ast.stmt]) -> ast.expr:
        """Lower an expression, unless it binds names, whose scope moving its parts could change."""
        binds_names = any(isinstance(node, ast.NamedExpr | ast.Lambda) for node in nodes_of(tree))
        return tree if binds_names else self._expression(tree, out)

    def _expression(self, tree: ast.expr, out: list[ast.stmt]) -> ast.expr:
        """Append statements to `out` that work out the operands before the last one that may draw. Return the rest."""
        if isinstance(tree, ast.Call) and self._is_fold(tree):
            return self._fold(tree, out)
        operands = self._operands(tree)
        drawing = [index for index, operand in enumerate(operands) if self._may_draw(operand)]
        if not drawing:
            return tree
        for index, operand in enumerate(operands[: drawing[-1] + 1]):
            operands[index] = self._expression(operand, out)
            if index < drawing[-1]:
                name = self._new_variable()
                out += statements("KEPT = VALUE", operand, KEPT=name, VALUE=operands[index])
                operands[index] = ast.copy_location(ast.Name(name, ast.Load()), operand)
        # These cases put back what those of `_operands` take out. Keep the two in step.
        match tree:
            case ast.BinOp():
                tree.left, tree.right = operands
            case ast.Compare():
                tree.left, *tree.comparators = operands
            case ast.Subscript():
                (tree.value,) = operands
            case ast.Tuple():
                tree.elts = operands
            case ast.Call():
                tree.args = operands
        return tree

    def _operands(self, tree: ast.expr) -> list[ast.expr]:
        """The parts that Python always works out first, in their order."""
        operands: list[ast.expr] = []
        match tree:
            case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]):
                operands = [left, right]
            case ast.Subscript(value):
                operands = [value]
            case ast.Tuple(parts):
                operands = list(parts)
            case ast.Call(_, arguments) if self.built_in_called(tree):
                operands = list(arguments)
        return [] if any(isinstance(operand, ast.Starred) for operand in operands) else operands

    def _is_fold(self, tree: ast.expr) -> bool:
        """Whether this is `sum`, `sorted`, `max` or `min` of a comprehension that may draw."""
        match tree:
            case ast.Call(_, [ast.GeneratorExp() | ast.ListComp() as items], keywords):
                name = self.built_in_called(tree)
                is_simple = not keywords or (name == "sorted" and list(map(ast.unparse, keywords)) == ["reverse=True"])
                return name in _FOLDS and is_simple and self._may_draw(items)
        return False

    def _fold(self, call: ast.Call, out: list[ast.stmt]) -> ast.expr:
        """Append a loop to `out` that does the comprehension's work, and return the expression that finishes it.

        `max(roll() for _ in range(3))` becomes `max(kept)`, after:

            kept = []
            for _ in range(3):
                item = roll()
                kept = [max([*kept, item])]
        """
        items, name, kept = call.args[0], self.built_in_called(call), self._new_variable()
        assert name and isinstance(items, ast.GeneratorExp | ast.ListComp)
        # The comprehension's variables become the function's, under new names. Its first iterable lies outside their
        # scope, so that is detached while they are renamed.
        outermost = items.generators[0].iter
        items.generators[0].iter = ast.Constant(None)
        targets = [node for clause in items.generators for node in nodes_of(clause.target)]
        own = {node.id: self._new_variable() for node in targets if isinstance(node, ast.Name) and _is_stored(node)}
        for node in nodes_of(items):
            if isinstance(node, ast.Name):
                node.id = own.get(node.id, node.id)
        items.generators[0].iter = outermost
        start, step = _FOLDS[name]
        item = self._new_variable()
        body = statements(f"ITEM = VALUE\n{step}", call, KEPT=kept, ITEM=item, VALUE=items.elt)
        for clause in reversed(items.generators):
            for test in reversed(clause.ifs):
                body = [ast.copy_location(ast.If(test, body, []), call)]
            body = [ast.copy_location(ast.For(clause.target, clause.iter, body, []), call)]
        out += statements(f"KEPT = {start}", call, KEPT=kept) + self.block(body)
        call.args = [ast.copy_location(ast.Name(kept, ast.Load()), call)]
        return call.args[0] if name == "sum" else call


def _is_stored(name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Store)


def _is_ours(call: ast.Call) -> bool:
    owner = call.func.value if isinstance(call.func, ast.Attribute) else None
    return isinstance(owner, ast.Name) and owner.id == PREFIX
