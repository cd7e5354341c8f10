"""The task of the Traces tab."""

from reroll.logs import Log
from reroll.trace import wording
from reroll.trace.diff import diff
from reroll.trace.summary import call_tree
from reroll.ui.form import Form
from reroll.ui.jobs import Job

# A run's own trace does not show whether it had child processes, and the page cannot look in its folder.
_NO_CHILDREN = (
    "No child process was compared. If the runs had some, drop each run's traces together: "
    "good.trace, good.child1.trace and so on."
)


def traces(form: Form, job: Job) -> dict[str, object]:
    """Compare two runs. Each side's uploads are the run's own trace, and then those of its child processes."""
    paths = form.files("left"), form.files("right")
    runs = [[Log(path) for path in side] for side in paths]
    (left, *left_children), (right, *right_children) = runs
    for run in runs:
        for log in run:
            log.label = form.with_names(log.label)
    ignores_sites, ignores_early = bool(form.text("ignore_sites")), bool(form.text("ignore_early_draws"))
    difference = diff(
        left, right, ignores_sites, ignore_early_draws=ignores_early, child_logs=(left_children, right_children)
    )
    headline, *remarks = wording.difference_verdict(difference)
    if difference.diverged is False and not (left_children or right_children):
        remarks.append(_NO_CHILDREN)
    return {
        "difference": difference,
        "headline": headline,
        "remarks": remarks + difference.notes,
        "tree": call_tree([left, right]),
    }
