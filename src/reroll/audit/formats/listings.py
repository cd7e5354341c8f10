"""A tally in anyone's words: lines of one shape, in which one place has the faces and another has their counts.

A line such as "Side 6: 31 times (17%)" is split into its numbers (6, 31 and 17%) and the gaps around them. A "place" is
an index among those numbers, like a column. A line's "shape" is the words in its gaps. `_of_run` looks for lines of one
shape, and `_of_pairs` for items such as "H: 55, T: 45".

The same lines may be numbered rolls: "1: 4", "2: 6", "3: 1". So a `Listing` is only a possible reading. It "is told" if
the text itself shows it to be a tally, as "Side 6: 31 times" does, or shares that match the counts. `tallies` takes a
told listing for a tally at once, and weighs the numbers of any other. To recognise a new wording, add its word to one
of the sets below, in the singular.
"""

import re
from itertools import groupby
from typing import NamedTuple

from reroll.audit.formats.sheets import MIN_FACES, counts_up
from reroll.tables import Row, numbered_lines
from reroll.typography import normalized

MAX_TEXT = 20_000  # characters, which hold the tally of a d100 and a page about it
MAX_FACES = 100  # of a tally that no heading announces
MAX_FIGURES = 30  # other numbers, such as a mean. More than these, and than the tally has, make the file a log
ROUNDING = 5  # percent by which rounded shares may miss their sum
NOISE = 1e-6  # a share that is printed with all its digits is right only to about this

_NUMBER = re.compile(
    r"""(
    (?: (?<![\w.])-? | (?<=\dx) )       # not inside a word such as "d6", but after the "x" of "6x31"
    \d{1,15}+ (?:,\d{3}\b)*+            # with any thousands
    (?: \.\d{1,20}+ | ,\d+(?=[ ]?%) )?+  # decimals, which have a comma only in a percentage
    (?: [ ]?% | (?![^\Wsx]) )           # no letter follows, except as in "6s" and "31x"
    )""",
    re.VERBOSE,
)
# "1.234" or "1 234", in a cell of its own.
_THOUSANDS = re.compile(r"""(?<=[;\t|"]) ?[1-9]\d{0,2}(?:[,. ']\d{3})+ ?(?=[;\t|"]|$)""")
_PAIRED = re.compile(
    r"""
    (?P<name> [^\W\d][^:=,;\t]*? | '?s? )            # a face's name, or the end of "6's"
    (?: \s*(?::|=>?|->)\s* | \s+[-x\u00d7]\s* )      # the sign before its count
    """,
    re.VERBOSE,
)
_BETWEEN_PAIRS = re.compile(r"[;\t]|,(?!\d{3}\b|\d+ ?%)")  # but no comma of thousands or decimals

# Words are compared without a last "s". In "Side 6: 31" the 6 is a face, and in "Game 6: 31 rolls" it is none.
_OF_A_FACE = {"face", "side"}
_OF_A_COUNT = {"time", "count", "frequency", "occurrence"}
_OF_A_TALLY = {"frequency", "frequencie", "freq", "occurrence", "tally", "histogram"}  # in the line above it
_BEFORE_A_FACE = {*_OF_A_FACE, *_OF_A_COUNT, *"you rolled roll the number value sum total dice die of for".split()}
_BEFORE_A_TRY = set("game trial turn round session run test attempt try day sample simulation batch level".split())


class Line(NamedTuple):
    row: Row
    numbers: list[str]
    gaps: list[str]  # before, between and after them

    @property
    def shape(self) -> list[set[str]]:
        """The words in each gap, apart from articles and the bars of a chart."""
        words = ((word.removesuffix("s") for word in re.findall(r"\w+", gap.lower())) for gap in self.gaps)
        return [{word for word in each if word not in ("", "a", "an") and set(word) != {"x"}} for each in words]


class Listing(NamedTuple):
    """A text read as a tally."""

    lines: list[Line]
    faces: list[str]
    counts: dict[int, list[int]]  # for each place that could hold the counts, its numbers, parallel to `faces`
    is_told: bool  # its words, its title or its shares say that it is a tally
    others: list[Line]  # the lines that are no part of it
    stray: Row | None = None  # one of the others that may belong to it, or to a second tally


