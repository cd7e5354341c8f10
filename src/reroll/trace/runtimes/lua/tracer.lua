-- Reroll's tracer for Lua 5.1 to 5.4 and LuaJIT. docs/trace-format.md describes what it reads and writes.
-- It keeps the library's functions in locals, since a game may replace them.
-- `reroll trace` only records draws. Under `reroll check` it also controls three sources of chance: the order of tables,
-- entropy and the clock. Each takes a variant: 0 pins it, and another number frees it in a repeatable way.
local getenv, open, getinfo = os.getenv, io.open, debug.getinfo
local format, match, gsub, find, sub = string.format, string.match, string.gsub, string.find, string.sub
local concat, sort, floor = table.concat, table.sort, math.floor
local next, pairs, ipairs, type, select, tostring = next, pairs, ipairs, type, select, tostring
local pcall, error, rawget, rawset, setmetatable = pcall, error, rawget, rawset, setmetatable
local metatable_of, set_metatable, number_kind = debug.getmetatable, debug.setmetatable, math.type

local DEPTH, ROOT, ONLY = tonumber(getenv("REROLL_DEPTH")), getenv("REROLL_ROOT"), getenv("REROLL_ONLY")
local IS_CHECK = getenv("REROLL_VARIANTS") ~= nil
local EPOCH, LEAP = tonumber(getenv("REROLL_EPOCH") or 0), tonumber(getenv("REROLL_LEAP") or 0)
local MAX_LISTED = 100000 -- readings of the clock on one line; a loop that waits may make any number
local SKIPPED_DRAWS = 97 -- enough that a sum of rolls changes too
-- Patterns of folders whose code is not the user's own, and so is not blamed.
local LIBRARIES = { "lib", "libs", "libraries", "vendor", "lua_modules", "%.luarocks", "share/lua" }
local tracer = { is_check = IS_CHECK }

local function weak(mode)
  return setmetatable({}, { __mode = mode })
end

local function size_of(path)
  local file = open(path, "rb")
  if not file then return nil end
  local size = file:seek("end")
  file:close()
  return size or 0
end

---------------------------------------------------------------------------------------------------------- The trace

local out, write

local function begin(path)
  out = assert(open(path, "wb"))
  -- Lua cannot catch a signal, so a run that may be stopped writes each line at once.
  if IS_CHECK then out:setvbuf("no") end
  local put = out.write
  write = function(line) put(out, line) end
  write("reroll trace 1\tlua\n")
  out:flush()
end

local function finish()
  if out and io.type(out) == "file" then
    out:write("end\n")
    out:flush()
  end
  write = function() end
end

local OUT = getenv("REROLL_OUT")
if size_of(OUT) then -- this is a child process, which gets a trace of its own when it first draws
  write = function(line)
    local stem, suffix = match(OUT, "^(.*[^/\\])(%.[^./\\]*)$")
    local number, path = 0, nil
    repeat
      number = number + 1
      path = format("%s.child%d%s", stem or OUT, number, suffix or "")
    until not size_of(path)
    begin(path)
    write(line)
  end
else
  begin(OUT)
end

-- End the trace when Lua closes and collects this object. Lua 5.1 finalises only userdata, hence `newproxy`.
local last = newproxy and newproxy(true) or setmetatable({}, { __gc = finish })
getmetatable(last).__gc = finish
debug.getregistry()[last] = true

local exit = os.exit
function os.exit(...)
  finish()
  return exit(...)
end

function tracer.frame(number)
  write(format("frame\t%d\n", number))
  out:flush()
end

-------------------------------------------------------------------------------------------------------------- Sites

-- By a chunk's source: the sites of its lines, or false if it is no part of the game.
local chunks = { [getinfo(1, "S").source] = false }

function tracer.hide(source)
  chunks[source] = false
end

