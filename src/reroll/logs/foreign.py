"""Logs that Reroll's recorder did not write: its text format from any engine, and both forms of YAL's random_log.

docs/trace-format.md gives the text format. YAL's random_log is a script for GameMaker, which prints a *record* for each
call, and below it perhaps the *callers*, which are the lines of its stack:

    frame 12    irandom(5) -> 3            a tag, the call and its result
        gml_Object_obj_chest_Step_0:4      a caller
    ?    choose[ 1,2,3 ] -> 2              the tag "?" stands for none, and some calls have square brackets

The script keeps only its last YAL_RING records, in a ring buffer. To accept a further call, add it to `_YAL_CALLS`, and
to `_KIND_OF` if it is no draw.

A log is *cut* if the program ended in the middle of writing it. Its broken last line is then left out. A broken line
anywhere else is an error.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from reroll.errors import RerollError, shorten
from reroll.logs.events import DRAW, ENTROPY, FIELDS, FRAME, FRAMES_APART, KINDS, NOTE, SEED, STATE, VERSION, Event

YAL_RING = 8192  # records that YAL's script keeps
MAX_YAL_LINE = 20_000  # A longer line is no record, and would be slow to match.
HEADER = re.compile(r"^[ \t\"]*reroll trace (\d{1,9})\b.*$", re.MULTILINE | re.IGNORECASE)

# One of YAL's records: an optional tag, then `name(arguments)` or `name[ arguments ]`, and an optional result. Copies
# from the web have spaces for tabs.
_RECORD = re.compile(
    r"(?:(?P<tag>\S[^\t]{0,200}?)(?:\t| +))?(?P<name>[a-z_]\w*)"
    r"(?:\((?P<arguments>.*?)\)|\[ ?(?P<array>.*?) ?\])(?: -> (?P<result>.*))?"
)
_YAL_CALLS = ("random", "irandom", "choose", "random_range", "irandom_range", "random_set_seed", "random_log")
_PARTICLES = re.compile("part_particles_create|part_emitter_burst|effect_create_")
_KIND_OF = {
    "random_set_seed": SEED,
    "randomize": ENTROPY,
    "randomise": ENTROPY,
    "random_log": NOTE,
    "random_get_seed": NOTE,
}
# The beginning of a record that has a tag and a result, and a line of the stack that may follow a record.
_TAGGED = re.compile(rf"^\S[^\t\n]{{0,200}}?(?:\t| +)(?:{'|'.join(_YAL_CALLS)})[(\[].* -> ", re.MULTILINE)
_CALLER = re.compile(r"^[ \t]+gml_\w+", re.MULTILINE)
_TRACER_IN_HEADER = re.compile(r"\d\t\w")  # the version, a tab and a name, as in "reroll trace 1\tlua"
_ONLY_IN_LOGS = re.compile(r"[^#\"(]*?(\t\w+\(|[\t ]\w+\[ )|\? +\w+\(")  # a tab before the call, `[ `, or the tag "?"


@dataclass
class Foreign:
    """The events of a foreign log, and what is known of its state. `Log` explains the flags."""

    events: list[Event] = field(default_factory=list)
    is_yal: bool = False  # That script's `choose` is really `irandom`.
    has_dropped: bool = False  # it is a ring buffer that has gone round
    has_numbers: bool = True
    is_cut: bool = False
    was_killed: bool = False
    sites: dict[str, str] = field(default_factory=dict)  # by the name of a stack that it defines, that of its call site


def is_log(text: str) -> bool:
    """Whether the text is a log, and not a rolls file.

    "chest irandom(5) -> 3" could be either, and counts as a rolls file. It is a log if it has the header or a caller,
    or if its first tagged record has a form that no rolls file has.
    """
    head = text[:100_000]
    tagged = [match[0] for match in _TAGGED.finditer(head)]
    if HEADER.search(head) or (tagged and _CALLER.search(head)):
        return True
    return bool(tagged and _ONLY_IN_LOGS.match(tagged[0]))


def read_foreign(text: str, label: str) -> Foreign:
    """Parse a log in Reroll's text format if it has that header, and otherwise as YAL's. `label` names it in errors."""
    header = HEADER.search(text[:10_000])
    if header and int(header[1]) > VERSION:
        raise RerollError(f"{label} is a trace of version {header[1]}, from a later Reroll. Upgrade to read it.")
    lines = list(enumerate(re.split(r"\r\n|\r|\n", text.rstrip("\0")), 1))
    names_its_tracer = bool(header and _TRACER_IN_HEADER.search(header[0]))
    log = _read_own_format(lines, label, names_its_tracer) if header else _read_yal(lines, label)
    log.was_killed = log.is_cut and text.endswith("\0")
    if not log.has_numbers:
        log.events = list(numbered(log.events, 1 if log.has_dropped else None))
    return log


def _frame(text: str) -> str:
    """A caller's line in one form. GameMaker's newest runtime writes `PATH.gml (LINE): name`."""
    if match := re.fullmatch(r"(?:.*[\\/])?(.+?) \((\d+)\): (.*)", text := text.strip()):
        return f"{match[1]}:{match[2]} in {match[3]}"
    return text


def _read_own_format(lines: list[tuple[int, str]], label: str, promises_end: bool) -> Foreign:
    """Parse the lines after the header. `promises_end` says that the tracer writes `end` after a whole run."""
    log = Foreign(is_cut=_is_cut(lines, promises_end))
    stacks: dict[str, str] = {}  # each one's frames, by its name with the @
    has_begun = False  # whatever is above the header is the program's own output
    for line_number, line in lines[:-1] if log.is_cut else lines:
        if HEADER.match(line):
            has_begun = True
            continue
        if not has_begun:
            continue
        padded = [*line.split("\t"), *[""] * FIELDS]  # a tracer may leave off empty fields
        kind, stream, number_text, call, result, shared, stack, thread, tag = map(str.strip, padded[:FIELDS])
        kind = kind.lower()
        if kind == "stack":  # its fields are not an event's, but a name, a site and the frames
            name = f"@{stream}"
            log.sites[name] = number_text
            stacks[name] = call
        elif kind == FRAME:  # its only field is the frame's label
            log.events.append(Event(line_number, FRAME, call=stream))
        elif kind in KINDS and call and re.fullmatch(r"(-?\d{1,20})?", number_text):
            frames_text = stacks.get(stack, stack)  # the field has a stack's name, or else the frames themselves
            frames = tuple(_frame(each) for each in frames_text.split(FRAMES_APART) if each)
            number = int(number_text) if number_text else None
            if number is None and kind not in (NOTE, ENTROPY):  # only those two may go without
                log.has_numbers = False
            log.events.append(
                Event(line_number, kind, stream or "random", number, call, result, shared, frames, thread, tag, stack)
            )
        elif kind == "dropped":
            log.has_dropped = True
        elif line.strip() and kind != "end" and not kind.startswith("#"):
            raise RerollError(
                f'{label}, line {line_number}: "{shorten(line)}" is not a line of a trace. '
                "It needs a kind, a stream, a number, a call and a result, with tabs between them."
            )
    return log


def _is_cut(lines: list[tuple[int, str]], promises_end: bool) -> bool:
    """Whether a log in Reroll's text format stops before its program's end."""
    if promises_end:
        return not any(line.strip() == "end" for _, line in reversed(lines))
    # Otherwise the only sign is a last line with fewer fields than the one before it.
    _, last = lines[-1]
    before = lines[-2][1] if len(lines) > 1 else ""
    return last.strip() not in ("", "end") and last.count("\t") < before.count("\t")


def _yal_events(lines: list[tuple[int, str]]) -> tuple[list[Event], tuple[int, str] | None]:
    """The events with their callers, and the first line that is neither a call nor a caller."""
    records: list[tuple[Event, list[str]]] = []
    stray = None
    for number, line in lines:
        match = _RECORD.fullmatch(line.strip()) if len(line) < MAX_YAL_LINE else None
        name = match["name"] if match else ""
        if match and (name in _YAL_CALLS or name in _KIND_OF or _PARTICLES.match(name)):
            tag, result = match["tag"] or "", match["result"] or ""
            given = match["arguments"] or match["array"] or ""
            event = Event(number, _KIND_OF.get(name, DRAW), "random", None, f"{name}({given})", result)
            records.append((event._replace(tag="" if tag == "?" else tag.strip()), []))
        elif records and line.strip() and (line[0] in " \t" or line.startswith("gml_")):
            records[-1][1].append(_frame(line).replace("\t", " "))
        elif records and line.strip():  # anything above the first record is passed over
            stray = stray or (number, line)
    # GameMaker ends a call stack with a 0.
    events = [event._replace(stack=tuple(each for each in frames if each != "0")) for event, frames in records]
    return events, stray


def _read_yal(lines: list[tuple[int, str]], label: str) -> Foreign:
    events, stray = _yal_events(lines)
    if not events:
        raise RerollError(
            f"{label} is not a trace. Record one with `reroll trace`, or with the script of `reroll gml`."
        )
    is_cut = bool(stray) and stray == lines[-1]
    if stray and not is_cut:
        raise RerollError(f'{label}, line {stray[0]}: "{shorten(stray[1])}" is neither a call nor a caller.')
    if events[-1].kind == DRAW and not events[-1].result and events[-1].line == len(lines):  # cut before its arrow
        events = events[:-1]
        is_cut = True
    if has_dropped := len(events) == YAL_RING or _ends_with_its_oldest(events):
        events.insert(0, events.pop())  # a full ring prints its oldest record last
    return Foreign(events, is_yal=True, has_dropped=has_dropped, has_numbers=False, is_cut=is_cut)


def _ends_with_its_oldest(events: list[Event]) -> bool:
    """Whether the last record is the oldest, as in a full ring buffer of any size.

    That shows if the tags are frame numbers which rise, and then fall back to the first one or just before it. So it
    holds for 41, 42, 45, 40, and not for 41, 42, 45, 0, where the game's counter was reset.
    """
    frames = [int(found[0]) for event in events if (found := re.search(r"\d{1,18}", event.tag))]
    if len(frames) != len(events) or len(frames) < 3:
        return False
    *rest, last = frames
    return rest == sorted(rest) and rest[0] - 1 <= last <= rest[0] < rest[-1]


def numbered(events: list[Event], first: int | None) -> Iterator[Event]:
    """Number each stream's events: 0 for its first seeding and up from there, and -1 and down before it.

    A ring buffer may have lost the seeding. If `first` is given, every stream counts up from that instead.

    So draw, draw, seed, draw get -1, -2, 0, 1. `short_form.completed` numbers in the same way, and must be kept in
    step.
    """
    last: dict[str, int] = defaultdict(lambda: first - 1 if first else 0)  # by stream: the last number given
    seeded = {event.stream for event in events} if first else set()  # the streams that count upwards
    for event in events:
        if event.kind in (SEED, STATE) and event.stream not in seeded:
            seeded.add(event.stream)
            last[event.stream] = -1  # so that this event gets 0
        if event.kind in (NOTE, FRAME) or (event.kind == ENTROPY and event.stream not in seeded):
            yield event._replace(number=None)
        else:
            last[event.stream] += 1 if event.stream in seeded else -1
            yield event._replace(number=last[event.stream])
