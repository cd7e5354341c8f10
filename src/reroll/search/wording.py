"""A search's answer in words, for the command line and the page alike."""

from reroll.engines.state import word_bits
from reroll.options import option
from reroll.phrases import counted
from reroll.search.domain import Draws, Where, engine_and_form
from reroll.search.result import SearchResult
from reroll.sweep import Grid
from reroll.wishes import Kit

SKIPPED_NAMED = 20


def noun_for(where: Where) -> str:
    if isinstance(where, Draws):
        return "position"
    return "point" if isinstance(where, Grid) else "seed"


def headline(result: SearchResult, where: Where) -> str:
    covered = f"{result.searched:,} seed classes" if result.classes else counted(result.searched, noun_for(where))
    found = f"{counted(result.count, 'hit')} in" if result.scores is None else f"The best {result.count:,} of"
    way = "" if result.method == "sweep" else f", solved by {result.method}"
    return f"{'Interrupted: ' if result.interrupted else ''}{found} {covered}, in {result.seconds:.2f} s{way}."


def caveats(result: SearchResult, subject: str | Kit, where: Where) -> list[str]:
    """The sentences that follow the headline. `subject` is the engine or the kit that was searched."""
    said = []
    if result.skipped:
        first = ", ".join(map(str, result.skipped[:SKIPPED_NAMED]))
        if len(result.skipped) > SKIPPED_NAMED:
            first += ", ..."
        raised = counted(result.skipped_count or 0, noun_for(where))
        said.append(f"The filter raised on {raised}, which are skipped: {first}")
    if result.classes:
        said.append("Many seeds give the same stream. Each such class was searched once, by its lowest seed.")
    if result.count:
        return said
    if result.searched == 1:
        said.append("To search more than one, give a range, such as 0..999.")
    if result.exhaustive:
        said.append(_no_seed(subject))
    elif where is None and isinstance(subject, str) and not result.interrupted:
        said += _further_seeds(subject)
    return said


def _no_seed(subject: str | Kit) -> str:
    """Say that no seed can give this. For an engine that holds of one seeding only, which its title names."""
    if isinstance(subject, Kit):
        return f"No seed of {subject.name} grants all this. Check the settings and each wish's values, or loosen one."
    engine, _ = engine_and_form(subject, None)
    verdict = f"No seed of {engine.name} can ever give this."
    return f"{verdict} That holds only for this engine and its seeding: {engine.title}." if engine.title else verdict


def _further_seeds(name: str) -> list[str]:
    """Point out that the engine has seeds beyond the range that is searched by default, if it has."""
    engine, _ = engine_and_form(name, None)
    if not engine.has_more_seeds:
        return []
    widths, usual = word_bits(engine), f"{engine.seeds[0]}..{engine.seeds[-1]}"
    states = f", and 2^{widths[0]} states" if len(widths) == 1 else ""  # of several words, one may be only an index
    cure = f"To search them, give {option('seeds')}."
    return [f"The engine {engine.name} has more seeds than the usual {usual}{states}. {cure}"]
