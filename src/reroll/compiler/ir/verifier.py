"""The rules that every node obeys. A broken one is a fault in the compiler."""

from collections.abc import Iterable

from reroll.compiler.ir import ops
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.printer import line

# The kinds of each operation's arguments, and after the colon of its result. A is any kind, the same throughout.
_FORMS = {
    **dict.fromkeys(["add", "sub", "mul", "min", "max"], "ii:i ff:f"),
    **dict.fromkeys(["div", "mod", "shl", "shr"], "ii:i"),
    **dict.fromkeys(["and", "or", "xor"], "ii:i bb:b"),
    **dict.fromkeys(["lt", "le", "eq"], "ii:b ff:b"),
    **dict.fromkeys(["bit_length", "bit_count", "fetch"], "i:i"),
    **dict.fromkeys(["fdiv", "copysign"], "ff:f"),
    **dict.fromkeys(["neg", "sqrt", "f32", "nearest", "whole_part", "fraction", "clamp"], "f:f"),
    **dict.fromkeys([*ops.TO_INT, "pattern", "pattern32"], "f:i"),
    **dict.fromkeys(["float", "from_pattern", "from_pattern32"], "i:f"),
    **dict.fromkeys(["not", "retry"], "b:b"),
    **dict.fromkeys(["const", "array"], ":A"),
    "abs": "i:i f:f",
    "flag": "b:i",
    "within": "i:b f:b",
    "select": "bAA:A",
    "table": "i:A",
    "libm": "f:f ff:f",
    "input": ":i",
}
_OF_LANES = {"phi": "AA:A", "result": "Ab:A", "loop": "bbbb:b", "load": "Ai:A", "store": "AiAb:A"}


class Malformed(Exception):
    def __init__(self, node: Node, problem: str) -> None:
        super().__init__(f"{line(node, '')}: {problem}")


def verify_node(node: Node, more_forms: dict[str, str]) -> None:
    forms = more_forms.get(node.op) or _FORMS.get(node.op, "")
    form = "".join(arg.kind[0] for arg in node.args) + ":" + node.kind[0]
    if not any(form == each.replace("A", kind) for each in forms.split() for kind in "ifbp"):
        raise Malformed(node, f"its kinds are {form}")
    if not node.lo <= node.hi:
        raise Malformed(node, "its range is empty")
    if any(arg.id >= node.id for arg in node.args[: 1 if node.op == "phi" else None]):
        raise Malformed(node, "an argument comes after it")
    if node.op in ops.MEANING and node.kind == "int" and node.op != "table":
        lo, hi = ops.range_of(node.op, node.kind, node.args, node.detail)
        if lo < node.lo or hi > node.hi:
            raise Malformed(node, "its arguments can take it out of its range")
    if node.op == "table" and not 0 <= node.args[0].lo <= node.args[0].hi < len(node.detail):
        raise Malformed(node, "its index can leave the table")
    if node.op in ("shl", "shr") and node.args[1].lo < 0:
        raise Malformed(node, "its count can be negative")
    if node.op == "phi" and not all(node.lo <= arg.lo and arg.hi <= node.hi for arg in node.args[:1]):
        raise Malformed(node, "its first value can leave its range")


def verify_graph(outputs: Iterable[Node]) -> None:
    for node in reachable(outputs):
        verify_node(node, _OF_LANES)
