"""The values of a paused function as a key, from which they can be made again.

Two keys are equal only if no code can tell their values apart: 1, 1.0 and True differ, and so do two lists and one list
under two names. What cannot be kept so faithfully raises Unfreezable, and the function then does not pause there.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Hashable, Iterable
from fractions import Fraction
from types import CellType, FunctionType
from typing import Any

from reroll.odds.ideal.surroundings import Surroundings, is_plain_class

ATOMS = frozenset({int, str, type(None)})  # each is its own key

# Any other key is a tuple that begins with its kind:
#
#     (_SHARED, id)                           an object that is held by its identity
#     (_AGAIN, number)                        the container that had this number when it was met before
#     (range, start, stop, step)
#     (bool, value), (Fraction, value), (bytes, value), (float, its hex)
#     (tuple, its class, *items)
#     (list, *items), (deque, maxlen, *items), (set, frozenset of atoms)
#     (its class, default factory, *keys and values in turn)    a dict, a Counter or a defaultdict
#     (_INSTANCE, its class, *names and values in turn)
_SHARED, _AGAIN, _INSTANCE = "shared", "again", "instance"


class Unfreezable(Exception):
    pass


class Freezer:
    """Turns values into keys, and keys back into new values."""

    def __init__(self, surroundings: Surroundings, shared: Iterable[object], rng: object) -> None:
        """The `shared` objects are held by identity, as those of the surroundings are.

        A new kind of value needs a case in `_key` and one in `_value`, which must number containers in the same order.
        """
        self._shared = surroundings.objects | {id(each): each for each in (*shared, rng)}
        classes = [each for each in self._shared.values() if isinstance(each, type)]
        self._plain_classes = set(filter(is_plain_class, classes))
        self._may_copy = not surroundings.has_cache  # A cache may hold a container too, and would not see its copy.
        self._rng = rng
        self._closures: dict[Hashable, FunctionType] = {}
        self._seen: dict[int, int] = {}  # the number of each container of the values that are being frozen, by its id
        self.has_copies = False  # whether the values that were last frozen or thawed include mutable ones

    def freeze(self, values: Iterable[object], unordered: Collection[int] = ()) -> tuple[Hashable, ...]:
        """Return a key for each value.

        Those at the indices `unordered` may be sets, since nothing ever sees their order.
        """
        self._seen, self.has_copies = {}, False
        keys = [
            value if type(value) in ATOMS else self._key(value, index in unordered)
            for index, value in enumerate(values)
        ]
        return tuple(keys)

    def _keys(self, values: Iterable[object]) -> list[Hashable]:
        return [value if type(value) in ATOMS else self._key(value) for value in values]

    def _key(self, value: Any, is_unordered: bool = False) -> tuple[object, ...]:
        cls: type = type(value)
        if id(value) in self._shared:
            return _SHARED, id(value)
        if cls is range:
            return range, value.start, value.stop, value.step
        if cls is bool or cls is Fraction or cls is bytes:
            return cls, value
        if cls is float and value == value:  # a NaN is found in a list by its identity
            return float, value.hex()
        if cls is FunctionType:
            return _SHARED, id(self._closure(value))
        if cls is set and not (is_unordered and ATOMS.issuperset(map(type, value))):
            raise Unfreezable
        if id(value) in self._seen:
            return _AGAIN, self._seen[id(value)]
        if not self._may_copy:
            raise Unfreezable
        if cls is tuple or (issubclass(cls, tuple) and id(cls) in self._shared and not hasattr(value, "__dict__")):
            key = (tuple, cls, *self._keys(tuple.__iter__(value)))
            if id(value) in self._seen:  # it holds itself
                raise Unfreezable
            self._seen[id(value)] = len(self._seen)
            return key
        self._seen[id(value)] = len(self._seen)
        self.has_copies = True
        return self._key_of_mutable(value, cls)

    def _key_of_mutable(self, value: Any, cls: type) -> tuple[object, ...]:
        if cls is list:
            return list, *self._keys(value)
        if cls is set:
            return set, frozenset(value)
        if cls is deque:
            return deque, value.maxlen, *self._keys(value)
        if cls is dict or cls is Counter:
            return cls, None, *self._pairs(value)
        if cls is defaultdict and value.default_factory in (int, float, list):
            return cls, value.default_factory, *self._pairs(value)
        if cls in self._plain_classes:
            return _INSTANCE, cls, *self._pairs(vars(value))
        raise Unfreezable

    def _pairs(self, mapping: dict[object, object]) -> list[Hashable]:
        return self._keys([part for pair in mapping.items() for part in pair])

    def _closure(self, function: FunctionType) -> FunctionType:
        """Return one shared function for all that this `def` makes, if they close over nothing but `rng`."""
        cells, names = function.__closure__ or (), function.__code__.co_freevars
        takes_only_rng = not cells or (names == ("rng",) and cells[0] == CellType(self._rng))
        defaults = function.__defaults__ or ()
        if not takes_only_rng or function.__kwdefaults__ or vars(function) or not ATOMS.issuperset(map(type, defaults)):
            raise Unfreezable
        first = self._closures.setdefault((function.__code__, defaults), function)
        self._shared.setdefault(id(first), first)
        return first

    def thaw(self, keys: Iterable[Hashable]) -> list[object]:
        """Make new values from keys."""
        self.has_copies = False
        return self._values(keys, [])

    def _values(self, keys: Iterable[Hashable], made: list[object]) -> list[object]:
        return [self._value(key, made) if type(key) is tuple else key for key in keys]

    def _value(self, key: tuple[Any, ...], made: list[object]) -> object:
        """Make one value. `made` lists the containers so far, in the order in which `_key` numbered them."""
        kind = key[0]
        if kind is _SHARED:
            return self._shared[key[1]]
        if kind is range:
            return range(*key[1:])
        if kind is bool or kind is Fraction or kind is bytes:
            return key[1]
        if kind is float:
            return float.fromhex(key[1])
        if kind is _AGAIN:
            return made[key[1]]
        if kind is tuple:
            made.append(tuple.__new__(key[1], self._values(key[2:], made)))
            return made[-1]
        self.has_copies = True
        if kind is set:
            made.append(set(key[1]))
            return made[-1]
        # Each of the rest is listed before it is filled, since it may hold itself.
        if kind is list:
            items: list[object] = []
            made.append(items)
            items.extend(self._values(key[1:], made))
            return items
        if kind is deque:
            queue: deque[object] = deque(maxlen=key[1])
            made.append(queue)
            queue.extend(self._values(key[2:], made))
            return queue
        if kind is _INSTANCE:
            whole = object.__new__(key[1])
            entries = vars(whole)
        else:
            whole = entries = kind(key[1]) if key[1] else kind()
        made.append(whole)
        parts = self._values(key[2:], made)
        dict.update(entries, zip(parts[::2], parts[1::2], strict=True))
        return whole
