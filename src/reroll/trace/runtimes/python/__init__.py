"""Python: a `sitecustomize` on the program's path starts the recorder."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from reroll.trace import recorder
from reroll.trace.recorder.loading import PASSED_OVER
from reroll.trace.runtimes.base import Launch, Runtime, Settings, Source, program_name

CHECK_DEPTH = 6  # frames of a stack; each costs time in every run, and the origin does not come from them
_SEED_IT = "Seed it before this line."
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
    sources = (
        Source("sets", "order", "The order of a set decides the game, and changes from run to run.", "Sort it."),
        Source("entropy", "unseeded", "The operating system's entropy decides the game.", "Use a fixed seed."),
        Source("random", "unseeded", "The random module has no seed yet, and decides the game.", _SEED_IT),
        Source("numpy", "unseeded", "NumPy's global generator has no seed yet, and decides the game.", _SEED_IT),
        Source("uuid", "uuid", "A new UUID decides the game.", "Count instead, or make it from a seeded generator."),
        Source(
            "hash",
            "hash",
            "The hash seed decides the game, through hash() or the order of a set.",
            "Use zlib.crc32 in place of hash(), and sort sets.",
        ),
        Source(
            "clock", "clock", "The clock decides the game.", "Use a fixed seed, and count steps.", may_be_printed=True
        ),
    )
    unhooked = (
        "The command must start Python 3.9 or later, without its options -I, -E or -S. "
        "A launcher or wrapper script must add to PYTHONPATH and not replace it, since the tracer is found there. "
        "For another language, name the game or its runtime directly, and not a script that starts it."
    )
    keeps_last = is_thrifty = True

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        super().__init__(command, folder)
        (folder / recorder.NAME).mkdir()
        for source in Path(recorder.__file__).parent.glob("*.py"):
            shutil.copyfile(source, folder / recorder.NAME / source.name)
        (folder / "sitecustomize.py").write_text(_SITECUSTOMIZE)
        self._has_packages = self._rewrites_packages = False

    @staticmethod
    def recognises(command: Sequence[str]) -> bool:
        return program_name(command).startswith(("python", "pypy")) or program_name(command) == "py"

    def launch(self, settings: Settings) -> Launch:
        variants = settings.variants
        depth = settings.depth if variants is None else min(settings.depth, CHECK_DEPTH)
        environment = {
            "PYTHONPATH": os.pathsep.join(filter(None, [str(self.folder), os.environ.get("PYTHONPATH")])),
            recorder.SETTINGS: f"{settings.last},{depth},{settings.trace.absolute()}",
            recorder.PINNING: "" if variants is None else f"{self._rewrites_packages:d}",
        }
        if variants is not None:
            # The hash seed cannot be freed at some sites alone. There `recorder.sets.hashed` stands in for it.
            hash_seed = 1 + (variants["hash"] if settings.only is None else 0)
            environment |= {"PYTHONHASHSEED": str(hash_seed), "PYTHONUNBUFFERED": "1"}
        return Launch(self.command, environment)

    def finish(self, settings: Settings) -> None:
        self._has_packages |= settings.uses.exists() and PASSED_OVER.encode() in settings.uses.read_bytes()

    def look_closer(self) -> bool:
        """Pin the sets of installed packages too from now on, which is too slow for every check."""
        is_new = self._has_packages and not self._rewrites_packages
        self._rewrites_packages |= is_new
        return is_new
