"""Patterns in the low bits and the last digit of a wide range, which its bins hide."""

from typing import NamedTuple

import numpy as np

from reroll.audit.dependence import LAGS, independence
from reroll.audit.fairness import BEYOND_DOUBT, MIN_EXPECTED, goodness_of_fit
from reroll.audit.findings import Finding, corrected, not_run
from reroll.audit.samples import Sample

MIN_SIZE = 32  # of a range; in a smaller one the other tests see every value
CERTAIN = 1e-9  # among p-values below this, the simplest pattern is told, and not the one with the lowest
MAX_MODULUS_FOR_ALL_LAGS = 4  # larger ones are compared only with the roll just before
_PARTS = {2: "lowest bit", 4: "low 2 bits", 16: "low 4 bits", 10: "last digit"}  # by their moduli, simplest first


class _Look(NamedTuple):
    p_value: float
    text: str
    part: str


def has_wide_range(sample: Sample) -> bool:
    return sample.span is not None and sample.span.stop - sample.span.start > MIN_SIZE


def _chances(span: range, modulus: int) -> list[float]:
    """The share of the span's numbers that has each remainder."""
    size = span.stop - span.start  # `len` fails on a range of 64 bits
    firsts = ((remainder - span.start) % modulus for remainder in range(modulus))
    return [(size - first + modulus - 1) // modulus / size for first in firsts]


def low_bits(sample: Sample) -> Finding:
    """Test each part's counts, and whether it depends on the same part of earlier rolls."""
    assert sample.span and sample.residues is not None
    found: list[_Look] = []
    for modulus, part in _PARTS.items():
        if sample.total < 2 * MIN_EXPECTED * modulus:
            continue
        residues = sample.residues % modulus
        counts, chances = np.bincount(residues, minlength=modulus), np.array(_chances(sample.span, modulus))
        worst = int(np.argmax(np.abs(counts - chances * sample.total)))
        what = ("even", "odd")[worst] if modulus == 2 else f"{worst} modulo {modulus}"
        text = f"{counts[worst]:,} rolls are {what}, against {chances[worst] * sample.total:,.1f} expected."
        found.append(_Look(goodness_of_fit(counts, chances), text, part))
        for lag in LAGS if modulus <= MAX_MODULUS_FOR_ALL_LAGS else LAGS[:1]:
            if (p_value := independence(residues[:-lag], residues[lag:])) is not None:
                claim = f"A roll's {part} can be told from the roll {lag} before it."
                found.append(_Look(p_value, claim if p_value < BEYOND_DOUBT else found[0].text, part))
    if not found:
        return not_run("low bits", f"It needs {4 * MIN_EXPECTED} rolls.")
    p_value = min(look.p_value for look in found)
    told = next(look for look in found if look.p_value <= max(p_value, CERTAIN))
    fault = f"there is a pattern in its {told.part}"
    return Finding("low bits", corrected(p_value, len(found)), told.text, fault=fault)
