"""LLVM text for all the units of a filter, and what they share: constants, layouts, alias tags and causes.

Making a `Module` chooses the units to inline, plans which objects go on the stack, and then has a `UnitText` write each
unit. Those ask here for names and numbers, which are handed out as they are first wanted. So `uses_arena`, `seeder`,
`edges` and `hints` are complete only once the module is made. `text` then joins all the parts, and `general_kernel` or
`ptx` adds the loop over the seeds.
"""

import math
from collections import Counter
from collections.abc import Container, Hashable
from typing import TYPE_CHECKING

from reroll.compiler.backend import marks
from reroll.compiler.backend.instructions import Type, constant
from reroll.compiler.backend.unit_text import UnitText
from reroll.compiler.backend.unit_values import ALIGNMENT, CONTEXT, OUT_OF_FUEL
from reroll.compiler.ir.blocks import (
    ITEM,
    Access,
    Cause,
    Hint,
    Region,
    Seeder,
    Unit,
    bound_of,
    call_of,
    region_of,
    stride_of,
)
from reroll.compiler.ir.heap import Heap
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.passes.escapes import plan_frames, recursive_units

if TYPE_CHECKING:
    from reroll.compiler.frontend.analysis import Analysis

# A bounded list gets all its room at once if that is no more bytes than this. Many larger ones could fill the arena.
MAX_FIXED_ROOM = 512
MAX_HINTS = 256  # further hints share these words, which can only cost speed
INLINING_BUDGET = 9000  # steps and blocks that inlining may add
# In a slice only the draws are left to inline. An unrolled one has many, and is three times slower if it calls them.
SLICE_INLINING_BUDGET = 3 * INLINING_BUDGET
_ALWAYS_INLINED = 24  # a unit with no more steps and blocks than this is inlined even past the budget


