"""On Linux, a run sees every file system through an overlay of its own, which takes all that it writes.

The mounts are in a namespace that ends with the run, and they need no privileges. The run's folder holds:

    root/           where the overlays are mounted, and which becomes the run's `/`
    upper/NAME/     what the run wrote in the folder whose path is NAME, quoted
    work/NAME/      the kernel's own
"""

import ctypes
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from reroll.trace.isolation import Copy

_NEW_MOUNTS, _NEW_USER = 0x20000, 0x10000000  # flags of unshare(2)
_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE, _PRIVATE = 1, 32, 0x1000, 0x4000, 0x40000  # of mount(2)
_LOCKED_FLAGS = 2 | 4 | 8  # nosuid, nodev and noexec, which a remount must keep
_MOUNT_POINT_FIELD = 4  # of a line of /proc/self/mountinfo
_KERNEL_FOLDERS = (Path("/dev"), Path("/proc"), Path("/sys"))
_SHARED_MEMORY = Path("/dev/shm")  # it is in /dev, and holds ordinary files
MAX_COPIED_BYTES = 2**24  # a file that no overlay can cover is copied for each run, or past this size is read-only


class Overlays:
    def __init__(self, shared: Path, private: Sequence[Path]) -> None:
        """Runs write straight to `shared`, for their traces, except in its `private` folders."""
        self._shared, self._private = shared.resolve(), [each.resolve() for each in private]
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._mount_points = _mount_points()
        self._sockets = _sockets()
        self._here = Path.cwd()
        self._likely_places = [self._here, Path.home().resolve(), Path(tempfile.gettempdir()).resolve()]

    @classmethod
    def if_possible(cls, shared: Path, private: Sequence[Path]) -> "Overlays | None":
        """Return overlays if a trial of them works, and otherwise None.

        Containers and some distributions forbid namespaces, and some file systems cannot be covered.
        """
        if sys.platform != "linux":
            return None
        try:
            overlays = cls(shared, private)
            # The trial must find the folders writable that it found so outside.
            tests = [word for each in overlays._writable_places() for word in ("-w", str(each), "-a")]
            subprocess.run(["test", *tests, "-d", "/"], preexec_fn=lambda: overlays.enter(shared / "trial"), check=True)
        except (OSError, subprocess.SubprocessError):
            return None
        return overlays

    def _writable_places(self) -> list[Path]:
        return [each for each in self._likely_places if os.access(each, os.W_OK)]

    @staticmethod
    def copies(folder: Path) -> list[Copy]:
        """Return the user's folders, each with the folder that holds what the run in `folder` wrote there."""
        uppers = [Copy(Path(unquote(each.name, errors="surrogateescape")), each) for each in folder.glob("upper/*")]
        return [Copy(Path("/"), folder / "root"), *uppers]

    def enter(self, folder: Path) -> None:
        """Move this process into a root of overlays that write to `folder`.

        Call it in the run's process, before its program starts. It cannot be undone. A later mount hides an earlier
        one, so the order is: everything, then the shared folder, then the private folders and the sockets.
        """
        self._folder = folder.resolve()
        self._root = self._folder / "root"
        self._root.mkdir(parents=True)
        self._unshare()
        self._cover(Path("/"))
        if _SHARED_MEMORY.is_dir():
            with suppress(OSError):
                self._overlay(_SHARED_MEMORY)
        self._mount(self._shared, self._inside(self._shared), _BIND)
        for each in self._private:
            self._overlay(each)
        for each in self._sockets:  # such as the screen's, which an overlay would cut off
            with suppress(OSError):
                self._mount(each, self._inside(each), _BIND)
        os.chroot(self._root)
        os.chdir(self._here)

    def _unshare(self) -> None:
        """Enter a new mount namespace.

        Without privileges that needs a user namespace too, in which the ids stay the same.
        """
        user, group = os.geteuid(), os.getegid()
        self._is_privileged = self._libc.unshare(_NEW_MOUNTS) == 0
        if not self._is_privileged:
            _raise_if_failed(self._libc.unshare(_NEW_USER | _NEW_MOUNTS))
            Path("/proc/self/setgroups").write_bytes(b"deny")
            Path("/proc/self/uid_map").write_bytes(b"%d %d 1" % (user, user))
            Path("/proc/self/gid_map").write_bytes(b"%d %d 1" % (group, group))
        self._mount("none", Path("/"), _RECURSIVE | _PRIVATE)  # so that no mount is seen outside

    def _inside(self, path: Path) -> Path:
        """Return where the path is in the run's root, before the process has moved into that."""
        return self._root / path.relative_to("/")

    def _cover(self, path: Path) -> None:
        """Show a file or a folder in the run's root, so that nothing can be written through it."""
        if path in _KERNEL_FOLDERS:
            self._mount(path, self._inside(path), _BIND | _RECURSIVE)
            return
        if not os.path.isdir(path):
            self._cover_file(path)
            return
        beneath = [each for each in self._mount_points if path in each.parents]
        try:
            self._overlay(path)
        except OSError:
            # Without privileges, a folder with a mount beneath it cannot be covered as a whole.
            if beneath:
                self._cover_entries(path)
            else:
                self._show_read_only(path)
            return
        for each in beneath:
            if not any(parent in beneath for parent in each.parents) and os.access(each, os.R_OK):
                self._cover(each)

    def _cover_entries(self, path: Path) -> None:
        """Show a folder as a private one of the run's, and cover each of its entries separately."""
        stand_in = self._upper(path)
        if path != Path("/"):
            self._mount(stand_in, self._inside(path), _BIND)
        for entry in os.scandir(path):
            source = Path(entry.path)
            if entry.is_symlink():
                self._inside(source).symlink_to(source.readlink())
            elif os.access(source, os.R_OK):
                if entry.is_dir():
                    self._inside(source).mkdir(exist_ok=True)
                self._cover(source)

    def _cover_file(self, path: Path) -> None:
        """Show a single file: as a copy if it is writable and small, and otherwise read-only."""
        status, target = path.stat(), self._inside(path)
        if not target.exists():
            target.touch()
            os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))  # so that it does not look written
        if path.is_file() and os.access(path, os.W_OK) and status.st_size <= MAX_COPIED_BYTES:
            copy = self._upper(path.parent) / path.name
            shutil.copy2(path, copy)
            if not copy.samefile(target):
                self._mount(copy, target, _BIND)
        else:
            self._show_read_only(path)

    def _upper(self, path: Path) -> Path:
        upper = self._folder / "upper" / quote(os.fsencode(path), safe="")
        upper.mkdir(parents=True, exist_ok=True)
        return upper

    def _overlay(self, path: Path) -> None:
        """Mount an overlay of one folder in the run's root.

        The real folder is its lower layer, which is never written.
        """
        upper = self._upper(path)
        work = self._folder / "work" / upper.name
        work.mkdir(parents=True, exist_ok=True)
        upper.chmod(path.stat().st_mode | 0o700)
        # Options cannot hold every path, so they name descriptors. `volatile` spares a flush of the whole disk.
        layers = [os.open(each, os.O_PATH) for each in (path, upper, work)]
        lower_fd, upper_fd, work_fd = (f"/proc/self/fd/{each}" for each in layers)
        options = f"lowerdir={lower_fd},upperdir={upper_fd},workdir={work_fd},volatile,"
        try:
            if not self._is_privileged:
                self._make_way(path, upper)
            options += "redirect_dir=on" if self._is_privileged else "userxattr"
            self._mount("overlay", self._inside(path), 0, b"overlay", options.encode())
        except OSError:
            shutil.rmtree(upper)
            raise
        finally:
            for each in layers:
                os.close(each)

    def _make_way(self, path: Path, upper: Path) -> None:
        """Create the folders that lead to the likely places in the upper layer.

        Without privileges the kernel cannot copy another user's folder there, and so nothing below it could be written.
        """
        for place in self._likely_places:
            if path in place.parents:
                (upper / place.relative_to(path)).mkdir(parents=True, exist_ok=True)

    def _show_read_only(self, path: Path) -> None:
        self._mount(path, self._inside(path), _BIND)
        kept = os.statvfs(path).f_flag & _LOCKED_FLAGS
        self._mount("none", self._inside(path), _BIND | _REMOUNT | _READ_ONLY | kept)

    def _mount(self, source: str | Path, target: Path, flags: int, kind: bytes = b"", options: bytes = b"") -> None:
        arguments = os.fsencode(source), os.fsencode(target), kind, ctypes.c_ulong(flags), options
        _raise_if_failed(self._libc.mount(*arguments))


def _raise_if_failed(status: int) -> None:
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _mount_points() -> set[Path]:
    fields = (line.split()[_MOUNT_POINT_FIELD] for line in Path("/proc/self/mountinfo").read_bytes().splitlines())
    # A space or another odd byte is written as an octal escape, such as \040.
    return {Path(os.fsdecode(re.sub(rb"\\(\d{3})", lambda code: bytes([int(code[1], 8)]), each))) for each in fields}


def _sockets() -> set[Path]:
    return {Path(os.fsdecode(each)) for each in re.findall(rb"(?m) (/.*)$", Path("/proc/net/unix").read_bytes())}
