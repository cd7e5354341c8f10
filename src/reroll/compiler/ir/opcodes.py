"""The IR's operations.

Each has its *forms*: the kinds of its arguments, and after the colon that of its result. They are i, f, b and p for
int, float, bool and pointer, and A for any kind that is the same throughout. A comment gives the arguments, and in
brackets the node's detail, whose class `verifier.DETAILS` has. `ops.MEANING` defines the arithmetic.

No pure operation checks its arguments. Whoever makes one must ensure, even in lanes whose results are not used, that
a divisor is not 0, a shift's count is not negative, an index is within its table, and a float that becomes an int fits
in 64 bits. A step whose form ends in `:b`, such as STORE in blocks, has no result: that bool is never computed.

To add a pure operation, give it a member here, and then:

- its meaning in `ops.MEANING`, and its kind in `ops._KIND` unless that is the kind of its last argument;
- its range in `ops._RANGES`, unless it is monotonic in each argument, which is what is otherwise assumed;
- its code in `backend.instructions`, and the class of any detail in `verifier.DETAILS`;
- an entry in `vectorise.arithmetic._STRICT_OPERAND`, if it is valid for only some values of an argument.

A new step must be in `blocks.STEPS`, and be known to `vectorise.walker`, `derive.pointers` and the back end.
"""

from enum import StrEnum


