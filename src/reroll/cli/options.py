"""Options that several commands share, and the numbers and ranges in them."""

import re
from datetime import datetime
from typing import Annotated, Any

import typer

from reroll.engines.base import whole_number
from reroll.errors import RerollError, shorten

EngineName = Annotated[str, typer.Argument(metavar="ENGINE", help="A name from `reroll engines`, or a Python file.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Threads = Annotated[int | None, typer.Option(min=1, max=1024, metavar="N", help="The default is all cores.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")]
Device = Annotated[str, typer.Option(metavar="cpu|cuda", help="cuda is an NVIDIA GPU.")]
Generator = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Also record this function of the game's; repeatable.")
]
IgnoreStream = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Leave out this stream; repeatable.")]
Seed = Annotated[str | None, typer.Option(metavar="N", help="The default is the engine's first, usually 0.")]
Source = Annotated[str, typer.Option("--engine", metavar="E", help="A name or a Python file.")]
DEFAULT_SOURCE = "xorshift64star"
Picture = Annotated[str, typer.Option("--output", "-o", metavar="PNG", help="The picture to write.")]
Call = Annotated[str | None, typer.Option(metavar="C", help='The file is only results, of this call: "irandom(5)".')]
Column = Annotated[
    str | None, typer.Option(metavar="NAME", help="With --call: the table's column, by heading or number.")
]


def integer(text: str, option: str) -> int:
    """Parse a whole number. It also takes 1e18, 2**32 and 10^18, which are easier to type than their digits."""
    number = whole_number(text.strip())
    power = re.fullmatch(r"(-?)([0-9]{1,9})(\^|\*\*|[eE])([0-9]{1,2})", text.strip())
    if power:
        base, exponent = int(power[2]), int(power[4])
        number = (-1 if power[1] else 1) * (base * 10**exponent if power[3] in "eE" else base**exponent)
    if number is None:
        raise RerollError(f'{option} takes a whole number, such as 152, -3 or 0x1F, and not "{shorten(text)}".')
    return number


def seed(text: str) -> int | float:
    return float(text) if re.fullmatch(r"[-+]?[0-9]{0,30}\.[0-9]{1,30}", text.strip()) else integer(text, "--seed")


def generator(engine: str, text: str | None) -> Any:
    from reroll.procgen import generator

    return generator(None if text is None else seed(text), engine)


def span(text: str | None, option: str) -> range | None:
    """`A..B`, with both ends included, or a single number."""
    if text is None:
        return None
    first, dots, last = text.partition("..")
    try:
        start, end = integer(first, option), integer(last if dots else first, option)
    except RerollError:
        raise RerollError(
            f'{option} takes a range of whole numbers, such as 0..99999, and not "{shorten(text)}".'
        ) from None
    if start > end:
        raise RerollError(f"{option} {start}..{end} is empty. Put the lower end first.")
    return range(start, end + 1)


def seed_ranges(text: str | None) -> list[range] | None:
    """Parse ranges of seeds. A range of local dates and times gives one of seconds and one of milliseconds."""
    if text is None or not re.match(r"\s*\d{4}-\d", text):
        return [numbers] if (numbers := span(text, "--seeds")) else None
    ends = [end.strip() for end in text.split("..")]
    try:
        first, last = (int(datetime.fromisoformat(end).timestamp()) for end in (ends[0], ends[-1]))
    except (ValueError, OverflowError, OSError):
        raise RerollError("Dates in --seeds look like 2026-03-01..2026-03-02, or 2026-03-01T18:30.") from None
    # The end takes in all of its last day, hour, minute or second.
    time = re.sub(r"(Z|[-+].*)$", "", ends[-1][11:])
    last += (86_400, 3600, 60, 1)[len(time.split(":")) if time else 0]
    if len(ends) > 2 or first >= last:
        raise RerollError(f"--seeds {shorten(text)} is empty. Put the earlier date first.")
    return [range(first, last), range(first * 1000, last * 1000)]
