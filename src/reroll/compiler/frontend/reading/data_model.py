"""What Python's data model says about real classes and objects.

Nothing here looks at values that depend on the seed.

*The program* is the user's code and the models, as against Python's own library. These words differ in small ways:

| A thing is  | If                                                       | Yes                 | No
| | *written*   | it is a function from the program's source               | a `def`             | `Counter.update`
| | *generated* | `dataclass` made the method, so it has no source         | its `__eq__`        | a written `__eq__`
| | *inert*     | comparing or hashing it runs none of the program's code  | `[1, "a"]`          | an iterator
| | *immutable* | nothing in it can change, at any depth                   | `(1, "a")`          | `(1, [])`
| | *plain*     | its class does only what the built-in one does           | a named tuple       | one with an `__add__`
|

`reading.passive` has a stricter test, for constants on which whole expressions are run.
"""

import dataclasses
import functools
import inspect
import sys
from abc import ABCMeta
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import ItemsView, Iterable, Iterator, KeysView, ValuesView
from enum import Enum, Flag
from random import SystemRandom
from types import FunctionType, GetSetDescriptorType, MappingProxyType, MemberDescriptorType, WrapperDescriptorType
from typing import Any, Generic, TypeGuard, get_args

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.core.symbols import UNBOUND, Value

SCALARS = (int, float, bool, str, bytes, range, type(None))
MAPPINGS = (dict, defaultdict, OrderedDict, Counter, MappingProxyType)
COLLECTIONS = (tuple, list, set, frozenset, deque, *MAPPINGS)
CachedFunction = functools._lru_cache_wrapper  # the class of a function under `cache` or `lru_cache`
# The class of `functools.Placeholder`, which came with Python 3.14. Before that, no class.
PLACEHOLDERS = (type(functools.Placeholder),) if hasattr(functools, "Placeholder") else ()

# Special methods that no operator or built-in calls behind the program's back.
_PASSIVE = frozenset("__init__ __new__ __post_init__ __init_subclass__ __class_getitem__ __call__ __annotate__".split())
_FOR_DISPLAY = frozenset({"__repr__", "__str__", "__format__"})


_MAX_INERT_DEPTH = 20  # of containers inside containers, which ends the check of one that holds itself


def member_of(classes: tuple[type, ...], name: str) -> Any:
    """Return the attribute as the first of these classes defines it, or UNBOUND."""
    return next((vars(cls)[name] for cls in classes if name in vars(cls)), UNBOUND)


def is_standard(function: FunctionType) -> bool:
    """Whether the function belongs to Python's standard library."""
    return str(function.__globals__.get("__name__")).partition(".")[0] in sys.stdlib_module_names


def is_written(member: object) -> TypeGuard[FunctionType]:
    """Whether this is a function from the program's source, and not Python's own or one that Python generated."""
    if not isinstance(member, FunctionType):
        return False
    return not is_standard(member) and not member.__code__.co_filename.startswith("<string")


def is_generated(cls: type, method: str) -> bool:
    """Whether `dataclass` wrote the method, which then has no source."""
    member = member_of(cls.__mro__, method)
    if not (dataclasses.is_dataclass(cls) and isinstance(member, FunctionType)):
        return False
    inner = inspect.unwrap(member)
    return isinstance(inner, FunctionType) and inner.__code__.co_filename.startswith("<string")


def definer(cls: type, name: str) -> type:
    """Return the class from which `cls` has the attribute. A generated method knows only that class's fields."""
    return next(base for base in cls.__mro__ if name in vars(base))


def _own_special_members(cls: type) -> Iterator[tuple[str, object]]:
    """Yield what the program defines for the class, under names that an operator or a built-in may look up."""
    for base in cls.__mro__:
        if base.__module__.partition(".")[0] not in (*sys.stdlib_module_names, "numpy"):
            for name, member in vars(base).items():
                is_special = name.startswith("__") and name.endswith("__") and not name.startswith("__annotate")
                if is_special and name not in _PASSIVE:
                    yield name, member


def _is_indirect(member: object) -> bool:
    """Whether the member can serve as a method without being a plain one, as a `partialmethod` can."""
    if isinstance(member, FunctionType | WrapperDescriptorType | GetSetDescriptorType | MemberDescriptorType):
        return False
    return callable(member) or hasattr(type(member), "__get__")


@functools.lru_cache(maxsize=1024)
def special_methods(cls: type) -> frozenset[str]:
    """Return the names of the special methods that the program defines for the class, such as `__add__`."""
    members = _own_special_members(cls)
    return frozenset(name for name, member in members if is_written(member) or _is_indirect(member))


def has_operators(cls: type) -> bool:
    """Whether the program changes what any operator or built-in does to the class, other than to show it."""
    return bool(special_methods(cls) - _FOR_DISPLAY)


def is_plain_number(value: object) -> bool:
    """Whether the constant is an int, a float or a bool, or a member of an enum that computes as one does."""
    if type(value) in (int, float, bool):
        return True
    return isinstance(value, Enum) and isinstance(value, int | float) and _is_plain_enum(type(value))


