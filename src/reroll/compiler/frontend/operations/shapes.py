"""Dicts whose keys never change, which `models.fixed_tables` keeps as an array of values.

Such a dict's *shape* is a constant dict that maps each of its keys, in order, to that key's position in the array. The
dicts of one heap may have several shapes, so each has a field that says which is its own.

`{"hp": 10, "mp": 3}` has the shape `{"hp": 0, "mp": 1}` and the values [10, 3]. Every dict starts out in this form.
`take_shape` is tried as it is made, and rules the form out for the whole heap if the keys are not constants. Shapes are
made by `natively`, so that equal keys give the very same shape, and so one atom, in every analysis.
"""

from functools import partial
from typing import Any

from reroll.compiler.errors import DeadEnd
from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.cases import are_few, are_inert, by_cases, natively, pick
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value, Whole, is_concrete
from reroll.compiler.frontend.core.values import Choice, Generating, Ref, model_class
from reroll.compiler.frontend.models import dict_models, fixed_tables
from reroll.compiler.frontend.models.primitives import FIXED
from reroll.compiler.frontend.operations import fields, iteration, lists, subscripts, tables
from reroll.compiler.frontend.reading.data_model import is_immutable
from reroll.compiler.ir.blocks import IMPOSSIBLE, common_dominator
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Atoms

# The keys of all the shapes that one heap has. A look-up takes a table with a row for each shape and a column for each
# key, so more would make that large.
MAX_KEYS = 256
_SHAPE, _VALUES = "shape", "fixed_values"  # the fields of such a dict

Shape = dict[Value, int]


def _positions(keys: tuple[Value, ...]) -> Shape:
    return {key: position for position, key in enumerate(keys)}


def _shapes(machine: Machine, table: Ref) -> dict[int, Shape]:
    """Return the shapes that the table may have, by their atoms' numbers."""
    type_ = table.heap.slot(_SHAPE).read(machine.unit)
    atoms = sorted(type_.options, key=lambda atom: atom.number) if isinstance(type_, Atoms) else ()
    machine.require(bool(atoms), what=IMPOSSIBLE)
    return {atom.number: atom.value for atom in atoms}


def most_keys(machine: Machine, table: Ref) -> int:
    return max(map(len, _shapes(machine, table).values()))


def take_shape(machine: Machine, table: Ref, source: Value) -> bool:
    """Fill a new dict and return True, if the source's keys are constants. Otherwise nothing is done."""
    if tables.is_allowed(machine, table, FIXED):
        if _from_dict(machine, table, source) or _from_pairs(machine, table, source):
            return True
        tables.rule_out(machine, table, FIXED)
    return False


def _are_plain_keys(machine: Machine, keys: tuple[Value, ...]) -> bool:
    """Whether there are some keys, and they are all different, immutable constants, none of which is NaN."""
    is_plain = is_concrete(keys) and is_immutable(keys) and are_inert(machine, (keys,))
    return is_plain and all(key == key for key in keys) and 0 < len(set(keys)) == len(keys)


def _begin(machine: Machine, table: Ref, shape: Value) -> Ref:
    """Set the shape, and return the block for the values. It has room for the largest shape."""
    table.heap.slot(_SHAPE).admit(layout.type_of(machine, shape))
    tables.admit_constants(machine, table, shape)
    fields.put(machine, table, _SHAPE, shape)
    most = most_keys(machine, table)
    values = lists.new_block(machine, most)
    fields.put(machine, table, _VALUES, values)
    if sum(map(len, _shapes(machine, table).values())) > MAX_KEYS:
        tables.rule_out(machine, table, FIXED)
    machine.represent(f"the dict has fixed keys, and is an array of {most} values")
    return values


def _from_dict(machine: Machine, table: Ref, source: Value) -> bool:
    """Copy another dict of fixed keys, or a constant one. Return whether the source is either."""
    if isinstance(source, Ref) and source.heap.cls is dict_models.Dict and tables.form(machine, source) is fixed_tables:
        _begin(machine, table, fields.get(machine, source, _SHAPE, machine.give_up))
        machine.call(
            fixed_tables.fill, table, fields.get(machine, source, _VALUES, machine.give_up), most_keys(machine, source)
        )
        return True
    if model_class(source) is not dict:
        return False
    options: dict[int, Any] = (
        {atom.number: atom.value for atom in source.options()} if isinstance(source, Choice) else {0: source}
    )
    if not all(len(each) <= MAX_KEYS and _are_plain_keys(machine, tuple(each)) for each in options.values()):
        return False
    number = source.number if isinstance(source, Choice) else machine.graph.const(0)
    shapes = {option: natively(machine, _positions, tuple(each)) for option, each in options.items()}
    _begin(machine, table, pick(machine, number, shapes))
    most = most_keys(machine, table)
    machine.call(fixed_tables.fill, table, by_cases(machine, _padded_values, source, most), most)
    return True


