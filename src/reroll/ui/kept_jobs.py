"""Jobs that the server keeps in the sessions' folder: searches, odds and audits.

Such a job goes on with no page open, and the page polls for its status. If a restart broke it off, it starts again from
any checkpoint when a page next asks about it. A job has these files in the folder `jobs`:

- NAME.json has its `Record`.
- NAME.hits has a JSON list of hits on each line, appended as they are found.
- NAME.upload and NAME.checkpoint are kept only while the job may still go on.

A job begins as "running", and ends as "done", "failed" or "cancelled". The page may resume a cancelled one. Its work
runs on a thread of its own, and is stopped as Ctrl-C would stop it: by a KeyboardInterrupt from its next report of
progress. Requests read the job from other threads, without a lock.

To add a kind of job, write a `Work` function, and put it in the `kinds` that `KeptJobs` is given. A new field of
`Record` needs a default, so that stored jobs still load, and goes to the page as it is.
"""

import json
import re
import secrets
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal

from reroll import outputs
from reroll.errors import RerollError
from reroll.options import namer
from reroll.progress import Progress, Watcher, duration
from reroll.ui.controls import namer_for
from reroll.ui.form import Form
from reroll.ui.jobs import Task, for_javascript, unexpected
from reroll.ui.own_files import OwnFiles

FORMAT = 1  # the version of a record's file
COUNTED_TASKS = ("seeds", "points", "positions")  # the `Progress.task`s that count things. The others count only time
STEADY_SECONDS = 1.0  # a rate measured over less than this says little about the time that is left
CLOSING_SECONDS = 2.0  # the jobs get this long to write their checkpoints as the server ends

Hit = tuple[str, str | None]  # the hit as the game spells it, and any words to show beside it
Work = Callable[[Form, "KeptJob"], dict[str, object]]


@dataclass
class Record:
    """What is stored about a job, apart from its hits."""

    kind: str  # "search", "odds" or "audit"
    question: dict[str, object]  # the form's fields
    versions: dict[str, str]  # the version of each of the user's files that the question names
    state: Literal["running", "done", "cancelled", "failed"] = "running"
    answer: dict[str, object] | None = None
    error: str | None = None
    notes: list[str] = field(default_factory=list)
    format: int = FORMAT


