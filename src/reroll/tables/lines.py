"""From text to lines, and from a line to its cells."""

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
_BREAK_IN_CELL = "\0"  # stands in for such a line break while rows are joined. No text file has this character

# The delimiter is told from the beginning of each line, so that a huge line costs little.
SAMPLED_CHARACTERS, SAMPLED_WORDS = 10_000, 50
MAX_WORDS_IN_NAME = 4  # lines that average more words are runs of results, and not one name each


class Row(NamedTuple):
    line: int
    text: str
    cells: list[str]


def numbered_lines(text: str, keep_comments: bool = False) -> Iterator[tuple[int, str]]:
    """The lines that hold anything but a comment or empty cells."""
    for number, match in enumerate(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|$)", text), 1):
        line = match[1]
        if line[:1].isalnum() or (line.strip(' \t,;"') and (keep_comments or not is_comment(line))):
            yield number, line


def is_comment(line: str) -> bool:
    start = line.lstrip(' \t"')
    if not start.startswith(("#", "//", "```")):
        return False
    return not (SPREADSHEET_ERROR.match(start) or re.match(r'#\d+"?[,;\t]', start))  # #1 numbers a row


def one_line_a_row(text: str) -> str:
    """Move the line breaks inside quoted cells to the end of their row, so that later lines keep their numbers."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if '"' not in text or not _OPEN_QUOTE.search(text):
        return text
    marked = _QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", _BREAK_IN_CELL), text)

    def with_breaks_at_end(rest_of_row: re.Match[str]) -> str:
        return rest_of_row[0].replace(_BREAK_IN_CELL, " ") + "\n" * rest_of_row[0].count(_BREAK_IN_CELL)

    return re.sub(f"{_BREAK_IN_CELL}.*", with_breaks_at_end, marked)


def split_cells(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return list(map(str.strip, line.split(delimiter)))
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # a cell is far too long for a table
        return [line]
    return [cell.strip() for cell in cells]


def find_delimiter(lines: list[str], kinds: Kinds) -> str | None:
    """The delimiter that most lines have, or None if each line is one cell. Spaces are tried last."""
    unquoted = [re.sub(r'"[^"]*"', "0", _plain_if_numeric(line[:SAMPLED_CHARACTERS])) for line in lines]
    for delimiter in "\t;,|":
        if 2 * sum(delimiter in line for line in unquoted) > len(lines):
            return delimiter
    if 2 * sum(len(line.split()) > 1 for line in unquoted) <= len(lines):
        return None
    words = [word for line in unquoted for word in line.split()[:SAMPLED_WORDS]]
    are_values = 2 * sum(kinds.of(word) != "word" for word in words) > len(words)
    return " " if are_values or len(words) > MAX_WORDS_IN_NAME * len(lines) else None


def split_row(number: int, line: str, delimiter: str | None) -> Row:
    """A line as a row of cells, without the brackets, quotes and Markdown around them."""
    if line.isalnum() and line.isascii():  # a shortcut for the usual case
        return Row(number, line, [line])
    bare = _plain_if_numeric(line).strip(" []")  # a list pasted from a program has brackets
    if delimiter == " ":
        cells = [word.strip('",') for word in bare.split()] if '"' in bare or "," in bare else bare.split()
    elif delimiter is None and '"' not in bare:
        cells = [bare.strip("\t ,;")]
    else:
        cells = split_cells(bare, delimiter) if delimiter else split_cells(bare.rstrip(",;"), "\t")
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
    return converted if re.fullmatch(r'(?=.*\d)[-+.,;?"\d\s\[\]eE]*', converted) else text
