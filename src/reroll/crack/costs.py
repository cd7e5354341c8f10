"""What each of crack's methods is expected to cost, in seconds on an ordinary machine.

The planner orders hypotheses by these figures, and leaves out those that would not end in time. So they only need to be
right relative to each other and to within a few times: a figure that is too low lets a slow method hold up a likelier
one, and one that is too high may keep a method from being tried at all. They never decide whether a state fits.
`recognising.ROUNDS` and the thresholds in `planner` and `hypotheses` are compared with them. A name such as `A_REPLAY`
is the cost of one such thing, and a `SETUP` is paid once.
"""

# Replaying in plain Python
KNOWN_STATE = 0.01  # all the rolls, from one state
A_REPLAY = 2e-5  # turning down one false proposal, which usually fails at its first lines
A_REWOUND_DRAW = 1e-3  # one more start, for each draw by which the gaps before the solved rolls may vary
# A gap that may vary by this many draws doubles a solver's cost. No gap raises it by more than the second factor.
GAP_DRAWS_THAT_DOUBLE, MAX_GAP_SLOWDOWN = 20, 3

# Sweeps. A setup is mostly the compiling of a kernel. An engine's `seeding_cost` is in nanoseconds.
A_KERNEL = 0.05  # about the least that any kernel takes to make
SEED_SWEEP_SETUP = 0.15
SETUP_A_SEEDING_NANOSECOND = 1 / 500  # a long seeding is also long to compile
SCAN_SETUP = 0.6  # a scan of positions has two kernels: one records draws, and one reads them
STATE_SWEEP_SETUP = 0.3
A_CONGRUENTIAL_STATE, ANOTHER_STATE = 5e-10, 2.5e-9  # in a sweep of every state
A_SOLVED_STATE = 5e-9  # each candidate that `solve` leaves for the kernel
SOLVING_SETUP = 1.0

# Solvers
READING_OFF = 0.05  # the state is in the draws, but for a little arithmetic
LAGGED = 0.1
LISTING_STATES = 0.5  # up to 2**16 of them, in plain Python
CARRIES = 0.1  # for each run of sums that is searched
LOW_BITS_ONLY = 0.1  # the rolls contradict every guess at the low bits, so nothing is left to search
LATTICE_SETUP, BITSETS_SETUP = 0.15, 0.05  # `algebra` estimates the searches themselves
WIDE_LATTICE_SETUP, A_WIDE_COORDINATE = 0.3, 1e-6
AN_UNDONE_DRAW = 1e-9  # in a sweep of the bits that a roll does not show
LINEAR_SETUP, A_LINEAR_UNKNOWN = 0.1, 1e-5  # the second is paid in each phase
A_SYMBOLIC_DRAW = 2e-5  # stepping a state of unknowns
A_SPANNED_STATE = 2e-8  # in a sweep of the solutions that the equations leave
TOO_FEW_EQUATIONS = 5.0  # a penalty for a large system that is likely to leave bits open
GAPPED_SETUP, AN_ELIMINATION_STEP = 0.2, 5e-8
A_VARIANT = 0.02  # at the least, for each choice of the lines that are left out as typos

_NANOSECOND = 1e-9
_MAX_COUNT = 2**200  # far beyond any sweep, and still within a float
_MAX_POSITION_NANOSECONDS = 20


def sweep_of_seeds(seeds: int, seeding_cost: float) -> float:
    setup = SEED_SWEEP_SETUP + seeding_cost * SETUP_A_SEEDING_NANOSECOND
    return setup + min(seeds, _MAX_COUNT) * seeding_cost * _NANOSECOND


def scan_of_positions(positions: int, seeding_cost: float) -> float:
    """An engine that is slow to seed tends to be slow to draw, so a position is put at a quarter of a seeding."""
    nanoseconds = min(max(seeding_cost / 4, 1), _MAX_POSITION_NANOSECONDS)
    return SCAN_SETUP + min(positions, _MAX_COUNT) * nanoseconds * _NANOSECOND


def sweep_of_states(bits: int, is_congruential: bool) -> float:
    return STATE_SWEEP_SETUP + (1 << bits) * (A_CONGRUENTIAL_STATE if is_congruential else ANOTHER_STATE)


def with_gaps(solver_cost: float, widest_gap: int) -> float:
    """A solver's cost where replay must try each length of a gap."""
    return solver_cost * min(1 + widest_gap / GAP_DRAWS_THAT_DOUBLE, MAX_GAP_SLOWDOWN)
