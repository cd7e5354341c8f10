"""A log's text, and the views of it that the formats share: as JSON, a table or a tally. Each is made on first use."""

import json
import re
from functools import cached_property

from reroll.audit.faces import FATE, is_face
from reroll.audit.formats.listings import Listing, listing_in
from reroll.audit.formats.log import Layout, RollLog, too_many
from reroll.audit.formats.sheets import Sheet
from reroll.audit.formats.side_by_side import stacked
from reroll.audit.formats.slips import DECORATED
from reroll.audit.samples import MAX_ROLLS
from reroll.errors import RerollError
from reroll.tables import Table
from reroll.tables.lines import is_comment

MAX_DIGITS = 1000  # a longer number stays text, since Python refuses to convert one of 4,300
BEGINNING = 100_000  # characters, which are enough to tell how a log is written

# A few lines may stand above JSON, such as a title, a comment or the fence of a chat's code block.
_ABOVE = r"(?:\s*+[^\[{\s].*\n){0,5}?\s*+"
_OBJECT = r"\{\s*+(?:[\"'}]|[-\w .()]{1,40}[:=])"  # a brace, and then a key or the closing brace
# It ends where an object begins, in any lists, or where empty lists do. A list of numbers is left to `Table`.
_JSON = re.compile(rf"{_ABOVE}(?=(?:\[\s*+)*+{_OBJECT}|(?:\[\s*+)++\]\s*$)")
_NAMED_DICT = re.compile(rf"{_ABOVE}[^\[{{\n\"]{{1,60}}(?={_OBJECT})")  # as in "Counter({"
_NO_DATA = re.compile(
    r"""
      np\.\w+\( ([^()]*) \)        # NumPy's wrapper around a number, which is kept
    | , (?=\s*+[}\]])              # a comma after the last item
    | (?<=}) [^\d{}\[\]]++ \Z      # words below a dict
    """,
    re.VERBOSE,
)
_PRINTED = re.compile(
    r"""
      ("(?:[^"\\\n]|\\.)*+")                                 # a text in double quotes, which stays as it is
    | '([^'\n]*+)'                                           # a text in single quotes
    | (?<=[{,]) (\s*+) ([-\w][-\w .]{0,40}?) [ ]? (?::|=>?)  # a bare key, with its sign
    | =>                                                     # the arrow after a key in quotes
    """,
    re.VERBOSE,
)
_DIE_FACE = re.compile("[\N{DIE FACE-1}-\N{DIE FACE-6}]")
_POINT_ZERO = re.compile(r"\.0(?<=\d\.0)(?![\d.])")  # as pandas writes the numbers of a column with blanks
_FATE_BOX = re.compile(r"\[([-+ ])\]")  # "[+]", "[-]" or "[ ]"
# A line such as "+ - 0 +". It needs a sign and a blank, so that it is no ruler.
_FATE_THROW = re.compile(r"^(?=.*[-+])(?=.*(?:0|blank))(?: ?(?:[-+]|0|blank)){3,100} ?\r?$", re.MULTILINE)


class Source:
    """A log's text. `is_headed` says that it is a table of Reroll's own making, whose first line is the heading."""

    def __init__(self, text: str, label: str, layout: Layout, is_headed: bool = False) -> None:
        self.label, self.layout, self._is_headed = label, layout, is_headed
        ends_a_dict = text[-BEGINNING:].rstrip("`); \r\n").endswith("}")
        self._json = None if is_headed else _JSON.match(text) or (_NAMED_DICT.match(text) if ends_a_dict else None)
        self.is_json = bool(self._json)
        self.text = text if self.is_json else _with_plain_faces(text)
        self._titles: list[str] = []  # the table's notes, which count only if the log is read as that table

    @cached_property
    def data(self) -> object:
        """The text as JSON or, failing that, as a dict that a program has printed."""
        text = self.text
        if self._json:  # blank lines stand for the titles, so that messages name the right line
            text = "\n" * text.count("\n", 0, self._json.end()) + text[self._json.end() :].rstrip().rstrip("`);")
        try:
            return load_json(text)
        except json.JSONDecodeError as error:
            try:
                return load_json(_PRINTED.sub(_as_json, _NO_DATA.sub(r"\1", text)))
            except json.JSONDecodeError:
                raise RerollError(f"{self.label}, line {error.lineno}: this is not valid JSON ({error.msg}).") from None

    @cached_property
    def table(self) -> Table:
        table = Table(self.text, self.label, _is_value, self._titles.append, self._is_headed)
        if not table.sample:
            has_comments = any(map(is_comment, self.text[:BEGINNING].splitlines()))
            cure = 'If its comments hold them, take out the "#" or "//".' if has_comments else "Give one a line."
            raise RerollError(f"{self.label} has no values. {cure}")
        if table.has_more_rows_than(MAX_ROLLS):
            raise too_many(self.label)
        return stacked(table, self._titles.append)

    @cached_property
    def sheet(self) -> Sheet:
        return Sheet(self.table, self.layout)

    @cached_property
    def listing(self) -> Listing | None:
        return listing_in(self.text, self.sheet.table.sample)

    def log_of_table(self) -> RollLog:
        """An empty log, with the notes on the lines that are no part of the table."""
        return RollLog(self.table.label, notes=self._titles.copy())


def _is_value(cell: str) -> bool:
    return is_face(cell) or cell in FATE or bool(DECORATED.fullmatch(cell))


def _with_plain_faces(text: str) -> str:
    """The text with numbers for pictures of dice, and with names for the faces of Fate dice.

    Without those names, a throw such as "----" would pass for a ruler.
    """
    if len(set(_DIE_FACE.findall(text, 0, BEGINNING))) > 2:  # one or two may be ornaments
        text = _DIE_FACE.sub(lambda face: str(ord(face[0]) - ord("\N{DIE FACE-1}") + 1) + " ", text)
    text = _POINT_ZERO.sub("", text)
    if "[+]" in text and "[-]" in text:
        text = _FATE_BOX.sub(lambda box: box[1].replace(" ", "0"), text)
    if throw := _FATE_THROW.search(text, 0, BEGINNING):
        dice = len(throw[0].replace("blank", "0").replace(" ", "").strip())
        names = str.maketrans({"-": " minus ", "+": " plus ", "0": " 0 "})
        text = re.sub(rf"(?m)^(?: ?[-+0]){{{dice}}} ?\r?$", lambda line: line[0].translate(names), text)
    return text


def load_json(text: str) -> object:
    """The value of a JSON text, or a list of values if it has one on each line."""
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":  # json's errors differ only in their words
            raise
        return [_DECODER.decode(line) for line in re.split(r"[\r\n]", text) if line.strip()]


def _as_json(match: re.Match[str]) -> str:
    """The JSON for one match of `_PRINTED`, which is a part of a dict as Python, JavaScript, Java or Ruby prints it."""
    text, in_single_quotes, space, key = match.groups()
    if key:
        return f'{space}"{key}":'
    return ":" if match[0] == "=>" else text or json.dumps(in_single_quotes)


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """A dict in which a repeated key hides nothing: lists under one key are joined, and others get a new key."""
    found: dict[str, object] = {}
    for key, value in pairs:
        earlier = found.get(key)
        if isinstance(earlier, list) and isinstance(value, list):
            earlier.extend(value)
        else:
            found[f"{key} ({len(found)})" if key in found else key] = value
    return found


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_int=lambda digits: int(digits) if len(digits) <= MAX_DIGITS else digits
)
