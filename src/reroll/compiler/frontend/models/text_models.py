"""The methods of str and bytes.

Where an answer depends on Unicode's tables, any code past ASCII leaves the seed undecided. A method builds its result
in a `code_list`, and then calls `freeze`.
"""

import codecs
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from reroll.compiler.frontend.models.builtin_models import MISSING
from reroll.compiler.frontend.models.primitives import (
    append,
    code_list,
    codes,
    concatenate,
    constant,
    freeze,
    is_constant,
    is_indexable,
    lengthen,
    outlined,
    peek,
    poke,
    refuse,
    slice_bounds,
    uncaught,
)
from reroll.compiler.frontend.models.protocols import Chars, ItemList, Items, TextT
from reroll.compiler.frontend.models.sequence_models import ListMethods, copy_range

# A constant pattern of up to this many letters is compared whole. A longer one stops at the first difference.
_SHORT_PATTERN = 6
_SPACES = b" \t\n\r\x0b\x0c"
_TEXT_SPACES = _SPACES + b"\x1c\x1d\x1e\x1f"  # in a str, ASCII's four separators count too
_CASE_BIT = 32  # it is set in ASCII's lower-case letters, and clear in its capitals
_MAX_ASCII = 127  # masking with this changes no ASCII code, but shows the compiler its range
_MAX_APPENDED = 2  # a text of up to this many codes is appended one by one, and a longer one is copied
_UPPER_A, _UPPER_Z, _LOWER_A, _LOWER_Z, _ZERO, _NINE = b"AZaz09"
_HEX = b"0123456789abcdef"


def _class_of(text: Chars) -> type[Any]:
    """Return str or bytes, whichever the results of the text's methods have."""
    if isinstance(text, bytearray):
        refuse("this method of a bytearray", "make it bytes first")
    return str if isinstance(text, str) else bytes


def _checked_codes(text: Chars, part: object) -> tuple[int, ...]:
    """Return the codes of a string that is used with the text. One of the wrong class leaves the seed undecided."""
    if isinstance(text, str) != isinstance(part, str) or not isinstance(part, (str, bytes, bytearray)):
        raise NotImplementedError
    return codes(part)


def _is_at(letters: Sequence[int], wanted: Sequence[int], start: int) -> bool:
    """Return whether the wanted codes stand at `start`. They must fit in the letters there."""
    if is_constant(len(wanted)) and 1 < len(wanted) <= _SHORT_PATTERN:  # one branch is mispredicted less than several
        differences = 0
        for offset, code in enumerate(wanted):
            differences |= peek(letters, start + offset) ^ code
        return differences == 0
    for offset, code in enumerate(wanted):
        if peek(letters, start + offset) != code:
            return False
    return True


@outlined
def _find(letters: Sequence[int], wanted: Sequence[int], start: int, end: int, step: int) -> int:
    """Return where the wanted codes first stand in `letters[start:end]`, or last if `step` is -1. Else return -1."""
    last = end - len(wanted)
    for at in range(start, last + 1) if step > 0 else range(last, start - 1, -1):
        if _is_at(letters, wanted, at):
            return at
    return -1


def _search(text: Chars, part: object, start: int | None, end: int | None, step: int) -> int:
    first, count = slice_bounds(len(text), start, end)
    wanted = _checked_codes(text, part)
    if not wanted and (start is not None or end is not None):
        raise NotImplementedError
    return _find(codes(text), wanted, first, first + count, step)


def contains(text: Chars, part: object) -> bool:
    if isinstance(part, int) and not isinstance(text, str):
        if not 0 <= part < 256:
            raise ValueError
        return part in codes(text)
    return _search(text, part, None, None, 1) >= 0


def _ascii(text: Chars) -> tuple[int, ...]:
    """Return the text's codes. If any is past ASCII, the seed is undecided."""
    letters = codes(text)
    for code in letters:
        if code > _MAX_ASCII:
            raise NotImplementedError
    return letters


def _is_upper(code: int) -> bool:
    return _UPPER_A <= code <= _UPPER_Z


