"""The reader's layer for statements. `run` calls the method that is named after a node's class, such as `_If`.

Such a method returns False if the next statement cannot be reached. None means the same as True.
"""

import ast
import math

from reroll.port.program import GENERATOR, Expression, ListArgument, Statement, Untranslatable, Variable
from reroll.port.reading.building import EXACT, as_float, as_int, const, lifted, negated, read
from reroll.port.reading.expressions import Expressions, quoted
from reroll.port.reading.scope import Known, merged
from reroll.port.reading.sequences import Items
from reroll.port.rewriting import rewritten
from reroll.port.templates import PRIME, Block, as_written, assigned_in, is_plain, may_have_effects


class Statements(Expressions):
    """Reads a function's statements, apart from its loops, which `loops.Reader` adds."""

    def read_function(self) -> None:
        """Read the whole function, and store its body."""
        function = self.function
        self._bind_parameters()
        if function.is_checked:
            self._check_parameters()
        goes_on = self.run(rewritten(function.source))
        if goes_on and (function.result or function.gives == "item"):
            raise Untranslatable("it returns a value only sometimes")
        if not goes_on and not self.has_returned:  # If it ends in a `fail`, that one's message is the reason.
            raise Untranslatable(self.block[-1].detail or "it never returns")
        function.body = self.block

    def _bind_parameters(self) -> None:
        """Enter each parameter in `known`, with the range or the length that its callers give it."""
        for name, value in self.function.arguments.items():
            if isinstance(value, ListArgument) and isinstance(value.length, Variable):
                self.known.lengths[value.array] = read(value.length)
                value = value.array
            elif isinstance(value, Variable) and value.given:
                self.variables[name, value.kind] = value
                self.known.ranges[read(value)] = value.given
            self.known.names[name] = value

    def _check_parameters(self) -> None:
        """Emit a check that each whole parameter is in the range for which the function was translated."""
        for parameter in self.function.parameters:
            if parameter.kind == "int" and parameter.given:
                lo, hi = parameter.given
                if lo <= -(2**31) and hi >= 2**31 - 1:  # The parameter's type allows no more than this.
                    continue
                # With the parameter's own range, the check would be folded away.
                unchecked = Expression("variable", (), parameter, "int", lo - 1, hi + 1)
                self.require_within(unchecked, (lo, hi), f"{parameter.name} must be from {lo} to {hi}")

    def run(self, nodes: list[ast.stmt]) -> bool:
        """Read statements, and return whether their end can be reached."""
        for node in _with_masks_joined(nodes):
            method = getattr(self, f"_{type(node).__name__}", None)
            if method is None:
                raise Untranslatable(f"it uses {quoted(node)}")
            self.line = getattr(node, "lineno", 0)
            if method(node) is False:
                return False
        return True

    def _Block(self, node: Block) -> object:
        """Run the statements that `rewriting` has put inside an expression, and return that expression's value."""
        line = self.line
        self.run(node.body)  # If the statements always fail, the value is still read, but is never used.
        value = self.evaluate(node.value)
        self.line = line
        # The names that `rewriting` has made up end in PRIME, and are not needed after their block.
        temporaries = {name for name in assigned_in(node) if name.endswith(PRIME)}
        self.known.names = {name: each for name, each in self.known.names.items() if name not in temporaries}
        return value

    def _Pass(self, node: ast.Pass) -> None:
        pass

    def _Expr(self, node: ast.Expr) -> None:
        value = self.evaluate(node.value)
        if isinstance(value, Expression) and value.op == "call":
            self.emit("do", value)
        elif isinstance(value, Expression):
            self.kept(value)  # The value is dropped, but any draws inside it must still be made.

    def _Assign(self, node: ast.Assign) -> None:
        if pairs := _independent_pairs(node):
            for target, source in pairs:
                self.bind(target, self.evaluate(source))
            return
        targets, value = node.targets, self.evaluate(node.value)
        if len(targets) > 1 and isinstance(value, Items):
            value = self.array(value, "items")  # In `a = b = [0, 0]`, both names mean one list.
        elif len(targets) > 1 and isinstance(value, Expression) and not value.is_const:
            # In `self.s = x = value`, x can hold the value for the other targets, unless they use its old value.
            names = [target for target in targets if isinstance(target, ast.Name)]
            others = [target for target in targets if target not in names]
            if len(names) == 1 and not any(names[0].id in _names_in(other) for other in others):
                self.bind(names[0], value)
                targets, value = others, self.evaluate(names[0])
            else:
                value = self.kept(value)
        for target in targets:
            self.bind(target, value)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.bind(node.target, self.evaluate(node.value))

    def _AugAssign(self, node: ast.AugAssign) -> None:
        if may_have_effects(node.target):
            raise Untranslatable(f"it has a call in {quoted(node.target)}; put that in a variable first")
        self.bind(node.target, self.number(self.evaluate(ast.BinOp(node.target, node.op, node.value))))

    def bind(self, target: ast.expr, value: object) -> None:
        """Assign a value to a name, a field, an element or a tuple of those."""
        if isinstance(target, ast.Tuple | ast.List):
            if not any(isinstance(each, ast.Starred) for each in target.elts):
                value = self.of_length(value, len(target.elts))
            self._unpack(target.elts, self.singles(value))
        elif isinstance(target, ast.Name):
            self._bind_name(target.id, value)
        elif isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Slice):
            if isinstance(value, Expression) and (may_have_effects(target) or _may_move_index(value, target)):
                value = self.kept(value)  # Python computes the value before the index.
            place = self.evaluate(target)
            if not isinstance(place, Expression) or place.op != "load":
                raise Untranslatable("it changes a list that is not part of the state")
            self.store(place, self.number(value))
        elif isinstance(target, ast.Attribute) and self.evaluate(target.value) is GENERATOR:
            self._set_field(target.attr, value)
        else:
            raise Untranslatable(f"it assigns to {quoted(target)}")

    def _bind_name(self, name: str, value: object) -> None:
        """Make a local name stand for the value. A number is assigned to a variable, and a new sequence is stored."""
        value = lifted(value)
        if isinstance(value, Items):
            value = self.array(value, name)
        elif isinstance(value, Expression):
            if (name, value.kind) not in self.variables:
                label = name.rstrip(PRIME)
                if any(name == other for other, _ in self.variables):  # The name has held another kind of number.
                    label += "_real" if value.kind == "float" else "_whole"
                self.variables[name, value.kind] = Variable(label, value.kind)
            variable = self.variables[name, value.kind]
            self.assign(variable, value)
            value = variable
        self.translation.name_table(value, name)
        self.known.names[name] = value

    def _unpack(self, targets: list[ast.expr], values: list[object]) -> None:
        """Assign several targets. A value goes into a temporary only if an earlier target could change it."""
        targets, values = _with_star_gathered(targets, values)
        if len(targets) != len(values):
            raise Untranslatable("it unpacks into the wrong number of names")
        changed: set[str] = set()  # The names and fields that the earlier targets assign.
        stores_elements = False
        for place, (target, value) in enumerate(zip(targets, values, strict=True)):
            stores_elements |= any(isinstance(part, ast.Subscript) for part in ast.walk(target))
            if isinstance(value, Expression) and changed & self.names_read_by(value):
                values[place] = self.kept(value, f"new_{_last_name(target) or 'item'}")
            elif isinstance(value, Expression) and stores_elements:
                values[place] = self.kept(value)
            elif isinstance(value, Variable) and value.role == "field" and value.name in changed:
                values[place] = self.array(self.items(value), f"old_{value.name}")
            elif place > 0:
                values[place] = self.frozen(value)
            changed |= {_last_name(part) for part in ast.walk(target)}
        for target, value in zip(targets, values, strict=True):
            self.bind(target, value)

    def names_read_by(self, value: Expression) -> set[str]:
        """Return the source's names for the fields and local variables that an expression reads."""
        variables = value.variables
        names = {name for (name, _), variable in self.variables.items() if variable in variables}
        return names | {variable.name for variable in variables}

    def _set_field(self, name: str, value: object) -> None:
        """Emit `self.name = value`. A list is copied into the field's array, whose length cannot change."""
        field = self.translation.fields.get(name)
        if field is None:  # `seed` may set an attribute that is the same for every seed.
            if not (isinstance(value, Expression) and value == const(getattr(self.translation.sample, name, math.nan))):
                raise Untranslatable(f"it sets `{name}`, which is not a field of the state")
            return
        self.function.uses_state = True
        if field.length is None:
            self.store(read(field), self.number(math.nan if value is None and field.is_optional else value))
        elif value is not field:
            items = self.items(self.of_length(value, field.length))
            if items.size != field.length:
                raise Untranslatable(f"it changes the length of `{name}`")
            self.copy(field, items)
            self.note_replaced(field)
            if isinstance(value, Variable):
                self.forget_names_of(value)

    def _If(self, node: ast.If) -> bool:
        return self.branch(self.test(node.test), node.body, node.orelse)

    def branch(self, test: Expression, yes: list[ast.stmt], no: list[ast.stmt]) -> bool:
        """Read an `if`, and return whether the statement after it can be reached."""
        if test.is_const:
            return self.run(yes if test.detail else no)
        before = self.known
        blocks, ends = [], []
        for nodes, holds in ((yes, test), (no, negated(test))):
            with self.aside(before, holds) as block:
                goes_on = self.run(nodes)
            ends.append(self.known if goes_on else None)
            blocks.append(block)
        # `merged` drops a name whose kind differs between the branches, so each branch first widens its own.
        for side, other in ((0, 1), (1, 0)):
            if end := ends[side]:
                blocks[side] += self.promotions(end, ends[other])
                ends[side] = self.known
        self.emit("if", test, blocks=tuple(blocks))
        self.known = merged(ends) or before
        return any(ends)

    def promotions(self, path: Known, other: Known | None) -> list[Statement]:
        """Return statements that convert each name on one path to the wider kind that it has on the other path.

        That lets `total = 0` be followed by `total += self.random()` in a loop. Afterwards `known` is the first path's.
        """
        with self.aside(path) as block:
            for name, mine in path.names.items():
                theirs = other.names.get(name) if other else None
                value = self.known.sharpened(read(mine)) if isinstance(mine, Variable) else lifted(mine)
                if not isinstance(theirs, Variable) or theirs.length is not None:
                    continue
                if not isinstance(value, Expression) or value.op == "array" or value.kind in (theirs.kind, "float"):
                    continue
                if theirs.kind == "int":
                    self._bind_name(name, as_int(value))
                elif theirs.kind == "float" and value.within(*EXACT):
                    self._bind_name(name, as_float(value))
        return block

    def _Raise(self, node: ast.Raise) -> bool:
        """Emit a failure, whose message is made of the strings in the statement."""
        texts = (
            part.value for part in ast.walk(node) if isinstance(part, ast.Constant) and isinstance(part.value, str)
        )
        self.emit("fail", detail="...".join(texts) or as_written(node))
        return False

    def _Assert(self, node: ast.Assert) -> None:
        self.require(self.test(node.test), as_written(node))

    def _Return(self, node: ast.Return) -> bool:
        self.give(self.evaluate(node.value) if node.value else None)
        return False

    def give(self, value: object) -> None:
        """Emit the return of a value. A sequence is copied into the array that the caller passed for it."""
        function = self.function
        self.has_returned = True
        if value is None:
            self.emit("return")
            return
        # A length of None means a number, here and in `result`. The first `return` that is read decides which it is.
        length = None if isinstance(value, Expression) else self.length(value).hi
        kind = value.kind if isinstance(value, Expression) else "int"
        if function.result is None:
            function.result = Variable("out", kind, "result", length=length)
        result = function.result
        if (result.length is None) != (length is None):
            raise Untranslatable("it returns a list only sometimes")
        if isinstance(value, Expression):
            self.translation.grow(result, value)
            result.values.append(value)
            if result.kind != "bool":
                value = as_float(value) if result.kind == "float" else as_int(value)
            self.emit("return", value)
        else:
            self._give_list(result, value)

    def _give_list(self, result: Variable, value: object) -> None:
        """Emit the return of a sequence, together with its length if that varies."""
        if isinstance(value, Variable) and value.role == "field":
            raise Untranslatable("it returns a list of the state's")
        function, length = self.function, self.length(value)
        always_fills_result = length.lo == length.hi == result.length
        if not function.result_length and not always_fills_result:
            function.result_length = Variable("out_length", "int", "result", length=1)
            function.parameters.append(function.result_length)
            self.translation.read_again()
        if length.hi > result.length:
            result.length = length.hi
            self.translation.read_again()
        if length.lo == length.hi:
            if len({self.number(each).kind == "float" for each in self.singles(value)}) > 1:
                raise Untranslatable("it returns whole numbers and reals together")
            self.copy(result, self.items(value))
        else:
            source = self.array(value, "items")
            self.counted(length, lambda index: self.store(read(result, index), read(source, index)))
        if function.result_length:
            self.store(read(function.result_length, const(0)), length)
        self.emit("return")


