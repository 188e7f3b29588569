-- What makes a run this run: its command, and digests of all that its stepping reaches when it starts.
local Library = require "neap.running.checkpoint.library"
local Reach = require "neap.running.checkpoint.reach"
local bytecode = require "neap.running.checkpoint.bytecode"
local check = require "neap.check"
local errors = require "neap.errors"
local has_effects = require "neap.running.checkpoint.effects"
local native = require "neap.native"
local readings = require "neap.running.checkpoint.readings"
local serial = require "neap.running.serial"

local identity = {}

---@class neap.Command.Given
---@field model string
---@field options table<string, any>
---@field precision string
---@field init? string

---@class neap.Identity: neap.Command.Given
---@field given table<string, boolean> The options that were not left at their defaults.
---@field scripts string[] The text of the user's files.
---@field neap integer A digest of the library.
---@field device string
---@field stepping table<string, integer> Digests, by node.
---@field sizes table<string, number> The sum of the magnitudes in each of the script's nodes.
---@field when integer
---@field picture integer Of the one that is animated.

-- Options whose defaults have changed since format 1.
local NEW_DEFAULTS = { cfl = true, collision = true, flux = true, lattice = true, smagorinsky = true }
local START = "the start values of "
-- Two devices' set-ups may differ by this share of a value, or of the largest field.
local ROUNDING = { f64 = 1e-8, f32 = 1e-4, f16 = 1e-2 }

---@param run neap.Context
---@return neap.Command.Given
function identity.command(run)
  local options = {}
  for name, option in pairs(run.options) do
    options[name] = option.value
  end
  return { model = run.name, options = options, precision = run.settings.precision, init = run.settings.init }
end

---@param value any
---@return number
local function magnitude(value)
  local total = math.type(value) == "float" and check.is_finite(value) and math.abs(value) or 0.0
  for _, item in next, type(value) == "table" and value or {} do
    total = total + magnitude(item)
  end
  return total
end

---@param value any
---@return integer
local function digest(value) return native.hash(serial.encode(value)) end

---Adds what the descriptions of nodes leave out: fields' values, and the code of the library's methods.
---@param self neap.Identity
---@param reach neap.Reach
local function add_contents(self, reach)
  for _, node in ipairs(reach.list) do
    local size = node.is_users
        and (node.description and magnitude(node.description) or select(2, native.hash_flat(node.value)))
      or nil
    local folder = node.kind == "function" and node.description.file:match "^lua/neap/%a+/.*/"
    if folder then self.stepping[folder] = self.stepping[folder] or Library.digest(folder) end
    if node.kind == "field" then
      local field, digests = node.value, {}
      field:before_read()
      for n, handle in ipairs(reach.run.runtime:holds(field.handles[1]) and field.handles or {}) do
        local bits, mean = native.fingerprint(reach.run.runtime, handle, node.is_users)
        digests[n], size = bits, size and size + mean
      end
      self.stepping[START .. node.name] = digest(digests)
    end
    self.sizes[node.name] = size ~= 0 and size or nil
  end
end

---@param run neap.Context
---@param model neap.Model Newly built.
---@param when? function The stopping rule in use.
---@param picture any What the animation shows.
---@return neap.Identity
---@return neap.Reach
function identity.take(run, model, when, picture)
  local self, reach = identity.command(run), Reach.new(run, Library.new())
  ---@cast self neap.Identity
  self.scripts, self.neap, self.given, self.sizes = run.scripts, Library.digest "lua/", {}, {}
  self.device = run.settings.backend .. " " .. run.runtime:describe().device
  for name in pairs(run.given) do
    self.given[name] = true
  end
  self.stepping = reach:extend {
    state = model.state,
    dt = model.dt,
    fixed_step = model.fixed_step or false,
    step = model.step,
    series = model.series or false,
    series_every = model.series_every or false,
    ["methods of strings"] = string,
    ["default input"] = io.input(),
    ["random seed"] = readings.random_state(),
  }
  -- A rule that only looks on may be changed.
  local limits = {}
  for n, limit in ipairs(model.limits) do
    limits[n] = limit.value
  end
  local watchers, acting = { ["stopping rule"] = when, limits = limits }, {}
  for name, watcher in pairs(watchers) do
    acting[name] = has_effects(watcher, reach) and watcher or nil
  end
  check.merge(self.stepping, reach:extend(acting))
  add_contents(self, reach)
  self.when = digest(reach:extend { ["stopping rule"] = when })
  reach:extend { limits = limits }
  self.picture = digest(Reach.new(run, reach.library):extend { picture = picture })
  return self, reach
