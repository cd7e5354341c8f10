"""Getting and setting attributes, making objects, and asking for their classes.

Attributes are looked up as Python does: a property first, then the object's own, and then the class's. The fields of
objects that the filter makes are kept by `fields`. A constant's attributes are read at compile time.

`get_attribute` takes its owner in this order: a union, `super()`, a constant (`_of_constant`), a range or a named
tuple, an object of a model (`_of_model`), and an object of the user's class. A *member* is what the owner's class has
under the name, or UNBOUND. Each way ends in `_bind`, which applies the descriptor protocol to the member, so a new kind
of descriptor belongs there, and in `set_attribute` if it can be set.

A model's object has two classes: `model_class`, which has its methods, and `class_of`, the real one that it stands for.
Only models may see the first. Whatever would let the user's code tell the two apart must be refused.
"""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from enum import Enum
from types import (
    ClassMethodDescriptorType,
    FunctionType,
    GeneratorType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, NoReturn

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.core.cases import by_cases, for_each_option, natively
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import UNBOUND, Condition, Value, is_concrete
from reroll.compiler.frontend.core.values import (
    STANDS_FOR,
    Choice,
    Record,
    Ref,
    SharedChange,
    Union,
    Wrapper,
    class_of,
    is_model,
    model_class,
    possible_constants,
)
from reroll.compiler.frontend.models import object_models
from reroll.compiler.frontend.operations import fields, lists, records, rings, sharing
from reroll.compiler.frontend.operations.sequences import is_constant, range_parts, special
from reroll.compiler.frontend.reading import source, syntax
from reroll.compiler.frontend.reading.data_model import (
    CachedFunction,
    accepts_attribute,
    check_plain_class,
    check_plain_methods,
    definer,
    is_generated,
    is_named_tuple,
    is_standard,
    is_written,
    member_of,
    special_methods,
    tells_iterators_apart,
    unknown_class,
)

BUILT_IN_METHODS = (MethodDescriptorType, WrapperDescriptorType)
_METHODS = (FunctionType, CachedFunction, *BUILT_IN_METHODS)
_RANGE_PARTS = ("start", "stop", "step")

Missing = Callable[[], Value]  # gives the result where an object lacks the attribute


@dataclasses.dataclass
class _RaiseAttributeError:
    """The `Missing` of a plain `owner.name`, as opposed to `getattr` with a default."""

    machine: Machine

    def __call__(self) -> NoReturn:
        self.machine.throw(AttributeError)


def bound(function: Value, receiver: Value) -> Record:
    """Return a bound method."""
    return Record(MethodType, (function, receiver))


@dataclasses.dataclass(frozen=True)
class Dispatch:
    """The method of this name, whichever class its receiver turns out to have."""

    name: str

    def call(self, machine: Machine, receiver: Value, /, *args: Value, **keywords: Value) -> Value:
        args, keywords = machine.solid_parts(args), {name: machine.solid(value) for name, value in keywords.items()}
        return machine.spread(
            receiver, lambda member: machine.call(get_attribute(machine, member, self.name), *args, **keywords)
        )


def _has_method(machine: Machine, owner: Value, name: str) -> bool:
    """Whether looking up the name does nothing but find a method in the class, so that this can wait for the call."""
    if not isinstance(member_of(model_class(owner).__mro__, name), (FunctionType, *BUILT_IN_METHODS)):
        return False
    if isinstance(owner, Ref):
        return name not in fields.names(machine, owner)
    return not is_constant(owner) or not model_class(owner).__dictoffset__  # an object's `__dict__` could hide it


def get_attribute(machine: Machine, owner: Value, name: Value, missing: Missing | None = None) -> Value:
    """Return `getattr(owner, name)`. Where there is none, the result is that of `missing`, if that is given."""
    if isinstance(name, Choice):
        return for_each_option(machine, name, lambda option: get_attribute(machine, owner, option, missing))
    if type(name) is not str:
        raise Unsupported("an attribute whose name is built at run time", "use a dict")
    owner = machine.solid(owner)
    otherwise = missing or _RaiseAttributeError(machine)
    if isinstance(owner, Union):
        # If every member has the method, split the union only at the call, and make no union of bound methods.
        methods = [_has_method(machine, member, name) for member in owner.members.values() if member is not None]
        if len(methods) > 1 and all(methods) and not missing and not machine.catches(AttributeError):
            return bound(natively(machine, Dispatch, name), owner)
        return machine.spread(owner, lambda member: get_attribute(machine, member, name, missing))
    cls = model_class(owner)
    if name == "__class__":  # a model sees the model's class, and the user's code the real one
        return cls if _is_in_model(machine) else type_of(machine, owner)
    if isinstance(owner, Record) and cls is super:
        after, receiver = owner.parts
        classes = (receiver if isinstance(receiver, type) else model_class(receiver)).__mro__
        machine.require(after in classes, what="TypeError")
        return _bind(machine, member_of(classes[classes.index(after) + 1 :], name), receiver, name, otherwise)
    if is_constant(owner):
        return _of_constant(machine, owner, name, otherwise)
    if cls is range and name in _RANGE_PARTS:
        return range_parts(machine, owner)[_RANGE_PARTS.index(name)]
    if isinstance(owner, tuple) and name in getattr(cls, "_fields", ()) and _is_field(cls, name):
        return getattr(owner, name)
    if is_model(cls):
        return _of_model(machine, owner, name, otherwise)
    member = member_of(cls.__mro__, name)
    from_class = functools.partial(_bind, machine, member, owner, name, otherwise)
    if not isinstance(owner, Ref) or lists.is_list(owner) or isinstance(member, property):
        return from_class()
    return rings.get(machine, owner, name, from_class)


def _is_field(cls: type, name: str) -> bool:
    """Whether the name is a field of this named tuple, which a subclass has not overridden."""
    return type(member_of(cls.__mro__, name)).__name__ == "_tuplegetter"


def _is_in_model(machine: Machine) -> bool:
    """Whether the current code is a model, or part of the standard library, whose methods a model may borrow."""
    return machine.frame.scope is not None and (
        machine.frame.scope.is_model or is_standard(machine.frame.scope.function)
    )


def _of_model(machine: Machine, owner: Value, name: str, otherwise: Missing) -> Value:
    """Get an attribute of a model's object. The user's code sees only those that the real class has."""
    cls = model_class(owner)
    member = member_of(cls.__mro__, name)
    is_public = hasattr(class_of(owner), name)
    if not _is_in_model(machine):
        # A model that stands for no known class cannot tell its own fields from the real object's attributes.
        if cls not in STANDS_FOR and not isinstance(member, FunctionType | property):
            raise Unsupported(f"the attribute {name} of a library's object", "keep the value in a variable")
        if cls in STANDS_FOR and not is_public:
            # Every iterator is taken for a generator, but the real one may have this, as `__length_hint__`.
            if class_of(owner) is GeneratorType and hasattr(iter(()), name):
                raise unknown_class()
            return otherwise()
    if isinstance(owner, Record) and issubclass(cls, Wrapper):
        names = [field.name for field in dataclasses.fields(owner.form)]
        if name in names:
            return owner.parts[names.index(name)]
    if member is not UNBOUND and not isinstance(member, BUILT_IN_METHODS):
        return _bind(machine, member, owner, name, otherwise)
    if records.is_record(owner):  # it lacks this method of a dict, so it must become a real dict
        records.give_up_on(machine, owner)
    if is_public or not isinstance(owner, Ref):  # the real class has it, and the model does not
        raise Unsupported(f"{class_of(owner).__name__}.{name}", "use a list or a loop instead")
    return fields.get(machine, owner, name, otherwise)


def _of_constant(machine: Machine, owner: Value, name: str, otherwise: Missing) -> Value:
    """Get an attribute of a constant, or of a choice of them. Methods and the user's properties are compiled."""
    cls = model_class(owner)
    options = possible_constants(owner)
    if "__getattribute__" in special_methods(cls):
        raise Unsupported(f"{cls.__name__}.__getattribute__", "use plain attributes")
    member = member_of(cls.__mro__, name)
    found = [inspect.getattr_static(option, name, UNBOUND) for option in options]
    # A method or a property that all the options take from their class is compiled once, for the whole choice.
    if not issubclass(cls, type | ModuleType) and all(each is member for each in found):
        is_code = isinstance(member, property) and is_written(member.fget)
        if is_code or isinstance(member, _METHODS) or member is UNBOUND:
            return _bind(machine, member, owner, name, otherwise)
    if any(is_written(getattr(type(each), "__get__", None)) for each in found):
        raise Unsupported(f"the descriptor {name}", "make it a plain attribute or a property")
    # A table can hold plain data, but not the lack of an attribute, or a function that may need binding.
    if isinstance(owner, Choice) and any(each is UNBOUND or isinstance(each, FunctionType) for each in found):
        return for_each_option(machine, owner, lambda option: _of_constant(machine, option, name, otherwise))
    if not isinstance(owner, Choice) and not hasattr(owner, name):
        return otherwise()
    return by_cases(machine, getattr, owner, name)


def _bind(machine: Machine, member: Value, receiver: Value, name: str, otherwise: Missing) -> Value:
    """Return what a member of the class gives for this receiver, as the descriptor protocol would.

    If the member is UNBOUND, or is one of `__slots__` that is not set, `__getattr__` is tried and then `otherwise`.
    """
    if member is UNBOUND or isinstance(member, MemberDescriptorType):
        hook = special(receiver, "__getattr__")
        if hook and not isinstance(otherwise, _RaiseAttributeError):
            raise Unsupported("getattr with a default, on a class with __getattr__", "use plain attributes")
        if name in ("__dict__", "__name__", "__doc__"):
            raise Unsupported(f"the attribute {name}", "use plain attributes")
        return machine.call(hook, receiver, name) if hook else otherwise()
    if isinstance(member, property):
        if isinstance(otherwise, _RaiseAttributeError) and not special(receiver, "__getattr__"):
            return machine.call(member.fget, receiver)
        # After an AttributeError in the property, Python would go on to `__getattr__` or to the default.
        return machine.uncaught(AttributeError, lambda: machine.call(member.fget, receiver))
    if isinstance(member, functools.cached_property) and isinstance(receiver, Ref):
        value = machine.solid(machine.call(member.func, receiver))
        fields.put(machine, receiver, name, value)
        return value
    if isinstance(member, staticmethod):
        return member.__func__
    if isinstance(member, classmethod):
        return bound(member.__func__, receiver if isinstance(receiver, type) else class_of(receiver))
    if isinstance(member, ClassMethodDescriptorType):
        return natively(machine, getattr, class_of(receiver), name)
    if isinstance(member, _METHODS):
        return bound(member, receiver)
    if hasattr(type(member), "__get__"):
        raise Unsupported(f"the attribute {name} of a {class_of(receiver).__name__}", "use a plain attribute")
    return member


def set_attribute(machine: Machine, owner: Value, name: Value, value: Value, is_forced: bool = False) -> None:
    """Set an attribute. `is_forced` stands for `object.__setattr__`, which even a frozen dataclass allows."""
    value = machine.solid(value)
    if isinstance(name, Choice):
        return for_each_option(machine, name, lambda option: set_attribute(machine, owner, option, value, is_forced))
    if isinstance(owner, Union):
        return machine.spread(owner, lambda member: set_attribute(machine, member, name, value, is_forced))
    cls = model_class(owner)
    if type(name) is not str or name.startswith("__"):
        raise Unsupported("setting this attribute", "use a dict")
    is_built_in = lists.is_list(owner) or (cls in STANDS_FOR and not _is_in_model(machine))
    if not isinstance(owner, Ref) or is_built_in:
        if is_constant(owner) and (cls.__dictoffset__ or hasattr(cls, "__slots__")):
            sharing.make_own(machine, owner)
            raise SharedChange
        raise Unsupported(f"setting an attribute of a {class_of(owner).__name__}", "use a plain class")
    member = member_of(cls.__mro__, name)
    machine.require(
        accepts_attribute(cls, name) or (is_forced and dataclasses.is_dataclass(cls)), what="AttributeError"
    )
    if isinstance(member, property):
        machine.call(member.fset, owner, value)
    elif hasattr(type(member), "__set__") and not isinstance(member, MemberDescriptorType):
        raise Unsupported(f"the descriptor {name}", "make it a plain attribute or a property")
    elif rings.is_words(owner, name):
        machine.spread(value, functools.partial(rings.put, machine, owner, name))
    else:
        fields.put(machine, owner, name, value)
    return None


def instantiate(machine: Machine, cls: type, args: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
    """Call a class that is written in Python, whether it is the user's or a model."""
    if issubclass(cls, Wrapper):
        return Record(cls, machine.solid_parts(args))
    if issubclass(cls, tuple) and is_named_tuple(cls):
        check_plain_methods(cls)
        given = _bound_arguments(machine, cls, args, keywords)
        given.apply_defaults()
        return tuple.__new__(cls, machine.solid_parts(tuple(given.arguments.values())))
    if issubclass(cls, Enum):
        return machine.call(object_models.member_with_value, cls, *args, **keywords)
    check_plain_class(cls)
    _check_iterator(cls)
    instance = fields.new_object(machine, cls)
    initialise(machine, instance, cls, args, keywords)
    return instance


def _check_iterator(cls: type) -> None:
    """Refuse an iterator whose `__iter__` has an effect that would show if it were repeated.

    How often Python calls that method depends on its version, and on the built-in that is used.
    """
    start = member_of(cls.__mro__, "__iter__")
    if hasattr(cls, "__next__") and is_written(start) and not is_model(cls):
        tree = source.tree_of(start)
        if not (source.is_generator(tree) or syntax.is_repeatable(tree)):
            raise Unsupported("an iterator whose __iter__ does more than reset it", "do that in __init__")


def initialise(
    machine: Machine, instance: Value, cls: type, args: tuple[Value, ...], keywords: dict[str, Value]
) -> None:
    """Run `cls.__init__`."""
    owner = definer(cls, "__init__")
    if is_generated(owner, "__init__"):
        _fill_dataclass(machine, instance, owner, _bound_arguments(machine, owner, args, keywords).arguments)
    elif owner is object:
        machine.require(not args and not keywords, what="TypeError")
    else:
        machine.require(machine.call(vars(owner)["__init__"], instance, *args, **keywords) is None, what="TypeError")


def _bound_arguments(
    machine: Machine, cls: type, args: tuple[Value, ...], keywords: dict[str, Value]
) -> inspect.BoundArguments:
    try:
        return _signature(cls).bind(*args, **keywords)
    except TypeError:
        machine.give_up("TypeError")


@functools.lru_cache(maxsize=256)
def _signature(cls: type) -> inspect.Signature:
    return inspect.signature(cls)


def _fill_dataclass(machine: Machine, instance: Value, cls: type, given: dict[str, Value]) -> None:
    """Do what the `__init__` that `dataclass` has generated would do. That has no source to read."""
    declared = dataclasses.fields(cls)
    if _signature(cls).parameters.keys() - {field.name for field in declared}:
        raise Unsupported("a dataclass with an InitVar", "write its __init__")
    for field in declared:
        if field.name in given:
            value = given[field.name]
        elif field.default_factory is not dataclasses.MISSING:
            value = machine.at(field.name, functools.partial(machine.call, field.default_factory))
        elif field.default is not dataclasses.MISSING:
            value = field.default
        else:
            continue
        machine.at(field.name, functools.partial(set_attribute, machine, instance, field.name, value, is_forced=True))
    if hasattr(cls, "__post_init__"):
        machine.call(get_attribute(machine, instance, "__post_init__"))


def replace(machine: Machine, value: Value, /, **changes: Value) -> Value:
    """`dataclasses.replace`, and a named tuple's `_replace`."""

    def of_member(member: Value) -> Value:
        cls: Any = class_of(member)
        if not is_named_tuple(cls):
            machine.require(dataclasses.is_dataclass(cls), what="TypeError")
        names = cls._fields if is_named_tuple(cls) else [field.name for field in dataclasses.fields(cls) if field.init]
        kept = {name: get_attribute(machine, member, name) for name in names if name not in changes}
        return instantiate(machine, cls, (), kept | changes)

    return machine.spread(value, of_member)


def type_of(machine: Machine, value: Value) -> type:
    """Return what `type` gives. Only a model may see the class of a model or of an iterator."""
    cls = class_of(value)
    if (cls is GeneratorType or is_model(cls)) and not _is_in_model(machine):
        raise unknown_class()
    return cls


def is_instance(machine: Machine, value: Value, classes: Value) -> Condition:
    if isinstance(classes, Choice):
        return for_each_option(machine, classes, functools.partial(is_instance, machine, value))
    if not is_concrete(classes):
        raise Unsupported("isinstance with classes that depend on the seed", "test each class by its name")
    return machine.spread(value, lambda member: _is_subclass(machine, class_of(member), classes))


def _is_subclass(machine: Machine, cls: type, classes: Any) -> bool:
    is_unknown = is_model(cls) or (cls is GeneratorType and tells_iterators_apart(classes))
    if is_unknown and not _is_in_model(machine):
        raise unknown_class()
    try:
        return issubclass(cls, classes)
    except TypeError:
        machine.give_up("TypeError")
