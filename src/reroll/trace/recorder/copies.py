"""Under `reroll check`, where the system has no overlays: the run's own copy of each file or folder that it changes.

This is copy-on-write, done by wrapping every function that takes a path. A path is *taken* when it is first changed: it
is copied and listed, and from then on the path, and all below it, means the copy. The list is a file, since the run's
child processes must see the same copies. A change that cannot be redirected is an *escape*, and stops the run.

The copy of `/game/save.txt` is `1a2b3c4d-save.txt` in the run's folder, where the digits are a digest of `/game`. A
deleted file stays listed, and has no copy. After `install`, this module's own calls of `os` and `open` are redirected
too, so code that must see the true disk uses the `_real_` functions.
"""

from __future__ import annotations

import builtins
import io
import os
import re
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from hashlib import sha256
from types import ModuleType
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from . import hooks, variants

_FOLDER = os.environ["REROLL_COPIES"]
_LIST = os.path.join(_FOLDER, "list")
_NOT_THE_USERS = (os.path.dirname(_FOLDER) + os.sep, "/dev/", "/proc/", "/sys/", "\\\\.\\")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_SQLITE_JOURNALS = ("-wal", "-shm", "-journal")
_OPENER_INDEX = 6  # of `opener`, among the arguments of `open` that follow the file
_real_open, _real_stat, _real_scandir = io.open, os.stat, os.scandir

_Path = TypeVar("_Path")  # what the program gave as a path, which may be a descriptor or anything else

_taken: dict[str, str] = {}  # the path of each copy, by the original's path in normal case
_listed_bytes = 0  # the size of the list when it was last read
_lock = threading.RLock()


def _users_path(path: object) -> str | None:
    """Return the absolute path, or None for what is no file of the user's, such as a descriptor or a device."""
    if not isinstance(path, (str, bytes, os.PathLike)) or not os.fspath(path):
        return None
    full = os.path.abspath(os.fsdecode(path))
    return None if full.startswith(_NOT_THE_USERS) else full


def _read_list() -> None:
    """Bring `_taken` up to date with the copies that any process of the run has made."""
    global _listed_bytes
    size = _real_stat(_LIST).st_size
    if size != _listed_bytes:  # The list only grows.
        with _real_open(_LIST, "rb") as file:
            for line in os.fsdecode(file.read()).splitlines():
                name, _, path = line.partition("\t")
                _taken[os.path.normcase(path)] = os.path.join(_FOLDER, name)
        _listed_bytes = size


def _copy_of(full: str) -> str | None:
    """Return where an absolute path now leads, if it or a folder above it has been taken."""
    _read_list()
    # Try "/a", then "/a/b", and so on: a folder's copy goes before any older copy of a file in that folder.
    ends = [at for at, character in enumerate(full + os.sep) if character == os.sep] if _taken else []
    for end in ends:
        if copy := _taken.get(os.path.normcase(full[:end])):
            return copy + full[end:]
    return None


def _for_reading(path: _Path) -> _Path | str:
    """Return the path's copy if it has one, and otherwise the path."""
    full = _users_path(path)
    return (full and _copy_of(full)) or path


def _for_writing(path: _Path) -> _Path | str:
    """Return the path's copy, which is made and listed if this is the first change."""
    if (full := _users_path(path)) is None:
        return path
    with _lock:
        if copy := _copy_of(full):
            return copy
        parent, name = os.path.split(full)
        if name and not os.path.exists(parent):
            return os.path.join(_for_writing(parent), name)
        # A database's journal is found by its name, so a copy's name must end as the original's does.
        copy = os.path.join(_FOLDER, f"{sha256(os.fsencode(os.path.normcase(parent))).hexdigest()[:8]}-{name}")
        if os.path.isdir(full):
            shutil.copytree(full, copy)  # it reads through these hooks, and so gets the run's own files
        elif os.path.isfile(full):
            shutil.copy2(full, copy)
        elif os.path.exists(full):  # a pipe or a device
            return path
        with _real_open(_LIST, "ab") as file:
            file.write(os.fsencode(f"{os.path.basename(copy)}\t{full}\n"))
        return copy


def _for_making(path: str) -> str:
    """Redirect the path of a new folder. A folder that exists is not copied, since `mkdir` will only fail."""
    return _for_reading(path) if os.path.exists(path) else _for_writing(path)


