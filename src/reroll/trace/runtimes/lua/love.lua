-- This stands in for a LÖVE game's conf.lua. It starts the tracer, hooks LÖVE's modules and runs the game's own file.
local function read(variable)
  local file = assert(io.open(os.getenv(variable), "rb"))
  local text = file:read("*a")
  file:close()
  return text
end

local tracer = assert(loadstring(read("REROLL_TRACER"), "=reroll"))()
local event, list, text, clock = tracer.event, tracer.list, tracer.text, tracer.clock
tracer.hide(debug.getinfo(1, "S").source)

-- Call `hook` on one of LÖVE's modules when it is loaded. That is later, and only if the game leaves the module on.
local function when_loaded(name, hook)
  local load = package.preload[name]
  package.preload[name] = function(...)
    local module = load(...)
    hook(module)
    return module
  end
end

-- love.math.random and its kin call the methods of one generator, so only the methods are hooked.
when_loaded("love.math", function(module)
  local shared, new = module._getRandomGenerator(), module.newRandomGenerator
  local methods, streams, count = getmetatable(shared), setmetatable({ [shared] = "love.math" }, { __mode = "k" }), 0
  local set_seed, random = methods.setSeed, methods.random
  -- In a check, the global generator `is_unseeded` until the game seeds it, and `needs_pinning` until its first use.
  local is_unseeded, needs_pinning = tracer.is_check, tracer.is_check

  -- LÖVE has seeded the global generator from the clock. Replace that seed with the one that `seed()` gives.
  local function pin(generator, seed) -- LÖVE has seeded this one from the clock
    if needs_pinning and generator == shared then
      needs_pinning = false
      set_seed(shared, seed())
    end
  end

  for _, name in ipairs({ "random", "randomNormal" }) do
    local original = methods[name]
    methods[name] = function(self, ...)
      if needs_pinning then pin(self, tracer.first_seed) end
      local result = original(self, ...)
      if is_unseeded and self == shared then
        result = name == "random" and tracer.unseeded(result, ...) or tracer.unseeded(result)
      end
      event("draw", streams[self] or "RandomGenerator", name, list(...), text(result))
      return result
    end
  end

  for _, name in ipairs({ "setSeed", "setState" }) do
    local original = methods[name]
    methods[name] = function(self, ...)
      original(self, ...)
      if self == shared then is_unseeded, needs_pinning = false, false end
      tracer.skip_draws(random, self)
      event("seed", streams[self] or "RandomGenerator", name, list(...), "")
    end
  end

  for _, name in ipairs({ "getSeed", "getState" }) do
    local original = methods[name]
    methods[name] = function(self)
      pin(self, tracer.entropy)
      return original(self)
    end
  end

  function module.newRandomGenerator(...) -- without a seed, it has a fixed one
    local generator = new(...)
    tracer.skip_draws(random, generator)
    count = count + 1
    streams[generator] = "RandomGenerator#" .. count
    event("seed", streams[generator], "newRandomGenerator", list(...), "")
    return generator
  end
end)

when_loaded("love.timer", function(timer)
  local step, sleep, frames, began = timer.step, timer.sleep, 0, 0

  -- The seconds of a frame: 1/64 when pinned, and twice or half that when freed. Sums of these are exact, so that a
  -- game with a fixed step takes equally many steps at each rate.
  local function frame_length()
    local variant = tracer.use("frames", love.update or love.draw)
    return variant == 0 and 1 / 64 or variant % 2 == 1 and 1 / 32 or 1 / 128
  end

  function timer.step()
    frames = frames + 1
    tracer.frame(frames)
    if not tracer.is_check then return step() end
    local length = frame_length()
    began = math.max(began + length, clock.now)
    clock.now, clock.reads = began, 0
    return length
  end

  if not tracer.is_check then return end
  timer.getDelta, timer.getAverageDelta = frame_length, frame_length

  function timer.getFPS()
    return 1 / frame_length()
  end

  function timer.getTime()
    return clock.read()
  end

  function timer.sleep(seconds)
    sleep(seconds)
    clock.now = clock.now + math.max(seconds, 0)
  end
end)

local filesystem, game = love.filesystem, os.getenv("REROLL_GAME")

-- A game that reads its own files with `io` must find the real ones.
function filesystem.getSource()
  return game
end

function filesystem.getSourceBaseDirectory()
  return (game:gsub("[/\\][^/\\]*$", ""))
end

if tracer.is_check then
  -- LÖVE's own screen for errors would wait for a key.
  function love.errhand(message)
    io.stderr:write(tostring(message), "\n")
    os.exit(1)
  end
end

tracer.start()
return assert(loadstring(read("REROLL_CONF"), "@./conf.lua"))(...)
