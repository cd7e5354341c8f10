"""The list of commands that `reroll --help` prints, grouped by what people come to do."""

from typing import Any

from typer.core import TyperGroup

JOBS = {
    "Reproduce a generator": {
        "engines": "List the engines, or find a game's",
        "roll": "Make calls on a generator",
        "distance": "Count the draws from one state to another",
        "port": "Write an engine in another language",
    },
    "Find a seed": {
        "search": "Find the seeds or positions that give what you want",
        "kits": "List the games that take wishes, and their conditions",
        "show": "Say what one seed gives in a game",
        "explain": "Say how a search would run its filter",
    },
    "Manipulate a game": {
        "crack": "Find the state from the rolls that a game showed",
        "route": "Find the actions that reach a goal in the fewest frames",
    },
    "Find a desync": {
        "check": "Name the line that makes a program's runs differ",
        "trace": "Record a program's draws, or print a trace",
        "diff": "Find where two traces part, and why",
        "gml": "Print the tracer for GameMaker",
        "csharp": "Print the tracer for Unity and other C#",
        "c": "Print the tracer for a generator in C or C++",
    },
    "Judge chance": {
        "audit": "Say whether a log of rolls is fair",
        "odds": "Work out the odds of dice or of a function",
        "duel": "Play rock-paper-scissors against a predictor",
        "key": "Make a key from such a game",
    },
    "Make things from seeds": {
        "sample": "Print values of a distribution",
        "plot": "Draw a distribution, or an engine's draws, as points",
        "dither": "Take a picture or a sound down to fewer bits",
        "sprites": "Make sprites",
        "paint": "Store a picture as seeded random walks",
    },
    "Work in a browser": {"ui": "Open the workbench"},
}
NAME_WIDTH = max(len(name) for commands in JOBS.values() for name in commands)


class CommandsByJob(TyperGroup):
    def format_commands(self, ctx: object, formatter: Any) -> None:  # Typer does not export the formatter's class
        for job, commands in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(NAME_WIDTH), summary) for name, summary in commands.items()])
