"""A graph compiled into a loop over many lanes."""

import ctypes

from reroll.codegen.body import Body, Shape, lane_numbers
from reroll.codegen.instructions import Type, Value, Writer, constant
from reroll.codegen.machine_code import MachineCode
from reroll.ir.node import Node

BLOCK = 4096  # the most lanes in one call
LARGEST_GROUP = 64

_POINTER, _INT = ctypes.c_void_p, ctypes.c_uint64
SIGNATURE = ctypes.CFUNCTYPE(None, _POINTER, _INT, _INT, _POINTER, _POINTER, _POINTER, _POINTER)
_I64 = Type("i64", 1)


class Kernel(MachineCode):
    """`call(offsets, count, base, out, buffers, scratch, stop)` computes the outputs for `count` lanes.

    Lane i's input "lane" is `base + offsets[i]`, from 16-bit offsets; "place" is its place in its group.
     Output r goes to `out[r * BLOCK + i]`, in
    `bits` bits. Lanes are done in whole groups, so the offsets must be padded. A `dense` kernel takes
    `offsets[i]` to be i, and so reads its buffers in whole vectors. A byte at `stop` ends the call early.
    """

    def __init__(
        self,
        outputs: list[Node],
        bits: int,
        shape: Shape,
        dense: bool = False,
        quickly: bool = False,
        keep: Node | None = None,  # an array that the caller will read from scratch memory, at `kept_at`
    ) -> None:
        w = Writer()
        body = Body(w, [(node, bits) for node in (*outputs, keep) if node], shape)
        self.scratch_bytes, self.kept_at = body.scratch_bytes, body.arrays[keep.detail].start if keep else 0
        position = Value(_I64, "%position")
        body.fill_arrays()
        w.lines.append("br label %group")
        w.begin("group")
        w.lines.append("%position = phi i64 [0, %entry], [%following, %stored]")
        for node in body.nodes:
            if node.op == "input" and node.detail == "place":
                numbers = lane_numbers(body.type_of(node))
                body.values[node] = [w.binary("add", numbers, v * shape.lanes) for v in range(shape.vectors)]
                body.consecutive[node] = constant(_I64, 0)
            elif node.op == "input":
                body.values[node] = [_input(w, body.type_of(node), shape, v, dense) for v in range(shape.vectors)]
                if dense:
                    body.consecutive[node] = w.binary("add", position, Value(_I64, "%base"))
        body.write()
        for row, node in enumerate(outputs):
            vectors = [body.get(node, v, shape.lanes, max(bits, 32)) for v in range(shape.vectors)]
            _store_row(w, vectors, bits, w.address("%out", f"i{bits}", w.binary("add", position, row * BLOCK)))
        has_loops = any(node.op == "loop" for node in body.nodes)
        text = _FRAME.format(
            globals="\n".join(w.globals),
            body="\n".join(w.lines),
            group=shape.size,
            stopped="load volatile i8, ptr %stop" if has_loops else "add i8 0, 0",
        )
        super().__init__(text, SIGNATURE, "quick" if quickly else "thorough" if shape.branches else "usual")


def _input(w: Writer, type_: Type, shape: Shape, vector: int, dense: bool) -> Value:
    first = w.binary("add", Value(_I64, "%position"), vector * shape.lanes)
    base = w.splat(w.resize(Value(_I64, "%base"), type_.bits), type_.lanes)
    if dense:
        offsets = w.binary("add", w.splat(w.resize(first, type_.bits), type_.lanes), lane_numbers(type_))
    else:
        offsets = w.resize(w.load(type_.of(16), w.address("%offsets", "i16", first)), type_.bits)
    return w.binary("add", base, offsets)


def _store_row(w: Writer, vectors: list[Value], bits: int, address: str) -> None:
    # Joining the vectors first lets them narrow together, in a few instructions.
    while len(vectors) > 1 and vectors[0].type.lanes > 1:
        joined = Type(vectors[0].type.element, 2 * vectors[0].type.lanes)
        order = lane_numbers(joined.of(32))
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [w.emit(joined, f"shufflevector {a}, {b}, {order}") for a, b in pairs]
    for i, vector in enumerate(vectors):
        w.store(w.resize(vector, bits), w.address(address, f"i{bits}", i))


_FRAME = """
{globals}
define void @main(ptr noalias %offsets, i64 %count, i64 %base, ptr %out, ptr noalias %buffers,
                  ptr noalias %scratch, ptr %stop) nounwind "no-builtins" "min-legal-vector-width"="512" {{
entry:
{body}
br label %stored
stored:
%following = add i64 %position, {group}
%stopped = {stopped}
%running = icmp eq i8 %stopped, 0
%more = icmp ult i64 %following, %count
%again = and i1 %more, %running
br i1 %again, label %group, label %done
done:
ret void
}}
"""
