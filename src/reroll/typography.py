"""Undoing what word processors and phones make of plain typing, such as curly quotes and long dashes.

Text in quotes can be spared, since it may be a name that really has such a character.
"""

import re
import unicodedata

_SPACES = "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"
_ZERO_WIDTH = "\N{BYTE ORDER MARK}\N{ZERO WIDTH SPACE}\N{SUBSTITUTE}"  # the last is Ctrl-Z, which ends a DOS file
_INVISIBLE = dict.fromkeys(_SPACES, " ") | dict.fromkeys(_ZERO_WIDTH, "")

_LEFT_DOUBLE, _RIGHT_DOUBLE = "\N{LEFT DOUBLE QUOTATION MARK}", "\N{RIGHT DOUBLE QUOTATION MARK}"
_LEFT_SINGLE, _RIGHT_SINGLE = "\N{LEFT SINGLE QUOTATION MARK}", "\N{RIGHT SINGLE QUOTATION MARK}"
_LOW_DOUBLE = "\N{DOUBLE LOW-9 QUOTATION MARK}"  # German opens a quotation with this, and closes it with the left mark
_FULL_WIDTH_OFFSET = ord("\N{FULLWIDTH EXCLAMATION MARK}") - ord("!")

_PLAIN_FORMS = str.maketrans(
    dict.fromkeys(_LEFT_DOUBLE + _RIGHT_DOUBLE + _LOW_DOUBLE, '"')
    | dict.fromkeys(_LEFT_SINGLE + _RIGHT_SINGLE, "'")
    | dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}", "-")
    | {chr(code + _FULL_WIDTH_OFFSET): chr(code) for code in range(ord("!"), ord("~") + 1)}
    | {
        "\N{RIGHTWARDS ARROW}": "->",
        "\N{RIGHTWARDS DOUBLE ARROW}": "=>",
        "\N{LESS-THAN OR EQUAL TO}": "<=",
        "\N{GREATER-THAN OR EQUAL TO}": ">=",
        "\N{HORIZONTAL ELLIPSIS}": "..",  # two dots, since it stands for those of a range such as 1..6
        "\N{MULTIPLICATION SIGN}": "*",
    }
)
# Each pattern is an opening mark, any characters but a closing mark, and a closing mark.
_CLOSING_DOUBLE = f'"{_LEFT_DOUBLE}{_RIGHT_DOUBLE}'
_IN_DOUBLE_QUOTES = f'["{_LEFT_DOUBLE}{_LOW_DOUBLE}][^{_CLOSING_DOUBLE}]*[{_CLOSING_DOUBLE}]'
_IN_SINGLE_QUOTES = f"['{_LEFT_SINGLE}][^'{_RIGHT_SINGLE}]*['{_RIGHT_SINGLE}]"
_QUOTED = re.compile(f"({_IN_DOUBLE_QUOTES}|{_IN_SINGLE_QUOTES})")


def normalized(text: str) -> str:
    """The text in Unicode's composed form, and with no unusual spaces."""
    for character, replacement in _INVISIBLE.items():
        text = text.replace(character, replacement)
    return unicodedata.normalize("NFC", text)


def plain(text: str) -> str:
    """The text with ASCII for curly quotes, dashes, arrows and full-width characters. ASCII is returned as it is."""
    return text if text.isascii() else normalized(text).translate(_PLAIN_FORMS)


def plain_outside_quotes(line: str) -> str:
    """Like `plain`, but the text between quotes stays as it is. The quotation marks themselves become plain."""
    if line.isascii():
        return line
    parts = _QUOTED.split(normalized(line))  # the quoted parts are at the odd indexes
    parts[::2] = map(plain, parts[::2])
    parts[1::2] = [plain(quoted[0]) + quoted[1:-1] + plain(quoted[-1]) for quoted in parts[1::2]]
    return "".join(parts)
