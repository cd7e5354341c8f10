"""Seeds and positions that the user asks for are searched in full."""

import pytest
from cracking_helpers import cracked, gm8_dice, predicted
from helpers import run


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_range_that_was_asked_for_is_searched(count):
    stream = gm8_dice(77, 1003)
    places = [at for at in range(1001) if stream[at : at + count] == stream[300 : 300 + count]]
    answer = cracked(stream[300 : 300 + count], state="gm8:0000004d", within=1000)
    assert answer.status == "ambiguous"
    assert ([each.offset for each in answer.places], answer.has_more_places) == (places[:100], len(places) >= 100)


def test_a_fit_at_the_start_of_the_range_does_not_hide_the_others():
    stream = gm8_dice(77, 20_010)
    places = [at for at in range(20_001) if stream[at : at + 5] == stream[:5]]
    answer = cracked(stream[:5], state="gm8:0000004d", within=20_000)
    assert (answer.status, [each.offset for each in answer.places]) == ("ambiguous", places)
    assert predicted(cracked(stream[:5], state="gm8:0000004d", within=places[1] - 1)) == stream[5:10]


def test_each_range_of_seeds_is_searched():
    rolls = gm8_dice(70_000, 4)
    answer = cracked(rolls, seeds=[range(2), range(69_000, 73_000)], within=0)
    fitting = [seed for seed in (0, 1, *range(69_000, 73_000)) if gm8_dice(seed, 4) == rolls]
    assert (answer.status, [each.seed for each in answer.places]) == ("ambiguous", fitting)


def test_the_command_lists_the_places():
    stream = gm8_dice(77, 1002)
    places = ", ".join(str(at) for at in range(1001) if stream[at : at + 2] == stream[300:302])
    options = "--call", "irandom(5)", "--state", "gm8:0000004d", "--within", 1000
    assert f"fit {places} draws after" in run("crack", "-", *options, given=str(stream[300:302]), status=1).stdout
