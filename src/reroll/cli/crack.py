"""`reroll crack`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, TypedDict

import typer

from reroll.cli import following, options
from reroll.cli.output import counted, exit_status, say, say_json, shown, users_code
from reroll.cli.roll import describe_state
from reroll.errors import RerollError

if TYPE_CHECKING:
    from reroll.crack import Answer, Candidate

MAX_LISTED_STREAMS = 10  # --json has them all


class _CrackOptions(TypedDict):
    """The keyword arguments that the library's `crack` and `follow` both take."""

    call: str | None
    die: int | None
    column: str | None
    gaps: range | None
    typos: int
    seeds: list[range] | None
    state: str | None
    within: int | None
    next: int
    before: int
    seconds: float
    threads: int | None
    cluster: str | None
    device: str


def crack(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A rolls file, or a Python file with keep(rng).")],
    engine: Annotated[
        str | None, typer.Option(metavar="E", help="The game's engine. The default is to try each that has the calls.")
    ] = None,
    call: options.Call = None,
    die: Annotated[
        int | None, typer.Option(metavar="N", help="The file lists only the results of a die with N sides.")
    ] = None,
    column: options.Column = None,
    after: Annotated[int, typer.Option("--next", metavar="N", help="Show the next N results.")] = 5,
    before: Annotated[int, typer.Option(metavar="N", help="Show the N results that came before.")] = 5,
    within: Annotated[
        str | None, typer.Option(metavar="K", help="Allow up to K draws before the first line. [default: 50000]")
    ] = None,
    seeds: Annotated[
        str | None, typer.Option(metavar="A..B", help="The seed is known to be in this range of numbers or dates.")
    ] = None,
    state: Annotated[str | None, typer.Option(metavar="S", help="The rolls come after this state.")] = None,
    gaps: Annotated[
        str | None, typer.Option(metavar="A..B", help="This many unseen draws lie between each line and the next.")
    ] = None,
    typos: Annotated[int, typer.Option(metavar="N", help="Up to N lines may be wrong.")] = 0,
    seconds: Annotated[float, typer.Option(metavar="S", help="Give up after S seconds.")] = 120,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep reading the file, and answer each roll or state that is added.")
    ] = False,
    want: Annotated[
        list[str] | None, typer.Option(metavar="LINE", help="With --follow: a roll that you want to get; repeatable.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="FILE", help="With --follow: what you want to get, as rolls or keep(rng).")
    ] = None,
    per_frame: Annotated[
        int | None, typer.Option(metavar="N", help="With --want or --target: the game draws N times a frame.")
    ] = None,
    threads: options.Threads = None,
    cluster: options.Cluster = None,
    device: options.Device = "cpu",
    details: Annotated[bool, typer.Option("--details", help="Also say all that was and was not tried.")] = False,
    as_json: options.Json = False,
) -> None:
    """Find the generator's state from the rolls that a game showed.

    Example: reroll crack examples/dice.txt --engine gm8
    """
    from reroll import crack as library
    from reroll.cli.progress import Terminal

    unseen = options.span(gaps, "--gaps")
    keywords: _CrackOptions = {
        "call": call,
        "die": die,
        "column": column,
        "gaps": unseen,
        "typos": typos,
        "seeds": options.seed_ranges(seeds),
        "state": state,
        "within": None if within is None else options.integer(within, "--within"),
        "next": after,
        "before": before,
        "seconds": seconds,
        "threads": threads,
        "cluster": cluster,
        "device": device,
    }
    if follow:
        with Terminal() as watcher:
            wanted = following.target_of(target, want)
            updates = library.follow(file, engine, target=wanted, per_frame=per_frame, watcher=watcher, **keywords)
            following.report(updates, watcher, as_json)  # this exits
    if target is not None or want or per_frame is not None:
        raise RerollError("--target, --want and --per-frame go with --follow. Otherwise use `reroll search --state`.")
    with users_code(), Terminal() as watcher:
        answer = library.crack(file, engine, watcher=watcher, **keywords)
    if as_json:
        say_json(asdict(answer), is_precious=True)
    else:
        _report(answer, details)
        if unseen and len(unseen) > 1 and answer.candidates:
            say("The results before and next are those of a stream with no gaps.")
    raise typer.Exit(exit_status(answer.status == "unique", answer.interrupted))


