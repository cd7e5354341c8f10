"""Sprites from seeds. A recipe is a function `sprite(rng)` or `sprite(rng, width, height)`."""

from reroll.procgen.sprites.recipes import Sprite, of_colours, sprites
from reroll.procgen.sprites.sheets import contact_sheet, enlarged, strip

__all__ = ["Sprite", "contact_sheet", "enlarged", "of_colours", "sprites", "strip"]
