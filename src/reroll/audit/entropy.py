"""A cautious figure for how hard one roll is to guess."""

import math

import numpy as np

from reroll.audit.chance import upper_share
from reroll.audit.duel import Duel
from reroll.audit.findings import Finding, not_run
from reroll.audit.samples import Sample

MIN_ROLLS = 100  # with fewer, the confidence bounds are so wide that even a fair die gets a low figure


def min_entropy(sample: Sample, duel: Duel | None, is_cracked: bool) -> Finding:
    """The lowest min-entropy that any of a few predictors shows, with each one's success rate at its upper bound."""
    symbols, size = sample.symbols, len(sample.faces)
    if len(symbols) < MIN_ROLLS and not is_cracked:
        return not_run("min-entropy", f"It needs {MIN_ROLLS} rolls.")
    shares = {"most_common_value": upper_share(int(sample.counts.max()), len(symbols))}
    # This predictor learns from the first half which face follows each, and is tried on the second half.
    learn, test = np.array_split(symbols.astype(np.int32), 2)
    following = np.bincount(learn[:-1] * size + learn[1:], minlength=size * size).reshape(size, size).argmax(axis=1)
    shares["last_roll"] = upper_share(int((following[test[:-1]] == test[1:]).sum()), len(test) - 1)
    if duel:  # it may see only a roll's remainder or group, and the rest of the roll is taken to be perfect
        shares["duel"] = upper_share(duel.hits, len(duel.history)) * duel.moves / size
    estimates = {name: abs(math.log2(min(share, 1))) for name, share in shares.items()}
    if is_cracked:
        estimates["crack"] = 0.0
    bits, most = min(estimates.values()), abs(math.log2(sample.chances.max()))
    text = f"Count on no more than {bits:.2f} bits a roll, of the {most:.2f} that a perfect source has."
    return Finding("min-entropy", None, text, "note", {"bits": bits, "estimates": estimates})