class Module:
    """The LLVM text of a filter's units. Making it writes them all, and they call back here for what they share."""

    # `memmove` branches on its size. So a short copy that may spoil what follows its target (`Region.is_last`) always
    # moves this many bytes. Every row of items can therefore be read this far past its end, and the rows of the heaps
    # in `_padded` can be written that far too.
    overrun = 32

    def __init__(self, analysis: "Analysis") -> None:
        self.root, self.is_witness = analysis.root, analysis.witnesses
        self.is_optimised = not (self.is_witness or analysis.is_oversized)
        self.homes = analysis.graph.homes
        self.units = analysis.root.reachable()
        self.recursive = recursive_units(self.units)
        steps = (step for unit in self.units for step in unit.steps())
        self._padded = {region_of(step).heap.current() for step in steps if self.may_overrun(step)}
        self.globals: dict[str, None] = {}  # shared with each unit's `Writer`
        self.uses_arena = False
        self.seeder: Seeder | None = None
        self.edges = 0  # counts the arms of branches, each of which can have a mark
        self.lookups = 0  # counts the look-ups that have replaced branches
        self._names = {unit: f"{unit.name.strip('<>')}.{number}" for number, unit in enumerate(self.units)}
        self._constants: dict[Hashable, str] = {}
        self._tags: dict[Hashable, str] = {}
        self._loops: list[str] = []
        self._hints: dict[Hint, int] = {}
        # A status of 0 means decided, and the frame of `general_kernel` knows cause 1 as running out of fuel.
        self._causes: dict[tuple[str, str | None], int] = {("", None): 0, (OUT_OF_FUEL.what, None): 1}
        self._places: dict[str, int] = {"": 0}
        self.is_slice = analysis.is_slice
        budget = SLICE_INLINING_BUDGET if self.is_slice else INLINING_BUDGET
        inlined = _to_inline(self.units, self.recursive, budget) if self.is_optimised else set()
        self.inlined = inlined - {self.root}
        self.frames = plan_frames(self.units, self.inlined, self.most_bytes)
        self.borrowed: dict[Unit, list[Node]] = {}  # the objects for which each unit's callers give it room, in order
        # Callees come first in `units`, so a unit's `borrowed` is known by the time that its calls are written.
        self._functions = [
            text for unit in self.units for text in self._functions_of(unit, _attributes(unit, unit in inlined))
        ]

    def _functions_of(self, unit: Unit, attributes: str) -> list[str]:
        return [UnitText(self, unit).text(attributes)]

    def text(self, marked: Container[int] = (), counts_runs: bool = False) -> str:
        """Return the whole module's text, with marks on these edges."""
        functions = [marks.only(text, marked) for text in self._functions]
        if marked:
            place_tag, tag = self.tag("marks"), self.tag("the flags of marks")
            functions.append(marks.definitions(self.edges, CONTEXT.index("marks"), place_tag, tag, counts_runs))
        # Each tag is a scalar type of its own under the root `!0`, which is how LLVM is told that two never overlap.
        tags = [
            f'{tag} = !{{!{{!"{tag}", !0, i64 0}}, !{{!"{tag}", !0, i64 0}}, i64 0}}' for tag in self._tags.values()
        ]
        loops = [f'{loop} = distinct !{{{loop}, !{{!"llvm.loop.unroll.runtime.disable"}}}}' for loop in self._loops]
        return "\n".join([*self.globals, *functions, '!0 = !{!"memory"}', *tags, *loops])

    def name(self, unit: Unit, copy: int = 0) -> str:
        return f'@"{self._names[unit]}.{copy}"' if copy else f'@"{self._names[unit]}"'

    def new_edge(self) -> int:
        self.edges += 1
        return self.edges - 1

    def status(self, cause: Cause, unit: Unit) -> int:
        """The status code of an undecided seed: the cause in its low half, and the place in its high half.

        Each is a number that `cause_of` can decode. The place is 0 if it is merely the line that first called the unit,
        and the caller then fills in its own, since a unit may have many callers.

        So cause 2 at place 3 is 0x00030002. The same split at bit 16 is in `cause_of`, `UnitText._write_call`, the
        frame of `general_kernel` and `GpuKernel._write_general`. Numbers that do not fit wrap round.
        """
        what = self._causes.setdefault((cause.what, cause.refusal.hint if cause.refusal else None), len(self._causes))
        place = "" if cause.place == unit.place else cause.place
        return (what % 2**16) | ((self._places.setdefault(place, len(self._places)) % 2**15) << 16)

    def cause_of(self, status: int) -> tuple[str, str, str | None]:
        """Decode a status: the cause, the place, and the advice if the cause is code that could not be compiled."""
        what, hint = list(self._causes)[status & 0xFFFF]
        return what, list(self._places)[status >> 16], hint

    def static(self, data: bytes) -> str:
        """Return the name of a constant that holds these bytes."""
        escaped = "".join(f"\\{byte:02X}" for byte in data + bytes(self.overrun + 1))
        return self._constant(data, f'[{len(data) + self.overrun + 1} x i8] c"{escaped}", align {ALIGNMENT}')

    def table(self, held: Type, entries: tuple[float, ...]) -> str:
        """Return the name of a constant array."""
        listed = ", ".join(str(constant(held, entry)) for entry in entries)
        return self._constant(listed, f"[{len(entries)} x {held}] [{listed}]")

    def _constant(self, key: Hashable, text: str) -> str:
        name = self._constants.setdefault(key, f"@constant{len(self._constants)}")
        self.globals[f"{name} = private unnamed_addr constant {text}"] = None
        return name

    def tag(self, key: Hashable) -> str:
        """The alias-analysis (TBAA) tag for a kind of memory. Memory with different tags never overlaps."""
        return self._tags.setdefault(key, self._next_metadata())

    def new_loop(self) -> str:
        """Return new metadata for one loop, which keeps LLVM from unrolling it unless its length is a constant."""
        self._loops.append(self._next_metadata())
        return self._loops[-1]

    def _next_metadata(self) -> str:
        """Return the next free name of metadata. Tags and loops share one numbering, after the root `!0`."""
        return f"!{len(self._tags) + len(self._loops) + 1}"

    def tag_of(self, heap: Heap | None, slot: str = ITEM) -> str:
        """Return the alias tag of a heap's slot. The items of all strings and tuples share one."""
        if heap is None or (heap.current().is_frozen and slot == ITEM):
            return self.tag(None)
        return self.tag((heap.current(), slot))

    def hint(self, hint: Hint) -> int:
        """Return the index of the hint's word."""
        return self._hints.setdefault(Hint(hint.heap.current(), hint.name), len(self._hints) % MAX_HINTS)

    @property
    def hints(self) -> int:
        return min(len(self._hints), MAX_HINTS)

    def _fields(self, heap: Heap) -> dict[str, int]:
        """Return the size of each field, in their order in memory. That order aligns them all, as a GPU needs."""
        slots = heap.current().slots.items()
        # A slot whose name begins with a dot is a fact about the heap, and no field. Sizes that 8 divides come first,
        # then those that 4 divides, and so on, so that no field needs padding before it.
        sizes = {name: stride_of(slot.current_type()) for name, slot in slots if not name.startswith(".")}
        return dict(sorted(sizes.items(), key=lambda field: -math.gcd(field[1], ALIGNMENT)))

    def field_offset(self, access: Access) -> int:
        assert access.heap
        sizes = self._fields(access.heap)
        return sum(list(sizes.values())[: list(sizes).index(access.slot)])

    def has_flags(self, heap: Heap) -> bool:
        """Return whether the heap's objects have flags that say whether a field is set. Those must start as 0."""
        return any(name.endswith("?") and size for name, size in self._fields(heap).items())

    def stride(self, region: Region) -> int:
        """Return the bytes of one of the region's items, or of all the fields of its object."""
        if region.is_fields:
            return sum(self._fields(region.heap).values())
        return stride_of(region.heap.slot(ITEM).current_type()) if region.stride is None else region.stride

    def may_overrun(self, step: Node) -> bool:
        """Whether the step is a copy of varying size that may write past its end: see `overrun`."""
        return self.overrun > 0 and step.op == Op.COPY and region_of(step).is_last and not step.args[2].is_const

    def padding(self, region: Region) -> int:
        return self.overrun if region.heap.current() in self._padded else 0

    def fixed_capacity(self, heap: Heap) -> int | None:
        """Return the room for items that each list of this heap has from the start, or None if they must grow."""
        bound = bound_of(heap)
        return bound if bound is not None and bound * self.stride(Region(heap)) <= MAX_FIXED_ROOM else None

    def most_bytes(self, allocation: Node) -> int:
        """Return the most room that the allocation can need on the stack."""
        region = region_of(allocation)
        capacity = self.fixed_capacity(region.heap) if region.is_room else None
        count = int(allocation.args[0].hi) if capacity is None else capacity
        return count * self.stride(region) + (0 if region.is_fields else self.overrun)


