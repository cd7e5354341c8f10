"""Running users' Python files, so that each gets the helpers beside it as they are now.

A "helper" is a module or package of the user's own that such a file imports. Python keeps one module of each name for
good, and takes cached bytecode for current if the source's time agrees to the second. Either would let an edited helper
go unnoticed. So there are three parts here:

- A `Script` gives its code an `__import__` of its own, which knows helpers by their paths and not by their names.
- `_Finder`, on `sys.meta_path`, answers for those helpers, and only when a user's file is importing.
- `_Loader` runs a helper's source, without bytecode.

Helpers are run afresh with each file. Only those of an engine last, so that the engine and a filter see the same
classes, and only until something that they read has changed.

Suppose that filter.py says `import loot`, with loot.py beside it:

1. `Script.run` runs filter.py with built-ins whose `__import__` is `Script._import`.
2. That asks `Script.helper("loot")`, which finds the path. It reuses the `Script` for that path in `_helpers` unless
   one of its inputs has changed. Any other module called loot is taken out of sys.modules.
3. Python's own import then runs. It misses in sys.modules and asks `_Finder`, which finds the importing script on the
   stack and returns a spec with a `_Loader`.
4. `_Loader` gives back the helper's module if it has run already. Otherwise it runs the source with the helper's own
   built-ins, so that its imports go the same way.

`_find_helper` alone decides what counts as a helper.
"""

import builtins
import linecache
import os
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from weakref import WeakSet

from reroll.errors import RerollError
from reroll.files import inputs
from reroll.files.inputs import Input, Inputs
from reroll.files.owners import describe_failure, is_installed, is_reserved, is_users, is_users_file, location
from reroll.files.text import decode_source, label, read_limited

_STARTED = time.time()
_lock = threading.RLock()
_helpers: dict[str, "Script"] = {}  # by the path of the file or, for a package with no __init__.py, of the folder
_helper_names: set[str] = set()  # every name under which a helper's module has been in sys.modules
_lasting: WeakSet["Script"] = WeakSet()  # the scripts whose helpers later files share


