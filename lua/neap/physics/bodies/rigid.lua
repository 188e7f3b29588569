-- The algebra of rigid motion. Vectors have three components in 2-D too, and a matrix is a list of rows.
-- A motion or a load has six: along x, y and z, and then about them.
local neap = require "neap"

local vec = neap.vec
local rigid = {}

---@class neap.Pose
---@field centre neap.Value Where the pivot is.
---@field turn neap.Value[] Since the start.
---@field angle neap.Value The integral of the spin.
---@field velocity neap.Value Of the pivot.
---@field spin neap.Value

rigid.NONE = vec(0, 0, 0)
local UPRIGHT = { vec(1, 0, 0), vec(0, 1, 0), vec(0, 0, 1) }

---@param values neap.Value Two or three.
---@return neap.Value
function rigid.triple(values) return vec(values[1], values[2], #values == 3 and values[3] or 0) end

---@param values neap.Value
---@param dim integer
---@return neap.Value
function rigid.first(values, dim) return vec(table.unpack(values, 1, dim)) end

---@param along neap.Value
---@param about neap.Value
---@return neap.Value
function rigid.join(along, about) return vec(along[1], along[2], along[3], about[1], about[2], about[3]) end

---@param six neap.Value
---@return neap.Value along
---@return neap.Value about
function rigid.split(six) return vec(six[1], six[2], six[3]), vec(six[4], six[5], six[6]) end

---@param count integer
---@param which integer
---@return neap.Value
function rigid.unit(count, which)
  return vec(count, function(n) return n == which and 1 or 0 end)
end

---@param a neap.Value
---@param b neap.Value
---@return neap.Value
function rigid.cross(a, b)
  return vec(a[2] * b[3] - a[3] * b[2], a[3] * b[1] - a[1] * b[3], a[1] * b[2] - a[2] * b[1])
end

---A force at the end of an arm, with its moment.
---@param arm neap.Value
---@param force neap.Value
---@return neap.Value
function rigid.load(arm, force)
  force = rigid.triple(force)
  return rigid.join(force, rigid.cross(rigid.triple(arm), force))
end

---@param matrix neap.Value[]
---@param vector neap.Value
---@return neap.Value
function rigid.times(matrix, vector)
  local product = {}
  for n, row in ipairs(matrix) do
    local sum = 0
    for m = 1, #row do
      sum = sum + row[m] * vector[m]
    end
    product[n] = sum
  end
  return vec(table.unpack(product))
end

---The same for the transpose.
---@param matrix neap.Value[]
---@param vector neap.Value
---@return neap.Value
function rigid.back(matrix, vector)
  local a, b, c = table.unpack(matrix)
  local x, y, z = table.unpack(vector)
  return vec(x * a[1] + y * b[1] + z * c[1], x * a[2] + y * b[2] + z * c[2], x * a[3] + y * b[3] + z * c[3])
end

---Rodrigues's formula.
---@param angle neap.Value In radians, along the axis.
---@param before? neap.Value[] A turn that this one follows.
---@return neap.Value[]
function rigid.turn(angle, before)
  local size = math.sqrt(angle[1] ^ 2 + angle[2] ^ 2 + angle[3] ^ 2)
  if size == 0 then return before or UPRIGHT end
  local x, y, z = table.unpack(angle / size)
  local cos, sin = math.cos(size), math.sin(size)
  local k = 1 - cos
  local turn = {
    vec(cos + k * x * x, k * x * y - sin * z, k * x * z + sin * y),
    vec(k * x * y + sin * z, cos + k * y * y, k * y * z - sin * x),
    vec(k * x * z - sin * y, k * y * z + sin * x, cos + k * z * z),
  }
  for n, row in ipairs(before and turn or {}) do
    turn[n] = rigid.back(before --[[@as table]], row)
  end
  return turn
end

---Applies a six by six matrix that has turned with its body.
---@param matrix neap.Value[]
---@param turn neap.Value[]
---@param six neap.Value
---@return neap.Value
function rigid.turned_times(matrix, turn, six)
  local a, b, c = turn[1], turn[2], turn[3]
  local x, y, z, p, q, r = table.unpack(six)
  x, y, z = x * a[1] + y * b[1] + z * c[1], x * a[2] + y * b[2] + z * c[2], x * a[3] + y * b[3] + z * c[3]
  p, q, r = p * a[1] + q * b[1] + r * c[1], p * a[2] + q * b[2] + r * c[2], p * a[3] + q * b[3] + r * c[3]
  local own = {}
  for n, row in ipairs(matrix) do
    own[n] = row[1] * x + row[2] * y + row[3] * z + row[4] * p + row[5] * q + row[6] * r
  end
  x, y, z, p, q, r = table.unpack(own)
  return vec(
    a[1] * x + a[2] * y + a[3] * z,
    b[1] * x + b[2] * y + b[3] * z,
    c[1] * x + c[2] * y + c[3] * z,
    a[1] * p + a[2] * q + a[3] * r,
    b[1] * p + b[2] * q + b[3] * r,
    c[1] * p + c[2] * q + c[3] * r
  )
end

---The load that gives a body of unit density an acceleration, by Newton's and Euler's laws about the pivot.
---@param inertia neap.Value[] Six by six, at the start.
---@param pose neap.Pose
---@param acceleration neap.Value
---@return neap.Value
function rigid.effort(inertia, pose, acceleration)
  local swing, swirl = rigid.split(rigid.turned_times(inertia, pose.turn, rigid.join(rigid.NONE, pose.spin)))
  local turning = rigid.join(rigid.cross(pose.spin, swing), rigid.cross(pose.spin, swirl))
  return rigid.turned_times(inertia, pose.turn, acceleration) + turning
end

---@param pose neap.Pose
---@return neap.Value
function rigid.motion(pose) return rigid.join(pose.velocity, pose.spin) end

---@param from neap.Pose
---@param to neap.Pose
---@return neap.Value motion
function rigid.between(from, to)
  local a, b, c, d = from.centre, to.centre, from.angle, to.angle
  return vec(b[1] - a[1], b[2] - a[2], b[3] - a[3], d[1] - c[1], d[2] - c[2], d[3] - c[3])
end

---From a point to a cell, by the shortest way round the periodic axes.
---@param c neap.Cell
---@param point neap.Value
---@param periodic boolean[]
---@return neap.Value
function rigid.offset(c, point, periodic)
  return vec(3, function(axis)
    if axis > c.dim then return 0 end
    local offset, length = c.position[axis] - point[axis], c.cells[axis] * c.spacing[axis]
    return periodic[axis] and offset - length * neap.floor(offset / length + 0.5) or offset
  end)
end

---Gives a function that sums a force over a state's cells, or with `about` its moment about that point. `exchange`
---passes each part of a cell's force through `effect`, with the centre or the face where it acts.
---@param state neap.State
---@param periodic boolean[]
---@param exchange fun(c: neap.Cell, effect: fun(at: neap.Cell, force: neap.Value): neap.Value): neap.Value
---@return fun(call: table, about?: neap.Value): neap.Value
function rigid.total(state, periodic, exchange)
  local function itself(_, force) return force end
  local function moment(at, force)
    return rigid.cross(rigid.offset(at, { at.about1, at.about2, at.about3 }, periodic), rigid.triple(force))
  end
  local kind = neap.kind { extends = state.kind, params = { "about1", "about2", "about3" } }
  local force = state:sum("force", function(c) return exchange(c, itself) end)
  local torque = kind:sum("torque", function(c) return exchange(c, moment) end)
  return function(call, about)
    if not about then return force(state, call) end
    call.about1, call.about2, call.about3 = table.unpack(about)
    return torque(state, call)
  end
end

return rigid
