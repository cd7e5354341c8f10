"""The report that `explain` gives on a sweep: its tier, its stages, the trials that chose them, and its code."""

from dataclasses import dataclass, field
from typing import Literal

from reroll.compiler.backend.sieve import UNDECIDED, Sieve
from reroll.compiler.errors import Unsupported
from reroll.compiler.ir.node import reachable
from reroll.compiler.ir.printer import graph_text
from reroll.compiler.ir.verifier import verify_graph
from reroll.errors import RerollError
from reroll.sweep.compiling import Undecided
from reroll.sweep.plans import Stage
from reroll.sweep.profiling import BusyLine, busiest_lines
from reroll.sweep.program import Tier
from reroll.sweep.sweep import Sweep
from reroll.sweep.tuning import MAX_TUNING_SECONDS, Tuner

CodeForm = Literal["ir", "llvm", "asm", "ptx"]
# The sample that shows what share of the points survives each stage. It is brief, but never too small to show 1%.
_SAMPLE_SECONDS, _MIN_SAMPLE = 0.02, 256


@dataclass
class StageReport:
    description: str
    survival: float  # the share of a sample that has passed this stage and all before it


@dataclass
class Trial:
    stages: list[str]
    rate: float  # points a second, on one thread
    chosen: bool


@dataclass
class Explanation:
    tier: str  # "vector", "general" or "python"
    reasons: list[str]
    rate: float | None = None  # points a second, on one thread
    stages: list[StageReport] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    undecided: list[Undecided] = field(default_factory=list)
    code: str | None = None
    method: str = "sweep"
    method_reasons: list[str] = field(default_factory=list)
    busiest: list[BusyLine] = field(default_factory=list)
    representations: list[str] = field(default_factory=list)  # how each container is kept, with its line

    @staticmethod
    def of_plain_python(reasons: list[str], rate: float | None, show: CodeForm | None) -> "Explanation":
        if show:
            raise RerollError(f"There is no code to show, since plain Python runs the filter. {reasons[-1]}")
        return Explanation("python", reasons, rate)


def report_on(sweep: Sweep, threads: int, show: CodeForm | None) -> Explanation:
    """Tune the sweep fully, and describe the result. The caller adds the method."""
    tuner = sweep.tuner
    if tuner is None:
        return Explanation.of_plain_python(_reasons(sweep), sweep.python_rate, show)
    tuner.tune_fully(threads, MAX_TUNING_SECONDS)
    trials = [
        Trial(list(map(_describe, tried)), rate, tried == tuner.plan) for tried, rate in tuner.trials.items() if rate
    ]
    tier = Tier.GENERAL if tuner.plan[-1].output is None and not _is_whole(tuner) else Tier.VECTOR
    blocks = sweep.compilation.analysis if tier == Tier.GENERAL else sweep.compilation.blocks
    containers = blocks.representations() if blocks else []
    return Explanation(
        tier.name.lower(),
        _reasons(sweep),
        tuner.rate,
        _stages(tuner),
        trials,
        _undecided(sweep, tuner),
        code=_code(sweep, tuner, show) if show else None,
        busiest=busiest_lines(sweep),
        representations=[f"{place}: {phrase}" for place, phrase in containers],
    )


def _is_whole(tuner: Tuner) -> bool:
    """Whether lanes run all of the filter."""
    return any(stage.output and not stage.is_early_test for stage in tuner.plan)


def _reasons(sweep: Sweep) -> list[str]:
    """Say why the filter runs in the tier that it does."""
    compilation, reasons = sweep.compilation, []
    for tier, refusal in sorted(compilation.refusals.items(), reverse=True):
        place = f"{refusal.place}: " if refusal.place else ""
        advice = f" To make it fast, {refusal.hint}." if tier == Tier.GENERAL else ""
        reasons.append(f"{place}The {tier.name.lower()} tier does not take {refusal.what}.{advice}")
    if sweep.tuner is None:
        return reasons or ["Reaching each point costs more than the filter does."]
    if compilation.vector and _is_whole(sweep.tuner):
        reasons.append("The whole filter runs in vector lanes, with a seed in each.")
    elif compilation.vector:
        reasons.append("Both tiers take the filter, and the general one was faster in trials.")
    elif Tier.VECTOR not in compilation.refusals:
        reasons.append("Vector lanes would leave most seeds undecided.")
    return reasons


