"""Pokémon Sword and Shield: after how many days is a den's raid shiny, with six perfect IVs?"""

from reroll.games.pokemon import den_seed, raid

DEN = 0x1234567890ABCDEF


def keep(days):
    found = raid(den_seed(DEN, days), perfect_ivs=4)
    return found.is_shiny and min(found.ivs) == 31
