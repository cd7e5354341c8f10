"""`reroll duel`."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from reroll.cli import keyboard, options
from reroll.cli.options import option
from reroll.cli.output import counted, say, say_json, users_code, warn
from reroll.errors import RerollError

if TYPE_CHECKING:
    from reroll.audit.duel import Report


DEFAULT_MOVES, DEFAULT_ENGINE_ROUNDS = 3, 10_000


def duel(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE...]", help="With --replay: the files of recorded games.")
    ] = None,
    moves: Annotated[
        int | None, option("M", f"The moves to choose from. 2 is matching pennies. [default: {DEFAULT_MOVES}]")
    ] = None,
    predictor: Annotated[
        str, option("suffix|mixture", "Predict from the longest repeated run of moves, or from a mixture of models.")
    ] = "mixture",
    pairs: Annotated[
        bool | None, typer.Option(help="With --predictor suffix: look for repeats in both sides' moves.")
    ] = None,
    forget: Annotated[
        int | None, option("N", "With --predictor suffix: at N rounds of history, forget the older half.")
    ] = None,
    replay: Annotated[bool, typer.Option("--replay", help="Play the recorded games in the files.")] = False,
    engine: Annotated[str | None, option("E", "Let this play for you: an engine, os or win-stay-lose-shift.")] = None,
    call: Annotated[str | None, option("C", "The call whose result, modulo M, is the engine's move.")] = None,
    seed: Annotated[str | None, option("N", "The engine's seed.")] = None,
    rounds: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help=f"Stop after N rounds. An engine plays {DEFAULT_ENGINE_ROUNDS:,}."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Play rock-paper-scissors against a predictor: you, an engine, or recorded games.

    Example: reroll duel --moves 2 --engine doom
    """
    from reroll.audit import duel as library
    from reroll.audit.duel.seats import WIN_STAY

    if replay != bool(files) or (replay and engine) or ((call or seed) and not engine):
        raise RerollError("Give either --replay and its files, or --engine with any --call and --seed.")

    def new_duel(move_count: int | None, sees_opponent: bool, seed: int | None = 0) -> library.Duel:
        """Set up the predictor. Unless --pairs says otherwise, it uses both sides' moves if the player sees them."""
        is_paired = sees_opponent if pairs is None else pairs
        return library.Duel(DEFAULT_MOVES if move_count is None else move_count, predictor, is_paired, forget, seed)

    if engine:
        with users_code():
            start = None if seed is None else options.seed(seed)
            match = new_duel(moves, sees_opponent=engine.lower() == WIN_STAY)
            duels = [library.against_engine(match, engine, rounds or DEFAULT_ENGINE_ROUNDS, start, call)]
    elif files or not sys.stdin.isatty():
        duels = []
        for game in library.read_games(files or ["-"], moves, warn):
            match = new_duel(game.moves, sees_opponent=game.opponent[0] is not None)
            duels.append(library.replay(match, game.first(rounds)))
    else:
        match = new_duel(moves, sees_opponent=True, seed=None)
        keyboard.play(match, match.play, is_over=lambda: len(match.history) == rounds, remark=lambda: "")
        duels = [match]
    report = library.report(duels)
    if as_json:
        rows = {name: [row._asdict() for row in getattr(report, name)] for name in ("repeats", "habits")}
        say_json(asdict(report) | rows)
    elif report.rounds:
        _show(report)


def _show(report: "Report") -> None:
    from reroll.audit.duel import wording
    from reroll.audit.duel.report import BIASED_BOTS_PASSED, PEOPLE_MISSED

    say(f"In {counted(report.rounds, 'round')} the computer won {report.wins:,} and lost {report.losses:,}.")
    say("\n".join(wording.guesses(report)))
    say("\nThe longest run of the last moves that had been played before:\n  length    rounds  by chance")
    for row in report.repeats:
        if row.rounds or row.by_chance >= 0.5:  # it happened, or chance alone would round to at least once
            or_longer = "+" if row is report.repeats[-1] else " "
            say(f"  {row.length:5}{or_longer}{row.rounds:10,}{row.by_chance:11,.1f}")
    heading, habits = wording.habits(report)
    say(f"\n{heading}")
    for habit in habits:
        say(f"  {habit}")
    if report.evidence_bits is not None:
        say(f"\nThis plays like {report.plays_like} ({report.evidence_bits:,.1f} bits of evidence for habits).")
        say(
            f"At most 1% of uniform sources pass for people. In 300 rounds, {PEOPLE_MISSED:.0%} of people look uniform,"
        )
        say(f"and {BIASED_BOTS_PASSED:.0%} of bots with one weak habit pass for people. So this cannot keep bots out.")
