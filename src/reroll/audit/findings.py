"""What one test finds.

Most tests look at the rolls in several ways. They report the lowest p-value times the number of looks, which is
Bonferroni's correction.
"""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass
class Finding:
    name: str
    p_value: float | None  # None if the test has none, or did not run; corrected for all that this test looked at
    text: str
    status: Literal["pass", "fail", "not run", "note"] = "pass"
    details: dict[str, Any] = field(default_factory=dict)
    fault: str = "its rolls depend on earlier ones"  # what a failure means, as a clause for the summary
    is_diagnosis: bool = False  # the fault names a cause that the rolls fit


def corrected(p_value: float, looks: int) -> float:
    """Bonferroni's correction of the lowest p-value among this many."""
    return min(p_value * looks, 1)


def not_run(name: str, reason: str) -> Finding:
    return Finding(name, None, reason, "not run")
