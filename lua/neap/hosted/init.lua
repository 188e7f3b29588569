-- Neap inside another program, such as Python. A request names a method of the session and holds its arguments. It and
-- its reply are tables, encoded as in a checkpoint.
local Session = require "neap.hosted.session"
local errors = require "neap.errors"
local misfit = require "neap.hosted.misfit"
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

---@param session neap.Session
---@param request table
---@return table reply
local function reply_to(session, request)
  local is_done, outcome = errors.try(Session[request.call], session, request)
  if is_done then return { value = misfit.plain(outcome) } end
  return { status = outcome.status, message = outcome.message }
end

---A gradient runs in a coroutine, so that it can stop to ask the host for its number. Until the answer, requests are
---served from there.
---@param session neap.Session
---@return table answer
local function ask(session)
  local request = coroutine.yield { value = { is_asking = true } }
  while request.call ~= "answer" do
    request = coroutine.yield(reply_to(session, request))
  end
  return request
end

---@return fun(request: string): string answer
function hosted.start()
  rawset(_G, "print", native.framed(print_to_host))
  rawset(os, "exit", native.framed(refuse_exit))
  local session, asking = Session.new(ask), nil
  return function(bytes)
    local request = serial.decode(bytes)
    if request.asks then asking = coroutine.create(function(first) return reply_to(session, first) end) end
    if asking and coroutine.status(asking) == "suspended" then
      return serial.encode(select(2, assert(coroutine.resume(asking, request))), true)
    end
    return serial.encode(reply_to(session, request), true)
  end
end

return hosted
