"""The temporary copy of a project, with its scripts rewritten."""

import os
import re
import shutil
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from reroll.errors import RerollError
from reroll.options import option
from reroll.trace.runtimes.godot import hooks
from reroll.trace.runtimes.godot.rewriting import Rewriter, tokens

# The quoted source of a script that is built into a scene or a resource.
_BUILT_IN = re.compile(r'(?<=^script/source = ")(?:\\.|[^"\\])*', re.MULTILINE | re.DOTALL)
# Output must survive a kill, and a project that takes warnings as errors must not refuse the rewritten calls.
_OVERRIDES = """
[application]
run/flush_stdout_on_print=true
[debug]
gdscript/warnings/enable=false
"""
EXPORTED = "An exported Godot game cannot be traced, since its scripts are packed. Give --path and its project folder."


def copy_project(root: Path, copy: Path) -> None:
    if any(root.glob("*.csproj")):
        raise RerollError("This Godot project has C# scripts, whose draws cannot be hooked. Only GDScript is traced.")

    def left_out(folder: str, names: list[str]) -> list[str]:
        """Skip Git's folder, the copy's own folder, special files, and links that lead round in a circle."""
        paths = {name: Path(folder, name) for name in names}
        return [
            name
            for name, path in paths.items()
            if name == ".git"
            or path == copy.parent
            or not (path.is_file() or path.is_dir())
            or (path.is_symlink() and Path(folder).resolve().is_relative_to(path.resolve()))
        ]

    # Links are followed, so that nothing is ever written through one. The copies do not take on read-only modes.
    shutil.copytree(root, copy, ignore=left_out, copy_function=shutil.copyfile)
    for folder, _, _ in os.walk(copy):
        os.chmod(folder, 0o700)


def copy_script(root: Path, script: Path, copy: Path) -> None:
    """Make a project of a lone script and the files that it names.

    It may lie in any folder, so the rest is not copied.
    """
    copy.mkdir()
    (copy / "project.godot").touch()
    waiting = [script]
    while waiting:
        path = Path(os.path.abspath(waiting.pop()))
        with suppress(OSError, ValueError):  # most strings are not paths
            target = copy / path.relative_to(root)
            if path.is_file() and not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target)
                if path.suffix in (".gd", ".tscn", ".tres"):
                    names = [token.text.strip("\"'") for token in tokens(_read(path)) if token.kind == "string"]
                    waiting += [base / name.removeprefix("res://") for name in names for base in (root, path.parent)]


def save_folders(project: Path) -> list[str]:
    """Return the folders, within the user's data folder, that may be the project's `user://`."""
    settings = dict(re.findall(r'(?m)^config/(\w+) ?= ?"?(.*?)"?\r?$', _read(project / "project.godot")))
    if settings.get("use_custom_user_dir") == "true":
        return [settings.get("custom_user_dir_name") or settings.get("name") or "[unnamed project]"]
    return [f"{'godot' if sys.platform == 'linux' else 'Godot'}/app_userdata"]


def hook(copy: Path, version: int, generators: Collection[str]) -> list[hooks.Site]:
    """Rewrite the copy's scripts, and those that are built into its scenes.

    Returns the sites, in the tracer's order.
    """
    texts = {path: _read(path) for kind in ("gd", "tscn", "tres") for path in sorted(copy.rglob(f"*.{kind}"))}
    sources = [text for path, text in texts.items() if path.suffix == ".gd"]
    sources += [_unescaped(found) for text in texts.values() for found in _BUILT_IN.findall(text)]
    rewriter = Rewriter(version, sources, {name.rpartition(".")[2] for name in generators})
    if missing := set(rewriter.generators) - set(rewriter.functions):
        raise RerollError(f'No script of the project has a function "{min(missing)}". Check {option("generator")}.')
    for path, text in texts.items():
        file = path.relative_to(copy).as_posix()
        changed = rewriter.rewritten(text, file) if path.suffix == ".gd" else _rewritten_scene(rewriter, text, file)
        if changed != text:
            path.write_bytes(changed.encode(errors="surrogateescape"))
    hooks.install(copy, version)
    with (copy / "override.cfg").open("a") as overrides:
        overrides.write(_OVERRIDES)
    return rewriter.sites


def _rewritten_scene(rewriter: Rewriter, text: str, file: str) -> str:
    def rewritten(match: re.Match[str]) -> str:
        source = rewriter.rewritten(_unescaped(match[0]), file, text.count("\n", 0, match.start()) + 1)
        return re.sub(r'(["\\])', r"\\\1", source)

    return _BUILT_IN.sub(rewritten, text)


def _unescaped(text: str) -> str:
    return re.sub(r'\\(["\\nt])', lambda match: {"n": "\n", "t": "\t"}.get(match[1], match[1]), text)


def _read(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape") if path.is_file() else ""
