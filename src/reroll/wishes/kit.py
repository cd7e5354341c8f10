"""What a kit declares. The command line, its help, its errors and the workbench's form all come from this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

from reroll.engines import EngineLike
from reroll.errors import RerollError

Settings = Mapping[str, Any]  # every setting of the kit, by its name


class Impossible(RerollError):
    """No seed can grant a wish. The message is the reason alone, such as "the hard mode has no lamps"."""


class Text(NamedTuple):
    """Seeds that are text."""

    alphabet: str  # every character that a seed may have
    longest: int  # the most characters in a seed
    pattern: str = ""  # the seeds to search by default, such as "1???"; if empty, all of the longest seeds

    @property
    def default_pattern(self) -> str:
        return self.pattern or "?" * self.longest


class Part(NamedTuple):
    """One step in the fast way to test a wish. `holds` takes the world, or else the seed, and must compile."""

    holds: Callable[[Any], object]
    of_seed: bool = False  # `holds` takes the seed, so no world is made for a seed that fails it
    low_bits: int | None = None  # with `of_seed`: the part depends on only this many low bits of the seed


@dataclass(frozen=True)
class Condition:
    """Something that can be wished for, with its optional helpers.

    `holds(world, **values)` says what the condition means. Its name, parameters and docstring are what users see.
    Wishes share one world and run in any order, so no condition may change what another sees of it.

    - `check(settings, **values)` raises `Impossible` if no seed can grant the wish.
    - `parts(settings, **values)` gives a faster way to test the wish. It runs once, and returns parts that all hold
      exactly where `holds` does. They keep their order, but the parts of other wishes may come between them.
    - `remark(world, **values)` returns words to print beside a hit, such as what else it depends on, or None.
    """

    holds: Callable[..., object]
    _: KW_ONLY
    check: Callable[..., None] | None = None
    parts: Callable[..., Sequence[Part]] | None = None
    remark: Callable[..., str | None] | None = None

    @property
    def name(self) -> str:
        return self.holds.__name__


class Wish(NamedTuple):
    """A condition with its values."""

    condition: Condition
    values: Mapping[str, Any]  # of every parameter, with the defaults filled in
    text: str  # in its standard spelling


@dataclass(frozen=True)
class Kit:
    """A game's conditions, and its seeds.

    `world(seed, **settings)` makes what the conditions look at, and its further parameters are the kit's settings. If
    the kit has an `engine`, `world` gets the seeded generator in place of the seed. Without `world`, each condition
    gets the seed, or a generator of its own.

    `show` returns text, or dicts and lists of plain values. `picture` returns an array of rows of RGB bytes. Each gets
    whichever of `world`, `seed`, `settings` and `tabulate` it names as a parameter. `tabulate(function, xs, zs)`
    compiles a function and runs it over a grid. Their further parameters are settings of `reroll show`.
    """

    name: str
    title: str
    conditions: Sequence[Condition | Callable[..., object]]
    _: KW_ONLY
    world: Callable[..., object] | None = None
    engine: EngineLike | Mapping[str, EngineLike] | None = None  # or one for each value of the setting `version`
    seeds: range | Text | None = None  # the seeds to search by default; if None, the engine's
    read_seed: Callable[[str], int | str] | None = None  # reads what a player types; it may raise ValueError
    spell_seed: Callable[[int], int] | None = None  # a hit's number as the game shows it
    check: Callable[[Settings, Sequence[Wish]], None] | None = None  # refuses settings, or wishes that clash
    data: Callable[[Settings], str] | None = None  # a digest of any file that a setting names, for a checkpoint
    show: Callable[..., object] | None = None
    picture: Callable[..., object] | None = None
    evidence: str = ""  # what its answers rest on
    examples: Sequence[str] = ()  # wishes that prefill the workbench's form, which opens with the first
    usual_values: Mapping[str, Sequence[str]] = field(default_factory=dict)  # for settings that may name a file

    @property
    def by_name(self) -> dict[str, Condition]:
        conditions = (each if isinstance(each, Condition) else Condition(each) for each in self.conditions)
        return {condition.name: condition for condition in conditions}
