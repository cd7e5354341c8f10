"""A filter of the general tier, compiled into a loop over many seeds.

Each seed has a *context* (see `unit_values`), some *fuel* that bounds its loops, and the *arena*, from which it takes
its objects. `_FRAME` resets all three and calls the filter's root. If the root leaves the seed undecided, the frame
counts that and keeps its status, so that `causes` can say why. Once a seed runs out of fuel, the rest of the call's
seeds are left undecided too.

To add a part to scratch memory, put its offset between those below, or in `__init__` if its size varies, and have the
frame point a word of the context at it. The marks' memory must come right after the arena, whose end is their address.
"""

import ctypes
from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING

from reroll.compiler.backend import marks, seeder_text
from reroll.compiler.backend.kernel import BLOCK, SIGNATURE
from reroll.compiler.backend.machine_code import MachineCode
from reroll.compiler.backend.module_text import MAX_HINTS, Module
from reroll.compiler.backend.sieve import UNDECIDED, Scratch
from reroll.compiler.backend.unit_values import CONTEXT, result_type

if TYPE_CHECKING:
    from reroll.compiler.frontend.analysis import Analysis

ARENA_BYTES = 32 * 2**20  # for one seed; only the part that is used takes memory

# Scratch memory has, in this order: the number of undecided seeds (8 bytes), a ring of the latest statuses (4 bytes
# each), the hints (4 bytes each), any seeder's memory, the arena, and the marks' memory.
_KEPT_STATUSES = 1024  # a power of two, so that a mask wraps round the ring
_HINTS_AT = 8 + 4 * _KEPT_STATUSES
_SEEDER_AT = _HINTS_AT + 4 * MAX_HINTS + 56  # the 56 bytes bring it to a multiple of 64


class GeneralKernel(MachineCode):
    """A filter of the general tier as machine code. It is called as a `Kernel` is, with scratch memory of its own.

    The root's first result is the verdict, which is output 0. A witness has further outputs, of 64 bits each: its
    branches, its values, and the root's other results. `_FRAME` is the loop over the seeds, which resets the context
    and calls the root for each. `Module.status` describes the status that the root returns.
    """

    is_general = True
    fuel = 2**27  # rounds of loops for one seed

    def __init__(
        self, program: "Analysis | Module", bits: int = 8, marked: Collection[int] = (), is_survey: bool = False
    ) -> None:
        """Compile an analysis, or another kernel's `module`, which saves writing the text again.

        The edges in `marked` get `marks`. A *survey* also counts how often each of those runs, and is compiled quickly.
        """
        self.module = program if isinstance(program, Module) else Module(program)
        self.marked = marked
        root = self.module.root
        is_witness = self.module.is_witness
        self.edges = self.module.edges
        seeder = self.module.seeder
        arena_at = _SEEDER_AT + (seeder_text.memory_bytes(seeder) if seeder else 0)
        self.marks_at = arena_at + (ARENA_BYTES if self.module.uses_arena else 0)
        self.scratch_bytes = self.marks_at + marks.memory_bytes(self.edges) + self.module.overrun
        bits = 64 if is_witness else bits
        outputs = []
        if is_witness:
            rows = [f"load i64, ptr %{name}" for name in ("branches", "values")]
            # Field 0 of the root's result is its status, and field 1 the verdict.
            rows += [f"extractvalue {result_type(root)} %result, {at}" for at in range(2, len(root.returns) + 1)]
            outputs = [_OUTPUT.format(row=row, value=value, offset=row * BLOCK) for row, value in enumerate(rows, 1)]
        frame = _FRAME.format(
            # A pointer to each word of the context, by that word's name. %buffers is taken by a parameter of `main`.
            context="\n".join(
                f"%{name}{'.at' if name == 'buffers' else ''} = getelementptr i64, ptr %context, i64 {at}"
                for at, name in enumerate(CONTEXT)
            ),
            words=len(CONTEXT),
            hints_at=_HINTS_AT,
            arena_at=arena_at,
            seeding=seeder_text.frame_text(seeder, _SEEDER_AT) if seeder else "",
            marks_at=self.marks_at,
            fuel=self.fuel,
            # Alias tags tell LLVM that different heaps never overlap, but each seed reuses the last one's arena.
            fence='fence syncscope("singlethread") seq_cst' if self.module.uses_arena else "",
            type=result_type(root),
            root=self.module.name(root),
            noting=marks.NOTING if marked else "br label %noted",
            bits=bits,
            narrowing="trunc i64 %verdict to i8" if bits == 8 else "add i64 %verdict, 0",
            outputs="\n".join(outputs),
            undecided=UNDECIDED,
            ring_mask=_KEPT_STATUSES - 1,
        )
        is_quick = is_survey or not self.module.is_optimised
        super().__init__(self.module.text(marked, is_survey) + frame, SIGNATURE, "quick" if is_quick else "general")

    def records(self, scratch: Scratch) -> marks.Records:
        return marks.Records(scratch, self.marks_at, self.edges)

    def causes(self, scratch: Scratch) -> Counter[tuple[str, str, str | None]]:
        """Count why the latest seeds were undecided: by what, where, and the advice if it could not be compiled."""
        count = min(ctypes.c_uint64.from_buffer(scratch).value, _KEPT_STATUSES)
        return Counter(map(self.module.cause_of, (ctypes.c_uint32 * count).from_buffer(scratch, 8)))


