"""The options that say what to search, which `search` and `explain` share.

To add an option that says where to search: declare its type here, give `WhereOptions` a field and read it in `_where`,
list what it goes with in `_NEEDS`, and pass it on in both `search` and `explain`.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

import typer

from reroll.cli import options
from reroll.cli.options import option
from reroll.cli.output import users_code
from reroll.errors import RerollError

if TYPE_CHECKING:
    from reroll.search.domain import Where
    from reroll.wishes import Kit


EngineOrKit = Annotated[
    str, typer.Argument(metavar="ENGINE|KIT", help="A name from `reroll engines` or `reroll kits`, or a Python file.")
]
Wanted = Annotated[
    str | None,
    typer.Argument(metavar="[FILTER]", help="A Python file with keep(rng), a rolls file, or a file of wishes."),
]
Want = Annotated[list[str] | None, option("WISH", "A kit's wish, or a line of rolls. All must hold; repeatable.")]
Seeds = Annotated[str | None, option("A..B", "The seeds to search. The default is all that give different streams.")]
SeedsLike = Annotated[str | None, option("PATTERN", 'Search text seeds like "AB????", where ? is any character.')]
Alphabet = Annotated[str | None, option("TEXT", "The characters that a ? can be. [default: the kit's, or A-Z0-9]")]
Step = Annotated[str | None, option("N", "With --seeds or --grid: try only every Nth seed or coordinate.")]
Shortest = Annotated[int | None, option("N", "With --seeds-like: also try shorter seeds, down to N characters.")]
Start = Annotated[str | None, option("TEXT", "With --seeds-like: begin at this seed.")]
Grid = Annotated[str | None, option("X0..X1,Z0..Z1", "Search these coordinates, with keep(rng, x, z).")]
Method = Annotated[str, option("auto|sweep|solve", "Try every seed (sweep), use algebra (solve), or pick the faster.")]
Draws = Annotated[str | None, option("A..B", "Search these positions in one stream, instead of seeds.")]
Seed = Annotated[str | None, option("N", "With --draws: count from this seed. With --grid: the seed of rng.")]
State = Annotated[str | None, option("S", "With --draws: count from this state.")]
PerFrame = Annotated[int | None, option("N", "With --draws: the game draws N times a frame.")]
Window = Annotated[int | None, option("N", "With --draws: the filter must hold on N frames in a row.")]
Fps = Annotated[float | None, option("N", "With --draws: the frames a second, to give each hit's time too.")]
Among = Annotated[str | None, option("FILE", "Search only the hits in this file, from an earlier search.")]
Top = Annotated[int | None, option("K", "List the K best by the filter's score(rng).")]


# For each option, the options of which at least one must be given with it.
_NEEDS = {
    "step": ("seeds", "grid"),
    **dict.fromkeys(("alphabet", "shortest", "start"), ("seeds_like",)),
    "seed": ("draws", "grid"),
    **dict.fromkeys(("state", "per_frame", "window", "fps"), ("draws",)),
}
_EXAMPLES = {"seeds": "0..9999", "seeds_like": '"AB????"', "draws": "0..9999"}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def engine_or_kit(name: str) -> "str | Kit":
    """Load the kit if the name is a kit's. An engine's name is returned as it is."""
    from reroll.games import registry

    with users_code():
        return registry.kit(name) if registry.is_kit(name) else name


@dataclass(frozen=True, kw_only=True)
class WhereOptions:
    """The options that say which seeds, positions or points to search, as they were typed."""

    seeds: str | None
    step: str | None
    seeds_like: str | None
    alphabet: str | None
    shortest: int | None
    start: str | None
    grid: str | None
    draws: str | None
    seed: str | None
    state: str | None
    per_frame: int | None
    window: int | None
    fps: float | None

    def read(self, subject: "str | Kit") -> "Where":
        """Return what to search, or None for all the seeds of the engine or the kit."""
        completed = self._with_defaults_of(subject)
        completed._check_combination()
        return completed._where()

    def _count_given(self, *names: str) -> int:
        return sum(getattr(self, name) is not None for name in names)

    def _with_defaults_of(self, subject: "str | Kit") -> "WhereOptions":
        """If any option for text seeds is given, a kit's own pattern and alphabet fill in for the missing ones."""
        from reroll.wishes import Text

        if isinstance(subject, str) or not isinstance(subject.seeds, Text):
            return self
        if not self._count_given("seeds_like", "alphabet", "shortest", "start"):
            return self
        pattern = subject.seeds.default_pattern if self.seeds_like is None else self.seeds_like
        alphabet = subject.seeds.alphabet if self.alphabet is None else self.alphabet
        return replace(self, seeds_like=pattern, alphabet=alphabet)

    def _check_combination(self) -> None:
        if self._count_given("seeds", "seeds_like", "draws", "grid") > 1:
            raise RerollError("Give only one of --seeds, --seeds-like, --draws and --grid.")
        for name, partners in _NEEDS.items():
            if self._count_given(name) and not self._count_given(*partners):
                needed = " or ".join(map(_flag, partners))
                example = f"{_flag(partners[0])} {_EXAMPLES[partners[0]]}"
                cure = " To search seeds, give --seeds." if name == "seed" else ""
                raise RerollError(f"{_flag(name)} goes with {needed}, as in {example}.{cure}")

    def _where(self) -> "Where":
        from reroll import search

        seed = None if self.seed is None else options.seed(self.seed)
        step = 1 if self.step is None else options.integer(self.step, "--step")
        if step < 1:
            raise RerollError("--step must be at least 1.")
        if positions := options.span(self.draws, "--draws"):
            per_frame = 1 if self.per_frame is None else self.per_frame
            window = 1 if self.window is None else self.window
            return search.Draws(positions, seed, self.state, per_frame, window, self.fps)
        if self.grid is not None:
            sides = [options.span(side, "Each side of --grid") for side in self.grid.replace(",", " ").split()]
            if len(sides) != 2 or not (sides[0] and sides[1]):
                raise RerollError("--grid takes two ranges, as in --grid=-100..100,-100..100.")
            return search.Grid(sides[0][::step], sides[1][::step], seed)
        if self.seeds_like is not None:
            alphabet = search.TextSeeds.alphabet if self.alphabet is None else self.alphabet
            return search.TextSeeds(self.seeds_like, alphabet, self.shortest, self.start)
        ranges = options.seed_ranges(self.seeds)
        return ranges[0][::step] if ranges else None
