"""Making a function into a program, so that `check` can run it in new processes.

The new process loads the function's module again, since chance at the top of that file counts too, and since the
tracer pins sets by rewriting code as it loads. A script cannot be imported, so it is run again up to the same call.
Both processes count a script's calls to find it. So every assertion must first try `take_over_in_child`, and otherwise
call `command_for` exactly once.
"""

import io
import os
import pickle
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from itertools import count
from pathlib import Path
from types import CellType, CodeType, FunctionType
from typing import NamedTuple, NoReturn

import cloudpickle

from reroll.errors import RerollError
from reroll.trace.checkpoints import in_full

Function = Callable[[], object]
_FIRST_FOLDER = os.getcwd()  # a script may leave it before it comes to the call
_call_numbers = count(1)  # They number the calls that are given a function of the main script.

# These two are set only in the new process.
_awaited_call: int | None = None  # the number of the script's call to run, or 0 if the function was pickled
_output = 1  # the descriptor that leads to the real standard output


class _Job(NamedTuple):
    """What the new process needs to find the function. It is passed as a pickle."""

    search_path: list[str]
    files: dict[str, str | None]  # by module; a test runner may have loaded some that are on no search path
    pickled: bytes | None  # the function, unless it is a script's
    arguments: list[str]  # the script's path, and what it was given
    main_module: str | None  # its name, if it was started with -m
    first_folder: str
    call_number: int


def take_over_in_child(function: Function) -> bool:
    """Handle an assertion that is reached inside one of the new processes, and return whether this is such a process.

    If it is the awaited call, this runs the function and ends the process. Otherwise the caller must skip the
    assertion.
    """
    if _awaited_call is None:
        return False
    if _is_defined_in_script(function) and next(_call_numbers) == _awaited_call:
        _call(function)
    return True


def command_for(function: Function, folder: Path) -> list[str]:
    """Write a job file into `folder`, and return the command that calls the function and prints its result's digest."""
    main, pickled, number = sys.modules["__main__"], None, 0
    if not _is_defined_in_script(function):
        pickled = _pickled(function)
    elif hasattr(main, "__file__"):
        number = next(_call_numbers)
    else:
        raise RerollError("The function must be in a file, since it is run in new processes. Move it to a module.")
    spec = getattr(main, "__spec__", None)
    job = _Job(
        search_path=list(map(os.path.abspath, sys.path)),
        files={name: vars(module).get("__file__") for name, module in sys.modules.copy().items() if module is not None},
        pickled=pickled,
        arguments=[getattr(main, "__file__", ""), *sys.argv[1:]],
        main_module=spec and spec.name,
        first_folder=_FIRST_FOLDER,
        call_number=number,
    )
    (folder / "job").write_bytes(pickle.dumps(job))
    return [sys.executable, "-c", f"import {__name__} as calling; calling.main()", str(folder / "job")]


def main() -> None:
    """Run the job that the command line names. This is where the new process begins."""
    global _awaited_call, _output
    job: _Job = pickle.loads(Path(sys.argv[1]).read_bytes())
    sys.argv, _awaited_call = job.arguments, job.call_number
    sys.path[:] = job.search_path
    sys.meta_path.append(_ModuleFinder(job.files))
    _output = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # only what the function itself prints is compared
    if job.pickled:
        _call(pickle.loads(job.pickled))
    os.chdir(job.first_folder)
    if job.main_module:
        runpy.run_module(job.main_module, run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(sys.argv[0], run_name="__main__")
    sys.exit("The script did not come to the same call again.")


def _call(function: Function) -> NoReturn:
    """Call the function, print its result or its error, and end the process.

    It ends at once, since a script might catch SystemExit or the function's own error, and go on.
    """
    sys.stdout.flush()
    os.dup2(_output, 1)
    sys.stdout = open(1, "w", buffering=1, encoding="utf-8", errors="replace", closefd=False)  # noqa: SIM115
    status = 0
    try:
        result = function()
        sys.stdout.write(f"It returned {in_full(result)}\n")
    except BaseException as error:
        *_, (frame, line) = traceback.walk_tb(error.__traceback__)
        place = f"{os.path.basename(frame.f_code.co_filename)}:{line}"
        sys.stderr.write(f"{type(error).__name__} at {place}: {' '.join(str(error).split())}\n")  # on one line
        status = 1
    sys.stdout.flush()
    os._exit(status)


def _is_defined_in_script(function: Function) -> bool:
    while isinstance(function, partial):
        function = function.func
    return getattr(function, "__module__", None) == "__main__"


def _pickled(function: Function) -> bytes:
    data = io.BytesIO()
    try:
        _Pickler(data).dump(function)
    except (TypeError, pickle.PicklingError) as error:
        raise RerollError(
            f"The function cannot be sent to a new process: {error}. Make that object inside the function."
        ) from None
    return data.getvalue()


class _ModuleFinder(NamedTuple):
    """A last resort for imports: finds a module in the file from which the first process loaded it."""

    files: dict[str, str | None]

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self.files:
            return None
        path = self.files[name]
        return spec_from_file_location(name, path) if path else ModuleSpec(name, None, is_package=True)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles a lambda or an inner function as its position in its file, with the values that it closes over.

    cloudpickle would send its bytecode, which the tracer has not rewritten.
    """

    def reducer_override(self, value: object) -> object:
        if isinstance(value, CellType):  # it is filled afterwards, since it may hold the function itself
            return CellType, (), _contents(value), None, None, _fill
        if not (isinstance(value, FunctionType) and "<" in value.__code__.co_qualname):
            return super().reducer_override(value)
        code, module = value.__code__, value.__globals__.get("__name__")
        if module == "__main__" or code.co_filename != value.__globals__.get("__file__"):
            return super().reducer_override(value)
        place = code.co_qualname, code.co_firstlineno, _last_column(code)
        return _function_at, (module, *place, value.__closure__, value.__defaults__, value.__kwdefaults__)


def _contents(cell: CellType) -> tuple[object, ...] | None:
    try:
        return (cell.cell_contents,)
    except ValueError:  # the variable has no value yet
        return None


def _fill(cell: CellType, contents: tuple[object, ...]) -> None:
    (cell.cell_contents,) = contents


def _function_at(
    module: str,
    name: str,
    line: int,
    end: int,
    closure: tuple[CellType, ...] | None,
    defaults: tuple[object, ...] | None,
    keyword_defaults: dict[str, object] | None,
) -> FunctionType:
    """Rebuild a function that `_Pickler` sent, from its module's code as this process compiles it."""
    names = vars(import_module(module))
    whole = SourceFileLoader(module, names["__file__"]).get_code(module)
    assert whole
    there = [code for code in _nested_code(whole) if (code.co_qualname, code.co_firstlineno) == (name, line)]
    function = FunctionType(min(there, key=lambda code: abs(_last_column(code) - end)), names, None, defaults, closure)
    function.__kwdefaults__ = keyword_defaults
    return function


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)


def _last_column(code: CodeType) -> int:
    """The last column, which tells lambdas on one line apart."""
    return max(column or 0 for *_, column in code.co_positions())