def _padded_values(source: dict[Value, Value], count: int) -> list[Value]:
    """Return the dict's values, with the last repeated up to `count`, which leaves their type as it is."""
    values = list(source.values())
    return values + values[-1:] * (count - len(values))


class _KeysVary(Exception):
    """The pairs, or their keys, depend on the seed."""


def _from_pairs(machine: Machine, table: Ref, pairs: Value) -> bool:
    """Fill the dict from pairs or a comprehension, and return True, if its keys are always the same.

    That needs the loop over the pairs to be unrolled, each key to be a constant, and each pair to be on every path.
    Otherwise, undo all the blocks that were written and return False.
    """
    if not isinstance(pairs, Generating | tuple):
        return False
    found: list[tuple[Value, Value]] = []
    roll_back = machine.checkpoint()
    cycle = machine.cycle
    latest = machine.graph.block  # in which the latest pair was found

    def check_follows() -> None:
        """Require that the current block is in no new loop, and can be reached only through the latest pair's."""
        nonlocal latest
        if machine.cycle is not cycle or common_dominator(latest, machine.graph.block) is not latest:
            raise _KeysVary
        latest = machine.graph.block

    def note(pair: Value) -> None:
        key, value = machine.solid_parts(iteration.unpack(machine, pair, 2))
        check_follows()
        if not is_concrete(key):
            raise _KeysVary
        found.append((key, value))

    def go_through() -> None:
        try:
            machine.at("pairs", partial(iteration.each, machine, pairs, note))
            check_follows()
        except _KeysVary:  # `attempt` restores the machine only after a `DeadEnd`
            raise DeadEnd from None

    since = len(machine.arrivals)
    done = object()
    machine.attempt(go_through, done)
    ends = machine.gather(done, since)  # there is none if the keys vary
    keys = tuple(key for key, _ in found)
    if not (ends and len(keys) > 1 and _are_plain_keys(machine, keys)):  # a dict with one key will probably get more
        roll_back()
        return False
    machine.join(ends)
    values = _begin(machine, table, natively(machine, _positions, keys))
    for position in range(most_keys(machine, table)):
        _, value = found[min(position, len(found) - 1)]  # spare places repeat the last value
        machine.at(position, partial(lists.poke, machine, values, position, value))
    return True


def position_in_shape(machine: Machine, table: Ref, key: Value) -> Whole:
    """Return the position of the key's value, or -1 if the dict lacks the key."""
    shapes = _shapes(machine, table)
    every_key = natively(machine, _positions, tuple(dict.fromkeys(each for shape in shapes.values() for each in shape)))
    column = subscripts.position_among(machine, every_key, machine.refined(key))  # or -1
    if len(shapes) == 1:
        return column
    # Each shape has a row: -1 for a key that no shape has, and then its position for each of `every_key`. The shapes
    # {a, b} and {b, c} give the rows [-1, 0, 1, -1] and [-1, -1, 0, 1]. A row's start is taken to be its second cell.
    rows = [[-1, *(shape.get(each, -1) for each in every_key)] for shape in shapes.values()]
    starts = {number: index * len(rows[0]) + 1 for index, number in enumerate(shapes)}
    start = layout.look_up(machine, fields.get(machine, table, _SHAPE, machine.give_up).number, starts)
    cells = [cell for row in rows for cell in row]
    position: Whole = pick(machine, machine.graph.op(Op.ADD, start, column), dict(enumerate(cells)))
    return position


def always_has(machine: Machine, table: Ref, key: Value) -> bool:
    """Whether every shape has the key, whichever value the key turns out to have."""
    key, shapes = machine.refined(key), tuple(_shapes(machine, table).values())
    return are_few(machine, (key,), MAX_KEYS) and by_cases(machine, _is_in_all, key, shapes) is True


def _is_in_all(key: Value, shapes: tuple[Shape, ...]) -> bool:
    return is_immutable(key) and all(key in shape for shape in shapes)
