"""Starting a program, unchanged and in its own environment, with a tracer inside it."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from reroll.errors import RerollError
from reroll.options import option
from reroll.outputs import writing_to
from reroll.trace import recorder
from reroll.trace.paths import Destination, check_options
from reroll.trace.runtimes import runtime_for
from reroll.trace.runtimes.base import Runtime, Settings


@contextmanager
def prepared(command: Sequence[str]) -> Iterator[Runtime]:
    """Check the command, and yield its runtime, with a temporary folder that holds its tracer."""
    if callable(command):
        raise RerollError("That takes a command. For a function, use reroll.testing.assert_reproducible.")
    if not isinstance(command, Sequence) or isinstance(command, str):
        raise RerollError('Give the command as a list of its words, as in ["python", "game.py"].')
    if not command:
        raise RerollError("Give the program after --, as in: -- python game.py")
    if not (shutil.which(command[0]) or Path(command[0]).is_file()):
        raise RerollError(f"Cannot run {command[0]}: it is not installed, or not on PATH. {_cure(command[0])}")
    with ExitStack() as stack:
        with writing_to("the tracer into the temporary folder"):
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="reroll-", ignore_cleanup_errors=True))
            runtime = runtime_for(command, Path(folder))
        yield runtime


def start(runtime: Runtime, settings: Settings, **options: Any) -> "subprocess.Popen[bytes]":
    """Start the program with its tracer. The options are those of `subprocess.Popen`."""
    (name, *arguments), environment = runtime.launch(settings)
    # Windows would look beside Reroll's own Python before it looks on PATH.
    program = shutil.which(name) or name
    try:
        return subprocess.Popen([program, *arguments], env=os.environ | settings.environment() | environment, **options)
    except OSError as error:
        raise RerollError(f"Cannot run {name}: {error.strerror}. {_cure(name)}") from None
    except subprocess.SubprocessError:
        raise RerollError(f"Cannot give {name} its own copy of the files. The temporary folder may be full.") from None


def _cure(name: str) -> str:
    return f"Put python before it: -- python {name}" if name.endswith(".py") else "Check the command."


def nothing_recorded(runtime: Runtime) -> RerollError:
    return RerollError(f"Nothing was recorded. {runtime.unhooked}")


def record(
    command: Sequence[str],
    path: str | Path,
    last: int | None = None,
    depth: int = recorder.DEPTH,
    note: Callable[[str], None] = lambda message: None,
    generators: Sequence[str] = (),
) -> int:
    """Run a program and record its draws. Returns its exit status, as a shell would give it."""
    check_options(last, depth)
    destination = Destination(path)
    settings = Settings(destination.draft, depth, last or 0, tuple(generators))
    with prepared(command) as runtime:
        if last and not runtime.keeps_last:
            raise RerollError(f"{option('last')} works only for Python. Leave it out.")
        process = start(runtime, settings)
        while process.returncode is None:
            with suppress(KeyboardInterrupt):  # the program gets it too, and decides
                process.wait()
        runtime.finish(settings)
    has_recorded = destination.draft.exists()
    remark = destination.finish(has_succeeded=process.returncode == 0)
    if not has_recorded:
        raise nothing_recorded(runtime)
    if remark:
        note(remark)
    # A negative code is the signal that killed it, which a shell reports as 128 plus its number.
    return process.returncode if process.returncode >= 0 else 128 - process.returncode
