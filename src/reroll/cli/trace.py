"""`reroll trace`, and `reroll trace show`."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from reroll.cli import options
from reroll.cli.output import counted, say, say_json, users_code, warn
from reroll.errors import RerollError

if TYPE_CHECKING:
    from reroll.logs import Event
    from reroll.trace.replay import Remark

MAX_JSON_ITEMS = 1_000_000  # JSON is built whole in memory, where plain output is streamed


def trace(
    command: Annotated[list[str], typer.Argument(metavar="-- PROGRAM... | show FILE", show_default=False)],
    output: Annotated[str | None, typer.Option("--output", "-o", metavar="FILE", help="Record to this file.")] = None,
    last: Annotated[int | None, typer.Option(metavar="N", help="Keep only the last N draws.")] = None,
    depth: Annotated[int, typer.Option(metavar="N", help="Record N levels of each call stack. 1 is fastest.")] = 20,
    generator: options.Generator = None,
    engine: Annotated[str | None, typer.Option(metavar="E", help="With show: replay the trace on this engine.")] = None,
    stacks: Annotated[bool, typer.Option("--stacks", help="With show: print each draw's whole call stack.")] = False,
    summary: Annotated[bool, typer.Option("--summary", help="With show: leave out the draws themselves.")] = False,
    as_json: options.Json = False,
) -> None:
    """Record a program's draws, or print a trace.

    `reroll trace -o FILE -- python game.py` runs the program unchanged, and exits as it did.
    `reroll trace show FILE` prints the draws, and sums them by call site.

    Example: reroll trace show examples/particles.log --engine gamemaker
    """
    if command[0] == "show" and output is None:
        if len(command) != 2:
            raise RerollError("Name one trace: reroll trace show FILE")
        return _show(command[1], engine, stacks, summary, as_json)
    if output is None:
        raise RerollError("Name the file to record to: reroll trace -o game.trace -- python game.py")
    if engine or stacks or summary or as_json:
        raise RerollError("--engine, --stacks, --summary and --json go with `reroll trace show`.")
    from reroll.trace.launch import record
    from reroll.trace.paths import children

    status = record(command, output, last, depth, warn, generator or ())
    if others := children(output):
        names = f"{others[0]} to {others[-1]}" if len(others) > 1 else others[0]
        warn(f"Child processes drew too. See {names}.")
    raise typer.Exit(status)


def event_json(event: "Event") -> dict[str, object]:
    fields = event._asdict() | {"site": event.site}
    del fields["stack_name"], fields["shared"]
    return fields


def _show(path: str, engine: str | None, stacks: bool, only_summary: bool, as_json: bool) -> None:
    """Print a trace's draws and their totals by call site. With an engine, replay the trace and say what differs."""
    from reroll.engines import engine_class
    from reroll.logs import Log
    from reroll.trace.summary import by_site

    log, replayed = Log(path), None
    totals = by_site(log)
    draws = sum(total.draws for total in totals)
    if engine:
        from reroll.trace.replay import replay

        with users_code():
            replayed = replay(log, engine_class(engine))
    if log.is_cut:
        warn(f"{log.label} is cut off, as by a crash or a kill. It is read up to its last whole line.")
    if as_json:
        if draws > MAX_JSON_ITEMS and not only_summary:
            raise RerollError(f"--json holds at most {MAX_JSON_ITEMS:,} draws. Add --summary.")
        answer: dict[str, object] = {"draws": draws, "cut_off": log.is_cut, "dropped": log.has_dropped}
        answer["sites"] = [total._asdict() for total in totals]
        if not only_summary:
            answer["events"] = [event_json(event) for event in log.events()]
        if replayed:
            answer["replay"] = replayed._asdict() | {"remarks": [remark._asdict() for remark in replayed.remarks]}
        return say_json(answer)
    _say_events(() if only_summary else log.events(), replayed.remarks if replayed else (), stacks)
    if not only_summary:
        say("")
    say(f"{'The last ' if log.has_dropped else ''}{counted(draws, 'draw')}, by call site:")
    for total in totals:
        say(f"{total.draws:>12,}  {total.function} at {total.site or 'an unknown place'}, on {total.stream}")
    if replayed:
        doubt = f", and not {replayed.unconfirmed:,}" if replayed.unconfirmed else ""
        say(
            f"{engine} gives {counted(replayed.confirmed, 'result')}{doubt}. "
            f"No hook saw {counted(replayed.unseen, 'draw')}."
        )
    return None


def _say_events(events: Iterable["Event"], remarks: Iterable["Remark"], stacks: bool) -> None:
    """Print each event after the replay's remarks on it."""
    from reroll.trace.wording import event_line

    by_line = defaultdict(list)
    for remark in remarks:
        by_line[remark.line].append(remark.text)
    stream = None
    for event in events:
        if event.stream and event.stream != stream:
            stream = event.stream
            say(f"{stream}:")
        for text in by_line.pop(event.line, ()):
            say(f"{'!':>8}  {text}")
        say(event_line(event))
        for frame in event.stack[1:] if stacks else ():
            say(f"{'':12}from {frame}")
    for line, texts in by_line.items():  # the remarks whose events were not printed
        say(f"Before line {line}: {' '.join(texts)}")
