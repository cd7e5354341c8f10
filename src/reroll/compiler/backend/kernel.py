"""A graph compiled into a loop over many lanes."""

import ctypes

from reroll.compiler.backend.body import Body, Shape, lane_numbers
from reroll.compiler.backend.instructions import Type, Value, Writer, constant
from reroll.compiler.backend.machine_code import Effort, MachineCode
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

BLOCK = 4096  # the most lanes in one call
MAX_GROUP_LANES = 64  # the largest `Shape.size`, and so the padding that offsets and outputs need

_POINTER, _INT = ctypes.c_void_p, ctypes.c_uint64
SIGNATURE = ctypes.CFUNCTYPE(None, _POINTER, _INT, _INT, _POINTER, _POINTER, _POINTER, _POINTER)
_I64 = Type("i64", 1)


class Kernel(MachineCode):
    """`call(offsets, count, base, out, buffers, scratch, stop)` computes the outputs for `count` lanes.

    The input "lane" of lane i is `base + offsets[i]`, from 16-bit offsets. The input "place" is the lane's position in
    its group. Output r goes to `out[r * BLOCK + i]`, in `bits` bits. `count` must be from 1 to BLOCK. Lanes are done in
    whole groups, so the offsets and the last output need `MAX_GROUP_LANES` items of padding.

    A `dense` kernel takes `offsets[i]` to be i, so it can only be a sieve's first stage. It reads its buffers in whole
    vectors, and multiplies by adding. If the graph has loops, a nonzero byte at `stop` ends the call after the current
    group, and the caller must then discard all the outputs.
    """

    def __init__(
        self,
        outputs: list[Node],
        bits: int,
        shape: Shape,
        dense: bool = False,
        quickly: bool = False,
        keep: Node | None = None,  # an array that the caller will read from scratch memory, at `kept_at`
        for_scalars: list[Node] | None = None,  # equal outputs that suit the shape's scalar lanes better
    ) -> None:
        writer = Writer()
        wanted = [(node, bits) for node in (*outputs, keep) if node]
        body = Body(writer, wanted, shape._replace(scalars=0))
        self.scratch_bytes = body.scratch_bytes
        self.kept_at = body.arrays[keep.array].start if keep else 0
        body.fill_arrays()
        writer.lines.append("br label %group")
        writer.begin("group")
        writer.lines.append("%position = phi i64 [0, %entry], [%following, %stored]")
        start = len(writer.lines)
        write_group(body, outputs, bits, dense, 0)
        if shape.scalars:  # neither body has branches then, so their lines can be mixed
            middle = len(writer.lines)
            outputs = for_scalars or outputs
            scalar_body = Body(writer, [(node, bits) for node in outputs], Shape(1, shape.scalars))
            write_group(scalar_body, outputs, bits, dense, body.shape.size)
            writer.lines[start:] = _interleaved(writer.lines[start:middle], writer.lines[middle:])
        has_loops = any(node.op == Op.LOOP for node in body.nodes)
        text = _FRAME.format(
            globals="\n".join(writer.globals),
            body="\n".join(writer.lines),
            group=shape.size,
            stopped="load volatile i8, ptr %stop" if has_loops else "add i8 0, 0",
        )
        full_effort: Effort = "thorough" if shape.branches else "usual"
        super().__init__(text, SIGNATURE, "quick" if quickly else full_effort)


def write_group(body: Body, outputs: list[Node], bits: int, dense: bool, first_lane: int) -> None:
    """Write the inputs, the body and the stores of the outputs, for the group's lanes from `first_lane` on."""
    writer, shape = body.writer, body.shape
    position = writer.binary("add", Value(_I64, "%position"), first_lane)
    for node in body.nodes:
        if node.op == Op.INPUT and node.detail == "place":
            body.count_up(node, constant(_I64, first_lane))
        elif node.op == Op.INPUT and dense:
            body.count_up(node, writer.binary("add", position, Value(_I64, "%base")))
        elif node.op == Op.INPUT:
            firsts = (writer.binary("add", position, vector * shape.lanes) for vector in range(shape.vectors))
            body.values[node] = [_listed_input(writer, body.type_of(node), first) for first in firsts]
    body.write()
    for row, node in enumerate(outputs):
        vectors = [body.get(node, v, shape.lanes, max(bits, 32)) for v in range(shape.vectors)]
        _store_row(
            writer, vectors, bits, writer.address("%out", f"i{bits}", writer.binary("add", position, row * BLOCK))
        )


def _listed_input(writer: Writer, type_: Type, first: Value) -> Value:
    """Return the input for one vector of lanes: the base plus the offsets from position `first` on."""
    base = writer.splat(writer.resize(Value(_I64, "%base"), type_.bits), type_.lanes)
    return writer.binary(
        "add", base, writer.resize(writer.load(type_.of(16), writer.address("%offsets", "i16", first)), type_.bits)
    )


def _interleaved(*parts: list[str]) -> list[str]:
    """Interleave the instructions evenly, so that the processor has work for both its vector and its scalar units."""
    placed = [(number / len(part), line) for part in parts for number, line in enumerate(part)]
    return [line for _, line in sorted(placed, key=lambda pair: pair[0])]


def _store_row(writer: Writer, vectors: list[Value], bits: int, address: str) -> None:
    """Store one output of all the vectors, whose number must be a power of two unless they are scalars."""
    # Joining the vectors first lets them narrow together, in a few instructions.
    while len(vectors) > 1 and vectors[0].type.lanes > 1:
        joined = Type(vectors[0].type.element, 2 * vectors[0].type.lanes)
        order = lane_numbers(joined.of(32))
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [writer.emit(joined, f"shufflevector {a}, {b}, {order}") for a, b in pairs]
    for i, vector in enumerate(vectors):
        writer.store(writer.resize(vector, bits), writer.address(address, f"i{bits}", i))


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
