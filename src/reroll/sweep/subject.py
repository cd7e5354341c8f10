"""What a sweep is of, as a key for caches: its space and all that its filter reaches, as they are now.

A kernel that is found under this key runs without any analysis of the filter. So wherever the filter might reach
something that the digest does not show, the subject is marked as incomplete, and is not used as such a key.
"""

import ast
import dis
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.reading.source import tree_of
from reroll.engines import NAMES, Engine, engine, engine_class
from reroll.files.functions import codes_of
from reroll.files.owners import is_users
from reroll.sweep.contents import Contents
from reroll.sweep.filters import Filter
from reroll.sweep.fingerprint import CachedFunction, Parts, is_theirs
from reroll.sweep.spaces.base import Space

# These modules and packages have no settings and read nothing from outside.
_PURE = frozenset(
    "_abc _bisect _collections _functools _hashlib _heapq _operator _random _struct abc binascii bisect builtins "
    "collections contextlib copy dataclasses enum functools hashlib heapq itertools math operator random reroll "
    "statistics string struct types typing zlib".split()
)
_LOADING_FILES = ("reroll.engines.registry", "reroll.files")  # the parts of Reroll that are not pure
_ENGINE_FINDERS = {"engine": engine, "engine_class": engine_class}  # which load no file for a built-in name
# With one of these, code can reach what it does not name.
_REACHING_OUT = frozenset("__dict__ __import__ attrgetter eval exec getattr globals input open vars".split())
_KITS = "reroll.games"  # a program may change their tables, so they count as its own code


class Subject(Contents):
    """If `is_complete`, then `digest` changes with anything that could change the compiled code.

    That is stricter than a checkpoint's digest, which must outlast a move to another folder or version of Python.
    """

    def __init__(self, space: Space, keep: Filter) -> None:
        self.is_complete = True
        self._has_finder = False  # the code reaches one of `_ENGINE_FINDERS`
        self._has_unknown_engine = False  # and may call it with something other than a built-in engine's name
        super().__init__([space, keep.function, keep.takes_seed, keep.outline, keep.key, keep.passes_errors], Path())
        self.is_complete &= not self._has_opaque_part and self._names.isdisjoint(_REACHING_OUT)
        self.is_complete &= not (self._has_finder and self._has_unknown_engine)

    def _package(self, module_name: str | None) -> list[str]:
        """Note whether the module is pure. Its name stands for it, as only pure modules leave the subject complete."""
        self.is_complete &= _is_pure(str(module_name))
        return [str(module_name)]

    def _in_order(self, items: set[object] | frozenset[object]) -> Parts:
        if all(type(item) is str for item in items):  # their order changes from run to run
            return sorted(items, key=str)
        return list(items)

    def _module_parts(self, module: ModuleType) -> Parts:
        parts = super()._module_parts(module)
        if _is_pure(module.__name__) and not is_users(module):
            parts += self._named(vars(module), self._names)
        return parts

    def _class_parts(self, cls: type) -> Parts:
        if cls.__module__.startswith(_KITS):
            return [cls.__name__, *cls.__bases__, *(each for each in vars(cls).items() if _is_written(*each))]
        if issubclass(cls, Engine) and not is_theirs(cls):  # a program may have replaced one of its members
            parts = super()._class_parts(cls)
            for base in cls.__mro__:
                for name, member in vars(base).items():
                    if _is_written(name, member):
                        parts += [name, _stand_in_for(member)]
            return parts
        return super()._class_parts(cls)

    def _function_parts(self, function: FunctionType) -> Parts:
        codes = list(codes_of(function))
        names = {name for code in codes for name in code.co_names}
        self._names |= names
        if any(dis.opmap["IMPORT_NAME"] in code.co_code[::2] for code in codes):  # every other byte is an opcode
            self.is_complete = False
        # Files and lines are compiled into messages. The signature decides what the instructions mean.
        forms = [(each.co_filename, each.co_firstlineno, each.co_linetable, *_signature(each)) for each in codes]
        held = [function.__defaults__, function.__kwdefaults__, vars(function), *self._captured(function)]
        used = self._named(function.__globals__, names)
        if not names.isdisjoint(_ENGINE_FINDERS):
            asked = _engines_asked_for(function)
            self._has_unknown_engine |= asked is None
            held += asked or ()
        return [function.__qualname__, function.__code__, forms, *held, *used]

    def _named(self, namespace: dict[str, object], names: set[str]) -> list[tuple[str, object]]:
        """The namespace's members that have these names, in order.

        A finder of engines is left out if it goes by its own name, and `_engines_asked_for` looks at each use instead.
        """
        found = [(name, namespace[name]) for name in sorted(names & namespace.keys())]
        others = [(name, value) for name, value in found if value is None or value is not _ENGINE_FINDERS.get(name)]
        self._has_finder |= len(others) < len(found)
        return others

    def _library_function_parts(self, function: FunctionType) -> Parts:
        if str(function.__globals__.get("__name__")).startswith(_KITS):
            return self._function_parts(function)
        return [function.__qualname__, *super()._library_function_parts(function)]

    def _callable_parts(self, value: object) -> Parts:
        # A cache may hold results from before a change. A kit's own holds only what follows from the game's rules.
        self.is_complete &= not isinstance(value, CachedFunction) or value.__module__.startswith(_KITS)
        return super()._callable_parts(value)

    def _data_parts(self, value: object) -> Parts:
        if type(value).__name__ != "ndarray":  # which is digested whole
            self._package(type(value).__module__)
        return super()._data_parts(value)

    def _captured(self, function: FunctionType) -> Parts:
        try:
            return [cell.cell_contents for cell in function.__closure__ or ()]
        except ValueError:  # a variable that has not been assigned
            self.is_complete = False
            return []


def _is_pure(module_name: str) -> bool:
    return module_name.partition(".")[0] in _PURE and not module_name.startswith(_LOADING_FILES)


def _engines_asked_for(function: FunctionType) -> list[type[Engine]] | None:
    """The engines that the function asks the finders for.

    None unless each use of a finder is a call, with the name of a built-in engine written out.
    """
    try:
        nodes = list(ast.walk(tree_of(function)))
    except Unsupported:
        return None
    firsts = {node.func: node.args[0] for node in nodes if isinstance(node, ast.Call) and node.args}
    asked = []
    for node in nodes:
        if isinstance(node, ast.Name | ast.Attribute) and _last_name(node) in _ENGINE_FINDERS:
            if not (isinstance(first := firsts.get(node), ast.Constant) and first.value in NAMES):
                return None
            asked.append(engine_class(str(first.value)))
    return asked


def _last_name(node: ast.Name | ast.Attribute) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr


def _signature(code: CodeType) -> tuple[object, ...]:
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    return *counts, code.co_flags, code.co_cellvars, code.co_exceptiontable


def _is_written(name: str, member: object) -> bool:
    """Whether a class's member is not Python's bookkeeping."""
    return isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))


def _stand_in_for(member: object) -> object:
    """What is digested for an engine's member. Reroll's own code counts by its place, as keys have its version."""
    function = member.fget if isinstance(member, property) else getattr(member, "__func__", member)
    if not isinstance(function, FunctionType):
        return member if isinstance(member, int | float | str | bytes | range | tuple | list) else type(member).__name__
    is_own = str(function.__globals__.get("__name__")).startswith("reroll.")
    return f"{function.__globals__['__name__']}:{function.__code__.co_firstlineno}" if is_own else function
