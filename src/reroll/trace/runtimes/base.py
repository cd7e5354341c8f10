"""What `trace` and `check` ask of a runtime. docs/trace-format.md describes the files that its tracer writes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

# A variant that is no source of chance. Each generator skips some draws after a seeding, as if it had another seed.
OTHER_SEEDS = "seeds"


DAY = 86_400
WEEK = 7 * DAY
SEASON = 13 * WEEK  # It is whole weeks, so it leaves the weekday alone.
MAX_SEASONS = 40  # They keep every date within ten years of the present.
# A quarter of a week is also three quarters of a day. The odd 7 minutes and 11 seconds change those two fields too.
STEP_IN_WEEK = WEEK // 4 + 7 * 60 + 11


def leap(variant: int, may_be_ahead: bool) -> int:
    """Return the seconds from the pinned run's date to this variant's. Every field of a date changes.

    Four variants lie evenly round the day, the week and the year, on both sides of the present.
    """
    seasons = variant % MAX_SEASONS * SEASON
    within_the_week = variant * STEP_IN_WEEK % WEEK
    is_ahead = may_be_ahead and variant % 2 == 0
    return within_the_week + (seasons if is_ahead else -seasons)


class Source(NamedTuple):
    """A source of chance that a tracer can pin. It takes a variant: equal variants behave alike, and others differ."""

    name: str
    cause: str  # the cause that the verdict names, if this source is to blame
    explanation: str  # a sentence on what decides the game
    cure: str  # and one on what to change
    may_be_printed: bool = False  # it is a clock, so output that changes with it may be a time in an unknown form
    is_frame_rate: bool = False  # it moves the clock, and effects may draw more or less with it


@dataclass(frozen=True)
class Settings:
    """What one run's tracer is to do."""

    trace: Path
    depth: int
    last: int = 0  # keep only this many draws, or all if it is 0
    generators: tuple[str, ...] = ()  # the game's own functions that are recorded too
    variants: dict[str, int] | None = None  # by source; None leaves the program as it is, as `trace` does
    only: tuple[str, ...] | None = None  # the sites at which the variants apply; elsewhere each is 0
    epoch: int = 0  # the date at which a pinned clock starts
    leap: int = 0  # what a freed one adds to that
    salt: str = ""  # for a check's stand-in for the system's entropy, so that nobody can foretell a key
    copies: Path | None = None  # where the tracer must keep what the program writes, if the system does not
    allows_writes: bool = False  # whether the program may go on when the tracer cannot do that

    @property
    def uses(self) -> Path:
        return self.trace.with_name(f"{self.trace.name}.uses")

    @property
    def readings(self) -> Path:
        return self.trace.with_name(f"{self.trace.name}.readings")

    def environment(self) -> dict[str, str]:
        """The settings as a tracer in any language can read them."""
        variables = {
            "REROLL_OUT": str(self.trace.absolute()),
            "REROLL_DEPTH": str(self.depth),
            "REROLL_GENERATORS": ",".join(self.generators),
        }
        if self.variants is not None:
            variables["REROLL_USES"] = str(self.uses.absolute())
            variables["REROLL_READINGS"] = str(self.readings.absolute())
            variables["REROLL_EPOCH"], variables["REROLL_LEAP"] = str(self.epoch), str(self.leap)
            variables["REROLL_SALT"] = self.salt
            variables["REROLL_VARIANTS"] = ",".join(f"{name}={number}" for name, number in self.variants.items())
        if self.only is not None:
            variables["REROLL_ONLY"] = "|".join(["", *self.only, ""])
        if self.copies is not None:
            variables["REROLL_COPIES"] = str(self.copies.absolute())
            if not self.allows_writes:
                variables["REROLL_GUARD"] = "1"
        return variables


class Launch(NamedTuple):
    command: Sequence[str]
    environment: dict[str, str]  # besides the user's own


class Runtime(ABC):
    """Starts the programs of one language with its tracer. One object serves all runs of a command.

    Each run gets one `launch` and, once it has ended, one `finish`. Runs may overlap, so keep what belongs to one run
    in files beside `settings.trace`. Under `check`, the pinned run is the first to be finished.
    """

    sources: ClassVar[tuple[Source, ...]] = ()  # the likeliest first
    unhooked: str  # a sentence on why nothing may have been recorded
    keeps_last: ClassVar[bool] = False  # whether its tracer has a ring buffer
    pins_clock: ClassVar[bool] = True  # If it does not, a printed duration differs between any two runs
    is_thrifty: ClassVar[bool] = False  # It pins more after `look_closer`, and does not pin all at first.
    may_be_ahead: ClassVar[bool] = True  # whether its clock may be later than the real one
    sees_writes = True  # whether its tracer can keep the program's writes from the user's files
    own_files: ClassVar[tuple[str, ...]] = ()  # patterns of those that the runtime writes for itself

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        """Put what all runs need in `folder`, which is temporary. The game's own files are never changed."""
        self.command, self.folder = command, folder

    @staticmethod
    @abstractmethod
    def recognises(command: Sequence[str]) -> bool: ...

    @abstractmethod
    def launch(self, settings: Settings) -> Launch: ...

    def finish(self, settings: Settings) -> None:  # noqa: B027
        """Complete a run's files once it has ended, as by turning addresses into lines."""

    def stand_ins(self) -> list[Path]:
        """The folders in `folder` that stand for the game's own, and to which a run may write."""
        return []

    def look_closer(self) -> bool:
        """Pin everything that can be pinned from now on. Returns False if that is no more than before."""
        return False


def program_name(command: Sequence[str]) -> str:
    return Path(command[0]).name.lower().removesuffix(".exe")
