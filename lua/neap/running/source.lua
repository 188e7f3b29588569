-- Finds a script, shipped or a user's, and runs it.
local check = require "neap.check"
local context = require "neap.language.context"
local errors = require "neap.errors"
local native = require "neap.native"

local source = {}

---@class neap.Source
---@field name string
---@field path? string Of a user's script.
---@field build fun(): any Runs the script and returns what it returns.

---The names of the scripts that ship in a folder, such as "models".
---@param folder string
---@return string[]
function source.shipped(folder)
  local names = {}
  for path in pairs(native.files) do
    names[#names + 1] = path:match("^" .. folder .. "/([^/]+)%.lua$")
  end
  return names
end

---Keeps a script's text with the run, so that a checkpoint can tell when it changes.
---@param path string
local function remember(path)
  local run = context.active()
  local file <close> = io.open(path, "rb")
  if run and file and not run.is_built then table.insert(run.scripts, file:read "a") end
  context.note_input(path)
end

---Lets a script require the modules beside it. They are loaded afresh for each run, as they may read its options.
---@param chunk function
---@param folder string
---@return any
local function run_beside(chunk, folder)
  local loaded, run = {}, context.active() or { modules = {} }
  run.folder = run.folder or folder
  local function searcher(name)
    local stem = folder .. name:gsub("%.", "/")
    local path = native.path_kind(stem .. ".lua") and stem .. ".lua" or stem .. "/init.lua"
    if not native.path_kind(path) then return ("no file '%s.lua'"):format(stem) end
    loaded[#loaded + 1] = name
    remember(path)
    return source.load(path), path
  end
  table.insert(package.searchers, 3, searcher)
  local _ <close> = setmetatable({}, {
    __close = function()
      table.remove(package.searchers, check.find(package.searchers, searcher))
      for _, name in ipairs(loaded) do
        run.modules[name], package.loaded[name] = package.loaded[name], nil
      end
    end,
  })
  return chunk()
end

---Lets a model's steps require modules as its script does. The run keeps them, so that checkpoints can.
function source.install()
  local plain = require
  local function require_for_run(name)
    local run = context.active()
    if not (run and run.is_built) or package.loaded[name] or tostring(name):find "^neap%." then return plain(name) end
    if run.modules[name] == nil then
      local module, path = run_beside(function() return plain(name) end, run.folder or "")
      run.modules[name], package.loaded[name] = module, nil
      context.note_input(path)
    end
    return run.modules[name]
  end
  rawset(_G, "require", native.framed(require_for_run))
end

---@param path string
---@return function
function source.load(path)
  local chunk, problem = loadfile(path, "t")
  if not chunk then
    local is_foreign = tonumber(tostring(problem):match "'<\\(%d+)>'$" or 0) > 127
    local hint = "; that is not ASCII, so retype any no-break space, dash or curly quote there, and save as UTF-8"
    errors.refuse_at(nil, "%s%s", problem, is_foreign and hint or "")
  end
  return chunk --[[@as function]]
end

---A path from the working folder or, if nothing is there, from the folder of the script that names it.
---@param path string
---@return string
function source.beside_caller(path)
  local beside = ((errors.caller() or { file = "" }).file:match "^.*/" or "") .. path
  local found = not native.path_kind(path) and native.path_kind(beside) and beside or path
  context.note_input(found)
  return found
end

---A part that a user can replace: a built-in one by name, or what a Lua file returns, or the thing itself.
---@param wanted any
---@param built_in table<string, any>
---@param what string
---@return any
function source.plugin(wanted, built_in, what)
  if type(wanted) ~= "string" then return wanted end
  local run = context.active() or {}
  run.has_bad_option = true
  local script = wanted:find "%.lua$" and source.find(wanted, "", what)
  local found = script or built_in[check.choice(wanted, check.names(built_in), what)]
  run.has_bad_option = false
  return script and script.build() or not script and found or nil
end

---@param wanted any A shipped script's name, a path, or a function.
---@param folder string Where the shipped ones are.
---@param what string
---@return neap.Source
function source.find(wanted, folder, what)
  if type(wanted) == "function" then return { name = what, build = wanted } end
  if type(wanted) == "table" and rawget(wanted, "build") then return wanted end
  check.that(type(wanted) == "string", "a " .. what, "a name, a path or a function", wanted)
  local shipped = ("%s/%s.lua"):format(folder, wanted)
  if native.files[shipped] then
    if not errors.caller() and native.path_kind(wanted .. ".lua") then
      errors.note("'%s' is the %s that ships with Neap; for your own file, write %s.lua", wanted, what, wanted)
    end
    return { name = wanted, build = assert(load(native.files[shipped], "@" .. shipped, "t")) }
  end

  local path = source.beside_caller(wanted)
  if native.path_kind(path) ~= "file" then path = source.beside_caller(wanted .. ".lua") end
  if native.path_kind(path) ~= "file" then
    if wanted:find "[/.]" then errors.refuse("there is no file %s", check.show(wanted)) end
    errors.refuse("%s", check.unknown(what, wanted, source.shipped(folder)))
  end
  local chunk = source.load(path)
  local name = path:match "[^/]*$":gsub("%.lua$", "")
  local function build()
    remember(path)
    return run_beside(chunk, path:match "^.*/" or "")
  end
  return { name = name, path = path, build = build }
end

return source
