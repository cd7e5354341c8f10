"""The IR as text, for `reroll explain --ir`."""

from collections.abc import Iterable

from reroll.compiler.ir.node import Array, Buffer, Loop, Node, reachable

_MAX_ENTRIES = 8  # of a table


def operand(node: Node) -> str:
    return _number(node.constant) if node.is_const else f"%{node.id}"


def _number(value: object) -> str:
    """Return the value as text. A large int is most likely a mask or a multiplier, and so is in hexadecimal."""
    return f"{value:#x}" if type(value) is int and abs(value) >= 2**16 else repr(value)


def line(node: Node, detail: str | None = None) -> str:
    """One node as text, such as `%7 = within %6 [0, 29] : bool`."""
    detail = _detail(node) if detail is None else detail
    parts = [f"%{node.id} =", node.op, ", ".join(map(operand, node.args)), f"[{detail}]" if detail else ""]
    extent = f" {_number(node.lo)}..{_number(node.hi)}" if node.kind in ("int", "float") else ""
    return f"{' '.join(filter(None, parts))} : {node.kind}{extent}"


def _detail(node: Node) -> str:
    detail = node.detail
    if isinstance(detail, Buffer):
        return f"buffer {detail.slot}"
    if isinstance(detail, tuple):
        return ", ".join(map(_number, detail[:_MAX_ENTRIES])) + (", ..." if len(detail) > _MAX_ENTRIES else "")
    if isinstance(detail, Loop):
        return "all lanes together" if detail.lockstep else "lane by lane"
    return "" if detail is None or isinstance(detail, Array) else str(detail)


def graph_text(outputs: Iterable[Node]) -> str:
    """The graph as text. The body of a loop is indented, and comes before the loop's own line."""
    outputs = list(outputs)
    lines = [
        "  " * (1 + (node.loop.depth if node.loop else 0))
        + line(node)
        + (f"  ; draw {node.epoch}" if node.epoch else "")
        for node in reachable(outputs)
        if not node.is_const
    ]
    return "\n".join([*lines, f"  output {', '.join(map(operand, outputs))}"])