class KeptJob(Watcher):
    """One kept job. It watches its own work, and so gathers the notes, the progress and the hits."""

    def __init__(self, stem: Path, record: Record) -> None:
        self._stem, self.record = stem, record
        self.checkpoint, self.upload = stem.with_suffix(".checkpoint"), stem.with_suffix(".upload")
        self.rename: Callable[[str], str] = str  # puts the user's names for uploads into notes
        self.hits: list[Hit] = []
        self.hits_wanted: int | None = None  # set for a search that stops at this many hits
        self.thread: threading.Thread | None = None
        self._listed: set[str] = set()  # to drop repeats, since a resumed search reports its hits again
        # A cancelled job is saved as cancelled. One that the server's closing stopped stays "running", to be resumed.
        self._stop: Literal["cancel", "close"] | None = None
        self._first_progress: tuple[float, Progress] | None = None  # of the current task, with its time
        self._progress: dict[str, object] | None = None

    @classmethod
    def load(cls, stem: Path) -> "KeptJob":
        try:
            job = cls(stem, Record(**json.loads(stem.with_suffix(".json").read_bytes())))
        except (OSError, ValueError, TypeError):
            raise RerollError("That answer is no longer in the sessions' folder. Ask again.") from None
        with suppress(OSError):
            for line in stem.with_suffix(".hits").read_bytes().splitlines():
                with suppress(ValueError):  # a crash may have cut the line
                    job.hits += [(hit, detail) for hit, detail in json.loads(line)]
        job._listed = {hit for hit, _ in job.hits}
        return job

    def status(self) -> dict[str, object]:
        # Stopping can take a while, since compiling cannot be interrupted.
        stopping = {"text": "Stopping.", "share": None} if self._stop else None
        return vars(self.record) | {"hits": len(self.hits), "progress": stopping or self._progress}

    def begin(self, work: Work, own: OwnFiles) -> None:
        """Start the work on a new thread, or start it again. It keeps the hits so far, and drops any earlier answer."""
        self.record.state = "running"
        self.record.answer = self.record.error = None
        self.record.notes = []
        self._stop = self._first_progress = self._progress = None
        self._save(self.record)
        self.thread = threading.Thread(target=self._run, args=(work, own), daemon=True)
        self.thread.start()

    def stop(self, reason: Literal["cancel", "close"]) -> None:
        self._stop = self._stop or reason

    def stop_if_cancelled(self) -> None:
        if self._stop:
            raise KeyboardInterrupt

    def note(self, message: str) -> None:
        self.record.notes.append(self.rename(message))

    def progress(self, progress: Progress) -> None:
        self.stop_if_cancelled()
        if self._first_progress is None or self._first_progress[1].task != progress.task:
            self._first_progress = time.monotonic(), progress
        started, first = self._first_progress
        spent, done = time.monotonic() - started, progress.done - first.done
        is_counted = progress.task in COUNTED_TASKS and progress.done
        text = f"{progress.done:,} {progress.task} so far" if is_counted else "Working"
        if is_counted and spent > STEADY_SECONDS and done > 0 and progress.total > progress.done:
            text += f". {self._forecast(progress, spent / done)}"
        self._progress = {"text": f"{text}.", "share": progress.done / progress.total if progress.total else None}

    def _forecast(self, progress: Progress, seconds_each: float) -> str:
        """Say how long the rest of the range will take, or the rest of the wanted hits if they should come sooner.

        If 2 of 10 wanted hits took a million seeds, the other 8 should take four million more.
        """
        rest = progress.total - progress.done
        if self.hits_wanted and progress.hits and progress.hits < self.hits_wanted:
            needed = progress.done * (self.hits_wanted / progress.hits - 1)
            if needed < rest:
                return f"At this rate, finding all {self.hits_wanted:,} takes another {duration(needed * seconds_each)}"
        return f"All the rest would take {duration(rest * seconds_each)}"

    def found(self, hits: Sequence[object]) -> None:
        self.described(hits, [None] * len(hits))

    def described(self, hits: Sequence[object], details: Sequence[object]) -> None:
        """Add the hits that are new, each with its detail, to the list and to its file."""
        new = [each for each in _as_text(hits, details) if each[0] not in self._listed]
        self._listed.update(hit for hit, _ in new)
        self.hits += new
        path = self._stem.with_suffix(".hits")
        # The line break comes first, so that a line which a crash cut short does not spoil this one.
        with outputs.writing_to(path), path.open("a", encoding="ascii") as file:
            file.write("\n" + json.dumps(new))

    def replace_hits(self, hits: Sequence[object], details: Sequence[object]) -> None:
        self.hits = _as_text(hits, details)
        self._listed = {hit for hit, _ in self.hits}
        outputs.write_bytes(self._stem.with_suffix(".hits"), json.dumps(self.hits).encode())

    def _run(self, work: Work, own: OwnFiles) -> None:
        """Do the work in the job's thread. The page sees the job end only once its record has been saved."""
        namer.set(namer_for(self.record.kind))
        ended = replace(self.record, state="failed")
        try:
            with Form(self._fields(own), own) as form:
                ended.answer = {key: for_javascript(value) for key, value in work(form, self).items()}
            ended.state = "cancelled" if ended.answer.get("interrupted") else "done"
        except KeyboardInterrupt:
            ended.state = "cancelled"
        except RerollError as error:
            ended.error = str(error)
        except Exception as error:
            ended.error = unexpected(error)
        if self._stop == "close" and ended.state != "done":
            return  # its file still says that it is running
        try:
            self._save(ended)
        except RerollError as error:
            ended.notes.append(f"This answer is not kept. {error}")
        if ended.state != "cancelled":
            for path in (self.checkpoint, self.upload):
                path.unlink(missing_ok=True)
        self.record = ended

    def _fields(self, own: OwnFiles) -> dict[str, object]:
        """Return the question's fields with any upload. Refuse if one of the user's files has changed since it was
        asked.
        """
        for name, version in own.versions(self.record.versions).items():
            if version != self.record.versions[name]:
                raise RerollError(f"{name} has changed since this began, so it cannot go on. Ask again.")
        with suppress(FileNotFoundError):
            return self.record.question | {"upload": json.loads(self.upload.read_bytes())}
        return self.record.question

    def _save(self, record: Record) -> None:
        outputs.write_bytes(self._stem.with_suffix(".json"), json.dumps(asdict(record), default=str).encode())


