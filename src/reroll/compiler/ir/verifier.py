"""The rules that every node obeys. A broken one is a fault in the compiler."""

from collections.abc import Iterable
from types import FunctionType, NoneType, UnionType

from reroll.compiler.ir import ops
from reroll.compiler.ir.blocks import Access, Call, Cause, Hint, ItemNote, Region, Seeder
from reroll.compiler.ir.heap import Site
from reroll.compiler.ir.node import Array, Buffer, Loop, Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.printer import line

# The class of each operation's detail. Any other has none.
DETAILS: dict[Op, type | UnionType] = {
    Op.CONST: int | float,
    Op.INPUT: str | int | None,
    Op.FETCH: Buffer,
    **dict.fromkeys([Op.TABLE, Op.WITHIN, Op.CLAMP], tuple),
    Op.LIBM: str,
    **dict.fromkeys([Op.LOAD, Op.STORE], Array | Access),
    **dict.fromkeys([Op.PHI, Op.RESULT], Array | None),
    Op.LOOP: Loop,
    Op.ARRAY: Array,
    Op.PART: int,
    Op.NARROW: str | None,
    **dict.fromkeys([Op.ADVANCE, Op.ALLOCATE, Op.ZERO, Op.COPY, Op.GROW], Region),
    Op.STATIC: bytes,
    Op.SEEDED: Seeder,
    Op.HINT: Hint,
    Op.CALL: Call,
    Op.GUARD: Cause,
    Op.ROUNDS: Site,
    Op.ITEM_NOTE: ItemNote,
    Op.DEFERRED: FunctionType,
}


class Malformed(Exception):
    def __init__(self, node: Node, problem: str) -> None:
        super().__init__(f"{line(node, '')}: {problem}")


def verify_node(node: Node) -> None:
    """Raise Malformed if the node breaks a rule of its operation."""
    form = "".join(arg.kind[0] for arg in node.args) + ":" + node.kind[0]  # spelled as in `Op`, such as "ii:b"
    forms = Op(node.op).forms.split()
    if forms and not any(form == each.replace("A", kind) for each in forms for kind in "ifbp"):
        raise Malformed(node, f"its kinds are {form}")
    if not issubclass(type(node.detail), DETAILS.get(node.op, NoneType)):
        raise Malformed(node, f"its detail is a {type(node.detail).__name__}")
    if not node.lo <= node.hi:
        raise Malformed(node, "its range is empty")
    earlier = node.args[:1] if node.op == Op.PHI else node.args  # a phi's next value is made after the phi
    if any(arg.id >= node.id for arg in earlier):
        raise Malformed(node, "an argument comes after it")
    if node.op in ops.MEANING and node.kind == "int" and node.op != Op.TABLE:
        lo, hi = ops.range_of(node.op, node.kind, node.args, node.detail)
        if lo < node.lo or hi > node.hi:
            raise Malformed(node, "its arguments can take it out of its range")
    if node.op == Op.TABLE and not 0 <= node.args[0].lo <= node.args[0].hi < len(node.entries):
        raise Malformed(node, "its index can leave the table")
    if node.op in (Op.SHL, Op.SHR) and node.args[1].lo < 0:
        raise Malformed(node, "its count can be negative")
    if node.op == Op.PHI and not all(node.lo <= arg.lo and arg.hi <= node.hi for arg in node.args[:1]):
        raise Malformed(node, "its first value can leave its range")


def verify_graph(outputs: Iterable[Node]) -> None:
    for node in reachable(outputs):
        verify_node(node)