def _is_lower(code: int) -> bool:
    return _LOWER_A <= code <= _LOWER_Z


def _is_digit(code: int) -> bool:
    return _ZERO <= code <= _NINE


def _is_letter(code: int) -> bool:
    return _is_lower(code | _CASE_BIT)


def _is_space(text: Chars, code: int) -> bool:
    if isinstance(text, str) and code > _MAX_ASCII:
        raise NotImplementedError
    return code in (_TEXT_SPACES if isinstance(text, str) else _SPACES)


def _recased(text: TextT, flips: Callable[[int], bool]) -> TextT:
    """Return the text with the case changed of each letter for which `flips` holds."""
    letters = _ascii(text)
    result = code_list(_class_of(text), len(letters))
    for at, code in enumerate(letters):
        poke(result, at, (code ^ (_CASE_BIT * flips(code))) & _MAX_ASCII)
    return freeze(_class_of(text), result)


def _all_are(text: Chars, test: Callable[[int], bool]) -> bool:
    return len(text) > 0 and all(test(code) for code in _ascii(text))


def _is_stripped(text: Chars, code: int, unwanted: Sequence[int] | None) -> bool:
    return _is_space(text, code) if unwanted is None else code in unwanted


def _stripped(text: TextT, chars: Chars | None, left: bool, right: bool) -> TextT:
    letters, start, end = codes(text), 0, len(text)
    unwanted = None if chars is None else _checked_codes(text, chars)
    while left and start < end and _is_stripped(text, letters[start], unwanted):
        start += 1
    while right and start < end and _is_stripped(text, letters[end - 1], unwanted):
        end -= 1
    return text[start:end]


def _has_end(text: Chars, parts: Chars | tuple[Chars, ...], is_start: bool) -> bool:
    """Return whether the text starts, or ends, with the part or with one of a tuple of parts."""
    for part in parts if isinstance(parts, tuple) else (parts,):
        wanted = _checked_codes(text, part)
        if len(wanted) <= len(text) and _is_at(codes(text), wanted, 0 if is_start else len(text) - len(wanted)):
            return True
    return False


def _add_text(letters: list[int], text: Chars) -> None:
    size, more = len(letters), codes(text)
    if len(more) <= _MAX_APPENDED:
        for code in more:
            append(letters, code)
    else:
        lengthen(letters, len(more))
        copy_range(letters, size, more, 0, len(more))


def _filling(text: Chars, width: int, fill: Chars) -> Chars:
    """Return the padding that brings the text to this width."""
    if fill is MISSING:
        return (" " if isinstance(text, str) else b" ") * (width - len(text))
    if len(_checked_codes(text, fill)) != 1:
        raise NotImplementedError
    return fill * (width - len(text))


