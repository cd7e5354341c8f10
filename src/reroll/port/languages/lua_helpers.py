"""The arithmetic that a port to Lua brings along. Each helper comes after those that it calls.

`table` explains `$name`. `floor` and `WORD`, which is 2^32, are defined at the top of each port. Every helper must be
exact in doubles, since older versions have nothing else. So no sum or product may need over 53 bits, though a product
with a power of two is exact at any size. The comments in Lua are copied into ports, and those in Python are not.
"""

_NARROW = {
    "as_integer": """\
-- In Lua 5.3 and later this makes an integer, which prints as 3 and not as 3.0. The sum turns -0 into 0.
local function $as_integer(x)
    if type(x) ~= "number" or x ~= floor(x) then error(tostring(x) .. " is not a whole number", 3) end
    return floor(x) + 0
end""",
    "checked_int": """\
local function $checked_int(x)
    x = $as_integer(x)
    if x < -2147483648 or x > 2147483647 then error(tostring(x) .. " does not fit 32 bits", 3) end
    return x
end""",
    "filled": """\
local function $filled(length, value)
    local array = {}
    for i = 0, length - 1 do array[i] = value end
    return array
end""",
    "count_items": """\
-- As with table.pack, n counts a list that may hold nil.
local function $count_items(items)
    return rawget(items, "n") or #items
end""",
    "swap_items": """\
local function $swap_items(items, i, j)
    items[i + 1], items[j + 1] = items[j + 1], items[i + 1]
end""",
    # `both[16 * a + b]` is `a & b` for two numbers of four bits, and is built from the entry for their halves.
    "and32": """\
-- This Lua's own bitwise and, or else one that looks up four bits at a time.
local $and32
do
    local library = rawget(_G, "bit") or rawget(_G, "bit32")
    if math.type and load then
        $and32 = load("local a, b = ...; return a & b")
    elseif type(library) == "table" and library.band then
        local band = library.band
        $and32 = function(a, b) return band(a, b) % WORD end
    else
        local both = {[0] = 0}
        for i = 1, 255 do
            local a, b = floor(i / 16), i % 16
            both[i] = both[floor(a / 2) * 16 + floor(b / 2)] * 2 + (a % 2) * (b % 2)
        end
        $and32 = function(a, b)
            local result, place = 0, 1
            while a > 0 and b > 0 do
                local x, y = a % 16, b % 16
                result, place, a, b = result + both[x * 16 + y] * place, place * 16, (a - x) / 16, (b - y) / 16
            end
            return result
        end
    end
end""",
    "or32": "local function $or32(a, b) return a + b - $and32(a, b) end",
    "xor32": "local function $xor32(a, b) return a + b - 2 * $and32(a, b) end",
    "mul32": """\
-- Each half of a is multiplied by itself, so that no number needs over 53 bits.
local function $mul32(a, b)
    local low = a % 65536
    return ((a - low) / 65536 * b % 65536 * 65536 + low * b) % WORD
end""",
    "signed32": "local function $signed32(x) return x < 0x80000000 and x or x - WORD end",
    "floor_mod": """\
-- The result has the sign of b. The % of Lua 5.1 is not exact near -2^53.
local function $floor_mod(a, b)
    local rest = math.fmod(a, b)
    return (rest ~= 0 and (rest < 0) ~= (b < 0)) and rest + b or rest
end""",
    "exponent_of": """\
-- The e with 2^e <= x < 2^(e + 1). The logarithm may be off by one.
local function $exponent_of(x)
    local e = floor(math.log(x) / math.log(2))
    return 2 ^ e > x and e - 1 or 2 ^ (e + 1) <= x and e + 1 or e
end""",
    "bit_length": "local function $bit_length(x) return x == 0 and 0 or $exponent_of(x) + 1 end",
}