def _with_star_gathered(targets: list[ast.expr], values: list[object]) -> tuple[list[ast.expr], list[object]]:
    """Make the starred name in `first, *rest = values` a plain one, whose value is a list of the spare values."""
    for place, target in enumerate(targets):
        end = place + len(values) - (len(targets) - 1)
        if isinstance(target, ast.Starred) and end >= place:
            rest = Items(tuple(values[place:end]), is_list=True)
            return [*targets[:place], target.value, *targets[place + 1 :]], [*values[:place], rest, *values[end:]]
    return targets, values


def _may_move_index(value: Expression, target: ast.Subscript) -> bool:
    """Whether computing the value may change which element is meant, as in `items[self.i] = self.draw()`."""
    return value.acts and not is_plain(target.slice)


def _names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _last_name(node: ast.AST) -> str:
    """Return "x" for `x` and for `self.x`, and "" for any other node."""
    if isinstance(node, ast.Name):
        return node.id
    return node.attr if isinstance(node, ast.Attribute) else ""


def _independent_pairs(node: ast.Assign) -> list[tuple[ast.expr, ast.expr]]:
    """Return the targets and values of `a, b = x, y` if it means the same as `a = x` and then `b = y`."""
    match node:
        case ast.Assign([ast.Tuple(targets) as left], ast.Tuple(values) as right) if len(targets) == len(values):
            are_names = all(isinstance(target, ast.Name) for target in targets)
            is_starred = any(isinstance(value, ast.Starred) for value in values)
            if are_names and not is_starred and not _names_in(left) & _names_in(right):
                return list(zip(targets, values, strict=True))
    return []


