"""The function that seeds a group of a general kernel's seeds at once, in vector lanes.

Seeding an engine such as the Mersenne Twister is a long chain of steps, which is slow for one seed at a time. A
*seeder* runs it for a whole group, into an array with a row for each word and a column for each seed. `Op.SEEDED` then
reads a row of the current seed's column, through the context's word "seeded".

`_FUNCTION` has the parameters that `kernel.write_group` needs. `_BEFORE_A_SEED` is put into the frame of
`general_kernel`, and uses that frame's `%position`, `%count`, `%offsets`, `%base`, `%buffers`, `%scratch` and
`%seeded`.
"""

from reroll.compiler.backend.body import Body, Shape
from reroll.compiler.backend.instructions import Type, Writer
from reroll.compiler.backend.kernel import write_group
from reroll.compiler.backend.machine_code import native_lanes
from reroll.compiler.ir.blocks import Seeder
from reroll.compiler.ir.node import Node

VECTORS = 4  # each word of a seeding needs the one before, and this many independent chains keep the processor busy


def seeder_for(rows: Node) -> Seeder:
    """Return the seeder that computes an array with a row for each word. `rows` is that array's last version."""
    writer, shape = Writer(), Shape(native_lanes(), VECTORS)
    body = Body(writer, [(rows, 64)], shape)
    body.fill_arrays()
    write_group(body, outputs=[], bits=64, dense=False, first_lane=0)
    placement = body.arrays[rows.array]
    text = _FUNCTION.format(body="\n".join(writer.lines))
    return Seeder(
        (*writer.globals, text), shape.size, Type(placement.element, 1).bits, placement.start, body.scratch_bytes
    )


def frame_text(seeder: Seeder, at: int) -> str:
    """Return the text that a general kernel runs before each seed. The seeder's memory begins at byte `at` of scratch.

    It seeds a whole group at the group's first seed, and points the context at this seed's column. If less than
    half a group is left, the context points at a word of 0 instead, and `Op.SEEDED` then gives 0 for the first row.
    """
    memory = {"memory_at": at, "rows_at": at + seeder.rows_at, "empty_at": at + seeder.scratch_bytes}
    return _BEFORE_A_SEED.format(**memory, group=seeder.group, half=seeder.group // 2, bits=seeder.bits)


def memory_bytes(seeder: Seeder) -> int:
    return seeder.scratch_bytes + 8  # for the word of 0


_FUNCTION = """
define internal void @seed_group(ptr noalias %offsets, i64 %position, i64 %base, ptr noalias %buffers,
                                 ptr noalias %scratch) nounwind noinline "no-builtins" "min-legal-vector-width"="512" {{
entry:
{body}
ret void
}}"""

_BEFORE_A_SEED = """%column = urem i64 %position, {group}
%group.first = sub i64 %position, %column
%group.left = sub i64 %count, %group.first
%is_full = icmp uge i64 %group.left, {half}
%is_first = icmp eq i64 %column, 0
%is_due = and i1 %is_full, %is_first
br i1 %is_due, label %seeding, label %has_seeded
seeding:
%seeder.memory = getelementptr i8, ptr %scratch, i64 {memory_at}
call void @seed_group(ptr %offsets, i64 %position, i64 %base, ptr %buffers, ptr %seeder.memory)
br label %has_seeded
has_seeded:
%rows = getelementptr i8, ptr %scratch, i64 {rows_at}
%own.column = getelementptr i{bits}, ptr %rows, i64 %column
%empty.column = getelementptr i8, ptr %scratch, i64 {empty_at}
%any.column = select i1 %is_full, ptr %own.column, ptr %empty.column
store ptr %any.column, ptr %seeded"""