_WIDE = {
    "pair": """\
-- A number of 64 bits, as its two halves. It is never changed.
local function $pair(high, low) return {high = high, low = low} end""",
    "split": """\
local function $split(x)
    local low = x % WORD
    return $pair((x - low) / WORD % WORD, low)
end""",
    "unsigned_real": "local function $unsigned_real(x) return x.high * 2.0 ^ 32 + x.low end",
    "signed_real": "local function $signed_real(x) return $signed32(x.high) * 2.0 ^ 32 + x.low end",
    "add64": """\
local function $add64(a, b)
    local low = a.low + b.low
    return $pair((a.high + b.high + floor(low / WORD)) % WORD, low % WORD)
end""",
    "sub64": """\
local function $sub64(a, b)
    local low = a.low - b.low
    return $pair((a.high - b.high + floor(low / WORD)) % WORD, low % WORD)
end""",
    "neg64": "local function $neg64(x) return $sub64($pair(0, 0), x) end",
    # Long multiplication. `a.low` is split at 16 bits, so that each part times `b.low` fits 48 bits. The two cross
    # products count only in the high half, and the product of the high halves is past 64 bits.
    "mul64": """\
local function $mul64(a, b)
    local upper = floor(a.low / 65536) * b.low
    local low = a.low % 65536 * b.low + upper % 65536 * 65536
    local high = floor(low / WORD) + floor(upper / 65536) + $mul32(a.high, b.low) + $mul32(a.low, b.high)
    return $pair(high % WORD, low % WORD)
end""",
    **{
        f"{op}64": f"local function ${op}64(a, b) return $pair(${op}32(a.high, b.high), ${op}32(a.low, b.low)) end"
        for op in ("and", "or", "xor")
    },
    "invert64": "local function $invert64(x) return $pair(0xFFFFFFFF - x.high, 0xFFFFFFFF - x.low) end",
    "shl64": """\
local function $shl64(x, count)
    if count >= 32 then return $pair(x.low * 2 ^ (count - 32) % WORD, 0) end
    local low = x.low * 2 ^ count
    return $pair(x.high * 2 ^ count % WORD + floor(low / WORD), low % WORD)
end""",
    "shr64": """\
local function $shr64(x, count)
    if count >= 32 then return $pair(0, floor(x.high / 2 ^ (count - 32))) end
    return $pair(floor(x.high / 2 ^ count), x.high * 2 ^ (32 - count) % WORD + floor(x.low / 2 ^ count))
end""",
    "is_negative64": "local function $is_negative64(x) return x.high >= 0x80000000 end",
    "abs64": "local function $abs64(x) return $is_negative64(x) and $neg64(x) or x end",
    "signed_shr64": """\
local function $signed_shr64(x, count)
    return $is_negative64(x) and $invert64($shr64($invert64(x), count)) or $shr64(x, count)
end""",
    "compare64": """\
-- The result has the sign of a - b.
local function $compare64(a, b)
    return a.high == b.high and a.low - b.low or a.high - b.high
end""",
    "signed_compare64": """\
local function $signed_compare64(a, b)
    return a.high == b.high and a.low - b.low or $signed32(a.high) - $signed32(b.high)
end""",
    "bit_length64": """\
local function $bit_length64(x)
    return x.high > 0 and 32 + $bit_length(x.high) or $bit_length(x.low)
end""",
    "div64": """\
-- Long division. The bits of a move up into the rest, and those of the quotient follow them.
local function $div64(a, b)
    if b.high == 0 and b.low == 0 then error("division by zero") end
    local rest_high, rest_low, high, low = 0, 0, a.high, a.low
    for _ = 1, 64 do
        rest_high, rest_low = rest_high * 2 + floor(rest_low / 2 ^ 31), rest_low * 2 % WORD + floor(high / 2 ^ 31)
        high, low = high * 2 % WORD + floor(low / 2 ^ 31), low * 2 % WORD
        if rest_high > b.high or (rest_high == b.high and rest_low >= b.low) then
            local difference = rest_low - b.low
            rest_high, rest_low, low = rest_high - b.high + floor(difference / WORD), difference % WORD, low + 1
        end
    end
    return $pair(high, low)
end""",
    "mod64": "local function $mod64(a, b) return $sub64(a, $mul64($div64(a, b), b)) end",
    # With unlike signs the result is -q if the division is exact, and else -q - 1, which is ~q.
    "floor_div64": """\
local function $floor_div64(a, b)
    local quotient = $div64($abs64(a), $abs64(b))
    if $is_negative64(a) == $is_negative64(b) then return quotient end
    return $compare64($mul64(quotient, $abs64(b)), $abs64(a)) == 0 and $neg64(quotient) or $invert64(quotient)
end""",
    "floor_mod64": "local function $floor_mod64(a, b) return $sub64(a, $mul64($floor_div64(a, b), b)) end",
    "wide": """\
-- An argument of 64 bits is a number, a string of decimal digits, or a result of 64 bits.
local function $wide(x)
    if type(x) == "table" and x.high then return x end
    if type(x) == "number" and x == floor(x) then
        if math.abs(x) <= 2 ^ 53 or (math.type and math.type(x) == "integer") then return $split(x) end
        error("a float of over 53 bits has lost digits: write the number as a string", 3)
    end
    if type(x) ~= "string" or not x:find("^%-?%d+$") then error(tostring(x) .. " is not a whole number", 3) end
    local value = $pair(0, 0)
    for digit in x:gmatch("%d") do value = $add64($mul64(value, $pair(0, 10)), $pair(0, tonumber(digit))) end
    return x:sub(1, 1) == "-" and $neg64(value) or value
end""",
    "Wide": """\
local $Wide = {}
function $Wide.__eq(a, b) return a.high == b.high and a.low == b.low end
function $Wide.__concat(a, b) return tostring(a) .. tostring(b) end
function $Wide.__tostring(x)
    local size, split_at = x.is_signed and $abs64(x) or x, $pair(0, 1000000000)
    local first, last = $unsigned_real($div64(size, split_at)), $unsigned_real($mod64(size, split_at))
    local digits = first > 0 and ("%.0f%09.0f"):format(first, last) or ("%.0f"):format(last)
    return (x.is_signed and $is_negative64(x) and "-" or "") .. digits
end""",
    "result64": """\
-- A result of 64 bits is a table of its `high` and `low` 32 bits, which prints in decimal. A call with arguments,
-- such as a roll between two bounds, gives a plain number whenever that is exact.
local function $result64(x, is_signed, has_arguments)
    local near = is_signed and $signed_real(x) or $unsigned_real(x)
    if has_arguments and math.abs(near) < 2 ^ 53 then return floor(near) end
    return setmetatable({high = floor(x.high), low = floor(x.low), is_signed = is_signed}, $Wide)
end""",
}