def _as_text(hits: Sequence[object], details: Sequence[object]) -> list[Hit]:
    return [(str(hit), None if detail is None else str(detail)) for hit, detail in zip(hits, details, strict=True)]


class KeptJobs:
    """All the kept jobs, and the tasks by which the page starts, watches and stops them."""

    def __init__(self, sessions: Path, own: OwnFiles, kinds: Mapping[str, Work]) -> None:
        self._folder, self._own, self._kinds = sessions / "jobs", own, kinds
        self._jobs: dict[str, KeptJob] = {}
        self._lock = threading.RLock()

    def tasks(self) -> dict[str, Task]:
        return {
            "start": lambda form, _: self._start(form),
            "job": lambda form, _: self._status(form),
            "cancel": lambda form, _: self._named(form).stop("cancel"),
            "resume": lambda form, _: self._resume(form),
            "hits": lambda form, _: self._hits(form),
        }

    def close(self) -> None:
        jobs, deadline = list(self._jobs.values()), time.monotonic() + CLOSING_SECONDS
        for job in jobs:
            job.stop("close")
        for job in jobs:
            if job.thread:
                job.thread.join(max(deadline - time.monotonic(), 0))

    def _start(self, form: Form) -> str:
        kind, question, name = form.text("kind") or "", form.nested("question"), secrets.token_hex(16)
        if kind not in self._kinds or question is None:
            raise RerollError("A job needs a kind and a question.")
        with outputs.writing_to(self._folder):
            self._folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._folder.mkdir(0o700, exist_ok=True)
        versions = self._own.versions(question.text(each) or "" for each in ("kit", "engine", "filter"))
        job = KeptJob(self._folder / name, Record(kind, question.fields, versions))
        if upload := form.nested("upload"):
            outputs.write_bytes(job.upload, json.dumps(upload.fields).encode())
        job.begin(self._kinds[kind], self._own)
        # Jobs that have ended are dropped from memory, since they may hold many hits and can be loaded again.
        with self._lock:
            self._jobs = {key: each for key, each in self._jobs.items() if each.record.state == "running"}
            self._jobs[name] = job
        return name

    def _named(self, form: Form) -> KeptJob:
        if not re.fullmatch("[0-9a-f]{32}", name := form.text("name") or ""):
            raise RerollError("That is not the name of a job.")
        with self._lock:
            if name not in self._jobs:
                self._jobs[name] = KeptJob.load(self._folder / name)
            return self._jobs[name]

    def _hits(self, form: Form) -> list[Hit]:
        """Return `count` hits from the index `first` on, or with no count all the rest."""
        rest = self._named(form).hits[form.number("first", 0) :]
        return rest[: form.number("count")]

    def _status(self, form: Form) -> dict[str, object]:
        with self._lock:
            job = self._named(form)
            if job.record.state == "running" and job.thread is None:  # a restart broke it off
                job.begin(self._kinds[job.record.kind], self._own)
        return job.status()

    def _resume(self, form: Form) -> None:
        with self._lock:
            job = self._named(form)
            if job.record.state == "cancelled":
                job.begin(self._kinds[job.record.kind], self._own)
