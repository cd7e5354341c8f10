"""A log's results, and the samples that they make under each idea of what was rolled.

A *cell* is one roll as the log has it, such as "17" or "Rare". A *face* is what a `Sample` counts, and faces are
numbered from 0. Usually each value is a face. In a range of over `MAX_FACES` values, or for reals, a face is a *bin* of
neighbouring values. A *family* is a known set of names, such as heads and tails, with their other spellings (see
`faces`).

`readings` chooses which of the `as_` methods to call. To add one, work out the face of each cell in `distinct`, pass
those to `_sample`, and then fill in the sample's `numbers` and `odds` if it has them.
"""

import re
from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from itertools import pairwise

import numpy as np

from reroll import files
from reroll.arithmetic import ceil_div
from reroll.audit.dice import Dice
from reroll.audit.faces import FAMILIES, FATE
from reroll.audit.fairness import groups
from reroll.audit.samples import RESIDUES, Array, Sample
from reroll.audit.weights import parse_weights
from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.tables import NUMBER
from reroll.tables.notations import COMMA_NUMBER

MAX_FACES, BINS = 1024, 256  # a wider range of values is put into bins
MAX_WRITTEN = 4000  # the first rolls, which are kept as text for cracking
MAX_SLIPS = 3  # this many impossible totals may be typing mistakes, and say little of what was rolled
RISES_A_FALL = 5  # a counter rises over this many times as often as it starts again; rolls fall as often as they rise
CELLS_FOR_KIND = 99  # this many of the first cells tell numbers from names
CELLS_FOR_FAMILY = 1000  # and this many tell the names' family
FAMILY_TENTHS = 9  # if this many tenths of the names are of one family, the rest are mistakes
MAX_ROUNDING = 20  # rounding moves a bin's share by about a last digit. This bounds the effect on Pearson's statistic
# An outlier is looked for only where each value comes more than this often on average, and must itself come less often.
USUAL_REPEATS = 3
_EVEN = "all equally likely"


