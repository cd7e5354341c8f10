"""Who made a roll in a chat. A name must never depend on the result, or fair rolls would look unfair by name."""

import re
from functools import lru_cache

from reroll.audit.formats.dropped import DROPPED_WORDS

MAX_WORDS, MAX_NAME = 3, 40  # words and characters. Anything longer is a sentence
MAX_HEADER = 200  # characters of a line in which a name is looked for

# A name ends before one of these.
_VERB = re.compile(
    r"\b(?:rolled|rolls|rolling|roll|threw|throws?|request|result|uses|attacks|makes|casts|w\u00fcrfelt|obtient)\b"
    r"|:game_die:",
    re.I,
)
# A name with one of these words, such as "Critical hit", depends on the result.
_RESULT_WORD = re.compile(r"\b(?:crit\w*|hits?|miss\w*|succe\w+|fail\w*|fumble\w*|nat(?:ural)?|doubles?)\b", re.I)
# A whole label such as "misses", "high rolls" or "dropped_dice".
_SORTING_LABEL = re.compile(
    rf"(?:crit(?:ical)?s?|hits?|miss(?:es|ed)?|succe\w+|fail\w*|fumbles?|(?:high|low)(?:er|est)?|kept|{DROPPED_WORDS})"
    r"(?:[ _]?(?:rolls?|dice|die|hits?))?",
    re.I,
)
# Text that is no name: an action such as "[Attack] Sword" or "damage =", or the "I just" that begins a sentence.
_NO_NAME = re.compile(r"[\]=]|^(?:I|we|just|I just|I've)$", re.I)
# Signs at either end, as a bot puts around a critical hit. Without them, "** Ann **" is "Ann", and "Ann (GM)" stays.
_ORNAMENTS = re.compile(r"^[^\w(]+|(?<=[\w)])[^\w)=]+$")
# From here on, each pattern has its own bound on the length of a name. A change of MAX_NAME does not move those.
_CHANNEL = re.compile(r"^\[\w+\] (?=[^:]{1,40} : )")  # the "[Party] " of "[Party] Ann : ..."
_NICK = re.compile(r"<([^<>]{1,40})>")  # IRC's way to write "Ann:"
_ACTION = re.compile(r"(.{1,40}?) (?:makes|attacks|casts|uses) .*!")  # Avrae's title above a roll
_MENTION = re.compile(r"@([^,:@]{1,40}),")  # "@Ann, you rolled ..."
# A name with a number, such as "Player 2".
_NUMBERED = r"(?i:player|team|seat|side|bot|cpu|ai|computer|guest|user|spieler|joueur|jugador)[ ]\d{1,3}\b(?![:/.]\d)"
_STAMP = re.compile(
    rf"""
      \b(?P<name>{_NUMBERED})                            # this comes first, so that its number is kept
    | \[[^\]]*\d[^\]]*\]                                 # "[12:30]"
    | \b[A-Z][a-z]{{2,8}}[ ]\d\d?,[ ]\d{{4}}             # "March 3, 2025"
    | (?<![\w#]) \d[\d/:.,T-]* Z? (?:[ ]?[AP]M|\b)       # "2025-03-03T12:30Z", "3:15 PM", or any number
    """,
    re.VERBOSE,
)
# A line that only names the speaker of the lines below it.
_HEADER = re.compile(
    rf"""
      \[[^\]]*\d:\d[^\]]*\][ ] ([^:]{{1,60}})            # "[12:30] Ann"
    | @(\S.{{0,60}}?) \s* (?::game_die:|\U0001f3b2)      # "@Ann" and a picture of a die
    | ({_NUMBERED}|[^:\d]{{1,40}}) :                     # "Ann:"
    """,
    re.VERBOSE,
)


def _without_stamps(text: str, gap: str) -> str:
    """The text with `gap` for each time or other number. A name such as "Player 2" keeps its own."""
    return _STAMP.sub(lambda stamp: stamp["name"] or gap, text)


def tells_the_result(label: str) -> bool:
    """Whether a label such as "hits" or "dropped" has sorted the rolls by their results, and so is no group."""
    return bool(_SORTING_LABEL.fullmatch(label))


@lru_cache(maxsize=4096)
def name_in(text: str) -> str:
    """The last name in what stands before a roll."""
    # `_last_name` splits at commas. So a comma for each stamp keeps the words on its two sides from joining into one
    # name.
    return _last_name(_without_stamps(_CHANNEL.sub("", text), ","))


@lru_cache(maxsize=4096)
def _last_name(text: str) -> str:
    text = _NICK.sub(r"\1:", _VERB.split(text)[0])
    parts = (_ORNAMENTS.sub("", part) for part in re.split(r"[,;:|!\t]", text))
    names = [part for part in parts if any(map(str.isalpha, part)) and not _NO_NAME.search(part)]
    name = names[-1] if names else ""
    return "" if len(name.split()) > MAX_WORDS or _RESULT_WORD.search(name) else name[:MAX_NAME]


class Speakers:
    """Follows a chat, in which a name may stand on an earlier line than its roll.

    Give it every line in order, once: to `of_roll` if the line has a roll, and otherwise to `hear`.
    """

    def __init__(self) -> None:
        self._headed = ""  # the author of the message, or the name on a line of its own
        self._latest = ""  # the last to speak. Roll20 names a speaker only on a change, and begins a roll "rolling"

    @property
    def are_headed(self) -> bool:
        """Whether a message's author or a header line has named the speaker of the lines that follow."""
        return bool(self._headed)

    def begin(self, author: str) -> None:
        """A new message begins, and its author is known."""
        self._headed = author

    def hear(self, line: str) -> None:
        """Take in a line without a roll, which may name the speaker of those that follow."""
        if header := _HEADER.fullmatch(line.strip()):
            self._headed = next(filter(None, header.groups())).strip()
            self._latest = self._headed
        elif action := _ACTION.fullmatch(line.strip()[:MAX_HEADER]):
            self._headed = name_in(action[1]) or self._headed
        elif ":" in (bare := _without_stamps(line[:MAX_HEADER], "")):
            self._latest = name_in(bare.partition(":")[0]) or self._latest

    def of_roll(self, line: str, start: int) -> str:
        """The player of a line whose first roll begins at `start`. That player may become the latest speaker."""
        if line.lstrip().startswith("rolling"):  # Roll20 leaves out the name while the speaker stays the same
            return self._latest
        if mention := _MENTION.match(line[:start]):  # a bot answers someone
            return mention[1]
        # Without a verb, the text before the roll is a label and no name. The search goes a little past `start`, in
        # case the roll itself begins with its verb. Only there is a verb's length limited.
        if self._headed and not _VERB.search(line[: start + len("rolling ")]):  # "Attack: 1d20 (7)"
            return self._headed
        name = name_in(line[:start]) or self._headed
        if "rolling" in line:  # Roll20's "Ann: rolling 1d20", whose next rolls will have no name
            self._latest = name
        return name