class Script:
    """A user's file, or a helper that one imports: a module, or a package with its modules."""

    def __init__(self, path: str | Path, folder: str | None = None) -> None:
        """The script's imports look in `folder` first, which is by default the one that it is in."""
        self.path = str(path)
        self.folder = folder or str(Path(path).resolve().parent)
        self.inputs = Inputs()  # what this script's own code has read
        self.modules: dict[str, ModuleType] = {}  # a helper's modules that have run, by their full names
        self._imported: dict[str, Script | None] = {}  # None for a name that is left to Python
        self._builtins = {**vars(builtins), "__import__": self._import, inputs.KEY: self.inputs}

    @staticmethod
    def of(its_builtins: Mapping[str, object]) -> "Script | None":
        """The script whose code has these built-ins, or None if they are not a script's."""
        script = getattr(its_builtins.get("__import__"), "__self__", None)
        return script if isinstance(script, Script) else None

    def run(self, source: str | None = None, lasts: bool = False) -> ModuleType:
        """Run it as a script would run. Without `source`, the file is read.

        If it `lasts`, later files share its helpers.
        """
        if source is None:
            self.inputs.add(Input(inputs.SOURCE, os.path.abspath(self.path)))
            source = decode_source(read_limited(self.path), self.path)
        name = label(self.path)
        module = ModuleType(f"reroll file {name}")
        module.__file__ = name
        sys.modules[module.__name__] = module  # dataclasses look their module up
        if lasts:
            _lasting.add(self)
        _prepare_imports(is_afresh=not lasts)
        try:
            self.execute(module, source, name)
        except SyntaxError as error:
            raise RerollError(f"{error.filename or name}, line {error.lineno}: {error.msg}.") from None
        except (Exception, SystemExit) as error:
            raise RerollError(describe_failure(error)) from error
        return module

    def execute(self, module: ModuleType, source: str, filename: str) -> None:
        """Run the source in the module, with this script's built-ins."""
        # The kernel compiler must read exactly the text that ran, whatever happens to the file.
        linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
        vars(module)["__builtins__"] = self._builtins
        exec(compile(source, filename, "exec"), vars(module))

    def with_helpers(self) -> list["Script"]:
        """This script, and every helper that it has imported directly or through other helpers."""
        found = [self]
        for script in found:  # the list grows as it is read, which makes this a breadth-first search
            found += [each for each in list(script._imported.values()) if each and each not in found]
        return found

    def all_inputs(self) -> list[Input]:
        """What the script and its helpers have read so far, including their own sources."""
        return [read for script in self.with_helpers() for read in list(script.inputs.stamps)]

    def version(self) -> str:
        """A short digest of all its inputs, as they were read."""
        stamps = [stamp for script in self.with_helpers() for stamp in list(script.inputs.stamps.values())]
        return inputs.digest_of(stamps)[:16]

    def has_changed(self) -> bool:
        return any(script.inputs.has_changed() for script in self.with_helpers())

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        """The script's `__import__`. Another module of the helper's name is first taken out of sys.modules."""
        package = str((globals or {}).get("__package__") or "")
        top = (package if level else name).partition(".")[0]  # a relative import stays in the importer's own package
        if (helper := self.helper(top)) is None:
            return builtins.__import__(name, globals, locals, fromlist, level)
        with _lock:
            is_other = top in sys.modules and sys.modules[top] is not helper.modules.get(top)
            displaced = _forget(top) if is_other else {}
            try:
                return builtins.__import__(name, globals, locals, fromlist, level)
            finally:
                if displaced and not _is_helper(displaced[top]):  # the caller's program keeps its own module
                    _forget(top)
                    sys.modules.update(displaced)

    def helper(self, name: str) -> "Script | None":
        """The user's own module or package that this name, which has no dots, stands for here."""
        if name not in self._imported:
            with _lock:
                self._imported[name] = self._find_helper(name)
        return self._imported[name]

    def _find_helper(self, name: str) -> "Script | None":
        """Find or make the helper of this name. Return None where Python's own import should decide.

        That is so for the standard library, installed packages, compiled modules, and a module that the calling program
        has imported and that is still current. A file that would hide a library's module is refused.
        """
        beside = _find(name, [self.folder])
        loaded = sys.modules.get(name)
        is_library_name = is_reserved(name) or (loaded is not None and not is_users(loaded))
        if is_library_name:
            # A random.py beside the script is refused, unless it is the script itself, or the library's own file.
            harmless_files = (os.path.abspath(self.path), loaded and location(loaded))
            if beside and beside.origin and beside.origin not in harmless_files:
                raise RerollError(f"{beside.origin} has the name of a module of Python's or of a library's. Rename it.")
            return None
        spec = _find(name, [self.folder, *sys.path])
        if spec is None:
            self.inputs.add(Input(inputs.SOURCE, os.path.join(self.folder, name + ".py")))  # it may be written later
            return None
        path = _path_of(spec)
        is_beside = beside is not None and _path_of(beside) == path  # then it is a helper even in site-packages
        if not _is_source(spec) or (is_installed(path) and not is_beside):
            return None
        if loaded and not _is_helper(loaded) and _is_current(loaded, path):
            return None  # the script and the calling program share one module
        if path not in _helpers or _helpers[path].has_changed():
            helper = Script(path, self.folder)
            helper._imported[name] = helper  # so that a package's modules find their own package
            _helpers[path] = helper
        return _helpers[path]


def run_file(path: str | Path) -> ModuleType:
    return Script(path).run()


def run_module(source: str, path: str | Path) -> ModuleType:
    return Script(path).run(source)


def _find(name: str, folders: Sequence[str]) -> ModuleSpec | None:
    """Find a module in these folders, as they are now."""
    for folder in folders:
        if is_users_file(folder):
            sys.path_importer_cache.pop(folder, None)  # the cached listing may lack a new file
    return PathFinder.find_spec(name, folders) if name else None


def _path_of(spec: ModuleSpec) -> str:
    """The absolute path of a module's file or, for a package with no __init__.py, of its folder."""
    return os.path.abspath(spec.origin or next(iter(spec.submodule_search_locations or ())))


def _is_source(spec: ModuleSpec) -> bool:
    """Whether it is a Python file, or a folder of them with no __init__.py."""
    return spec.origin is None or type(spec.loader) is SourceFileLoader


