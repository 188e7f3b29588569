-- Holds a law's `speeds` to the eigenvalues of its flux's Jacobian A = df/dU.
--
-- If no eigenvalue of B = A - m I is larger than r, |trace(B^8)| <= n r^8. That gives a sure lower bound on how far the
-- waves reach from the middle m of the stated speeds. It is exact for a scalar, and within n^(1/8) for a system.
local Law = require "neap.physics.conservation.law"
local neap = require "neap"

local abs, flatten, vec = neap.abs, Law.flatten, neap.vec

local SLACK = 0.1 -- Of the greatest stated speed on the grid.
local NUDGE, TINY = 1e-4, 1e-30

---@param A neap.Value[]
---@return neap.Value[]
local function squared(A)
  local rows = {}
  for i, row in ipairs(A) do
    rows[i] = vec(#A, function(j)
      return neap.total(vec(#A, function(k) return row[k] * A[k][j] end))
    end)
  end
  return rows
end

---@param A neap.Value[]
---@return neap.Value
local function trace(A)
  return neap.total(vec(#A, function(i) return A[i][i] end))
end

---@param law neap.Law
---@param c neap.Cell
---@param axis integer
---@return neap.Value excess At least this far beyond the stated speeds, there is a wave.
---@return neap.Value stated The greatest of them.
local function excess_along(law, c, axis)
  local stored = law:stored(c)
  local U = flatten(stored)
  local function point(values) return law:point(c, law:primitive(c, Law.unflatten(values, stored))) end
  -- At a kink of the flux, the speeds may be those of the other side. And a Riemann flux's speeds always take in 0.
  local own, nudge = point(U), NUDGE * abs(U) + TINY
  local slowest, fastest = law:speeds(axis, own, point(U + nudge), point(U - nudge))
  slowest, fastest = neap.min(slowest, 0), neap.max(fastest, 0)
  local middle, reach = (fastest + slowest) / 2, (fastest - slowest) / 2

  local B = {}
  for i, f in ipairs(flatten(law:flux(own, axis))) do
    B[i] = vec(#U, function(j) return neap.partial(f, U[j]) - (i == j and middle or 0) end)
  end
  local scale = reach + neap.sqrt(abs(trace(squared(B)))) + TINY -- So that the powers fit f32.
  for i, row in ipairs(B) do
    B[i] = row / scale
  end
  local excess = scale * neap.sqrt(neap.sqrt(neap.sqrt(abs(trace(squared(squared(squared(B))))) / #U))) - reach

  -- Where `primitive` is guarded, as on dry ground, or the flux has no derivative, nothing is known.
  local is_exact = neap.le(neap.max(abs(flatten(own.U) - U) - nudge), 0)
  local stated = neap.max(-slowest, fastest)
  return neap.where(is_exact & neap.lt(excess, 1 / TINY), excess, 0), neap.where(neap.lt(stated, 1 / TINY), stated, 0)
end

---@param law neap.Law
---@return fun(stop: fun(message: string, ...)) check
return function(law)
  local work = law.work
  local survey = work:max("speeds", function(c)
    local excess, stated = {}, {}
    for axis = 1, c.dim do
      excess[axis], stated[axis] = excess_along(law, c, axis)
    end
    return { excess = vec(excess), stated = neap.max(stated) }
  end)
  return function(stop)
    local found = survey(work)
    for axis, excess in ipairs(found.excess) do
      if excess > SLACK * found.stated then
        local place = law:locate(function(c) return neap.ge(excess_along(law, c, axis), 0.999 * excess) end)
        local message = "`speeds` does not bound the waves of `flux`: at (%s) and t = %.6g, one along %s is beyond "
          .. "it by %.3g or more; give the least and the greatest eigenvalue of df/dU"
        stop(message, place, work.t, neap.axis_names[axis], excess)
      end
    end
  end
end
