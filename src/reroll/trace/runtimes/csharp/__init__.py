"""Unity and other C#: the game is built with `Reroll.cs`, which reads the settings by itself."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from reroll.errors import RerollError
from reroll.options import option
from reroll.trace.runtimes.base import Launch, Runtime, Settings, Source, program_name


def tracer() -> str:
    """The drop-in source file."""
    return Path(__file__).with_name("Reroll.cs").read_text("utf-8")


class CSharp(Runtime):
    sources = (
        Source("unseeded", "unseeded", "A generator without a seed decides the game.", "Give it one."),
        Source("guid", "unseeded", "A new Guid decides the game.", "Number things as they are made."),
        Source(
            "clock",
            "clock",
            "The clock decides the game.",
            "Use a fixed seed, and count turns or frames.",
            may_be_printed=True,
        ),
    )
    pins_clock = sees_writes = False
    unhooked = (
        "Build the game with the file from `reroll csharp -o Reroll.cs`, "
        "and put `using Random = Reroll.Random;` in each file that draws. "
        "Where the code says System.Random in full, write Reroll.Random in its place."
    )

    @staticmethod
    def recognises(command: Sequence[str]) -> bool:
        if program_name(command) in ("mono", "mono-sgen", "mono64", "dotnet"):
            return True
        # .NET's launchers and Unity's players are native programs, known by what lies beside them.
        program = Path(shutil.which(command[0]) or command[0])
        beside = (f"{program.name.removesuffix('.exe')}.runtimeconfig.json", f"{program.stem}_Data")
        return any((program.parent / name).exists() for name in beside)

    def launch(self, settings: Settings) -> Launch:
        if settings.generators:
            raise RerollError(
                f"{option('generator')} does not work for C#. "
                'Pass the results of that function through Reroll.Trace.Draw("name", result) instead.'
            )
        return Launch(self.command, {})
