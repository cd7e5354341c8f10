"""The jobs of the Odds and Audit tabs. Their words and tables are the library's."""

import os
import threading
from collections.abc import Sequence
from typing import NamedTuple

from reroll.audit import audit
from reroll.audit import wording as audit_words
from reroll.errors import RerollError, shorten
from reroll.odds import Odds, Varied, ideal, odds, tables, vary, wording
from reroll.odds.api import varied_parameter
from reroll.odds.notation import looks_like_dice
from reroll.phrases import counted
from reroll.ui.form import Form
from reroll.ui.kept_jobs import KeptJob

MAX_ROWS = 40  # a longer table of odds is abridged

_one_chart = threading.Lock()  # Matplotlib's style is global


class _Subject(NamedTuple):
    engine: str
    outcome: str | list[str]  # what is counted: dice notation, the path of a file, or lines of rolls
    seeds: range | None


def run_odds(form: Form, job: KeptJob) -> dict[str, object]:
    subject, weights = _subject(form), form.text("weights")
    settings = {} if form.text("of") == "dice" else form.parameters()
    seconds = form.number("seconds")
    if (text := form.text("vary")) is None:
        result = odds(*subject, seconds=seconds, weights=weights, settings=settings, watcher=job)
        return _of_odds(result, wording.against_weights(result, subject.seeds is not None) if weights else None)
    if weights:
        raise RerollError('"Weights" checks one set of odds, so it cannot go with "Vary".')
    name, values = varied_parameter(text)
    settings.pop(name, None)  # the varied parameter has a field too, which is ignored
    return _of_varied(vary(name, values, *subject, seconds=seconds, settings=settings, watcher=job))


def _subject(form: Form) -> _Subject:
    if form.text("of") == "dice":
        if (dice := form.text("dice")) is None:
            raise RerollError("Write the dice, such as 4d6kh3 or 2d6+3.")
        if not looks_like_dice(dice) or os.path.exists(dice):  # the library would take it for a file
            raise RerollError(f'"{shorten(dice)}" is no dice notation. Write it like 4d6kh3 or 2d6+3.')
        return _Subject(ideal.NAME, dice, None)
    name = form.text("filter")
    outcome = form.own.path(name, "odds") if name else form.rolls()
    return _Subject(form.engine_or("none", ideal.NAME), outcome, form.between("first", "last"))


def _of_odds(result: Odds, verdict: str | None) -> dict[str, object]:
    """Lay out one set of odds for the page. `verdict` says how they compare with the weights, if any were given."""
    rows = result.abridged(MAX_ROWS)
    is_cut = len(rows) < len(result.outcomes)
    abridged = f"The table is abridged from {counted(len(result.outcomes), 'outcome')}." if is_cut else None
    has_chart = bool(result.percentiles) and len(result.outcomes) > 2 and verdict is None  # or else the table is enough
    return {
        "headline": verdict or wording.headline(result),
        "tone": {True: "good", False: "bad", None: ""}[result.as_meant],
        "caveats": _present([result.basis, wording.never_came(result), "; ".join(wording.spread(result)), abridged]),
        "table": tables.table_of(result, rows),
        "chart": _chart(result) if has_chart else None,
        "interrupted": result.interrupted,
    }


def _of_varied(varied: Varied) -> dict[str, object]:
    return {
        "headline": f"The odds over {counted(len(varied.results), 'value')} of {varied.name}.",
        "tone": "",
        "caveats": _present([wording.basis_over(varied), wording.columns_left_out(varied)]),
        "table": tables.table_over(varied),
        "chart": _chart(varied),
        "interrupted": any(each.interrupted for each in varied.results.values()),
    }


def _chart(result: Odds | Varied) -> str:
    from reroll.odds.picture import chart

    with _one_chart:
        return chart(result)


def _present(texts: Sequence[str | None]) -> list[str]:
    return [text for text in texts if text]


def run_audit(form: Form, job: KeptJob) -> dict[str, object]:
    from reroll.audit.picture import charts

    engine = form.engine() if form.text("engine") else None
    job.rename = form.with_names
    counts, values = bool(form.text("counts")), form.span("values")
    result = audit(
        form.file("upload"),
        dice=form.text("dice"),
        values=values,
        weights=form.text("weights"),
        column=form.text("column"),
        by=form.text("by"),
        counts=counts,
        chance=form.text("chance"),
        format=form.text("format"),
        sheet=form.text("sheet"),
        engine=engine,
        call=form.text("call"),
        watcher=job,
    )
    job.stop_if_cancelled()  # an audit that was cut short could give another verdict, so it is not shown
    answer: dict[str, object] = {"verdict": result.verdict, "headline": form.with_names(audit_words.headline(result))}
    if result.verdict == "unclear":
        readings = [[each["assumed"], each["verdict"], each["summary"], each["flag"]] for each in result.readings]
        return answer | {"caveats": _present([audit_words.how_read(result)]), "readings": readings}
    with _one_chart:
        pictures = charts(result)
    return answer | {
        "caveats": _present([audit_words.taken_for(result), audit_words.how_read(result)]),
        "groups": [[name, each.verdict, audit_words.of_group(each)] for name, each in result.groups.items()],
        "tests": [[test.name, test.status, audit_words.of_test(test)] for test in result.tests],
        "charts": pictures,
    }
