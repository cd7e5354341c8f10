"""Running real Python at compile time: once on constants, or once for each of the few cases that can occur.

If `roll` is from 1 to 6, for example, `by_cases(machine, hex, roll)` calls `hex` six times and compiles a look-up in
the table of results. An *unknown* is a part of the arguments that depends on the seed, and a *case* gives each unknown
one of its *options*.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value, Whole, is_concrete, rebuild
from reroll.compiler.frontend.core.values import MAX_CONSTANT_PARTS, Choice, Union, possible_constants
from reroll.compiler.frontend.reading.data_model import SCALARS, is_inert
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Atoms

# Each case costs a call at compile time and an entry in a table. Past these limits an operation is compiled as code,
# which is slower to run, or is refused if it has no model.
MAX_CASES = 4096
MAX_TEXT_CASES = 400  # where each case makes a new string, which becomes an atom
MAX_TABLE_ITEMS = 2**18  # where there is no other way
MAX_TABLE_BITS = 512  # a larger entry would widen all the others, so its seeds are left undecided
MAX_SEPARATE_OPTIONS = 200  # where each option gets a copy of the code
_CASES_PER_STEP = 4  # the cases that count as one step of analysis

Result = TypeVar("Result")


class _Raised(NamedTuple):
    """Stands in a table for a case in which the function raised an exception."""

    error: type[Exception]


def _unknowns(value: Value) -> Iterator[Value]:
    if isinstance(value, tuple):
        for part in value:
            yield from _unknowns(part)
    elif not is_concrete(value):
        yield value


def _options(unknown: Value) -> Sequence[object] | None:
    """Return the constants that the unknown may be, or None if they cannot be listed."""
    if isinstance(unknown, Choice):
        return possible_constants(unknown)
    if isinstance(unknown, Node) and unknown.kind == "bool":
        return (False, True)
    if isinstance(unknown, Node) and unknown.kind == "int" and unknown.hi - unknown.lo < MAX_TABLE_ITEMS:
        return range(unknown.lo, unknown.hi + 1)
    return None


def case_count(values: tuple[Value, ...]) -> float:
    """Return the number of cases that the values have together. It is infinite if they cannot be listed."""
    options = map(_options, dict.fromkeys(_unknowns(values)))
    return math.prod(math.inf if each is None else len(each) for each in options)


def are_inert(machine: Machine, values: Sequence[Value]) -> bool:
    """Whether Python can work on every case of the values without running the program's own code."""
    for value in values:
        if isinstance(value, Choice):
            result = are_inert(machine, _options(value) or ())
        elif isinstance(value, tuple) and not is_concrete(value):
            result = is_inert(rebuild(value, ())) and are_inert(machine, value)
        elif isinstance(value, Node) or type(value) in (int, float, bool, str):
            result = True
        else:
            result = is_concrete(value) and machine.analysis.is_inert(value)
        if not result:
            return False
    return True


def are_few(machine: Machine, values: tuple[Value, ...], most: int = MAX_CASES) -> bool:
    """Whether `by_cases` can take the values, and they have no more than `most` cases."""
    return case_count(values) <= most and are_inert(machine, values)


def natively(machine: Machine, function: Callable[..., Result], *args: Value, **keywords: Value) -> Result:
    """Call real Python on constants. An exception is thrown on the current path.

    The function is called each time, so it must be pure. But the first result is kept, so that the same arguments give
    the same object, and so the same atom, whenever a unit is analysed again.
    """
    result = _outcome(machine, function, args, keywords)
    if isinstance(result, _Raised):
        machine.throw(result.error)
    return result


def _outcome(
    machine: Machine, function: Callable[..., Result], args: Sequence[Value], keywords: dict[str, Value]
) -> Result | _Raised:
    try:
        result = function(*args, **keywords)
    except Exception as error:
        return _Raised(type(error))
    if type(result) in SCALARS:
        return result
    key = function, *map(machine.analysis.pool.key, (*args, *keywords, *keywords.values()))
    first: Result = machine.analysis.made.setdefault(key, result)
    return first


