"""Node: `--require` in `NODE_OPTIONS` starts the tracer, for CommonJS and ES modules alike."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from reroll.trace.runtimes import scripts
from reroll.trace.runtimes.base import Launch, Runtime, Settings, Source, program_name

_TRACER = Path(__file__).with_name("start.cjs")
_ENTROPY = Source(
    "entropy",
    "unseeded",
    "Math.random or crypto decides the game, and neither can be seeded.",
    "Draw from the game's seeded generator instead, and number things with a counter.",
)
_UNHOOKED = (
    "Node must heed NODE_OPTIONS, and the program call Math.random or crypto. "
    "If it has a generator of its own, name that function with --generator."
)
_NODES, _PACKAGE_MANAGERS = ("node", "nodejs"), ("npm", "npx", "pnpm", "yarn")
# npm would write a log with the date in its name, and ask the network for a newer npm.
_QUIET_NPM = {"npm_config_logs_max": "0", "npm_config_update_notifier": "false"}
_MAX_LISTED_NAMES = 12  # they fill two lines of a terminal


class Node(Runtime):
    sources = (_ENTROPY, scripts.CLOCK)
    unhooked = _UNHOOKED

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        super().__init__(command, folder)
        self.sees_writes = program_name(command) in _NODES  # a package's script is run by a shell

    @staticmethod
    def recognises(command: Sequence[str]) -> bool:
        return program_name(command).removesuffix(".cmd") in _NODES + _PACKAGE_MANAGERS

    def launch(self, settings: Settings) -> Launch:
        options = f"--require {json.dumps(str(_TRACER), ensure_ascii=False)} {os.environ.get('NODE_OPTIONS', '')}"
        environment = {
            "NODE_OPTIONS": options.strip(),
            "REROLL_ROOT": scripts.root(self.command),
            "REROLL_CANDIDATES": str(self._candidates(settings)),
        }
        return Launch(self.command, environment | _QUIET_NPM)

    def finish(self, settings: Settings) -> None:
        path = self._candidates(settings)
        names = list(dict.fromkeys(path.read_text("utf-8", "replace").split())) if path.exists() else []
        hint = f" These could be meant: {', '.join(names[:_MAX_LISTED_NAMES])}." if names else ""
        self.unhooked = _UNHOOKED + hint
        scripts.check_generators(
            settings, "a global, an export or a top-level name, such as rand or RNG.next", hint=hint
        )

    def _candidates(self, settings: Settings) -> Path:
        """Where the tracer lists the names that --generator could take. A run of a check writes only to its folder."""
        return (self.folder if settings.variants is None else settings.trace.parent) / "candidates"
