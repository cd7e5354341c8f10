"""What a search covers: seeds, text seeds, points or positions, either all of a range or an earlier search's hits.

`Where` is what the user asks for, and `among` the earlier hits that narrow it. `domains` turns those into a
`SearchDomain`, whose space numbers its points from 0:

    range or None    `_of_seeds`    a hit is a seed
    TextSeeds        `_of_texts`    a hit is a text
    Draws            `_of_draws`    a hit is a position in one stream
    Grid             `domains`      a hit is a point (x, z)

A new kind of `Where` must also be handled in `earlier_hits`, `SearchDomain.noun`, `identity.Identity._range`,
`api._result`, `request._in_kit` and `wording.noun_for`. Each of those takes an unknown kind for seeds, or refuses it.

A *seed class* is the seeds that give one stream. If the user names no seeds and the filter does not look at its seed,
one of each class is enough.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reroll import engines
from reroll.arithmetic import i64
from reroll.engines import Engine, EngineLike
from reroll.engines.catalogue.minecraft import MinecraftXoroshiro
from reroll.engines.no_engine import NoEngine
from reroll.errors import RerollError
from reroll.kinds import check_fields
from reroll.options import option
from reroll.search.storage.hit_lists import Hit, read_hits, read_points
from reroll.sweep import (
    MAX_STRIDE_DRAWS,
    Filter,
    Form,
    Grid,
    Numbers,
    Points,
    Seeding,
    Space,
    Stream,
    Texts,
    TextSeeds,
    Tier,
    in_a_row,
    size_of,
    stream,
)

MAX_WINDOW_DRAWS = 100_000  # each piece of a recorded stream must hold a whole window past its last position


@dataclass(frozen=True)
class Draws:
    """Positions in one stream, counted in draws from a seed or a state. Negative ones came before it."""

    positions: range
    seed: float | None = None
    state: str | int | None = None
    per_frame: int = 1  # draws a frame; only positions a whole number of frames from `now` can be reached
    window: int = 1  # the filter must hold on this many frames in a row
    fps: float | None = None

    def __post_init__(self) -> None:
        check_fields(self)
        check_range(self.positions, "draws")
        if (self.seed is None) == (self.state is None):
            raise RerollError(f"Say where the stream starts, with either {option('seed')} or {option('state')}.")
        if not 1 <= self.per_frame <= MAX_STRIDE_DRAWS:
            raise RerollError(f"{option('per-frame')} must be from 1 to {MAX_STRIDE_DRAWS:,}.")
        if not 0 < self.window * self.per_frame <= MAX_WINDOW_DRAWS:
            raise RerollError(f"{option('window')} must be at least 1 frame, and at most {MAX_WINDOW_DRAWS:,} draws.")
        if self.fps is not None and not 0 < self.fps < 1e9:  # which also refuses infinity and NaN
            raise RerollError(f"{option('fps')} must be above 0.")
        if max(-self.positions[0], self.positions[-1]) >= 2**62:
            raise RerollError(f"{option('draws')} must lie within 2^62 either way.")
        if not self.reachable:
            raise RerollError(
                f"No position in {option('draws')} falls on a frame, with {option('per-frame')} {self.per_frame}. "
                "Widen the range."
            )

    @property
    def now(self) -> int:
        """The position of frame 0: where the range begins, unless that is in the past."""
        return max(self.positions.start, 0)

    @property
    def reachable(self) -> range:
        """The positions that fall on a frame. With 4 draws a frame, those of -6..6 are -4, 0 and 4."""
        return self.positions[(self.now - self.positions.start) % self.per_frame :: self.per_frame]

    def frame_of(self, position: int) -> int:
        return (position - self.now) // self.per_frame


Where = range | TextSeeds | Draws | Grid | None


@dataclass(frozen=True)
class SearchDomain:
    """A space, with the filter for it and the user's name for each of its points."""

    space: Space
    keep: Filter
    hit: Callable[[int], Hit]  # what the user calls the point with this index
    is_classes: bool = False  # each seed stands for all those that give the same stream
    is_everything: bool = False  # the engine has no other stream
    tier: Tier = Tier.VECTOR  # the highest that may be used

    @property
    def noun(self) -> str:
        if isinstance(self.space, Points):
            return "points"
        return "positions" if isinstance(self.space, Stream | _Picked) else "seeds"


