"""Lists and objects that Python makes anew each time, but that are made once here and shared by all seeds.

That is the same thing as long as nothing changes them or asks for their identity. Whatever would do so calls
`make_own` first, and the analysis then begins again without sharing them.
"""

import dataclasses
from collections.abc import Hashable, Sequence

from reroll.compiler.frontend.core.context import Context, Origin
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value, is_concrete
from reroll.compiler.frontend.core.values import Choice
from reroll.compiler.frontend.reading.data_model import SCALARS, is_immutable
from reroll.compiler.frontend.reading.passive import is_plain_constructor

MAX_ITEMS = 1024  # of a list that a call has made; each item is analysed as a constant, so more would be slow
MAX_MISTAKES = 4  # each `NotShareable` wastes part of an analysis, so after this many nothing more is shared


class NotShareable(Exception):
    """The filter changes a shared object, or asks for its identity. The analysis must begin again."""


def may_share(analysis: Context, origin: Origin) -> bool:
    """Whether the objects from this origin may still be shared."""
    decisions = analysis.decisions
    return decisions.shares and origin not in decisions.unshared and len(decisions.unshared) < MAX_MISTAKES


def share(analysis: Context, origin: Origin, value: Value) -> None:
    """Record that the constant is one which Python would make anew for each seed."""
    analysis.origins[analysis.pool.atom(value)] = origin


def call_key(values: Sequence[Value]) -> Hashable:
    """Return a key for a function and its constant arguments. It has their addresses, so keep them alive."""
    return tuple(map(_key, values))


def _key(value: Value) -> Hashable:
    if isinstance(value, tuple):
        return type(value), call_key(value)
    return repr(value) if type(value) in SCALARS else id(value)


def can_copy(items: list[Value]) -> bool:
    """Whether each seed could have a list of these very items, in place of a list of new ones like them."""
    return 0 < len(items) <= MAX_ITEMS and all(is_immutable(item) or _is_plain_record(item) for item in items)


def _is_plain_record(value: Value) -> bool:
    """Whether the constant is an object of a plain dataclass, which holds nothing but immutable fields."""
    if not dataclasses.is_dataclass(value) or not is_plain_constructor(type(value), frozenset()):
        return False
    names = [field.name for field in dataclasses.fields(value)]
    has_no_others = set(getattr(value, "__dict__", ())) <= set(names)
    return has_no_others and all(is_immutable(getattr(value, name, None)) for name in names)


def items_made_by(analysis: Context, values: Sequence[Value]) -> tuple[Value, ...] | None:
    """Return the items of the list that a call gives, if an earlier analysis has made them and they may be shared.

    `values` has the function and its arguments.
    """
    if not analysis.decisions.made_lists or not is_concrete(tuple(values)):
        return None
    made = analysis.decisions.made_lists.get(call_key(values))
    if made is None:
        return None
    objects = [item for item in made.items if not is_immutable(item)]
    origin = Origin(values[0], object)
    if objects and not may_share(analysis, origin):
        return None
    for each in objects:
        share(analysis, origin, each)
    return made.items


def make_own(machine: Machine, value: Value) -> None:
    """If the constant, or any option of the choice, was recorded by `share`, begin again without sharing it."""
    known = machine.analysis.origins
    atoms = value.options() if isinstance(value, Choice) else [atom for atom in known if atom.value is value]
    if origins := {known[atom] for atom in atoms if atom in known}:
        machine.analysis.decisions.unshared |= origins
        raise NotShareable
