"""Following the file that `reroll ui --follow` named. The page can ask for that file and no other."""

import re
import time
from pathlib import Path

from reroll.crack import Update, follow, wording
from reroll.errors import RerollError
from reroll.progress import PATIENCE, Progress, Watcher
from reroll.rolls.one_line import load_one_line
from reroll.ui.cracking import call_or_die
from reroll.ui.form import Form
from reroll.ui.jobs import Job, Task


class _Reporter(Watcher):
    """Passes updates on to the page. A backlog gives thousands a second, so it sends only a few, and
    always the last.
    """

    def __init__(self, job: Job, engine: str | None) -> None:
        self._job, self._engine = job, engine
        self._due = 0.0  # the earliest time for sending the next update
        self._unsent: Update | None = None

    def note(self, message: str) -> None:
        self._job.note(message)

    def progress(self, progress: Progress) -> None:
        self._job.stop_if_cancelled()

    def take(self, update: Update) -> None:
        if update.error:
            self.note(update.error)
            return
        self._unsent = update
        if time.monotonic() > self._due:
            self.idle()

    def idle(self) -> None:
        """Send the update that is waiting, if there is one."""
        self._job.stop_if_cancelled()
        if update := self._unsent:
            self._unsent, self._due = None, time.monotonic() + PATIENCE
            places = [
                {"engine": self._engine or each.engine, "state": each.state, "last_call": each.call}
                for each in update.candidates
                if update.status == "unique" and not each.is_partial
            ]
            self._job.tell(update={"parts": wording.update_parts(update), "places": places})


def tasks_for(path: str | None) -> dict[str, Task]:
    """Make the tasks "followed", which gives the file's name, and "follow", which runs until it is cancelled."""
    if path is not None and not Path(path).is_file():
        raise RerollError(f"There is no file {path} to follow. Start what writes it first, or make an empty one.")

    def following(form: Form, job: Job) -> None:
        if path is None:
            raise RerollError("Name the file to follow as you start: reroll ui --follow FILE")
        engine = form.engine() if form.text("engine") else None
        reporter = _Reporter(job, form.text("engine"))
        call, die = call_or_die(form.text("call"))
        gaps = form.span_to("gaps")
        target, per_frame = None, None
        if wanted := form.text("wanted"):
            calls = [call] if call else []
            target = load_one_line(wanted, "The target", engine, calls)[1] if engine else re.split(" *; *", wanted)
            per_frame = form.number("per_frame")
        typos = form.number("typos", 0)
        updates = follow(
            path,
            engine,
            target=target,
            per_frame=per_frame,
            watcher=reporter,
            call=call,
            die=die,
            gaps=gaps,
            typos=typos,
        )
        for update in updates:
            reporter.take(update)

    return {"followed": lambda form, job: path and Path(path).name, "follow": following}
