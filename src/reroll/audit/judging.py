"""Running the statistical tests on a sample and its groups, and combining them into one verdict.

A *test* turns a sample into a `Finding`, with a p-value. A test *of odds* looks only at how often each face came, and a
test *of order* at their sequence. A *group* is one player's rolls, or one kind of dice in a mixed log.

The *alarm* is the chance of wrongly failing a fair source. It is split evenly (Bonferroni's method), so that more tests
and more groups do not raise it. With 4 players and 10 tests each, the whole log's tests each get 0.005 / 2 / 10, and
each player's get 0.005 / 2 / 4 / 10. A test fails if its p-value is below its part.

Tests are known by their findings' names. To add one:

1. Call it from `tests_of_odds` or `_tests_of_order`.
2. Put its name in `_OF_ODDS` or `_OF_ORDER`. A failure that is in neither makes no accusation, and the log passes.
3. If it needs only the counts, put it in `OF_COUNTS` too. If it is a test of order that missing rolls could sway, put
   it in `doubts._SWAYED_BY_OMISSIONS`.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from reroll.audit import averages, dependence, hits, mercy, streaks
from reroll.audit.evenness import evenness
from reroll.audit.fairness import fairness
from reroll.audit.findings import Finding, not_run
from reroll.audit.low_bits import has_wide_range, low_bits
from reroll.audit.nist import PValues
from reroll.audit.samples import FEW_KINDS, MIN_GROUP_ROLLS, Array, Sample
from reroll.audit.tails import tails

Verdict = Literal["pass", "fail", "too-short", "unclear"]

# The share of fair sources that all the statistical tests together may fail. With false cracks, and the
# inexactness of the tests' tails, that stays under 1 in 100.
ALARM = 0.005
UNFAIR = ALARM / 10  # about one test's share of the alarm, known before the tests are counted
SIGNS = 0.01  # a corrected p-value below this is a sign of a fault that is already proven in the whole log
MIN_ROLLS = 30  # to pass where the odds are not known, and for a group to be told what bias would show
MAIN_DICE = 3  # kinds whose tails are tested for each player. Each further one would weaken the test, by its correction

OF_COUNTS = {"fairness", "mean", "tails"}  # the tests that look only at the count of each face

# One cause usually fails several tests, so a summary names only one fault of odds and one of order (see `_chief`). Each
# has a series of sets of tests, the most specific first.
_OF_ODDS = ({"calibration", "low bits", "mean", "tails", "fairness"},)
_OF_ORDER = (
    {"evenness", "streak breaker", "pity timer", "runs", "drift", "doubles"},
    {"streaks", "droughts", "serial dependence", "duel"},
)


@dataclass
class Audit:
    """The answer of `audit`. `assumed` says what the rolls were tested against."""

    verdict: Verdict
    summary: str
    rolls: int
    assumed: str
    tests: list[Finding]
    nist: PValues | None
    sample: Sample = field(repr=False)
    groups: dict[str, "Audit"] = field(default_factory=dict)  # each kind of dice, and each player
    readings: list[dict[str, str]] = field(default_factory=list)  # each `assumed`, `verdict` and `flag`, if several
    left_out: list[str] = field(default_factory=list)  # what of the log is not judged, in sentences
    format: str | None = None  # the name of the log's format, for a file of rolls

    def doubt(self, summary: str, assumed: str, flag: str) -> None:
        """Make the verdict unclear. It holds only under the assumption, which the user can state as `flag` says."""
        self.readings = [{"assumed": assumed, "verdict": self.verdict, "summary": self.summary, "flag": flag}]
        self.verdict, self.summary = "unclear", summary

    def as_dict(self) -> dict[str, Any]:
        """The report as JSON has it."""
        tests = [
            {key: getattr(test, key) for key in ("name", "p_value", "text", "status", "details")} for test in self.tests
        ]
        groups = {name: group.as_dict() for name, group in self.groups.items()}
        return {key: value for key, value in vars(self).items() if key != "sample"} | {"tests": tests, "groups": groups}


def chances_for_order(sample: Sample, findings: list[Finding]) -> Array:
    """The chances that the tests of order assume: those that were meant, or those seen if they are not kept.

    An unfair source should not be blamed again for the streaks that its favourite face makes.
    """
    of_counts = [each for each in _ran(findings) if each.name in OF_COUNTS]
    is_unfair = any((each.p_value or 0) < UNFAIR for each in of_counts)
    return sample.shares if is_unfair or not sample.knows_odds else sample.chances


def statistical_tests(sample: Sample) -> list[Finding]:
    """All the quick tests that apply to the sample. The first is always that of fairness."""
    if sample.hit_chances is not None:
        findings = [hits.hit_rate(sample), hits.calibration(sample), hits.after_streaks(sample), averages.drift(sample)]
    else:
        findings = tests_of_odds(sample)
        chances = chances_for_order(sample, findings)
        findings.append(evenness(sample, chances))
        if sample.tally is None and sample.has_order:
            findings += _tests_of_order(sample, chances)
    return findings if sample.players is None else [*findings, averages.players(sample)]


def tests_of_odds(sample: Sample) -> list[Finding]:
    if not sample.knows_odds:
        return [not_run("fairness", "It needs the odds that were meant.")]
    findings = [fairness(sample)]
    if sample.numbers is not None and len(sample.faces) > 2:
        findings += [averages.mean(sample), tails(sample)]
    return [*findings, low_bits(sample)] if has_wide_range(sample) else findings


def _tests_of_order(sample: Sample, chances: Array) -> list[Finding]:
    findings = [streaks.streaks(sample, chances), streaks.droughts(sample, chances)]
    if sample.numbers is not None and len(sample.faces) > 2:
        findings += [mercy.runs(sample), mercy.streak_breaker(sample, chances)]
    if len(dependence.pairs_of(sample)) >= MIN_ROLLS:
        findings.append(dependence.doubles(sample, chances))
    if not sample.is_bytes:
        findings += [mercy.pity(sample, chances), averages.drift(sample)]
    return [*findings, dependence.serial(sample)]


def _ran(findings: list[Finding]) -> list[Finding]:
    """The findings that have a p-value, and so share the alarm. Cracking has a threshold of its own."""
    return [finding for finding in findings if finding.p_value is not None and finding.name != "crack"]


def _groups_of(sample: Sample) -> dict[str, Sample]:
    """The parts of a sample that are judged apart: each kind of dice, and each player."""
    found = dict(sample.dice)
    for number, name in enumerate(sample.names):
        assert sample.players is not None
        indexes = np.flatnonzero(sample.players == number)
        least_rolls = 1 if len(sample.names) <= FEW_KINDS else MIN_GROUP_ROLLS
        if len(indexes) >= least_rolls:
            part = sample.picked(indexes)
            part.players = None
            part.names = ()
            part.main_dice = _main_dice(sample, number)
            found[f"{name} (player)" if name in found else name] = part  # a player may be called "1d20"
    return found


def _main_dice(sample: Sample, player: int) -> list[Sample]:
    """A player's rolls of each kind of dice that they roll most, if the log is mixed.

    Fair rolls of other dice would drown a cheat with one kind, and a mixed log's scores do not tell a 1 from a 2.
    """
    kinds = [(dice, np.flatnonzero(dice.players == player)) for dice in sample.dice.values() if len(dice.faces) > 1]
    commonest = sorted(kinds, key=lambda kind: -len(kind[1]))[:MAIN_DICE]
    return [dice.picked(indexes) for dice, indexes in commonest if len(indexes) >= MIN_GROUP_ROLLS]


def judge(sample: Sample, findings: list[Finding]) -> Audit:
    """Give the verdict on a sample's findings, and test its groups. It sets each finding's status.

    The whole has half of the alarm, and its groups share the other half. A group that fails makes the whole fail.
    """
    parts = _groups_of(sample)
    if not parts:
        return _report(sample, findings, ALARM)
    group_alarm = ALARM / 2 / len(parts)
    groups = {name: _report(part, statistical_tests(part), group_alarm) for name, part in parts.items()}
    whole = _report(sample, findings, ALARM / 2, _bias_in_one_group(sample, groups, group_alarm))
    whole.groups = groups
    _report_failed_groups(whole)
    return whole


def _report_failed_groups(whole: Audit) -> None:
    """Change the whole log's verdict and summary for any groups that failed.

    It names a culprit only if the fault seems to be that group's own. If the table's dice are loaded, the player with
    the most rolls fails first, and must not be called a cheat for it.
    """
    groups = whole.groups
    failed = [name for name, group in groups.items() if group.verdict == "fail"]
    if not failed:
        return
    clearest = min(failed, key=lambda name: min(each.p_value or 0 for each in _ran(groups[name].tests)))
    are_alike = all(finding.status != "fail" for finding in whole.tests if finding.name == "comparison")
    if whole.verdict == "fail" and are_alike and len(failed) == len(groups):
        whole.summary += " Every group fails too."
    elif _is_shared(whole):
        whole.summary += f" It is clearest for {clearest}, and others show signs of it."
    else:
        other_names = [name for name in failed if name != clearest]
        others = f" {', '.join(other_names)} failed too." if other_names else ""
        whole.verdict = "fail"
        whole.summary = f"For {clearest}, {_accusation(groups[clearest].tests)}.{others}"


def _bias_in_one_group(whole: Sample, groups: dict[str, Audit], alarm: float) -> str:
    """A sentence on the bias that would show in the player with the fewest rolls or, with no players, in such dice."""
    players = {name: group for name, group in groups.items() if name not in whole.dice}
    judged = {name: group for name, group in (players or groups).items() if group.rolls >= MIN_ROLLS}
    judged = {name: group for name, group in judged.items() if _ran(group.tests)}
    if not judged:
        return "Each player or group has too few rolls to say that of it alone."
    name = min(judged, key=lambda name: judged[name].rolls)
    smallest = judged[name]
    bias = averages.smallest_bias(smallest.sample, alarm / len(_ran(smallest.tests)))
    sentence = f"In the {smallest.rolls:,} rolls of {name} alone, it would take {bias}."
    if len(judged) < max(len(whole.names), len(players or groups)):
        return f"{sentence} Others have too few rolls to say."
    return sentence


def _is_shared(whole: Audit) -> bool:
    """Whether a player who passed only just did, in a test that the whole log fails."""
    faults = {finding.name for finding in whole.tests if finding.status == "fail"}
    passed = [group for name, group in whole.groups.items() if name in whole.sample.names and group.verdict != "fail"]
    p_values = [each.p_value or 0 for group in passed for each in _ran(group.tests) if each.name in faults]
    return bool(p_values) and min(p_values) * len(p_values) < SIGNS


def _report(sample: Sample, findings: list[Finding], alarm: float, of_groups: str = "") -> Audit:
    """The verdict on one sample, whose tests share `alarm` equally. A pass ends with `of_groups`, if it has groups."""
    ran = _ran(findings)
    for finding in ran:
        finding.status = "fail" if (finding.p_value or 0) * len(ran) < alarm else "pass"
    verdict: Verdict
    # The first finding is that of fairness. If the odds are not known it never runs, so only the length counts.
    if accusation := _accusation(findings):
        verdict, summary = "fail", f"{accusation[0].upper()}{accusation[1:]}."
    elif findings[0].status == "not run" and (sample.knows_odds or sample.total < MIN_ROLLS):
        verdict, summary = "too-short", "There are too few rolls to judge whether this source is fair."
    else:
        verdict, summary = "pass", "Nothing here is beyond what a fair source does."
        if sample.knows_odds:
            shown = f"would show {averages.smallest_bias(sample, alarm / len(ran))}, 9 times in 10."
            limit = f"The log as a whole {shown} {of_groups}" if of_groups else f"This many rolls {shown}"
            summary = f"{summary} {limit} A smaller bias could hide."
    return Audit(verdict, summary, sample.total, sample.assumed, findings, None, sample)


def _accusation(findings: list[Finding]) -> str:
    """A clause such as "this source is unfair: 6 comes too often", or "" if no test has failed."""
    failed = [finding for finding in findings if finding.status == "fail"]
    unfair = _chief(failed, *_OF_ODDS) + _chief(failed, {"comparison"})
    predictable = _chief(failed, *_OF_ORDER) + _chief(failed, {"nist"}) + _chief(failed, {"crack"})
    if not unfair and not predictable:
        return ""
    # A pattern in the low bits favours no one, so by itself it makes a source predictable and not unfair.
    is_unfair = any(finding.name != "low bits" for finding in unfair)
    faults = "; ".join(finding.fault for finding in unfair + predictable)
    return f"this source is {'unfair' if is_unfair else 'predictable'}: {faults}"


def _chief(failed: list[Finding], *sets: set[str]) -> list[Finding]:
    """The failure that stands for one kind of fault, in a list that is empty if there is none.

    It is the clearest failure in the first of `sets` that has any. So a pity timer is named, and not the serial
    dependence that it causes too. But a diagnosis, which names its cause, goes first even from the last set: "it never
    repeats the last roll" says more than that high and low rolls take turns too often.
    """
    rivals: list[Finding] = []
    for names in sets:
        rivals = rivals or [each for each in failed if each.name in names]
    if not any(each.name == "evenness" for each in rivals):  # a bag explains more than its lack of repeats does
        rivals += [each for each in failed if each.is_diagnosis and each.name in sets[-1]]
    return sorted(rivals, key=lambda each: (not each.is_diagnosis, each.p_value))[:1]
