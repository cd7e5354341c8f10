"""The fifteen tests of NIST SP 800-22, with the default parameters and the very constants of NIST's program, 2.1.2."""

from collections.abc import Callable, Iterator

from reroll.audit.nist import counts, patterns, structure, walks
from reroll.audit.samples import Array

STREAM = 1_000_000  # bits; the parameters, and the constants' few digits, suit this length

Result = float | dict[str, float] | None  # one p-value, or several by name, or None if the test cannot run
PValues = dict[str, Result]  # by the test's name

# Each test, with the fewest bits that it needs. The modules name the section of SP 800-22 that defines each.
_TESTS: dict[str, tuple[Callable[[Array], Result], int]] = {
    "frequency": (counts.frequency, 100),
    "block_frequency": (counts.block_frequency, 128),
    "runs": (counts.runs, 100),
    "longest_run": (counts.longest_run, 128),
    "rank": (structure.rank, 38 * 1024),
    "dft": (structure.dft, 1000),
    "overlapping_template": (patterns.overlapping_template, 100_000),
    "universal": (patterns.universal, 387_840),
    "approximate_entropy": (patterns.approximate_entropy, 2**16),
    "linear_complexity": (structure.linear_complexity, 250_000),
    "cumulative_sums": (walks.cumulative_sums, 100),
    "serial": (patterns.serial, 2**19),
    "random_excursions": (walks.random_excursions, 100),
    "random_excursions_variant": (walks.random_excursions_variant, 100),
    "non_overlapping_template": (patterns.non_overlapping_template, 100_000),
}


def p_values(bits: Array) -> PValues:
    """For the first million bits: a p-value for each test, or a dict of them, or None where it cannot run."""
    bits = bits[:STREAM].astype("uint8")
    return {name: test(bits) if len(bits) >= least else None for name, (test, least) in _TESTS.items()}


def flattened(results: PValues) -> Iterator[tuple[float, str]]:
    """Yield every p-value with its name."""
    for name, result in results.items():
        if isinstance(result, dict):
            yield from ((p_value, f"{name} {part}") for part, p_value in result.items())
        elif result is not None:
            yield result, name
