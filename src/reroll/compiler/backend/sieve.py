"""Running a range of lanes through a chain of kernels. Each one sees only the survivors of the last.

`_DRIVER` is the loop, in LLVM's text. For each block of lanes it calls a stage, packs the offsets of the lanes that
passed, and gives those to the next stage. The survivors of the last stage are listed or counted.

Say that a block's `%offsets` are 0, 1, 2, 3, 4, and stage 1 gives the `%verdicts` 0, 1, 0, 1, 1. The driver's labels
then do this:

    scan      finds that some lane has passed
    compact   puts the indexes of those in `%places`: 1, 3, 4
    gather    keeps the offsets at those indexes: 1, 3, 4 (after the first stage, `copy` does the same)
    stage     runs stage 2 on three lanes, with the verdicts HIT, MISS, UNDECIDED; `compact` gives 0, 2
    report    lists the *records* 2 * 1 and 2 * 4 + 1, since that was the last stage

A record's form is also written by `ptx`. The driver's parameters are in three places: `_DRIVER`, `_driver` and `sift`.
"""

import ctypes
import mmap
import threading
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from reroll.compiler.backend.kernel import BLOCK, MAX_GROUP_LANES
from reroll.compiler.backend.machine_code import MachineCode

# A kernel's output for a lane. Bit 0 passes the lane to the next stage. Bit 1 is read only after the last stage.
MISS, HIT, UNDECIDED = 0, 1, 3
ROOM = 4 * BLOCK  # a call returns early when it has listed this many

Scratch: TypeAlias = "ctypes.Array[ctypes.c_char]"  # one thread's memory for one kernel


class Groups(dict[Any, tuple[int, int]]):
    """Maps each key of a tally to the number of lanes that have it, and one of those lanes."""

    def add(self, key: Any, count: int, lane: int) -> None:
        before, lane = self.get(key, (0, lane))
        self[key] = before + count, lane


class Sifted(NamedTuple):
    done: int  # how many lanes were sifted, from the first; the caller must ask again for the rest
    counted: int  # hits that are not listed
    listed: list[int]  # twice the lane's distance from the first, plus 1 if it is undecided
    settled: int | None = None  # None until Python has checked the records; then how many undecided lanes it decided
    groups: Groups | None = None  # from a tally, with each lane as its distance from the first

    @classmethod
    def all_undecided(cls, count: int) -> "Sifted":
        """The result that leaves each of `count` lanes undecided."""
        return cls(count, 0, list(range(1, 2 * count, 2)))

    def records_from(self, distance: int) -> list[int]:
        """`listed`, as it would be in a result that began `distance` lanes earlier."""
        return [record + 2 * distance for record in self.listed]

    @property
    def undecided(self) -> int:
        return sum(record & 1 for record in self.listed)

    def verdicts(self, first: int) -> dict[int, int]:
        """HIT or UNDECIDED for each listed lane, by its index. The first lane's index is `first`."""
        return {first + (record >> 1): UNDECIDED if record & 1 else HIT for record in self.listed}


class Sieve:
    """A chain of kernels. Each has `scratch_bytes`, and the `address` of code that gives verdicts of 8 bits."""

    def __init__(self, stages: Sequence[Any]) -> None:
        self.stages = self.kernels = tuple(stages)  # a subclass may wrap each kernel in a stage
        self._driver = _driver()
        self._local = threading.local()

    def sift(self, first: int, count: int, buffers: object, stop: object, list_hits: bool = True) -> Sifted:
        """Sift up to `count` lanes from `first`. Any thread may call this.

        `buffers` is a ctypes array of pointers, and `stop` points to a byte that ends the call early once it is set.
        """
        own = self._own_memory()
        totals = (ctypes.c_uint64 * 2)()  # the driver puts here how many lanes it has listed, and how many only counted
        arguments = first % 2**64, count, buffers, stop, list_hits, own.listed, totals
        done = self._driver.call(own.stages, *arguments, *_tables())
        listed, counted = totals
        return Sifted(done, counted, own.listed[:listed])

    def scratch(self, stage: int) -> Scratch:
        """The calling thread's scratch memory for a stage."""
        scratch: Scratch = self._own_memory().scratch[stage]
        return scratch

    def _own_memory(self) -> threading.local:
        """Return the calling thread's memory. Its `stages` is: kernel, scratch, kernel, scratch, ..., null."""
        own = self._local
        if not hasattr(own, "scratch"):
            own.scratch = [zeroed_memory(stage.scratch_bytes) for stage in self.stages]
            own.listed = (ctypes.c_uint64 * (ROOM + BLOCK))()  # the driver tests for room only after a whole block
            pairs = zip((stage.address for stage in self.stages), map(ctypes.addressof, own.scratch), strict=True)
            own.stages = (ctypes.c_void_p * (2 * len(self.stages) + 1))(*(each for pair in pairs for each in pair))
        return own


