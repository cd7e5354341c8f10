"""Starting a program, unchanged and in its own environment, with the recorder inside it."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from reroll.errors import RerollError
from reroll.outputs import writing_to
from reroll.trace import recorder
from reroll.trace.paths import Destination, check_options

_SITECUSTOMIZE = f"""
import os, sys

import {recorder.NAME}

sys.path[:] = [each for each in sys.path if each != os.path.dirname(__file__)]
if "{recorder.SETTINGS}" in os.environ:
    {recorder.NAME}.start_from_environment()
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # the environment's own, which this one hid
except ImportError as error:
    sys.modules["sitecustomize"] = this
    if error.name != "sitecustomize":
        raise
"""


@contextmanager
def workspace() -> Iterator[Path]:
    """A folder that holds the recorder, to be put on a program's PYTHONPATH."""
    with ExitStack() as stack:
        with writing_to("the recorder into the temporary folder"):
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="reroll-", ignore_cleanup_errors=True))
            Path(folder, recorder.NAME).mkdir()
            for source in Path(recorder.__file__).parent.glob("*.py"):
                shutil.copyfile(source, Path(folder, recorder.NAME, source.name))
            Path(folder, "sitecustomize.py").write_text(_SITECUSTOMIZE)
        yield Path(folder)


def start(
    command: Sequence[str],
    folder: Path,
    path: Path,
    settings: tuple[int, int, bool],
    hash_seed: int | None = None,
    **streams: Any,
) -> "subprocess.Popen[bytes]":
    if not command:
        raise RerollError("Give the program after --, as in: -- python game.py")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")])),
        recorder.SETTINGS: ",".join([*(str(int(each)) for each in settings), str(path.absolute())]),
    }
    if hash_seed is not None:
        environment["PYTHONHASHSEED"] = str(hash_seed)
    # Windows would look beside Reroll's own Python before it looks on PATH.
    program = shutil.which(command[0]) or command[0]
    try:
        return subprocess.Popen([program, *command[1:]], env=environment, **streams)
    except OSError as error:
        cure = f"Put python before it: -- python {command[0]}" if command[0].endswith(".py") else "Check the command."
        raise RerollError(f"Cannot run {command[0]}: {error.strerror}. {cure}") from None


def nothing_recorded() -> RerollError:
    return RerollError(
        "Nothing was recorded. The command must start Python 3.9 or later, without its options -I, -E or -S."
    )


def record(
    command: Sequence[str],
    path: str | Path,
    last: int | None = None,
    depth: int = recorder.DEPTH,
    note: Callable[[str], None] = lambda message: None,
) -> int:
    """Run a program and record its draws. Returns its exit status, as a shell would give it."""
    check_options(last, depth)
    destination = Destination(path)
    with workspace() as folder:
        process = start(command, folder, destination.draft, (last or 0, depth, False))
        while process.returncode is None:
            with suppress(KeyboardInterrupt):  # the program gets it too, and decides
                process.wait()
    has_recorded = destination.draft.exists()
    remark = destination.finish(has_succeeded=process.returncode == 0)
    if not has_recorded:
        raise nothing_recorded()
    if remark:
        note(remark)
    return process.returncode if process.returncode >= 0 else 128 - process.returncode
