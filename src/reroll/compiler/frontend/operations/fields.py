"""The attributes, or *fields*, of objects that the filter makes.

Each field's type is a slot of the object's heap. All objects of one of the user's classes share a heap, while those of
a model have one for each site. A field that may be read before it is set has a flag beside it, which says whether it is
set.
"""

import ast
import dataclasses
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value
from reroll.compiler.frontend.core.values import Cell, Ref, is_model
from reroll.compiler.frontend.reading import source
from reroll.compiler.frontend.reading.data_model import is_generated, is_written, member_of
from reroll.compiler.ir.blocks import Region
from reroll.compiler.ir.heap import Heap
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Atoms, Bool

# Slots that hold no field, but a fact about the whole heap.
_NAMES = ".names"  # the names of all its fields
_BLANK = ".blank"  # some object skips `__init__`
_HIDDEN = "#"  # begins the name of a field that is the compiler's own
_FLAG = Bool(False, True)


def new_object(machine: Machine, cls: type, is_blank: bool = False) -> Ref:
    """Allocate an object. A blank one will not go through its `__init__`."""
    heap = machine.site.heap(cls) if is_model(cls) else machine.analysis.site.heap(cls)
    if is_blank:
        heap.slot(_BLANK).admit(Bool(True, True))
    return Ref(heap, layout.allocate(machine, 1, Region(heap, is_fields=True)))


def shallow_copy(machine: Machine, ref: Ref) -> Ref:
    region = Region(ref.heap, is_fields=True)
    twin = Ref(ref.heap, layout.allocate(machine, 1, region))
    machine.step(Op.COPY, (twin.pointer, ref.pointer, 1), region)
    return twin


def _flag_of(name: str) -> str:
    return name + "?"


def _may_be_unset(machine: Machine, heap: Heap, name: str) -> bool:
    """Whether the field needs a flag. A model's fields have none, so a model must set each before it reads it."""
    if is_model(heap.cls):
        return heap.cls is Cell
    return name not in _set_first(heap.cls).names or heap.slot(_BLANK).read(machine.unit) is not None


def get(machine: Machine, ref: Ref, name: str, otherwise: Callable[[], Value]) -> Any:
    """Load a field. Where the object does not have it, the result is that of `otherwise`."""
    type_ = ref.heap.slot(name).read(machine.unit)
    if type_ is None:
        return otherwise()

    def load() -> Value:
        return layout.load(machine, ref.pointer, 0, type_, ref.heap, name, 0)

    if not _may_be_unset(machine, ref.heap, name):
        return load()
    ref.heap.slot(_flag_of(name)).admit(_FLAG)
    return machine.branch(layout.load(machine, ref.pointer, 0, _FLAG, ref.heap, _flag_of(name), 0), load, otherwise)


def put(machine: Machine, ref: Ref, name: str, value: Value) -> None:
    """Store a field, and widen its type to hold the value."""
    value, slot = machine.solid(machine.refined(value)), ref.heap.slot(name)
    slot.admit(layout.type_of(machine, value), machine.analysis.limits, machine.site)
    type_ = slot.read(machine.unit)
    assert type_
    layout.store(machine, ref.pointer, 0, layout.flatten(machine, value, type_), type_, ref.heap, name, 0)
    declare(machine, ref, name)
    if _may_be_unset(machine, ref.heap, name):
        ref.heap.slot(_flag_of(name)).admit(_FLAG)
        layout.store(machine, ref.pointer, 0, [machine.graph.true], _FLAG, ref.heap, _flag_of(name), 0)


def declare(machine: Machine, ref: Ref, name: str) -> None:
    """Note that objects of this class may have the attribute, unless it is hidden from the user's code."""
    if not is_model(ref.heap.cls) and not name.startswith(_HIDDEN):
        ref.heap.slot(_NAMES).admit(layout.type_of(machine, name))


def names(machine: Machine, ref: Ref) -> list[str]:
    """Return the names of all the attributes that an object of this class may have."""
    known = ref.heap.slot(_NAMES).read(machine.unit)
    return sorted(atom.value for atom in known.options) if isinstance(known, Atoms) else []


class _Initialised(NamedTuple):
    names: frozenset[str]  # the attributes that `__init__` surely sets before anything can read them
    is_private: bool  # no other code has seen the object by its end, so a subclass's `__init__` can add to `names`


@lru_cache(maxsize=1024)
def _set_first(cls: type, after: type | None = None) -> _Initialised:
    """Read the class's `__init__`, up to the first statement that might let other code see the object.

    With `after`, read the `__init__` that `super()` finds from that base class.

    After `self.hp = 10; self.mp = self.hp; self.roll(); self.gold = 0`, the names are `hp` and `mp`. The call of `roll`
    might read `gold`, so that field needs a flag. To leave a name out is always safe, and only costs a flag.
    """
    classes = cls.__mro__[cls.__mro__.index(after) + 1 :] if after else cls.__mro__
    init = member_of(classes, "__init__")
    owner = next(base for base in classes if "__init__" in vars(base))
    if is_generated(owner, "__init__"):
        given = [field.name for field in dataclasses.fields(owner) if field.init]
        return _Initialised(frozenset(given), not hasattr(cls, "__post_init__"))
    if not is_written(init):
        return _Initialised(frozenset(), owner is object)
    tree, found = source.tree_of(init), set[str]()
    if not isinstance(tree, ast.FunctionDef) or not tree.args.args:
        return _Initialised(frozenset(), False)
    receiver = tree.args.args[0].arg

    def is_own(node: ast.AST) -> bool:
        """Whether the node is `self.something`."""
        return isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == receiver

    def is_private(node: ast.AST) -> bool:
        """Whether the node only stores plain attributes of the object, and reads those that are already set."""
        if isinstance(node, ast.Attribute) and is_own(node):
            is_plain = not isinstance(member_of(cls.__mro__, node.attr), property)
            return is_plain and (isinstance(node.ctx, ast.Store) or node.attr in found)
        if isinstance(node, ast.Return) or (isinstance(node, ast.Name) and node.id in (receiver, "super")):
            return False
        return all(map(is_private, ast.iter_child_nodes(node)))

    for statement in tree.body:
        call = statement.value if isinstance(statement, ast.Expr) else None
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "super().__init__":
            if not all(map(is_private, (*call.args, *call.keywords))):
                return _Initialised(frozenset(found), False)
            inherited = _set_first(cls, owner)
            found |= inherited.names
            if not inherited.is_private:
                return _Initialised(frozenset(found), False)
        elif not is_private(statement):
            return _Initialised(frozenset(found), False)
        elif isinstance(statement, ast.Assign) or (isinstance(statement, ast.AnnAssign) and statement.value):
            stored = (node for node in ast.walk(statement) if isinstance(node, ast.Attribute) and is_own(node))
            found |= {node.attr for node in stored if isinstance(node.ctx, ast.Store)}
    return _Initialised(frozenset(found), True)