def by_cases(machine: Machine, function: Callable[..., object], *args: Value, **keywords: Value) -> Any:
    """Call the function on every case of its arguments, and return the value that selects among the results.

    The function must be pure, and the same object in each analysis.
    """
    given = (args, tuple(keywords.values()))
    unknowns = list(dict.fromkeys(_unknowns(given)))
    if not unknowns:
        return natively(machine, function, *args, **keywords)
    if case_count(given) > MAX_TABLE_ITEMS:
        name = getattr(function, "__name__", "this")
        raise Unsupported(f"{name} on a value that depends on the seed", "use arithmetic, lists and tables")
    options = [_options(unknown) or () for unknown in unknowns]
    results = []
    for case in itertools.product(*options):
        chosen = dict(zip(unknowns, case, strict=True))
        named = {name: _replaced(value, chosen) for name, value in keywords.items()}
        results.append(_outcome(machine, function, [_replaced(arg, chosen) for arg in args], named))
    machine.analysis.spend(len(results) // _CASES_PER_STEP)
    if len(unknowns) == 1 and isinstance(choice := unknowns[0], Choice):  # its atom's number is the index already
        return pick(
            machine, choice.number, {atom.number: each for atom, each in zip(choice.options(), results, strict=True)}
        )
    # Number the case as `itertools.product` does. With options (1..6, "abc"), the case (3, "b") is 2 * 3 + 1.
    index = machine.graph.const(0)
    for unknown, each in zip(unknowns, options, strict=True):
        index = machine.graph.op(Op.ADD, machine.graph.op(Op.MUL, index, len(each)), _position(machine, unknown))
    return pick(machine, index, dict(enumerate(results)))


def _replaced(value: Value, cases: dict[Value, object]) -> Value:
    """Return the value with each unknown in it replaced by the constant that `cases` gives."""
    if is_concrete(value):
        return value
    return rebuild(value, [_replaced(part, cases) for part in value]) if isinstance(value, tuple) else cases[value]


def _position(machine: Machine, unknown: Value) -> Whole:
    """Return the index of an unknown among its options."""
    if isinstance(unknown, Choice):
        return layout.look_up(
            machine, unknown.number, {atom.number: position for position, atom in enumerate(unknown.options())}
        )
    assert isinstance(unknown, Node)
    if unknown.kind == "bool":
        return machine.graph.op(Op.FLAG, unknown)
    return machine.graph.op(Op.SUB, unknown, unknown.lo)


def pick(machine: Machine, index: Node, constants: Mapping[int, object]) -> Any:
    """Return `constants[index]`, for an index that depends on the seed and that is sure to be among the keys.

    Where the entry is a `_Raised`, its exception is thrown.

    Only numbers can be in a table. So the constants are split by class, a tuple by its parts, and any other object is
    looked up as the number of its atom. A case that raises NotImplementedError leaves its seeds undecided.
    """
    constants = {
        position: _Raised(NotImplementedError) if type(each) is int and each.bit_length() > MAX_TABLE_BITS else each
        for position, each in constants.items()
        if index.lo <= position <= index.hi
    }
    for error in dict.fromkeys(each.error for each in constants.values() if isinstance(each, _Raised)):
        is_safe = {
            position: not isinstance(each, _Raised) or each.error is not error for position, each in constants.items()
        }
        machine.require(layout.look_up(machine, index, is_safe), error)
    constants = {position: each for position, each in constants.items() if not isinstance(each, _Raised)}
    if not constants:
        machine.give_up()
    return _column(machine, index, constants)


def _column(machine: Machine, index: Node, constants: Mapping[int, object]) -> Value:
    """Return `constants[index]`. It is a union if the constants are of several classes."""
    groups: dict[type, dict[int, object]] = {}
    for position, constant in constants.items():
        groups.setdefault(type(constant), {})[position] = constant
    members = [_column_of_class(machine, index, cls, group) for cls, group in groups.items()]
    if len(members) == 1:
        return members[0]
    tags = {position: tag for tag, group in enumerate(groups.values()) for position in group}
    return Union(machine.graph.node(layout.look_up(machine, index, tags)), dict(enumerate(members)))


def _column_of_class(machine: Machine, index: Node, cls: type, constants: dict[int, Any]) -> Value:
    """Return `constants[index]`, for constants of one class. Short tuples of one length get a table for each part."""
    if cls in (int, float, bool):
        return layout.look_up(machine, index, constants)
    if issubclass(cls, tuple) and len(sizes := set(map(len, constants.values()))) == 1:
        (size,) = sizes
        if size <= MAX_CONSTANT_PARTS:
            parts = ({position: constant[part] for position, constant in constants.items()} for part in range(size))
            return tuple.__new__(cls, [_column(machine, index, part) for part in parts])
    atoms = {position: machine.analysis.pool.atom(constant) for position, constant in constants.items()}
    options = frozenset(atoms.values())
    if len(options) == 1:
        return next(iter(options)).value
    number = layout.look_up(machine, index, {position: atom.number for position, atom in atoms.items()})
    return Choice(machine.graph.node(number), Atoms(cls, options))


def for_each_option(machine: Machine, choice: Choice, function: Callable[[Any], Result]) -> Result:
    """Call the function on each option of a choice, with separate code for each."""
    options = choice.options()
    if len(options) > MAX_SEPARATE_OPTIONS:
        raise Unsupported("this use of one of hundreds of constants", "keep numbers in a table, and compute with those")
    return machine.switch(
        choice.number, {atom.number: partial(machine.at, atom, partial(function, atom.value)) for atom in options}
    )
