"""Running users' Python files, so that each gets the helpers beside it as they are now.

A "helper" is a module or package of the user's own that such a file imports. Python keeps one module of each name for
good, and takes cached bytecode for current if the source's time agrees to the second. Either would let an edited helper
go unnoticed. So there are three parts here:

- A `Script` gives its code an `__import__` of its own, which knows helpers by their paths and not by their names.
- `_Finder`, on `sys.meta_path`, answers for those helpers, and only when a user's file is importing.
- `_Loader` runs a helper's source, without bytecode.

Helpers are run afresh with each file. Only those of an engine last, so that the engine and a filter see the same
classes, and only until something that they read has changed.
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
        self.path, self.folder = str(path), folder or str(Path(path).resolve().parent)
        self.inputs = Inputs()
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
        top = (package if level else name).partition(".")[0]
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
        beside, present = _find(name, [self.folder]), sys.modules.get(name)
        is_taken = is_reserved(name) or (present is not None and not is_users(present))
        if beside and beside.origin and is_taken:
            known = (os.path.abspath(self.path), present and location(present))
            if beside.origin not in known:
                raise RerollError(f"{beside.origin} has the name of a module of Python's or of a library's. Rename it.")
        if is_taken:
            return None
        if not (spec := _find(name, [self.folder, *sys.path])):
            self.inputs.add(Input(inputs.SOURCE, os.path.join(self.folder, name + ".py")))  # it may be written later
            return None
        place = _place(spec)
        if not _is_source(spec) or (is_installed(place) and not (beside and _place(beside) == place)):
            return None
        if present and not _is_helper(present) and _is_current(present, place):
            return None
        if place not in _helpers or _helpers[place].has_changed():
            _helpers[place] = Script(place, self.folder)
            _helpers[place]._imported[name] = _helpers[place]
        return _helpers[place]


def run_file(path: str | Path) -> ModuleType:
    return Script(path).run()


def run_module(source: str, path: str | Path) -> ModuleType:
    return Script(path).run(source)


def _find(name: str, folders: Sequence[str]) -> ModuleSpec | None:
    for folder in folders:
        if is_users_file(folder):
            sys.path_importer_cache.pop(folder, None)  # the cached listing may lack a new file
    return PathFinder.find_spec(name, folders) if name else None


def _place(spec: ModuleSpec) -> str:
    """The absolute path of a module's file or, for a package with no __init__.py, of its folder."""
    return os.path.abspath(spec.origin or next(iter(spec.submodule_search_locations or ())))


def _is_source(spec: ModuleSpec) -> bool:
    """Whether it is a Python file, or a folder of them with no __init__.py."""
    return spec.origin is None or type(spec.loader) is SourceFileLoader


def _is_helper(module: ModuleType) -> bool:
    its_builtins = getattr(module, "__dict__", {}).get("__builtins__")
    return isinstance(its_builtins, dict) and Script.of(its_builtins) is not None


def _is_current(module: ModuleType, place: str) -> bool:
    """Whether the caller's program has imported this very helper, and has edited none of its own modules since."""
    own = [each for each in list(sys.modules.values()) if type(each) is ModuleType and is_users(each)]
    filenames = [filename for each in own if not _is_helper(each) and (filename := location(each))]
    near = [each for each in filenames if Path(each).is_relative_to(Path(place).parent) and os.path.isfile(each)]
    is_same = os.path.realpath(location(module) or "") == os.path.realpath(place)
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
            if module and _is_helper(module) and not getattr(module.__spec__, "_initializing", False):
                del sys.modules[name]
        if is_afresh:
            shared = [helper for script in _lasting for helper in script.with_helpers()]
            for place in [place for place, helper in _helpers.items() if helper not in shared]:
                del _helpers[place]


class _Finder:
    """Answers for the helpers that a user's file imports. Libraries, and the caller's program, never get one."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        frame = sys._getframe(1)  # the loop goes up past importlib's own frames, to the code that is importing
        while frame.f_back and str(frame.f_globals.get("__name__")).lstrip("_").startswith(("importlib", "frozen_")):
            frame = frame.f_back
        script = frame.f_locals["self"] if frame.f_code is Script._import.__code__ else Script.of(frame.f_builtins)
        if not script or not (helper := script.helper(name.partition(".")[0])):
            return None
        spec = _find(name, [script.folder, *sys.path] if path is None else list(path))
        if spec is None or not _is_source(spec):
            return None
        if spec.origin:
            return spec_from_file_location(name, spec.origin, loader=_Loader(name, spec.origin, helper))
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
        return self._helper.modules.get(self.name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        module.__loader__ = module.__spec__.loader = SourceFileLoader(
            self.name, self.path
        )  # the plain loader can be pickled
        _helper_names.add(self.name)
        if self.name in self._helper.modules:
            return
        for reader in (self._helper.inputs, inputs.recorded()):
            reader.add(Input(inputs.SOURCE, self.path))
        source = decode_source(self.get_data(self.path), self.path) if module.__spec__.origin else ""
        self._helper.modules[self.name] = module
        try:
            self._helper.execute(module, source, self.path)
        except BaseException:
            del self._helper.modules[self.name]
            raise
