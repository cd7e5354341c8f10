"""Balatro 1.0.1: what a run offers, and wishes for that.

`streams` has the game's generator, `pools` its items, and `game` the rules by which it picks them. `conditions` defines
each wish in terms of `game`, and `shortcuts` has the fast way to test the same wish.
"""

from collections import Counter
from typing import Annotated

from reroll.games.balatro import conditions, pools, shortcuts
from reroll.games.balatro.game import Card, Game
from reroll.games.balatro.streams import ALPHABET, Run, pseudohash
from reroll.wishes import Condition, Kit, Text

__all__ = ["ALPHABET", "KIT", "Card", "Game", "Run", "pools", "pseudohash"]


def _antes(world: Game, antes: conditions.Ante = 8, cards: Annotated[int, range(1, 1001)] = 8) -> dict[str, object]:
    """List what the first antes offer, for `reroll show`."""
    shown: dict[str, object] = {"first Soul": world.legendary()}
    if world.deck == "Erratic":
        counts = Counter(world.erratic_deck())
        shown["deck"] = {
            suit: [rank for rank in pools.RANKS for _ in range(counts[f"{rank} of {suit}"])] for suit in pools.SUITS
        }
    for ante in range(1, antes + 1):
        packs = world.packs(ante, 4 if ante == 1 else 6)
        shown[f"ante {ante}"] = {
            "boss": world.boss(ante),
            "voucher": world.voucher(ante),
            "tags": list(world.tags(ante)),
            "shop": list(map(str, world.shop(ante, cards))),
            "packs": [
                {pack: list(map(str, contents)) if conditions.is_known(pack, world.deck) else "not known"}
                for pack, contents in zip(packs, world.opened(ante, packs), strict=True)
            ],
        }
    return shown


KIT = Kit(
    "balatro",
    "Balatro 1.0.1, with everything unlocked",
    [
        Condition(conditions.tag, check=conditions.check_tag, parts=shortcuts.tag),
        Condition(conditions.voucher, check=conditions.check_voucher, parts=shortcuts.voucher),
        Condition(conditions.boss, check=conditions.check_boss, parts=shortcuts.boss),
        Condition(conditions.shop, check=conditions.check_shop, parts=shortcuts.shop),
        Condition(conditions.pack, check=conditions.check_pack, parts=shortcuts.pack),
        Condition(conditions.in_pack, check=conditions.check_in_pack),
        Condition(conditions.soul, parts=shortcuts.soul),
        Condition(conditions.erratic, check=conditions.check_erratic, parts=shortcuts.erratic),
    ],
    world=Game,
    seeds=Text(ALPHABET, 8),
    read_seed=lambda text: text.strip().upper().replace("0", "O"),  # as the game's own box does
    check=conditions.check_together,
    show=_antes,
    evidence="Immolate's C++ port, built and run, and not the game. As there, the player holds no cards.",
    examples=(
        "shop(Blueprint)",
        "tag(Charm Tag)",
        "in_pack(Blueprint)",
        "soul(Perkeo)",
        "boss(The Hook)",
        "erratic(10, rank=Ace)",
    ),
)