def _redirect(owner: ModuleType, name: str, **parameters: Callable[[Any], object]) -> None:
    """Wrap the function `owner.NAME`, if there is one, so that its first arguments are translated.

    The keywords name those parameters, in order, and give the function that translates each.
    """
    if not hasattr(owner, name):
        return
    real = getattr(owner, name)

    def redirected(*given: object, **keywords: object) -> object:
        if any(key.endswith("dir_fd") and value is not None for key, value in keywords.items()):
            _escape(f"call {name} with dir_fd")
            return real(*given, **keywords)
        first = [translate(path) for translate, path in zip(parameters.values(), given)]
        keywords.update({key: translate(keywords[key]) for key, translate in parameters.items() if key in keywords})
        return real(*first, *given[len(first) :], **keywords)

    variants.replace(owner, name, redirected)


class _Entry:
    """What `os.scandir` gives for a copy: the name that the program knows, and the copy's kind and size."""

    def __init__(self, folder: str, name: str, copy: os.DirEntry[str]) -> None:
        self.name, self.path, self._copy = name, os.path.join(folder, name), copy

    def __fspath__(self) -> str:
        return self.path

    def __getattr__(self, name: str) -> object:
        return getattr(self._copy, name)


class _Entries:
    """Stands in for `os.scandir`. It lists a folder as the run sees it, with each copy in its original's place."""

    def __init__(self, path: str | None = None) -> None:
        folder = "." if path is None else path
        full = _users_path(folder)
        with _real_scandir(_for_reading(folder)) as found:
            listed = list(found)
        entries: list[os.DirEntry[str] | _Entry] = [*listed]
        if full and _copy_of(full):
            entries = [_Entry(os.fsdecode(folder), each.name, each) for each in listed]
        elif full and _taken:
            entries = [each for each in entries if not _copy_of(os.path.join(full, os.fsdecode(each.name)))]
            own = {copy for path, copy in _taken.items() if os.path.dirname(path) == os.path.normcase(full)}
            with _real_scandir(_FOLDER) as found:
                copies = sorted((each for each in found if each.path in own), key=os.fspath)
            entries += [_Entry(os.fsdecode(folder), each.name.partition("-")[2], each) for each in copies]
        self._entries = iter(entries)

    def __iter__(self) -> Iterator[os.DirEntry[str] | _Entry]:
        return self

    def __next__(self) -> os.DirEntry[str] | _Entry:
        return next(self._entries)

    def close(self, *_: object) -> None:
        pass

    __enter__, __exit__ = __iter__, close


def _escape(what: str) -> None:
    """Stop the run before it does what may change the user's files, unless the user allows that."""
    if "REROLL_GUARD" in os.environ:
        variants.report("escape", " ".join(what.split()))
        os._exit(1)


def _guard_commands(module: ModuleType) -> None:
    """Treat a command that the game's own code starts as an escape, unless it is Python, which has these hooks too.

    Libraries may run commands, since they do so to learn about the system.
    """
    real = module.Popen.__init__

    def start(self: object, args: Any, *given: object, **keywords: object) -> None:
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__", "").startswith(("subprocess", "asyncio", "os")):
            frame = frame.f_back
        program = os.fsdecode(args if isinstance(args, (str, bytes, os.PathLike)) else next(iter(args), ""))
        is_python = re.fullmatch(r"(python|pypy)[\d.]*w?(\.exe)?", os.path.basename(program), re.IGNORECASE)
        if variants.owner_of(frame.f_code.co_filename) == variants.OWN and not is_python:
            _escape(f"run {program}")
        real(self, args, *given, **keywords)

    module.Popen.__init__ = start


def _guard_shell_command(command: str | bytes) -> str | bytes:
    if os.fsdecode(command).strip() not in ("", "cls", "clear"):
        _escape(f"run {os.fsdecode(command)}")
    return command


def _guard_link(path: str | bytes) -> str | bytes:
    _escape(f"make a link to {os.fsdecode(path)}")
    return path


def _for_database(name: str | bytes) -> str | bytes:
    """Redirect the name of an SQLite database, which may be a `file:` URI, and copy its journals with it."""
    if (text := os.fsdecode(name)) in ("", ":memory:") or "mode=memory" in text or "file::memory:" in text:
        return name
    # The groups are the path and the query. Windows has a slash before the drive letter.
    uri = re.fullmatch(r"file:(?://(?:localhost)?)?(?:/(?=[A-Za-z]:))?([^?]*)(.*)", text)
    path = unquote(uri[1]) if uri else text
    for suffix in _SQLITE_JOURNALS:
        if os.path.exists(path + suffix):
            _for_writing(path + suffix)
    return f"file:{quote(_for_writing(path))}{uri[2]}" if uri else _for_writing(path)


