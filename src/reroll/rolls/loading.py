"""From the text of a rolls file, in any of its forms, to its rolls for each engine that could have made them.

The user need not name an engine, so the file is bound to each in turn, and most of those attempts fail. A *reading* is
one that works: a `Rolls` for one engine. Only if none works is there an error, and `_nearness` then picks the one from
the engine that was most likely meant.

The forms are whole lines (`reader`), a log that `from_logs` turns into such lines, and bare results (`results_only`) of
a given call or of a die.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from reroll.engines import NAMES, Engine, engine_class
from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.rolls.binding import Binder, Impossible, Rolls
from reroll.rolls.building import nearly_spelled
from reroll.rolls.dice import as_a_game_writes, dice_formulas
from reroll.rolls.languages import FUNCTIONS, LANGUAGES
from reroll.rolls.reader import MAX_LINES, MAX_LINES_FOR_ALL_ENGINES, Document, TooManyRolls, parse_call, read
from reroll.rolls.results_only import read_bare
from reroll.rolls.terms import MisspelledCall, NoSuchCall, calls_in
from reroll.tables.columns import SeveralColumnsFit

Loaded = tuple[list[Rolls], list[str]]  # each reading of the file, and notes for the user
Attempt = Callable[[], Loaded]  # reads the file for one engine, or raises a RerollError


def load(
    text: str,
    label: str,
    engines: Sequence[type[Engine]],
    call: str | None = None,
    column: str | None = None,
    typos: int = 0,
) -> Loaded:
    """Bind a rolls file to each engine that has its calls. Up to `typos` results may be impossible ones.

    If the file can be read in two ways, an engine has both. The plainer one comes first.
    """
    if call:
        attempts = (partial(_bare, engine, text, label, call, column, typos, _limit(engines)) for engine in engines)
        return _as_spelled(*_those_that_work(attempts))
    if column:
        raise RerollError(f"{option('column')} goes with {option('call')}, for a table of bare results.")
    from reroll.logs.foreign import is_log
    from reroll.rolls.from_logs import as_rolls

    notes: list[str] = []
    may_be_ring = False
    if is_log(text):
        text, may_be_ring = as_rolls(text, label, notes.append)
    known_calls = {name.lower() for engine in engines for name in (*engine.calls(), *engine.refused)}
    document = read(text, label, known_calls | set(FUNCTIONS), _limit(engines))
    document.notes += notes
    readings, notes = _those_that_work(partial(_bound, Binder(engine), document, typos) for engine in engines)
    if may_be_ring:  # in a ring buffer that is full, the record that is printed last is the oldest
        readings += [Rolls(label, each.engine, (each.steps[-1], *each.steps[:-1])) for each in readings]
    return _as_spelled(readings, notes)


def _as_spelled(readings: list[Rolls], notes: list[str]) -> Loaded:
    """Drop the readings whose calls differ from the file's in their capitals, if other engines' do not.

    Capitals count only where they tell engines apart, as in Delphi's Random(6) and GameMaker's random(6).
    """
    if len({each.engine for each in readings}) == 1:
        return readings, notes
    return [each for each in readings if not _differs_in_case(each)] or readings, notes


def _differs_in_case(rolls: Rolls) -> bool:
    """Whether the file has some call of the engine only with other capitals."""
    for written, term in {roll.written: roll.term for roll in rolls.rolls()}.items():
        words = re.sub(r"(?i)\bmath\.random", "random", written)  # Math.Random means no other call, however it is typed
        if any(call.name not in words and call.name.lower() in words.lower() for call in calls_in(term)):
            return True
    return False


def load_dice(
    text: str, label: str, engines: Sequence[type[Engine]], sides: int, column: str | None = None, typos: int = 0
) -> Loaded:
    """Bare results of a die, under each engine's usual ways of rolling one: from 1 or, failing that, from 0."""
    if not 2 <= sides <= 10**9:
        raise RerollError("A die must have from 2 to 10^9 sides.")
    formulas = [(engine, formula) for engine in engines for formula in dice_formulas(engine, sides)]
    if not formulas:
        raise RerollError(f"{engines[0].name} has no usual way to roll a die. Give its formula with {option('call')}.")

    def attempt(engine: type[Engine], formula: str, from_zero: bool) -> Loaded:
        call = as_a_game_writes(formula, engine, from_zero)
        return _bare(engine, text, label, call, column, typos, _limit(engines))

    try:
        return _those_that_work(partial(attempt, *each, from_zero=False) for each in formulas)
    except Impossible as from_one:
        try:
            return _those_that_work(partial(attempt, *each, from_zero=True) for each in formulas)
        except Impossible:
            raise from_one from None