def _is_plain_enum(cls: type) -> bool:
    return not issubclass(cls, Flag) and not has_operators(cls)


def is_plain_tuple(value: object) -> TypeGuard[tuple[Value, ...]]:
    return type(value) is tuple or (isinstance(value, tuple) and not has_operators(type(value)))


def is_inert(value: object, depth: int = 0) -> bool:
    """Whether Python can compare, hash or iterate the constant without running the program's code or changing it."""
    cls = type(value)
    if cls in SCALARS:
        return True
    if depth > _MAX_INERT_DEPTH or has_operators(cls) or hasattr(cls, "__next__"):
        return False
    parts: Iterable[object]
    if isinstance(value, MAPPINGS):
        parts = (*value, *value.values())
    elif isinstance(value, (*COLLECTIONS, KeysView, ValuesView, ItemsView)):
        parts = value
    elif dataclasses.is_dataclass(cls):
        parts = [getattr(value, field.name, None) for field in dataclasses.fields(cls)]
    else:
        parts = ()
    return all(is_inert(part, depth + 1) for part in parts)


def is_immutable(value: object) -> bool:
    if isinstance(value, tuple | frozenset):
        return all(map(is_immutable, value))
    return type(value) in SCALARS or isinstance(value, Enum)


def has_identity(cls: type) -> bool:
    """Whether `is` means something for the class's objects. For numbers, strings and tuples, Python leaves it open."""
    return issubclass(cls, Enum | bool) or not issubclass(cls, int | float | str | bytes | tuple | range | frozenset)


def check_plain_class(cls: type) -> None:
    """Refuse a class whose objects are more than their attributes."""
    bases = [base for base in cls.__mro__[:-1] if base is not Generic]
    is_plain = all(base.__module__ not in ("builtins", "collections") and "__new__" not in vars(base) for base in bases)
    hooks = special_methods(cls) & {"__getattribute__", "__setattr__", "__delattr__", "__del__"}
    if type(cls) not in (type, ABCMeta) or hooks or not is_plain or inspect.isabstract(cls):
        if cls.__module__ in ("ctypes", "numpy"):
            hint = "use reroll.i32, u32 or f32"
        elif cls.__module__ in ("fractions", "decimal", "datetime"):
            hint = "work with whole numbers"
        elif cls.__module__ != "builtins" and issubclass(cls, list | dict | set | int | str):
            hint = "keep the built-in value in an attribute, and do not inherit from its class"
        else:
            hint = "use a tuple, a list, a dict or a plain class"
        article = "an" if cls.__name__[0] in "AEIOaeio" else "a"
        raise Unsupported(f"making {article} {cls.__name__}", hint)
    check_plain_methods(cls)


def check_plain_methods(cls: type) -> None:
    """Refuse a class with a special method that is not made by a plain `def`."""
    for name in sorted(special_methods(cls)):
        if _is_indirect(member_of(cls.__mro__, name)):
            raise Unsupported(f"{cls.__name__}.{name}, which is not a plain method", "define it with def")


def tells_iterators_apart(classes: object) -> bool:
    """Whether `isinstance` with these classes could tell one kind of iterator from another.

    The compiler could not answer that, since it takes every built-in iterator for a generator.
    """
    if parts := classes if isinstance(classes, tuple) else get_args(classes):
        return any(map(tells_iterators_apart, parts))
    return hasattr(classes, "__next__") and classes is not Iterator


def unknown_class() -> Unsupported:
    return Unsupported("asking the type of an iterator, or of a library's object", "keep a flag of your own")


def partial_arguments(function: functools.partial[object], args: tuple[Value, ...]) -> tuple[Value, ...]:
    """Return the positional arguments that a partial function passes on, when it is called with `args`."""
    if sum(isinstance(each, PLACEHOLDERS) for each in function.args) > len(args):
        raise Unsupported("a call that leaves a Placeholder unfilled", "give an argument for each")
    rest = iter(args)
    return (*[next(rest) if isinstance(each, PLACEHOLDERS) else each for each in function.args], *rest)


def is_named_tuple(cls: type) -> bool:
    """Whether the class's objects are made by `namedtuple`'s own constructor, and hold nothing but their fields."""
    if not issubclass(cls, tuple) or not hasattr(cls, "_fields"):
        return False
    return "_fields" in vars(definer(cls, "__new__")) and not is_written(member_of(cls.__mro__, "__init__"))


def accepts_attribute(cls: type, name: str) -> bool:
    """Whether Python allows the assignment to an object of a plain class."""
    if is_generated(cls, "__setattr__"):  # it is frozen
        return False
    return cls.__dictoffset__ != 0 or hasattr(member_of(cls.__mro__, name), "__set__")


def is_unseeded_generator(value: object) -> bool:
    """Whether this is the generator behind the functions of `random` or `numpy.random`, or one that takes no seed."""
    if isinstance(value, SystemRandom):
        return True
    homes = {"random": "_inst", "numpy.random.mtrand": "_rand"}
    return value is not None and any(
        value is getattr(sys.modules.get(home), name, None) for home, name in homes.items()
    )
