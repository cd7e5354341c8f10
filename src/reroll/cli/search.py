"""`reroll search`."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reroll.cli import options, search_options
from reroll.cli.output import INTERRUPTED, counted, say_json, say_lines, shown, users_code, warn
from reroll.cli.search_options import option
from reroll.errors import RerollError

if TYPE_CHECKING:
    from reroll.search import SearchResult
    from reroll.search.domain import Where
    from reroll.wishes import Kit

ON_A_SCREEN = 50


def search(
    context: typer.Context,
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
    estimate: Annotated[bool, typer.Option("--estimate", help="Only say how rare and how long.")] = False,
    skip_errors: Annotated[bool, typer.Option("--skip-errors", help="Skip and list seeds that raise.")] = False,
    output: Annotated[str | None, option("FILE", "Write every hit here as it is found.", "--output", "-o")] = None,
    checkpoint: Annotated[str | None, option("FILE", "Save progress here, and resume from it.")] = None,
    method: search_options.Method = "auto",
    families: Annotated[bool, typer.Option("--families", help="Search a kit's low bits, and then the rest.")] = False,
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

    subject, where = search_options.subject(context.params)
    if count and top:
        raise RerollError("--top lists the best, so it takes no --count.")
    is_for_reading = sys.stdout.isatty() and not any((as_json, limit, top))
    lines = _Lines(where, ON_A_SCREEN if is_for_reading else None)

    class Listing(Terminal):
        def found(self, hits: Sequence[Any]) -> None:
            self.described(hits, ())

        def described(self, hits: Sequence[Any], details: Sequence[Any]) -> None:
            if not as_json and (taken := lines.take(hits)):
                self.clear()
                lines.print(taken, details=details)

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
                listed=0 if count else ON_A_SCREEN if is_for_reading and not checkpoint else MAX_LISTED,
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
        lines.print(hits, result.scores, result.details or ())
    elif failure:  # even those that would not fit on a screen
        lines.print(hits[lines.printed :], details=(result.details or ())[lines.printed :])
    elif count and not estimate:
        say_lines([str(result.count)])
    if failure:
        raise RerollError(f"{failure} The hits in the first {counted(result.searched, noun)} are printed.")
    if not estimate:
        listed = len(hits) if as_json else lines.printed
        warn(_summary(result, where, result.count if count or top else listed, output, checkpoint, subject))
    raise typer.Exit(_exit_status(result, estimate))


def _exit_status(result: "SearchResult", only_estimates: bool) -> int:
    if result.interrupted:
        return INTERRUPTED
    return 0 if result.count or only_estimates else 1


def _say_json(result: "SearchResult", used: str) -> None:
    unused = {"seeds", "draws", "points"} - {used}
    answer = vars(result) | {"estimate": result.estimate and asdict(result.estimate)}
    say_json({key: value for key, value in answer.items() if key not in unused and value is not None}, is_precious=True)


class _Lines:
    """Hits on standard output. What follows a hit on its line is after a tab, so that --among can read it."""

    def __init__(self, where: "Where", most: int | None) -> None:
        from reroll.search import Draws

        self._stream, self._most, self.printed = sys.stdout, most, 0
        self._draws = where if isinstance(where, Draws) and (where.per_frame * where.window > 1 or where.fps) else None

    def take(self, hits: Sequence[Any]) -> Sequence[Any]:
        return hits if self._most is None else hits[: max(self._most - self.printed, 0)]

    def print(self, hits: Sequence[Any], scores: Sequence[Any] = (), details: Sequence[Any] = ()) -> None:
        lines = [[str(hit), *self._timing(hit)] for hit in hits]
        for line, score in zip(lines, scores, strict=False):
            line.append(shown(score))
        for line, detail in zip(lines, details, strict=False):
            line += [] if detail is None else [" ".join(str(detail).splitlines())]
        self.printed += len(lines)
        say_lines(["\t".join(line) for line in lines], self._stream)

    def _timing(self, position: int) -> list[str]:
        if (draws := self._draws) is None:
            return []
        first = draws.frame_of(position)
        ends = dict.fromkeys((first, first + draws.window - 1))
        frames = f"frame{'s' if len(ends) > 1 else ''} {'..'.join(map(str, ends))}"
        return [frames, "..".join(f"{end / draws.fps:.3f}" for end in ends) + " s"] if draws.fps else [frames]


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
