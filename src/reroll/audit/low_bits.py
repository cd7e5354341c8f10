"""Patterns in the low bits and the last digit of a wide range, which its bins hide."""

import numpy as np

from reroll.audit.dependence import LAGS, independence
from reroll.audit.fairness import MIN_EXPECTED, goodness_of_fit
from reroll.audit.findings import Finding, not_run
from reroll.audit.samples import Sample

MIN_SIZE = 32  # of a range; in a smaller one the other tests see every value
_PARTS = {2: "lowest bit", 4: "low 2 bits", 16: "low 4 bits", 10: "last digit"}


def has_wide_range(sample: Sample) -> bool:
    return sample.span is not None and sample.span.stop - sample.span.start > MIN_SIZE


def low_bits(sample: Sample) -> Finding:
    assert sample.span and sample.residues is not None
    first, size, found = sample.span.start, sample.span.stop - sample.span.start, []
    for modulus, part in _PARTS.items():
        if sample.total < 2 * MIN_EXPECTED * modulus:
            continue
        residues = sample.residues % modulus
        counts = np.bincount(residues, minlength=modulus)
        chances = np.array(
            [(size - (each - first) % modulus + modulus - 1) // modulus / size for each in range(modulus)]
        )
        worst = int(np.argmax(np.abs(counts - chances * sample.total)))
        what = ("even", "odd")[worst] if modulus == 2 else f"{worst} modulo {modulus}"
        text = f"{counts[worst]:,} rolls are {what}, against {chances[worst] * sample.total:,.1f} expected."
        found.append((goodness_of_fit(counts, chances), -modulus, text, part))
        for lag in LAGS if modulus < 10 else LAGS[:1]:
            if (p_value := independence(residues[:-lag], residues[lag:])) is not None:
                text = f"A roll's {part} can be told from the roll {lag} before it."
                found.append((p_value, -modulus, text if p_value < 1e-4 else found[0][2], part))
    if not found:
        return not_run("low bits", f"It needs {4 * MIN_EXPECTED} rolls.")
    p_value = min(found)[0]
    _, _, text, part = next(each for each in found if each[0] <= max(p_value, 1e-9))  # the plainest that is clear
    return Finding("low bits", min(p_value * len(found), 1), text, fault=f"there is a pattern in its {part}")
