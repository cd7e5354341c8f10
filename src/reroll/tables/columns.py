"""Which column of a table holds the values. Where that is in doubt, the user must say.

The *values* are what the command wants, such as rolls. They are either one column, or all the cells of a *grid*: a
table whose rows only lay out one long run of values, to be read like a page.

    1,17      Ann,17      3 5 1 6
    2,4       Bob,4       2 2 6 4
    3,12      Ann,12      1 5 3 3

On the left, the first column counts the rows, and so is ruled out once there are enough of them. In the middle, the
caller's `fits` decides whether names could be values. On the right is a grid.

`choose_column` first rules out the columns with a pattern that random values would not have. A new such pattern goes in
`cannot_be_values`. If that rules out none, the table may be a grid. Otherwise exactly one column must be left.
"""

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
MIN_COUNTING_ROWS_HEADED = 4
MIN_COUNTING_ROWS = 8
MIN_RISING_ROWS = 10

# A table with more columns or fewer rows than these is a grid whenever its cells are all of one kind.
MAX_COMPARED_COLUMNS = 3
MIN_COMPARED_ROWS = 5
MIN_ROWS_FOR_RANGES = 20  # in fewer rows, two columns of one run may have different ranges by chance


def choose_column(table: Table, name: str | None, fits: Callable[[list[str]], bool], noun: str) -> int | None:
    """The index of the column of the values, or None if all cells are values. Raise `WhichColumn` if in doubt.

    `name` is the user's choice, if any. `fits` says whether a column's cells could be the values, and `noun` is what
    messages call them.
    """
    if name is not None:
        return named_column(table, name)
    if table.width > MAX_COLUMNS:  # so long a row is a run of values
        return None
    columns = {index: cells for index in range(table.width) if (cells := table.sampled_column(index))}
    if len(columns) == 1:
        ((index, cells),) = columns.items()
        if table.headings and _is_unfilled_form(cells, has_empty_columns=len(table.headings) > 1):
            raise RerollError(f"{table.label} has only the numbers of its rows, and no {noun}.")
        return index if table.width > 1 else None

    varied = _without_patterns(columns, is_headed=bool(table.headings))
    if not table.headings and len(varied) == len(columns) and _is_grid(table, list(columns.values())):
        return None
    fitting = [index for index in varied if fits(columns[index])]
    if len(fitting) > 1:
        raise SeveralColumnsFit(table, fitting, noun)
    # If none fits, a lone varied column is still chosen, so that the caller can say what is wrong with its cells.
    candidates = fitting or varied
    # Rows such as "5,25" may be two columns, or one with decimal commas. Only the user knows.
    are_pairs = not table.headings and table.delimiter == "," and len(varied) == 2
    may_be_decimals = are_pairs and all(_are_numbers(columns[index]) for index in varied)
    if len(candidates) == 1 and not may_be_decimals:
        return candidates[0]
    raise WhichColumn(table, candidates if len(candidates) > 1 else list(columns), noun)


def _without_patterns(columns: dict[int, list[str]], is_headed: bool) -> list[int]:
    """The indexes of the columns that have no pattern of their own, and are not the frame numbers of another."""
    left = [index for index, cells in columns.items() if not cannot_be_values(cells, is_headed)]
    return [index for index in left if not any(_are_frames_of(columns[index], columns[other]) for other in left)]


def _are_frames_of(frames: list[str], words: list[str]) -> bool:
    """Whether `frames` has the frame numbers at which an emulator's memory watch showed the machine words `words`.

    A few rising numbers are no pattern by themselves. But 100, 130, 171 are frames beside hexadecimal words, or beside
    numbers that span billions. Beside 5, 19, 2 they may be values.
    """
    if not are_frames(frames):
        return False
    if _are_numbers(words):
        numbers = list(map(float, words))
        span = float(frames[-1]) - float(frames[0])
        return max(numbers) - min(numbers) > WIDER * span
    return all(map(HEXADECIMAL.fullmatch, words))


def _is_unfilled_form(cells: list[str], has_empty_columns: bool) -> bool:
    """Whether a headed table's only filled column merely numbers its rows, as in a form that nobody has filled in.

    Under "No,Roll", four rows from "1," to "4," show that. With no empty column, it takes a longer count from 0 or 1.
    """
    if steps_between(cells) != {1}:
        return False
    if has_empty_columns and len(cells) >= MIN_COUNTING_ROWS_HEADED:
        return True
    return len(cells) >= MIN_RISING_ROWS and cells[0] in ("0", "1")


