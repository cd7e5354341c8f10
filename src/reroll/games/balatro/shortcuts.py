"""The fast way to test each wish. Each public function gives the parts of the condition of the same name.

Using one stream never moves another, so a wish needs only a few streams, and can try the least likely first. Its first
parts are straight arithmetic on the seed, which compiles to vector lanes. They pass every hit and few other seeds.
Where they are not exact, a later part decides.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from reroll.games.balatro import conditions, game, pools
from reroll.games.balatro.game import Game
from reroll.games.balatro.streams import Run, Stream
from reroll.wishes import Part, Settings

# When a pick lands on a locked item, the game picks again on a further stream. Vector lanes follow this many streams,
# the first included, and pass the few seeds that need more.
STREAMS_IN_LANES = 2


def _may_pick(stream: str, pool: Sequence[str], name: str, locked: Collection[str], first: int, last: int) -> Part:
    """Make a part that holds whenever one of the picks numbered `first` to `last`, counting from 1, gives `name`.

    It is exact if nothing is locked. Otherwise it also passes seeds whose picks are still undecided after
    STREAMS_IN_LANES streams. Each locked pick on one stream takes one roll of the next stream, in order.

    Say that pick 3 is wanted, and that rolls 1 and 3 of the first stream are locked. Pick 1 then takes the first roll
    of the next stream, and pick 3 its second. So that stream makes two rolls, of which one is early.
    """
    size, wanted = len(pool), pool.index(name)
    locked_bits = sum(1 << place for place, item in enumerate(pool) if item in locked)
    names = (stream, *(f"{stream}_resample{attempt}" for attempt in range(2, STREAMS_IN_LANES + 1) if locked_bits))

    def holds(seed: str) -> bool:
        # The current stream makes `picks` rolls, of which the first `early` are for picks before the wanted ones.
        early, picks = first - 1, last
        for each in names:
            rolls = Stream(each, seed)
            early_again, again = 0, 0  # the same two counts for the next stream
            for turn in range(last):  # a constant bound, so that all lanes roll together
                if turn >= picks:
                    break
                place = rolls.index(size)
                if place == wanted and turn >= early:
                    return True
                is_locked = (locked_bits >> place) & 1
                early_again += is_locked if turn < early else 0
                again += is_locked
            if again == early_again:  # none of the wanted picks was locked
                return False
            early, picks = early_again, again
        return True

    return Part(holds, of_seed=True)


def _count(seed: str, name: str, rolls: int, meaning: Callable[[float], object], wanted: object) -> int:
    """Count the rolls, among the first `rolls` of the stream `name`, for which `meaning(roll)` equals `wanted`."""
    stream, count = Stream(name, seed), 0
    for _ in range(rolls):
        count += meaning(stream.random()) == wanted
    return count


def _any_roll(name: str, rolls: int, meaning: Callable[[float], object], wanted: object) -> Part:
    """Make a part that holds if `meaning(roll)` equals `wanted` for any of the first `rolls` of the stream `name`."""

    def holds(seed: str) -> bool:
        stream = Stream(name, seed)
        return any(meaning(stream.random()) == wanted for _ in range(rolls))

    return Part(holds, of_seed=True)


def _is_picked(world: Game, stream: str, pool: Sequence[str], name: str, locked: Collection[str], turn: int) -> bool:
    run, item = Run(world.seed), ""
    for _ in range(turn):
        item = run.pick(stream, pool, locked)
    return item == name


def _one_pick(stream: str, pool: Sequence[str], name: str, locked: Collection[str], turn: int = 1) -> list[Part]:
    """Make the parts that hold exactly where the stream's pick number `turn`, counting from 1, gives `name`."""
    exact = partial(_is_picked, stream=stream, pool=pool, name=name, locked=tuple(locked), turn=turn)
    parts = [_may_pick(stream, pool, name, locked, turn, turn)]
    if locked:
        parts.append(Part(exact))
    return parts


def tag(settings: Settings, name: str, ante: int, blind: str) -> list[Part]:
    return _one_pick(f"Tag{ante}", pools.TAGS, name, game.locked_tags(ante), 1 if blind == "small" else 2)


def voucher(settings: Settings, name: str, ante: int, bought: str | None) -> list[Part]:
    return _one_pick(f"Voucher{ante}", pools.VOUCHERS, name, game.locked_vouchers(settings["deck"], bought))