def _report(answer: "Answer", details: bool) -> None:
    from reroll.crack import wording

    say(wording.with_status(answer))
    for candidate in answer.candidates:
        say()
        _show(candidate, is_sure=answer.status == "unique")
    say()
    if len(answer.places) > max(len(answer.candidates), 1):
        _list_places(answer)
    if answer.false_match_chance is not None:
        say(wording.assumption(answer))
        say(wording.evidence(answer.evidence_bits, answer.false_match_chance))
    if answer.sure_next and answer.status != "unique":
        say(f"All that fits gives these next: {'  '.join(map(shown, answer.sure_next))}")
    advice = answer.advice if details or answer.status == "unique" else answer.advice[:1]
    for sentence in (*advice, *wording.related_engines(answer)):
        say(sentence)
    if len(answer.states) > 1 and answer.status != "unique":
        say(f"In all, {len(answer.states):,} states fit. --json lists them, and `reroll route --states` reads that.")
    if details:
        for label, names in (("Ruled out", answer.ruled_out), ("Not tested", answer.untested)):
            for name in names:
                say(f"{label}: {name}.")
    elif answer.status in ("none", "unfinished"):
        say("--details says what was tried, and what else could be.")


def _list_places(answer: "Answer") -> None:
    """Print a line for each stream in which the rolls fit, with the draws that lie before the first roll."""
    streams: dict[str, list[int]] = {}
    for place in answer.places:
        origin = "the given state" if place.seed is None else f"seed {place.seed}"
        streams.setdefault(f"{origin} of {place.engine}", []).append(place.offset)
    for origin, offsets in list(streams.items())[:MAX_LISTED_STREAMS]:
        say(f"The rolls fit {', '.join(map(str, sorted(offsets)))} draws after {origin}.")
    if answer.has_more_places or len(streams) > MAX_LISTED_STREAMS:
        say("They fit more places too.")


def _show(candidate: "Candidate", is_sure: bool) -> None:
    """Print one state that fits, as labelled rows. A row with nothing to say is left out."""
    from reroll.crack.wording import unconfirmed

    rows = {"engine": candidate.engine, "call": candidate.call or ""}
    cures = (
        f"result {each.number:,} (line {each.line}) should be {shown(each.expected)}"
        for each in candidate.wrong_results
    )
    rows["wrong"] = "; ".join(cures)
    if candidate.missed_number:
        rows["missed"] = f"a roll before result {candidate.missed_number:,} (line {candidate.missed_before})"
    if candidate.doubled_number:
        rows["doubled"] = f"result {candidate.doubled_number:,} (line {candidate.doubled_line})"
    rows["gaps"] = "; ".join(
        f"{counted(gap.draws, 'draw')} at line {gap.line}" for gap in candidate.gaps if gap.draws is not None
    )
    if candidate.seed is not None:
        rows["seed"] = str(candidate.seed)
        if candidate.seed_is_class:
            rows["seed"] += " (the lowest of many that give this stream)"
    if candidate.offset:
        rows["offset"] = f"{counted(candidate.offset, 'draw')} before the first line"
    rows["before"] = "  ".join(map(shown, candidate.before))
    rows["next"] = "  ".join(map(shown, candidate.next))
    rows["state"] = describe_state(candidate.state, candidate.shown_state)
    if is_sure and candidate.unconfirmed_lines:
        rows["recheck"] = unconfirmed(candidate.unconfirmed_lines)
    for label, text in rows.items():
        if text:
            say(f"  {label:8}{text}")
