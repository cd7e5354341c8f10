"""Under `reroll check`, running the program's modules in their rewritten form. Their files stay as they are."""

from __future__ import annotations

import builtins
import marshal
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType, ModuleType
from typing import TYPE_CHECKING, Any

from . import sets, variants
from .stacks import package_path

if TYPE_CHECKING:
    import ast

PASSED_OVER = "passed-over"  # reported as a use, if there is an installed package that could be rewritten

# Rewriting these would take far longer than most games do.
_LARGE = frozenset(
    "numpy scipy pandas matplotlib torch jax tensorflow sympy numba llvmlite sklearn setuptools pkg_resources "
    "pip cffi pycparser".split()
)
# Numba and Taichi compile a function's bytecode, and could not call the helpers of sets.py.
_COMPILES_BYTECODE = re.compile(rb"^\s*(import|from) (numba|taichi)\b", re.M)


def _rewritten(path: str, module: str) -> CodeType | None:
    """Return the module's rewritten code, or None if Python must load it as usual.

    The code is cached beside this copy of the recorder, where all runs of a check share it.
    """
    label = package_path(path, module)
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError:
        return None
    name = sha256(ascii((sys.version, sys.flags.optimize, path, label)).encode() + source).hexdigest()
    cache_path = os.path.join(os.path.dirname(__file__), f"{name}.code")
    with suppress(OSError, EOFError, ValueError), open(cache_path, "rb") as file:
        cached: CodeType = marshal.loads(file.read())
        return cached
    if _COMPILES_BYTECODE.search(source):
        return None
    from .rewriting import compiled

    try:
        code = compiled(source, path, label)
    except (SyntaxError, ValueError, RecursionError):
        return None
    with suppress(OSError), open(cache_path, "xb") as new:  # a run that reads half of it compiles its own
        new.write(marshal.dumps(code))
    return code


def install(with_packages: bool) -> None:
    """Rewrite the user's modules as they are imported, and installed packages too if `with_packages` is true."""
    vars(builtins).update(sets.HELPERS)
    real = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, name: str) -> CodeType | None:
        owner, package = variants.owner_of(self.path), name.partition(".")[0]
        is_wanted = owner in (variants.OWN, variants.INSTALLED) and package != "reroll"
        if is_wanted and owner == variants.INSTALLED:
            is_wanted = with_packages and package not in _LARGE
            if package not in _LARGE:
                variants.report(PASSED_OVER, "")
        return (is_wanted and _rewritten(self.path, name)) or real(self, name)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    if sys.argv and sys.argv[0] not in ("-c", "-m", "-", ""):
        sys.setprofile(_take_over_script)


def _take_over_script(frame: FrameType, event: str, argument: object) -> None:
    """Wait, as a profiler, for the main script to begin, and run the rewritten script in its place.

    Python has no import hook for the script that it is started with.
    """
    if event == "call" and frame.f_globals.get("__name__") == "__main__":
        sys.setprofile(None)
        path = frame.f_code.co_filename
        if variants.owner_of(path) == variants.OWN and (code := _rewritten(path, "__main__")):
            sys.call_tracing(_run, (code, frame.f_globals))
            raise SystemExit


def _run(code: CodeType, names: dict[str, object]) -> None:
    sys.settrace(sys.gettrace())  # Python 3.11 leaves it switched off inside a profiler's callback
    exec(code, names)


def hook_runpy(module: ModuleType) -> None:
    """Rewrite the main script in a child that multiprocessing spawns, which loads it with `runpy`."""
    real = module._get_code_from_file

    def get_code_from_file(*given: object) -> object:
        found = real(*given)  # the code, or in some Pythons a tuple that begins with it
        usual = found[0] if isinstance(found, tuple) else found
        code = _rewritten(usual.co_filename, "__main__") or usual
        return (code, *found[1:]) if isinstance(found, tuple) else code

    vars(module)["_get_code_from_file"] = get_code_from_file


def hook_pytest(module: ModuleType) -> None:
    """Rewrite the user's test modules, which pytest loads by itself, and keep them out of pytest's cache."""
    real_exec, real_rewrite = module.AssertionRewritingHook.exec_module, module.rewrite_asserts
    names: dict[str, str] = {}  # of modules, by their paths

    def exec_module(self: object, loaded: Any) -> None:
        names[loaded.__spec__.origin] = loaded.__name__
        real_exec(self, loaded)

    def rewrite_asserts(tree: ast.Module, source: bytes, path: str = "", *given: object, **keywords: object) -> None:
        if path in names and variants.owner_of(path) == variants.OWN and not _COMPILES_BYTECODE.search(source):
            from .rewriting import rewrite

            rewrite(tree, package_path(path, names[path]))
        real_rewrite(tree, source, path, *given, **keywords)

    def unless_own(real: Callable[..., object], path_index: int) -> Callable[..., object]:
        """Wrap a function of the cache so that it does nothing for the user's own files."""
        return lambda *given: None if variants.owner_of(str(given[path_index])) == variants.OWN else real(*given)

    module.AssertionRewritingHook.exec_module = exec_module
    vars(module).update(
        rewrite_asserts=rewrite_asserts,
        _read_pyc=unless_own(module._read_pyc, 0),
        _write_pyc=unless_own(module._write_pyc, -1),
    )
