"""The runtimes that can be traced, a folder each."""

from collections.abc import Sequence
from pathlib import Path

from reroll.trace.runtimes.base import Runtime
from reroll.trace.runtimes.csharp import CSharp
from reroll.trace.runtimes.godot import Godot
from reroll.trace.runtimes.lua import Love, Lua
from reroll.trace.runtimes.native import Native
from reroll.trace.runtimes.node import Node
from reroll.trace.runtimes.python import Python

# The first that recognises a command gets it, so Native goes last. Python takes the rest, since a script may start it.
_RUNTIMES: tuple[type[Runtime], ...] = (Godot, Lua, Love, Node, Python, CSharp, Native)


def runtime_for(command: Sequence[str], folder: Path) -> Runtime:
    return next((each for each in _RUNTIMES if each.recognises(command)), Python)(command, folder)
