-- Neap inside another program, such as Python. A request names a method of the session and holds its arguments. It and
-- its reply are tables, encoded as in a checkpoint.
local Session = require "neap.hosted.session"
local errors = require "neap.errors"
local native = require "neap.native"
local serial = require "neap.running.serial"

local hosted = {}

local function print_to_host(...)
  local texts = table.pack(...)
  for n = 1, texts.n do
    texts[n] = tostring(texts[n])
  end
  native.tell("print", table.concat(texts, "\t") .. "\n")
end

local function refuse_exit() errors.refuse "os.exit would end the program that is running this script; use error" end

---@return fun(request: string): string answer
function hosted.start()
  rawset(_G, "print", native.framed(print_to_host))
  rawset(os, "exit", native.framed(refuse_exit))
  require "neap"
  local session = Session.new()
  return function(bytes)
    local request = serial.decode(bytes)
    local is_done, outcome = xpcall(Session[request.call], errors.catch, session, request)
    if is_done then return serial.encode({ value = outcome }, true) end
    local problem = errors.catch(outcome)
    return serial.encode { status = problem.status, message = problem.message }
  end
end

return hosted
