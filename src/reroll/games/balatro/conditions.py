"""What one can wish for in a run, and why some wishes can never hold.

Each condition is written the plain way, and its docstring is the help that users see. Its `check_` function refuses the
values that no seed can grant. `shortcuts` has a faster test for most conditions, which must agree with this one.

To add a condition, write it and its check here, and list them in the package's `KIT`.
"""

from collections.abc import Sequence
from typing import Annotated, Literal

from reroll.games.balatro import pools
from reroll.games.balatro.game import FINAL_EVERY, Card, Game, has_sticker, locked_vouchers
from reroll.wishes import Impossible, Settings, Wish

CONSUMABLES = pools.TAROTS + pools.PLANETS + pools.SPECTRALS

Ante = Annotated[int, range(1, 40)]  # the score of ante 39 is past what the game can count
Packs = Annotated[int, range(1, 7)]  # an ante has up to three shops, with two packs each
Edition = Annotated[str, pools.EDITIONS]
Sticker = Annotated[str, pools.STICKERS]


def tag(game: Game, name: Annotated[str, pools.TAGS], ante: Ante = 1, blind: Literal["small", "big"] = "small") -> bool:
    """Skipping that blind gives the tag."""
    return game.tags(ante)[0 if blind == "small" else 1] == name


def check_tag(settings: Settings, name: str, ante: int, blind: str) -> None:
    _check_first_ante(name, ante)


def voucher(
    game: Game,
    name: Annotated[str, pools.VOUCHERS],
    ante: Ante = 1,
    bought: Annotated[str, pools.VOUCHERS[::2]] | None = None,
) -> bool:
    """The ante offers this voucher, if you have bought none before it, or only the one set as `bought`."""
    return game.voucher(ante, bought) == name


def check_voucher(settings: Settings, name: str, ante: int, bought: str | None) -> None:
    if name == bought or name in pools.STARTING_VOUCHERS.get(settings["deck"], ()):
        raise Impossible(f"with the {settings['deck']} deck and what is bought, you already have {name}")
    if name in locked_vouchers(settings["deck"], bought):
        base = pools.VOUCHERS[pools.VOUCHERS.index(name) - 1]
        raise Impossible(f"{name} comes only once you have {base}. For a later ante, add bought={base}")


def boss(game: Game, name: Annotated[str, pools.BOSSES + pools.FINAL_BOSSES], ante: Ante = 1) -> bool:
    """The ante ends with this boss, if none has been rerolled."""
    return game.boss(ante) == name


def check_boss(settings: Settings, name: str, ante: int) -> None:
    if (name in pools.FINAL_BOSSES) != (ante % FINAL_EVERY == 0):
        raise Impossible(f"every eighth ante, and no other, ends with one of {', '.join(pools.FINAL_BOSSES)}")
    _check_first_ante(name, ante)


def shop(
    game: Game,
    name: Annotated[str, pools.JOKERS + pools.LEGENDARY + CONSUMABLES] | None = None,
    edition: Edition | None = None,
    cards: Annotated[int, range(1, 1001)] = 4,
    ante: Ante = 1,
    sticker: Sticker | None = None,
) -> bool:
    """Such a card is among the first `cards` of that ante's shops, counting rerolls, if you buy nothing."""
    return any(_fits(card, name, edition, sticker) for card in game.shop(ante, cards))


def check_shop(
    settings: Settings, name: str | None, edition: str | None, cards: int, ante: int, sticker: str | None
) -> None:
    if name in ("The Soul", "Black Hole"):
        raise Impossible(f"{name} comes only in packs. Wish for soul or in_pack")
    if name in pools.SPECTRALS and settings["deck"] != "Ghost":
        raise Impossible("only the Ghost deck has Spectral cards in its shops")
    _check_card(settings, name, edition, sticker)


def pack(game: Game, name: Annotated[str, tuple(pools.PACKS)], packs: Packs = 2, ante: Ante = 1) -> bool:
    """It is one of the ante's first `packs`. Each shop has two."""
    return name in game.packs(ante, packs)


def check_pack(settings: Settings, name: str, packs: int, ante: int) -> None:
    _check_packs(packs, ante)
    if (packs, ante) == (1, 1) and name != "Buffoon Pack":
        raise Impossible("a run's first pack is always a Buffoon Pack")


def in_pack(
    game: Game,
    name: Annotated[str, pools.JOKERS + pools.LEGENDARY + CONSUMABLES + pools.PLAYING_CARDS] | None = None,
    edition: Edition | None = None,
    packs: Packs = 2,
    ante: Ante = 1,
    sticker: Sticker | None = None,
) -> bool:
    """One of the ante's first `packs` holds such a card, if each is opened in turn and nothing is kept."""
    opened = game.opened(ante, [each for each in game.packs(ante, packs) if is_known(each, game.deck)])
    return any(_fits(card, name, edition, sticker) for cards in opened for card in cards)


