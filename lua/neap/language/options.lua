-- A model's options: declared with their defaults, and set from the command line or by neap.run.
local check = require "neap.check"
local context = require "neap.language.context"
local errors = require "neap.errors"

local options = {}

---@class neap.Option
---@field default any
---@field type "number"|"string"|"boolean"
---@field help? string
---@field choices? any[]
---@field or_file? boolean Text that is no number is a file's path.
---@field value any

local BOOLEANS =
  { ["true"] = true, yes = true, on = true, ["1"] = true, ["false"] = false, no = false, off = false, ["0"] = false }
local WANTED = { number = "a finite number", boolean = "true or false", string = "text" }

---@param name string
---@param spec any A default, or { default, help = ..., choices = ..., type = ... }.
---@return neap.Option
local function describe(name, spec)
  check.name(name, "option")
  if type(spec) ~= "table" then spec = { spec } end
  check.keys(spec, { 1, "help", "choices", "type", "or_file" }, ("the option '%s'"):format(name))
  local option = { default = spec[1], type = spec.type or type(spec[1]), help = spec.help, choices = spec.choices }
  option.or_file = spec.or_file
  check.that(WANTED[option.type], name, 'a number, a string or a boolean, or have a `type` such as "number"', spec[1])
  if option.choices then check.list(option.choices, "choices") end
  return option
end

---@param name string
---@param option neap.Option
---@param given any
---@return any
local function convert(name, option, given)
  if option.or_file and type(given) == "string" and not tonumber(given) then return given end
  local value = given
  if type(given) == "string" and option.type == "number" then value = tonumber(given) end
  if type(given) == "string" and option.type == "boolean" then value = BOOLEANS[given:lower()] end
  if type(value) ~= option.type or option.type == "number" and not check.is_finite(value) then
    errors.refuse_at(nil, "the option %s must be %s, not %s", name, WANTED[option.type], check.show(given))
  end
  if option.choices and not check.find(option.choices, value) then
    errors.refuse_at(nil, "%s", check.unknown(name, value, option.choices))
  end
  return value
end

---Gives an option a model's default. Where text names a plug-in, the default may be the plug-in itself.
---@param name string
---@param option neap.Option
---@param default any
---@return any plugin
local function set_default(name, option, default)
  if option.choices then check.choice(default, option.choices, name) end
  if option.type == "string" and (type(default) == "function" or type(default) == "table") then
    option.default = nil
    return default
  end
  local fits = type(default) == option.type and (option.type ~= "number" or check.is_finite(default))
  check.that(fits, name, WANTED[option.type], default)
  option.default = default
end

---@param specs table<string, any>
---@param defaults? table<string, any> Replace those of `specs`.
---@param what? string Names `defaults` in messages.
---@return table<string, any>
function options.declare(specs, defaults, what)
  check.that(type(specs) == "table", "neap.options' argument", "a table", specs)
  check.keys(defaults or {}, check.names(specs), what or "the defaults")
  local run, values = context.current(), {}
  for name, spec in pairs(specs) do
    local option = describe(name, spec)
    local plugin = defaults and defaults[name] ~= nil and set_default(name, option, defaults[name])
    option.value = option.default
    run.has_bad_option = true
    if run.given[name] ~= nil then option.value = convert(name, option, run.given[name]) end
    run.has_bad_option = false
    run.options[name], values[name] = option, option.value
    if plugin and option.value == nil then values[name] = plugin end
  end
  local names = check.names(specs)
  return setmetatable(values, {
    __index = function(_, name)
      if not check.find(names, name) then errors.refuse("%s", check.unknown("option", name, names)) end
    end,
  })
end

---Refuses options that were given but never declared.
---@param run neap.Context
function options.check_all_known(run)
  for name in pairs(run.given) do
    if not run.options[name] then
      errors.refuse("%s: %s", run.name, check.unknown("option", name, check.names(run.options)))
    end
  end
end

return options