def _hook_sqlite(module: ModuleType) -> None:
    def authorize(action: int, name: str | None, *_: object) -> int:
        if action == module.SQLITE_ATTACH and name not in ("", ":memory:"):  # VACUUM INTO attaches too
            _escape(f"attach the database {name or ''}")
        return int(module.SQLITE_OK)

    def connect(*given: object, **keywords: object) -> object:
        connection = redirected(*given, **keywords)
        connection.set_authorizer(authorize)
        return connection

    _redirect(module, "connect", database=_for_database)
    redirected = module.connect
    variants.replace(module, "connect", connect)
    module.dbapi2.connect = module.connect


def _for_ndbm(name: str | bytes) -> str | bytes:
    """Redirect the name of an ndbm database, which is kept in files with these suffixes."""
    for suffix in (".db", ".dir", ".pag"):
        _for_writing(os.fsdecode(name) + suffix)
    return _for_writing(name)


def _hook_pygame(module: ModuleType) -> None:
    _redirect(module.image, "save", surface=lambda surface: surface, file=_for_writing)
    _redirect(module.image, "load", file=_for_reading)


def _hook_tempfile(module: ModuleType) -> None:
    """Make temporary folders among the copies.

    They must really exist, since sockets and compiled libraries use them.
    """
    real = module.mkdtemp
    vars(module)["mkdtemp"] = lambda suffix=None, prefix=None, dir=None: real(suffix, prefix, dir or _FOLDER)


def install() -> None:
    """Redirect every function of the standard library, and of pygame, that reads or changes a file."""
    _real_open(_LIST, "ab").close()
    real_os_open = os.open

    def os_open(path: str, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
        if dir_fd is None:
            return real_os_open(_for_writing(path) if flags & _WRITING else _for_reading(path), flags, mode)
        if flags & _WRITING:
            _escape("call open with dir_fd")
        return real_os_open(path, flags, mode, dir_fd=dir_fd)

    def open_file(file: str | int, *given: Any, **keywords: Any) -> object:
        has_opener = len(given) > _OPENER_INDEX or keywords.get("opener")
        if not has_opener:  # Redirecting in an opener lets the file object keep the name that the program gave.
            keywords["opener"] = lambda path, flags: os_open(path, flags, 0o666)
        return _real_open(file, *given, **keywords)

    def listdir(path: str | None = None) -> list[str]:
        return [each.name for each in _Entries(path)]

    variants.replace(os, "open", os_open)
    variants.replace(io, "open", open_file)
    builtins.open = io.open
    variants.replace(os, "scandir", _Entries)
    variants.replace(os, "listdir", listdir)
    for name in ("stat", "lstat", "access", "readlink", "chdir", "listxattr", "getxattr"):
        _redirect(os, name, path=_for_reading)
    for name in ("remove", "unlink", "rmdir", "truncate", "chmod", "chown", "utime", "mkfifo", "setxattr"):
        _redirect(os, name, path=_for_writing)
    for name in ("rename", "replace", "link"):
        _redirect(os, name, src=_for_writing, dst=_for_writing)
    _redirect(os, "mkdir", path=_for_making)
    _redirect(os, "symlink", src=_guard_link)
    _redirect(os, "system", command=_guard_shell_command)
    # On Windows, newer Pythons do these in C, without the functions above.
    if sys.platform == "win32":
        for name in ("exists", "lexists", "isfile", "isdir"):
            _redirect(os.path, name, path=_for_reading)
        _redirect(sys.modules["_winapi"], "CopyFile2", existing_file_name=_for_reading, new_file_name=_for_writing)
    # shutil has chosen to delete trees through descriptors, which have no path to follow.
    vars(shutil).update(_use_fd_functions=False, _rmtree_impl=vars(shutil)["_rmtree_unsafe"])
    for name, hook in {
        "sqlite3": _hook_sqlite,
        "dbm.gnu": lambda module: _redirect(module, "open", filename=_for_writing),
        "dbm.ndbm": lambda module: _redirect(module, "open", filename=_for_ndbm),
        "pygame": _hook_pygame,
        "tempfile": _hook_tempfile,
        "subprocess": _guard_commands,
    }.items():
        hooks.first_on_import(name, hook)
