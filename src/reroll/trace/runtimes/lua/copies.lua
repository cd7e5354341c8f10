-- Under `check`, where the system has no overlays: the run's own copy of each file that it changes.
-- A file is copied when it is first changed, and from then on its path means the copy. This chunk returns the function
-- that installs the hooks, which takes the tracer's `report`.
local getenv, open, rename, exit = os.getenv, io.open, os.rename, os.exit
local FOLDER, HERE = getenv("REROLL_COPIES"), getenv("REROLL_HERE")
local NO_SUCH_FILE = 2 -- ENOENT
local copies, count = {}, 0 -- the path of each copy, by the absolute path of its original

local function absolute(path)
  if not (path:find("^[/\\]") or path:find("^%a:")) then path = HERE .. "/" .. path end
  local parts = {}
  for part in path:gmatch("[^/\\]+") do
    if part == ".." then
      parts[#parts] = nil
    elseif part ~= "." then
      parts[#parts + 1] = part
    end
  end
  return path:match("^[/\\]*") .. table.concat(parts, "/")
end

-- The path to read: the file's copy if it has one.
local function seen(path)
  return type(path) == "string" and copies[absolute(path)] or path
end

local function is_missing(path)
  return select(3, rename(path, path)) == NO_SUCH_FILE -- this changes nothing, and works on a folder too
end

-- The path to write: the file's copy, which is made and listed at the first change.
local function changed(path)
  if type(path) ~= "string" or path:find("^/dev/") then return path end
  local full = absolute(path)
  if not copies[full] then
    -- Writing into a folder that is missing must fail, as it would have.
    if is_missing((full:gsub("[^/]*$", ""))) then return FOLDER .. "/no such folder/" .. full:match("[^/]*$") end
    count = count + 1
    copies[full] = FOLDER .. "/" .. count
    local original = open(full, "rb")
    if original then
      local copy = assert(open(copies[full], "wb"))
      copy:write(original:read("*a") or "")
      copy:close()
      original:close()
    end
    local list = assert(open(FOLDER .. "/list", "ab"))
    list:write(count .. "\t" .. full .. "\n")
    list:close()
  end
  return copies[full]
end

-- Wrap a function so that its first argument is replaced by what `place` makes of all its arguments.
local function redirect(holder, name, place)
  local original = holder[name]
  holder[name] = function(...)
    if select("#", ...) == 0 then return original() end
    return original(place(...), select(2, ...))
  end
end

return function(report)
  -- Stop the run before a command that may change the user's files, unless the user allows that.
  local function command(text)
    if getenv("REROLL_GUARD") and type(text) == "string" and text ~= "cls" and text ~= "clear" then
      report("escape\trun " .. text:gsub("%s", " "))
      exit(1)
    end
    return text
  end

  redirect(io, "open", function(path, mode) return (tostring(mode):find("[wa+]") and changed or seen)(path) end)
  redirect(io, "input", seen)
  redirect(io, "lines", seen)
  redirect(_G, "dofile", seen)
  redirect(_G, "loadfile", seen)
  redirect(io, "output", changed)
  redirect(os, "remove", changed)
  redirect(os, "execute", command)
  redirect(io, "popen", command)
  function os.rename(old, new)
    return rename(changed(old), changed(new))
  end
end