class WhichColumn(RerollError):
    """The question which of several columns holds the values."""

    def __init__(self, table: Table, candidates: list[int], noun: str) -> None:
        self.table = table
        self.candidates = candidates  # the columns' indexes, from 0
        self.noun = noun
        listed = describe_columns(table, candidates)
        message = f"{table.label} has the columns {listed}. Name the one with the {noun} with {option('column')}"
        if table.headings and len(candidates) == table.width:
            message += f", or take out the heading if all are {noun}, in reading order"
        elif not table.headings and table.delimiter == ",":
            message += ". If its commas are decimal marks, write them as points"
        super().__init__(f"{message}.")


class SeveralColumnsFit(WhichColumn):
    """The same question, where the caller's `fits` has accepted each of the candidates."""


def describe_columns(table: Table, indexes: list[int]) -> str:
    """List columns for a message, by their numbers from 1 and their headings: '1 "Time", 2 "Roll"'."""
    names = dict(enumerate(table.headings))
    return ", ".join(f'{i + 1} "{shorten(names[i], 20)}"' if names.get(i) else str(i + 1) for i in indexes[:MAX_LISTED])


def named_column(table: Table, name: str) -> int:
    """Find a column by its heading, or by its number from 1."""
    wanted = plain(name).strip().casefold()
    headings = [plain(heading).casefold() for heading in table.headings]
    numbers = [str(index + 1) for index in range(table.width)]
    uncommented = [heading.lstrip("# ") for heading in headings]  # the heading may be a comment, as in "# time,roll"
    for names in (numbers, headings, uncommented):  # so "2" is the second column, even if another has that heading
        if names.count(wanted) > 1:
            raise RerollError(f'{table.label} has several columns "{shorten(name)}". Give its number instead.')
        if wanted in names:
            return names.index(wanted)
    check_legible("".join(table.headings), table.label)  # a wrong encoding may be why the name was not found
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
    bare_cells = [cell.strip("#.):") for cell in cells]  # rows are also numbered as "#1", "1.", "1)" or "1:"
    numbers = list(filter(NUMBER.fullmatch, bare_cells))
    if len(numbers) < (1 - MAX_FAULTY) * len(cells):  # a column of words has a pattern only if it is constant
        return len(cells) >= MIN_CONSTANT_ROWS and len(set(cells)) == 1
    steps = steps_between(numbers)
    if steps in ({1}, {-1}):
        return len(cells) >= (MIN_COUNTING_ROWS_HEADED if is_headed else MIN_COUNTING_ROWS)
    if len(cells) < MIN_RISING_ROWS:
        return False
    if is_headed:
        return min(steps) >= 0  # it may also stand still, as a round's number or a constant does
    return min(steps) > 0


def _is_grid(table: Table, columns: list[list[str]]) -> bool:
    """Whether the rows of a table with no heading are only a way to lay out one run of values.

    The columns of a grid all come from one source, and so look alike. True columns differ in their kinds, their names
    or their ranges.
    """
    rows = len(table.sample)
    is_ragged = len({len(row.cells) for row in table.sample}) > 1
    if rows < 2 or is_ragged:  # true columns take several rows of one length
        return True
    if not columns:  # no cell is filled, so there is no column to ask about
        return True
    kinds = set(map(table.kinds.of_column, columns))
    if kinds == {"value", "word"} and not any(map(_are_numbers, columns)):
        # Some names count as values and others do not, as T and S among Tetris pieces, so the kinds differ by chance.
        # In a grid, an average column has at least half of all the names.
        all_names = set().union(*columns)
        return len(all_names) <= 2 * statistics.mean(len(set(cells)) for cells in columns)
    if len(kinds) > 1:  # as in "Ann,17"
        return False
    if len(columns) > MAX_COMPARED_COLUMNS or rows < MIN_COMPARED_ROWS:
        return True
    if not all(map(_are_numbers, columns)):
        return kinds == {"value"} or _share_their_names(columns)
    numbers = [list(map(float, cells)) for cells in columns]
    if rows < MIN_ROWS_FOR_RANGES:
        return len(set(numbers[0])) > 1  # a constant first column is a label, as the die is in "20,17" and "20,4"
    return _share_their_range(numbers)


def _share_their_names(columns: list[list[str]]) -> bool:
    """Whether at least half of each column's names are also in the first: so for "red,blue", not for "Ann,Sword"."""
    first, *others = ({cell.casefold() for cell in cells} for cells in columns)
    return all(2 * len(names & first) >= len(names) for names in others)


def _share_their_range(columns: list[list[float]]) -> bool:
    """Whether each column's median is within every column's range: so for two d20s, not for a d6 and a d100."""
    medians = [statistics.median(column) for column in columns]
    return all(min(column) <= median <= max(column) for column in columns for median in medians)