def boss(settings: Settings, name: str, ante: int) -> list[Part]:
    if ante not in (1, game.FINAL_EVERY):  # then its pool depends on the earlier bosses
        return [Part(partial(conditions.boss, name=name, ante=ante))]
    size, wanted = len(game.bosses_of(ante)), game.bosses_of(ante).index(name)

    def holds(seed: str) -> bool:
        stream = Stream("boss", seed)
        stream.skip(ante - 1)
        return stream.index(size) == wanted

    return [Part(holds, of_seed=True)]


def shop(
    settings: Settings, name: str | None, edition: str | None, cards: int, ante: int, sticker: str | None
) -> list[Part]:
    """Test necessary conditions on single streams first, and the whole shop only if those cannot settle the wish.

    Each card takes one roll for its kind. Only a joker then takes a roll for its rarity and one for its edition, and
    only a card of the wanted kind and rarity takes a pick from the wanted pool. So `has_name` and `has_edition` count
    those rolls, and each is exact alone. Whether one card has both, or has a sticker, takes the whole shop.
    """
    kind = next((each for each in ("Tarot", "Planet", "Spectral") if name in game.consumables(each)), "Joker")
    kinds, editions, rarities = f"cdt{ante}", f"edisho{ante}", f"rarity{ante}sho"
    kind_of = partial(game.kind_in_shop, deck=settings["deck"])
    rarity = next((each for each in (1, 2, 3) if name in game.jokers(each)), 0)  # 0 if the wish names no joker
    stream = f"Joker{rarity}sho{ante}" if rarity else f"{kind}sho{ante}"
    pool = game.jokers(rarity) if rarity else game.consumables(kind)

    def has_edition(world: Game) -> bool:
        jokers = _count(world.seed, kinds, cards, kind_of, kind)
        return _count(world.seed, editions, jokers, game.edition_for, edition) > 0

    def has_name(world: Game) -> bool:
        picks = _count(world.seed, kinds, cards, kind_of, kind)
        if rarity:
            picks = _count(world.seed, rarities, picks, game.rarity_for, rarity)
        run = Run(world.seed)
        return any(run.pick(stream, pool, pools.LOCKED) == name for _ in range(picks))

    parts = []
    if edition:
        parts.append(_any_roll(editions, cards, game.edition_for, edition))
    if kind == "Spectral":  # few cards are Spectral, so this rules out most seeds
        parts.append(_any_roll(kinds, cards, kind_of, kind))
    if name and cards < len(pool):  # with more picks than items, most seeds would pass
        parts.append(_may_pick(stream, pool, name, pools.LOCKED, 1, cards))
    if name or edition:
        parts.append(Part(has_name if name else has_edition))
    if sticker or (name and edition):
        parts.append(
            Part(partial(conditions.shop, name=name, edition=edition, cards=cards, ante=ante, sticker=sticker))
        )
    return parts


def pack(settings: Settings, name: str, packs: int, ante: int) -> list[Part]:
    if ante == 1 and name == "Buffoon Pack":
        return []  # every run has it
    low, high = game.PACK_SHARES[name]
    rolls = packs - 1 if ante == 1 else packs
    return [_any_roll(f"shop_pack{ante}", rolls, lambda roll: low < roll * pools.ALL_PACKS_WEIGH <= high, True)]


def soul(settings: Settings, name: str | None, ante: int) -> list[Part]:
    has_soul = _any_roll(
        f"soul_Tarot{ante}", pools.PACKS["Mega Arcana Pack"][1], lambda roll: roll > game.SOUL_ABOVE, True
    )
    if name is None:
        return [has_soul]
    return [*_one_pick("Joker4", pools.LEGENDARY, name, ()), has_soul]


def erratic(settings: Settings, count: int, rank: str | None, suit: str | None) -> list[Part]:
    # A bit for each of the 52 cards, which is set if the card counts.
    wanted = sum(conditions.is_of(card, rank, suit) << at for at, card in enumerate(pools.PLAYING_CARDS))

    def is_wanted(roll: float) -> int:
        return (wanted >> int(roll * 52)) & 1

    return [Part(lambda seed: _count(seed, "erratic", 52, is_wanted, 1) >= count, of_seed=True)]
