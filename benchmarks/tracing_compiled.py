"""What tracing adds to a draw in C and in C#, in processor time. It needs Linux, cc and Mono."""

import os
import resource
import subprocess
import tempfile
from pathlib import Path

from reroll.trace.launch import prepared, start
from reroll.trace.runtimes.base import Settings
from reroll.trace.runtimes.csharp import tracer

DRAWS = 300_000
C = """
#include <stdlib.h>
static void descend(int depth, int count) {
    if (depth) descend(depth - 1, count);
    else for (int i = 0; i < count; i++) %s;
}
int main(int argc, char **argv) { descend(4, atoi(argv[1])); }
"""
CSHARP = """
class Game {
    static void Main(string[] arguments) {
        var dice = new Reroll.Random(1);
        for (int i = int.Parse(arguments[0]); i > 0; i--) dice.Next(1, 7);
    }
}
"""


def seconds_used():
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def seconds(runtime, count, depth):
    """The best of three runs, with the work that Reroll does on the trace afterwards. At depth 0 it is not traced."""
    runtime.command[-1] = str(count)
    settings, times = Settings(runtime.folder / "game.trace", depth), []
    for _ in range(3):
        began = seconds_used()
        (start(runtime, settings) if depth else subprocess.Popen(runtime.command)).wait()
        runtime.finish(settings)
        times.append(seconds_used() - began)
        settings.trace.unlink(missing_ok=True)
    return min(times)


def measure(label, command, depths):
    with prepared([*command, "0"]) as runtime:
        for depth in depths:
            cost = (seconds(runtime, DRAWS, depth) - seconds(runtime, 1, depth)) / DRAWS
            print(f"{label:<16}{f'--depth {depth}' if depth else 'untraced':<12}{cost * 1e6:6.2f} µs")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for call, depths in (("rand()", (0, 1, 20)), ("drand48()", (1,))):
            Path("game.c").write_text(C % call)
            subprocess.run(["cc", "-g", "game.c", "-o", "game"], check=True)
            measure(f"C {call}", ["./game"], depths)
        Path("Game.cs").write_text(CSHARP)
        Path("Reroll.cs").write_text(tracer())
        subprocess.run(["mcs", "-optimize", "-out:game.exe", "Game.cs", "Reroll.cs"], check=True)
        measure("C# Next(1, 7)", ["mono", "game.exe"], (0, 1))