_OUTPUT = """
%row{row} = {value}
%row{row}.at = getelementptr i64, ptr %out.at, i64 {offset}
store i64 %row{row}, ptr %row{row}.at"""

_FRAME = """
define void @main(ptr noalias %offsets, i64 %count, i64 %base, ptr noalias %out, ptr %buffers, ptr %scratch, ptr %stop)
    nounwind {{
entry:
%context = alloca [{words} x i64]
{context}
%arena = getelementptr i8, ptr %scratch, i64 {arena_at}
%arena.end = getelementptr i8, ptr %scratch, i64 {marks_at}
%hints.first = getelementptr i8, ptr %scratch, i64 {hints_at}
store ptr %arena.end, ptr %end
store ptr %arena.end, ptr %marks
store ptr %hints.first, ptr %hints
store ptr %buffers, ptr %buffers.at
br label %seed
seed:
%position = phi i64 [0, %entry], [%following, %decided]
%offset.at = getelementptr i16, ptr %offsets, i64 %position
%offset = load i16, ptr %offset.at
%offset.wide = zext i16 %offset to i64
%number = add i64 %base, %offset.wide
store i64 %number, ptr %lane
store ptr %arena, ptr %top
store i64 {fuel}, ptr %fuel
store i64 0, ptr %depth
store i64 0, ptr %branches
store i64 0, ptr %values
{seeding}
{fence}
%result = call {type} {root}(ptr %context)
{noting}
noted:
%status = extractvalue {type} %result, 0
%answer = extractvalue {type} %result, 1
%out.at = getelementptr i{bits}, ptr %out, i64 %position
%is_decided = icmp eq i32 %status, 0
br i1 %is_decided, label %decided, label %undecided, !prof !{{!"branch_weights", i32 100000, i32 1}}
undecided:
%failures = load i64, ptr %scratch
%failures.next = add i64 %failures, 1
store i64 %failures.next, ptr %scratch
%place = and i64 %failures, {ring_mask}
%statuses = getelementptr i8, ptr %scratch, i64 8
%status.at = getelementptr i32, ptr %statuses, i64 %place
store i32 %status, ptr %status.at
%what = and i32 %status, 65535
%is_endless = icmp eq i32 %what, 1
br i1 %is_endless, label %abandon, label %decided
abandon:  ; The next seeds might take as long, so they are all left to Python, which Ctrl-C can stop.
%rest = phi i64 [%position, %undecided], [%rest.next, %abandon]
%rest.at = getelementptr i{bits}, ptr %out, i64 %rest
store i{bits} {undecided}, ptr %rest.at
%rest.next = add i64 %rest, 1
%has_rest = icmp ult i64 %rest.next, %count
br i1 %has_rest, label %abandon, label %done
decided:
%verdict = phi i64 [%answer, %noted], [{undecided}, %undecided]
%verdict.out = {narrowing}
store i{bits} %verdict.out, ptr %out.at
{outputs}
%following = add i64 %position, 1
%stopped = load volatile i8, ptr %stop
%running = icmp eq i8 %stopped, 0
%more = icmp ult i64 %following, %count
%again = and i1 %more, %running
br i1 %again, label %seed, label %done
done:
ret void
}}
"""