class Text:
    """What str and bytes share."""

    def find(text: Chars, part: object, start: int | None = None, end: int | None = None, /) -> int:
        return _search(text, part, start, end, 1)

    def rfind(text: Chars, part: object, start: int | None = None, end: int | None = None, /) -> int:
        return _search(text, part, start, end, -1)

    def index(text: Chars, part: object, start: int | None = None, end: int | None = None, /) -> int:
        if (at := _search(text, part, start, end, 1)) < 0:
            raise ValueError
        return at

    def count(text: Chars, part: object, /) -> int:
        letters = codes(text)
        wanted = (
            (part,)
            if isinstance(part, int) and not isinstance(text, str) and 0 <= part < 256
            else _checked_codes(text, part)
        )
        if len(wanted) == 1:
            return letters.count(wanted[0])
        total = at = 0
        while (at := _find(letters, wanted, at, len(letters), 1)) >= 0:
            total, at = total + 1, at + max(len(wanted), 1)
        return total

    def startswith(text: Chars, parts: Chars | tuple[Chars, ...], /) -> bool:
        return _has_end(text, parts, True)

    def endswith(text: Chars, parts: Chars | tuple[Chars, ...], /) -> bool:
        return _has_end(text, parts, False)

    def removeprefix(text: TextT, part: TextT, /) -> TextT:
        size = len(_checked_codes(text, part))
        return text[size:] if _has_end(text, part, True) else text[:]

    def removesuffix(text: TextT, part: TextT, /) -> TextT:
        size = len(_checked_codes(text, part))
        return text[: len(text) - size] if _has_end(text, part, False) else text[:]

    def strip(text: TextT, chars: Chars | None = None, /) -> TextT:
        return _stripped(text, chars, True, True)

    def lstrip(text: TextT, chars: Chars | None = None, /) -> TextT:
        return _stripped(text, chars, True, False)

    def rstrip(text: TextT, chars: Chars | None = None, /) -> TextT:
        return _stripped(text, chars, False, True)

    def upper(text: TextT) -> TextT:
        return _recased(text, _is_lower)

    def lower(text: TextT) -> TextT:
        return _recased(text, _is_upper)

    casefold = lower

    def swapcase(text: TextT) -> TextT:
        return _recased(text, _is_letter)

    def capitalize(text: TextT) -> TextT:
        result = code_list(_class_of(text), len(text))
        for at, code in enumerate(_ascii(text)):
            poke(result, at, (code ^ (_CASE_BIT * (_is_upper(code) if at else _is_lower(code)))) & _MAX_ASCII)
        return freeze(_class_of(text), result)

    def title(text: TextT) -> TextT:
        result, is_in_word = code_list(_class_of(text), len(text)), False
        for at, code in enumerate(_ascii(text)):
            poke(result, at, (code ^ (_CASE_BIT * (_is_upper(code) if is_in_word else _is_lower(code)))) & _MAX_ASCII)
            is_in_word = _is_letter(code)
        return freeze(_class_of(text), result)

    def isdigit(text: Chars) -> bool:
        return _all_are(text, _is_digit)

    isdecimal = isnumeric = isdigit

    def isalpha(text: Chars) -> bool:
        return _all_are(text, _is_letter)

    def isalnum(text: Chars) -> bool:
        return _all_are(text, lambda code: _is_letter(code) or _is_digit(code))

    def isspace(text: Chars) -> bool:
        return _all_are(text, lambda code: _is_space(text, code))

    def isupper(text: Chars) -> bool:
        return any(map(_is_upper, _ascii(text))) and not any(map(_is_lower, codes(text)))

    def islower(text: Chars) -> bool:
        return any(map(_is_lower, _ascii(text))) and not any(map(_is_upper, codes(text)))

    def rjust(text: TextT, width: int, fill: TextT = MISSING, /) -> TextT:
        return concatenate(_class_of(text), _filling(text, width, fill), text)

    def ljust(text: TextT, width: int, fill: TextT = MISSING, /) -> TextT:
        return concatenate(_class_of(text), text, _filling(text, width, fill))

    def center(text: TextT, width: int, fill: TextT = MISSING, /) -> TextT:
        filling = _filling(text, width, fill)
        before = len(filling) // 2 + (len(filling) & width & 1)  # as in CPython, an odd width puts the odd one first
        return concatenate(_class_of(text), filling[:before], text, filling[before:])

    def zfill(text: TextT, width: int, /) -> TextT:
        sign = int(len(text) > 0 and codes(text)[0] in b"+-")
        zeros = _filling(text, width, "0" if isinstance(text, str) else b"0")
        return concatenate(_class_of(text), text[:sign], zeros, text[sign:])

    def join(separator: TextT, items: Iterable[TextT], /) -> TextT:
        letters, is_first = code_list(_class_of(separator)), True
        for item in items:
            if separator and not is_first:
                _add_text(letters, separator)
            _checked_codes(separator, item)  # only to check its class
            _add_text(letters, item)
            is_first = False
        return freeze(_class_of(separator), letters)

    def split(text: TextT, sep: TextT | None = None, maxsplit: int = -1) -> list[TextT]:
        if sep is None:
            return _words(text, maxsplit)
        letters, wanted, start = codes(text), _checked_codes(text, sep), 0
        pieces: list[TextT] = []
        if not wanted:
            raise ValueError
        while len(pieces) != maxsplit and (at := _find(letters, wanted, start, len(letters), 1)) >= 0:
            pieces.append(text[start:at])
            start = at + len(wanted)
        pieces.append(text[start:])
        return pieces

    def partition(text: TextT, sep: TextT, /) -> tuple[TextT, TextT, TextT]:
        if not _checked_codes(text, sep):
            raise ValueError
        at = _search(text, sep, None, None, 1)
        return (text[:], text[:0], text[:0]) if at < 0 else (text[:at], sep, text[at + len(sep) :])

    def replace(text: TextT, old: Chars, new: Chars, count: int = -1, /) -> TextT:
        if not old:
            raise NotImplementedError
        letters, wanted, result, at = codes(text), _checked_codes(text, old), code_list(_class_of(text)), 0
        _checked_codes(text, new)  # only to check its class
        while at < len(letters):
            if count and at + len(wanted) <= len(letters) and _is_at(letters, wanted, at):
                _add_text(result, new)
                at, count = at + len(wanted), count - (count > 0)
            else:
                append(result, peek(letters, at))
                at += 1
        return freeze(_class_of(text), result)

    def __getitem__(text: TextT, index: slice) -> TextT:
        return text[index]


