"""`reroll audit`, which says whether a source of rolls is fair and unpredictable."""

import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from reroll.cli import options
from reroll.cli.options import option
from reroll.cli.output import say, say_json, users_code

if TYPE_CHECKING:
    from reroll.audit import Audit

FACES_SHOWN = 20  # a die with more faces than a d20 gets no table of counts
WIDTH = 118  # of wrapped text, to fit a terminal of 120 columns
NAME_WIDTH, STATUS_WIDTH = 19, 11  # of the first two columns of a row


def audit(
    file: Annotated[str | None, typer.Argument(metavar="[FILE]", help="A log of rolls, or raw bytes.")] = None,
    dice: Annotated[str | None, option("2d6+3", "The dice that were rolled, such as 4d6kh3.")] = None,
    values: Annotated[str | None, option("A..B", "The range of values that a roll can have.")] = None,
    weights: Annotated[str | None, option("W", 'The intended odds, such as "1, 1, 2" or "hit=70, miss=30".')] = None,
    column: Annotated[
        str | None, option("NAME", "The column with the rolls, by heading or number. Separate several with commas.")
    ] = None,
    by: Annotated[str | None, option("COLUMN", "Also judge each group in this column, such as each player.")] = None,
    counts: Annotated[bool, typer.Option("--counts", help="The file is a tally: faces and their counts.")] = False,
    chance: Annotated[str | None, option("COLUMN", "The column that gives each row's chance of a hit.")] = None,
    format: Annotated[
        str | None, option("NAME", "Read the log in this format, such as table, columns, tally or drops.")
    ] = None,
    sheet: Annotated[str | None, option("NAME", "The sheet to read, if the file is a workbook.")] = None,
    binary: Annotated[bool, typer.Option("--binary", help="Read the file as raw bytes, high bit first.")] = False,
    nist: Annotated[bool, typer.Option("--nist", help="Also run the fifteen tests of NIST SP 800-22.")] = False,
    engine: Annotated[
        str | None, option("E", "Try to crack the rolls as this engine's. Without a file, audit the engine itself.")
    ] = None,
    call: Annotated[str | None, option("C", 'The call or formula that makes a roll, such as "irandom(5)".')] = None,
    seed: Annotated[str | None, option("N", "Without a file: the engine's seed.")] = None,
    rolls: Annotated[int | None, option("N", "Without a file: how many rolls or bytes to make.")] = None,
    seconds: Annotated[
        float, typer.Option(min=0, metavar="S", help="How long to try to crack the rolls. 0 skips that.")
    ] = 5,
    picture: options.ExtraPicture = None,
    as_json: options.Json = False,
) -> None:
    """Judge whether a source of rolls is fair and unpredictable.

    Example: reroll audit examples/table_dice.csv --seconds 1
    """
    from reroll import audit as library
    from reroll.cli.progress import Terminal

    if picture:
        from reroll.audit.charts import check_picture_output
        from reroll.audit.picture import save_picture

        check_picture_output(picture, file, engine)
    with users_code(), Terminal() as watcher:
        result = library.audit(
            file,
            dice=dice,
            by=by,
            counts=counts,
            chance=chance,
            values=options.span(values, "--values"),
            weights=weights,
            column=column,
            format=format,
            sheet=sheet,
            binary=binary,
            nist=nist,
            engine=engine,
            call=call,
            seed=None if seed is None else options.seed(seed),
            rolls=rolls,
            seconds=seconds,
            watcher=watcher,
        )
    if picture:
        save_picture(result, picture)
    if as_json:
        say_json(result.as_dict())
    else:
        _show(result)
    raise typer.Exit(result.verdict != "pass")


def _show(result: "Audit") -> None:
    from reroll.audit import wording
    from reroll.audit.nist import flattened

    say(textwrap.fill(wording.headline(result), WIDTH))
    if how_read := wording.how_read(result):
        say(f"\n{how_read}")
    if result.verdict == "unclear":
        for reading in result.readings:
            say(f"\nIf it is {reading['assumed']} ({reading['flag']}):")
            _say_row("", reading["verdict"], reading["summary"], name_width=0)
        return
    say(("" if result.format else "\n") + f"{wording.taken_for(result)}\n")
    for test in result.tests:
        _say_row(test.name, test.status, wording.of_test(test))
    if result.groups:
        say()
    for name, group in result.groups.items():
        _say_row(name, group.verdict, wording.of_group(group))
    faces = result.tests[0].details.get("faces", ())
    if 0 < len(faces) <= FACES_SHOWN and not result.sample.is_pooled:
        say(f"\n  {'face':{NAME_WIDTH}}{'seen':>9}{'expected':>12}")
        for face in faces:
            say(f"  {face['face'][: NAME_WIDTH - 1]:{NAME_WIDTH}}{face['count']:9,}{face['expected']:12,.1f}")
    if result.nist:
        say()
        for name, found in result.nist.items():
            lowest = min(flattened({name: found}), default=None)
            several = f", the lowest of {len(found)}" if isinstance(found, dict) else ""
            p_value = f"{lowest[0]:.6f}{several}" if lowest else "not run"
            say(f"  {name:28}{p_value}")


def _say_row(name: str, status: str, text: str, name_width: int = NAME_WIDTH) -> None:
    """Print a name, which is cut to fit its column, a status, and text that wraps beside them."""
    fitted = name[: max(name_width - 1, 0)].ljust(name_width)
    label = f"  {fitted}{'FAIL' if status == 'fail' else status:{STATUS_WIDTH}}"
    say(textwrap.fill(text, WIDTH, initial_indent=label, subsequent_indent=" " * len(label)))
