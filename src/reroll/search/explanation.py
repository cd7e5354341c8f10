"""`explain`: how a search would run its filter, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from reroll.cores import usable_cores
from reroll.engines import EngineLike
from reroll.kinds import checks_kinds
from reroll.progress import Quiet, Watcher, duration
from reroll.search.domain import Where, domains, earlier_hits
from reroll.search.request import Request
from reroll.search.storage.hit_lists import Hit
from reroll.solve import checked_method, choose_method
from reroll.sweep import CodeForm, Explanation, FilterLike, KeepsState, Sweep, beating, report_on
from reroll.wishes import Kit


@checks_kinds
def explain(
    engine: EngineLike | Kit,
    keep: FilterLike | None = None,
    where: Where = None,
    *,
    want: Sequence[str] | str = (),
    settings: Mapping[str, Any] | None = None,
    among: Sequence[Hit] | str | Path | None = None,
    ranks: bool = False,
    threads: int | None = None,
    call: str | None = None,
    column: str | None = None,
    method: str = "auto",
    show: CodeForm | None = None,
    watcher: Watcher | None = None,
) -> Explanation:
    """Compile and tune the filter as `search` would, and report on it. With `ranks`, the filter is a score."""
    request, watcher = Request(engine, keep, where, want, settings, among), watcher or Watcher()
    where = request.where
    loaded = request.load(ranks, call, column, watcher.note).keep
    domain = next(domains(request.engine, loaded, where, earlier_hits(among, where, watcher.note), ranks))
    _, space = domain.space.part_at(domain.space.size - 1)  # of text seeds, the longest are nearly all
    try:
        if loaded.shared:
            loaded.shared.check_visible()
        sweep = Sweep(space, beating(domain.keep, None) if ranks else domain.keep, Quiet(watcher), tier=domain.tier)
    except KeepsState as change:
        reason = f"{change} As it is, each seed must be taken in turn, on one core."
        return Explanation.of_plain_python([reason], None, show)
    threads = threads or usable_cores()
    chosen = choose_method(sweep, threads, checked_method(method))
    explanation, reasons = report_on(sweep, threads, show), chosen.reasons
    if chosen.name != "sweep" and explanation.rate:
        reasons.append(f"A sweep would take about {duration(space.size / explanation.rate / threads)}.")
    return replace(explanation, method=chosen.name, method_reasons=reasons)
