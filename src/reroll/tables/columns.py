"""Which column of a table holds the values. Where that is in doubt, the user must say."""

import statistics
from collections.abc import Callable

from reroll.errors import RerollError, shorten
from reroll.files import check_legible
from reroll.options import option
from reroll.tables.cells import HEXADECIMAL, NUMBER, are_frames, are_times, steps_between
from reroll.tables.table import Table
from reroll.tables.titles import MAX_COLUMNS
from reroll.typography import plain

MAX_LISTED = 12  # columns in a message
WIDER = 1000  # a column that spans this many times another's range is hardly a part of the same run of values
MAX_FAULTY = 0.05  # a column of row numbers is still known as such if this share of them is mistyped

# The fewest rows in which a pattern shows that a column holds no rolls. With fewer, real rolls would have the pattern
# by chance too often, and with more, short tables would need --column. A heading is evidence of its own.
MIN_CONSTANT_ROWS = 4
MIN_COUNTING_ROWS_HEADED, MIN_COUNTING_ROWS = 4, 8
MIN_RISING_ROWS = 10

# A table with more columns or fewer rows than these is a grid whenever its cells are all of one kind.
MAX_COMPARED_COLUMNS, MIN_COMPARED_ROWS = 3, 5
MIN_ROWS_FOR_RANGES = 20  # in fewer rows, two columns of one run may have different ranges by chance


def choose_column(table: Table, name: str | None, fits: Callable[[list[str]], bool], noun: str) -> int | None:
    """The index of the column of the values, or None if all cells are values. Raise `WhichColumn` if in doubt.

    `name` is the user's choice, if any. `fits` says whether a column's cells could be the values, and `noun` is what
    messages call them.
    """
    if name is not None:
        return named_column(table, name)
    if table.width > MAX_COLUMNS:
        return None
    columns = {index: cells for index in range(table.width) if (cells := table.sampled_column(index))}
    if len(columns) == 1:
        ((index, cells),) = columns.items()
        if table.headings and _is_unfilled_form(cells, has_empty_columns=len(table.headings) > 1):
            raise RerollError(f"{table.label} has only the numbers of its rows, and no {noun}.")
        return index if table.width > 1 else None

    unpatterned = [index for index, cells in columns.items() if not cannot_be_values(cells, bool(table.headings))]
    varied = [at for at in unpatterned if not any(_are_frames_of(columns[at], columns[other]) for other in unpatterned)]
    if not table.headings and len(varied) == len(columns) and _is_grid(table, list(columns.values())):
        return None
    possible = [index for index in varied if fits(columns[index])]
    if len(possible) > 1:
        raise SeveralColumnsFit(table, possible, noun)
    fitting = possible or varied
    are_pairs = not table.headings and table.delimiter == "," and len(varied) == 2
    may_be_decimals = are_pairs and all(_are_numbers(columns[index]) for index in varied)  # as "5,25" may be
    if len(fitting) == 1 and not may_be_decimals:
        return fitting[0]
    raise WhichColumn(table, fitting if len(fitting) > 1 else list(columns), noun)


def _are_frames_of(frames: list[str], words: list[str]) -> bool:
    """Whether `frames` has the frame numbers at which a memory watch showed `words`. A few rows tell that."""
    if not are_frames(frames):
        return False
    if _are_numbers(words):
        numbers = list(map(float, words))
        span = float(frames[-1]) - float(frames[0])
        return max(numbers) - min(numbers) > WIDER * span
    return all(map(HEXADECIMAL.fullmatch, words))


def _is_unfilled_form(cells: list[str], has_empty_columns: bool) -> bool:
    """Whether a headed table's only filled column merely numbers its rows."""
    if steps_between(cells) != {1}:
        return False
    if has_empty_columns and len(cells) >= MIN_COUNTING_ROWS_HEADED:
        return True
    return len(cells) >= MIN_RISING_ROWS and cells[0] in ("0", "1")


