"""The page's labels for the library's options.

The library's messages name an option through `reroll.options.namer`, so that the command line says --typos where the
page says "Typos allowed". Keep these labels the same as those in index.html.
"""

from reroll.options import Namer

_EVERYWHERE = {"engine": "Engine", "weights": "Weights", "seconds": "Seconds"}
_CRACK = {
    "typos": "Typos allowed",
    "gaps": "Unseen draws",
    "call": "The die or the call",
    "die": "The die or the call",
    "seeds": "Seeds",
    "within": "Draws since the seeding",
    "per-frame": "Draws a frame",
    "draws": "No sooner than",
}
_SEARCH = {
    "seeds": "First and last seed",
    "limit": "Hits wanted",
    "top": "Hits wanted",
    "seeds-like": "Pattern",
    "grid": "Look through",
    "x": "Range of x",
    "z": "Range of z",
    "seed": "Seed of the world",
    "set": "Filter",
    "want": "Wishes",
}
_BY_TASK = {
    "crack": _CRACK,
    "wait": _CRACK,
    "landing": _CRACK,
    "follow": _CRACK,
    "route": _CRACK,
    "search": _SEARCH,
    "estimate": _SEARCH,
    "odds": {"seeds": "First and last seed", "vary": "Vary", "set": "Function"},
    "traces": {"ignore-sites": "Ignore call sites", "ignore-early-draws": "Ignore draws before a seeding"},
    "audit": {
        "dice": "Dice",
        "values": "Range",
        "column": "Column",
        "by": "Group by",
        "chance": "Column of chances",
        "counts": "It is a tally",
        "format": "Format",
        "sheet": "Sheet",
        "call": "Call",
    },
}


_NUMBER_FIELDS = {
    "first": "First seed",
    "last": "Last seed",
    "limit": "Hits wanted",
    "typos": "Typos allowed",
    "within": "Draws since the seeding",
    "per_frame": "Draws a frame",
    "soonest": "No sooner than",
    "count": "Points",
}


def field_named(name: str) -> str:
    """The label of a form's field, for a message."""
    return f'"{_NUMBER_FIELDS.get(name, name.replace("_", " ").capitalize())}"'


def namer_for(task: str) -> Namer:
    """Return the function that names the library's options in the messages of this task."""
    controls = _EVERYWHERE | _BY_TASK.get(task, {})
    return lambda name: f'"{controls[name]}"' if name in controls else f"the command line's option for {name}"