def _with_masks_joined(nodes: list[ast.stmt]) -> list[ast.stmt]:
    """Join `self.x *= 5` and a following `self.x &= 255` into one statement, so that the field stays in its range."""
    joined: list[ast.stmt] = []
    for node in nodes:
        if joined and (both := _masked_assignment(joined[-1], node)):
            joined[-1] = both
        else:
            joined.append(node)
    return joined


def _masked_assignment(first: ast.stmt, second: ast.stmt) -> ast.Assign | None:
    """Return one statement for both, if the first assigns a field or an element, and the second only masks that."""
    if not (isinstance(second, ast.AugAssign) and isinstance(second.op, ast.BitAnd | ast.Mod)):
        return None
    if isinstance(first, ast.AugAssign):
        first = ast.Assign([first.target], ast.BinOp(first.target, first.op, first.value), lineno=first.lineno)
    target, mask = second.target, second.value
    if not isinstance(first, ast.Assign) or list(map(as_written, first.targets)) != [as_written(target)]:
        return None
    if isinstance(target, ast.Name) or may_have_effects(second):
        return None
    # The mask and the index are evaluated earlier than before, so they must not depend on the first statement.
    moved = list(ast.walk(mask))
    if isinstance(target, ast.Subscript):
        moved += ast.walk(target.slice)
        if may_have_effects(first) and (not is_plain(target.slice) or _names_in(target) & assigned_in(first)):
            return None
        if any(isinstance(part, ast.Subscript) for part in moved):
            return None
    elif _last_name(target) in map(_last_name, moved):
        return None
    return ast.Assign(first.targets, ast.BinOp(first.value, second.op, mask), lineno=first.lineno)
