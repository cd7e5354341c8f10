"""Undoing what word processors and phones make of plain typing. Names keep their own characters."""

import re
import unicodedata

_INVISIBLE = dict.fromkeys("\u00a0\u202f\u3000", " ") | dict.fromkeys("\ufeff\u200b\x1a", "")
_PLAIN_FORMS = str.maketrans(
    dict.fromkeys("\u201c\u201d\u201e", '"')
    | dict.fromkeys("\u2018\u2019", "'")
    | dict.fromkeys("\u2212\u2013\u2014", "-")
    | {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}  # the full-width forms
    | {"\u2192": "->", "\u21d2": "=>", "\u2264": "<=", "\u2265": ">=", "\u2026": "..", "\u00d7": "*"}
)
_QUOTED = re.compile("([\"\u201c\u201e][^\"\u201c\u201d]*[\"\u201c\u201d]|['\u2018][^'\u2019]*['\u2019])")


def normalized(text: str) -> str:
    """The text in Unicode's composed form, and with no unusual spaces."""
    for character, replacement in _INVISIBLE.items():
        text = text.replace(character, replacement)
    return unicodedata.normalize("NFC", text)


def plain(text: str) -> str:
    """The text with ASCII for curly quotes, dashes, arrows and full-width characters."""
    return text if text.isascii() else normalized(text).translate(_PLAIN_FORMS)


def plain_outside_quotes(line: str) -> str:
    if line.isascii():
        return line
    parts = _QUOTED.split(normalized(line))
    parts[::2] = map(plain, parts[::2])
    parts[1::2] = [plain(quoted[0]) + quoted[1:-1] + plain(quoted[-1]) for quoted in parts[1::2]]
    return "".join(parts)