def _describe(stage: Stage) -> str:
    what = "an early test" if stage.is_early_test else "the whole filter"
    if stage.derived:
        what = stage.derived.description
    if stage.output is None:
        return f"{what}{',' if stage.derived else ''} in the general tier, one seed at a time"
    shape = stage.shape
    parts = [what, f"{len(reachable([stage.output])):,} nodes"]
    parts.append(f"{shape.vectors} x {shape.lanes} lanes" if shape.lanes > 1 else f"{shape.vectors} x 1 lane")
    if shape.scalars:
        parts[-1] += f" and {shape.scalars} scalar ones"
    if shape.branches:
        parts.append("with branches")
    if stage.splits_products:
        parts.append("products in parts")
    return ", ".join(parts)


def _stages(tuner: Tuner) -> list[StageReport]:
    count, reports = min(max(int(tuner.kernel_rate * _SAMPLE_SECONDS), _MIN_SAMPLE), tuner.space.size), []
    for number, stage in enumerate(tuner.plan, 1):
        part = tuner.space.sift(Sieve(tuner.sieve.stages[:number]), 0, count, tuner.controls, False)
        reports.append(StageReport(_describe(stage), (part.counted + len(part.listed)) / part.done))
    return reports


def _undecided(sweep: Sweep, tuner: Tuner) -> list[Undecided]:
    """The lines that leave seeds undecided.

    The general tier counts them, and the vector tier only lists those that can.
    """
    compilation = sweep.compilation
    if tuner.plan[-1].output is None:
        assert compilation.analysis
        seen = {(each.what, each.place) for each in compilation.undecided}
        refusals = {(each.what, each.place): each.hint for each in compilation.analysis.refusals()}
        return compilation.undecided + [Undecided(0, *key, hint) for key, hint in refusals.items() if key not in seen]
    assert compilation.vector
    if compilation.vector.verdict.hi < UNDECIDED or sweep.keep.outline:
        return []
    return [Undecided(0, "a rare case that lanes leave out", place) for place in compilation.vector.guarded_at]


def _code(sweep: Sweep, tuner: Tuner, show: CodeForm) -> str:
    if show == "ptx":
        return _ptx(sweep)
    parts = []
    for number, (stage, kernel) in enumerate(zip(tuner.plan, tuner.sieve.stages, strict=True), 1):
        if show == "ir":
            text = _ir(sweep, stage)
        elif show == "llvm":
            text = kernel.text
        else:
            text = kernel.assembly()
        parts.append(f"; Stage {number}: {_describe(stage)}\n{text}")
    return "\n\n".join(parts)


def _ir(sweep: Sweep, stage: Stage) -> str:
    if stage.output:
        verify_graph([stage.output])
        return graph_text([stage.output])
    from reroll.compiler.frontend.listing import program_text, verify_program

    blocks = stage.derived.blocks if stage.derived else sweep.compilation.analysis
    assert blocks
    verify_program(blocks)
    return program_text(blocks)


def _ptx(sweep: Sweep) -> str:
    from reroll.sweep.hardware.gpu_kernels import first_kernel

    try:
        kernel = first_kernel(sweep)
    except Unsupported as error:
        raise RerollError(f"There is no PTX, since the GPU cannot take {error.what}.") from None
    remarks = "".join(f"// The processor gets each seed that meets {each}.\n" for each in kernel.obstacles())
    return remarks + kernel.ptx()
