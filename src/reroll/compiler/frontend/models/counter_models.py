"""`collections.Counter`, as a `Dict` in which an absent key counts as 0."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from reroll.compiler.frontend.core.values import STANDS_FOR
from reroll.compiler.frontend.models.dict_models import Dict, is_dict, make
from reroll.compiler.frontend.models.primitives import are_few, constant, for_member, refuse

# The most elements of a constant Counter that are listed at compile time. Its counts may be enormous.
_MAX_CONSTANT_ELEMENTS = 4096


def _count_of(pair: tuple[object, int]) -> int:
    return pair[1]


def _repeated(pairs: Iterable[tuple[object, int]]) -> Iterator[object]:
    for key, count in pairs:
        for _ in range(count):
            yield key


def _count_in(items: Any, counter: Counter) -> None:
    """Add to the counts, as `Counter.update` does: from a dict of counts, or 1 for each item of an iterable."""
    if not is_dict(items):
        for key in () if items is None else items:
            counter[key] += 1
    elif not counter:
        Dict.update(counter, items)
    else:
        for key, count in items.items():
            counter[key] = count + counter[key]


def _count_anew(items: object, counter: Counter) -> None:
    """Do `_count_in` for a counter that is known to be empty."""
    Dict.update(counter, items) if is_dict(items) else _count_in(items, counter)


def _count_out(items: Any, counter: Counter) -> None:
    """Take from the counts, as `Counter.subtract` does."""
    if is_dict(items):
        for key, count in items.items():
            counter[key] -= count
    else:
        for key in items:
            counter[key] -= 1


class Counter(Dict):
    def __init__(self, items: object = None, /, **named: object) -> None:
        self.start()
        for_member(_count_anew, items, self)
        self.update(**named)

    def __getitem__(self, key: object) -> int:
        return self.get(key, 0)

    def __delitem__(self, key: object) -> None:
        self.pop(key, None)

    def update(self, items: object = None, /, **named: object) -> None:
        for_member(_count_in, items, self)
        if named:
            _count_in(make(named), self)

    def subtract(self, items: object, /) -> None:
        for_member(_count_out, items, self)

    def total(self) -> int:
        return sum(self.values())

    def most_common(self, n: int | None = None) -> list[tuple[object, int]]:
        pairs = sorted(self.items(), key=_count_of, reverse=True)
        return pairs if n is None else pairs[: max(n, 0)]

    def elements(self) -> Iterator[object]:
        return _repeated(iter(self.items()))

    def combined(self, other: object, sign: int) -> Counter:
        """Return `self + other` if `sign` is 1, or `self - other` if it is -1. Only positive counts are kept."""
        if not isinstance(other, collections.Counter):
            raise NotImplementedError
        result = Counter()
        for key, count in self.items():
            if (total := count + other[key] if sign > 0 else count - other[key]) > 0:
                result[key] = total
        for key, count in other.items():
            if key not in self and sign * count > 0:
                result[key] = sign * count
        return result

    def __add__(self, other: Counter) -> Counter:
        return self.combined(other, 1)

    def __sub__(self, other: Counter) -> Counter:
        return self.combined(other, -1)

    def __iadd__(self, other: Counter) -> Counter:
        return self.change_by(other, 1)

    def __isub__(self, other: Counter) -> Counter:
        return self.change_by(other, -1)

    def change_by(self, other: Counter, sign: int) -> Counter:
        """Do `+=` if `sign` is 1, or `-=` if it is -1. Only positive counts are kept."""
        for key, count in other.items():
            self[key] += sign * count
        for key in [key for key, count in self.items() if not count > 0]:
            del self[key]
        return self

    def __ior__(self, other: object) -> NoReturn:
        refuse("|= on a Counter", "use a loop with max")

    def __le__(self, other: object) -> bool:
        if not isinstance(other, collections.Counter):
            raise NotImplementedError
        return all(self[key] <= other[key] for key in self) and all(self[key] <= other[key] for key in other)

    def __ge__(self, other: Any) -> bool:
        return Counter.__le__(Counter(other), self) if isinstance(other, collections.Counter) else other <= self


def _first_elements(counter: collections.Counter[object]) -> tuple[object, ...]:
    return tuple(itertools.islice(counter.elements(), _MAX_CONSTANT_ELEMENTS))


def _all_by_count(counter: collections.Counter[object], n: int | None) -> tuple[tuple[object, int], ...]:
    return tuple(counter.most_common(n))


def _elements(counter: Counter) -> Iterator[object]:
    """Do `Counter.elements`. For a Counter that was made outside the filter, they are listed at compile time."""
    if are_few(counter) and len(found := constant(_first_elements, counter)) < _MAX_CONSTANT_ELEMENTS:
        return iter(found)
    return Counter.elements(counter)


def _most_common(counter: Counter, n: int | None = None) -> list[tuple[object, int]]:
    return list(constant(_all_by_count, counter, n)) if are_few(counter, n) else Counter.most_common(counter, n)


STANDS_FOR[Counter] = collections.Counter

MODELS = {
    collections.Counter: Counter,
    collections.Counter.elements: _elements,
    collections.Counter.most_common: _most_common,
}
