"""The function `audit`: it judges each reading of a source, and gives one verdict.

A source goes through these steps:

1. `formats` reads a file into a log. A list or an engine's rolls become a log too, and raw bytes skip to step 3.
2. `sampling` and `readings` turn the log into readings: one sample for each idea of what was rolled.
3. `judging` runs the quick tests on each reading. The slow tests are run here, on only one of them.
4. For a file, `doubts` may make the verdict unclear, if it rests on lines that were left out.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from reroll.audit import dependence, doubts, samples, sources
from reroll.audit import nist as sp800_22
from reroll.audit.cracking import cracking
from reroll.audit.dice import Dice, parse
from reroll.audit.entropy import min_entropy
from reroll.audit.findings import Finding, not_run
from reroll.audit.formats import Layout, RollLog, read_log
from reroll.audit.judging import Audit, chances_for_order, judge, statistical_tests
from reroll.audit.readings import Reading
from reroll.audit.samples import MAX_ROLLS, MAX_SYMBOLS, Sample
from reroll.audit.sampling import readings_of
from reroll.engines import EngineLike, engine_class
from reroll.errors import RerollError, shorten
from reroll.kinds import checks_kinds
from reroll.options import option
from reroll.progress import Watcher

__all__ = ["Audit", "audit"]

DEFAULT_ROLLS, DEFAULT_SIDES = 100_000, 6  # for an engine that is audited itself
NIST_LEVEL = 0.01  # the significance level that SP 800-22 recommends


@checks_kinds
def audit(
    source: str | Path | bytes | Sequence[object] | None,
    *,
    dice: str | None = None,
    values: range | None = None,
    weights: str | None = None,
    column: str | None = None,
    by: str | None = None,
    counts: bool = False,
    chance: str | None = None,
    format: str | None = None,
    sheet: str | None = None,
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
    layout = Layout(column, by, chance, counts, _dice(dice, values, weights), values, weights, format, sheet)
    watcher, log = watcher or Watcher(), None
    is_raw = binary or isinstance(source, bytes)
    if is_raw and (any(layout) or call):
        raise RerollError(f"Raw bytes take no {option('call')}, and nothing that describes rolls or their columns.")
    for name in ("by", "chance", "counts", "format", "sheet"):
        if getattr(layout, name) and not isinstance(source, str | Path):
            raise RerollError(f"{option(name)} is for a file. Leave it out.")
    if source is None:
        wants_bytes = is_raw or (nist and not call and not values)
        readings = _of_engine(engine, call, seed, rolls, layout, weights, wants_bytes)
    elif seed is not None or rolls is not None:
        raise RerollError(
            f"{option('seed')} and {option('rolls')} are for auditing an {option('engine')} itself, without a file."
        )
    elif isinstance(source, str | Path) and binary:
        readings = [Reading(samples.read_bytes(source, watcher.note))]
    elif isinstance(source, str | Path):
        log = read_log(source, layout, watcher.note, lambda tried: _of_log(tried, layout))
        readings = readings_of(log, values, weights, layout.dice, watcher.note)
        for message in log.account():
            watcher.note(message)
    elif not len(source):
        raise RerollError("There are no rolls to audit.")
    elif isinstance(source, bytes):
        readings = [Reading(samples.of_bytes(source))]
    else:
        readings = _of_list(source, layout, weights)
    for sample, _ in readings:
        sample.call = call or sample.call
    result = _judge_all(readings, nist, engine, seconds, watcher)
    if log:
        result.format = log.format
        doubts.allow_for_labels(result, log, knows_dice=bool(log.dice or dice or values or weights))
        doubts.allow_for_omissions(result, log)
    return result


def _dice(text: str | None, values: range | None, weights: str | None) -> Dice | None:
    if text is None:
        return None
    if values or weights:
        raise RerollError(f"{option('dice')} gives the odds, so it takes no {option('values')} or {option('weights')}.")
    if (dice := parse(text)) is None:
        raise RerollError(
            f'"{shorten(text)}" is not dice notation that Reroll knows, or has too many totals. '
            "Write it like d20, 2d6+3, 4d6kh3, 2d20kl1, 4dF or d6!."
        )
    return dice


def _of_list(rolls: Sequence[object], layout: Layout, weights: str | None, call: str | None = None) -> list[Reading]:
    return _of_log(RollLog("The list", list(map(str, rolls)), call=call), layout._replace(weights=weights))


def _of_log(log: RollLog, layout: Layout) -> list[Reading]:
    return readings_of(log, layout.values, layout.weights, layout.dice, lambda message: None)


def _of_engine(
    engine: EngineLike | None,
    call: str | None,
    seed: float | None,
    count: int | None,
    layout: Layout,
    weights: str | None,
    is_raw: bool,
) -> list[Reading]:
    """Roll the engine itself, or take its raw bytes, and read the results as a list would be read."""
    if engine is None:
        raise RerollError(f"Give a file to audit, or an {option('engine')}.")
    limit = MAX_SYMBOLS if is_raw else MAX_ROLLS
    if count is not None and not 1 <= count <= limit:
        raise RerollError(f"{option('rolls')} must be from 1 to {limit:,}.")
    if is_raw:
        return [Reading(samples.of_bytes(sources.bytes_of(engine_class(engine), count or sp800_22.STREAM // 8, seed)))]
    if layout.dice and not (call or layout.dice.is_one_die):
        raise RerollError(f"Say how the engine rolls {layout.dice}, with {option('call')}.")
    values = layout.dice.totals if layout.dice else layout.values
    sides = values[-1] - values[0] + 1 if values else DEFAULT_SIDES
    rolled, formula = sources.rolls_of(engine_class(engine), call, sides, count or DEFAULT_ROLLS, seed)
    return _of_list(rolled, layout if call else Layout(values=range(1, sides + 1)), weights, formula)


def _judge_all(
    readings: list[Reading], nist: bool, engine: EngineLike | None, seconds: float, watcher: Watcher
) -> Audit:
    """Judge every reading, and report on the likeliest. The verdict is "unclear" if only some readings fail."""
    tested = [statistical_tests(sample) for sample, _ in readings]
    verdicts = [judge(sample, findings).verdict for (sample, _), findings in zip(readings, tested, strict=True)]
    # The slow tests run once, on the likeliest reading that the rolls fit.
    fitting = [at for at, verdict in enumerate(verdicts) if verdict != "fail" and readings[at].sample.knows_odds]
    chosen = fitting[0] if fitting else 0
    if verdicts[-1] == "fail" and not readings[-1].sample.knows_odds:
        chosen = len(readings) - 1  # its fault holds whatever odds were meant
    sample = readings[chosen].sample
    results = sp800_22.p_values(samples.as_bits(sample, sp800_22.STREAM)) if nist else None
    slow = _slow_tests(sample, tested[chosen], results, engine, seconds, watcher)
    # Judging sets each finding's status, so each reading gets copies of the slow tests' findings.
    reports = [judge(each, [*tested[at], *map(replace, slow)]) for at, (each, _) in enumerate(readings)]
    result = replace(reports[chosen], nist=results)
    verdicts = [report.verdict for report in reports]
    if len(readings) > 1:
        result.readings = [
            {"assumed": report.assumed, "verdict": report.verdict, "summary": report.summary, "flag": flag}
            for report, (_, flag) in zip(reports, readings, strict=True)
        ]
    if "fail" in verdicts and len(set(verdicts)) > 1:
        result.verdict, result.summary = "unclear", "The verdict depends on what was rolled, and the log does not say."
    return result


def _slow_tests(
    sample: Sample,
    findings: list[Finding],
    nist: sp800_22.PValues | None,
    engine: EngineLike | None,
    seconds: float,
    watcher: Watcher,
) -> list[Finding]:
    """The duel, NIST's tests, cracking and the min-entropy, as far as the sample's order is known."""
    if sample.tally is not None or not sample.has_order or sample.hit_chances is not None:
        return []
    duel, game = dependence.duel(sample, chances_for_order(sample, findings))
    found = [duel] if nist is None else [duel, _of_nist(nist)]
    if sample.is_pooled or sample.is_shuffled:
        return found
    crack = cracking(sample, engine, seconds, watcher)
    return [*found, crack, min_entropy(sample, game, crack.status == "fail")]


def _of_nist(results: sp800_22.PValues) -> Finding:
    found = sorted(sp800_22.flattened(results))
    if not found:
        return not_run("nist", "It needs 100 bits, and a million for all of its tests.")
    lowest, name = found[0]
    low = sum(p_value < NIST_LEVEL for p_value, _ in found)
    ran = sum(result is not None for result in results.values())
    text = (
        f"{ran} of {len(results)} tests ran, and {low} of their {len(found)} p-values are below {NIST_LEVEL}, "
        f"where chance puts {len(found) / 100:.1f}. The lowest is {lowest:.6f}, in {name}."
    )
    return Finding("nist", min(lowest * len(found), 1), text, fault="it fails NIST's tests")
