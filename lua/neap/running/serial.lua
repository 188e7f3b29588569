-- Plain Lua values as bytes, with every bit. docs/formats.md gives the encoding.
local serial = {}

local FORMATS = { i = "<i8", d = "<d", s = "<s8" }
local DEEPEST = 100

---@param value any Numbers, strings, booleans, and tables of those with no cycles.
---@param parts string[]
---@param in_any_order? boolean
local function append(value, parts, in_any_order)
  local kind = math.type(value) or type(value)
  local tag = kind == "integer" and "i" or kind == "float" and "d" or kind == "string" and "s"
  if tag then
    parts[#parts + 1] = tag .. FORMATS[tag]:pack(value)
  elseif kind == "table" then
    parts[#parts + 1] = "{"
    local count, rest = 0, nil
    for n, item in ipairs(value) do
      count, parts[#parts + 1] = n, ("<c1i8"):pack("i", n)
      append(item, parts, in_any_order)
    end
    -- Only these need sorting.
    for key, item in next, value do
      if math.type(key) ~= "integer" or key < 1 or key > count then rest = rawset(rest or {}, key, item) end
    end
    for key, item in rest and not in_any_order and pairs(rest) or next, rest or {} do
      append(key, parts)
      append(item, parts, in_any_order)
    end
    parts[#parts + 1] = "}"
  else
    parts[#parts + 1] = value and "t" or "f"
  end
end

---@param value any
---@param in_any_order? boolean Quicker, but equal values may give other bytes.
---@return string
function serial.encode(value, in_any_order)
  local parts = {}
  append(value, parts, in_any_order)
  return table.concat(parts)
end

---@param bytes string
---@param at integer
---@param depth integer
---@return any value
---@return integer next
local function read(bytes, at, depth)
  local tag = bytes:sub(at, at)
  if FORMATS[tag] then return FORMATS[tag]:unpack(bytes, at + 1) end
  if tag == "t" or tag == "f" then return tag == "t", at + 1 end
  assert(tag == "{" and depth < DEEPEST)
  local value = {}
  at = at + 1
  while bytes:sub(at, at) ~= "}" do
    local key, after_key = read(bytes, at, depth + 1)
    value[key], at = read(bytes, after_key, depth + 1)
  end
  return value, at + 1
end

---@param bytes string
---@return any value Nil if the bytes are damaged.
function serial.decode(bytes)
  local is_read, value, after = pcall(read, bytes, 1, 0)
  if is_read and after == #bytes + 1 then return value end
end

return serial
