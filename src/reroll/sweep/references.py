"""What a filter's code mentions, as far as can be seen without running it."""

import dis
import inspect
import itertools
from collections.abc import Iterable
from types import FunctionType, ModuleType

from reroll.files.functions import codes_of, imports_in
from reroll.sweep.fingerprint import is_theirs


class References:
    """The names and modules that a filter uses. `unseeded` decides from them which sources of chance to watch."""

    def __init__(self, reached: Iterable[object]) -> None:
        """`reached` has the values that the filter can reach."""
        self.functions: list[FunctionType] = []  # the user's
        self.names: set[str] = set()  # of globals and attributes, and of the libraries' functions that it holds
        self.modules: set[str] = set()  # the libraries that it holds or imports, or holds anything of
        self.source_modules: set[str] = set()  # those of `modules` whose functions, classes or objects it holds
        self.held: list[object] = []  # classes, and the libraries' functions
        for value in reached:
            if isinstance(value, FunctionType) and is_theirs(value):
                self._add_function(value)
            elif isinstance(value, ModuleType):
                self.modules.add(value.__name__)
            elif inspect.isroutine(value) or isinstance(value, type):
                self.held.append(value)
                self.names.add(str(getattr(value, "__name__", "")))
                self.source_modules.add(_home(value))
            else:
                self.source_modules.add(type(value).__module__)
        self.modules |= self.source_modules

    def _add_function(self, function: FunctionType) -> None:
        self.functions.append(function)
        self.names.update(name for code in codes_of(function) for name in code.co_names)
        self.modules.update(name for name, _ in imports_in(function))

    def uses(self, module: str) -> bool:
        """Whether the filter holds the module or something from it, or holds its package and mentions its name."""
        package, _, name = module.rpartition(".")
        is_held = any(each == module or each.startswith(module + ".") for each in self.modules)
        return is_held or (bool(package) and name in self.names and self.uses(package))

    def mentions(self, first: str, second: str) -> bool:
        """Whether some code says `first.second`."""
        for function in self.functions:
            for code in codes_of(function):
                if (first, second) in itertools.pairwise(step.argval for step in dis.get_instructions(code)):
                    return True
        return False

    def attributes_of(self, module: ModuleType) -> set[str]:
        """What the functions take from a module that they have as a global. "" stands for any other use of it."""
        found = set()
        for function in self.functions:
            if any(name == module.__name__ for name, _ in imports_in(function)):
                found.add("")
            for code in codes_of(function):
                for step, following in itertools.pairwise(dis.get_instructions(code)):
                    if step.opname == "LOAD_GLOBAL" and function.__globals__.get(step.argval) is module:
                        found.add(following.argval if following.opname in ("LOAD_ATTR", "LOAD_METHOD") else "")
        return found


def _home(value: object) -> str:
    """The name of the module that a class or a function comes from. A method counts by its object."""
    owner = getattr(value, "__self__", None)
    if isinstance(owner, ModuleType):
        return owner.__name__
    return str(getattr(value if owner is None else owner, "__module__", ""))
