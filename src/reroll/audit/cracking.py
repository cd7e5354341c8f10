"""The audit's test of predictability: a stream whose generator can be found is predictable, however fair it looks."""

import math
from collections.abc import Iterator

from reroll.audit.findings import Finding, not_run
from reroll.audit.samples import Sample
from reroll.crack.recognising import MAX_ROLLS, MIN_BITS, Reading, Recognised, recognise
from reroll.engines import EngineLike, engine_class
from reroll.options import option
from reroll.progress import Watcher

MAX_BYTES = 2800  # 700 words of 32 bits: a Mersenne Twister's 624, and some to check them by
USUAL_DRAW_BITS = (32, 64)


def cracking(sample: Sample, engine: EngineLike | None, seconds: float, watcher: Watcher) -> Finding:
    """Try for so many seconds to find the generator behind the sample."""
    readings = [each for each in _readings(sample, engine) if each.lines]
    if seconds <= 0:
        return not_run("crack", "It was given no time.")
    if not readings:
        return not_run("crack", f"Rolls with uneven odds need their {option('call')}.")
    bits_a_roll = math.log2(len(sample.faces))
    if len(sample.symbols) * bits_a_roll < MIN_BITS and not _has_whole_values(sample):
        return not_run("crack", f"It needs {math.ceil(MIN_BITS / bits_a_roll)} rolls.")
    found, tried = recognise(readings, engine, seconds, watcher)
    if found:
        return _cracked(found)
    if not tried:
        cure = f"Check {option('call')} and {option('engine')}."
        return not_run("crack", f"No engine's usual calls give such values. {cure}")
    engines = f"{tried} engine{'s' if tried > 1 else ''}"
    return Finding("crack", None, f"{engines} tried, with no state found in the time. That is no proof.")


def _has_whole_values(sample: Sample) -> bool:
    """Whether the log has whole draws or reals, which say far more than the faces that the audit has put them in."""
    return bool(sample.written) and sample.first is None


def _readings(sample: Sample, engine: EngineLike | None) -> Iterator[Reading]:
    """Yield each way in which a generator may have made the sample.

    A known call is the only way. So are whole draws or reals, which are taken for `draw()` or `random()`. Bytes may be
    whole draws of some width, or coin tosses if they are few. Any even faces, bytes too, may be a die from 1 up.
    """
    size, faces = len(sample.faces), sample.symbols[:MAX_ROLLS].tolist()
    if sample.call:
        yield Reading([*sample.written] or [f'"{sample.faces[face]}"' for face in faces], sample.call)
        return
    if sample.is_bytes:
        bits = "".join(f"{byte:08b}" for byte in sample.symbols[:MAX_BYTES].tolist())
        for width in USUAL_DRAW_BITS if engine is None else (engine_class(engine).draw_bits,):
            words = [str(int(bits[at : at + width], 2)) for at in range(0, len(bits) - width + 1, width)]
            yield Reading(words, "draw()", draw_bits=width)
        if len(bits) <= MAX_ROLLS:
            yield Reading([str(int(bit) + 1) for bit in bits], die=2)
    elif _has_whole_values(sample):
        yield Reading(list(sample.written), "draw()" if sample.written[0].isdigit() else "random()")
        return
    if sample.is_even:
        yield Reading([str(face + 1) for face in faces], die=size)
        if size == 2 and sample.first is None:  # which side of a coin is 0 is anybody's guess
            yield Reading([str(2 - face) for face in faces], die=2)


def _cracked(found: Recognised) -> Finding:
    origin = "" if found.seed is None else f" from seed {found.seed}"
    text = f"The rolls begin as {found.engine} gives {found.call}{origin}. Anyone can predict the rest."
    details = {"engine": found.engine, "call": found.call, "seed": found.seed, "start_state": found.start_state}
    fault = "its generator can be cracked, so every roll can be predicted"
    return Finding("crack", found.false_match_chance, text, "fail", details, fault)
