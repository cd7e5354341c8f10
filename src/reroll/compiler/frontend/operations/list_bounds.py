"""The most items that a list can have, where that is few.

Such a *bound* gives an index into the list a small range. A dict of such indexes is then an array, a count of the items
needs no guard, and a sort has just enough places. The back end gives the list all its room at once.

Each heap of lists has one bound, which is raised wherever a list is made or gains items. It stays small only if the
function that makes the list does all the adding, through the very pointer that it has allocated, and if each place that
adds is of one of two kinds:

1. Every loop that has begun since the list was made has a known number of rounds. The place then runs at most as often
   as their product, as in a comprehension.
2. The same round of the same loop has measured the list, as `while len(hand) < 5` does, and no inner loop has added to
   it since. That gives a *ceiling* on the length that the place leaves.

Take the last moment at which the list was made, or a place of the second kind ran. Its length was then at most its
first length or a ceiling, and only places of the first kind have run since. So the bound is the greatest of those
lengths, plus all that the first kind can add. Taking items away changes nothing in this.

Lanes work out their own lengths, so their blocks have no bounds.

For example, `hand = [first]` and then `for _ in range(4): hand.append(card)` gives the bound 1 + 4. `hand = []` and
then `while len(hand) < 5: hand.append(card)` gives the ceiling 4 + 1. If the `append` is in a function that the list is
passed to, or in a `while` that tests something else, the heap has no bound. To drop a bound is always safe.
"""

import math
from collections.abc import Iterator

from reroll.compiler.frontend.core.length_notes import Lengthened, LengthNote, Made, Measured
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.values import Ref
from reroll.compiler.frontend.reading.generators import Resume
from reroll.compiler.ir.blocks import BOUND, MAX_BOUND, Block, Cycle, bound_of, common_dominator
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.types import SIZE, Int


def note_made(machine: Machine, ref: Ref, count: Node) -> None:
    """Record a new list of `count` items."""
    machine.length_notes.append(Made(ref.pointer, machine.cycle, int(count.hi)))
    _raise_bound(machine, ref, count.hi)


def bounded(machine: Machine, ref: Ref, length: Node) -> Node:
    """Return a length that was just loaded, in the range that its heap allows."""
    ref.heap.slot(BOUND).read(machine.unit)
    bound = bound_of(ref.heap)
    if bound is None:
        return length
    notes, cycle = _notes_on(machine, ref), machine.cycle
    # A loop's own test gets the length without the bound. While that is still low, it would make `len(hand) < 5` a
    # constant, and the test would then show no ceiling.
    is_loop_test = cycle is not None and cycle.most_rounds is None and machine.graph.block is cycle.head
    if notes:
        machine.length_notes.append(Measured(ref.pointer, cycle, machine.graph.block, length, is_loop_test))
    return length if notes and is_loop_test else machine.assume(length, 0, max(bound, 1))


def note_added(machine: Machine, ref: Ref, most: int) -> None:
    """Record that the list gains up to this many items here."""
    notes = _notes_on(machine, ref) if bound_of(ref.heap) is not None else []
    if not notes:
        drop_bound(ref)
        return
    in_all = most * math.prod(_rounds_since(machine, notes[0].cycle))
    ceiling = _ceiling(machine, notes, most)
    if min(in_all, ceiling) > MAX_BOUND:
        drop_bound(ref)
        return
    if in_all <= MAX_BOUND:
        addition = Lengthened(ref.pointer, machine.cycle, most, int(in_all), ceiling=0)
    else:
        addition = Lengthened(ref.pointer, machine.cycle, most, in_all=0, ceiling=int(ceiling))
    machine.length_notes.append(addition)
    additions = [note for note in (*notes, addition) if isinstance(note, Lengthened)]
    first = max(note.most for note in notes if isinstance(note, Made))
    greatest = max(first, *(each.ceiling for each in additions))
    _raise_bound(machine, ref, greatest + sum(each.in_all for each in additions))


def note_most_rounds(machine: Machine, count: int) -> None:
    """Take a model's word for the most rounds of its innermost loop."""
    scope = machine.frame.scope
    is_kept_generator = scope is not None and isinstance(scope.tree, Resume)  # whose loops are not those of its source
    if machine.cycle and not is_kept_generator:
        machine.cycle.most_rounds = count


def drop_bound(ref: Ref) -> None:
    """Let the lists of this heap have any length."""
    ref.heap.slot(BOUND).admit(SIZE)


def _raise_bound(machine: Machine, ref: Ref, most: float) -> None:
    """Let the heap's lists have `most` items. A bound that one place keeps raising is widened, and soon dropped."""
    if most > MAX_BOUND or machine.analysis.for_lanes:
        drop_bound(ref)
    else:
        ref.heap.slot(BOUND).admit(Int(0, int(most)), machine.analysis.limits, machine.site)


def _notes_on(machine: Machine, ref: Ref) -> list[LengthNote]:
    """Return the notes on a list, the oldest first. There are none unless this function has made it."""
    return [note for note in machine.length_notes if note.pointer is ref.pointer]


def _rounds_since(machine: Machine, made_in: Cycle | None) -> Iterator[float]:
    """Yield the most rounds of each open loop that was not open where the list was made."""
    older = set(_with_outer_loops(made_in))
    for cycle in _with_outer_loops(machine.cycle):
        if cycle not in older:
            yield cycle.most_rounds or math.inf


def _with_outer_loops(cycle: Cycle | None) -> Iterator[Cycle]:
    while cycle:
        yield cycle
        cycle = cycle.outer


def _ceiling(machine: Machine, notes: list[LengthNote], added: int) -> float:
    """Return the most items that the list can have after this addition, or infinity if that is not known.

    That is a length which this round has surely measured, as tests have narrowed it, plus all that was added since.
    The loop's own test is preferred. The other measurements rest on the bound so far, and would rise with it.
    """
    lowest = math.inf
    for note in reversed(notes):
        if isinstance(note, Lengthened):
            if note.cycle is not machine.cycle:
                break
            added += note.at_once
        elif isinstance(note, Measured) and note.cycle is machine.cycle and _is_surely_passed(machine, note.block):
            ceiling: float = machine.graph.node(machine.refined(note.length)).hi + added
            if note.is_loop_test and ceiling <= MAX_BOUND:
                return ceiling
            lowest = min(lowest, ceiling)
    return lowest


def _is_surely_passed(machine: Machine, block: Block) -> bool:
    return common_dominator(block, machine.graph.block) is block
