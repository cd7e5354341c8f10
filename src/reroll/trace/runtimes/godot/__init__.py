"""Godot 3 and 4: built-in functions cannot be replaced, so a copy of the project runs, with its scripts rewritten."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from reroll.errors import RerollError
from reroll.outputs import writing_to
from reroll.trace.isolation.folders import copy_folder, copy_saves
from reroll.trace.runtimes.base import Launch, Runtime, Settings, Source, program_name
from reroll.trace.runtimes.frames import line_that_goes_by_frames
from reroll.trace.runtimes.godot import project
from reroll.trace.runtimes.godot.hooks import Site
from reroll.trace.runtimes.godot.records import Recording

PINNED_RATE = 60  # frames a second: Godot's default rate of physics
# The freed rates are multiples of that, so that all runs end on the same step of physics. None is lower, since a frame
# would then hold several steps, and a sound game would go on after its `quit()`.
OTHER_RATES = (120, 180, 240, 300, 360)
_SCRIPT = ("-s", "--script")
_BANNER = re.compile(rb"\A(?:(?:Godot Engine v|OpenGL |Vulkan |Metal |D3D12 |Async\. shader).*\n|[ \r]*\n)+")


class Godot(Runtime):
    sources = (
        Source(
            "entropy",
            "unseeded",
            "A generator that is seeded by chance decides the game.",
            "Seed it from the game's seed, and do not call randomize() after that.",
        ),
        Source(
            "frames",
            "frame-rate",
            "The frame rate decides the game.",
            "Do this in _physics_process or, if it is cosmetic, give it a generator of its own.",
            is_frame_rate=True,
        ),
        Source(
            "clock",
            "clock",
            "The clock decides the game.",
            "Use the game's seed, or count steps of physics.",
            may_be_printed=True,
        ),
    )
    unhooked = "The game must load a GDScript file that draws. Run it without Reroll, and look for errors."
    own_files = ("logs/godot*.log",)

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        super().__init__(command, folder)
        # The arguments from "--" or "++" on are the game's own, and not Godot's.
        end = next((at for at, each in enumerate(command) if each in ("--", "++")), len(command))
        self._options, self._rest = list(command[1:end]), list(command[end:])
        self._copy = folder.resolve() / "project"
        self._sites: list[Site] = []
        self._pinned: Path | None = None  # the first pinned run's trace
        self._copy_project()
        self._version = _version(command[0])

    @staticmethod
    def recognises(command: Sequence[str]) -> bool:
        return program_name(command).startswith(("godot", "org.godotengine")) or "--main-pack" in command

    def _index_of_value(self, *names: str) -> int | None:
        """Return the index of the value that follows one of these options, or None if none is given."""
        return next((at + 1 for at, each in enumerate(self._options[:-1]) if each in names), None)

    def _copy_project(self) -> None:
        """Copy the project or the script that the command names, and change the options to refer to the copy."""
        options, path_at, script_at = self._options, self._index_of_value("--path"), self._index_of_value(*_SCRIPT)
        if "--main-pack" in options:
            raise RerollError(project.EXPORTED)
        if any(each in ("-e", "--editor") or each.endswith("project.godot") for each in options):
            raise RerollError("This command opens Godot's editor. To run the game, give --path and its project folder.")
        root = Path(options[path_at] if path_at else ".").resolve()
        if {"-u", "--upwards"} & set(options):
            root = next((each for each in (root, *root.parents) if (each / "project.godot").is_file()), root)
        script = (root / options[script_at].removeprefix("res://")).resolve() if script_at else None
        if script and script.suffix != ".gd":
            raise RerollError(f"{script.name} cannot be hooked. Only GDScript is traced.")
        if script and not script.is_file():
            raise RerollError(f"There is no script {script}. Check the command.")
        if (root / "project.godot").is_file():
            project.copy_project(root, self._copy)
        elif script:
            root = root if script.is_relative_to(root) else script.parent
            project.copy_script(root, script, self._copy)
        elif any(root.glob("*.pck")) or (root / "project.binary").exists():
            raise RerollError(project.EXPORTED)
        else:
            raise RerollError(f"{root} has no project.godot. Give Godot --path and the project's folder, or -s SCRIPT.")
        if script and script_at:
            inside = script.relative_to(root) if script.is_relative_to(root) else Path(f"reroll-{script.name}")
            shutil.copyfile(script, self._copy / inside)
            options[script_at] = f"res://{inside.as_posix()}"
        for at, each in enumerate(options):
            if each.endswith((".tscn", ".scn")) and os.path.isabs(each) and Path(each).resolve().is_relative_to(root):
                options[at] = f"res://{Path(each).resolve().relative_to(root).as_posix()}"
        if path_at:
            del options[path_at - 1 : path_at + 1]

    def launch(self, settings: Settings) -> Launch:
        if not self._sites:
            with writing_to("the copy of the project into the temporary folder"):
                self._sites = project.hook(self._copy, self._version, settings.generators)
        options = list(self._options)
        plan: dict[str, object] = {}  # the settings as tracer.gd reads them
        if settings.variants is not None:
            rate = self._fix_frame_rate(options, settings.variants["frames"])
            # The sites' indexes as a set, which in JSON is an object. None frees every site.
            only = {str(at): 1 for at, site in enumerate(self._sites) if site.place in (settings.only or ())}
            plan = {**settings.variants, "rate": rate, "only": settings.only and only}
            plan |= {"epoch": settings.epoch, "leap": settings.leap}
        folder, environment = self._copy, {"REROLL_GODOT_OUT": str(self._records(settings))}
        if settings.copies:
            folder = copy_folder(self._copy, "project", settings.copies)
            environment |= copy_saves(project.save_folders(self._copy), settings.copies)
            plan |= {"is_guarded": not settings.allows_writes, "copies": settings.copies.as_posix()}
        environment["REROLL_GODOT_PLAN"] = json.dumps(plan)
        return Launch([self.command[0], "--path", str(folder), *options, *self._rest], environment)

    def _fix_frame_rate(self, options: list[str], variant: int) -> int:
        """Change a copy of the options to run at this variant's frame rate, and return the rate."""
        if (at := self._index_of_value("--fixed-fps")) and options[at].isdigit():
            return int(options[at]) or PINNED_RATE  # the user has pinned it
        rate = OTHER_RATES[(variant - 1) % len(OTHER_RATES)] if variant else PINNED_RATE
        if (at := self._index_of_value("--quit-after")) and options[at].isdigit():
            options[at] = str(int(options[at]) * rate // PINNED_RATE)  # That option counts frames.
        options[:0] = ["--fixed-fps", str(rate)]
        return rate

    def stand_ins(self) -> list[Path]:
        return [self._copy]

    def _records(self, settings: Settings) -> Path:
        return self._copy.with_name(f"{settings.trace.parent.name}.records")

    def finish(self, settings: Settings) -> None:
        """Convert the run's binary records into its trace and, under `check`, its files of uses and readings."""
        records, recording = self._records(settings), Recording(self._sites)
        if not records.exists():
            return
        with writing_to(settings.trace), settings.trace.open("w", encoding="utf-8", errors="replace") as trace:
            recording.convert(records.read_bytes(), trace)
        records.unlink()
        if settings.variants is None:
            return
        _remove_banner(settings.trace.with_suffix(".out"))
        freed = [name for name, variant in settings.variants.items() if variant]
        if not freed:
            self._pinned = self._pinned or settings.trace
        # The frame rate cannot be freed at one site, so its only use is the line that the draws point to.
        elif freed == ["frames"] and self._pinned and (line := line_that_goes_by_frames(self._pinned, settings.trace)):
            recording.uses.append(f"frames\t{line}")
        for path, lines in ((settings.uses, recording.uses), (settings.readings, recording.readings)):
            path.write_text("".join(f"{line}\n" for line in lines), "utf-8", "replace")


def _remove_banner(output: Path) -> None:
    """Take the engine's greeting out of a run's output, since it is no sign that two games are equal."""
    with suppress(FileNotFoundError):
        output.write_bytes(_BANNER.sub(b"", output.read_bytes()))


def _version(program: str) -> int:
    said = ""
    with suppress(OSError, subprocess.TimeoutExpired):
        command = [shutil.which(program) or program, "--version"]
        said = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60).stdout
    if not (found := re.search(r"^([34])\.\d", said, re.MULTILINE)):
        raise RerollError(f"{program} does not say that it is Godot 3 or 4. Check what `{program} --version` prints.")
    return int(found[1])
