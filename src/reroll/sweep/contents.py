"""A digest of all that a filter or an engine is made of, so that a checkpoint can tell if it has changed.

`Contents._parts` tells `fingerprint` what each kind of value is made of. The user's functions count by their syntax
trees and all that they name, the user's classes by their written members, and an installed package by its files.

The digest must be the same in another process and folder, and should be so in another version of Python. Where that
conflicts with seeing a change, the change wins: a refused checkpoint costs time, and an accepted one gives a wrong
answer. Stored checkpoints hold these digests, so any change to the parts or their order makes them be refused.

To support another kind of value, add a case to `_data_parts`, or to `_callable_parts` if it wraps a function. Return
all that could change what the filter does, and nothing that differs between runs, such as an address. Parts need not be
plain: each is opened in its turn. If some of the value cannot be read, set `_has_opaque_part`. `Subject` overrides
several of these methods to make a stricter digest, so look there too.

In this file, "theirs" (`is_theirs`) means the user's own code, as against Python's, Reroll's or a library's.
"""

import ast
import ctypes
import dataclasses
import functools
import hashlib
import inspect
import linecache
import os
import sys
import warnings
from collections.abc import Iterator
from enum import Enum
from pathlib import Path, PurePath
from types import CodeType, FunctionType, GeneratorType, MappingProxyType, MethodType, ModuleType
from typing import Any

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.reading.data_model import is_generated, is_unseeded_generator
from reroll.compiler.frontend.reading.source import tree_of
from reroll.files import Script, modules_imported_by
from reroll.files.functions import codes_of, imports_in
from reroll.files.inputs import FILE, SOURCE, Input
from reroll.files.owners import is_installed, is_users, location
from reroll.sweep.fingerprint import CachedFunction, Parts, class_members, class_name, fingerprint, is_theirs

# Code that uses one of these may reach any member of a module that it holds.
_OPEN_MODULES = frozenset({"getattr", "hasattr", "vars", "dir", "__dict__", "attrgetter", "methodcaller", "getmembers"})
# Code that uses one of these may reach any of its own globals.
_OPEN_GLOBALS = frozenset({"globals", "eval", "exec", "modules"})
# Code that uses one of these reads the program itself, and so may depend on any of its text.
_INTROSPECTION = frozenset(
    """__subclasses__ __doc__ __annotations__ __code__ __dataclass_fields__ fields metadata get_type_hints
    get_annotations signature getdoc getsource""".split()
)
_CLASS_SETTINGS = ("__match_args__", "__slots__")  # special members that are data, and still change behaviour
_STABLE_PACKAGES = ("reroll", "numpy")  # an upgrade of Reroll must not end a search, and may bring one of NumPy


