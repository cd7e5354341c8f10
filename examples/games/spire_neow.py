"""Slay the Spire: Neow offers a rare card, three enemies with 1 HP, and a rare relic for a curse."""

from reroll.games.slay_the_spire import run_random, seed_of

RARE_CARD, LAMENT, CURSE, RARE_RELIC = 1, 3, 2, 1  # their places in Neow's four lists


def keep(text):
    neow = run_random(seed_of(text))
    return (neow.random(5), neow.random(4), neow.random(3), neow.random(5)) == (RARE_CARD, LAMENT, CURSE, RARE_RELIC)
