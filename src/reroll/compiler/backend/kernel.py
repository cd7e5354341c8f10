"""A graph compiled into a loop over many lanes.

A *lane* is one seed, or one item of other work. A *group* is the `Shape.size` lanes that one round of the loop
computes: all those of the shape's vectors, and then its scalar lanes. `Body` writes the graph's instructions for one
group. This file adds the inputs, the stores of the outputs, and the loop over the groups, which is `_FRAME`.

An `Op.INPUT` node has a name. In a call with `base` 1000, `offsets` 0, 3, 4, 9, 12, 13 and groups of four lanes:

    `LANE_IN_GROUP`                   0     1     2     3     0     1
    any other name (usually "lane")   1000  1003  1004  1009  1012  1013

To add a named input, give it a branch in `write_group`. Only a `Kernel` and a seeder will know it. `ptx` and
`unit_text` give every input the lane's number, and the passes and solvers take every input for that number or a draw.
A sieve also packs its survivors into new groups between stages. So a search's filter may read only the lane's number,
and other inputs are for kernels that are called directly, as `sweep.spaces.draw_tape` calls its own.
"""

import ctypes

from reroll.compiler.backend.body import Body, Shape, lane_numbers
from reroll.compiler.backend.instructions import Type, Value, Writer, constant
from reroll.compiler.backend.machine_code import Effort, MachineCode
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

BLOCK = 4096  # the most lanes in one call
MAX_GROUP_LANES = 64  # the largest `Shape.size`, and so the padding that offsets and outputs need

LANE_IN_GROUP = "lane in group"  # the name of the input that counts from 0 within each group

# Every kind of kernel has these parameters. So do the frames of `general_kernel` and `tally`, and the call in `sieve`.
SIGNATURE = ctypes.CFUNCTYPE(
    None,
    ctypes.c_void_p,  # offsets: 16 bits for each lane
    ctypes.c_uint64,  # count
    ctypes.c_uint64,  # base
    ctypes.c_void_p,  # out
    ctypes.c_void_p,  # buffers: an array of pointers, by `Buffer.slot`
    ctypes.c_void_p,  # scratch: the calling thread's own `scratch_bytes` of memory
    ctypes.c_void_p,  # stop: one byte
)

_I64 = Type("i64", 1)
_MIN_LANE_BITS = 32  # the least width of an int in `passes.widths`; `_store_row` narrows an output only as it stores it


class Kernel(MachineCode):
    """`call(offsets, count, base, out, buffers, scratch, stop)` computes the outputs for `count` lanes.

    Output r of lane i goes to `out[r * BLOCK + i]`. `count` must be from 1 to BLOCK. Lanes are done in whole groups, so
    the offsets and the last output need `MAX_GROUP_LANES` items of padding. If the graph has loops, a nonzero byte at
    `stop` ends the call after the current group, and the caller must then discard all the outputs.
    """

    def __init__(
        self,
        outputs: list[Node],
        bits: int,
        shape: Shape,
        dense: bool = False,
        quickly: bool = False,
        kept_array: Node | None = None,
        for_scalars: list[Node] | None = None,
    ) -> None:
        """Compile a kernel that stores the low `bits` bits of each of the outputs.

        - `dense` takes `offsets[i]` to be i, so the kernel can only be a sieve's first stage. In return it loads from
          its buffers in whole vectors, and computes `lane * constant` by adding a fixed stride (strength reduction).
        - `quickly` compiles in less time, to slower code. It is for a kernel that runs on few lanes.
        - `kept_array` is the last version of an array. The caller reads it from scratch memory, at byte `kept_at`.
        - `for_scalars` is what the shape's scalar lanes compute in place of `outputs`, and must have the same values.
          A vector unit may need a 64-bit product split in halves, for example, which would only slow a scalar one.
        """
        writer = Writer()
        wanted = [*outputs, kept_array] if kept_array else outputs
        body = Body(writer, [(node, bits) for node in wanted], shape._replace(scalars=0))
        self.scratch_bytes = body.scratch_bytes
        self.kept_at = body.arrays[kept_array.array].start if kept_array else 0
        body.fill_arrays()
        _begin_loop_over_groups(writer)
        vectors_begin = len(writer.lines)
        write_group(body, outputs, bits, dense, first_lane=0)
        if shape.scalars:  # neither body has branches then, so their lines can be mixed
            scalars_begin = len(writer.lines)
            scalar_outputs = for_scalars or outputs
            scalar_shape = Shape(lanes=1, vectors=shape.scalars)
            scalar_body = Body(writer, [(node, bits) for node in scalar_outputs], scalar_shape)
            write_group(scalar_body, scalar_outputs, bits, dense, first_lane=body.shape.size)
            vector_lines = writer.lines[vectors_begin:scalars_begin]
            scalar_lines = writer.lines[scalars_begin:]
            writer.lines[vectors_begin:] = _interleaved(vector_lines, scalar_lines)
        has_loops = any(node.op == Op.LOOP for node in body.nodes)  # without one, the whole call is short
        text = _FRAME.format(
            globals="\n".join(writer.globals),
            body="\n".join(writer.lines),
            group=shape.size,
            stopped=_LOAD_STOP if has_loops else _NEVER_STOP,
        )
        full_effort: Effort = "thorough" if shape.branches else "usual"
        super().__init__(text, SIGNATURE, "quick" if quickly else full_effort)


