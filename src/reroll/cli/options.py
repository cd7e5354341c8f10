"""Options that several commands share, and the numbers and ranges in them."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from reroll.engines.numerals import integer as integer
from reroll.engines.numerals import seed_ranges as seed_ranges
from reroll.engines.numerals import span as span
from reroll.errors import RerollError, shorten

if TYPE_CHECKING:
    from reroll.engines import Engine


def option(metavar: str, text: str, *names: str) -> object:
    """Declare an option that takes a value. Without `names`, its flag comes from the parameter's name."""
    return typer.Option(*names, metavar=metavar, help=text)


EngineName = Annotated[str, typer.Argument(metavar="ENGINE", help="A name from `reroll engines`, or a Python file.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Threads = Annotated[
    int | None, typer.Option(min=1, max=1024, metavar="N", help="Use N threads. The default is one for each core.")
]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")]
Device = Annotated[str, option("cpu|cuda", "Run on the processor, or on an NVIDIA GPU.")]
Generator = Annotated[
    list[str] | None, option("NAME", "Also record this function, which is the game's own generator; repeatable.")
]
SourceOutput = Annotated[str | None, option("FILE", "Write the source code to this file.", "--output", "-o")]
IgnoreStream = Annotated[list[str] | None, option("NAME", "Leave out the stream of draws with this name; repeatable.")]
Seed = Annotated[str | None, option("N", "The engine's seed. The default is its first, which is usually 0.")]
Source = Annotated[str, option("E", "The engine to draw from: a name or a Python file.", "--engine")]
DEFAULT_SOURCE = "xorshift64star"
Picture = Annotated[str, option("PNG", "The picture to write.", "--output", "-o")]
ExtraPicture = Annotated[str | None, option("PNG", "Also draw the answer, in this picture file.", "--picture", "-o")]
Call = Annotated[str | None, option("C", 'The file lists only results, and this call made them: "irandom(5)".')]
Column = Annotated[str | None, option("NAME", "With --call: the column with the results, by heading or number.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A kit's setting, or a function's keyword parameter; repeatable."),
]


def settings(given: list[str] | None) -> dict[str, str]:
    """Read the values of --set into a dict. They stay text, since only their parameters know their types."""
    found: dict[str, str] = {}
    for each in given or ():
        name, equals, value = (part.strip() for part in each.partition("="))
        if not (name and equals):
            raise RerollError(f'--set takes NAME=VALUE, and not "{shorten(each)}".')
        if name in found:
            raise RerollError(f"--set gives `{shorten(name)}` twice.")
        is_quoted = len(value) > 1 and value[0] == value[-1] == "'"  # cmd passes single quotes on
        found[name] = value[1:-1] if is_quoted else value
    return found


def seed(text: str) -> int | float:
    """Read the value of --seed. Some engines take a real."""
    return float(text) if re.fullmatch(r"[-+]?[0-9]{0,30}\.[0-9]{1,30}", text.strip()) else integer(text, "--seed")


def generator(engine: str, seed_text: str | None) -> "Engine":
    """Make the generator that --engine and --seed ask for."""
    from reroll import procgen

    rng: Engine = procgen.generator(None if seed_text is None else seed(seed_text), engine)
    return rng