def zeroed_memory(size: int) -> Scratch:
    """Zeroed memory from `mmap`, so that only the pages that are touched are allocated."""
    return (ctypes.c_char * (size or 1)).from_buffer(mmap.mmap(-1, size or 1))


@cache
def _tables() -> tuple[object, object]:
    """Return the driver's tables `%counting`, which is 0, 1, 2, ..., and `%unpacked`.

    `%unpacked` has a row of 16 entries for each mask of 8 lanes. The row lists the lanes that are set, and its entry 8
    is their count. So that of 0b101 is 0, 2, 0, 0, 0, 0, 0, 0, 2, and padding.
    """
    rows = [[lane for lane in range(8) if (mask >> lane) & 1] for mask in range(256)]
    packed = [entry for row in rows for entry in (*row, *[0] * (8 - len(row)), len(row), *[0] * 7)]
    return (ctypes.c_uint16 * BLOCK)(*range(BLOCK)), (ctypes.c_uint16 * len(packed))(*packed)


@cache
def _driver() -> MachineCode:
    pointer, integer = ctypes.c_void_p, ctypes.c_uint64
    signature = ctypes.CFUNCTYPE(
        integer,  # the result: how many lanes were sifted
        pointer,  # stages
        integer,  # first
        integer,  # total
        pointer,  # buffers
        pointer,  # stop
        integer,  # list_hits
        pointer,  # listed
        pointer,  # totals
        pointer,  # counting
        pointer,  # unpacked
    )
    return MachineCode(_DRIVER, signature)


