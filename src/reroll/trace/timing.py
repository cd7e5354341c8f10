"""Output that changes with the clock: is it a printed time, or a result that the clock decides?"""

from collections import deque
from itertools import islice

from reroll.trace.comparing import printed_differences, shown_difference
from reroll.trace.runs import Run, Runner

MAX_SHOWN_LINES = 3


def what_changes(pinned: Run, timed: Run) -> str | None:
    """The first line that differs may be only a time, so the last ones are shown too."""
    lines = printed_differences(pinned, timed)
    shown = [*islice(lines, 1), *deque(lines, MAX_SHOWN_LINES - 1)]
    return "; ".join(shown) or shown_difference(pinned, timed)


def branch_on_time(runner: Runner, timed: Run) -> str | None:
    """A line that runs more or less often with the clock of `timed`, if the tracer counts that in two more runs."""
    if "often" not in timed.sites or timed.was_stopped:
        return None
    runs = runner.make({"lines": 1}, (timed.settings.variants or {}) | {"lines": 1})
    if len(runs) < 2 or any(run.was_stopped for run in runs):
        return None
    waiting = {site for run in runs for kind in ("clock", "wait") for site in run.sites.get(kind, [])}
    first, second = (dict(each.split("\t") for each in run.sites.get("line", [])) for run in runs)
    for site in {**first, **second}:
        if site not in waiting and first.get(site) != second.get(site):
            return f"{site} runs {second.get(site, 0)} times in place of {first.get(site, 0)}"
    return None
