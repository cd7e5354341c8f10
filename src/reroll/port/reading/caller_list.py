"""The reader's layer for the list that is given to a shuffle or a pick.

Its items may be of any type, so a port can only count them, swap two or return one. This layer recognises those
uses, and refuses all others.
"""

import ast
from functools import partial, reduce
from typing import Literal, NamedTuple

from reroll.port.program import CALLER_LIST, Expression, Function, Untranslatable
from reroll.port.reading.building import ITEM_COUNT, arithmetic, as_int, const, joined, lifted, make, narrowed, select
from reroll.port.reading.sequences import OUTSIDE_THE_LIST, Items, Slice
from reroll.port.reading.statements import Statements
from reroll.port.templates import Block, as_written

_ONLY_MOVED = "it makes a new list, or does more with its list than swap two items or return one"


class Picked(NamedTuple):
    """The value of a call that returns an item of the caller's list. It may only be returned."""

    call: Expression


class CallerList(Statements):
    """Overrides the earlier layers wherever the value may be CALLER_LIST, and leaves all other values to them."""

    def evaluate(self, node: ast.expr) -> object:
        if isinstance(value := super().evaluate(node), Picked):
            raise Untranslatable(_ONLY_MOVED)
        return value

    def length(self, value: object) -> Expression:
        return self.known.sharpened(ITEM_COUNT) if value is CALLER_LIST else super().length(value)

    def items(self, value: object) -> Items:
        return super().items(_unless_caller_list(value))

    def sliced(self, value: object, bounds: Slice) -> object:
        return super().sliced(_unless_caller_list(value), bounds)

    def element(self, value: object, index: Expression) -> object:
        return super().element(_unless_caller_list(value), index)

    def _Attribute(self, node: ast.Attribute) -> object:
        if self._is_the_list(node.value):
            raise Untranslatable(_ONLY_MOVED)
        return super()._Attribute(node)

    def _is_the_list(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and self.known.names.get(node.id) is CALLER_LIST

    def _index(self, node: ast.expr, length: Expression = ITEM_COUNT) -> Expression:
        """Evaluate an index, and store it if need be. A negative one counts back from `length`. `_inside` checks it."""
        if isinstance(node, ast.Slice):
            raise Untranslatable(_ONLY_MOVED)
        index = as_int(self.number(self.evaluate(node)))
        index = index if index.op == "variable" else self.kept(index, "index")
        if index.lo >= 0:
            return index
        from_the_end = arithmetic("add", length, index)
        return self.kept(select(make("lt", index, const(0)), from_the_end, index), "index")

    def _inside(self, *indexes: Expression) -> list[Expression]:
        """Emit a check that the indexes are inside the list, since C and JavaScript make none, and return them."""
        tests = (test for x in indexes for test in (make("le", const(0), x), make("lt", x, ITEM_COUNT)))
        self.require(reduce(partial(joined, "all"), tests), OUTSIDE_THE_LIST)
        return [narrowed(index, 0, ITEM_COUNT.hi - 1) for index in indexes]

    def _Assign(self, node: ast.Assign) -> None:
        match node:
            # This matches `a, b = c, d`. It is a swap if it reads `items[i], items[j] = items[j], items[i]`.
            case ast.Assign([ast.Tuple([ast.Subscript() as a, ast.Subscript() as b])], ast.Tuple([c, d])) if (
                self._is_the_list(a.value) and self._is_the_list(b.value)
            ):
                calls = {as_written(part.func) for part in ast.walk(node) if isinstance(part, ast.Call)}
                is_swap = (as_written(a), as_written(b)) == (as_written(d), as_written(c))
                # Python evaluates each index twice, and the port once, so an index must not draw.
                if not is_swap or calls - {"len"} or any(isinstance(part, Block) for part in ast.walk(node)):
                    raise Untranslatable(_ONLY_MOVED)
                self.function.swaps = True
                self.emit("swap", *self._inside(self._index(a.slice), self._index(b.slice)))
            case _:
                super()._Assign(node)

    def result_of(self, callee: Function, passed: tuple[Expression, ...]) -> object:
        self.function.swaps |= callee.swaps
        if callee.gives == "item":
            # As in the base method, a call that gives no number poses as a bool, which is never read.
            return Picked(Expression("call", passed, callee, "bool", False, True))
        result = super().result_of(callee, passed)
        return CALLER_LIST if callee.gives == "list" else result

    def _Return(self, node: ast.Return) -> bool:
        if not self.function.takes_list:
            return super()._Return(node)
        match node.value:
            case ast.IfExp(test, yes, no):
                return self.branch(self.test(test), [ast.Return(yes)], [ast.Return(no)])
            case ast.Subscript(items, index) if self._is_the_list(items):
                self.require(make("lt", const(0), self.length(CALLER_LIST)), "the list is empty")
                self._give("item", "return item", *self._inside(self._index(index)))
            # This matches `(*items, None)[index]`, which is one longer than the list.
            case ast.Subscript(ast.Tuple([ast.Starred(items), ast.Constant(None)]), index) if self._is_the_list(items):
                self._give_item_or_none(self._index(index, arithmetic("add", ITEM_COUNT, const(1))))
            case ast.Call() as call:
                self.give(self._Call(call))
            case other:
                self.give(self.evaluate(other) if other else None)
        return False

    def _give_item_or_none(self, index: Expression) -> None:
        """Emit the return of `(*items, None)[index]`, by which an engine allows an index just past the end."""
        known = self.known
        with self.aside(known) as past_the_end:
            self._give("item", "return none")
        self.known = known
        self.emit("if", make("eq", index, ITEM_COUNT), blocks=(past_the_end, []))
        self._give("item", "return item", *self._inside(index))

    def give(self, value: object) -> None:
        """Emit a return. A function that returns an item may also return None or 0, where it has no item to give."""
        value = lifted(value)
        if isinstance(value, Picked):
            self._give("item", "return picked", value.call)
        elif value is CALLER_LIST:
            self._give("list", "return")
        elif self.function.gives == "item" and value in (None, const(0)):
            self._give("item", "return none" if value is None else "return zero")
        elif self.function.gives and value is not None:
            raise Untranslatable(f"it returns its {self.function.gives} only sometimes")
        else:
            super().give(value)

    def _give(self, what: Literal["item", "list"], op: str, *args: Expression) -> None:
        """Emit a return of an item or of the list, and note which of the two the function gives."""
        function = self.function
        self.has_returned = True
        if not function.gives:
            function.gives, function.result = what, None
            self.translation.read_again()  # An earlier `return 0` was taken for a number.
        if function.gives != what:
            raise Untranslatable("it returns an item only sometimes")
        self.emit(op, *args)


def _unless_caller_list(value: object) -> object:
    """Return the value, or refuse it if it is the caller's list."""
    if value is CALLER_LIST:
        raise Untranslatable(_ONLY_MOVED)
    return value
