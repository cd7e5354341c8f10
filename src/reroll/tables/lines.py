"""From text to lines, and from a line to its cells.

A *delimiter* is a tab, a semicolon, a comma, a bar, a space that stands for any run of spaces, or None if each line is
one cell. To add one, list it in `find_delimiter`. It must also be in the character classes of `_QUOTED_CELL`, and among
the characters that `numbered_lines` strips if a row of empty cells is to be passed over.
"""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from reroll.tables.cells import SPREADSHEET_ERROR, Kinds
from reroll.typography import plain

_QUOTED_CELL = re.compile(
    r"""
    (?<![^,;|\t\n]) " (?![\n,;|\t])  # an opening quote, at the start of a cell
    (?: [^"]++ | "" )*+              # the text, in which a quote is doubled
    " (?![^,;|\t\n])                 # a closing quote, at the end of the cell
    """,
    re.VERBOSE,
)
# A line with an odd number of quotes, and so perhaps with a cell that goes on in the next line.
_OPEN_QUOTE = re.compile(r'^[^"\n]*+(?:"[^"\n]*+"[^"\n]*+)*+"', re.MULTILINE)
_ONLY_NUMBERS = re.compile(r'(?=.*\d)[-+.,;?"\d\s\[\]eE]*')  # a digit, and only what goes in or between numbers
_BREAK_IN_CELL = "\0"  # stands in for such a line break while rows are joined. No text file has this character

# The delimiter is told from the beginning of each line, so that a huge line costs little.
SAMPLED_CHARACTERS = 10_000
SAMPLED_WORDS = 50
MAX_WORDS_IN_NAME = 4  # lines that average more words are runs of results, and not one name each


class Row(NamedTuple):
    line: int  # its number in the file, from 1
    text: str  # as it was written
    cells: list[str]


def numbered_lines(text: str, keep_comments: bool = False) -> Iterator[tuple[int, str]]:
    """Yield each line with its number from 1, except lines of only empty cells and, unless they are kept, comments."""
    for number, match in enumerate(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|$)", text), 1):
        line = match[1]
        is_plainly_filled = line[:1].isalnum()  # a shortcut for the usual case
        if is_plainly_filled or (line.strip(' \t,;"') and (keep_comments or not is_comment(line))):
            yield number, line


def is_comment(line: str) -> bool:
    """Whether the line is a comment or a Markdown fence. "#DIV/0!" and a numbered row such as "#1,17" are data."""
    start = line.lstrip(' \t"')
    if not start.startswith(("#", "//", "```")):
        return False
    return not (SPREADSHEET_ERROR.match(start) or re.match(r'#\d+"?[,;\t]', start))


def one_line_a_row(text: str) -> str:
    """Move the line breaks inside quoted cells to the end of their row, so that later lines keep their numbers.

    In a row whose quoted cell has two line breaks, those become spaces, and two empty lines follow the row.
    """
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if '"' not in text or not _OPEN_QUOTE.search(text):
        return text
    marked = _QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", _BREAK_IN_CELL), text)

    def with_breaks_at_end(rest_of_row: re.Match[str]) -> str:
        return rest_of_row[0].replace(_BREAK_IN_CELL, " ") + "\n" * rest_of_row[0].count(_BREAK_IN_CELL)

    return re.sub(f"{_BREAK_IN_CELL}.*", with_breaks_at_end, marked)


def split_cells(line: str, delimiter: str) -> list[str]:
    """Split a line at a delimiter of one character, with quotes as in CSV, and strip each cell."""
    if '"' not in line:
        return list(map(str.strip, line.split(delimiter)))
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # a cell is far too long for a table
        return [line]
    return [cell.strip() for cell in cells]


def find_delimiter(lines: list[str], kinds: Kinds) -> str | None:
    """The delimiter that over half of the lines have, or None if each line is one cell."""
    # A quoted cell is replaced by a plain value, so that a comma inside it does not count.
    unquoted = [re.sub(r'"[^"]*"', "0", _plain_if_numeric(line[:SAMPLED_CHARACTERS])) for line in lines]
    for delimiter in "\t;,|":  # the comma comes after these two, since it is a decimal mark in "Ann;5,25"
        lines_with_it = sum(delimiter in line for line in unquoted)
        if 2 * lines_with_it > len(lines):
            return delimiter
    lines_with_spaces = sum(len(line.split()) > 1 for line in unquoted)
    if 2 * lines_with_spaces <= len(lines):
        return None
    # Spaces part the cells of "3 5 1", and of a long run such as "red blue red red blue". "Iron Sword" is one cell.
    words = [word for line in unquoted for word in line.split()[:SAMPLED_WORDS]]
    are_mostly_values = 2 * sum(kinds.of(word) != "word" for word in words) > len(words)
    are_too_long_for_names = len(words) > MAX_WORDS_IN_NAME * len(lines)
    return " " if are_mostly_values or are_too_long_for_names else None


def split_row(number: int, line: str, delimiter: str | None) -> Row:
    """A line as a row of cells, without the brackets, quotes and Markdown around them."""
    if line.isalnum() and line.isascii():  # a shortcut for the usual case
        return Row(number, line, [line])
    bare = _plain_if_numeric(line).strip(" []")  # a list pasted from a program has brackets
    if delimiter == " ":
        cells = bare.split()
        if '"' in bare or "," in bare:
            cells = [word.strip('",') for word in cells]
    elif delimiter:
        cells = split_cells(bare, delimiter)
    elif '"' in bare:  # one quoted cell: the CSV reader takes off its quotes, and the tab only stands for no delimiter
        cells = split_cells(bare.rstrip(",;"), "\t")
    else:  # one cell, perhaps with the empty ones that a spreadsheet adds
        cells = [bare.strip("\t ,;")]
    if delimiter == "|":  # Markdown
        cells = [cell.strip("`*") for cell in cells]
    if "'" in bare:  # a list pasted from Python has its names in single quotes
        cells = [cell[1:-1] if re.fullmatch("'.+'", cell) else cell for cell in cells]
    return Row(number, line, cells if bare.isascii() else list(map(_plain_if_numeric, cells)))


def _plain_if_numeric(text: str) -> str:
    """Full-width digits and typographic signs become plain. Names and symbols stay as they are."""
    if text.isascii():
        return text
    converted = plain(text).replace("\u3001", ",")  # the Japanese comma
    return converted if _ONLY_NUMBERS.fullmatch(converted) else text
