"""Lines that hold a state as memory shows it, perhaps after a frame: `frame 1200 state 0x1A2B3C4D`."""

import re
from typing import NamedTuple

from reroll import engines
from reroll.engines import Engine, state
from reroll.errors import RerollError, shorten
from reroll.typography import plain

# A state as Reroll prints it, such as gm8:0000002a. A label before a colon is no engine's name.
_SAVED = re.compile(r"(?<![\w.-])(?!(?:frame|state|rng|seed):)[a-z][\w.-]*:[0-9a-f]{8,}(?::[-\w]+)?", re.IGNORECASE)
_FRAME = re.compile(r"\bframe[\s:=#]*(\d{1,18})\b", re.IGNORECASE)
_LABEL = re.compile(r"\b(?:frame|state|rng|seed)\b", re.IGNORECASE)
_SEPARATOR = re.compile(r'[\s,;:=|"]+')
_PREFIX = re.compile("[xX$]")  # it finds the mark of hexadecimal in "0x2A" or "$2A"
_WORD = re.compile(r"[-+]?(?:0x|\$)?[0-9a-f]{1,200}", re.IGNORECASE)  # a number such as "-5", "2a" or "0x2A"


class StateLine(NamedTuple):
    frame: int | None
    saved: str | None  # a state as Reroll prints it
    words: list[str]  # the other numbers, as written: the state's words, and perhaps a frame with no label
    is_marked: bool  # it has a label or a saved state, so it cannot be bare results


def parse(text: str) -> StateLine | None:
    """Split a line into its frame and its state's words, or return None if it is no state."""
    text = plain(text).partition("#")[0]
    saved, frame = _SAVED.search(text), _FRAME.search(text)
    rest = _FRAME.sub(" ", _SAVED.sub(" ", text), count=1)
    words = [word for word in _SEPARATOR.split(_LABEL.sub(" ", rest)) if word]
    if not (words or saved) or not all(map(_WORD.fullmatch, words)):
        return None
    return StateLine(
        int(frame[1]) if frame else None, saved[0] if saved else None, words, bool(saved or _LABEL.search(text))
    )


def is_heading(text: str) -> bool:
    """Whether the line has nothing but labels and separators. A blank line counts."""
    return not _SEPARATOR.sub("", _LABEL.sub("", text))


def puts_frame_last(heading: str) -> bool:
    """Whether a heading such as "state,frame" says that the frame comes after the state in each line."""
    labels = _LABEL.findall(heading.lower())
    return len(labels) > 1 and labels[-1] == "frame"


class StateReader:
    """Reads the states of one engine. It learns from the lines whether words with no 0x are decimal or hexadecimal."""

    def __init__(self, engine: type[Engine]) -> None:
        self.engine = engine
        self._is_hexadecimal: bool | None = None  # None until some line has shown which
        self._widths = [words.bits for _, words in state.fields(engine) for _ in range(words.length or 1)]

    def read(self, line: StateLine, is_frame_last: bool) -> tuple[int | None, Engine | None]:
        """Return the frame and the generator. The generator is None while the digits could be read in either way.

        For a word of 32 bits with no 0x, the rules are these, and what one line shows holds for the later ones:

            0000002a, 00000042    hexadecimal: it has a letter, or is filled up with zeros to 8 digits
            4000000000, -5        decimal: it has too many digits, or a sign
            12345678              either, until some line has shown which
            42                    decimal, unless some line has shown otherwise
        """
        frame, words = line.frame, line.words
        wanted = 0 if line.saved else len(self._widths)
        if frame is None and len(words) == wanted + 1:  # the extra word may be a frame with no label
            # `first` is the word that may be the frame, from whichever end the heading has said.
            first, *others = [words[-1], *words[:-1]] if is_frame_last else words
            if first.isdigit():
                frame, words = int(first), others
        if len(words) != wanted:
            size = "one word" if len(self._widths) == 1 else f"{len(self._widths)} words"
            raise RerollError(
                f'"{shorten(" ".join(line.words))}" is not a state of {self.engine.name}, which has {size}. '
                "A frame may stand before it."
            )
        if line.saved:
            return frame, engines.engine(self.engine, state=line.saved)
        # `bare` has the words with no 0x or $, each with its width in bits.
        bare = [(word, bits) for word, bits in zip(words, self._widths, strict=True) if not _PREFIX.search(word)]
        if any(_must_be_hexadecimal(*each) for each in bare):
            self._is_hexadecimal = True
        elif any(len(word) > _digits(bits) or not word.isdigit() for word, bits in bare):
            self._is_hexadecimal = False
        elif self._is_hexadecimal is None and bare and all(len(word) == _digits(bits) > 1 for word, bits in bare):
            return frame, None
        if self._is_hexadecimal:
            words = [word if _PREFIX.search(word) else f"0x{word}" for word in words]
        return frame, engines.engine(self.engine, state=" ".join(words))


def _digits(bits: int) -> int:
    """How many hexadecimal digits a word of this width has."""
    return (bits + 3) // 4


def _must_be_hexadecimal(word: str, bits: int) -> bool:
    """A decimal word has no letters, and is not filled up with zeros to the width of a hexadecimal one."""
    return bool(re.search("[a-fA-F]", word)) or (word.startswith("0") and len(word) == _digits(bits) > 1)
