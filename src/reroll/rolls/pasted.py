"""Results as consoles, logs and people write them, made plain. Each line stays on its line.

    array([3, 5, 1])     becomes   [3, 5, 1]
    You rolled a 7!      becomes   7                if most lines are such sentences
    1F3A 0042 BEEF       becomes   0x1F3A 0x0042 0xBEEF
    32631                becomes   3 2 6 3 1        if the call gives single digits

A word here is a run of hexadecimal digits. No rule may add or remove a line break, since messages name lines.
"""

import re
import statistics
from itertools import count

from reroll.tables.cells import are_frames
from reroll.tables.notations import BEFORE_THE_RESULT, ROLLED

BEGINNING = 100_000  # this many of the first characters are enough to tell how a file is written
MIN_PADDED_WIDTH = 4  # words that all have this many digits or more were printed in one format, such as %08X
MIN_LETTERED_SHARE = 1 / 4  # this share of hexadecimal words have a letter; even of single digits, 6 in 16 do
MIN_JOINED = 4  # a shorter run of digits may be a typo, or a number of some other kind

_WRAPPER = re.compile(
    r"""
      ^[ \t]* (?:np\.)? array\( (?=\[)          # NumPy's "array(" before a list
    | (?<=\]) (?:,[ ]dtype=\w+)? \) [ \t\r]*$   # and its ", dtype=int8)" after it
    | ^[ \t]* (?:Array|\(|\)) [ \t\r]*$         # the lines around PHP's print_r
    """,
    re.MULTILINE | re.VERBOSE,
)
_INDEXED = re.compile(r"(?m)^[ \t]*\[\d+\] => ")  # "[0] => " in PHP's print_r
_ANNOUNCED = re.compile(rf"(?mi)^.{{0,80}}\b(?:{ROLLED}){BEFORE_THE_RESULT}(-?\d+)[.!]?[ \t\r]*$")  # "You rolled a 7!"
_HEXADECIMAL = re.compile(r"(?i)\b([0-9a-f]{1,16})h?\b")  # "1F3A", or "1F3Ah"
_HEXADECIMAL_ROW = re.compile(
    r"""
    ^[ \t,;"\[]*+
    (?: (?:[0-9a-f]{1,16}+h?\b | \?) [ \t\r,;"\]]*+ )++  # words, or "?", with only punctuation between them
    (?=\#|$)
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_NO_SIGN_OF_HEXADECIMAL = re.compile(r"[0-9]+([eE][0-9]+)?|d[0-9]+|.")  # a number, a die, or a label


def plain_results(text: str, characters: str, are_integers: bool) -> str:
    """The text without a console's wrappers and sentences, with "0x" before hexadecimal, and with results apart.

    `characters` are those that results are written with, if each result is only one. Only if results
    `are_integers` may they be in hexadecimal.
    """
    text = re.sub(r"\r(?!\n)", "\n", text)  # the patterns know only this end of a line
    if "array(" in text or _INDEXED.search(text):
        text = _INDEXED.sub("", _WRAPPER.sub("", text))
    lines = [line for line in text[:BEGINNING].splitlines() if line.strip()]
    if 2 * sum(bool(_ANNOUNCED.match(line)) for line in lines) > len(lines):
        return _ANNOUNCED.sub(r"\1", text)
    if are_integers and not characters and _is_hexadecimal(text[:BEGINNING]):
        return _marked_as_hexadecimal(text)
    return _spaced_out(text, characters) if characters else text


def _is_hexadecimal(text: str) -> bool:
    """Whether too many of the text's numbers have letters for those to be typos.

    `12 3f a0 77` is hexadecimal. `12 3f 40 77` is not, since 3f may be one slip of a finger. `0012 003f 0040` is, since
    its words have all been padded to one width.
    """
    words = [word[0] for row in _HEXADECIMAL_ROW.findall(text) for word in _HEXADECIMAL.finditer(row)]
    lettered = [word for word in words if not _NO_SIGN_OF_HEXADECIMAL.fullmatch(word)]
    if not lettered:
        return False
    width = statistics.mode(map(len, lettered))
    alike = [word for word in words if len(word) == width]  # this leaves out most of a column of frames
    is_padded = width >= MIN_PADDED_WIDTH and len(alike) == len(words)
    may_be_one_typo = len(set(lettered)) == 1 and not is_padded
    return not may_be_one_typo and len(lettered) >= MIN_LETTERED_SHARE * len(alike)


def _marked_as_hexadecimal(text: str) -> str:
    """Put "0x" before each word, except in a column of frame numbers, which stays decimal."""
    rows = [words for row in _HEXADECIMAL_ROW.findall(text[:BEGINNING]) if (words := _HEXADECIMAL.findall(row))]
    width = statistics.mode(map(len, rows))
    columns = zip(*(words for words in rows if len(words) == width), strict=True)
    frames = {index for index, column in enumerate(columns) if width > 1 and are_frames(column)}

    def marked(row: re.Match[str]) -> str:
        decimal_columns = frames if len(_HEXADECIMAL.findall(row[0])) == width else ()
        column = count()
        return _HEXADECIMAL.sub(lambda word: word[0] if next(column) in decimal_columns else f"0x{word[1]}", row[0])

    return _HEXADECIMAL_ROW.sub(marked, text)


def _spaced_out(text: str, characters: str) -> str:
    """Turn "32631" into "3 2 6 3 1", if most results stand in such runs. A stray 66 among single dice is a typo."""
    result = f"[{re.escape(characters)}?]"
    lines = re.compile(rf"^[ \t]*+(?:{result}++[ \t\r]*+)++$", re.MULTILINE | re.IGNORECASE)
    runs = [len(run) for line in lines.findall(text[:BEGINNING]) for run in line.split()]
    if 2 * sum(length for length in runs if length >= MIN_JOINED) <= sum(runs):
        return text
    return lines.sub(lambda line: " ".join("".join(line[0].split())), text)