def _words(text: TextT, most: int) -> list[TextT]:
    """Do `text.split()`. A limit on the number of splits leaves the seed undecided."""
    if most >= 0:
        raise NotImplementedError
    words, start = [], 0
    for at, code in enumerate(codes(text)):
        if _is_space(text, code):
            if start < at:
                words.append(text[start:at])
            start = at + 1
    if start < len(text):
        words.append(text[start:])
    return words


def _extends_ascii(encoding: str) -> bool:
    """Return whether the encoding is a common one that leaves ASCII as it is."""
    return codecs.lookup(encoding).name in ("utf-8", "ascii", "iso8859-1", "cp1252")


def _wide_order(encoding: str) -> int:
    """Return where UTF-16 puts a character's low byte among its two, or -1 for another encoding."""
    return {"utf-16-le": 0, "utf-16-be": 1}.get(codecs.lookup(encoding).name, -1)


class Str(Text):
    def encode(text: Chars, encoding: str = "utf-8", errors: str = "strict") -> bytes:
        letters, low = _ascii(text), constant(_wide_order, encoding)
        if low < 0 and not constant(_extends_ascii, encoding):
            refuse("this encoding", "use UTF-8")
        width = 1 if low < 0 else 2
        result = code_list(bytes, width * len(letters))
        for at, code in enumerate(letters):
            poke(result, width * at + max(low, 0), code & _MAX_ASCII)
            if low >= 0:
                poke(result, 2 * at + 1 - low, 0)
        return freeze(bytes, result)

    def translate(text: Chars, table: dict[int, str | int | None], /) -> str:
        letters = code_list(str)
        for code in codes(text):
            replacement = table.get(code, code)
            if replacement is not None:
                _add_text(letters, replacement if isinstance(replacement, str) else chr(replacement))
        return freeze(str, letters)


class Bytes(Text):
    def decode(data: Chars, encoding: str = "utf-8", errors: str = "strict") -> str:
        if not constant(_extends_ascii, encoding):
            refuse("this encoding", "use UTF-8")
        result = code_list(str, len(data))
        for at, code in enumerate(_ascii(data)):
            poke(result, at, code & _MAX_ASCII)
        return freeze(str, result)

    def hex(data: Items[int]) -> str:
        result = code_list(str, 2 * len(data))
        for at, code in enumerate(data):
            poke(result, 2 * at, _HEX[code >> 4])
            poke(result, 2 * at + 1, _HEX[code & 15])
        return freeze(str, result)


class ByteArray(ListMethods):
    decode, hex = Bytes.decode, Bytes.hex

    def extend(items: ItemList[Any], more: Iterable[Any]) -> None:
        """Add all the items or none, as Python does."""
        uncaught(ListMethods.extend, items, more if is_indexable(more) else bytes(iter(more)))
