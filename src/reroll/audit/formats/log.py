"""A log's rolls as they are written, with what it says about each, and an account of all that was left out."""

import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from reroll.audit.dice import NOTATION, Dice
from reroll.audit.faces import USUAL_SIDES
from reroll.audit.samples import MAX_ROLLS
from reroll.errors import RerollError, shorten
from reroll.typography import plain

NOBODY = "(no name)"
LONG_LOG = 50  # With fewer rolls than this, a faulty cell is refused: it counts for more, and is soon mended.
MIN_TO_TELL_A_DIE = 20  # this many rolls of a d20 all stay below 13 under 1 time in 10,000


class Layout(NamedTuple):
    """What the user has said about the file."""

    column: str | None = None
    by: str | None = None
    chance: str | None = None
    counts: bool = False
    dice: Dice | None = None
    values: range | None = None
    weights: str | None = None
    format: str | None = None
    sheet: str | None = None

    @property
    def totals(self) -> range | None:
        return self.dice.totals if self.dice else self.values


class Risk(Enum):
    """What leaving something out can do to the verdict. `audit.doubts` weighs it. Each value is shown to the user."""

    NONE = "That does not depend on what was rolled."
    OTHER_DICE = "They may be rolls of other dice."  # a fault in the rest stands, and a pass says nothing of them
    TALK = "They are taken for talk."
    UNKNOWN = "The verdict allows for rolls that they may hide."  # they could make fair dice look unfair
    UNREAD = "The verdict allows for them."  # they are rolls in the log, and so could also hide a fault


class Reason(NamedTuple):
    """Why something was left out."""

    what: str  # the things that were left out, in the plural
    risk: Risk
    are_single: bool = False  # each stands for one roll, and not for a line of them


@dataclass
class Omission:
    """All that was left out for one reason."""

    first: str  # where the first is, and what it says
    count: int = 0
    of_players: Counter[str] = field(default_factory=Counter)  # those of them whose player is known


