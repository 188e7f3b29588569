-- What a Lua function does, read from string.dump: a digest that ignores its lines, and how it uses its upvalues.
-- The layout is that of Lua 5.4's ldump.c and lopcodes.h.
local native = require "neap.native"

local bytecode = {}

---@class neap.UpvalueUse
---@field is_whole? boolean The value itself is taken, and not only some keys of it.
---@field is_assigned? boolean
---@field is_filled? boolean It is a table that is assigned to, by a computed key.
---@field keys table<string, boolean> Those named as in `options.n`: true if assigned, false if only read.

---@class neap.Prototype
---@field digest integer
---@field uses neap.UpvalueUse[] By upvalue. This and the next two cover the functions that are nested in it.
---@field words table<string, boolean> Its string constants.
---@field writes_tables boolean It assigns to a table that is neither an upvalue nor just made.
---@field sources { is_local: boolean, index: integer }[] Where its parent finds each upvalue.
---@field nested neap.Prototype[]
---@field first integer Its bytes in the dump, after the name of its file.
---@field last integer

local HEADER_BYTES = 31
local GETUPVAL, SETUPVAL, GETTABUP, SETTABUP, SETTABLE, SETFIELD, NEWTABLE, EXTRAARG = 9, 10, 11, 15, 16, 18, 19, 82
local NUMBER_TAGS, STRING_TAGS = { [3] = true, [19] = true }, { [4] = true, [20] = true }

---@class neap.DumpReader
---@field bytes string
---@field at integer
local Reader = {}
Reader.__index = Reader

---@param count integer
---@return string
function Reader:take(count)
  self.at = self.at + count
  return self.bytes:sub(self.at - count, self.at - 1)
end

---@return integer
function Reader:size()
  local size = 0
  repeat
    local byte = self:take(1):byte()
    size = size << 7 | byte & 127
  until byte >= 128
  return size
end

---@return string
function Reader:text() return self:take(math.max(0, self:size() - 1)) end

---@return table<integer, string> strings By index, from 0.
function Reader:constants()
  local strings = {}
  for index = 0, self:size() - 1 do
    local tag = self:take(1):byte()
    if NUMBER_TAGS[tag] then self:take(8) end
    if STRING_TAGS[tag] then strings[index] = self:text() end
  end
  return strings
end

---@param count integer
function Reader:skip_sizes(count)
  for _ = 1, count do
    self:size()
  end
end

function Reader:skip_lines_and_names()
  self:take(self:size())
  self:skip_sizes(2 * self:size())
  for _ = 1, self:size() do
    self:text()
    self:skip_sizes(2)
  end
  for _ = 1, self:size() do
    self:text()
  end
end

---@param prototype neap.Prototype
---@param code string
---@param strings table<integer, string>
local function scan(prototype, code, strings)
  local uses, holds = prototype.uses, {} -- By register: the use of an upvalue, or a blank one for a new table.
  for at = 1, #code, 4 do
    local instruction = ("=I4"):unpack(code, at)
    local op, a, b = instruction & 127, instruction >> 7 & 255, instruction >> 16 & 255
    if op == GETUPVAL then
      uses[b + 1].is_whole = true
    elseif op == SETUPVAL then
      uses[b + 1].is_assigned = true
    elseif op == GETTABUP then
      local keys, key = uses[b + 1].keys, strings[instruction >> 24]
      keys[key] = keys[key] or false
    elseif op == SETTABUP then
      uses[a + 1].keys[strings[b]] = true
    end
    if op >= SETTABLE and op <= SETFIELD then
      prototype.writes_tables = prototype.writes_tables or not holds[a]
      if holds[a] then holds[a].is_filled = true end
    elseif op ~= EXTRAARG then
      holds[a] = op == NEWTABLE and {} or op == GETUPVAL and uses[b + 1] or nil
    end
  end
end

---@param parent neap.Prototype
---@param child neap.Prototype
local function absorb(parent, child)
  for n, source in ipairs(child.sources) do
    local use, inner = not source.is_local and parent.uses[source.index + 1], child.uses[n]
    parent.writes_tables = parent.writes_tables or not use and (inner.is_filled or next(inner.keys) ~= nil)
    if use then
      for _, flag in ipairs { "is_whole", "is_assigned", "is_filled" } do
        use[flag] = use[flag] or inner[flag]
      end
      for key, is_assigned in next, inner.keys do
        use.keys[key] = use.keys[key] or is_assigned
      end
    end
  end
  for word in next, child.words do
    parent.words[word] = true
  end
  parent.writes_tables = parent.writes_tables or child.writes_tables
end

---@return neap.Prototype
function Reader:prototype()
  self:text()
  local prototype = { first = self.at, uses = {}, sources = {}, words = {}, nested = {}, writes_tables = false }
  self:skip_sizes(2) -- Its first and last lines.
  local body = self.at
  self:take(3)
  local code, strings = self:take(4 * self:size()), self:constants()
  local parts = { self.bytes:sub(body, self.at - 1) }
  for n = 1, self:size() do
    local is_local, index = self:take(3):byte(1, 2)
    prototype.sources[n], prototype.uses[n] = { is_local = is_local == 1, index = index }, { keys = {} }
  end
  for _, word in next, strings do
    prototype.words[word] = true
  end
  scan(prototype, code, strings)
  for n = 1, self:size() do
    local child = self:prototype()
    prototype.nested[n], parts[#parts + 1] = child, tostring(child.digest)
    for _, source in ipairs(child.sources) do
      parts[#parts + 1] = tostring(source.is_local) .. source.index
    end
    absorb(prototype, child)
  end
  self:skip_lines_and_names()
  prototype.digest, prototype.last = native.hash(table.concat(parts, " ")), self.at - 1
  return prototype
end

---@param dump string
---@return neap.Prototype
function bytecode.read(dump) return setmetatable({ bytes = dump, at = HEADER_BYTES + 2 }, Reader):prototype() end

---@param prototype neap.Prototype
---@param digest integer
---@return neap.Prototype?
local function search(prototype, digest)
  if prototype.digest == digest then return prototype end
  for _, child in ipairs(prototype.nested) do
    local found = search(child, digest)
    if found then return found end
  end
end

---A new closure, with empty upvalues, of the function with this digest that is written inside another.
---@param outer function
---@param digest integer
---@return function?
function bytecode.instantiate(outer, digest)
  local dump, source = string.dump(outer), debug.getinfo(outer, "S").source
  local found = search(bytecode.read(dump), digest)
  if not found then return nil end
  local size = #source + 1
  local start = string.char(#found.uses, size >> 21, size >> 14 & 127, size >> 7 & 127, size & 127 | 128)
  return (load(dump:sub(1, HEADER_BYTES) .. start .. source .. dump:sub(found.first, found.last), source, "b"))
end

return bytecode
