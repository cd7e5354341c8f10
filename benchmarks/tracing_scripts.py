"""What tracing adds to a draw in Lua, LÖVE and Node."""

import resource
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from reroll.trace.launch import record

DRAWS, REPEATS = 100_000, 3
LUA = "local function play() for _ = 1, %d do local _ = %s(6) end end play() os.exit(0)"
CONF = "function love.conf(t) for name in pairs(t.modules) do t.modules[name] = name == 'math' end end"
NODE = "function play() { for (let turn = 0; turn < %d; turn++) Math.random(); } play();"


def command(runtime: str, folder: Path, draws: int) -> list[str]:
    if runtime == "node":
        (folder / "main.js").write_text(NODE % draws)
        return [runtime, str(folder / "main.js")]
    (folder / "conf.lua").write_text(CONF)
    (folder / "main.lua").write_text(LUA % (draws, "love.math.random" if runtime == "love" else "math.random"))
    return [runtime, str(folder if runtime == "love" else folder / "main.lua")]


def seconds(run: Callable[[], object]) -> float:
    """The processor time of the program, which a busy machine disturbs least."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def microseconds(runtime: str, folder: Path, depth: int | None) -> float:
    """For one draw, without the time to start."""
    best = []
    for draws in (1, 1 + DRAWS):
        words = command(runtime, folder, draws)
        run = partial(record, words, folder / "cost.trace", depth=depth) if depth else partial(subprocess.run, words)
        best.append(min(seconds(run) for _ in range(REPEATS)))
    return (best[1] - best[0]) / DRAWS * 1e6


if __name__ == "__main__":
    print("| Runtime | Untraced | Traced, with its site | With its whole stack |\n" + "| --- " * 4 + "|")
    for runtime in filter(shutil.which, ("lua5.1", "lua5.2", "lua5.3", "lua5.4", "luajit", "love", "node")):
        with tempfile.TemporaryDirectory() as name:
            costs = [f"{microseconds(runtime, Path(name), depth):.2f}" for depth in (None, 1, 20)]
        print(f"| {runtime} | {' | '.join(costs)} |", flush=True)
    print("\nMicroseconds of processor time a draw.")