_REAL = {
    "product": """\
-- On ARM, LuaJIT may fuse a product with the next sum, which would change the last bit. Fused with 0 it is unharmed.
local function $product(a, b)
    local x = a * b
    return x == 0 and x or x + 0.0
end""",
    # The limit must equal `program.MAX_WHOLE_REAL`.
    "in_range": """\
local function $in_range(x)
    if not (math.abs(x) <= 2 ^ 50) then error("the number is too large") end
    return x
end""",
    "truncate": "local function $truncate(x) return x < 0 and math.ceil(x) or floor(x) end",
    "round_to_even": """\
local function $round_to_even(x)
    local below = floor(x)
    return (x > below + 0.5 or (x - below == 0.5 and below % 2 == 1)) and below + 1 or below
end""",
    # `unit` is the gap between 32-bit floats of this size: they have 23 bits of fraction, and exponents from -126.
    "single": """\
-- The nearest 32-bit float.
local function $single(x)
    local size = math.abs(x)
    if not (size > 0 and size < math.huge) then return x end
    local unit = 2 ^ (math.max($exponent_of(size), -126) - 23)
    size = $round_to_even(size / unit) * unit
    return (size < 2 ^ 128 and size or math.huge) * (x < 0 and -1 or 1)
end""",
    # `digits` includes a normal double's leading 1, which adds 1 to the exponent's field. So the bias is 1022 here.
    "bits_of": """\
local function $bits_of(x)
    if x ~= x then return $pair(0x7FF80000, 0) end
    local size, sign = math.abs(x), (x < 0 or 1 / x < 0) and 0x80000000 or 0
    if size == math.huge then return $pair(sign + 0x7FF00000, 0) end
    local exponent = size < 2 ^ -1022 and -1022 or $exponent_of(size)
    local digits = size / 2 ^ exponent * 2 ^ 52
    return $pair(sign + (exponent + 1022) * 2 ^ 20 + floor(digits / WORD), digits % WORD)
end""",
}

HELPERS = _NARROW | _WIDE | _REAL
