"""The items of Balatro 1.0.1, in the order in which the game picks from them, and what keeps some out of a fresh run.

The names, their order and the weights are as Immolate lists them.
"""


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split(", "))


COMMON = _names(
    "Joker, Greedy Joker, Lusty Joker, Wrathful Joker, Gluttonous Joker, Jolly Joker, Zany Joker, Mad Joker, "
    "Crazy Joker, Droll Joker, Sly Joker, Wily Joker, Clever Joker, Devious Joker, Crafty Joker, Half Joker, "
    "Credit Card, Banner, Mystic Summit, 8 Ball, Misprint, Raised Fist, Chaos the Clown, Scary Face, Abstract Joker, "
    "Delayed Gratification, Gros Michel, Even Steven, Odd Todd, Scholar, Business Card, Supernova, Ride the Bus, Egg, "
    "Runner, Ice Cream, Splash, Blue Joker, Faceless Joker, Green Joker, Superposition, To Do List, Cavendish, "
    "Red Card, Square Joker, Riff-Raff, Photograph, Reserved Parking, Mail-In Rebate, Hallucination, Fortune Teller, "
    "Juggler, Drunkard, Golden Joker, Popcorn, Walkie Talkie, Smiley Face, Golden Ticket, Swashbuckler, Hanging Chad, "
    "Shoot the Moon"
)
UNCOMMON = _names(
    "Joker Stencil, Four Fingers, Mime, Ceremonial Dagger, Marble Joker, Loyalty Card, Dusk, Fibonacci, Steel Joker, "
    "Hack, Pareidolia, Space Joker, Burglar, Blackboard, Sixth Sense, Constellation, Hiker, Card Sharp, Madness, "
    "Séance, Vampire, Shortcut, Hologram, Cloud 9, Rocket, Midas Mask, Luchador, Gift Card, Turtle Bean, Erosion, "
    "To the Moon, Stone Joker, Lucky Cat, Bull, Diet Cola, Trading Card, Flash Card, Spare Trousers, Ramen, Seltzer, "
    "Castle, Mr. Bones, Acrobat, Sock and Buskin, Troubadour, Certificate, Smeared Joker, Throwback, Rough Gem, "
    "Bloodstone, Arrowhead, Onyx Agate, Glass Joker, Showman, Flower Pot, Merry Andy, Oops! All 6s, The Idol, "
    "Seeing Double, Matador, Satellite, Cartomancer, Astronomer, Bootstraps"
)
RARE = _names(
    "DNA, Vagabond, Baron, Obelisk, Baseball Card, Ancient Joker, Campfire, Blueprint, Wee Joker, Hit the Road, "
    "The Duo, The Trio, The Family, The Order, The Tribe, Stuntman, Invisible Joker, Brainstorm, Driver's License, "
    "Burnt Joker"
)
LEGENDARY = _names("Canio, Triboulet, Yorick, Chicot, Perkeo")
JOKERS = COMMON + UNCOMMON + RARE  # all that can be bought

TAROTS = _names(
    "The Fool, The Magician, The High Priestess, The Empress, The Emperor, The Hierophant, The Lovers, The Chariot, "
    "Justice, The Hermit, The Wheel of Fortune, Strength, The Hanged Man, Death, Temperance, The Devil, The Tower, "
    "The Star, The Moon, The Sun, Judgement, The World"
)
PLANETS = _names("Mercury, Venus, Earth, Mars, Jupiter, Saturn, Uranus, Neptune, Pluto, Planet X, Ceres, Eris")
SPECTRALS = _names(
    "Familiar, Grim, Incantation, Talisman, Aura, Wraith, Sigil, Ouija, Ectoplasm, Immolate, Ankh, Deja Vu, Hex, "
    "Trance, Medium, Cryptid, The Soul, Black Hole"
)

TAGS = _names(
    "Uncommon Tag, Rare Tag, Negative Tag, Foil Tag, Holographic Tag, Polychrome Tag, Investment Tag, Voucher Tag, "
    "Boss Tag, Standard Tag, Charm Tag, Meteor Tag, Buffoon Tag, Handy Tag, Garbage Tag, Ethereal Tag, Coupon Tag, "
    "Double Tag, Juggle Tag, D6 Tag, Top-up Tag, Speed Tag, Orbital Tag, Economy Tag"
)
# Each basic voucher is followed by its upgrade.
VOUCHERS = _names(
    "Overstock, Overstock Plus, Clearance Sale, Liquidation, Hone, Glow Up, Reroll Surplus, Reroll Glut, "
    "Crystal Ball, Omen Globe, Telescope, Observatory, Grabber, Nacho Tong, Wasteful, Recyclomancy, Tarot Merchant, "
    "Tarot Tycoon, Planet Merchant, Planet Tycoon, Seed Money, Money Tree, Blank, Antimatter, Magic Trick, Illusion, "
    "Hieroglyph, Petroglyph, Director's Cut, Retcon, Paint Brush, Palette"
)
BOSSES = _names(
    "The Arm, The Club, The Eye, The Fish, The Flint, The Goad, The Head, The Hook, The House, The Manacle, The Mark, "
    "The Mouth, The Needle, The Ox, The Pillar, The Plant, The Psychic, The Serpent, The Tooth, The Wall, The Water, "
    "The Wheel, The Window"
)
# The bosses of every eighth ante.
FINAL_BOSSES = _names("Amber Acorn, Cerulean Bell, Crimson Heart, Verdant Leaf, Violet Vessel")

