"""Calls of a function under `functools.cache`, which is compiled as if it had no cache.

That is exact only if equal keys give the same result. The cache takes `f(1, 2)` and `f(True, 2.0)` for one call, though
the function can tell them apart. So each argument must keep to one class of number, of string or of tuple. The cache
also confuses 0.0 with -0.0, which `control.cached_calls` guards against.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from numbers import Number

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.core.symbols import Value
from reroll.compiler.frontend.reading.data_model import CachedFunction

# Returns the members of a union, or any other value alone, each with its class.
Forms = Callable[[Value], Iterable[tuple[type, Value]]]

_EQUAL_ACROSS_CLASSES = (Number, str, tuple)


class CacheKeys:
    """The classes that each argument of each cached function has had, and each part of one that is a tuple.

    Each is known by its *path*: the function, the argument's position, and then a position within each tuple on the
    way. After `f((1, 2))`, the call `f((1, 2.0))` is refused, since the path (f, 0, 1) has then had both an int and a
    float.
    """

    def __init__(self) -> None:
        self._classes: defaultdict[tuple[Hashable, ...], set[type]] = defaultdict(set)

    def check(
        self, function: "CachedFunction[object]", args: tuple[Value, ...], keywords: dict[str, Value], forms: Forms
    ) -> None:
        """Refuse the call if the cache could take it for an earlier one with other classes."""
        is_alone = len(args) == 1 and not keywords
        for position, argument in enumerate((*args, *keywords.values())):
            for cls, value in forms(argument):
                if function.cache_parameters()[
                    "typed"
                ]:  # that keeps the arguments' classes apart, but not their parts'
                    self._note_parts((function, position, cls), value, forms)
                elif not (is_alone and cls in (int, str)):  # the cache keeps a lone int or str apart
                    self._note((function, position), cls, value, forms)

    def _note(self, path: tuple[Hashable, ...], cls: type, value: Value, forms: Forms) -> None:
        for family in _EQUAL_ACROSS_CLASSES:
            if issubclass(cls, family):
                self._classes[path, family].add(cls)
                if len(self._classes[path, family]) > 1:
                    raise Unsupported("a cached function of equal values of two types", "keep each to one type")
        self._note_parts(path, value, forms)

    def _note_parts(self, path: tuple[Hashable, ...], value: Value, forms: Forms) -> None:
        for position, part in enumerate(value if isinstance(value, tuple) else ()):
            for cls, form in forms(part):
                self._note((*path, position), cls, form, forms)
