"""What one test finds."""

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


def not_run(name: str, reason: str) -> Finding:
    return Finding(name, None, reason, "not run")