class Op(StrEnum):
    forms: str

    def __new__(cls, spelling: str, forms: str = "") -> "Op":
        member = str.__new__(cls, spelling)
        member._value_, member.forms = spelling, forms
        return member

    CONST = "const", ":A"  # [the value]
    INPUT = "input", ":i"  # [its name]: the lane's number, or a draw under analysis
    FETCH = "fetch", "i:i"  # index [Buffer]
    TABLE = "table", "i:A"  # index [the values]
    SELECT = "select", "bAA:A"  # condition if_true if_false

    ADD = "add", "ii:i ff:f"
    SUB = "sub", "ii:i ff:f"
    MUL = "mul", "ii:i ff:f"
    MIN = "min", "ii:i ff:f"
    MAX = "max", "ii:i ff:f"
    ABS = "abs", "i:i f:f"
    DIV = "div", "ii:i"  # rounds down, as Python's `//` does
    MOD = "mod", "ii:i"
    SHL = "shl", "ii:i"
    SHR = "shr", "ii:i"
    AND = "and", "ii:i bb:b"
    OR = "or", "ii:i bb:b"
    XOR = "xor", "ii:i bb:b"
    BIT_LENGTH = "bit_length", "i:i"  # the argument of this and the next must not be negative
    BIT_COUNT = "bit_count", "i:i"

    FDIV = "fdiv", "ff:f"
    NEG = "neg", "f:f"
    SQRT = "sqrt", "f:f"
    F32 = "f32", "f:f"  # rounds to single precision
    NEAREST = "nearest", "f:f"  # rounds to a whole number, with ties to even
    WHOLE_PART = "whole_part", "f:f"  # rounds towards zero
    FRACTION = "fraction", "f:f"  # x % 1.0
    COPYSIGN = "copysign", "ff:f"
    PRODUCT_ERROR = "product_error", "ff:f"  # what rounding takes from their product
    REFINED = "refined", "ff:f"  # rough precise: the second if it is very near the first, and else the first
    # Whether two roundings of a precise value differ. It may only leave a lane undecided, in which Python's own result
    # is still very near the rough one.
    IS_TIE = "is_tie", "ff:b"
    CLAMP = "clamp", "f:f"  # [lo, hi]
    LIBM = "libm", "f:f ff:f"  # [the C function's name]

    FLAG = "flag", "b:i"  # 0 or 1
    FLOAT = "float", "i:f"
    FLOOR = "floor", "f:i"
    CEIL = "ceil", "f:i"
    TRUNC = "trunc", "f:i"
    ROUND = "round", "f:i"
    PATTERN = "pattern", "f:i"  # the bits of a double, as an unsigned int
    PATTERN32 = "pattern32", "f:i"  # the bits of the nearest single-precision float
    FROM_PATTERN = "from_pattern", "i:f"
    FROM_PATTERN32 = "from_pattern32", "i:f"

    NOT = "not", "b:b"
    LT = "lt", "ii:b ff:b"
    LE = "le", "ii:b ff:b"
    EQ = "eq", "ii:b ff:b"
    WITHIN = "within", "i:b f:b"  # [lo, hi]: both ends are included

    # In the graph: version index, and version index value mask [Array]. Each store makes the array's next version.
    # In blocks: pointer index, and pointer index value [Access].
    LOAD = "load", "Ai:A pi:A"
    STORE = "store", "AiAb:A piA:b"

    # Only in the vector tier's graph
    RETRY = "retry", "b:b"  # equals its argument, and marks that as the test for a rejected draw
    PHI = "phi", "AA:A"  # first next: a loop's variable, which is `first` in round 0 and then the last round's `next`
    # A rolled loop, whose body is all the nodes whose `loop` is its detail. Its arguments are four conditions:
    #   entry       The lane comes to the loop. If no lane does, the body is skipped.
    #   again       The lane wants another round. This means nothing in a lane that is not active.
    #   active      The lane takes part in this round. In lockstep this is `entry` itself. Otherwise it is a PHI that
    #               begins as `entry`, and goes on as `active and again`.
    #   has_rounds  The limit on rounds allows another. This is uniform.
    # The body repeats while `has_rounds` holds and some active lane wants another round. The node's value says that the
    # lane still wanted one when the loop stopped, and such a lane is left undecided. But `vectorise.loops` ignores the
    # value if the loop is sure to end in time, so nothing else may cut a loop short.
    LOOP = "loop", "bbbb:b"  # entry again active has_rounds [Loop]
    RESULT = "result", "Ab:A"  # value loop: the value in the lane's last round; anything in range if it never entered
    ARRAY = "array", ":A"  # [Array]: the first version of a lane's own array

    # Only in blocks, and pure
    PARAMETER = "parameter", ":A"  # of a block
    PART = "part", "b:A"  # call [the number of one of its results]
    NARROW = "narrow", "A:A"  # the same value, in a range that the front end vouches for on this path
    ADVANCE = "advance", "pi:p"  # pointer count [Region]: the pointer, moved on by that many items
    ADDRESS = "address", "p:i"  # a number that is equal for two pointers only if they are
    STATIC = "static", ":p"  # [the bytes]
    NULL = "null", ":p"
    HINT = "hint", ":p"  # [Hint]: memory that lasts from seed to seed
    SEEDED = "seeded", "i:i"  # row [Seeder]: this seed's word there, or 0 in a kernel that does not run the seeder
    FILLER = "filler", ":A"  # for lanes: any number, where a union has another member

    # Only in blocks, as steps
    ALLOCATE = "allocate", "i:p"  # count [Region]: new memory, in which only the flags of fields are cleared
    ZERO = "zero", "pi:b"  # pointer count [Region]
    COPY = "copy", "ppi:b"  # to from count [Region]: the two may overlap
    GROW = "grow", "pi:b"  # header needed [Region]: make room for `needed` items in all, which may move a list's items
    CALL = "call", ""  # the leaves of the arguments [Call]; PART reads each result
    GUARD = "guard", "b:b"  # condition [Cause]: the seed is undecided unless the condition holds
    SPEND = "spend", "i:b"  # rounds: take these from the seed's fuel, and leave it undecided if that runs out
    NOTE = "note", "ii:b"  # branches value: OR the first into the witness's `Evidence`, and add the second
    ROUNDS = "rounds", "i:b"  # for lanes: count [Site]: the loop at that site has at most `count` rounds
    ITEM_NOTE = "item_note", ""  # for `derive`: `blocks.Event` lists the arguments [ItemNote]
    DEFERRED = "deferred", ""  # for lanes: any [a function, which is given the walker and the lanes' own arguments]