end

---@param name string
---@param before any
---@param now any
---@return string?
local function compare(name, before, now)
  local function show(value) return value == nil and "none" or check.show(value) end
  return before ~= now and ("%s was %s, and is now %s"):format(name, show(before), show(now)) or nil
end

---How two commands differ.
---@param now neap.Command.Given|neap.Identity
---@param earlier table
---@param only_given? boolean Defaults may have changed.
---@return string?
function identity.other_command(now, earlier, only_given)
  local found = compare("the model", earlier.model, now.model)
    or compare("the precision", earlier.precision, now.precision)
    or compare("--init", earlier.init, now.init)
  for _, options in ipairs { now.options, earlier.options } do
    for name in pairs(options) do
      -- Format 1 does not say which of its options were given.
      local was_given = (earlier.given or earlier.options)[name] ~= nil and (earlier.given or not NEW_DEFAULTS[name])
      local counts = not only_given or now.given[name] or was_given
      found = found or counts and compare("the option " .. name, earlier.options[name], now.options[name]) or nil
    end
  end
  return found
end

---@param texts string[]
---@return string
local function code_of(texts)
  local digests = {}
  for n, text in ipairs(texts) do
    local chunk = load(text:gsub("^\239\187\191", ""):gsub("^#[^\n]*", ""), "=script", "t")
    digests[n] = chunk and bytecode.read(string.dump(chunk, true)).digest or native.hash(text)
  end
  return table.concat(digests, " ")
end

---How the command or the scripts differ, apart from comments and layout.
---@param now neap.Identity
---@param earlier table
---@return string?
function identity.other_program(now, earlier)
  return identity.other_command(now, earlier, true)
    or code_of(now.scripts) ~= code_of(earlier.scripts) and "the model's script has changed"
    or nil
end

---The first thing that the stepping reaches and that is not as it was.
---@param now neap.Identity
---@param earlier neap.Identity
---@param reach neap.Reach
---@return string?
function identity.other_stepping(now, earlier, reach)
  for _, node in ipairs(reach.list) do
    for _, start in ipairs { "", START } do
      local name = start .. node.name
      if now.stepping[name] ~= earlier.stepping[name] and earlier.stepping[name] then
        if start == START then return ("%s'%s'"):format(START, node.value.name) end
        local place = node.kind == "function" and errors.definition(node.value)
        return place and "the function at " .. errors.place_text(place) or node.name
      end
    end
  end
  for _, digests in ipairs { now.stepping, earlier.stepping } do
    for name in pairs(digests) do
      if now.stepping[name] ~= earlier.stepping[name] then return name end
    end
  end
end

---Whether the script's own values start as they did, but for another device's rounding.
---@param now neap.Identity
---@param earlier neap.Identity
---@param reach neap.Reach
---@return boolean
function identity.is_within_rounding(now, earlier, reach)
  local largest, share = 0, ROUNDING[now.precision]
  for _, node in ipairs(reach.list) do
    if node.kind == "field" then
      largest = math.max(largest, now.sizes[node.name] or 0)
      share = math.max(share, ROUNDING[node.value.precision] or 0)
    end
  end
  for _, node in ipairs(reach.list) do
    local size, before = now.sizes[node.name] or 0, earlier.sizes[node.name] or 0
    if math.abs(size - before) > share * (size + share * largest) then return false end
  end
  return true
end

return identity