def write_group(body: Body, outputs: list[Node], bits: int, dense: bool, first_lane: int) -> None:
    """Write the inputs, the body and the stores of the outputs, for the group's lanes from `first_lane` on.

    The function that is being written must have a kernel's parameters (`%out` only if there are outputs), and
    `%position`, which is the index in `%offsets` of the group's first lane.
    """
    writer = body.writer
    shape = body.shape
    position = writer.binary("add", Value(_I64, "%position"), first_lane)
    inputs = [node for node in body.nodes if node.op == Op.INPUT]
    for node in inputs:
        if node.detail == LANE_IN_GROUP:
            body.count_up(node, constant(_I64, first_lane))
        elif dense:  # every other input is the lane's number
            body.count_up(node, writer.binary("add", position, Value(_I64, "%base")))
        else:
            body.values[node] = [
                _load_lane_numbers(writer, body.type_of(node), writer.binary("add", position, vector * shape.lanes))
                for vector in range(shape.vectors)
            ]
    body.write()
    for row, node in enumerate(outputs):
        vectors = [body.get(node, vector, shape.lanes, max(bits, _MIN_LANE_BITS)) for vector in range(shape.vectors)]
        address = writer.address("%out", f"i{bits}", writer.binary("add", position, row * BLOCK))
        _store_row(writer, vectors, bits, address)


def _load_lane_numbers(writer: Writer, type_: Type, position: Value) -> Value:
    """Return the numbers of one vector's lanes: the base plus the offsets from this position on."""
    base = writer.splat(writer.resize(Value(_I64, "%base"), type_.bits), type_.lanes)
    offsets = writer.load(type_.of(16), writer.address("%offsets", "i16", position))
    return writer.binary("add", base, writer.resize(offsets, type_.bits))


def _interleaved(*parts: list[str]) -> list[str]:
    """Interleave the instructions evenly, so that the processor has work for both its vector and its scalar units."""
    # Sorting the lines by how far through its own part each is keeps the order within each part.
    by_progress = [(number / len(part), line) for part in parts for number, line in enumerate(part)]
    return [line for _, line in sorted(by_progress, key=lambda pair: pair[0])]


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


def _begin_loop_over_groups(writer: Writer) -> None:
    """End the entry block, and begin the loop that `_FRAME` closes. The labels and registers here are the frame's."""
    writer.lines.append("br label %group")
    writer.begin("group")
    writer.lines.append("%position = phi i64 [0, %entry], [%following, %stored]")


_LOAD_STOP = "load volatile i8, ptr %stop"  # volatile, since another thread sets it
_NEVER_STOP = "add i8 0, 0"  # LLVM's text cannot assign a bare constant to a register

# "no-builtins" keeps LLVM from turning the stores into calls of `memset` or `memcpy`. Without "min-legal-vector-width",
# it may split each vector of 512 bits in two.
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