def _to_inline(units: list[Unit], recursive: set[Unit], budget: int) -> set[Unit]:
    """Choose the units to inline: those with one call, and then the smallest while the code grows within the budget.

    A unit with one call costs nothing to inline, since its own function then goes. One with ten calls and a size of 100
    adds 900. `units` must have callees before their callers.
    """
    calls = {unit: Counter(call_of(step).unit for step in unit.steps() if step.op == Op.CALL) for unit in units}
    own = {unit: unit.own_size for unit in units}
    callers: Counter[Unit] = sum(calls.values(), Counter())
    candidates = [unit for unit in units if unit not in recursive and not unit.is_cold]
    inlined = {unit for unit in candidates if callers[unit] <= 1}

    def sizes(chosen: set[Unit]) -> dict[Unit, int]:
        """Return each unit's size, once the chosen units have been inlined into it."""
        size: dict[Unit, int] = {}
        for unit in units:
            size[unit] = own[unit] + sum(size[each] * count for each, count in calls[unit].items() if each in chosen)
        return size

    def total(chosen: set[Unit]) -> int:
        """Return the size of all the functions that are left. The last unit is the root, which always is."""
        return sum(size for unit, size in sizes(chosen).items() if unit not in chosen or unit is units[-1])

    whole = sizes(set(candidates))
    most = total(inlined) + budget
    for unit in sorted(set(candidates) - inlined, key=lambda unit: (whole[unit], units.index(unit))):
        if whole[unit] <= _ALWAYS_INLINED or total(inlined | {unit}) <= most:
            inlined.add(unit)
    return inlined


def _attributes(unit: Unit, is_inlined: bool) -> str:
    if unit.is_cold:
        return "nounwind noinline cold optsize"
    return "nounwind alwaysinline" if is_inlined else "nounwind noinline"