class WhichColumn(RerollError):
    """The question which of several columns holds the values."""

    def __init__(self, table: Table, candidates: list[int], noun: str) -> None:
        self.table, self.candidates, self.noun = table, candidates, noun
        listed = describe_columns(table, candidates)
        message = f"{table.label} has the columns {listed}. Name the one with the {noun} with {option('column')}"
        if table.headings and len(candidates) == table.width:
            message += f", or take out the heading if all are {noun}, in reading order"
        elif not table.headings and table.delimiter == ",":
            message += ". If its commas are decimal marks, write them as points"
        super().__init__(f"{message}.")


class SeveralColumnsFit(WhichColumn):
    """Each of them could hold the values."""


def describe_columns(table: Table, indexes: list[int]) -> str:
    names = dict(enumerate(table.headings))
    return ", ".join(f'{i + 1} "{shorten(names[i], 20)}"' if names.get(i) else str(i + 1) for i in indexes[:MAX_LISTED])


def named_column(table: Table, name: str) -> int:
    """Find a column by its heading, or by its number from 1."""
    wanted = plain(name).strip().casefold()
    headings = [plain(heading).casefold() for heading in table.headings]
    numbers = [str(index + 1) for index in range(table.width)]
    for names in (numbers, headings, [heading.lstrip("# ") for heading in headings]):
        if names.count(wanted) > 1:
            raise RerollError(f'{table.label} has several columns "{shorten(name)}". Give its number instead.')
        if wanted in names:
            return names.index(wanted)
    check_legible("".join(table.headings), table.label)
    if len(table.sample) == 1 and wanted in map(str.casefold, table.sample[0].cells):
        raise RerollError(f"{table.label} has a heading, and no rolls under it.")
    listed = describe_columns(table, list(range(table.width)))
    raise RerollError(f'{table.label} has no column "{shorten(name)}". Its columns are {listed}.')


def _are_numbers(cells: list[str]) -> bool:
    return all(map(NUMBER.fullmatch, cells))


def cannot_be_values(cells: list[str], is_headed: bool) -> bool:
    """Whether a column holds times, a constant, the numbers of the rows, or other numbers that only rise."""
    if are_times(cells):
        return True
    numbers = list(filter(NUMBER.fullmatch, (cell.strip("#.):") for cell in cells)))
    if len(numbers) < (1 - MAX_FAULTY) * len(cells):
        return len(cells) >= MIN_CONSTANT_ROWS and len(set(cells)) == 1
    steps = steps_between(numbers)
    if steps in ({1}, {-1}):
        return len(cells) >= (MIN_COUNTING_ROWS_HEADED if is_headed else MIN_COUNTING_ROWS)
    if len(cells) < MIN_RISING_ROWS:
        return False
    return min(steps) >= 0 if is_headed else min(steps) > 0


def _is_grid(table: Table, columns: list[list[str]]) -> bool:
    """Whether the rows are only a way to lay out one run of values."""
    if len(table.sample) < 2 or len({len(row.cells) for row in table.sample}) > 1:
        return True
    kinds = set(map(table.kinds.of_column, columns))
    if kinds == {"value", "word"} and not any(map(_are_numbers, columns)):
        # Some names, such as T, could be values. Columns of one run have the same few names.
        return len(set().union(*columns)) <= 2 * statistics.mean(len(set(cells)) for cells in columns)
    if len(kinds) > 1 or len(columns) > MAX_COMPARED_COLUMNS or len(table.sample) < MIN_COMPARED_ROWS:
        return len(kinds) == 1
    if not all(map(_are_numbers, columns)):
        # Each column of one run shares at least half of its names with the first.
        first, *others = ({cell.casefold() for cell in cells} for cells in columns)
        return kinds == {"value"} or all(2 * len(names & first) >= len(names) for names in others)
    numbers = [list(map(float, cells)) for cells in columns]
    if len(table.sample) < MIN_ROWS_FOR_RANGES:
        return len(set(numbers[0])) > 1
    # The median of each column of one run lies within the range of every other.
    return all(min(a) <= statistics.median(b) <= max(a) for a in numbers for b in numbers)