local function chunk_of(info)
  local source, chunk = info.source, false
  if not find(source, "^=?%[love ") then
    local name = sub(source, 1, 1) == "@" and sub(source, 2) or info.short_src
    if sub(name, 1, #ROOT) == ROOT then name = sub(name, #ROOT + 1) end
    chunk = { name = gsub(gsub(name, "^%.[/\\]", ""), "%c", " ") }
    for _, folder in ipairs(LIBRARIES) do
      chunk.is_library = chunk.is_library or find("/" .. gsub(chunk.name, "\\", "/"), "/" .. folder .. "/")
    end
  end
  chunks[source] = chunk
  return chunk
end

-- The `file:line` of a line of a function, and whether it is a library's. It is nil for code that is not the game's.
local function site_of(info, line)
  if line < 0 then return nil end -- a function in C, or a tail call
  local chunk = chunks[info.source]
  if chunk == nil then chunk = chunk_of(info) end
  if not chunk then return nil end
  local site = chunk[line]
  if not site then
    site = chunk.name .. ":" .. line
    chunk[line] = site
  end
  return site, chunk.is_library
end

-- The game's frames from this level outwards, as the trace's field has them.
local function stack(level)
  local frames, count = nil, 0
  while count < DEPTH do
    local info = getinfo(level, "Sl")
    if not info then break end
    local site = site_of(info, info.currentline)
    if site then frames, count = frames and frames .. " < " .. site or site, count + 1 end
    level = level + 1
  end
  return frames or ""
end

-- The innermost line of the user's own, or failing that of a library.
local function own_site()
  local innermost
  for level = 3, 200 do
    local info = getinfo(level, "Sl")
    if not info then break end
    local site, is_library = site_of(info, info.currentline)
    if site and not is_library then return site end
    innermost = innermost or site
  end
  return innermost
end

------------------------------------------------------------------------------------------------------------- Events

local function text(value)
  local kind = type(value)
  if kind == "number" then
    if number_kind and number_kind(value) == "integer" then return format("%d", value) end
    if not number_kind and value % 1 == 0 and value < 2 ^ 31 and value > -2 ^ 31 then return format("%d", value) end
    return format("%.17g", value)
  elseif kind == "string" then
    return '"' .. gsub(sub(value, 1, 200), "[%c\128-\255]", function(byte) return "\\" .. byte:byte() end) .. '"'
  end
  return (kind == "boolean" or kind == "nil") and tostring(value) or kind -- an address would differ in each run
end

-- The arguments as text, with commas between them.
local function list(first, second, ...)
  if second == nil and select("#", ...) == 0 then return first == nil and "" or text(first) end
  return text(first) .. ", " .. list(second, ...)
end

-- Write an event. Only a hook may call this, since the stack starts at level 4, which is then the hook's caller.
local function event(kind, stream, name, arguments, result)
  write(kind .. "\t" .. stream .. "\t\t" .. name .. "(" .. arguments .. ")\t" .. result .. "\t\t" .. stack(4) .. "\n")
end

-- Raise a built-in function's complaint at the game's line, as it is without a tracer.
local function complain(message, name)
  error(type(message) == "string" and gsub(message, "'%?'", "'" .. name .. "'") or message, 3)
end

tracer.text, tracer.list, tracer.event = text, list, event

------------------------------------------------------------------------------------------------- Sources of chance

local variants, reported = {}, {}
for source, number in string.gmatch(getenv("REROLL_VARIANTS") or "", "(%w+)=(%d+)") do
  variants[source] = tonumber(number)
end

local function report(line)
  if reported[line] then return end
  reported[line] = true
  local file = assert(open(getenv("REROLL_USES"), "ab"))
  file:write(line .. "\n")
  file:close()
end

-- Report a use of a source, and give the variant that holds here. LÖVE itself uses some on a callback's behalf.
local function use(source, callback)
  local site = own_site()
  if not site and type(callback) == "function" then
    local info = getinfo(callback, "S")
    site = site_of(info, info.linedefined)
  end
  if site then report(source .. "\t" .. site) end
  if ONLY and source ~= "frames" and not (site and find(ONLY, "|" .. site .. "|", 1, true)) then return 0, site end
  return variants[source] or 0, site
end

-- A seed in place of the system's, from 1 to 2^31 - 2. The primes keep variants and seedings apart.
local seedings = 0
function tracer.entropy()
  seedings = seedings + 1
  return (use("entropy") * 1000003 + seedings * 7919) % 2147483646 + 1
end

-- The clock moves only as the program reads it. Its steps grow, so that any loop that waits for it ends soon.
-- A freed one also drifts unevenly, so that no sum of steps is in proportion to the time. The odd constants only
-- scramble it. `read` gives seconds: whole ones since 1970 for a date, and otherwise since the start.
local clock, readings, counts = { now = 0, reads = 0, drift = 0 }, nil, {}
function clock.read(is_date)
  local variant, site = use("clock")
  site = site or ""
  clock.reads, counts[site] = clock.reads + 1, (counts[site] or 0) + 1
  clock.now = clock.now + 0.0001 * (1 + clock.reads / 100)
  clock.drift = clock.drift + (counts[site] % 1009) ^ 2 * 7919 % 1009 * 2e-7
  local seconds = clock.now + variant * (clock.now * 0.618 + 0.0137 + clock.drift)
  if is_date then seconds = floor(EPOCH + (variant > 0 and LEAP or 0) + seconds) end
  if counts[site] <= MAX_LISTED then
    readings = readings or assert(open(getenv("REROLL_READINGS"), "ab"))
    readings:write(site .. "\t" .. gsub(format("%.9f", seconds), ",", ".") .. "\n")
    readings:flush()
  end
  return seconds
end

-- One step of Park and Miller's MINSTD generator, whose products are exact in any Lua.
local function lehmer(state)
  return state * 48271 % 2147483647
end

-- A generator without a seed begins as in the pinned run if it is to be freed only at some sites.
function tracer.first_seed()
  return ((ONLY and 0 or variants.entropy) * 1000003 + 7919) % 2147483646 + 1
end

-- The result of a draw from a generator without a seed, given its real result and math.random's arguments. At a freed
-- site it comes from another generator, so that all other sites get what they did.
local other = 12345
function tracer.unseeded(result, low, high)
  if use("entropy") == 0 or not ONLY then return result end
  other = lehmer(other)
  if low == nil or (low == 0 and high == nil) then return low and other or other / 2147483647 end
  if high == nil then low, high = 1, low end
  return floor(low) + floor(other / 2147483647 * (high - low + 1.0))
end

-- `check` asks whether the output follows the seeds by skipping draws after a seeding.
function tracer.skip_draws(draw, generator)
  for _ = 1, variants.seeds and SKIPPED_DRAWS or 0 do draw(generator or 2) end
end

tracer.use, tracer.clock = use, clock

-------------------------------------------------------------------------------------------------------- math.random

local random, randomseed = math.random, math.randomseed
local is_unseeded = IS_CHECK and _VERSION >= "Lua 5.4" -- earlier versions always start alike
if is_unseeded then randomseed(tracer.first_seed()) end

function math.random(...)
  local ok, result = pcall(random, ...)
  if not ok then complain(result, "random") end
  if is_unseeded then result = tracer.unseeded(result, ...) end
  event("draw", "math.random", "math.random", list(...), text(result))
  return result
end

function math.randomseed(...)
  local ok, low, high = pcall(randomseed, ...)
  if not ok then complain(low, "randomseed") end
  local is_entropy = select("#", ...) == 0
  if is_entropy and IS_CHECK then low, high = randomseed(tracer.entropy()) end
  is_unseeded = false
  tracer.skip_draws(random)
  event(is_entropy and "entropy" or "seed", "math.random", "math.randomseed", list(...), "")
  if low then return low, high end
end

------------------------------------------------------------------------------------------------ The order of a table

-- An object's address as text, with its length first so that addresses sort as numbers do.
local function address(object)
  local metatable = type(object) ~= "function" and type(object) ~= "cdata" and metatable_of(object)
  if metatable then set_metatable(object, nil) end -- it may have a __tostring
  local name = tostring(object)
  if metatable then set_metatable(object, metatable) end
  return format("%3d", #name) .. name
end

-- A value's contents as text, to this depth, which is the same in every run.
local function contents(value, depth)
  if type(value) == "function" then return getinfo(value, "S").short_src .. getinfo(value, "S").linedefined end
  if type(value) ~= "table" or depth == 0 then return text(value) end
  local fields = {}
  for key, field in next, value do
    fields[#fields + 1] = text(key) .. "=" .. contents(field, depth - 1)
  end
  sort(fields)
  return "{" .. concat(fields, ",") .. "}"
end

-- Addresses change from run to run, so objects are ranked by what they held when they were first seen.
local ranks, ranked = weak("k"), 0
local function sort_objects(objects)
  local new, names = {}, {}
  for _, object in ipairs(objects) do
    if not ranks[object] then
      new[#new + 1], names[object] = object, contents(object, 2) .. address(object)
    end
  end
  sort(new, function(a, b) return names[a] < names[b] end)
  for _, object in ipairs(new) do
    ranked = ranked + 1
    ranks[object] = ranked
  end
  sort(objects, function(a, b) return ranks[a] < ranks[b] end)
end

-- Numbers stay first and in order, as in a list. Variant 0 sorts the other keys, 1 reverses that, and the rest shuffle.
local function ordered_keys(t, variant)
  local numbers, keys, objects = {}, {}, {}
  for key in next, t do
    local kind = type(key)
    local group = kind == "number" and numbers or kind == "string" and keys or kind ~= "boolean" and objects
    if group then group[#group + 1] = key end
  end
  sort(numbers)
  sort(keys)
  sort_objects(objects)
  for _, object in ipairs(objects) do keys[#keys + 1] = object end
  if rawget(t, false) ~= nil then keys[#keys + 1] = false end
  if rawget(t, true) ~= nil then keys[#keys + 1] = true end
  local state = lehmer(lehmer(variant + 12345))
  -- This is a Fisher-Yates shuffle, which makes no step for the variants 0 and 1.
  for at = #keys, variant > 1 and 2 or #keys + 1, -1 do
    state = lehmer(state)
    local other = state % at + 1
    keys[at], keys[other] = keys[other], keys[at]
  end
  for at = 1, #keys do
    numbers[#numbers + 1] = keys[variant == 1 and #keys + 1 - at or at]
  end
  return numbers
end

-- An order for a table: `step` is its `next`, and `places` has each key's index. It holds the keys weakly, so as not to
-- keep the game's objects alive.
local function new_order(t, variant)
  local keys, places = ordered_keys(t, variant), weak("k")
  local count = #keys
  for at = 1, count do places[keys[at]] = at end
  setmetatable(keys, { __mode = "v" })
  local function step(walked, previous)
    for at = previous == nil and 1 or (places[previous] or count) + 1, count do
      local key = keys[at]
      local value = rawget(walked, key)
      if value ~= nil then return key, value end
    end
    return nil
  end
  return { step = step, places = places, variant = variant }
end

-- The table's order in this run, or nil if Lua's own is the same in every run, as for numbers or a single key.
local orders = weak("k")
local function order_of(t)
  local order, count, is_hashed, is_known = orders[t], 0, false, true
  for key in next, t do
    count, is_hashed = count + 1, is_hashed or type(key) ~= "number"
    is_known = is_known and order and order.places[key]
  end
  if count < 2 or not is_hashed then return nil end
  local variant = use("pairs")
  if not is_known or order.variant ~= variant then
    order = new_order(t, variant)
    orders[t] = order
  end
  return order
end

-- Replace `pairs` and `next`. `walks` has the order in which `next` is going through each table, or false for Lua's.
local function pin_tables()
  local plain, walks = pairs({}), weak("k")

  function _G.pairs(...)
    local t = ...
    if type(t) ~= "table" and not metatable_of(t) then complain(select(2, pcall(pairs, ...)), "pairs") end
    local step, state, first = pairs(t)
    local order = step == plain and type(state) == "table" and order_of(state) -- else __pairs has decided
    return order and order.step or step, state, first
  end

  function _G.next(t, key)
    if type(t) ~= "table" then complain(select(2, pcall(next, t)), "next") end
    local order = walks[t]
    if key == nil or order == nil or (order and not order.places[key]) then
      local new = order_of(t)
      -- A walk that is under way keeps its order, even if only one key is left.
      if new or not (order and order.places[next(t)]) then order = new or false end
      walks[t] = order
    end
    return (order and order.step or next)(t, key)
  end
end

---------------------------------------------------------------------------------------- The clock, and random devices

-- Replace the clock's functions, and give pinned bytes to a program that opens a random device.
local function pin_system()
  local time, date = os.time, os.date
  io.stdout:setvbuf("no")

  function os.time(moment)
    if moment == nil then return clock.read(true) end
    return time(moment)
  end

  function os.date(pattern, moment)
    return date(pattern or "%c", moment or clock.read(true))
  end

  function os.clock()
    return clock.read()
  end

  function io.open(path, mode)
    if path == "/dev/urandom" or path == "/dev/random" then
      local file, state, bytes = io.tmpfile(), lehmer(tracer.entropy()), {}
      for at = 1, 65536 do
        state = lehmer(state)
        bytes[at] = string.char(state % 256)
      end
      file:write(concat(bytes))
      file:seek("set")
      return file
    end
    return open(path, mode or "r")
  end
end

------------------------------------------------------------------------------------------- The game's own generators

local wanted = {} -- by name, the parts of that name
for name in string.gmatch(getenv("REROLL_GENERATORS") or "", "[^,]+") do
  wanted[name] = {}
  for part in string.gmatch(name, "[^.:/]+") do table.insert(wanted[name], part) end
end

-- Announce a function that --generator names, and return a wrapper that records its calls as draws.
local function traced(name, original)
  wanted[name] = nil
  write("seed\t" .. name .. "\t\t" .. name .. "\n")
  local function record(arguments, ...)
    event("draw", name, name, arguments, list(...))
    return ...
  end
  return function(...)
    local is_method = type((...)) == "table"
    return record(list(select(is_method and 2 or 1, ...)), original(...))
  end
end

-- Follow a name from one of its parts on, and replace the function where it is defined. None of the game's code runs.
local function hook(name, holder, at)
  local parts = wanted[name]
  -- The limit ends a cycle of metatables.
  for _ = 1, 20 do
    if not parts or not parts[at] or type(holder) ~= "table" then return end
    local value = rawget(holder, parts[at])
    if value == nil then
      holder = rawget(metatable_of(holder) or parts, "__index")
    elseif at == #parts and type(value) == "function" then
      return rawset(holder, parts[at], traced(name, value))
    else
      holder, at = value, at + 1
    end
  end
end

-- Look for the wanted functions in a module that has just been loaded. A name may begin with the module's own.
local function hook_module(module_name, module)
  local path = "." .. gsub(module_name, "/", "."):lower()
  for name, parts in next, wanted do
    for at = 1, #parts - 1 do
      local ending = "." .. concat(parts, ".", 1, at):lower()
      if sub(path, -#ending) == ending then hook(name, module, at + 1) end
    end
    hook(name, module, 1)
  end
end

-- Nothing announces a definition, so the tracer looks after each line, in the globals and the top-level locals. That is
-- slow, so it ends when all are found, or 100,000 lines after the last `require`.
local function seek_generators()
  local lines_left = 0
  local function look()
    lines_left = lines_left - 1
    local is_top_level = getinfo(2, "S").what == "main"
    for name, parts in next, wanted do
      hook(name, _G, 1)
      for index = 1, is_top_level and 200 or 0 do
        local variable, value = debug.getlocal(2, index)
        if not variable or not wanted[name] then break end
        if variable == parts[1] and #parts == 1 and type(value) == "function" then
          debug.setlocal(2, index, traced(name, value))
        elseif variable == parts[1] then
          hook(name, value, 2)
        end
      end
    end
    if lines_left < 0 or not next(wanted) then debug.sethook() end
  end

  local function watch()
    lines_left = 100000
    if next(wanted) and not debug.gethook() then debug.sethook(look, "l") end
  end

  local require, loaded = require, package.loaded
  local function after(name, ...)
    hook_module(name, (...))
    watch()
    return ...
  end
  function _G.require(name)
    if type(name) ~= "string" or loaded[name] then return require(name) end
    watch()
    return after(name, require(name))
  end
  watch()
end

function tracer.start()
  if IS_CHECK then
    pin_tables()
    pin_system()
    if getenv("REROLL_COPIES") then dofile(getenv("REROLL_LUA_COPIES"))(report) end
  end
  if next(wanted) then seek_generators() end
end

if love then return tracer end
tracer.start()

-- The user's own LUA_INIT, which this file took the place of.
local init = getenv("REROLL_LUA_INIT_" .. gsub(sub(_VERSION, 5), "%.", "_")) or ""
if init == "" then init = getenv("REROLL_LUA_INIT") or "" end
if sub(init, 1, 1) == "@" then
  dofile(sub(init, 2))
else
  assert((loadstring or load)(init, "=LUA_INIT"))()
end