class Contents:
    """`digest` stands for the value. `scripts` are the users' files that it comes from, which know what they read."""

    def __init__(self, value: object, home: Path) -> None:
        """Paths count from `home`, so that a folder can be moved."""
        self._home = home
        self._names: set[str] = set()  # the globals and attributes that any of the code mentions
        self._filenames: set[str] = set()
        self._has_opaque_part = False  # some value could not be opened
        self._packages: dict[str, list[str]] = {}  # the digests of each one's files
        self.scripts: set[Script] = set()
        # A module gives only the members that are mentioned, and those may mention more. So repeat until none is new.
        known = -1
        while known < len(self._names):
            known = len(self._names)
            self.digest = fingerprint(value, self._parts)
        if self._has_opaque_part or self._names & _INTROSPECTION:  # then all the code that it may come from counts
            sources = {read.name for script in self.scripts for read in script.all_inputs() if read.kind == SOURCE}
            texts = sorted("".join(linecache.getlines(name)) for name in self._filenames | sources)
            self.digest = fingerprint([self.digest, *dict.fromkeys(texts)])

    def _parts(self, value: Any) -> Parts:
        """What the value is made of. `fingerprint` digests each part in turn, and calls this again for it."""
        cls = type(value)
        if cls in (tuple, list):
            return [cls.__name__, *value]
        if cls in (dict, MappingProxyType):
            return ["dict", *value.items()]
        if isinstance(value, set | frozenset):
            return [cls, object.__getstate__(value), *self._in_order(value)]
        if isinstance(value, ast.AST):
            # Newer versions of Python add fields, which are empty in code that an older one can read.
            fields = ((name, part) for name, part in ast.iter_fields(value) if part is not None and part != [])
            return [cls.__name__, *fields]
        if isinstance(value, CodeType):
            return [value.co_code, value.co_names, value.co_varnames, value.co_freevars, value.co_consts]
        if isinstance(value, ModuleType):
            return self._module_parts(value)
        if isinstance(value, type):
            return self._class_parts(value)
        if isinstance(value, FunctionType):
            return self._function_parts(value) if is_theirs(value) else self._library_function_parts(value)
        if isinstance(value, Enum):
            own = {name: each for name, each in vars(value).items() if not _is_pythons_own(name)}
            return [cls, value.name, value.value, own]
        if is_theirs(cls):
            has_other_base = not all(map(is_theirs, cls.__mro__[:-1]))  # such as `list`; the last is always `object`
            return [cls, object.__getstate__(value), *(self._pickled(value) if has_other_base else ())]
        return self._callable_parts(value) or self._data_parts(value)

    def _in_order(self, items: set[object] | frozenset[object]) -> Parts:
        """A set's items, in an order that is the same in each run.

        Two sets of the same ints can differ in their order, which a filter can see, so that order is kept. The order of
        any other set changes from run to run, so its items are sorted.
        """

        def shallow_parts(value: object) -> Parts:
            if isinstance(value, type):
                return [value.__name__]
            return [len(value)] if isinstance(value, set) else self._parts(value)

        if all(type(item) is int for item in items):
            return list(items)
        return sorted(items, key=lambda item: fingerprint(item, shallow_parts))

    def _module_parts(self, module: ModuleType) -> Parts:
        if not is_users(module):
            return [module.__name__, self._package(module.__name__)]
        self._filenames.add(location(module) or "")
        members = _members(vars(module), None if self._names & _OPEN_MODULES else self._names)
        return [*members, *self._script_parts(vars(module))]

    def _script_parts(self, namespace: dict[str, object]) -> Parts:
        """The lines at the top of a user's file that set a library up, as `getcontext().prec = 5` does."""
        its_builtins = namespace.get("__builtins__")
        if not (isinstance(its_builtins, dict) and (script := Script.of(its_builtins))):
            return []
        self.scripts.add(script)
        source = "".join(linecache.getlines(str(namespace.get("__file__") or "")))
        lines = [line for root, line in _changes_at_top(source) if _is_librarys(namespace.get(root))]
        names = {node.id for line in lines for node in ast.walk(line) if isinstance(node, ast.Name)}
        return [*lines, *_members(namespace, names)]

    def _package(self, module_name: str | None) -> list[str]:
        """The digests of the code files of the installed package that has this module. Other modules have none."""
        top = str(module_name).partition(".")[0]
        if top not in self._packages:
            paths = []
            if top in sys.modules and top not in _STABLE_PACKAGES:
                place = location(sys.modules[top])
                if place and is_installed(place):
                    paths = sorted(_code_files(Path(place)))
            self._packages[top] = [Input(FILE, str(path)).digest() for path in paths]
        return self._packages[top]

    def _class_parts(self, cls: type) -> Parts:
        if not is_theirs(cls):
            return [*class_name(cls), self._package(cls.__module__)]
        members = class_members(cls)
        parts: Parts = [cls.__name__, type(cls), *cls.__bases__]
        parts += [(name, members[name]) for name in sorted(members) if _is_written_member(cls, name, members[name])]
        if issubclass(cls, Enum):
            parts += [dict(cls.__members__), getattr(cls, "_boundary_", None)]
        if dataclasses.is_dataclass(cls):
            options = cls.__dataclass_params__  # type: ignore[attr-defined]
            parts += [options.init, options.repr, options.eq, options.order, options.unsafe_hash, options.frozen]
            for field in cls.__dataclass_fields__.values():
                flags = field.init, field.repr, field.hash, field.compare, field.kw_only
                parts.append((field.name, field.default, field.default_factory, *flags))
        return parts

    def _function_parts(self, function: FunctionType) -> Parts:
        defaults: Parts = [function.__defaults__, function.__kwdefaults__]
        if str(function.__globals__.get("__name__")).startswith("namedtuple_"):  # its constructor
            return defaults
        names = {name for code in codes_of(function) for name in code.co_names}
        self._names |= names
        self._filenames.add(function.__code__.co_filename)
        code: object
        try:
            code = tree_of(function)  # which is the code that runs, even if the file has been edited since
        except Unsupported:
            code = function.__code__
        mentioned = _members(function.__globals__, None if names & _OPEN_GLOBALS else names)
        used = [*mentioned, *self._script_parts(function.__globals__)]
        imported = [*modules_imported_by(function).values(), *(self._package(name) for name, _ in imports_in(function))]
        return [code, *defaults, _members(vars(function), None), *_captured(function), *used, *imported]

    def _library_function_parts(self, function: FunctionType) -> Parts:
        """A library's wrapper holds the user's function and options. A dispatcher's closure also holds its cache."""
        home = str(function.__globals__.get("__name__"))
        held = [vars(function)["registry"]] if "registry" in vars(function) else _captured(function)
        return [home.partition(".")[0], function.__name__, self._package(home), *held]

    def _callable_parts(self, value: object) -> Parts:
        """The parts of a method, a property or another of Python's wrappers of functions. Other values have none."""
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, CachedFunction):
            return [value.__wrapped__, value.cache_parameters()]
        if isinstance(value, staticmethod | classmethod):
            return [type(value), value.__func__]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, functools.cached_property):
            return [type(value), value.func]
        if isinstance(value, functools.singledispatchmethod):
            return [value.dispatcher]
        if inspect.isroutine(value) and hasattr(value, "__name__"):
            owner = getattr(value, "__self__", None) or getattr(value, "__objclass__", None)
            return [value.__name__, owner]
        return []

    def _data_parts(self, value: Any) -> Parts:
        """The parts of a library's object."""
        cls = type(value)
        if value is os.environ or is_unseeded_generator(value):
            return [cls]  # the variables that are read count as inputs
        if isinstance(value, PurePath):
            path = Path(value).resolve()
            return ["path", (path.relative_to(self._home) if path.is_relative_to(self._home) else value).as_posix()]
        if cls.__module__ == "numpy" and cls.__name__ == "ndarray":
            items = value.tolist() if value.dtype.hasobject else hashlib.sha256(value.tobytes()).hexdigest()
            return [str(value.dtype), value.shape, items]
        if isinstance(value, memoryview):
            return [value.format, value.shape, value.tobytes()]
        if isinstance(value, ctypes.CDLL):
            return [Input(FILE, str(value._name)).digest() or os.path.basename(str(value._name))]
        if isinstance(value, GeneratorType) and value.gi_frame:
            self._has_opaque_part = True
            return [dict(value.gi_frame.f_locals)]
        if hasattr(value, "hexdigest") and getattr(value, "digest_size", None):
            return [value.name, value.hexdigest()]
        return self._pickled(value)

    def _pickled(self, value: object) -> Parts:
        """What pickling would keep of the value: its class, arguments, state, list items and dict items."""
        try:
            with warnings.catch_warnings(action="ignore"):
                reduced = value.__reduce_ex__(2)
        except Exception:
            self._has_opaque_part = True
            return [type(value), getattr(value, "format", None)]  # which is all that a struct.Struct holds
        if isinstance(reduced, str):
            return [type(value), reduced]
        arguments_and_state, iterators = reduced[1:3], reduced[3:5]
        return [type(value), *arguments_and_state, *(list(items or ()) for items in iterators)]


