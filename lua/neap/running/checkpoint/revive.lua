-- Gives a newly built model the changes that a checkpoint describes, and makes again what was made while stepping.
-- Tables are refilled in place, so whatever else holds them sees the values too.
local boundary = require "neap.language.boundary"
local bytecode = require "neap.running.checkpoint.bytecode"
local check = require "neap.check"
local errors = require "neap.errors"
local fields = require "neap.language.field"
local grids = require "neap.language.grid"
local kernel = require "neap.language.kernel"
local kinds = require "neap.running.checkpoint.kinds"
local native = require "neap.native"
local parameters = require "neap.language.parameter"

---@class neap.Revival
---@field reach neap.Reach
---@field changes table
---@field nodes table<string, neap.Node>
---@field unfilled string[]
---@field shells table<string, { shell: table, parts: table }[]> By kind.
local Revival = {}
Revival.__index = Revival

-- These are made last, from their parts.
local SHELLS = { grid = true, field = true, call = true }

---The code comes from this program and the script, and never from the checkpoint.
---@param description table
---@return function?
function Revival:new_function(description)
  local file = description.file
  if errors.is_library("@" .. file) and native.files[file] then
    return bytecode.instantiate(assert(load(native.files[file], "@" .. file, "t")), description.code)
  end
  for path in pairs(self.reach.run.inputs) do
    local chunk = path:match "[^/]*$" == file and loadfile(path, "t")
    local found = chunk and bytecode.instantiate(chunk, description.code)
    if found then return found end
  end
  for _, node in ipairs(self.reach.list) do
    local found = node.kind == "function"
      and node.description.file == file
      and bytecode.instantiate(node.value, description.code)
    if found then return found end
  end
end

---@param value? any
---@return function
local function new_local(value)
  return function() return value end
end

---@param name string
---@return neap.Node
function Revival:node(name)
  if self.nodes[name] then return self.nodes[name] end
  local change = self.changes[name]
  local kind, description = change and not change.was and change.kind or "", change and change.description
  local value = kind == "function" and self:new_function(description)
    or kind == "framed" and native.framed(print)
    or kind == "local" and new_local()
    or kind == "parameter" and parameters.new(self.reach.run, description.name, 0)
    or (kind == "table" or SHELLS[kind]) and {}
  if not value then errors.refuse("it holds %s, which the model lacks now", name) end
  self.nodes[name] = { name = name, kind = kind, value = value, key = 1, is_new = true, is_users = true }
  table.insert(self.unfilled, name)
  return self.nodes[name]
end

---@param saved any
---@return any
function Revival:value(saved)
  if type(saved) ~= "table" then return saved end
  if saved.library then
    return self.reach.library:find(saved.library) or errors.refuse("it holds %s, which Neap lacks now", saved.library)
  end
  return saved[1] and self:node(saved[1]).value
end

---@param target table
---@param description table
---@return table
function Revival:put(target, description)
  for n, item in ipairs(description.list) do
    rawset(target, n, self:value(item))
  end
  for n, key in ipairs(description.keys) do
    rawset(target, self:value(key), self:value(description.values[n]))
  end
  return debug.setmetatable(target, self:value(description.class))
end

---@type table<string, fun(revival: neap.Revival, node: neap.Node, description: table)>
local fill = {}

function fill.table(revival, node, description)
  -- The table may be that of the globals, so it is never left empty.
  local contents = debug.setmetatable(revival:put({}, description), nil)
  for key in next, node.value do
    if kinds.is_kept(node, key) then rawset(node.value, key, rawget(contents, key)) end
  end
  revival:put(node.value, description)
end

function fill.entry(revival, node, description) rawset(node.value, node.key, revival:value(description[1])) end

fill["local"] = function(revival, node, description)
  debug.setupvalue(node.value, node.key, revival:value(description[1]))
end

fill["function"] = function(revival, node, description)
  for index, name in ipairs(description.locals) do
    local held = revival:node(name)
    debug.upvaluejoin(node.value, index, held.value, held.key)
  end
end

function fill.framed(revival, node, description)
  for index, held in ipairs(description) do
    debug.setupvalue(node.value, index, revival:value(held))
  end
end

function fill.parameter(revival, node, description)
  revival.reach.run.runtime:set(node.value.handle, description.value)
end

function fill.file(_, node, description)
  if description.is_closed then node.value:close() end
  if description.position then node.value:seek("set", description.position) end
end

for kind in pairs(SHELLS) do
  fill[kind] = function(revival, node, description)
    table.insert(revival.shells[kind], { shell = node.value, parts = revival:put({}, description) })
  end
end

---Other objects hold the shell already.
---@param shell table
---@param object table
local function become(shell, object) setmetatable(check.merge(shell, object), getmetatable(object)) end

function Revival:make_shells()
  local shells = self.shells
  table.sort(shells.grid, function(a, b) return a.parts.id < b.parts.id end)
  for _, grid in ipairs(shells.grid) do
    local parts, halved = grid.parts, {}
    for axis, ratio in ipairs(parts.ratio) do
      halved[axis] = ratio == 2
    end
    local spec = { cells = parts.cells, size = parts.size, origin = parts.origin, periodic = parts.periodic }
    become(grid.shell, parts.finer and parts.finer:coarsen(halved) or grids.new(spec))
  end
  for _, field in ipairs(shells.field) do
    become(field.shell, fields.new(field.parts.name, field.parts, field.parts.vocabulary, field.parts.scope))
  end
  for _, field in ipairs(shells.field) do
    boundary.attach(field.shell, field.parts.sides)
  end
  for _, call in ipairs(shells.call) do
    become(call.shell, (kernel.bind(table.unpack(call.parts))))
  end
end

---@param reach neap.Reach Of the model as it was built.
---@param changes table From Reach:changes.
---@param is_wanted fun(node: neap.Node, was: integer): boolean
---@return table<string, neap.Node> nodes All of them, old and new.
return function(reach, changes, is_wanted)
  local self = setmetatable({ reach = reach, changes = changes, unfilled = {} }, Revival)
  self.shells = { grid = {}, field = {}, call = {} }
  self.nodes = { ["the run"] = { name = "the run", kind = "run", value = reach.run, is_users = false } }
  for _, node in ipairs(reach.list) do
    local change = changes[node.name]
    self.nodes[node.name] = node
    local is_changed = change and change.kind == node.kind
    if is_changed and is_wanted(node, change.was) then table.insert(self.unfilled, node.name) end
  end
  for _, name in ipairs(self.unfilled) do
    fill[changes[name].kind](self, self.nodes[name], changes[name].description)
  end
  self:make_shells()
  return self.nodes
end
