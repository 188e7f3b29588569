-- Everything that some functions can reach, as named nodes: closures, their locals, tables, fields and parameters.
-- A node's description is plain data, in which { NAME } stands for another node and {} for nil.
local bytecode = require "neap.running.checkpoint.bytecode"
local kinds = require "neap.running.checkpoint.kinds"
local native = require "neap.native"
local serial = require "neap.running.serial"

---@class neap.Node
---@field name string
---@field kind string A key of `kinds`.
---@field value any For a local, a function that has it; for an entry, the table.
---@field key? any A local's index, or an entry's key.
---@field is_users boolean Found from a script's code, and not only from the library's.
---@field is_open? boolean All of a table is reached. Otherwise only its `entries` are.
---@field entries? table<string, neap.Node>
---@field is_new? boolean Made while stepping.
---@field description? table
---@field digest? integer Of the description.

---@class neap.Reach
---@field run neap.Context
---@field library neap.Library
---@field list neap.Node[] In the order of finding.
---@field nodes table<any, neap.Node> By value; for a local, by its id.
---@field counts table<string, integer>
---@field waiting neap.Node[][] The script's first, so that its names do not depend on the library.
---@field prototypes table<string, neap.Prototype>
---@field is_later? boolean This walk follows the one that named the nodes.
---@field doubt? string What a checkpoint could not bring back.
local Reach = {}
Reach.__index = Reach

local LONGEST_NAME = 160
local PLAIN = { number = true, string = true, boolean = true }

---@param run neap.Context
---@param library neap.Library
---@return neap.Reach
function Reach.new(run, library)
  return setmetatable(
    { run = run, library = library, list = {}, nodes = {}, counts = {}, waiting = { {}, {}, {} }, prototypes = {} },
    Reach
  )
end

---@param fn function
---@return neap.Prototype
function Reach:prototype(fn)
  local dump = string.dump(fn, true)
  self.prototypes[dump] = self.prototypes[dump] or bytecode.read(dump)
  return self.prototypes[dump]
end

---@param node neap.Node
---@param is_last? boolean After all else.
function Reach:queue(node, is_last) table.insert(self.waiting[is_last and 3 or node.is_users and 1 or 2], node) end

---@param node table
---@param name string
---@return neap.Node
function Reach:add(node, name)
  name = (self.is_later and "new " or "") .. (#name <= LONGEST_NAME and name or "object")
  self.counts[name] = (self.counts[name] or 0) + 1
  node.name, node.is_new = self.counts[name] > 1 and ("%s (%d)"):format(name, self.counts[name]) or name, self.is_later
  table.insert(self.list, node)
  self:queue(node)
  return node
end

---How a description holds a value. An object that is met for the first time gets this name.
---@param value any
---@param name string
---@param is_users boolean
---@param only_entries? boolean
---@return any
function Reach:refer(value, name, is_users, only_entries)
  if PLAIN[type(value)] then return value end
  if value == nil or kinds.is_stale(value) then return {} end
  if rawequal(value, self.run) then return { "the run" } end
  if self.library.names[value] then return { library = self.library.names[value] } end
  local node = self.nodes[value]
  if not node then
    local kind, is_scripts = kinds.of(value, self.library)
    if is_scripts == nil then is_scripts = is_users end
    node = self:add({ kind = kind, value = value, is_users = is_scripts }, value == _G and "_G" or name)
    self.nodes[value] = node
  end
  local opens = node.is_new or not self.is_later and not (only_entries and kinds.has_plain_keys(value))
  if opens and not node.is_open then
    node.is_open = true
    if node.digest then self:queue(node) end
  end
  return { node.name }
end

---Adds a function's upvalue, and as much of its value as the function uses.
---@param fn function
---@param index integer
---@param use neap.UpvalueUse
---@param owner neap.Node
---@return string name
function Reach:add_local(fn, index, use, owner)
  local variable, value = debug.getupvalue(fn, index)
  local id, file = debug.upvalueid(fn, index), kinds.file_of(fn)
  self.nodes[id] = self.nodes[id]
    or self:add({ kind = "local", value = fn, key = index, is_users = owner.is_users }, file .. ": local " .. variable)
  -- The library leaves globals alone. A script that loads code may reach any of them.
  local is_ignored = value == _G and not owner.is_users
  local may_load = value == _G and (use.keys.load ~= nil or use.keys.dofile ~= nil or use.keys.loadfile ~= nil)
  self:refer(value, file .. ": " .. variable, owner.is_users, is_ignored or not (use.is_whole or may_load))
  if value == _G and not is_ignored and use.keys.require ~= nil then self:refer(self.run.modules, "modules", true) end
  local holder = type(value) == "table" and self.nodes[value]
  if holder and not (holder.is_open or is_ignored or self.is_later) then
    holder.entries = holder.entries or {}
    for key in pairs(use.keys) do
      holder.entries[key] = holder.entries[key]
        or self:add({ kind = "entry", value = value, key = key, is_users = owner.is_users }, holder.name .. "." .. key)
    end
  end
  return self.nodes[id].name
end

---@param node neap.Node
---@param what string
function Reach:cannot_keep(node, what)
  self.doubt = self.doubt or ("it cannot bring back %s (%s)"):format(what, (node.name:gsub("^new ", "")))
end

---A table of plain values needs no description until it changes.
---@param node neap.Node
---@return integer?
local function flat_digest(node)
  return node.kind == "table" and node.is_open and native.hash_flat(node.value) or nil
end

---Describes the nodes that wait, and those that they lead to.
---@return neap.Node[] described
function Reach:explore()
  local taken, described = { 0, 0, 0 }, {}
  while true do
    local turn = 1
    while turn <= 3 and taken[turn] == #self.waiting[turn] do
      turn = turn + 1
    end
    if turn > 3 then break end
    taken[turn] = taken[turn] + 1
    local node = self.waiting[turn][taken[turn]]
    node.digest, node.description = flat_digest(node), nil
    if not node.digest or node.is_new then
      node.description = kinds.describe[node.kind](node, self, turn == 3)
      node.digest = node.description and native.hash(serial.encode(node.description))
    end
    described[#described + 1] = node.digest and node
  end
  self.waiting = { {}, {}, {} }
  return described
end

---Takes in all that these values reach.
---@param roots table<string, any>
---@return table<string, integer> digests Of what that has added, by name.
function Reach:extend(roots)
  local digests = {}
  for name, value in pairs(roots) do
    digests["the model's " .. name] = native.hash(serial.encode(self:refer(value, name, true)))
  end
  for _, node in ipairs(self:explore()) do
    digests[node.name] = node.digest
  end
  return digests
end

---What is different now: the nodes that have changed, and the new ones that they hold.
---@return table<string, { kind: string, was?: integer, description: table }> changes
---@return neap.Node[] new
---@return string? doubt
function Reach:changes()
  self.library:scan()
  local later, changes = Reach.new(self.run, self.library), {}
  later.is_later, later.prototypes, later.doubt = true, self.prototypes, self.doubt
  setmetatable(later.nodes, { __index = self.nodes })
  for _, node in ipairs(self.list) do
    local may_differ = kinds.can_change[node.kind] and flat_digest(node) ~= node.digest
    local description = may_differ and kinds.describe[node.kind](node, later, true)
    if description and native.hash(serial.encode(description)) ~= node.digest then
      changes[node.name] = { kind = node.kind, was = node.digest, description = description }
    end
  end
  later:explore()
  for _, node in ipairs(later.list) do
    changes[node.name] = { kind = node.kind, description = node.description }
  end
  return changes, later.list, later.doubt
end

return Reach