@functools.lru_cache(maxsize=64)
def _changes_at_top(source: str) -> list[tuple[str, ast.stmt]]:
    """Each statement at the top of a file that is a call or assigns to a part of something, with its first name.

    For `getcontext().prec = 5` that name is `getcontext`.
    """
    found = []
    for line in ast.parse(source).body:
        root: ast.expr | None
        if isinstance(line, ast.Expr):
            root = line.value
        elif isinstance(line, ast.Assign):
            root = line.targets[0]
        else:
            root = getattr(line, "target", None)
        if isinstance(root, ast.Name):  # it only binds a name
            continue
        while isinstance(root, ast.Attribute | ast.Subscript | ast.Call):
            root = root.func if isinstance(root, ast.Call) else root.value
        if isinstance(root, ast.Name):
            found.append((root.id, line))
    return found


def _is_librarys(value: object) -> bool:
    """Whether it is a library's module or function, but not `sys`, whose path shows in the helpers that are found."""
    return (isinstance(value, ModuleType) or callable(value)) and value is not sys and not is_theirs(value)


def _is_pythons_own(name: str) -> bool:
    """Whether the name is of the form `_x_` or `__x__`, which `enum` and Python use for their own records."""
    return name.startswith("_") and name.endswith("_")


def _members(namespace: dict[str, object], wanted: set[str] | None) -> list[tuple[str, object]]:
    """The wanted members, or all if that is None, in the order of their names. Special names are left out."""
    names = [name for name in list(namespace) if not name.startswith("__") or not name.endswith("__")]
    return [(name, namespace[name]) for name in sorted(names) if wanted is None or name in wanted]


def _is_written_member(cls: type, name: str, member: object) -> bool:
    """Whether the program put it in the class. What Python adds differs from version to version."""
    if name.startswith("__annotate") or name in ("_abc_impl", "__replace__") or is_generated(cls, name):
        return False
    function = getattr(member, "__func__", member) if isinstance(member, staticmethod | classmethod) else member
    if isinstance(function, FunctionType):
        # A library's function was put there by the program if it is a decorator's wrapper, or has been given a new
        # name, as in `pick = random.choice`. Otherwise it is one like the `_replace` that `NamedTuple` adds.
        return is_theirs(function) or hasattr(function, "__wrapped__") or function.__name__ != name
    if issubclass(cls, Enum) and (_is_pythons_own(name) or name in cls.__members__):
        return False
    if name.startswith("__") and name.endswith("__"):
        # None switches a behaviour off, as in `__hash__ = None`.
        return name in _CLASS_SETTINGS or callable(member) or (member is None and name != "__doc__")
    # Python makes a descriptor for each slot, and for each field of a named tuple.
    return not (inspect.ismemberdescriptor(member) or type(member).__name__ == "_tuplegetter")


def _captured(function: FunctionType) -> Parts:
    """The values in the function's closure."""
    values = []
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:  # its variable was never assigned
            values.append(None)
    return values


def _code_files(place: Path) -> Iterator[Path]:
    """The files of the module or package that is at this place."""
    if place.is_file() and place.stem != "__init__":
        yield place
    else:
        folder = place.parent if place.is_file() else place
        yield from (path for path in folder.rglob("*") if path.suffix in (".py", ".so", ".pyd"))
