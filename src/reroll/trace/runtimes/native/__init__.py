"""Native programs on Linux: a preloaded library takes the place of the C library's generators and clocks."""

import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path

from reroll.errors import RerollError, shorten
from reroll.logs.events import FRAMES_APART
from reroll.options import option
from reroll.outputs import writing_to
from reroll.trace.paths import children
from reroll.trace.runtimes.base import Launch, Runtime, Settings, Source
from reroll.trace.runtimes.native import programs
from reroll.trace.runtimes.native.lines import Lines

_BLOCK = 2**22
_END = b"\nend\n"
_DEFINITION = re.compile(rb"(?m)^stack\t(\w+)\t\w+\t(.*)\n")
_REFERENCE = re.compile(rb"\t@(\w+)")
_SEED = "Take the seed from an option or a saved game."
_USE_THE_HEADER = "wrap its results in REROLL_DRAW, from the header that `reroll c -o reroll.h` writes"
_SOURCES_WITH_STACKS = ("entropy", "clock", "process")  # the uses that come with a stack


def header() -> str:
    """The drop-in file for a game's own generator."""
    return Path(__file__).with_name("reroll.h").read_text("utf-8")


class Native(Runtime):
    sources = (
        Source("entropy", "unseeded", "The system's entropy decides the game.", _SEED),
        Source(
            "clock",
            "clock",
            "The clock decides the game.",
            "Use a fixed seed, and count turns or frames.",
            may_be_printed=True,
        ),
        Source("process", "unseeded", "The process id decides the game.", _SEED),
    )
    may_be_ahead = False  # the kernel would really wait for a deadline
    unhooked = (
        "A native program must call the C library's rand, random or drand48, and be neither setuid nor built for "
        f"another processor. For a generator that is compiled into it, such as std::mt19937, {_USE_THE_HEADER}."
    )

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        super().__init__(command, folder)
        program = programs.path_of(command)
        with program.open("rb") as file:
            if not sys.platform.startswith("linux") or file.read(4) != programs.ELF:
                raise RerollError(
                    f"Reroll can run native programs only on Linux. Build {command[0]} for it, or have it record "
                    "itself with the header from `reroll c`, and give two such traces to `reroll diff`."
                )
        if programs.read_module(program).is_static:
            raise RerollError(f"{command[0]} is linked statically, so it cannot be traced. Link it without -static.")
        self._library = _build(folder)
        self._lines = Lines(program)
        self._stacks: dict[str, set[str]] = defaultdict(set)  # by site: the tracer's names for those that use a source

    @staticmethod
    def recognises(command: Sequence[str]) -> bool:
        return programs.is_native(command)

    def launch(self, settings: Settings) -> Launch:
        if settings.generators:
            raise RerollError(
                f"{option('generator')} does not work for a native program, whose functions do not tell their types. "
                f"Leave it out, and {_USE_THE_HEADER}."
            )
        environment = {
            "LD_PRELOAD": f"{self._library} {os.environ.get('LD_PRELOAD', '')}".strip(),
            # AddressSanitizer otherwise refuses to come second.
            "ASAN_OPTIONS": f"verify_asan_link_order=0:{os.environ.get('ASAN_OPTIONS', '')}",
        }
        if settings.only is not None:  # The tracer knows no lines, so it gets the stacks that earlier runs had there.
            environment["REROLL_ONLY"] = f"|{'|'.join(name for site in settings.only for name in self._stacks[site])}|"
        return Launch(self.command, environment)

    def finish(self, settings: Settings) -> None:
        for path in (settings.trace, *children(settings.trace)):
            if path.exists():
                with writing_to(path):
                    self._finish_trace(path, settings.depth)
        if settings.uses.exists():
            self._finish_uses(settings.uses)

    def _finish_trace(self, path: Path, depth: int) -> None:
        """Rewrite a trace with lines of source in place of addresses.

        Its stacks are named anew after those lines, so that the traces of two builds can be compared.
        """
        found = (pair for block in _blocks(path) if b"stack\t" in block for pair in _DEFINITION.findall(block))
        stacks = {name: os.fsdecode(stack) for name, stack in found}
        self._lines.learn(stacks.values())
        references, definitions = {}, {}
        for old, stack in stacks.items():
            frames = list(map(str, self._lines.frames(stack)))[:depth]
            name = _digest(frames)
            references[old] = f"\t@{name}".encode()
            definitions[old] = os.fsencode(f"stack\t{name}\t{_digest(frames[:1])}\t{FRAMES_APART.join(frames)}\n")
        draft = path.with_name(f".{path.name}.reroll-draft")
        has_ended = False
        with draft.open("wb") as file:
            for block in _blocks(path):
                if _END in b"\n" + block:  # a library's destructor may draw after it
                    block, has_ended = (b"\n" + block).replace(_END, b"\n")[1:], True
                if b"stack\t" in block:
                    block = _DEFINITION.sub(lambda match: definitions[match[1]], block)
                file.write(_REFERENCE.sub(lambda match: references.get(match[1], b"\t"), block))
            file.write(b"end\n" if has_ended else b"\0")  # a zero says that nothing was lost with the process
        draft.replace(path)

    def _finish_uses(self, path: Path) -> None:
        """Rewrite the file of uses with a site in place of each stack, and remember the stacks' names."""
        uses = [line.partition("\t")[::2] for line in os.fsdecode(path.read_bytes()).splitlines()]
        self._lines.learn(place.partition(" ")[2] for source, place in uses if source in _SOURCES_WITH_STACKS)
        lines = []
        for source, place in uses:
            if source in _SOURCES_WITH_STACKS:
                name, _, stack = place.partition(" ")
                place = next((frame.site for frame in self._lines.frames(stack)), "")
                self._stacks[place].add(name)
            lines.append(f"{source}\t{place}\n")
        path.write_bytes(os.fsencode("".join(lines)))


def _build(folder: Path) -> Path:
    """Compile the tracer into the folder, and return the library's path."""
    compiler = shutil.which("cc") or shutil.which("gcc") or shutil.which("clang")
    if not compiler:
        raise RerollError("Tracing a native program needs a C compiler, and there is no cc on PATH. Install gcc.")
    library = folder / "reroll.so"
    if re.search("[ :]", str(library)):
        raise RerollError(f"No library can be preloaded from {folder.parent}. Set TMPDIR to a path without ' ' or ':'.")
    source = Path(__file__).with_name("tracer.c")
    # The hooks test pointers that the C library's headers declare never to be null.
    flags = ["-std=gnu11", "-O1", "-fno-delete-null-pointer-checks", "-w", "-shared", "-fPIC", "-pthread"]
    command = [compiler, *flags, "-o", str(library), str(source), "-ldl"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        reason = shorten(next((line for line in done.stderr.splitlines() if "error" in line), done.stderr.strip()), 200)
        raise RerollError(f"{compiler} cannot build the tracer, which needs the C library's headers: {reason}")
    return library


def _blocks(path: Path) -> Iterator[bytes]:
    """Yield blocks of whole lines. The tracer leaves zeros after them, and part of a line if it was killed."""
    with path.open("rb") as file:
        while block := file.read(_BLOCK) + file.readline():
            yield block[: block.rfind(b"\n") + 1]


def _digest(frames: list[str]) -> str:
    """Name a stack after its frames. Folders are left out, since they differ between checkouts."""
    return sha256(ascii([frame.rpartition("/")[2] for frame in frames]).encode()).hexdigest()[:10]