# Each pack with its weight and its number of cards.
PACKS = {
    "Arcana Pack": (4.0, 3), "Jumbo Arcana Pack": (2.0, 5), "Mega Arcana Pack": (0.5, 5),
    "Celestial Pack": (4.0, 3), "Jumbo Celestial Pack": (2.0, 5), "Mega Celestial Pack": (0.5, 5),
    "Standard Pack": (4.0, 3), "Jumbo Standard Pack": (2.0, 5), "Mega Standard Pack": (0.5, 5),
    "Buffoon Pack": (1.2, 2), "Jumbo Buffoon Pack": (0.6, 4), "Mega Buffoon Pack": (0.15, 4),
    "Spectral Pack": (0.6, 2), "Jumbo Spectral Pack": (0.3, 4), "Mega Spectral Pack": (0.07, 4),
}  # fmt: skip
ALL_PACKS_WEIGH = 22.42  # the sum of those weights

SUITS = _names("Clubs, Diamonds, Hearts, Spades")
RANKS = _names("2, 3, 4, 5, 6, 7, 8, 9, Ace, Jack, King, Queen, 10")
PLAYING_CARDS = tuple(f"{rank} of {suit}" for suit in SUITS for rank in RANKS)
ENHANCEMENTS = _names("Bonus, Mult, Wild, Glass, Steel, Stone, Gold, Lucky")
SEALS = _names("Purple Seal, Gold Seal, Blue Seal, Red Seal")
EDITIONS = _names("Foil, Holographic, Polychrome, Negative")
STICKERS = _names("Eternal, Perishable, Rental")

DECKS = _names(
    "Red, Blue, Yellow, Green, Black, Magic, Nebula, Ghost, Abandoned, Checkered, Zodiac, Painted, Anaglyph, Plasma, "
    "Erratic"
)
STARTING_VOUCHERS = {
    "Magic": ("Crystal Ball",),
    "Nebula": ("Telescope",),
    "Zodiac": ("Tarot Merchant", "Planet Merchant", "Overstock"),
}
STAKES = _names("White, Red, Green, Black, Blue, Purple, Orange, Gold")
FIRST_STAKE = {"Eternal": "Black", "Perishable": "Orange", "Rental": "Gold"}
NEVER_ETERNAL = _names(
    "Gros Michel, Ice Cream, Cavendish, Luchador, Turtle Bean, Diet Cola, Popcorn, Ramen, Seltzer, Mr. Bones, "
    "Invisible Joker"
)
NEVER_PERISHABLE = _names(
    "Ceremonial Dagger, Ride the Bus, Runner, Constellation, Green Joker, Red Card, Madness, Square Joker, Vampire, "
    "Rocket, Obelisk, Lucky Cat, Flash Card, Spare Trousers, Castle, Wee Joker"
)

# What a fresh run's pools leave out, each with what it waits for.
WAITS_FOR = {
    "Cavendish": "Gros Michel to die out",
    "Golden Ticket": "a Gold card in the deck",
    "Steel Joker": "a Steel card in the deck",
    "Stone Joker": "a Stone card in the deck",
    "Lucky Cat": "a Lucky card in the deck",
    "Glass Joker": "a Glass card in the deck",
    "Planet X": "a Five of a Kind to be played",
    "Ceres": "a Flush House to be played",
    "Eris": "a Flush Five to be played",
}
LOCKED = (*WAITS_FOR, "The Soul", "Black Hole")  # those two come only by rolls of their own

_FROM_ANTE_2 = _names(
    "Negative Tag, Standard Tag, Meteor Tag, Buffoon Tag, Handy Tag, Garbage Tag, Ethereal Tag, Top-up Tag, "
    "Orbital Tag, The Arm, The Fish, The Flint, The House, The Mark, The Mouth, The Needle, The Wall, The Water, "
    "The Wheel"
)
# The first ante in which each tag and each boss can come.
FIRST_ANTE = (
    dict.fromkeys(TAGS + BOSSES, 1)
    | dict.fromkeys(_FROM_ANTE_2, 2)
    | {"The Eye": 3, "The Tooth": 3, "The Plant": 4, "The Serpent": 5, "The Ox": 6}
)
