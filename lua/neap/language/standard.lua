-- Changes to Lua's standard library: the same order in every process, and `math` on symbolic values.
local Captures = require "neap.language.captures"
local errors = require "neap.errors"
local functions = require "neap.language.functions"
local native = require "neap.native"
local symbol = require "neap.language.symbol"
local tracked = require "neap.language.tracked"

local standard = {}

local RANKS = { number = 1, string = 2, boolean = 3 }

---Numbers, then strings, then booleans.
---@param a any
---@param b any
---@return boolean
local function comes_first(a, b)
  if type(a) ~= type(b) then return RANKS[type(a)] < RANKS[type(b)] end
  if type(a) == "boolean" then return b and not a end
  return a < b
end

---Lua's own order varies between processes, and a sum built in another order has other bits.
---@param collection table
local function sorted_pairs(collection)
  local class = getmetatable(collection)
  if type(class) == "table" and class.__pairs then return class.__pairs(collection) end
  if type(collection) ~= "table" then errors.refuse("pairs needs a table, not a %s", type(collection)) end
  local keys, others, n, are_strings = {}, {}, 0, true
  for key in next, collection do
    local list = RANKS[type(key)] and keys or others
    list[#list + 1], are_strings = key, are_strings and type(key) == "string"
  end
  if #others > 1 and native.is_tracing() then
    errors.refuse "in a kernel, pairs cannot order keys that are tables or functions; use a list"
  end
  table.sort(keys, not are_strings and comes_first or nil)
  table.move(others, 1, #others, #keys + 1, keys)
  return function()
    repeat
      n = n + 1
    until keys[n] == nil or rawget(collection, keys[n]) ~= nil
    return keys[n], rawget(collection, keys[n])
  end
end

---@param name string
---@param on_tables function
local function extend_math(name, on_tables)
  local on_numbers, class = math[name], name ~= "tointeger" and tracked.class
  local function on_others(...)
    for n = 1, select("#", ...) do
      local value = select(n, ...)
      if type(value) == "table" or getmetatable(value) == class then return on_tables(...) end
    end
    return on_numbers(...)
  end
  rawset(math, name, native.numeric(on_others, on_numbers))
end

---Makes one of Lua's functions first show its arguments to another.
---@param library table
---@param name string
---@param look function
function standard.precede(library, name, look)
  local plain = library[name]
  local function preceded(...)
    look(...)
    return plain(...)
  end
  rawset(library, name, native.framed(preceded))
end

---Only the first rank's writing counts, as with `print`.
local function silence_files()
  local open = io.open
  rawset(io, "open", function(path, mode) return open((mode or "r"):find "[wa+]" and "/dev/null" or path, mode) end)
end

function standard.install()
  if native.rank > 0 then silence_files() end
  -- Through io.open, which ranks and checkpoints have replaced.
  local output = io.output
  rawset(io, "output", function(file) return output(type(file) == "string" and assert(io.open(file, "w")) or file) end)
  for name in ("abs acos asin atan ceil cos exp floor log max min sin sqrt tan"):gmatch "%a+" do
    extend_math(name, functions[name])
  end
  extend_math("deg", function(angle) return angle * (180 / math.pi) end)
  extend_math("rad", function(angle) return angle * (math.pi / 180) end)
  local fmod, modf = math.fmod, math.modf
  local on_tracked = {
    fmod = function(a, b) return tracked.apply("mod", fmod, a, b) end,
    modf = function(a) return modf(a.value), a - modf(a.value) end,
  }
  for name, instead in pairs { fmod = "%", modf = "neap.floor", tointeger = "neap.floor" } do
    extend_math(name, function(a, b)
      if type(a) == "number" and type(b or 0) == "number" then return on_tracked[name](a, b) end
      errors.refuse("math.%s does not take symbolic values; use %s", name, instead)
    end)
  end
  for name, library in pairs { random = "math", read = "io", clock = "os", time = "os" } do
    standard.precede(_G[library], name, function(date)
      if native.is_tracing() and not (name == "time" and date) then
        Captures.refuse_unrepeatable(("%s.%s"):format(library, name))
      end
    end)
  end
  standard.precede(_G, "assert", function(value)
    if symbol.is_symbolic(value) then
      errors.refuse "a symbolic value cannot be a Lua condition (assert): it differs from cell to cell"
    end
  end)
  rawset(_G, "pairs", sorted_pairs)
  math.randomseed(0)
end

return standard