def listing_in(text: str, data: list[Row]) -> Listing | None:
    """The tally that a short text could be, if any. `data` has the rows between the titles and the summaries."""
    if len(text) > MAX_TEXT:
        return None
    lines = [_parsed(Row(number, line, []), line) for number, line in numbered_lines(normalized(text))]
    runs = [list(run) for _, run in groupby(lines, lambda line: line.shape)]
    in_data = {row.line for row in data}
    pairs = [_parsed(row, pair) for row in data for pair in _pairs_in(row.text)]
    longest = max(runs, key=lambda run: len(run) if len(run[0].numbers) > 1 else 0, default=[])
    return _of_run(longest, lines) or _of_pairs(pairs, [line for line in lines if line.row.line not in in_data])


def _parsed(row: Row, text: str) -> Line:
    """Split a row's text, or a part of it, into gaps and numbers. The numbers lose their thousands' marks."""
    text = _THOUSANDS.sub(lambda cell: "".join(filter(str.isdecimal, cell[0])), text.strip())
    if re.match(r"\D*\d+,\d", text):  # no face has thousands, so these commas part cells
        text = text.replace(",", " ")
    face, colon, strokes = text.partition(":")
    if colon and set(strokes) - {" "} == {"|"}:  # "6: |||| ||"
        text = f"{face}: {strokes.count('|')} times"
    parts = _NUMBER.split(text)
    numbers = [number.replace(",", "." if "%" in number else "") for number in parts[1::2]]
    return Line(row, numbers, parts[::2])


def _pairs_in(text: str) -> list[str]:
    """Split a line such as "H: 55, T: 45" into its items."""
    if text.startswith("[("):  # Python's list of pairs
        text = text.replace("), ", ";").replace(",", ":").translate(str.maketrans("", "", "[]()'"))
    return list(filter(str.strip, _BETWEEN_PAIRS.split(text)))


def _of_run(run: list[Line], lines: list[Line]) -> Listing | None:
    """The tally in these lines of one shape, if they are one. `lines` are all those of the text.

    The faces come first, or second of two as `uniq -c` prints them. They must count up, unless the text says that it is
    a tally.
    """
    places = _places(run)
    if not MIN_FACES <= len(run) <= MAX_FACES or len(places) < 2:
        return None
    in_order = [at for at, cells in enumerate(places) if counts_up(cells)]
    face = 1 if in_order == [1] and len(places) == 2 else 0  # the place of the faces
    faces = places[face]
    counts = _counts_among(places, face)
    if not counts or len(set(faces)) < len(faces) or not all(cell.lstrip("-").isdecimal() for cell in faces):
        return None
    lead = run[0].shape[0]  # the words before the first number
    low, high = min(map(int, faces)), max(map(int, faces))
    above = lines[: lines.index(run[0])][-1:]  # the line just above the run, if there is one
    is_titled = any(set().union(*line.shape) & _OF_A_TALLY for line in above)
    is_told = _is_told(run, count_place=min(counts), is_titled=is_titled)
    if not is_told and (face not in in_order or high > MAX_FACES or lead & _BEFORE_A_TRY):
        return None
    # "Roll 2: 5" and "2. 5" are how people number rolls, so some number must be too high for a die of so many faces.
    may_number_rolls = lead or face == 1 or run[0].gaps[1][:1] in ".)"
    highest_count = max(map(max, counts.values()))
    if not is_told and may_number_rolls and highest_count <= high:
        return None

    def may_belong(line: Line) -> bool:
        """Whether another line could be one more face of this tally, or a line of a second one."""
        if len(line.numbers) <= face or not line.numbers[face].lstrip("-").isdecimal():
            return False
        number = int(line.numbers[face])
        is_next = number in (low - 1, high + 1) and len(line.numbers) > 1
        is_alike = line.shape[0] == lead and (low - 1 <= number <= high + 1 or line.shape == run[0].shape)
        return is_next or is_alike

    others = [line for line in lines if line not in run]
    other_figures = sum(len(line.numbers) for line in others if not may_belong(line))
    if other_figures > max(MAX_FIGURES, len(run) * len(places)):
        return None
    stray = next((line.row for line in others if may_belong(line)), None)
    return Listing(run, faces, counts, is_told, others, stray)


