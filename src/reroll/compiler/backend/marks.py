"""Marks on the general tier's branches, which note some of the lanes that take each edge, for CPython to check.

A mark only raises two flags, its edge's and a common one, since more code there would keep LLVM from unrolling. After
a lane that has raised any, `@note_marks` moves them into the edges' records.

The marks' memory is in words of 8 bytes: the common flag, a byte for each edge's flag, and a record for each edge.
A record has a word with a bit for each slot that is filled, the number of the edge's runs, and then the slots.
A slot holds a lane's number, and is chosen by a hash of that, so the slots hold a fair sample.

An *edge* is one arm of a branch, and has a number. With 10 edges, word 0 is the common flag, words 1 and 2 have the
edges' flags, edge 0's record is words 3 to 68, and edge 1's begins at word 69. `_records_at`, `_RECORD_WORDS`,
`definitions` and `Records` must agree on this. In the text, an address such as `[8 x i8], ptr %memory, i64 1, i64
%edge` first steps over one array of that type, here the common flag's word, and then indexes past it.
"""

import ctypes
import re
from collections.abc import Container
from typing import TYPE_CHECKING

from reroll.arithmetic import ceil_div

if TYPE_CHECKING:
    from reroll.compiler.backend.sieve import Scratch

SLOTS = 64  # one for each bit of a record's first word
_RECORD_WORDS = 2 + SLOTS
# 2**64 over the golden ratio, as a signed number. Fibonacci hashing takes the top bits of a product with it.
GOLDEN_MULTIPLIER = 0x9E3779B97F4A7C15 - 2**64
_CALL = re.compile(r"call void @mark\(ptr %context, i64 (\d+)\)\n")

# The frame of `general_kernel` runs this after each lane. The marks' memory begins where the arena ends.
NOTING = """%is_marked = load i1, ptr %arena.end
br i1 %is_marked, label %marked, label %noted, !prof !{!"branch_weights", i32 1, i32 100000}
marked:
call void @note_marks(ptr %arena.end, i64 %number)
br label %noted"""


def call(edge: int) -> str:
    """Return the line that marks an edge. `only` removes those that a kernel does not want."""
    return f"call void @mark(ptr %context, i64 {edge})"


def only(text: str, edges: Container[int]) -> str:
    """A function's text without the marks of other edges."""
    return _CALL.sub(lambda found: found[0] if int(found[1]) in edges else "", text)


def _records_at(edges: int) -> int:
    """Return where the records begin, in words."""
    return 1 + ceil_div(edges, 8)


def memory_bytes(edges: int) -> int:
    return 8 * (_records_at(edges) + edges * _RECORD_WORDS)


def definitions(edges: int, context_word: int, context_tag: str, tag: str, counts_runs: bool) -> str:
    """Return the text of `@mark` and `@note_marks`.

    Word number `context_word` of the context points to the marks' memory. The alias tags are those of that word and
    that memory.

    `@note_marks` takes the flags eight at a time. `%left` has those of one word that are still to be noted, and its
    lowest set bit gives the next edge.
    """
    runs_at = _records_at(edges) + 1
    counting = f"""%runs.at = getelementptr [{_RECORD_WORDS} x i64], ptr %memory, i64 %edge, i64 {runs_at}
%runs = load i64, ptr %runs.at
%runs.next = add i64 %runs, 1
store i64 %runs.next, ptr %runs.at"""
    return f"""
define internal void @mark(ptr %context, i64 %edge) nounwind alwaysinline {{
%memory.at = getelementptr i64, ptr %context, i64 {context_word}
%memory = load ptr, ptr %memory.at, !tbaa {context_tag}
store i1 true, ptr %memory, !tbaa {tag}
%flag.at = getelementptr [8 x i8], ptr %memory, i64 1, i64 %edge
store i8 1, ptr %flag.at, !tbaa {tag}
{counting if counts_runs else ""}
ret void
}}

define internal void @note_marks(ptr %memory, i64 %lane) nounwind noinline cold optsize {{
entry:
store i1 false, ptr %memory
%records = getelementptr i64, ptr %memory, i64 {_records_at(edges)}
%mixed = mul i64 %lane, {GOLDEN_MULTIPLIER}
%slot = lshr i64 %mixed, {64 - (SLOTS - 1).bit_length()}
%bit = shl i64 1, %slot
br label %word
word:
%first = phi i64 [0, %entry], [%first.next, %word.end]
%flags.at = getelementptr [8 x i8], ptr %memory, i64 1, i64 %first
%flags = load i64, ptr %flags.at
store i64 0, ptr %flags.at
br label %flag
flag:
%left = phi i64 [%flags, %word], [%left.next, %note]
%is_empty = icmp eq i64 %left, 0
br i1 %is_empty, label %word.end, label %note
note:
%zeros = call i64 @llvm.cttz.i64(i64 %left, i1 true)
%byte = lshr i64 %zeros, 3
%edge = add i64 %first, %byte
%record = getelementptr [{_RECORD_WORDS} x i64], ptr %records, i64 %edge
%filled = load i64, ptr %record
%filled.next = or i64 %filled, %bit
store i64 %filled.next, ptr %record
%slot.at = getelementptr [2 x i64], ptr %record, i64 1, i64 %slot
store i64 %lane, ptr %slot.at
%lower = sub i64 %left, 1
%left.next = and i64 %left, %lower
br label %flag
word.end:
%first.next = add i64 %first, 8
%has_more = icmp ult i64 %first.next, {edges}
br i1 %has_more, label %word, label %done
done:
ret void
}}
declare i64 @llvm.cttz.i64(i64, i1)"""


class Records:
    """One thread's records."""

    def __init__(self, scratch: "Scratch", start: int, edges: int) -> None:
        self._words = (ctypes.c_uint64 * (edges * _RECORD_WORDS)).from_buffer(scratch, start + 8 * _records_at(edges))

    def runs(self) -> list[int]:
        """How often each edge has run, in a kernel that counts that."""
        return self._words[1::_RECORD_WORDS]

    def take(self, edges: list[int]) -> dict[int, list[int]]:
        """The lanes that each of these edges has noted since the last call, if it has any."""
        words = self._words
        taken = {}
        for edge in edges:
            at = edge * _RECORD_WORDS
            if filled := words[at]:
                words[at] = 0
                slots = words[at + 2 : at + _RECORD_WORDS]
                taken[edge] = [lane for slot, lane in enumerate(slots) if (filled >> slot) & 1]
        return taken
