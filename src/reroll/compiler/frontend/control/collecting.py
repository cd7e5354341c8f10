"""Checking that a recursive generator may be run to its end before its consumer begins.

For a generator that calls itself, as the walk of a tree does, that is far quicker than resuming it for each item. It
gives the same result only if the generator changes nothing, and its consumer changes nothing that it reads. `functions`
assumes so, and the finished blocks show whether it was right. If not, the analysis begins again.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reroll.compiler.frontend.reading.source import Definition
from reroll.compiler.ir.blocks import Block, Unit
from reroll.compiler.ir.heap import Heap
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Pointer

Storage = tuple[Heap | None, str | None]  # a heap, and the name of one of its slots, or None for all of them


class Collection(NamedTuple):
    """One place where a generator's items were collected in a list, and then visited."""

    generator: Definition
    producer: Unit  # it returns a list of the items
    consumer: list[Block]

    def is_harmless(self) -> bool:
        """Whether the producer writes only to its own list, and the consumer writes nothing that the producer reads."""
        result = self.producer.result.current_type()
        own_list = result.heap.current() if isinstance(result, Pointer) else None
        produced = list(_with_callees(self.producer.steps()))
        if any(heap is not own_list for heap, _ in _written(produced)):
            return False
        read = {_storage_of(step) for step in produced if step.op == Op.LOAD}
        consumed = _with_callees(step for block in self.consumer for step in block.steps)
        written = {(heap, slot) for heap, slot in _written(consumed) if heap is not own_list}
        return not any((heap, slot) in written or (heap, None) in written for heap, slot in read)


def _with_callees(steps: Iterable[Node]) -> Iterator[Node]:
    """Yield the steps, and those of every unit that they may call."""
    callees: set[Unit] = set()
    for step in steps:
        yield step
        if step.op == Op.CALL:
            callees.update(step.detail.unit.reachable())
    yield from (step for unit in callees for step in unit.steps())


def _storage_of(step: Node) -> Storage:
    heap = step.detail.heap and step.detail.heap.current()
    return heap, step.detail.slot if step.op in (Op.LOAD, Op.STORE) else None


def _written(steps: Iterable[Node]) -> Iterator[Storage]:
    """Return what the steps write to. A str, bytes or tuple is left out, since it never changes once made."""
    written = (_storage_of(step) for step in steps if step.op in (Op.STORE, Op.COPY, Op.ZERO, Op.GROW))
    return ((heap, slot) for heap, slot in written if heap and heap.cls is not tuple)