def _is_helper(module: ModuleType) -> bool:
    """Whether the module was run by a `Script`, and not by Python's own import."""
    its_builtins = getattr(module, "__dict__", {}).get("__builtins__")
    return isinstance(its_builtins, dict) and Script.of(its_builtins) is not None


def _is_current(module: ModuleType, path: str) -> bool:
    """Whether the calling program's module is this very file, and can be trusted to match it still.

    Nothing tells when the program imported it, or what it imported in turn. So none of the program's own modules in or
    below that folder may have been edited since Reroll was loaded.
    """
    users_modules = [each for each in list(sys.modules.values()) if type(each) is ModuleType and is_users(each)]
    filenames = [filename for each in users_modules if not _is_helper(each) and (filename := location(each))]
    near = [each for each in filenames if Path(each).is_relative_to(Path(path).parent) and os.path.isfile(each)]
    is_same = os.path.realpath(location(module) or "") == os.path.realpath(path)
    return is_same and all(os.path.getmtime(each) < _STARTED for each in near)


def _forget(top: str) -> dict[str, ModuleType]:
    """Take a module, or a package with its modules, out of Python's table, and return them."""
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] == top}


def _prepare_imports(is_afresh: bool) -> None:
    """Install the finder, and take helpers out of sys.modules. If `is_afresh`, forget all but the lasting ones.

    `importlib.import_module` does not call `__import__`, and asks the finder only for modules that sys.modules lacks.
    """
    inputs.listen()
    with _lock:
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)
        for name in list(_helper_names):
            module = sys.modules.get(name)
            # A module that is still being imported must stay, since importlib looks it up again at the end.
            if module and _is_helper(module) and not getattr(module.__spec__, "_initializing", False):
                del sys.modules[name]
        if is_afresh:
            shared = [helper for script in _lasting for helper in script.with_helpers()]
            for path in [path for path, helper in _helpers.items() if helper not in shared]:
                del _helpers[path]


class _Finder:
    """Answers for the helpers that a user's file imports. Libraries, and the caller's program, never get one."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        frame = sys._getframe(1)  # the loop goes up past importlib's own frames, to the code that is importing
        while frame.f_back and str(frame.f_globals.get("__name__")).lstrip("_").startswith(("importlib", "frozen_")):
            frame = frame.f_back
        # An `import` statement comes through `Script._import`. `import_module` comes straight from the script's code.
        script = frame.f_locals["self"] if frame.f_code is Script._import.__code__ else Script.of(frame.f_builtins)
        if not script or not (helper := script.helper(name.partition(".")[0])):
            return None
        spec = _find(name, [script.folder, *sys.path] if path is None else list(path))
        if spec is None or not _is_source(spec):
            return None
        if spec.origin:
            return spec_from_file_location(name, spec.origin, loader=_Loader(name, spec.origin, helper))
        # A package with no __init__.py. It gets a loader too, which runs no source but marks it as a helper.
        folders = list(spec.submodule_search_locations or ())
        spec = ModuleSpec(name, _Loader(name, os.path.join(folders[0], "__init__.py"), helper))
        spec.submodule_search_locations = folders
        return spec


class _Loader(SourceFileLoader):
    """Runs a helper's source once. It neither reads nor writes bytecode."""

    def __init__(self, name: str, path: str, helper: Script) -> None:
        super().__init__(name, path)
        self._helper = helper

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        """The module that has run already, which `exec_module` then leaves alone. None lets Python make a new one."""
        return self._helper.modules.get(self.name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        plain_loader = SourceFileLoader(self.name, self.path)  # unlike this one, it can be pickled
        module.__loader__ = plain_loader
        module.__spec__.loader = plain_loader
        _helper_names.add(self.name)
        if self.name in self._helper.modules:
            return
        for reader in (self._helper.inputs, inputs.recorded()):
            reader.add(Input(inputs.SOURCE, self.path))
        source = decode_source(self.get_data(self.path), self.path) if module.__spec__.origin else ""
        self._helper.modules[self.name] = module  # before it runs, so that a circular import finds it
        try:
            self._helper.execute(module, source, self.path)
        except BaseException:
            del self._helper.modules[self.name]
            raise