def _limit(engines: Sequence[type[Engine]]) -> int:
    return MAX_LINES if len(engines) == 1 else MAX_LINES_FOR_ALL_ENGINES


def _those_that_work(attempts: Iterable[Attempt]) -> Loaded:
    """The readings of all attempts that succeed. If none does, raise the error of the nearest miss."""
    bound, errors = [], []
    notes: list[str] = []
    for attempt in attempts:
        try:
            readings, notes = attempt()
            bound += readings
        except (TooManyRolls, SeveralColumnsFit):  # a narrower engine must not settle which column is meant
            raise
        except RerollError as error:
            errors.append(error)
    if not bound:
        nearest = max(errors, key=_nearness)
        if isinstance(nearest, NoSuchCall) and nearest.lacking:
            nearest.args = (_about_lacking(nearest, is_named=len(errors) == 1),)
        raise nearest
    return bound, notes


def _nearness(error: RerollError) -> tuple[int, int]:
    """How likely it is that an error's engine was meant: first by how far it got into the file, then by the error."""
    if not isinstance(error, NoSuchCall):
        return error.line, 3  # the engine has the call
    if not isinstance(error, MisspelledCall):
        return error.line, 0  # it has nothing like the call
    return error.line, 1 if error.lacking else 2  # it has a similar name, or that name with other arguments


def _about_lacking(error: NoSuchCall, is_named: bool) -> str:
    """A message about a call that an engine lacks, which says what engines have it.

    The error's own words name that engine, so they are kept only if the user named it too.
    """
    call = error.lacking
    engines = [engine_class(name) for name in NAMES]
    having = ", ".join(
        each.name
        for each in engines
        if LANGUAGES[each.language].call_spelled(call).lower() in map(str.lower, each.calls())
    )
    if is_named:
        return f"{error} It is a call of {having}." if having else str(error)
    problem = f'No engine has the call "{shorten(call)}"'
    if having:
        problem += f" as well as those before it. It is a call of {having}."
    else:
        owners = {name: each.name for each in reversed(engines) for name in each.calls()}
        close = nearly_spelled(call, owners)
        problem += f". Did you mean {close}, as {owners[close]} has?" if close else "."
        problem += " For a function of the game's own, write its formula round random() or draw()."
    return error.place + problem


def _bound(binder: Binder, document: Document, typos: int) -> Loaded:
    rolls = binder.bind(document, typos)
    if document.empty_rows:  # each may be only a space, or a roll that was not seen
        return [rolls, rolls.with_unseen_at(document.empty_rows)], document.notes
    return [rolls], document.notes


def bare_document(
    engine: type[Engine], text: str, label: str, call: str, column: str | None = None, limit: int = MAX_LINES
) -> Document:
    """The results of one call as they were written, before they are checked against it."""
    binder, line = Binder(engine), parse_call(call, LANGUAGES[engine.language].has_lua_syntax)
    return read_bare(text, label, line, partial(binder.can_give, line), binder.sample(line), column, limit)


def _bare(engine: type[Engine], text: str, label: str, call: str, column: str | None, typos: int, limit: int) -> Loaded:
    return _bound(Binder(engine), bare_document(engine, text, label, call, column, limit), typos)
