-- Errors that carry an exit status and, for a mistake in a script, the user's file and line.
local native = require "neap.native"

local errors = {}

---@class neap.Error
---@field status integer 1 when a run failed; 2 for bad usage or a bad model; 128 more than a signal that stopped it.
---@field message string
local Error = { __tostring = function(self) return self.message end }

local LIBRARY = "@lua/neap/"

---@class neap.Place
---@field file string
---@field line integer
---@field last? integer The last line on which to look for a key.
---@field key? string

---@param source string
---@return boolean
function errors.is_library(source) return source:sub(1, #LIBRARY) == LIBRARY end

---The nearest line on the stack that is not the library's.
---@return neap.Place?
function errors.caller()
  for level = 2, math.huge do
    local frame = debug.getinfo(level, "Sl")
    if not frame then return nil end
    if frame.currentline > 0 and not errors.is_library(frame.source) then
      return { file = frame.source:gsub("^[@=]", ""), line = frame.currentline }
    end
  end
end

---Whether a script has called the language itself, and not through another part of the library.
---@return boolean
function errors.is_called_by_script()
  for level = 3, math.huge do
    local source = (debug.getinfo(level, "S") or { source = LIBRARY }).source
    if source ~= "=[C]" and not source:find "^@lua/neap/language/" then return not errors.is_library(source) end
  end
  return false
end

---Where a function was written, if a user wrote it.
---@param fn function
---@return neap.Place?
function errors.definition(fn)
  local about = debug.getinfo(fn, "S")
  if about.linedefined <= 0 or errors.is_library(about.source) then return nil end
  return { file = about.source:gsub("^[@=]", ""), line = about.linedefined, last = about.lastlinedefined }
end

---The place, at or after another, where a table sets a key. Its line is looked for only if a message needs it.
---@param place neap.Place?
---@param key any
---@return neap.Place?
function errors.at_key(place, key)
  if not place or type(key) ~= "string" or not key:match "^[%w_]+$" then return place end
  return { file = place.file, line = place.line, last = place.last, key = key }
end

---Lua knows only where a call starts, so look in the source.
---@param place neap.Place
---@return integer
local function line_of_key(place)
  local file <close> = io.open(place.file)
  local text, number = native.files[place.file] or file and file:read "a" or "", 0
  for line in text:gmatch "([^\n]*)\n?" do
    number = number + 1
    if number > (place.last or place.line + 60) then break end
    local code = line:gsub("%-%-.*", ""):gsub("local%s+[%w_, ]+", "")
    if number >= place.line and code:find("%f[%w_.]" .. place.key .. "%s*=[^=]") then return number end
  end
  return place.line
end

---@param place neap.Place?
---@return string
function errors.place_text(place)
  return place and ("%s:%d"):format(place.file, place.key and line_of_key(place) or place.line) or "built in"
end

---@param status integer
---@param place neap.Place?
---@param message string
---@return neap.Error
local function new(status, place, message)
  return setmetatable(
    { status = status, message = place and errors.place_text(place) .. ": " .. message or message },
    Error
  )
end

---Stops for a mistake at a given place.
---@param place neap.Place?
---@param format string
function errors.refuse_at(place, format, ...) error(new(2, place, format:format(...))) end

---Stops for bad usage or a bad model, naming the user's line.
---@param format string
---@return any never
function errors.refuse(format, ...) error(new(2, errors.caller(), format:format(...))) end

---Stops because a run failed.
---@param format string
---@return any never
function errors.fail(format, ...) error(new(1, nil, format:format(...))) end

---@param status integer
---@param message string
function errors.stop(status, message) error(new(status, nil, message)) end

---A message handler that turns any error into ours, while the stack still shows where it came from.
---@param problem any
---@return neap.Error
function errors.catch(problem)
  if getmetatable(problem) == Error then return problem end
  -- Lua's own functions blame their caller, which may be Neap's wrapper round them.
  local message = tostring(problem):gsub("^lua/neap/language/standard%.lua:%d+: ", "")
  if message == "not enough memory" then return new(1, nil, "out of memory") end
  local has_user_line = message:match "^[^\n]-:%d+:" and not errors.is_library("@" .. message)
  return new(2, not has_user_line and errors.caller() or nil, message)
end

---As pcall, but any error is one of ours. Lua calls no message handler when it runs out of memory.
---@param fn function
---@return boolean is_done
---@return any outcome The first result, or a neap.Error.
function errors.try(fn, ...)
  local is_done, outcome = xpcall(fn, errors.catch, ...)
  if is_done then return true, outcome end
  return false, errors.catch(outcome)
end

---Tells the user of something that does not stop the work.
---@param format string
function errors.note(format, ...)
  if native.tell then return native.tell("note", format:format(...)) end
  if native.rank == 0 then io.stderr:write("neap: ", format:format(...), "\n") end
end

return errors
