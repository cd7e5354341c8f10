"""What tracing adds to a draw in Godot: in the game, and afterwards to write the trace. Give Godot's command."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from reroll.trace import launch
from reroll.trace.runtimes.base import Settings

DRAWS = 200_000
SCRIPT = """extends SceneTree
func _init():
	var rng = RandomNumberGenerator.new()
	var items = ["axe", "bow", "club"]
	for _turn in range({count}):
		{call}
	quit()
"""


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(godot, call, count):
    """Processor time of a plain run, of a traced one, and of writing its trace."""
    Path("draws.gd").write_text(SCRIPT.format(count=count, call=call))
    command, settings = [*godot, "-s", "draws.gd"], Settings(Path("draws.trace").absolute(), 1)
    with launch.prepared(command) as runtime:
        before = children_seconds()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        between = children_seconds()
        launch.start(runtime, settings, stdout=subprocess.DEVNULL).wait()
        after, started = children_seconds(), time.process_time()
        runtime.finish(settings)
        return between - before, after - between, time.process_time() - started


def main(godot):
    calls = ["randi()", "randf()", "rng.randi_range(1, 6)", "rng.randf_range(0.5, 2.5)", "items.shuffle()"]
    if subprocess.run([godot[0], "--version"], capture_output=True).stdout.startswith(b"4"):
        calls.append("items.pick_random()")
    starting = seconds(godot, "randi()", 1)
    print("| Call | Untraced | Added in the game | Added afterwards |\n" + "| --- " * 4 + "|")
    for call in calls:
        costs = zip(seconds(godot, call, DRAWS), starting, strict=True)
        plain, traced, writing = ((cost - start) / DRAWS * 1e6 for cost, start in costs)
        print(f"| `{call}` | {plain:.1f} | {traced - plain:.1f} | {writing:.1f} |", flush=True)
    print("\nMicroseconds of processor time.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.chdir(name)
        main(sys.argv[1:] or ["godot3-server"])