@dataclass
class RollLog:
    """A log's rolls as text. `lines`, `dice`, `players`, `chances` and `counts` are empty, or parallel to `cells`.

    A reader gives whatever looks like a roll to either `add` or `leave_out`, or else it refuses the log.
    """

    label: str
    cells: list[str] = field(default_factory=list)
    format: str | None = None
    lines: "array[int]" = field(default_factory=lambda: array("I"))
    dice: list[Dice] = field(default_factory=list)
    players: list[str] = field(default_factory=list)
    chances: list[float] = field(default_factory=list)  # of a hit
    counts: list[int] = field(default_factory=list)  # in a tally
    unit: str = "line"  # what `lines` are
    call: str | None = None
    weights: str | None = None
    values: range | None = None
    unordered: set[int] = field(default_factory=set)  # the lines whose dice stand where their results put them
    smaller_die: str = ""  # the label, if any, of some rolls that may be those of a smaller die than the rest
    omissions: dict[Reason, Omission] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    later_sheets: list[tuple[int, str]] = field(default_factory=list)  # each one's offset in `lines`, and its label

    def place(self, index: int) -> str:
        """Where the roll with this index is, for a message."""
        if not self.lines:
            return f"Roll {index + 1}"
        sheets = [(0, self.label), *self.later_sheets]
        offset, label = max((offset, label) for offset, label in sheets if offset < self.lines[index])
        return f"{label}, {self.unit} {self.lines[index] - offset}"

    def add(self, line: int, cells: Sequence[str], dice: Dice | None = None, player: str | None = None) -> None:
        """Add the rolls of a line, which is numbered from 1.

        Give `dice` in every call on a log or in none, and `player` likewise, or the lists are no longer parallel.
        A roll whose player is not known then has the player "".
        """
        self.cells += map(sys.intern, cells)
        self.lines.extend([line] * len(cells))
        if dice:
            self.dice += [dice] * len(cells)
        if player is not None:
            self.players += [sys.intern(player or NOBODY)] * len(cells)
        if len(self.cells) > MAX_ROLLS:
            raise too_many(self.label)

    def leave_out(self, reason: Reason, line: int | None, text: str, count: int = 1, player: str | None = None) -> None:
        """Count something that is not judged. `text` is quoted in the account if it is the first for its reason."""
        if reason not in self.omissions:
            quoted = f'"{shorten(text.strip())}"'
            self.omissions[reason] = Omission(quoted if line is None else f"{self.unit} {line}: {quoted}")
        self.omissions[reason].count += count
        if player:
            self.omissions[reason].of_players[player] += count

    def rearrange(self, indexes: Sequence[int]) -> None:
        """Keep the cells at these indexes, with their lines, dice and players. There must be no counts or chances."""
        self.cells = list(map(self.cells.__getitem__, indexes))
        self.lines = array("I", map(self.lines.__getitem__, indexes))
        self.dice = self.dice and list(map(self.dice.__getitem__, indexes))
        self.players = self.players and list(map(self.players.__getitem__, indexes))

    def extend(self, sheet: "RollLog") -> None:
        """Add the rolls of a workbook's next sheet. Both logs must fill the same lists, and neither `counts`."""
        offset = max(self.lines)
        self.later_sheets.append((offset, sheet.label))
        self.lines.extend(offset + line for line in sheet.lines)
        self.unordered.update(offset + line for line in sheet.unordered)
        for name in ("cells", "dice", "players", "chances", "notes"):
            getattr(self, name).extend(getattr(sheet, name))
        self.smaller_die = self.smaller_die or sheet.smaller_die
        for reason, omission in sheet.omissions.items():
            own = self.omissions.setdefault(reason, Omission(f"{sheet.label}, {omission.first}"))
            own.count += omission.count
            own.of_players += omission.of_players
        if len(self.cells) > MAX_ROLLS:
            raise too_many(self.label)

    def has_the_rolls_of(self, other: "RollLog") -> bool:
        return all(getattr(self, name) == getattr(other, name) for name in ("cells", "dice", "counts", "chances"))

    def compare_dice(self, labelled: Iterable[tuple[str, str]]) -> None:
        """Set `smaller_die` if one label's rolls look like those of a smaller die than another's.

        `labelled` has a label and a cell for each roll. Those under "attack" and "damage" need not be rolls of one die.
        """
        rolls: dict[str, Counter[int]] = defaultdict(Counter)
        for (label, cell), count in Counter(labelled).items():
            if cell.isdecimal():
                rolls[label][int(cell[:10])] += count  # Ten digits exceed any die, and `int` refuses thousands.
        spans = {(min(own), max(own)) for own in rolls.values()}
        for label, own in rolls.items():
            sides = max(own)
            is_a_die = own.total() >= MIN_TO_TELL_A_DIE and sides in USUAL_SIDES
            if is_a_die and any(low <= sides < high for low, high in spans):
                self.smaller_die = label

    def account(self) -> list[str]:
        """What was left out, in sentences."""
        return [
            f"Left out {each.count:,} {reason.what}. {reason.risk.value} The first is at {each.first}."
            for reason, each in self.omissions.items()
        ]

    def require_rolls(self, cure: str = "") -> "RollLog":
        """Return the log itself, or refuse it if it has no rolls."""
        if self.cells and (not self.counts or any(self.counts)):
            return self
        causes = [f"It has {reason.what}, as at {each.first}." for reason, each in self.omissions.items()]
        raise RerollError(" ".join([f"{self.label} has no rolls that Reroll can read.", *causes[:2], cure]).strip())


UNKNOWN_RULES = Reason("rolls of formulas whose rules Reroll does not know", Risk.NONE)
UNREADABLE = Reason("rolls that Reroll cannot read", Risk.UNREAD)
NOT_KNOWN = Reason("rolls that the log marks as not known", Risk.UNKNOWN)
BLANK = Reason("blank cells among the rolls", Risk.UNKNOWN, are_single=True)
_WITHOUT_DICE = Reason("rolls whose rows do not name their dice", Risk.UNREAD)


def name_key(name: str) -> str:
    """What the spellings of one name have in common."""
    return plain(name).casefold().strip().rstrip(".")


def why_no_dice(written: str) -> Reason:
    """The reason to leave out a row whose dice cannot be parsed.

    A formula with unknown rules is a kind of its own. An empty cell, or a word such as "same", may stand for any dice.
    """
    return UNKNOWN_RULES if NOTATION.search(written) else _WITHOUT_DICE


def too_many(label: str) -> RerollError:
    return RerollError(f"{label} is past the limit of {MAX_ROLLS:,} rolls. Use a part of it.")
