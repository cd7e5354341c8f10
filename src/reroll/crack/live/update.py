"""What `follow` answers to a line.

In this package, the *place* is the game's current state, once that is known. It has nothing to do with `Answer.places`.
A *position* numbers a place in draws, from the state at which the current *count* began. The *target* is the filter
that the player wants to pass, and a *hit* is a state from which that filter holds.
"""

from dataclasses import dataclass, field

from reroll.crack.answer import Answer


@dataclass
class Update(Answer):
    """The answer to one line of rolls, or to one line that holds a state.

    `state` and `next` can be trusted exactly when `status` is "unique". An update carries nothing over from earlier
    ones: apart from `line`, a field that its case does not list below has its default. `Follower` makes these cases:

        case         status          fields that are set
        searching    not "unique"    the inherited ones, which are `crack`'s answer to the rolls that have no place
        following    "unique"        `candidates`, `states`, `sure_next`, and this class's but `is_lost` and `error`
        untracked    "unique"        the inherited ones, `state` and `next`
        lost         "ambiguous"     `is_lost` and `advice`
        unclear      "ambiguous"     `frame` and `advice`
        bad line     "none"          `error`

    Searching comes before the first place, and again if a crack fails to find a lost place. `is_lost` is then False. On
    the line at which a crack finds the place, all the inherited fields are that crack's. While following, `advice` may
    say that the engines disagree about the target.

    Untracked means that gaps are allowed or that only a part of the state is known, so each line is cracked afresh.
    Unclear means that a state's digits could be decimal or hexadecimal. Neither that nor a bad line moves the place.

    A line may be answered a second time, once a search has found out more about the target.
    """

    line: int = 0  # the number of the line that is answered, from 1
    frame: int | None = None  # the frame number, if the line holds a state and gives one
    # The state after the line, as text. If several engines fit, this is the first one's, and `states` has them all.
    state: str | None = None
    position: int | None = None  # of `state`, in draws from where the count began
    draws: int | None = None  # since the last place; negative if the game went back, and None in a new count
    is_new_count: bool = False  # no way from the last place is known, so the count of positions begins anew
    is_lost: bool = False  # the rolls no longer follow from the last place, and have not yet been found near it
    # The results that repeating the last roll would give. It is empty before any roll, or if the engines disagree.
    next: list[object] = field(default_factory=list)
    # The draws from `state` to the next hit, or None if there is no target or no hit is known. With `follow`'s
    # `per_frame`, only a hit that is a whole number of frames away counts.
    target: int | None = None
    target_frames: int | None = None  # `target` in frames, if `per_frame` was given
    target_beyond: int | None = None  # if no hit is known: there is none within this many draws
    error: str | None = None  # why the line was passed over