class Results:
    """A log's cells. Each different one is in `distinct` and is parsed once, and `codes` has each roll's index there.

    `place` says where the cell with an index is, for a message. `counts` has each cell's count, if the log is a tally.
    Each `as_` method makes a sample, or refuses the results if they cannot be of that kind.
    """

    def __init__(self, cells: Sequence[str], place: Callable[[int], str], counts: Sequence[int] = ()) -> None:
        index = {cell: number for number, cell in enumerate(dict.fromkeys(cells))}
        self.codes = np.fromiter(map(index.__getitem__, cells), np.int32, len(cells))
        self.distinct, self._cells, self._place = list(index), cells, place
        self._counts = np.array(counts, np.int64) if counts else None

    def place_of(self, cell: str) -> str:
        return self._place(self._cells.index(cell))

    @cached_property
    def is_fate(self) -> bool:
        names = {cell.lower() for cell in self.distinct}
        return names <= FATE.keys() and bool(names - {"0", "blank"})

    @cached_property
    def words(self) -> list[str]:
        return [] if self.is_fate else [cell for cell in self.distinct if not NUMBER.fullmatch(cell)]

    @cached_property
    def numbers(self) -> list[float]:
        """The number in each distinct cell. A word among them is refused."""
        if self.words:
            word = self.words[0]
            files.check_legible(word, self.place_of(word))
            hint = " If its comma is a decimal mark, write it as a point." if COMMA_NUMBER.fullmatch(word) else ""
            raise RerollError(
                f'{self.place_of(word)}: "{shorten(word)}" is not a number, as the other rolls are.{hint}'
            )
        if self.is_fate:
            return [FATE[cell.lower()] for cell in self.distinct]
        return [int(cell) if cell.lstrip("+-").isdigit() else float(cell) for cell in self.distinct]

    @property
    def are_names(self) -> bool:
        """Whether the faces are names: most different cells are words, and so are at least half of the first cells.

        A few words among numbers are mistakes instead, which `numbers` refuses.
        """
        top = self._cells[:CELLS_FOR_KIND]
        numbers_at_top = sum(bool(NUMBER.fullmatch(cell.replace(",", "."))) for cell in top)
        return 2 * len(self.words) > len(self.distinct) and numbers_at_top <= len(top) / 2

    @cached_property
    def are_whole(self) -> bool:
        return all(number == int(number) for number in self.numbers)

    @cached_property
    def span(self) -> range:
        return range(int(min(self.numbers)), int(max(self.numbers)) + 1)

    def _sample(self, face_of: Sequence[int] | Array, faces: list[str], chances: Array, described: str) -> Sample:
        """The sample in which each distinct cell is the face that `face_of` gives."""
        symbols = np.asarray(face_of, np.uint16)[self.codes]
        if self._counts is None:
            return Sample(symbols, faces, chances, described)
        tally = np.zeros(len(faces), np.int64)
        np.add.at(tally, symbols, self._counts)
        return Sample(symbols[:0], faces, chances, described, tally=tally)

    def _check_within(self, numbers: list[float], values: range, what: str) -> None:
        for cell, number in zip(self.distinct, numbers, strict=True):
            if not values[0] <= number <= values[-1]:
                raise RerollError(f"{self.place_of(cell)}: {cell} is outside {what}.")

    def as_range(self, values: range) -> Sample:
        self._check_within(self.numbers, values, f"{option('values')} {values[0]}..{values[-1]}")
        return self._as_whole_numbers(self.numbers, values) if self.are_whole else self._as_reals(values[0], values[-1])

    def _as_whole_numbers(self, numbers: list[float], values: range) -> Sample:
        first, size = values[0], values[-1] - values[0] + 1
        bins = size if size <= MAX_FACES else BINS
        # Each bin's first value and its end. They are rounded up, so as to agree with the rounding down in `face_of`.
        edges = list(pairwise(first + ceil_div(size * i, bins) for i in range(bins + 1)))
        names = [str(start) if stop == start + 1 else f"{start}..{stop - 1}" for start, stop in edges]
        chances = np.array([(stop - start) / size for start, stop in edges])
        face_of = [(int(number) - first) * bins // size for number in numbers]
        sample = self._sample(face_of, names, chances, f"values from {first} to {values[-1]}")
        sample.numbers, sample.odds = np.array([(start + stop - 1) / 2 for start, stop in edges]), _EVEN
        sample.first = first if bins == size else None
        if sample.tally is None:
            sample.written = [str(int(numbers[code])) for code in self.codes[:MAX_WRITTEN]]
            sample.residues = np.array([int(number) % RESIDUES for number in numbers], np.uint8)[self.codes]
            sample.span = values
        return sample

    def _as_reals(self, first: int, last: int) -> Sample:
        """Reals in ten bins. Those end on round numbers, which suits reals that were rounded or cut."""
        step = (last - first) / 10
        decimals = max(len(cell.lower().partition("e")[0].partition(".")[2]) for cell in self.distinct)
        unit = 10.0**-decimals
        if len(self.codes) * (unit / step) ** 2 > MAX_ROUNDING:
            raise RerollError(
                "The reals have too few digits for so many rolls: their rounding would show. Log more digits."
            )
        bins = np.minimum((np.array(self.numbers) - first) / step + 1e-9, 9)  # 0.3 / 0.1 falls just short of 3
        names = [f"{first + i * step:g} to {first + (i + 1) * step:g}" for i in range(10)]
        sample = self._sample(bins, names, np.full(10, 0.1), f"reals from {first} to {last}")
        sample.numbers = first + (np.arange(10) + 0.5) * step
        sample.written, sample.odds = self._cells[:MAX_WRITTEN], _EVEN
        return sample

    def as_dice(self, dice: Dice) -> Sample:
        numbers, totals = self.numbers, dice.totals
        if dice.is_one_die and dice.terms[0].is_percent and set(numbers) <= set(range(0, 100, 10)):
            return self.as_tens()
        if dice.is_one_die and totals in (range(1, 11), range(1, 101)) and totals[-1] not in numbers:
            numbers = [number or totals[-1] for number in numbers]  # such dice show 0 or 00 for their highest
        if not self.are_whole:
            raise RerollError(f"The rolls are reals, which {dice} does not give.")
        self._check_within(numbers, totals, f"what {dice} gives, {totals[0]} to {totals[-1]}")
        if dice.is_one_die:
            sample = self._as_whole_numbers(numbers, totals)
            sample.described, sample.odds = str(dice), ""
            return sample
        for cell, number in zip(self.distinct, numbers, strict=True):
            if not dice.chances[int(number) - totals[0]]:
                raise RerollError(f"{self.place_of(cell)}: {dice} cannot give {cell}.")
        # Totals with no chance, such as 6 on an exploding d6, get no face. `group` has each possible total's face.
        possible = np.flatnonzero(dice.chances)
        chances, values = dice.chances[possible], possible + totals[0]
        group = groups(chances, BINS) if len(possible) > MAX_FACES else np.arange(len(possible))
        runs = np.split(values, np.flatnonzero(np.diff(group)) + 1)
        names = [str(run[0]) if len(run) == 1 else f"{run[0]}..{run[-1]}" for run in runs]
        sample = self._sample(group[np.searchsorted(values, numbers)], names, np.bincount(group, chances), str(dice))
        sample.numbers = np.bincount(group, chances * values) / sample.chances
        return sample

    def as_tens(self) -> Sample:
        """The percentile die that shows 00 to 90."""
        faces = [f"{tens}0" for tens in range(10)]
        sample = self._sample(
            [int(number) // 10 % 10 for number in self.numbers], faces, np.full(10, 0.1), "a die of tens"
        )
        sample.numbers = np.arange(0, 100, 10)
        return sample

    def as_names(self, weights: str | None) -> tuple[Sample, dict[str, int] | None]:
        """The sample, and the family of its faces if they have one.

        The faces are those that `weights` names, or else those of a family, or else the different cells in any case of
        letters. Only the first two ways can show a face that never came.
        """
        if illegible := next((word for word in self.words if "\ufffd" in word), None):
            files.check_legible(illegible, self.place_of(illegible))
        named = [name for name, _ in parse_weights(weights or "") if name]
        family = None if named else self._family()
        all_names = named or sorted({cell.lower() for cell in self.distinct})
        face_by_name = family or {name: face for face, name in enumerate(all_names)}
        # A family has several spellings of each face, and the first is the one to show.
        first_names = {face: name for name, face in reversed(face_by_name.items())}
        names = list(first_names.values())[::-1]
        for cell in self.distinct:
            is_placeholder = cell in ("", "?", "-") or cell.startswith("#")  # or a spreadsheet's error, such as #N/A
            if cell.lower() not in face_by_name or is_placeholder:
                faces = shorten(", ".join(names))
                raise RerollError(f'{self.place_of(cell)}: "{shorten(cell)}" is not one of the faces ({faces}).')
        # Rolls repeat, so there must be about two for each name. A tally lists each name only once.
        most_names = MAX_FACES if self._counts is not None else min(MAX_FACES, max(len(self.codes) // 2, 3))
        if len(names) > most_names:
            raise RerollError(
                f'The values, such as "{shorten(self.distinct[0])}", seldom repeat, so they are no rolls. '
                f"Check {option('column')}."
            )
        if not named:
            self._refuse_a_counter()
            self._refuse_chances()
        face_of = [face_by_name[cell.lower()] for cell in self.distinct]
        sample = self._sample(face_of, names, np.full(len(names), 1 / len(names)), shorten(", ".join(names)))
        sample.odds = _EVEN
        return sample, family

    def _family(self) -> dict[str, int] | None:
        """The family that nearly all of the first cells belong to, if there is one."""
        lowered = {cell.lower() for cell in self.distinct}
        family = max(FAMILIES, key=lambda each: len(lowered & each.keys()))
        top = self._cells[:CELLS_FOR_FAMILY]
        members = sum(cell.lower() in family for cell in top)
        return family if 10 * members >= FAMILY_TENTHS * len(top) else None

    def _refuse_chances(self) -> None:
        if all(cell.endswith("%") and NUMBER.fullmatch(cell.rstrip("% ")) for cell in self.distinct):
            raise RerollError(
                f'{self._place(0)}: "{shorten(self.distinct[0])}" is a chance with no result. Write each shot as '
                f'"85% hit". If these are prizes, name them in {option("weights")}.'
            )

    def without_slips(self, dice: Dice) -> "Results | None":
        """A copy in which each total that these dice cannot give is replaced by their likeliest.

        It is None unless there are from 1 to `MAX_SLIPS` such rolls. Only `numbers` is changed, so use it only for
        `as_dice`.
        """
        slips = [at for at, number in enumerate(self.numbers) if int(number) not in dice.totals]
        if not 0 < np.bincount(self.codes, self._counts)[slips].sum() <= MAX_SLIPS:
            return None
        mended, likeliest = copy(self), dice.totals[int(dice.chances.argmax())]
        mended.numbers = [likeliest if at in slips else number for at, number in enumerate(self.numbers)]
        return mended

    def _refuse_a_counter(self) -> None:
        """Refuse names with a time or a run's number, as in "Day 3: Rare". They would pass for odds that change."""
        counters = [tuple(map(int, re.findall(r"\d{1,18}", cell))) for cell in self.distinct]
        if self._counts is not None or not all(counters):
            return
        ranks = {counter: rank for rank, counter in enumerate(sorted(set(counters)))}
        steps = np.diff(np.array([ranks[counter] for counter in counters])[self.codes])
        names = {re.sub(r"\d+", "", cell) for cell in self.distinct}
        if len(ranks) > 2 and len(names) > 1 and (steps > 0).sum() > RISES_A_FALL * (steps < 0).sum():
            raise RerollError(
                f'{self._place(0)}: the numbers in values such as "{shorten(self.distinct[0])}" count up, '
                "as times do. Take them out, or put the results in a column of their own."
            )

    def refuse_an_outlier(self) -> None:
        """Refuse a value far from all others. One typo would make all the faces between it and the rest look rare.

        A single 66 among many rolls of 1 to 6 is refused, and a single 7 is not. Nor is a 500 among prizes of 1, 10 and
        100, since values that are spread so thinly give no reason to expect it any nearer.
        """
        ordered = sorted(set(self.numbers))
        if len(ordered) < 3 or len(self.codes) <= USUAL_REPEATS * len(ordered):
            return
        for end, rest in ((ordered[-1], ordered[:-1]), (ordered[0], ordered[1:])):
            cell, span = self.distinct[self.numbers.index(end)], rest[-1] - rest[0]
            is_far = ordered[-1] - ordered[0] > span + max(len(rest) / 2, 2)  # it widens the range by over a half
            is_rest_dense = span < 2 * len(rest)
            if is_far and is_rest_dense and self._cells.count(cell) < USUAL_REPEATS:
                cure = f"Correct it, or give {option('values')} or {option('dice')}."
                raise RerollError(f"{self.place_of(cell)}: {cell} is far from all other rolls. {cure}")
