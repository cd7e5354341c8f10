"""Notes in the blocks on what is added to a list or a set, and on the loops that go through all of one.

They make no code. They let `derive` reason about a container's items, whatever form it has in memory.
"""

from collections.abc import Callable, Hashable
from enum import Enum

from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value
from reroll.compiler.frontend.core.values import Choice, Ref, class_of
from reroll.compiler.ir.blocks import Event, ItemNote
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

Visit = Callable[[Value], object]  # analyses the body of a loop for one item


def adding(machine: Machine, container: Ref, item: Value, add: Callable[[], Value]) -> Value:
    """Run an action after which the container has the item, and all that it had before."""
    if not (machine.analysis.decisions.for_deriving and _is_plain(machine, item)):
        return add()
    beginning = _note(machine, Event.ADDING, container.pointer)
    result = add()
    _note(machine, Event.ADDED, beginning, item)
    return result


def made(machine: Machine, new_list: Ref) -> None:
    if machine.analysis.decisions.for_deriving:
        _note(machine, Event.MADE, new_list.pointer)


def putting(machine: Machine, items: Ref, item: Value, leaves: list[Node], put: Callable[[], Node]) -> None:
    """Run an action that stores the item's leaves after the list's last item, and returns their index."""
    if not machine.analysis.decisions.for_deriving:
        put()
        return
    beginning = _note(machine, Event.ADDING, items.pointer)
    index = put()
    _note(machine, Event.ADDED, beginning, *([item] if _is_plain(machine, item) else []))
    machine.size -= 1  # as in `_note`
    machine.step(Op.ITEM_NOTE, (beginning, index, *leaves), ItemNote(Event.PUT, None))


def notes_walks(machine: Machine) -> bool:
    """Record that the filter loops over a container that may grow. Return whether such loops get notes."""
    machine.analysis.has_walks = True
    return machine.analysis.decisions.for_deriving


def walking(machine: Machine, container: Ref, write_loop: Callable[[Visit], object]) -> None:
    """Note a loop that visits every item of the container, unless that changes meanwhile.

    `write_loop` is given a function, which each round must call with its item before it does anything else.
    """
    beginning = _note(machine, Event.WALKING, container.pointer)
    write_loop(lambda item: _note(machine, Event.VISIT, beginning, *([item] if _is_plain(machine, item) else [])))
    _note(machine, Event.WALKED, beginning)


def _is_plain(machine: Machine, item: Value) -> bool:
    """Whether the item is only numbers and constants, so that nothing can change it or has a say in what it equals."""
    if isinstance(item, tuple):
        return all(_is_plain(machine, part) for part in item)
    if isinstance(item, Node | Choice | int | float | str | None | Enum):
        return class_of(item) in (int, bool, float, str, type(None)) or issubclass(class_of(item), Enum)
    return False


def _note(machine: Machine, event: Event, subject: Node, *item: Value) -> Node:
    """Add a note, with an item or without. `subject` is the container, or the note that began this event."""
    parts = _parts(item)
    shape = tuple(map(class_of, parts))
    numbers = [_as_node(machine, part) for part in parts]
    machine.size -= 1  # so that loops are unrolled as they are without notes
    return machine.step(Op.ITEM_NOTE, (subject, *numbers), ItemNote(event, (_nesting(item), shape)))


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
