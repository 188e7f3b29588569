-- A kernel bakes in the Lua values that it reads. The tracing hook reports each read of a captured table here, so that
-- a later change can be noticed at a cost that follows what was read, and not what could have been.
local errors = require "neap.errors"
local native = require "neap.native"

---What has been read of one table.
---@class neap.Reads
---@field live table
---@field name string
---@field values table By key.
---@field absent table<any, boolean> The keys that held nothing.
---@field length? integer
---@field size? integer Its number of keys, once it has been read whole.

---@class neap.Captures
---@field upvalues { fn: function, index: integer, name: string, value: any }[]
---@field tables neap.Reads[]
---@field reads table<table, neap.Reads>
---@field watched table<any, string> The names of the captured values whose uses the hook reports.
---@field addresses table<lightuserdata, boolean> Of the same values, for the hook.
---@field seen table<any, boolean>
local Captures = { __neap = true }
Captures.__index = Captures

local getupvalue = debug.getupvalue
local DEEPEST_FUNCTIONS = 8

---@param list any[]
---@return table<any, boolean>
local function set_of(list)
  local set = {}
  for _, item in ipairs(list) do
    set[item] = true
  end
  return set
end

local IS_PLAIN = set_of { "nil", "boolean", "number", "string" }
local STANDARD = set_of { coroutine, debug, io, os, package, string, table, utf8, math }
local READS_NOTHING = set_of { type, getmetatable, rawequal, select, ipairs, pcall, xpcall, table.pack }
local ADVANCES = set_of { coroutine.resume, io.stdin.read, io.stdin.lines }
local IPAIRS_STEP = ipairs {}

---Of a library's object, only what a script reads itself is watched.
---@param value any
---@return boolean
local function is_object(value)
  local class = type(value) == "table" and getmetatable(value)
  return type(class) == "table" and rawget(class, "__neap") ~= nil
end

---@param fn? function
---@return neap.Captures
function Captures.new(fn)
  local self =
    setmetatable({ upvalues = {}, tables = {}, reads = {}, watched = {}, addresses = {}, seen = {} }, Captures)
  self:watch(fn)
  return self
end

---@param value any
---@param name string
function Captures:report_uses(value, name)
  self.watched[value], self.addresses[native.address(value)] = name, true
end

---@param fn function
---@param name string
function Captures:watch_function(fn, name)
  local about = debug.getinfo(fn, "Su")
  if about.what == "C" then
    -- Such as the iterators of io.lines, string.gmatch and coroutine.wrap.
    if about.nups > 0 and not native.unframed(fn) then self:report_uses(fn, name) end
    return
  end
  -- The library's functions depend on their arguments alone.
  for index = 1, errors.is_library(about.source) and 0 or about.nups do
    local upvalue_name, upvalue = getupvalue(fn, index)
    table.insert(self.upvalues, { fn = fn, index = index, name = upvalue_name, value = upvalue })
    self:watch(upvalue, upvalue_name)
  end
end

---@param value any Something that the function can reach.
---@param name? string
function Captures:watch(value, name)
  local kind = type(value)
  if IS_PLAIN[kind] or self.seen[value] or STANDARD[value] then return end
  self.seen[value], name = true, name or "value"
  if kind == "function" then return self:watch_function(value, name) end
  self:report_uses(value, name)
  local class = kind == "table" and not is_object(value) and getmetatable(value)
  -- Lua finds metamethods where the hook cannot see.
  for event in next, type(class) == "table" and not rawget(class, "__symbolic") and class or {} do
    if type(event) == "string" and event:sub(1, 2) == "__" then self:read(class --[[@as table]], event, name) end
  end
end

---@param live table
---@param name? string If it is not watched.
---@return neap.Reads
function Captures:reads_of(live, name)
  if not self.reads[live] then
    self.reads[live] = { live = live, name = self.watched[live] or name or "value", values = {}, absent = {} }
    table.insert(self.tables, self.reads[live])
  end
  return self.reads[live]
end

---@param live table
---@return table? # Where its missing keys are looked up, if that is watched.
function Captures:parent_of(live)
  local class = getmetatable(live)
  local parent = type(class) == "table" and rawget(class, "__index")
  return type(parent) == "table" and self.watched[parent] and parent or nil
end

---@param live table
---@param key any
---@param name? string
function Captures:read(live, key, name)
  local value = rawget(live, key)
  if key == nil or key ~= key or is_object(live) and (value == nil or type(value) == "function") then return end
  local reads = self:reads_of(live, name)
  local is_new = reads.values[key] == nil and not reads.absent[key] and not reads.size
  if is_new then
    reads.values[key], reads.absent[key] = value, value == nil or nil
  end
  local parent = value == nil and is_new and self:parent_of(live)
  if parent then self:read(parent, key) end
  if not IS_PLAIN[type(value)] and not self.seen[value] then self:watch(value, reads.name .. "." .. tostring(key)) end
end

---@param live table
function Captures:measure(live)
  local reads = self:reads_of(live)
  reads.length = reads.length or rawlen(live)
end

