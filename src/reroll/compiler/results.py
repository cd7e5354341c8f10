"""Hands a value from the front end to the lanes as a number, although its class may differ from lane to lane."""

from typing import Any, NamedTuple

from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value
from reroll.compiler.frontend.core.values import class_of
from reroll.compiler.frontend.operations.numbers import EXACT_IN_FLOAT
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.vectorise.lanes import Lanes

_CLASSES = (int, float, bool)


class Number(NamedTuple):
    """A value as a tagged union. Only the field that the tag selects has a meaning, and the others are zero."""

    tag: Node  # the class: its place among the fields below, or 3 for a value that is no number
    as_int: Node
    as_float: Node
    as_bool: Node

    @classmethod
    def of(cls, machine: Machine, value: Value) -> "Number":
        def parts(member: Value) -> tuple[Any, ...]:
            own = class_of(member)
            tag = _CLASSES.index(own) if own in _CLASSES else len(_CLASSES)
            return tag, *(member if each is own else each() for each in _CLASSES)

        return cls(*map(machine.graph.node, machine.spread(value, parts)))

    @property
    def node(self) -> Node | None:
        """Return the number if it has the same class in every lane, and None otherwise."""
        return self[1 + self.tag.lo] if self.tag.lo == self.tag.hi < len(_CLASSES) else None

    def joined(self, lanes: Lanes) -> Node | None:
        """Return `node`, or else a float for what is an int in some lanes and a float in the others."""
        if (self.tag.lo, self.tag.hi) != (0, 1):
            return self.node
        whole = lanes.confine(self.as_int, -EXACT_IN_FLOAT, EXACT_IN_FLOAT)
        return lanes.g.op(Op.SELECT, lanes.g.op(Op.EQ, self.tag, 0), lanes.g.op(Op.FLOAT, whole), self.as_float)
