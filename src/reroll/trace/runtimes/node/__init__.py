"""Node: `--require` in `NODE_OPTIONS` starts the tracer, for CommonJS and ES modules alike."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from reroll.trace.runtimes import scripts
from reroll.trace.runtimes.base import Launch, Runtime, Settings, Source, program_name

_TRACER = Path(__file__).with_name("tracer.cjs")
_ENTROPY = Source(
    "entropy",
    "unseeded",
    "Math.random or crypto decides the game, and neither can be seeded.",
    "Draw from the game's seeded generator instead, and number things with a counter.",
)


class Node(Runtime):
    sources = (_ENTROPY, scripts.CLOCK)
    unhooked = (
        "Node must heed NODE_OPTIONS, and the program call Math.random or crypto. "
        "If it has a generator of its own, name that function with --generator."
    )

    @staticmethod
    def recognises(command: Sequence[str]) -> bool:
        return program_name(command) in ("node", "nodejs")

    def launch(self, settings: Settings) -> Launch:
        options = f"--require {json.dumps(str(_TRACER), ensure_ascii=False)} {os.environ.get('NODE_OPTIONS', '')}"
        return Launch(self.command, {"NODE_OPTIONS": options.strip(), "REROLL_ROOT": scripts.root(self.command)})

    def finish(self, settings: Settings) -> None:
        scripts.check_generators(settings, "a global, an export or a top-level name, such as rand or RNG.next")
