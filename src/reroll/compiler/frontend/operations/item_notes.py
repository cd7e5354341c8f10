"""Notes in the blocks on what is added to a list or a set, and on the loops that go through all of one.

They make no code, and are written only in an analysis `for_deriving`. `ir.blocks.Event` lists their arguments. They let
`derive` reason about a container's items, whatever form it has in memory, and it trusts them without a check:

- `derive.items` tests an item as it is added, if a later loop over the container would test it. It assumes that the
  steps between ADDING and ADDED leave the container with that item and with all that it had.
- `derive.fusion` runs each round of such a loop as its item is added. It assumes that an addition with a PUT goes at
  the end of the list, so that items are visited in the order in which they were added.

A *walk* is a loop through all of a container. An item is *plain* if it is a number, a string, None, a member of an
enum, or a tuple of those. Its *numbers* are a node for each such part, with a constant given by its atom's number.

A change with no note is always safe, since `derive` then takes it that any item may be lost. A false note loses hits.
"""

from collections.abc import Callable, Hashable
from enum import Enum
from functools import partial

from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import UNBOUND, Value
from reroll.compiler.frontend.core.values import Choice, Ref, class_of
from reroll.compiler.ir.blocks import Event, ItemNote
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

Visit = Callable[[Value], object]  # analyses the body of a loop for one item


def note_addition(machine: Machine, container: Ref, item: Value, add: Callable[[], Value]) -> Value:
    """Run `add` between the notes ADDING and ADDED. It may put the item anywhere, but must remove or replace none.

    These notes serve only to test the item's numbers, so an item that is not plain gets none.
    """
    if not (machine.analysis.decisions.for_deriving and _is_plain(machine, item)):
        return add()
    beginning = _note(machine, Event.ADDING, container.pointer)
    result = add()
    _note(machine, Event.ADDED, beginning, item)
    return result


def note_new_list(machine: Machine, new_list: Ref) -> None:
    """Write MADE for a list that has no items yet. Only a list with this note can be fused with a loop over it."""
    if machine.analysis.decisions.for_deriving:
        _note(machine, Event.MADE, new_list.pointer)


def note_append(machine: Machine, items: Ref, item: Value, leaves: list[Node], put: Callable[[], Node]) -> None:
    """Run `put` between the notes ADDING and ADDED, and then write PUT.

    `put` must store the item's leaves after the list's last item, with no branch, and return their index. Any item gets
    these notes, plain or not, since fusion must see every addition and needs only the leaves.
    """
    if not machine.analysis.decisions.for_deriving:
        put()
        return
    beginning = _note(machine, Event.ADDING, items.pointer)
    index = put()
    _note(machine, Event.ADDED, beginning, item)
    _write(machine, (beginning, index, *leaves), ItemNote(Event.PUT, None))


def notes_walks(machine: Machine) -> bool:
    """Set `analysis.has_walks`, since the caller is at a walk, and return whether walks get notes in this analysis.

    Call this at every such loop, in any analysis: `sweep.derived` analyses again, with notes, if `has_walks` is set.
    """
    machine.analysis.has_walks = True
    return machine.analysis.decisions.for_deriving


def note_loop(machine: Machine, container: Ref, write_loop: Callable[[Visit], object]) -> None:
    """Run `write_loop` between the notes WALKING and WALKED. Call this only if `notes_walks` has returned True.

    The loop must go through every item. It is given a function that writes VISIT, which each round must call with its
    item before it does anything else. The rounds may leave early or change the container: `derive` checks for both.
    """
    beginning = _note(machine, Event.WALKING, container.pointer)
    write_loop(partial(_note, machine, Event.VISIT, beginning))
    _note(machine, Event.WALKED, beginning)


def _is_plain(machine: Machine, item: Value) -> bool:
    """Whether the item is only numbers and constants, so that it cannot change and has no `__eq__` of its own."""
    if isinstance(item, tuple):
        return all(_is_plain(machine, part) for part in item)
    # The first test is of how the analysis holds the value, and the second of its class in Python. Both are needed: a
    # `Choice` may be of any class, and a subclass of int or str may have its own `__eq__`.
    if isinstance(item, Node | Choice | int | float | str | None | Enum):
        return class_of(item) in (int, bool, float, str, type(None)) or issubclass(class_of(item), Enum)
    return False


def _note(machine: Machine, event: Event, subject: Node, item: Value = UNBOUND) -> Node:
    """Write a note, with the item's numbers if a plain one is given. `subject` is the container, or an earlier note."""
    # `noted` has the item, or is empty. UNBOUND, which stands for no item, is not plain, and so gives an empty one too.
    noted = (item,) if _is_plain(machine, item) else ()
    parts = _parts(noted)
    shape = _nesting(noted), tuple(map(class_of, parts))
    numbers = [_as_node(machine, part) for part in parts]
    return _write(machine, (subject, *numbers), ItemNote(event, shape))


def _write(machine: Machine, args: tuple[Node, ...], note: ItemNote) -> Node:
    machine.size -= 1  # takes back what `step` adds, so that loops are unrolled just as they are without notes
    return machine.step(Op.ITEM_NOTE, args, note)


def _as_node(machine: Machine, part: Value) -> Node:
    """Return a number itself, and any other constant as the number of its atom."""
    if isinstance(part, Node | int | float) and class_of(part) in (int, bool, float):
        return machine.graph.node(part)
    return layout.number_of(machine, part)


def _parts(item: Value) -> list[Value]:
    return [leaf for part in item for leaf in _parts(part)] if isinstance(item, tuple) else [item]


def _nesting(item: Value) -> Hashable:
    """Return a key that is equal for items whose tuples are nested alike."""
    return (type(item), *map(_nesting, item)) if isinstance(item, tuple) else None
