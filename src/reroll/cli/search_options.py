"""The options that say what to search, which `search` and `explain` share."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from reroll.cli import options
from reroll.errors import RerollError

if TYPE_CHECKING:
    from reroll.search.domain import Where


def option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


Wanted = Annotated[str, typer.Argument(metavar="FILTER", help="A Python file with keep(rng), or a rolls file.")]
Seeds = Annotated[str | None, option("A..B", "The default is every different seed.")]
SeedsLike = Annotated[str | None, option("PATTERN", 'Seeds that are text, such as "AB????".')]
Alphabet = Annotated[str | None, option("TEXT", "What each ? can be. [default: A-Z0-9]")]
Draws = Annotated[str | None, option("A..B", "Search positions in one stream instead of seeds.")]
Seed = Annotated[str | None, option("N", "With --draws: count from this seed.")]
State = Annotated[str | None, option("S", "With --draws: count from this state.")]
PerFrame = Annotated[int | None, option("N", "With --draws: the game draws N times a frame.")]
Window = Annotated[int | None, option("N", "With --draws: N good frames in a row.")]
Fps = Annotated[float | None, option("N", "With --draws: answer in seconds too.")]
Among = Annotated[str | None, option("FILE", "Only the hits of an earlier search.")]
Top = Annotated[int | None, option("K", "The K best by score(rng).")]


def where(
    seeds: str | None,
    like: str | None,
    alphabet: str | None,
    draws: str | None,
    seed: str | None,
    state: str | None,
    per_frame: int | None,
    window: int | None,
    fps: float | None,
) -> "Where":
    from reroll import search

    if (seeds is not None) + (like is not None) + (draws is not None) > 1:
        raise RerollError("Give only one of --seeds, --seeds-like and --draws.")
    if alphabet is not None and like is None:
        raise RerollError('--alphabet goes with --seeds-like, as in --seeds-like "AB????".')
    if positions := options.span(draws, "--draws"):
        counts = (1 if number is None else number for number in (per_frame, window))
        start = None if seed is None else options.seed(seed)
        return search.Draws(positions, start, state, next(counts), next(counts), fps)
    of_stream = {"--seed": seed, "--state": state, "--per-frame": per_frame, "--window": window, "--fps": fps}
    if given := [flag for flag, value in of_stream.items() if value is not None]:
        raise RerollError(f"{given[0]} goes with --draws, as in --draws 0..9999. To search seeds, give --seeds.")
    if like is not None:
        return search.TextSeeds(like) if alphabet is None else search.TextSeeds(like, alphabet)
    return next(iter(options.seed_ranges(seeds) or ()), None)