def check_range(numbers: range | None, name: str) -> None:
    if numbers is not None and not (isinstance(numbers, range) and numbers.step == 1 and numbers):
        raise RerollError(f"The {name} must be a range that is not empty, with a step of 1.")


def engine_and_form(which: EngineLike, where: Where) -> tuple[type[Engine], Form]:
    """The engine's class, where "none" is one too, and the arguments that a filter takes with it."""
    is_none = isinstance(which, str) and which.lower() == NoEngine.name
    if is_none and isinstance(where, Draws):
        raise RerollError(f"The engine none has no stream, so it takes no {option('draws')}.")
    return NoEngine if is_none else engines.engine_class(which), Form(not is_none, isinstance(where, Grid))


def earlier_hits(
    among: Sequence[Hit] | str | Path | None, where: Where, note: Callable[[str], None]
) -> Sequence[Hit] | None:
    """The hits that `among` gives, read from its file if it names one."""
    if not isinstance(among, str | Path):
        return among
    if isinstance(where, Grid):
        return read_points(among, note)
    texts = where if isinstance(where, TextSeeds) else None
    return read_hits(among, "draws" if isinstance(where, Draws) else "seeds", texts, note)


def domains(
    engine: type[Engine], keep: Filter, where: Where, among: Sequence[Any] | None, ranks: bool
) -> Iterator[SearchDomain]:
    """Yield the domain to search.

    If it has one seed for each class of equal streams, then also yield all seeds, as a fallback for a filter that
    raises UnknownSeed.
    """
    if isinstance(where, Draws):
        yield _of_draws(engine, keep, where, among, ranks)
    elif isinstance(where, TextSeeds):
        yield _of_texts(engine, keep, where, among)
    elif isinstance(where, Grid):
        numbers = range(where.size) if among is None else _narrowed(map(where.number, among))
        yield SearchDomain(Points(engine, where, numbers), keep, lambda index: where.point(numbers[index]))
    else:
        yield from _of_seeds(engine, keep, where, among)


def _of_seeds(
    engine: type[Engine], keep: Filter, seeds: range | None, among: Sequence[int] | None
) -> Iterator[SearchDomain]:
    if seeds is not None and not (isinstance(seeds, range) and seeds and seeds.step > 0):
        raise RerollError("The seeds must be a rising range that is not empty.")
    if seeds is not None and seeds.start == 0 < engine.seeds.start and size_of(seeds) > 1:
        seeds = seeds[1:]  # a range from 0 means from the engine's first seed
    if seeds is not None and 0 in seeds:
        engine.checked_seed(0)  # some engines take 0 to mean that there is no seed, and refuse it
    numbers: Sequence[int] = engine.seeds if seeds is None else seeds
    # `spell` turns a number into the seed as the game writes it, such as 2**64 - 1 into Minecraft's -1.
    spell = keep.spell or (_as_long if _is_minecraft(engine, keep) else None)
    if among is not None:
        if spell:  # a seed is in the range if its signed or its unsigned form is
            worlds = map(spell, among)
            numbers = _narrowed(each for each in worlds if seeds is None or each in seeds or each % 2**64 in seeds)
        else:
            numbers = _narrowed(seed for seed in among if seeds is None or seed in seeds)
        if not -(2**63) <= numbers[0] <= numbers[-1] < 2**63:
            raise RerollError(f"{option('among')} takes seeds from -2^63 to 2^63 - 1.")
    elif seeds is None and not keep.looks_at_seed and (distinct := engine.distinct_seeds(engine.seeds)) != numbers:
        yield SearchDomain(
            Numbers(distinct, Seeding(engine, stands_for_class=True).start),
            keep,
            distinct.__getitem__,
            is_classes=True,
            is_everything=True,
        )
    is_everything = numbers == engine.seeds and not engine.has_more_seeds
    space = Numbers(numbers, Seeding(engine).start, spell or int)
    yield SearchDomain(space, keep, space.seed_at if spell else numbers.__getitem__, is_everything=is_everything)


