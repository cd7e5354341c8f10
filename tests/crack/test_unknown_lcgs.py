"""Finding a linear congruential generator's constants from its outputs."""

import random

import pytest
from cracking_helpers import MILLION, cracked, lcg, predicted, take
from helpers import answer

from reroll.crack import crack


@pytest.mark.parametrize(
    "constants", [(1103515245, 12345, 2**31), (48271, 0, 2**31 - 1), (123456789123, 99, 10**15 + 37)]
)
def test_an_lcg_whose_constants_are_unknown(constants):
    multiplier, increment, modulus = constants
    outputs = [987654321]
    for _ in range(16):
        outputs.append((outputs[-1] * multiplier + increment) % modulus)
    found = crack(list(map(str, outputs[:12])), "lcg", call="draw()")
    assert predicted(found) == outputs[12:] and found.candidates[0].engine == "lcg-{}-{}-{}".format(*constants)
    assert (
        answer("roll", found.candidates[0].engine, "--state", found.candidates[0].state, "draw()")["values"]
        == outputs[12:13]
    )


@pytest.mark.slow
def test_unrelated_outputs_fit_no_lcg():
    source = random.Random(0)
    for count in (6, 7, 12) * 20:
        outputs = [str(source.randrange(100)) for _ in range(count)]
        assert crack(outputs, "lcg", call="draw()", suggests=False).status != "unique"


@pytest.mark.parametrize("modulus", [2**16, 2**31, 2**32, 2**48, 10**9])
def test_a_modulus_may_be_larger_than_the_outputs_show(modulus):
    streams = (take(lcg(1103515241 % modulus, 12345, modulus, seed), 20) for seed in range(MILLION))
    outputs = next(each for each in streams if max(each[:6]) < modulus // 2 <= each[6])
    answer = cracked(outputs[:6], "lcg", "draw()")
    assert answer.status == "ambiguous" and outputs[6:11] in [each.next for each in answer.candidates]
    assert predicted(cracked(outputs[:12], "lcg", "draw()")) == outputs[12:17]


@pytest.mark.parametrize("count", [1, 4, 5])
def test_too_few_outputs_rule_no_lcg_out(count):
    outputs = take(lcg(1664529, 1013904221, 2**32, 987654321), 17)
    answer = cracked(outputs[:count], "lcg", "draw()")
    assert (answer.status, answer.more_rolls) == ("unfinished", 12 - count)
    assert predicted(cracked(outputs[: count + answer.more_rolls], "lcg", "draw()")) == outputs[12:]


def test_a_dozen_shifted_outputs_fit_no_lcg():
    outputs = [state >> 16 for state in take(lcg(214013, 2531011, 2**32, 987654321), 12)]
    assert cracked(outputs, "lcg", "draw()").status == "none"


@pytest.mark.parametrize("modulus", [3 * 2**16, 3 * 2**50])
def test_a_step_that_cannot_be_undone(modulus):
    outputs = take(lcg(3 * 987654321987 % modulus, 7, modulus, 12345), 17)
    assert predicted(cracked(outputs[:12], "lcg", "draw()")) == outputs[12:]
