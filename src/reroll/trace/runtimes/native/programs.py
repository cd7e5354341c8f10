"""Telling a native game from a tool that goes on to start Python."""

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
_STARTERS = re.compile(rb"f?exec[lv]p?e?|posix_spawnp?|system|popen|dlopen")
# Some of these draw for their own ends, such as a shell's $RANDOM.
_WRAPPERS = frozenset(
    """sh bash dash zsh ksh mksh csh tcsh fish busybox env sudo make just uv uvx poetry pdm hatch pipenv pixi rye tox
    nox conda mamba micromamba pytest xargs timeout perl gdb strace cmd powershell pwsh""".split()
)
_PYTHON = re.compile(r"(.*[\\/])?((python|pypy)[\d.]*(\.exe)?|pytest|.*\.py)")
_RANDOM_TABLE = struct.pack("<2i", -1726662223, 379960547)  # how glibc's first state begins, even if it is stripped
_SYMBOLS, _DYNAMIC_SYMBOLS, _INTERPRETER = 2, 11, 3


class Module(NamedTuple):
    is_static: bool
    imports: set[bytes]
    defines: set[bytes]


def path_of(command: Sequence[str]) -> Path:
    return Path(shutil.which(command[0]) or command[0]).absolute()


def is_native(command: Sequence[str]) -> bool:
    if program_name(command) in _WRAPPERS or any(map(_PYTHON.fullmatch, command)):
        return False
    path = path_of(command)
    with suppress(OSError, ValueError, IndexError, struct.error), path.open("rb") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if data[:4].startswith(_OTHER_FORMATS):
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
        order, is_wide = "<" if data[5] == 1 else ">", data[4] == 2
        header, section, symbol = ("32xQQ6xHHHH", "4xI16xQQI", "I2xH16x")
        if not is_wide:
            header, section, symbol = ("28xII6xHHHH", "4xI8xIII", "I10xH")
        parts_at, sections_at, part_size, parts, section_size, count = struct.unpack_from(order + header, data)
        kinds = [struct.unpack_from(order + "I", data, parts_at + at * part_size)[0] for at in range(parts)]
        sections = [struct.unpack_from(order + section, data, sections_at + at * section_size) for at in range(count)]
        module = Module(_INTERPRETER not in kinds, set(), set())
        is_dynamic = any(each[0] == _DYNAMIC_SYMBOLS for each in sections)
        for kind, start, size, link in sections:
            if kind == (_DYNAMIC_SYMBOLS if is_dynamic else _SYMBOLS):
                for name, place in struct.iter_unpack(order + symbol, data[start : start + size]):
                    at = sections[link][1] + name
                    (module.defines if place else module.imports).add(data[at : data.find(b"\0", at)])
        return module
