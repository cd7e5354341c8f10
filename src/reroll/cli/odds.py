"""`reroll odds`."""

import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from reroll.cli import options
from reroll.cli.output import counted, exit_status, say, say_json, say_table, users_code
from reroll.errors import RerollError

if TYPE_CHECKING:
    from reroll.odds import Odds, Varied

ROWS = 30  # a longer table is abridged, so that it fits a screen
WIDTH = 118  # of wrapped text, to fit a terminal of 120 columns


def odds(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="DICE | [ENGINE] FILE",
            help="Dice notation; or Python with outcome(rng), or a rolls file. The default engine is ideal.",
        ),
    ],
    seeds: Annotated[
        str | None, typer.Option(metavar="A..B", help="Run the function on these seeds. The default is a sample.")
    ] = None,
    seconds: Annotated[float | None, typer.Option(metavar="S", help="Take a sample for S seconds.")] = None,
    weights: Annotated[
        str | None, typer.Option(metavar="W", help='Compare with the intended odds, such as "common=70, rare=30".')
    ] = None,
    vary: Annotated[
        str | None, typer.Option(metavar="NAME=A..B", help="Give the odds for each value of a parameter, in one table.")
    ] = None,
    picture: options.ExtraPicture = None,
    settings: options.Settings = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Work out the odds of dice, or of whatever a function of yours returns.

    Example: reroll odds 4d6kh3

    Example: reroll odds ideal examples/pity.py
    """
    from reroll import odds as library
    from reroll.cli.progress import Terminal
    from reroll.odds.api import varied_parameter
    from reroll.odds.wording import against_weights

    engine, file = _subject(words)
    if vary and weights:
        raise RerollError("--weights checks one set of odds, so it cannot go with --vary. Use --set.")
    if picture:
        from reroll.audit.charts import check_picture_output
        from reroll.odds.picture import save_chart

        check_picture_output(picture, file, engine)
    with users_code(), Terminal() as watcher:
        span = options.span(seeds, "--seeds")
        parameters = options.settings(settings)
        result: Odds | Varied
        if vary is None:
            result = library.odds(
                engine,
                file,
                span,
                seconds=seconds,
                weights=weights,
                settings=parameters,
                threads=threads,
                watcher=watcher,
            )
        else:
            name, values = varied_parameter(vary)
            result = library.vary(
                name, values, engine, file, span, seconds=seconds, settings=parameters, threads=threads, watcher=watcher
            )
    if picture:
        save_chart(result, picture)
    if as_json:
        say_json(result.as_dict())
    elif isinstance(result, library.Varied):
        _show_varied(result)
    else:
        _show(result)
        if weights:
            say(f"\n{against_weights(result, span is not None)}")
    answers = list(result.results.values()) if isinstance(result, library.Varied) else [result]
    passes = not weights or bool(answers[0].as_meant)
    raise typer.Exit(exit_status(passes, answers[-1].interrupted))


def _subject(words: list[str]) -> tuple[str, str | None]:
    """Split the arguments into an engine and a file, or else into dice or a lone file and None.

    Dice notation that was typed without quotes comes as several words.
    """
    from reroll.odds.notation import looks_like_dice

    if len(words) == 1 or looks_like_dice(words[0]) or words[0].isdigit():
        return " ".join(words), None
    if len(words) > 2 and not looks_like_dice(" ".join(words[1:])):
        raise RerollError("Give dice notation, or an engine and one file. A path with spaces needs double quotes.")
    return words[0], " ".join(words[1:])


def _show(result: "Odds") -> None:
    from reroll.odds import tables, wording

    say(textwrap.fill(result.basis, WIDTH))
    say(f"\n{wording.headline(result)}")
    if marks := wording.spread(result):
        say("   ".join(marks))
    rows = result.abridged(ROWS)
    _show_table(tables.table_of(result, rows), has_names=not result.percentiles)
    if len(rows) < len(result.outcomes):
        say(f"That is abridged from {counted(len(result.outcomes), 'outcome')}. --json has all.")
    if bound := wording.never_came(result):
        say(f"\n{bound}")


def _show_varied(varied: "Varied") -> None:
    from reroll.odds import tables, wording

    say(textwrap.fill(wording.basis_over(varied), WIDTH))
    _show_table(tables.table_over(varied), has_names=False)
    if left_out := wording.columns_left_out(varied):
        say(f"{left_out} --json has all.")


def _show_table(table: list[list[str]], has_names: bool) -> None:
    """Print a table whose first row has the headings. Names and columns with no heading are aligned left."""
    alignments = ["<" if has_names else ">", *(">" if heading else "<" for heading in table[0][1:])]
    say()
    say_table(table, alignments)