def _is_minecraft(engine: type[Engine], keep: Filter) -> bool:
    """Whether the seeds are Minecraft's: the engine is that game's, or the filter uses its kit's module."""
    has_kit = keep.shared is not None and keep.shared.references.uses("reroll.games.minecraft")
    return has_kit or issubclass(engine, MinecraftXoroshiro)


def _as_long(seed: int) -> int:
    """The seed as Java's signed long. Minecraft takes a number from 2^63 on for text, and makes another world of it."""
    return i64(seed) if 2**63 <= seed < 2**64 else seed


def _of_texts(engine: type[Engine], keep: Filter, seeds: TextSeeds, among: Sequence[str] | None) -> SearchDomain:
    if not keep.looks_at_seed:
        raise RerollError(
            "Each game turns a text seed into a number in its own way, so the filter must do it: "
            "write `def keep(rng, seed)`, hash the seed as the game does, and call rng.seed(...)."
        )
    numbers: Sequence[int] = seeds.numbers
    if among is not None:
        numbers = _narrowed(number for number in map(seeds.number, among) if number is not None and number in numbers)
    space = Texts(engine, seeds, numbers)
    # No one kernel takes a list of mixed texts.
    tier = Tier.VECTOR if among is None or space.is_one_part else Tier.PYTHON
    return SearchDomain(space, keep, lambda index: seeds.text(numbers[index]), tier=tier)


def _of_draws(
    engine: type[Engine], keep: Filter, draws: Draws, among: Sequence[int] | None, ranks: bool
) -> SearchDomain:
    if draws.seed is None and keep.looks_at_seed:
        raise RerollError(f"The filter looks at its seed, which a state does not tell. Give {option('seed')} instead.")
    origin, positions = engines.engine(engine, draws.seed, draws.state), draws.reachable
    keep = in_a_row(keep, draws.window, draws.per_frame, ranks)
    if among is None:
        # The filter reads the rest of its window after each position, so the stream must reach that much further.
        space = stream(origin, draws.seed, positions, ahead=(draws.window - 1) * draws.per_frame)
        return SearchDomain(space, keep, positions.__getitem__)
    picked = _narrowed(position for position in among if position in positions)
    space = stream(origin, draws.seed, range(picked[0], picked[-1] + 1))
    return SearchDomain(_Picked(space, picked), keep, picked.__getitem__, tier=Tier.PYTHON)


def _narrowed(numbers: Iterator[int | None]) -> list[int]:
    """The numbers in ascending order, each once and without None. It refuses an empty list."""
    if kept := sorted({number for number in numbers if number is not None}):
        return kept
    raise RerollError(
        f"None of the hits in {option('among')} lies in what is to be searched. Check the range or the pattern."
    )


class _Picked(Numbers):
    """Some positions of a stream. Reaching each costs more than the filter does, so plain Python tests them."""

    def __init__(self, whole: Stream, positions: list[int]) -> None:
        super().__init__(positions, lambda position: whole.point(position - positions[0])[0])
        self.whole, self.is_taped = whole, whole.is_taped

    def __reduce__(self) -> tuple[type["_Picked"], tuple[Stream, Sequence[int]]]:
        return _Picked, (self.whole, self.numbers)

    def point(self, index: int) -> tuple[Engine, object]:
        return self.start(self.numbers[index]), self.whole.seed

    def describe(self, index: int) -> str:
        return f"position {self.numbers[index]}"