def _of_pairs(items: list[Line], others: list[Line]) -> Listing | None:
    """The tally in items such as "H: 55", if they are one. Their faces may be names, and in any order.

    Each needs a sign between its face and its count. Other words among them are allowed only if shares confirm the
    counts.
    """
    pairs = [line for line in items if line.numbers]
    if len(pairs) < 2:
        return None
    face = None if pairs[0].gaps[0] else 0  # the place of the faces, or None if they are names
    first = 0 if face is None else 1  # the place of the counts
    # An item without a sign gives no face, and so fails the test of `len(set(faces))` below.
    signs = [_PAIRED.fullmatch(line.gaps[first]) for line in pairs]
    faces = [sign["name"] if face is None else line.numbers[0] for sign, line in zip(signs, pairs, strict=True) if sign]
    are_names = not any(map(str.isdigit, "".join(faces)))
    is_alike = all(bool(line.gaps[0]) == are_names and len(line.numbers) == len(pairs[0].numbers) for line in pairs)
    if len(set(faces)) < len(pairs) or not is_alike:
        return None
    places = _places(pairs)
    counts = _counts_among(places, face)
    has_other_words = pairs != items or any(set().union(*line.shape[1:]) - {"time", "roll"} for line in pairs)
    if list(counts) != [first]:  # the number after the sign must be the only one that could be the count
        return None
    if has_other_words and not any(_are_shares(cells, counts[first]) for cells in places):
        return None
    return Listing(pairs, faces, counts, are_names or _is_told(pairs, count_place=1), others)


def _places(lines: list[Line]) -> list[list[str]]:
    """The numbers at each place: "1: 14" and "2: 17" give [["1", "2"], ["14", "17"]]. Each line must have as many."""
    return [list(cells) for cells in zip(*(line.numbers for line in lines), strict=True)]


def _counts_among(places: list[list[str]], face: int | None) -> dict[int, list[int]]:
    """Return the numbers of each place that could hold the counts. `face` is the faces' place, if they have one.

    For lines such as "6: 31 of 180" that is only the place of the 31. If several remain, the user is asked.
    """
    whole = {at: list(map(int, cells)) for at, cells in enumerate(places) if at != face and "".join(cells).isdecimal()}
    # A place that only repeats the total or the mean of another, as in "31 of 180", has no counts.
    figures = {figure for each in whole.values() if len(set(each)) > 1 for figure in (sum(each), sum(each) / len(each))}
    whole = {at: counts for at, counts in whole.items() if len(set(counts)) > 1 or counts[0] not in figures}
    # Expected counts may have their shares too. They add up as the true ones do, and so both stay.
    # Rounding may move a sum by less than 1 for each count.
    totals = [sum(counts) for counts in whole.values() if any(_are_shares(cells, counts) for cells in places)]
    confirmed = {at: each for at, each in whole.items() if any(abs(sum(each) - total) < len(each) for total in totals)}
    return confirmed or whole


def _are_shares(cells: list[str], counts: list[int]) -> bool:
    """Whether the cells are the counts' fractions or percentages, to their last digit."""
    if not sum(counts) or not set("".join(cells)) & set(".%"):
        return False
    shares = [cell.rstrip(" %") for cell in cells]
    tolerance = max(10.0 ** -max(len(share.partition(".")[2]) for share in shares), NOISE)
    pairs = [(float(share), count / sum(counts)) for share, count in zip(shares, counts, strict=True)]
    return any(all(abs(share - scale * part) < tolerance for share, part in pairs) for scale in (1, 100))


def _is_told(lines: list[Line], count_place: int, is_titled: bool = False) -> bool:
    """Whether the lines say that they are a tally, by shares, a total or words. Gap i comes just before number i.

    Matching shares, or a total as in "31 of 180", prove it. Words count only if those before the first number could
    introduce a face: "Side 6: 31 times" is told, and "Game 6: 31 times" is not.
    """
    places, shape, gaps = _places(lines), lines[0].shape, lines[0].gaps
    counts = list(map(int, places[count_place]))
    if any(_are_shares(cells, counts) or set(cells) == {str(sum(counts))} for cells in places):
        return True
    if not shape[0] <= _BEFORE_A_FACE:
        return False
    percents = [sum(float(cell.rstrip(" %")) for cell in cells) for cells in places if "%" in cells[0]]
    has_percents = any(abs(each - 100) < ROUNDING for each in percents)
    names_a_face = shape[0] & _OF_A_FACE or gaps[0].lower().endswith(" of ")  # as "Number of 6s" does
    names_a_count = set().union(*shape[1:]) & _OF_A_COUNT or gaps[count_place + 1].startswith(" roll")
    has_times_sign = gaps[count_place].strip() in ("x", "\N{MULTIPLICATION SIGN}")
    return bool(is_titled or names_a_face or names_a_count or has_times_sign or has_percents)
