"""`reroll search`. The options that it shares with `explain` are in `search_options`.

Hits are printed as they are found, by the watcher `Listing`, unless the answer is JSON, a count or a ranking. A new
option must also be declared in `explain`, if only as a hidden one, so that a command line can be pasted there.
"""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from reroll.cli import options, search_options
from reroll.cli.options import option
from reroll.cli.output import counted, exit_status, say_json, say_lines, shown, users_code, warn
from reroll.errors import RerollError

if TYPE_CHECKING:
    from reroll.search import SearchResult
    from reroll.search.domain import Where
    from reroll.wishes import Kit

ON_A_SCREEN = 50  # a terminal gets only this many hits, unless the command asks for a number


def search(
    engine: search_options.EngineOrKit,
    wanted: search_options.Wanted = None,
    want: search_options.Want = None,
    settings: options.Settings = None,
    seeds: search_options.Seeds = None,
    step: search_options.Step = None,
    seeds_like: search_options.SeedsLike = None,
    alphabet: search_options.Alphabet = None,
    shortest: search_options.Shortest = None,
    start: search_options.Start = None,
    grid: search_options.Grid = None,
    draws: search_options.Draws = None,
    seed: search_options.Seed = None,
    state: search_options.State = None,
    per_frame: search_options.PerFrame = None,
    window: search_options.Window = None,
    fps: search_options.Fps = None,
    among: search_options.Among = None,
    limit: Annotated[str | None, option("N", "Stop at the N lowest hits.")] = None,
    count: Annotated[bool, typer.Option("--count", help="Count the hits without listing them.")] = False,
    top: search_options.Top = None,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Only estimate how rare hits are, and how long the search would take.")
    ] = False,
    skip_errors: Annotated[
        bool, typer.Option("--skip-errors", help="Skip and list the seeds on which the filter raises an error.")
    ] = False,
    output: Annotated[str | None, option("FILE", "Write every hit here as it is found.", "--output", "-o")] = None,
    checkpoint: Annotated[str | None, option("FILE", "Save progress here, and resume from it.")] = None,
    method: search_options.Method = "auto",
    families: Annotated[
        bool, typer.Option("--families", help="With a kit: search the seeds' low bits first, and then the high bits.")
    ] = False,
    call: options.Call = None,
    column: options.Column = None,
    threads: options.Threads = None,
    cluster: options.Cluster = None,
    device: options.Device = "cpu",
    as_json: options.Json = False,
) -> None:
    """Find the seeds, or the positions in one stream, that give what you want.

    It prints a hit a line, and a summary on standard error.

    Example: reroll search gm8 examples/loot.py --seeds 0..9999999 --limit 5

    With a kit: reroll search balatro --want "soul(Perkeo)" --limit 5
    """
    from reroll import search as library
    from reroll.cli.progress import Terminal
    from reroll.search.result import MAX_LISTED
    from reroll.search.wording import noun_for

    subject = search_options.engine_or_kit(engine)
    where = search_options.WhereOptions(
        seeds=seeds,
        step=step,
        seeds_like=seeds_like,
        alphabet=alphabet,
        shortest=shortest,
        start=start,
        grid=grid,
        draws=draws,
        seed=seed,
        state=state,
        per_frame=per_frame,
        window=window,
        fps=fps,
    ).read(subject)
    if count and top:
        raise RerollError("--top lists the best, so it takes no --count.")
    is_for_reading = sys.stdout.isatty() and not any((as_json, limit, top))
    printer = _HitPrinter(where, ON_A_SCREEN if is_for_reading else None)
    if count:
        most_listed = 0
    elif is_for_reading and not checkpoint:  # a checkpoint keeps the hits for a later run, which may list more
        most_listed = ON_A_SCREEN
    else:
        most_listed = MAX_LISTED

    class Listing(Terminal):
        """Prints the hits as they are found."""

        def found(self, hits: Sequence[object]) -> None:
            self.described(hits, ())

        def described(self, hits: Sequence[object], details: Sequence[object]) -> None:
            if not as_json and (taken := printer.take(hits)):
                self.clear()
                printer.print(taken, details=details)

    failure, noun = None, noun_for(where)
    try:
        with users_code(), Listing() as watcher:
            result = library.search(
                subject,
                wanted,
                where,
                want=want or (),
                settings=options.settings(settings),
                among=among,
                limit=None if limit is None else options.integer(limit, "--limit"),
                listed=most_listed,
                top=top,
                estimate=estimate,
                skip_errors=skip_errors,
                method=method,
                families=families,
                output=output,
                checkpoint=checkpoint,
                threads=threads,
                cluster=cluster,
                device=device,
                call=call,
                column=column,
                watcher=watcher,
            )
    except library.SearchStopped as stopped:
        if not stopped.result.count:
            raise
        result, failure = stopped.result, stopped
    hits = result.seeds or result.draws or result.points
    if as_json:
        _say_json(result, used="draws" if draws else "points" if grid else "seeds")
    elif result.scores is not None:
        printer.print(hits, result.scores, result.details or ())
    elif failure:  # print the remaining hits, even those that would not fit on a screen
        printer.print(hits[printer.printed :], details=(result.details or ())[printer.printed :])
    elif count and not estimate:
        say_lines([str(result.count)])
    if failure:
        raise RerollError(f"{failure} The hits in the first {counted(result.searched, noun)} are printed.")
    if not estimate:
        listed = len(hits) if as_json else printer.printed
        warn(_summary(result, where, result.count if count or top else listed, output, checkpoint, subject))
    raise typer.Exit(exit_status(bool(result.count) or estimate, result.interrupted))


