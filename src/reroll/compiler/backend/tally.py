"""Counting the lanes that put out each key, where a search only asks whether they are hits."""

import ctypes
from collections.abc import Sequence
from typing import Any

from reroll.arithmetic import round_up
from reroll.compiler.backend.kernel import BLOCK, MAX_GROUP_LANES, SIGNATURE
from reroll.compiler.backend.machine_code import MachineCode
from reroll.compiler.backend.marks import GOLDEN_MULTIPLIER
from reroll.compiler.backend.sieve import MISS, UNDECIDED, Groups, Sieve, Sifted

MAX_KEYS = 2**17  # in one call; a lane with a further key is left undecided
_SLOT_BITS = 18  # twice as many slots as keys, which keeps linear probing short
_SLOT_WORDS = 3  # the key, its count and its first lane

# A stage's scratch memory follows its kernel's. Its word 0 is the number of slots in use. These offsets are in words.
_KEYS_AT = 8  # the kernel's output for one block of lanes
_USED_AT = _KEYS_AT + BLOCK + MAX_GROUP_LANES  # a list of the slots in use, so that emptying the table is quick
_SLOTS_AT = _USED_AT + MAX_KEYS  # the hash table, in which a count of 0 marks a free slot


class _Stage(MachineCode):
    """Runs a kernel that puts out an even 64-bit key or UNDECIDED, and counts the keys in a hash table.

    To the sieve it is a kernel, whose verdict is MISS for each lane that it has counted, and UNDECIDED for the others.
    """

    def __init__(self, kernel: Any) -> None:
        self.kernel = kernel
        self.start = round_up(kernel.scratch_bytes, 64)  # the byte at which its own memory begins
        self.scratch_bytes = self.start + 8 * (_SLOTS_AT + (_SLOT_WORDS << _SLOT_BITS))
        super().__init__(_TEXT.format(kernel=kernel.address, start=self.start), SIGNATURE, is_kept=False)


class Tally(Sieve):
    """A sieve whose results have `groups` in place of hits. A later kernel sees what the last left undecided."""

    def __init__(self, kernels: Sequence[Any]) -> None:
        super().__init__([each if isinstance(each, _Stage) else _Stage(each) for each in kernels])
        self.kernels = tuple(stage.kernel for stage in self.stages)

    def sift(self, first: int, count: int, buffers: object, stop: object, list_hits: bool = True) -> Sifted:
        """Sift the lanes, and then move each stage's counts into the result, which leaves its table empty."""
        part = super().sift(first, count, buffers, stop, list_hits)
        groups = Groups()
        for number, stage in enumerate(self.stages):
            scratch = self.scratch(number)
            words = (ctypes.c_uint64 * ((len(scratch) - stage.start) // 8)).from_buffer(scratch, stage.start)
            for slot in words[_USED_AT : _USED_AT + words[0]]:
                at = _SLOTS_AT + _SLOT_WORDS * slot
                key, lanes, lane = words[at : at + _SLOT_WORDS]
                groups.add(key, lanes, (lane - first) % 2**64)
                words[at + 1] = 0
            words[0] = 0
        return part._replace(groups=groups)


# A `_Stage`: it calls its kernel, and then looks up each lane's key by linear probing. A key is even, so it is never
# UNDECIDED. This text is formatted twice: {name} is filled in here, and {{name}} by `_Stage`.
_TEXT = f"""
define void @main(ptr %offsets, i64 %count, i64 %base, ptr %verdicts, ptr %buffers, ptr %scratch, ptr %stop)
    nounwind {{{{
entry:
  %own = getelementptr i8, ptr %scratch, i64 {{start}}
  %keys = getelementptr i64, ptr %own, i64 {_KEYS_AT}
  %used = getelementptr i64, ptr %own, i64 {_USED_AT}
  %slots = getelementptr i64, ptr %own, i64 {_SLOTS_AT}
  %kernel = inttoptr i64 {{kernel}} to ptr
  call void %kernel(ptr %offsets, i64 %count, i64 %base, ptr %keys, ptr %buffers, ptr %scratch, ptr %stop)
  br label %lane
lane:
  %position = phi i64 [0, %entry], [%following, %next]
  %key_at = getelementptr i64, ptr %keys, i64 %position
  %key = load i64, ptr %key_at
  %mixed = mul i64 %key, {GOLDEN_MULTIPLIER}
  %home = lshr i64 %mixed, {64 - _SLOT_BITS}
  %is_undecided = icmp eq i64 %key, {UNDECIDED}
  br i1 %is_undecided, label %next, label %probe
probe:
  %slot = phi i64 [%home, %lane], [%slot.next, %taken]
  %slot_at = getelementptr [{_SLOT_WORDS} x i64], ptr %slots, i64 %slot
  %count_at = getelementptr i64, ptr %slot_at, i64 1
  %counted = load i64, ptr %count_at
  %is_free = icmp eq i64 %counted, 0
  br i1 %is_free, label %free, label %taken
taken:
  %held = load i64, ptr %slot_at
  %is_same = icmp eq i64 %held, %key
  %slot.after = add i64 %slot, 1
  %slot.next = and i64 %slot.after, {2**_SLOT_BITS - 1}
  br i1 %is_same, label %add, label %probe
free:
  %in_use = load i64, ptr %own
  %is_full = icmp eq i64 %in_use, {MAX_KEYS}
  br i1 %is_full, label %next, label %claim
claim:
  %used_at = getelementptr i64, ptr %used, i64 %in_use
  store i64 %slot, ptr %used_at
  %in_use.next = add i64 %in_use, 1
  store i64 %in_use.next, ptr %own
  store i64 %key, ptr %slot_at
  %offset_at = getelementptr i16, ptr %offsets, i64 %position
  %offset = load i16, ptr %offset_at
  %offset.wide = zext i16 %offset to i64
  %number = add i64 %base, %offset.wide
  %first_at = getelementptr i64, ptr %slot_at, i64 2
  store i64 %number, ptr %first_at
  br label %add
add:
  %counted.next = add i64 %counted, 1
  store i64 %counted.next, ptr %count_at
  br label %next
next:
  %verdict = phi i8 [{UNDECIDED}, %lane], [{UNDECIDED}, %free], [{MISS}, %add]
  %verdict_at = getelementptr i8, ptr %verdicts, i64 %position
  store i8 %verdict, ptr %verdict_at
  %following = add i64 %position, 1
  %more = icmp ult i64 %following, %count
  br i1 %more, label %lane, label %done
done:
  ret void
}}}}
"""
