"""Telling a native game from a tool that goes on to start Python.

`make run` or `uv run game` is a native program too, but its game needs Python's tracer. So `is_native` looks at the
command's words, and then at the symbols of the program and its libraries. One that calls `rand` is a game, unless it
holds Python itself. One that calls no generator is a wrapper if it can start other programs.
"""

import mmap
import os
import re
import shutil
import struct
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from reroll.trace.runtimes.base import program_name

ELF = b"\x7fELF"
_OTHER_FORMATS = (b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")  # of Windows and macOS
_GENERATORS = frozenset(b"rand random rand_r drand48 lrand48 mrand48 erand48 nrand48 jrand48".split())
# Functions with which a program can start another, or load Python.
_STARTERS = re.compile(rb"f?exec[lv]p?e?|posix_spawnp?|system|popen|dlopen")
# Programs that usually start another. Some draw for their own ends, such as a shell's $RANDOM.
_WRAPPERS = frozenset(
    """sh bash dash zsh ksh mksh csh tcsh fish busybox env sudo make just uv uvx poetry pdm hatch pipenv pixi rye tox
    nox conda mamba micromamba pytest xargs timeout perl gdb strace cmd powershell pwsh""".split()
)
_PYTHON = re.compile(r"(.*[\\/])?((python|pypy)[\d.]*(\.exe)?|pytest|.*\.py)")
_RANDOM_TABLE = struct.pack("<2i", -1726662223, 379960547)  # how glibc's first state begins, even if it is stripped
_SYMBOLS, _DYNAMIC_SYMBOLS, _INTERPRETER = 2, 11, 3  # ELF's SHT_SYMTAB, SHT_DYNSYM and PT_INTERP

# The `struct` formats of an ELF file's header, of a section's header and of a symbol. They skip all fields but these:
# e_phoff, e_shoff, e_phentsize, e_phnum, e_shentsize and e_shnum; sh_type, sh_offset, sh_size and sh_link; and st_name
# and st_shndx.
_FORMATS_32 = "28xII6xHHHH", "4xI8xIII", "I10xH"
_FORMATS_64 = "32xQQ6xHHHH", "4xI16xQQI", "I2xH16x"


class _Section(NamedTuple):
    kind: int
    start: int
    size: int
    link: int  # of a table of symbols: the index of the section that holds their names


class Module(NamedTuple):
    is_static: bool
    imports: set[bytes]
    defines: set[bytes]


def path_of(command: Sequence[str]) -> Path:
    return Path(shutil.which(command[0]) or command[0]).absolute()


def is_native(command: Sequence[str]) -> bool:
    """Whether the command is a compiled game: one that uses C's generators, or that can start no other program."""
    if program_name(command) in _WRAPPERS or any(map(_PYTHON.fullmatch, command)):
        return False
    path = path_of(command)
    with suppress(OSError, ValueError, IndexError, struct.error), path.open("rb") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if data[:4].startswith(_OTHER_FORMATS):
                # Such a game cannot be traced, and is recognised only so that `Native` can say so.
                return data.find(b"srand\0") >= 0
            if data[:4] != ELF:
                return False
            program = read_module(path)
            if program.is_static:
                return bool(program.defines & _GENERATORS) or data.find(_RANDOM_TABLE) >= 0
        modules = [program, *map(read_module, _libraries(path))]
        if any(b"Py_Initialize" in module.defines for module in modules):
            return False
        imports = {name for module in modules for name in module.imports}
        draws = imports & _GENERATORS or program.imports & {b"arc4random", b"arc4random_uniform"}
        # One that can start nothing is no wrapper, and is better told why its draws are not seen.
        return bool(draws) or not any(map(_STARTERS.fullmatch, imports))
    return False


def _libraries(path: Path) -> list[Path]:
    with suppress(OSError, subprocess.TimeoutExpired):
        listed = subprocess.run(["ldd", path], stdin=subprocess.DEVNULL, capture_output=True, timeout=20).stdout
        return [Path(os.fsdecode(each)) for each in re.findall(rb"=> (.+) \(0x", listed)]
    return []


def read_module(path: Path) -> Module:
    """The symbols of an ELF file: its dynamic ones, or all of them if it has none."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        order = "<" if data[5] == 1 else ">"  # EI_DATA
        header, section, symbol = (order + each for each in (_FORMATS_64 if data[4] == 2 else _FORMATS_32))  # EI_CLASS
        segments_at, sections_at, segment_size, segments, section_size, count = struct.unpack_from(header, data)
        kinds = [struct.unpack_from(order + "I", data, segments_at + at * segment_size)[0] for at in range(segments)]
        sections = [
            _Section(*struct.unpack_from(section, data, sections_at + at * section_size)) for at in range(count)
        ]
        module = Module(is_static=_INTERPRETER not in kinds, imports=set(), defines=set())
        wanted = _DYNAMIC_SYMBOLS if any(each.kind == _DYNAMIC_SYMBOLS for each in sections) else _SYMBOLS
        for table in (each for each in sections if each.kind == wanted):
            for name_offset, home in struct.iter_unpack(symbol, data[table.start : table.start + table.size]):
                at = sections[table.link].start + name_offset
                name = data[at : data.find(b"\0", at)]
                if home:  # the section that defines it, which is 0 for an import
                    module.defines.add(name)
                else:
                    module.imports.add(name)
        return module