def _say_json(result: "SearchResult", used: str) -> None:
    """Print the result as JSON. Of the keys "seeds", "draws" and "points", only the one that is `used` is kept."""
    unused = {"seeds", "draws", "points"} - {used}
    answer = vars(result) | {"estimate": result.estimate and asdict(result.estimate)}
    say_json({key: value for key, value in answer.items() if key not in unused and value is not None}, is_precious=True)


class _HitPrinter:
    """Prints a hit a line on standard output. The rest of a line comes after a tab, so that --among can read it."""

    def __init__(self, where: "Where", most: int | None) -> None:
        from reroll.search import Draws

        self._stream = sys.stdout  # kept from now, since `users_code` redirects it during the search
        self._most = most
        self.printed = 0
        self._draws: Draws | None = None  # set if the hits are positions that should also be given as frames
        if isinstance(where, Draws) and (where.per_frame * where.window > 1 or where.fps):
            self._draws = where

    def take(self, hits: Sequence[object]) -> Sequence[object]:
        """Return as many of these hits as there is still room for."""
        return hits if self._most is None else hits[: max(self._most - self.printed, 0)]

    def print(self, hits: Sequence[object], scores: Sequence[object] = (), details: Sequence[object] = ()) -> None:
        lines = [[str(hit), *self._timing(hit)] for hit in hits]
        for line, score in zip(lines, scores, strict=False):
            line.append(shown(score))
        for line, detail in zip(lines, details, strict=False):
            if detail is not None:
                line.append(" ".join(str(detail).splitlines()))
        self.printed += len(lines)
        say_lines(["\t".join(line) for line in lines], self._stream)

    def _timing(self, position: object) -> list[str]:
        """Return the fields that give a position in the stream as frames, and with --fps as seconds too."""
        draws = self._draws
        if draws is None or not isinstance(position, int):
            return []
        first = draws.frame_of(position)
        if draws.window == 1:
            ends, fields = [first], [f"frame {first}"]
        else:
            ends = [first, first + draws.window - 1]
            fields = [f"frames {ends[0]}..{ends[1]}"]
        if draws.fps:
            fields.append("..".join(f"{end / draws.fps:.3f}" for end in ends) + " s")
        return fields


def _summary(
    result: "SearchResult",
    where: "Where",
    listed: int,
    output: str | None,
    checkpoint: str | None,
    subject: "str | Kit",
) -> str:
    from reroll.search import wording

    lines = [wording.headline(result, where), *wording.caveats(result, subject, where)]
    if result.interrupted and checkpoint:
        lines.append("The same command goes on from here.")
    if listed < result.count:
        rest = f"All are in {output}." if output else "For more, use --limit or --output."
        lines.append(f"The lowest {listed:,} are listed. {rest}")
    return "\n".join(lines)
