"""The function `audit`: it runs all the tests, and combines them into one verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from reroll.audit import dependence, samples, sources, streaks
from reroll.audit import nist as sp800_22
from reroll.audit.cracking import cracking
from reroll.audit.entropy import min_entropy
from reroll.audit.fairness import fairness
from reroll.audit.findings import Finding, not_run
from reroll.audit.roll_logs import read_log
from reroll.audit.samples import MAX_ROLLS, MAX_SYMBOLS, Sample
from reroll.engines import EngineLike, engine_class
from reroll.errors import RerollError
from reroll.options import option
from reroll.search import Watcher

# The share of fair sources that all the statistical tests together may fail. With false cracks, and the
# inexactness of the tests' tails, that stays under 1 in 100.
ALARM = 0.005


@dataclass
class Audit:
    verdict: Literal["pass", "fail", "too-short"]
    summary: str
    rolls: int
    assumed: str
    tests: list[Finding]
    nist: dict[str, Any] | None
    sample: Sample = field(repr=False)


def audit(
    source: str | Path | bytes | Sequence[Any] | None,
    *,
    values: range | None = None,
    weights: str | None = None,
    column: str | None = None,
    binary: bool = False,
    nist: bool = False,
    engine: EngineLike | None = None,
    call: str | None = None,
    seed: float | None = None,
    rolls: int | None = None,
    seconds: float = 5.0,
    watcher: Watcher | None = None,
) -> Audit:
    """Is a source fair and unpredictable? It is a file's path, bytes or a list of rolls; or None, for `engine` itself.

    With a source, `engine` and `call` say what to try to crack, for up to `seconds`.
    """
    watcher = watcher or Watcher()
    if (binary or isinstance(source, bytes)) and (values or weights or column or call):
        raise RerollError(
            f"Raw bytes take no {option('values')}, {option('weights')}, {option('column')} or {option('call')}."
        )
    if source is None:
        sample = _of_engine(engine, call, seed, rolls, values, weights, binary or (nist and not call and not values))
    elif seed is not None or rolls is not None:
        raise RerollError(
            f"{option('seed')} and {option('rolls')} are for auditing an {option('engine')} itself, without a file."
        )
    elif isinstance(source, str | Path):
        note = watcher.note
        sample = samples.read_bytes(source, note) if binary else read_log(source, column, values, weights, note)
    elif not len(source):
        raise RerollError("There are no rolls to audit.")
    else:
        sample = samples.of_bytes(source) if isinstance(source, bytes) else _of_values(source, values, weights)
    sample.call = call or sample.call
    results = sp800_22.p_values(_bits(sample)) if nist else None
    findings = _findings(sample, results, engine, seconds, watcher)
    return Audit(*_verdict(findings), len(sample.symbols), sample.assumed, findings, results, sample)


def _of_values(rolls: Sequence[Any], values: range | None, weights: str | None) -> Sample:
    cells = list(map(str, rolls))
    return samples.of_cells(cells, values, weights, lambda cell: f"Roll {cells.index(cell) + 1}")


def _of_engine(
    engine: EngineLike | None,
    call: str | None,
    seed: float | None,
    count: int | None,
    values: range | None,
    weights: str | None,
    is_raw: bool,
) -> Sample:
    if engine is None:
        raise RerollError(f"Give a file to audit, or an {option('engine')}.")
    limit = MAX_SYMBOLS if is_raw else MAX_ROLLS
    if count is not None and not 1 <= count <= limit:
        raise RerollError(f"{option('rolls')} must be from 1 to {limit:,}.")
    if is_raw:
        return samples.of_bytes(sources.bytes_of(engine_class(engine), count or sp800_22.STREAM // 8, seed))
    sides = values[-1] - values[0] + 1 if values else 6
    rolled, formula = sources.rolls_of(engine_class(engine), call, sides, count or 100_000, seed)
    sample = _of_values(rolled, values if call else range(1, sides + 1), weights)
    sample.call = formula
    return sample


def _bits(sample: Sample) -> samples.Array:
    size = len(sample.faces)
    if size & (size - 1) or not sample.is_even:
        raise RerollError(
            f"{option('nist')} needs bits: raw bytes with {option('binary')}, or rolls with 2, 4, 8... "
            "equally likely faces."
        )
    shifts = np.arange(size.bit_length() - 1, dtype=np.uint16)[::-1]
    return np.asarray((sample.symbols[: sp800_22.STREAM, None] >> shifts) & 1).ravel()


def _findings(
    sample: Sample, nist: dict[str, Any] | None, engine: EngineLike | None, seconds: float, watcher: Watcher
) -> list[Finding]:
    fair = fairness(sample)
    # An unfair source should not be blamed again for the streaks that its favourite makes.
    is_unfair = fair.p_value is not None and fair.p_value < ALARM / 10
    chances = sample.counts / len(sample.symbols) if is_unfair else sample.chances
    duel, game = dependence.duel(sample, chances)
    findings = [
        fair,
        streaks.streaks(sample, chances),
        streaks.droughts(sample, chances),
        dependence.serial(sample),
        duel,
    ]
    if nist is not None:
        findings.append(_of_nist(nist))
    ran = [finding for finding in findings if finding.p_value is not None]
    for finding in ran:
        finding.status = "fail" if (finding.p_value or 0) * len(ran) < ALARM else "pass"
    crack = cracking(sample, engine, seconds, watcher)
    return [*findings, crack, min_entropy(sample, game, crack.status == "fail")]


def _of_nist(results: dict[str, Any]) -> Finding:
    found = sorted(sp800_22.flattened(results))
    if not found:
        return not_run("nist", "It needs 100 bits, and a million for all of its tests.")
    (lowest, name), low = found[0], sum(p_value < 0.01 for p_value, _ in found)
    ran = sum(result is not None for result in results.values())
    text = (
        f"{ran} of 15 tests ran, and {low} of their {len(found)} p-values are below 0.01, "
        f"where chance puts {len(found) / 100:.1f}. The lowest is {lowest:.6f}, in {name}."
    )
    return Finding("nist", min(lowest * len(found), 1), text)


def _verdict(findings: list[Finding]) -> tuple[Literal["pass", "fail", "too-short"], str]:
    failed = {finding.name for finding in findings if finding.status == "fail"}
    faults = [
        fault
        for names, fault in (
            ({"fairness"}, "some faces turn up more often than they should"),
            ({"streaks", "droughts", "serial dependence", "duel"}, "its rolls depend on earlier ones"),
            ({"nist"}, "it fails NIST's tests"),
            ({"crack"}, "its generator can be cracked, so every roll can be predicted"),
        )
        if names & failed
    ]
    if faults:
        return "fail", f"This source is {'unfair' if 'fairness' in failed else 'predictable'}: {', and '.join(faults)}."
    if findings[0].status == "not run":
        return "too-short", "There are too few rolls to judge whether this source is fair."
    return (
        "pass",
        "Nothing here is beyond what a fair source does. A bias too small for this many rolls would not show.",
    )
