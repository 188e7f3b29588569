-- Adds the results of reductions to the adjoints of tracked numbers, with one wait for many of them.

---@class neap.Sums
---@field native neap.native.Runtime
---@field handles lightuserdata[] Parameters that take the results.
---@field numbers neap.Tracked[] Those that are waiting.
local Sums = {}
Sums.__index = Sums

local MOST_WAITING = 256

---@param native neap.native.Runtime
---@return neap.Sums
function Sums.new(native) return setmetatable({ native = native, handles = {}, numbers = {} }, Sums) end

---@param output integer Of the reduction that was queued last.
---@param number neap.Tracked
function Sums:add_result(output, number)
  local n = #self.numbers + 1
  self.handles[n], self.numbers[n] = self.handles[n] or self.native:parameter(0), number
  self.native:result_into(output, self.handles[n])
end

function Sums:settle()
  for n, number in ipairs(self.numbers) do
    number.adjoint, self.numbers[n] = (number.adjoint or 0) + self.native:get(self.handles[n]), nil
  end
end

function Sums:settle_if_many()
  if self.numbers[MOST_WAITING] then self:settle() end
end

return Sums
