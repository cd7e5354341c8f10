"""What `keys()`, `values()` and `items()` return. The views of a shared dict are listed at compile time."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, KeysView
from dataclasses import dataclass
from typing import Any

from reroll.compiler.frontend.core.values import STANDS_FOR, Wrapper
from reroll.compiler.frontend.models import set_models
from reroll.compiler.frontend.models.primitives import constant, is_shared
from reroll.compiler.frontend.models.protocols import DictLike


def _all_values(mapping: DictLike) -> tuple[object, ...]:
    return tuple(mapping.values())


def _all_items(mapping: DictLike) -> tuple[tuple[object, object], ...]:
    return tuple(mapping.items())


@dataclass(eq=False)
class View(Wrapper):
    """A view of a dict, which is a model or a real dict that all seeds share."""

    owner: Any

    def __len__(self) -> int:
        return len(self.owner)


class Keys(View):
    def __iter__(self) -> Iterator[object]:
        return iter(self.owner)

    def __reversed__(self) -> Iterator[object]:
        return reversed(self.owner)

    def __contains__(self, key: object) -> bool:
        return key in self.owner

    def __and__(self, other: Iterable[object]) -> set_models.Set:
        """Return the common keys. Python may keep either of 1 and 1.0, so a bool or a float is left undecided."""
        common = [key for key in set_models.in_any_order(other) if key in self.owner]
        if any(isinstance(key, (bool, float)) for key in itertools.chain(common, self.owner)):
            raise NotImplementedError
        return set_models.in_unknown_order(common)

    def __or__(self, other: Iterable[object]) -> set_models.Set:
        return set_models.in_unknown_order(itertools.chain(self.owner, set_models.in_any_order(other)))

    def __sub__(self, other: Iterable[object]) -> set_models.Set:
        return set_models.in_unknown_order(set(self.owner).difference(other))

    def __rsub__(self, other: Iterable[object]) -> set_models.Set:
        return set_models.in_unknown_order(key for key in set_models.in_any_order(other) if key not in self.owner)

    __rand__ = __and__

    def __le__(self, other: object) -> bool:
        return set(self.owner) <= _as_set(other)

    def __ge__(self, other: object) -> bool:
        return set(self.owner) >= _as_set(other)

    def __eq__(self, other: object) -> bool:
        return set(self.owner) == _as_set(other)

    def isdisjoint(self, other: Iterable[object], /) -> bool:
        return not any(key in self.owner for key in set_models.in_any_order(other))


def _as_set(other: object) -> set[object] | frozenset[object]:
    if not isinstance(other, (set, frozenset, KeysView)):
        raise NotImplementedError
    return set(other) if isinstance(other, KeysView) else other


class Values(View):
    def __iter__(self) -> Iterator[Any]:
        return iter(constant(_all_values, self.owner)) if is_shared(self.owner) else self.owner.each_value(1)

    def __reversed__(self) -> Iterator[object]:
        return reversed(constant(_all_values, self.owner)) if is_shared(self.owner) else self.owner.each_value(-1)


class Items(View):
    def __iter__(self) -> Iterator[tuple[object, Any]]:
        return iter(constant(_all_items, self.owner)) if is_shared(self.owner) else self.owner.each_item(1)

    def __reversed__(self) -> Iterator[tuple[object, Any]]:
        return reversed(constant(_all_items, self.owner)) if is_shared(self.owner) else self.owner.each_item(-1)


STANDS_FOR.update({Keys: type({}.keys()), Values: type({}.values()), Items: type({}.items())})