# %offsets has each live lane's distance from the block's first, and %verdicts has a stage's output for each of those.
# %places has the indexes, in both of those arrays, of the lanes that passed.
_DRIVER = f"""
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare i64 @llvm.umin.i64(i64, i64)

define i64 @main(ptr %stages, i64 %first, i64 %total, ptr %buffers, ptr %stop,
                 i64 %list_hits, ptr %listed, ptr %totals, ptr %counting, ptr %unpacked) nounwind {{
entry:
  %offsets = alloca [{BLOCK + MAX_GROUP_LANES} x i16], align 64
  %places = alloca [{BLOCK + MAX_GROUP_LANES} x i16], align 64
  %verdicts = alloca [{BLOCK + MAX_GROUP_LANES} x i8], align 64
  %counted_at = getelementptr i64, ptr %totals, i64 1
  br label %block

block:
  %done = phi i64 [0, %entry], [%done.next, %block.end]
  %left = sub i64 %total, %done
  %size = call i64 @llvm.umin.i64(i64 %left, i64 {BLOCK})
  %base = add i64 %first, %done
  call void @llvm.memcpy.p0.p0.i64(ptr %offsets, ptr %counting, i64 {2 * BLOCK}, i1 false)
  br label %stage

stage:
  %stage_at = phi ptr [%stages, %block], [%next_stage_at, %gathered]
  %alive = phi i64 [%size, %block], [%kept.next, %gathered]
  ; Lanes past the end of the last group repeat the block's first one, and their verdicts are wiped.
  %padding = getelementptr i16, ptr %offsets, i64 %alive
  store <{MAX_GROUP_LANES} x i16> zeroinitializer, ptr %padding, align 2
  %kernel = load ptr, ptr %stage_at
  %scratch_at = getelementptr ptr, ptr %stage_at, i64 1
  %scratch = load ptr, ptr %scratch_at
  call void %kernel(ptr %offsets, i64 %alive, i64 %base, ptr %verdicts, ptr %buffers, ptr %scratch, ptr %stop)
  %excess = getelementptr i8, ptr %verdicts, i64 %alive
  store <{MAX_GROUP_LANES} x i8> zeroinitializer, ptr %excess, align 1
  %stopped = load volatile i8, ptr %stop
  %running = icmp eq i8 %stopped, 0
  br i1 %running, label %scan, label %abandon

scan:  ; Most blocks of a late stage have no survivor at all.
  %scanned = phi i64 [0, %stage], [%scanned.next, %scan]
  %seen = phi <8 x i64> [zeroinitializer, %stage], [%seen.next, %scan]
  %chunk_at = getelementptr i8, ptr %verdicts, i64 %scanned
  %chunk = load <8 x i64>, ptr %chunk_at, align 64
  %seen.next = or <8 x i64> %seen, %chunk
  %scanned.next = add i64 %scanned, 64
  %scan.more = icmp ult i64 %scanned.next, %alive
  br i1 %scan.more, label %scan, label %scan.end
scan.end:
  %seen.bits = bitcast <8 x i64> %seen.next to i512
  %nothing = icmp eq i512 %seen.bits, 0
  br i1 %nothing, label %block.end, label %compact

compact:  ; Eight verdicts at a time, without a branch: a multiply gathers their low bits into one byte.
  %lane = phi i64 [0, %scan.end], [%lane.next, %compact]
  %lanes = phi <8 x i16> [zeroinitializer, %scan.end], [%lanes.next, %compact]
  %kept = phi i64 [0, %scan.end], [%kept.next, %compact]
  %eight_at = getelementptr i8, ptr %verdicts, i64 %lane
  %eight = load i64, ptr %eight_at
  %low_bits = and i64 %eight, {0x0101010101010101}
  %product = mul i64 %low_bits, {0x0102040810204080}
  %mask = lshr i64 %product, 56
  %row = getelementptr [16 x i16], ptr %unpacked, i64 %mask
  %set = load <8 x i16>, ptr %row, align 2
  %set.placed = add <8 x i16> %set, %lanes
  %place_at = getelementptr i16, ptr %places, i64 %kept
  store <8 x i16> %set.placed, ptr %place_at, align 2
  %number_at = getelementptr i16, ptr %row, i64 8
  %number = load i16, ptr %number_at
  %number.wide = zext i16 %number to i64
  %kept.next = add i64 %kept, %number.wide
  %lanes.next = add <8 x i16> %lanes, splat (i16 8)
  %lane.next = add i64 %lane, 8
  %compact.more = icmp ult i64 %lane.next, %alive
  br i1 %compact.more, label %compact, label %compacted
compacted:
  %next_stage_at = getelementptr ptr, ptr %stage_at, i64 2
  %next_stage = load ptr, ptr %next_stage_at
  %is_last = icmp eq ptr %next_stage, null
  br i1 %is_last, label %report, label %narrow
narrow:
  %is_first = icmp eq ptr %stage_at, %stages
  br i1 %is_first, label %copy, label %gather
copy:
  %kept.bytes = shl i64 %kept.next, 1
  call void @llvm.memcpy.p0.p0.i64(ptr %offsets, ptr %places, i64 %kept.bytes, i1 false)
  br label %gathered
gather:
  %g = phi i64 [0, %narrow], [%g.next, %gather]
  %g.place_at = getelementptr i16, ptr %places, i64 %g
  %g.place = load i16, ptr %g.place_at
  %g.from = getelementptr i16, ptr %offsets, i16 %g.place
  %g.offset = load i16, ptr %g.from
  %g.to = getelementptr i16, ptr %offsets, i64 %g
  store i16 %g.offset, ptr %g.to
  %g.next = add i64 %g, 1
  %gather.more = icmp ult i64 %g.next, %kept.next
  br i1 %gather.more, label %gather, label %gathered
gathered:
  br label %stage

report:
  %r = phi i64 [0, %compacted], [%r.next, %report]
  %r.place_at = getelementptr i16, ptr %places, i64 %r
  %r.place = load i16, ptr %r.place_at
  %r.offset_at = getelementptr i16, ptr %offsets, i16 %r.place
  %r.offset = load i16, ptr %r.offset_at
  %r.verdict_at = getelementptr i8, ptr %verdicts, i16 %r.place
  %r.verdict = load i8, ptr %r.verdict_at
  %r.verdict.wide = zext i8 %r.verdict to i64
  %undecided = lshr i64 %r.verdict.wide, 1
  %r.offset.wide = zext i16 %r.offset to i64
  %distance = add i64 %done, %r.offset.wide
  %doubled = shl i64 %distance, 1
  %record = or i64 %doubled, %undecided
  %length = load i64, ptr %totals
  %record_at = getelementptr i64, ptr %listed, i64 %length
  store i64 %record, ptr %record_at
  %is_listed = or i64 %undecided, %list_hits
  %length.next = add i64 %length, %is_listed
  store i64 %length.next, ptr %totals
  %is_counted = xor i64 %is_listed, 1
  %counted = load i64, ptr %counted_at
  %counted.next = add i64 %counted, %is_counted
  store i64 %counted.next, ptr %counted_at
  %r.next = add i64 %r, 1
  %report.more = icmp ult i64 %r.next, %kept.next
  br i1 %report.more, label %report, label %block.end

block.end:
  %done.next = add i64 %done, %size
  %has_more = icmp ult i64 %done.next, %total
  %filled = load i64, ptr %totals
  %has_room = icmp ult i64 %filled, {ROOM}
  %go_on = and i1 %has_more, %has_room
  br i1 %go_on, label %block, label %finish
finish:
  ret i64 %done.next
abandon:
  ret i64 %done
}}
"""