def is_known(pack: str, deck: str) -> bool:
    """Say whether the seed alone decides a pack's contents. On the Nebula deck, a Celestial pack's depend on play."""
    return deck != "Nebula" or "Celestial" not in pack


def check_in_pack(
    settings: Settings, name: str | None, edition: str | None, packs: int, ante: int, sticker: str | None
) -> None:
    _check_packs(packs, ante)
    _check_card(settings, name, edition, sticker)
    if name in pools.PLANETS and settings["deck"] == "Nebula":
        raise Impossible("with the Nebula deck, a Celestial pack depends on the hands that you play")
    if name in pools.PLAYING_CARDS and edition == "Negative":
        raise Impossible("no playing card is Negative")
    if (packs, ante) == (1, 1) and name and name not in pools.JOKERS:
        raise Impossible("a run's first pack is always a Buffoon Pack, which holds jokers")


def soul(game: Game, name: Annotated[str, pools.LEGENDARY] | None = None, ante: Ante = 1) -> bool:
    """The ante's first Mega Arcana pack, as a Charm Tag gives, holds The Soul, which gives this joker."""
    has_soul = any(card.name == "The Soul" for card in game.opened(ante, ["Mega Arcana Pack"])[0])
    return has_soul and (name is None or game.legendary() == name)


def erratic(
    game: Game,
    count: Annotated[int, range(1, 53)],
    rank: Annotated[str, pools.RANKS] | None = None,
    suit: Annotated[str, pools.SUITS] | None = None,
) -> bool:
    """The Erratic deck has at least so many cards of this rank, this suit, or both."""
    return sum(is_of(card, rank, suit) for card in game.erratic_deck()) >= count


def is_of(card: str, rank: str | None, suit: str | None) -> bool:
    return (rank is None or card.startswith(rank)) and (suit is None or card.endswith(suit))


def check_erratic(settings: Settings, count: int, rank: str | None, suit: str | None) -> None:
    if settings["deck"] != "Erratic":
        raise Impossible("only the Erratic deck is dealt by the seed. Set deck=Erratic")
    if rank is None and suit is None:
        raise Impossible("it names neither a rank nor a suit")


def check_together(settings: Settings, wishes: Sequence[Wish]) -> None:
    """Refuse wishes for two things in a place that holds one, or for the same boss twice in the first eight antes."""
    taken: dict[object, Wish] = {}  # the first wish for each (condition, place), and for each early boss's name
    for wish in wishes:
        kind, name = wish.condition.name, wish.values.get("name")
        if kind in ("tag", "voucher", "boss", "soul") and name:
            place = () if kind == "soul" else tuple(value for key, value in wish.values.items() if key != "name")
            if (other := taken.setdefault((kind, place), wish)).values["name"] != name:
                raise Impossible(f"{other.text} and {wish.text} want two things in one place")
        is_early_boss = kind == "boss" and wish.values["ante"] <= FINAL_EVERY
        if is_early_boss and taken.setdefault(name, wish) is not wish:
            raise Impossible(f"{name} does not come again until all the other bosses have")


def _fits(card: Card, name: str | None, edition: str | None, sticker: str | None) -> bool:
    sticker_fits = sticker is None or (card.is_rental if sticker == "Rental" else card.sticker == sticker)
    return sticker_fits and (name is None or card.name == name) and (edition is None or card.edition == edition)


def _check_first_ante(name: str, ante: int) -> None:
    if ante < pools.FIRST_ANTE.get(name, 1):
        raise Impossible(f"{name} is locked until ante {pools.FIRST_ANTE[name]}")


def _check_packs(packs: int, ante: int) -> None:
    if ante == 1 and packs > 4:
        raise Impossible("ante 1 has only two shops, and so four packs")


def _check_card(settings: Settings, name: str | None, edition: str | None, sticker: str | None) -> None:
    if not (name or edition or sticker):
        raise Impossible("it names no card, edition or sticker")
    if name in pools.LEGENDARY:
        raise Impossible(f"{name} comes only from The Soul. Wish for soul({name})")
    if name in pools.WAITS_FOR:
        raise Impossible(f"{name} waits for {pools.WAITS_FOR[name]}, and the kit knows only a fresh run")
    if edition and name in CONSUMABLES:
        raise Impossible(f"{name} is never offered with an edition")
    if sticker and not has_sticker(settings["stake"], sticker):
        raise Impossible(f"{sticker} jokers come only from the {pools.FIRST_STAKE[sticker]} stake on")
    never = {"Eternal": pools.NEVER_ETERNAL, "Perishable": pools.NEVER_PERISHABLE}.get(sticker or "", ())
    if sticker and name and (name in never or name not in pools.JOKERS):
        raise Impossible(f"{name} is never {sticker}")
