"""Python: a `sitecustomize` on the program's path starts the recorder."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from reroll.trace import recorder
from reroll.trace.causes import ORDER_HINT
from reroll.trace.runtimes.base import Launch, Runtime, Settings, Source, program_name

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


class Python(Runtime):
    sources = (Source("hash", "order", "The hash seed decides the game.", ORDER_HINT),)
    unhooked = "The command must start Python 3.9 or later, without its options -I, -E or -S."
    keeps_last = True

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        super().__init__(command, folder)
        (folder / recorder.NAME).mkdir()
        for source in Path(recorder.__file__).parent.glob("*.py"):
            shutil.copyfile(source, folder / recorder.NAME / source.name)
        (folder / "sitecustomize.py").write_text(_SITECUSTOMIZE)

    @staticmethod
    def recognises(command: Sequence[str]) -> bool:
        return program_name(command).startswith(("python", "pypy")) or program_name(command) == "py"

    def launch(self, settings: Settings) -> Launch:
        environment = {
            "PYTHONPATH": os.pathsep.join(filter(None, [str(self.folder), os.environ.get("PYTHONPATH")])),
            recorder.SETTINGS: f"{settings.last},{settings.depth},0,{settings.trace.absolute()}",
        }
        if settings.variants is not None:
            environment |= {"PYTHONHASHSEED": str(1 + settings.variants["hash"]), "PYTHONUNBUFFERED": "1"}
        return Launch(self.command, environment)
