"""The Search tab's job, and the estimate before it."""

import threading
from pathlib import Path
from typing import NamedTuple

from reroll.errors import RerollError
from reroll.progress import Quiet, Watcher
from reroll.search import Grid, SearchResult, SearchStopped, TextSeeds, search, wording
from reroll.search.domain import Where
from reroll.search.families import are_worth_it
from reroll.ui import kits
from reroll.ui.form import Form
from reroll.ui.jobs import Job
from reroll.ui.kept_jobs import KeptJob
from reroll.wishes import Kit, Text
from reroll.wishes.hunt import Hunt

USUAL_HITS = 20
MAX_HITS = 100_000  # a job holds all its hits in memory, and the page exports them in one request

_one_estimate = threading.Lock()  # the page asks for one at each change, and each compiles


class _Question(NamedTuple):
    subject: str | Kit  # the engine or the kit
    keep: str | list[str] | None  # the path of a filter, or lines of rolls
    where: Where
    want: list[str]  # a kit's wishes
    settings: dict[str, str]
    hits: int  # how many to find
    ranks: bool  # find the best hits by `score`, and not the lowest

    def run(
        self,
        watcher: Watcher,
        *,
        limit: int | None = None,
        top: int | None = None,
        checkpoint: Path | None = None,
        estimate: bool = False,
    ) -> SearchResult:
        return search(
            self.subject,
            self.keep,
            self.where,
            want=self.want,
            settings=self.settings,
            limit=limit,
            top=top,
            checkpoint=checkpoint,
            estimate=estimate,
            watcher=watcher,
        )

    def goes_by_families(self) -> bool:
        """Say whether the search will solve for low bits first, which is far faster but has no
        checkpoint or estimate.
        """
        if not isinstance(self.subject, Kit) or self.where is not None or self.ranks:
            return False
        return are_worth_it(Hunt(self.subject, [("", text) for text in self.want], self.settings))


def _question(form: Form) -> _Question:
    hits, name = form.number("limit", USUAL_HITS), form.text("filter")
    if not 1 <= hits <= MAX_HITS:
        raise RerollError(f"Ask for 1 to {MAX_HITS:,} hits.")
    keep = form.own.path(name, "search") if name else None
    functions = form.own.offers()[name].functions if name else []
    ranks = "score" in functions and ("keep" not in functions or form.text("order") != "lowest")
    parameters = form.parameters()
    if not form.text("kit"):
        return _Question(form.engine_or("none"), keep or form.rolls(), _where(form), [], parameters, hits, ranks)
    kit, want = kits.kit_of(form), kits.wishes_in(form)
    if not (want or keep):
        raise RerollError("Add a wish first.")
    return _Question(kit, keep, _where_in(kit, form), want, parameters | kits.settings_in(form, kit), hits, ranks)


def _where(form: Form) -> Where:
    if form.text("over") == "text":
        if (pattern := form.text("pattern")) is None:
            raise RerollError('Give a pattern for the seeds, such as "AB????". Each ? stands for any character.')
        return TextSeeds(pattern, form.text("alphabet") or TextSeeds.alphabet)
    if form.text("over") == "grid":
        x, z = form.span("x"), form.span("z")
        if x is None or z is None:
            raise RerollError("Give a range for x and one for z, such as -100..100.")
        return Grid(x, z, form.number("seed"))
    return form.between("first", "last")


def _where_in(kit: Kit, form: Form) -> Where:
    if not isinstance(kit.seeds, Text):
        return form.between("first", "last")
    return TextSeeds(pattern, kit.seeds.alphabet) if (pattern := form.text("pattern")) else None


def estimate(form: Form, job: Job) -> str:
    question = _question(form)
    with _one_estimate:
        job.stop_if_cancelled()
        if question.ranks:
            return "A ranking goes through the whole range. It says how long that takes once it has begun."
        if question.goes_by_families():
            return "This is too rare for a sample. The search solves for the seeds' low bits first."
        found = question.run(Quiet(job), estimate=True).estimate
    if found is None:
        return "There is no estimate for a filter that must take each seed in turn."
    return found.describe(f"{wording.noun_for(question.where)}s", question.hits)


def run_search(form: Form, job: KeptJob) -> dict[str, object]:
    question = _question(form)
    with _one_estimate:  # wait for a running estimate, which is compiling the kernel that this search needs
        job.stop_if_cancelled()
    limit, top = (None, question.hits) if question.ranks else (question.hits, None)
    job.hits_wanted = limit
    try:
        checkpoint = None if question.goes_by_families() else job.checkpoint
        result = question.run(job, limit=limit, top=top, checkpoint=checkpoint)
    except RerollError as error:
        if isinstance(error, SearchStopped) and error.result.count:
            _store_hits(error.result, job)
        # A filter that was written for text seeds usually fails on a number with a TypeError.
        has_number_seeds = not form.text("kit") and not isinstance(question.where, TextSeeds)
        if has_number_seeds and isinstance(_root_cause(error), TypeError):
            raise RerollError(f'{error} If the seeds are text, choose that under "Look through".') from error
        raise
    if result.count >= len(job.hits):  # a resumed search may be cancelled before it has caught up
        _store_hits(result, job)
    caveats = wording.caveats(result, question.subject, question.where)
    if result.count == question.hits and not question.ranks:
        caveats.append('It stopped at "Hits wanted".')
    return {"headline": wording.headline(result, question.where), "caveats": caveats, "interrupted": result.interrupted}


def _root_cause(error: BaseException) -> BaseException:
    """Return the exception in the user's code that Reroll's own errors were raised from."""
    while isinstance(error, RerollError) and error.__cause__:
        error = error.__cause__
    return error


def _scored(score: object, detail: object) -> str:
    return f"score {score}" if detail is None else f"score {score}, {detail}"


def _store_hits(result: SearchResult, job: KeptJob) -> None:
    """Replace the hits that the job gathered on the way with the result's own, which include any scores."""
    hits = result.seeds or result.points
    details = result.details or [None] * len(hits)
    if result.scores is not None:
        details = [_scored(score, detail) for score, detail in zip(result.scores, details, strict=True)]
    job.replace_hits(hits, details)