---@param live table
function Captures:read_whole(live)
  local reads, size = self:reads_of(live), 0
  if reads.size then return end
  for key in next, live do
    self:read(live, key)
    size = size + 1
  end
  reads.size = size
  local parent = self:parent_of(live)
  if parent then self:read_whole(parent) end
end

---A call of a C function that is watched, or that is given something that is.
---@param fn function
function Captures:call(fn, ...)
  local first, key, last = ...
  local source = self.watched[fn] or ADVANCES[fn] and self.watched[first]
  if source then Captures.refuse_unrepeatable(("'%s'"):format((source:gsub("^_ENV%.", "")))) end
  if READS_NOTHING[fn] then return end
  if type(first) == "table" and self.watched[first] then
    if fn == rawget then return self:read(first, key) end
    if fn == IPAIRS_STEP then return self:read(first, key + 1) end
    if fn == table.unpack and math.type(key) == "integer" and math.type(last) == "integer" then
      for n = key, last do
        self:read(first, n)
      end
      return
    end
  end
  for _, argument in next, { ... } do
    if type(argument) == "table" and self.watched[argument] and not is_object(argument) then
      self:read_whole(argument)
    end
  end
end

---@param what string Gives another value each time that it is used.
function Captures.refuse_unrepeatable(what)
  errors.refuse(
    "%s would give every cell the same value, as a function of the cell runs once for them all. For a random number "
      .. "in each cell, use c:random(); for data, a list of values; for one constant, take it before the function",
    what
  )
end

---@param now any
---@param before any
---@return boolean
local function differs(now, before) return not rawequal(now, before) and (now == now or before == before) end

---@param reads neap.Reads
---@return string?
local function change_in(reads)
  local live, size = reads.live, 0
  for key, before in next, reads.values do
    if differs(rawget(live, key), before) then return reads.name .. "." .. tostring(key) end
  end
  for key in next, reads.absent do
    if rawget(live, key) ~= nil then return reads.name .. "." .. tostring(key) end
  end
  if reads.length and reads.length ~= rawlen(live) then return reads.name end
  if not reads.size then return nil end
  for _ in next, live do
    size = size + 1
  end
  return size ~= reads.size and reads.name or nil
end

---The names of what has changed since it was first read, or nil.
---@return string?
function Captures:changed()
  local names
  for _, entry in ipairs(self.upvalues) do
    local _, now = getupvalue(entry.fn, entry.index)
    if differs(now, entry.value) then names = (names and names .. ", " or "") .. entry.name end
  end
  for _, reads in ipairs(self.tables) do
    local name = change_in(reads)
    if name then names = (names and names .. ", " or "") .. name:gsub("^_ENV%.", "") end
  end
  return names
end

---Whether it read a place in a list that an earlier run of the function did not.
---@param earlier neap.Captures
---@return boolean
function Captures:reads_beyond(earlier)
  for _, reads in ipairs(self.tables) do
    local before = earlier.reads[reads.live]
    for key in next, before and not before.size and reads.values or {} do
      if type(key) == "number" and before.values[key] == nil and not before.absent[key] then return true end
    end
  end
  return false
end

---Takes the present values as those that were read.
function Captures:accept()
  for _, entry in ipairs(self.upvalues) do
    entry.value = select(2, getupvalue(entry.fn, entry.index))
  end
  for _, reads in ipairs(self.tables) do
    local live, key_sets, was_whole = reads.live, { reads.values, reads.absent }, reads.size
    reads.values, reads.absent, reads.size, reads.length = {}, {}, nil, reads.length and rawlen(live)
    for _, keys in ipairs(key_sets) do
      for key in next, keys do
        self:read(live, key)
      end
    end
    if was_whole then self:read_whole(live) end
  end
end

---Puts back all that has changed since it was first read.
function Captures:undo()
  for n = #self.upvalues, 1, -1 do
    debug.setupvalue(self.upvalues[n].fn, self.upvalues[n].index, self.upvalues[n].value)
  end
  for _, reads in ipairs(self.tables) do
    for key in next, reads.size and reads.live or reads.absent do
      rawset(reads.live, key, nil)
    end
    for n = rawlen(reads.live), (reads.length or math.maxinteger - 1) + 1, -1 do
      rawset(reads.live, n, nil)
    end
    for key, value in next, reads.values do
      rawset(reads.live, key, value)
    end
  end
end

---Whether two functions are closures of one piece of text, over equal values. One that is written inside `step` is new
---in each step, though its kernel is not.
---@param a any
---@param b any
---@param depth? integer
---@return boolean
function Captures.are_alike(a, b, depth)
  if not differs(a, b) then return true end
  if type(a) ~= "function" or type(b) ~= "function" or depth == DEEPEST_FUNCTIONS then return false end
  if native.prototype(a) ~= native.prototype(b) then return false end
  for index = 1, math.huge do
    local name, of_a = getupvalue(a, index)
    if not name then break end
    if not Captures.are_alike(of_a, select(2, getupvalue(b, index)), (depth or 0) + 1) then return false end
  end
  return true
end

return Captures
