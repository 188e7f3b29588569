-- A user's shape: any function that is negative inside. Its value over its slope stands for the distance, and a search
-- along each link finds the spans. Each pass of that takes one value, so a long function is compiled only once.
local neap = require "neap"
local placement = require "neap.numerics.geometry.placement"
local spans = require "neap.numerics.geometry.spans"

local vec, where, lt, le = neap.vec, neap.where, neap.lt, neap.le

local GOLDEN, MOST_NARROWINGS, HALVINGS = 0.381966, 24, 8
local SLOPE_STEP = 1 / 64 -- Of a cell.
local IDLE = -9 -- In `share`: this link needs no value.

-- `bracket` is three shares of the link, and `heights` the values there, signed so that the link starts above zero.
local Search = neap.kind {
  fields = {
    distance = neap.scalar,
    spans = spans.type,
    share = neap.scalar,
    value = neap.scalar,
    ends = neap.components(2),
    turn = neap.components(2), -- A share at which the sign has changed, or IDLE, and the height there.
    bracket = neap.components(3),
    heights = neap.components(3),
  },
  params = { "which", "must_be_finite", table.unpack(placement.params) },
}

---@param c neap.Cell
---@param value neap.Value
---@return neap.Value
local function height(c, value) return where(le(c.ends[1], 0), -value, value) end

---@param c neap.Cell
---@param value neap.Value
---@return neap.Value
local function has_turned(c, value) return neap.ne(where(le(c.ends[1], 0), 1, 0), where(le(value, 0), 1, 0)) end

---The search goes on while the values vary enough to reach zero between them.
---@param bracket neap.Value
---@param heights neap.Value
---@param turn neap.Value
---@return table
local function next_share(bracket, heights, turn)
  local may_turn = lt(turn[1], 0) & lt(neap.min(heights), 4 * (neap.max(heights) - neap.min(heights)))
  local far = where(lt(bracket[2] - bracket[1], bracket[3] - bracket[2]), bracket[3], bracket[1])
  local share = where(may_turn, bracket[2] + GOLDEN * (far - bracket[2]), IDLE)
  return { share = share, bracket = bracket, heights = heights, turn = turn }
end

local keep_end = Search:kernel(
  "level_set_end",
  function(c) return { ends = vec(where(neap.eq(c.which, 1), c.value, c.ends[1]), c.value) } end
)

local begin = Search:kernel("level_set_begin", function(c)
  local heights = height(c, vec(c.ends[1], c.value, c.ends[2]))
  local midway = where(has_turned(c, c.value), vec(GOLDEN, heights[2]), vec(IDLE, 0))
  return next_share(vec(0, GOLDEN, 1), heights, where(has_turned(c, c.ends[2]), vec(1, heights[3]), midway))
end)

-- A golden-section search for the least height.
local narrow = Search:kernel("level_set_narrow", function(c)
  local is_before, is_live, new = lt(c.share, c.bracket[2]), le(0, c.share), height(c, c.value)
  local function four(old, value)
    return where(is_before, vec(old[1], value, old[2], old[3]), vec(old[1], old[2], value, old[3]))
  end
  local heights = four(c.heights, new)
  local keeps_first = le(neap.min(heights[1], heights[2]), neap.min(heights[3], heights[4]))
  local function three(old, all)
    return where(is_live, where(keeps_first, vec(all[1], all[2], all[3]), vec(all[2], all[3], all[4])), old)
  end
  local turn = where(is_live & has_turned(c, c.value), vec(c.share, new), c.turn)
  return next_share(three(c.bracket, four(c.bracket, c.share)), three(c.heights, heights), turn)
end)

---Bisection keeps in `bracket` a share with the start's sign, one with the other, and the first root once it is known.
---@param c neap.Cell
---@return neap.Value
local function root(c)
  return c.bracket[1] + (c.bracket[2] - c.bracket[1]) * (c.heights[1] / neap.max(c.heights[1] - c.heights[2], 1e-30))
end

local aim = Search:kernel("level_set_aim", function(c)
  local from = c.which - 1
  return {
    share = where(le(0, c.turn[1]) & lt(c.turn[1] * from, 1), (from + c.turn[1]) / 2, IDLE),
    bracket = vec(from, c.turn[1], where(neap.eq(from, 0), 0, root(c))),
    heights = vec(height(c, where(neap.eq(from, 0), c.ends[1], c.ends[2])), c.turn[2], 0),
  }
end)

local halve = Search:kernel("level_set_halve", function(c)
  local is_live, turned = le(0, c.share), has_turned(c, c.value)
  local function replaced(old, new)
    return where(is_live, where(turned, vec(old[1], new, old[3]), vec(new, old[2], old[3])), old)
  end
  local bracket = replaced(c.bracket, c.share)
  local share = where(is_live, (bracket[1] + bracket[2]) / 2, IDLE)
  return { share = share, bracket = bracket, heights = replaced(c.heights, height(c, c.value)) }
end)

local finish = Search:kernel("level_set_spans", function(c)
  local first, last = table.unpack(spans.LINK)
  local turns, returns = le(0, c.turn[1]), le(0, c.turn[1]) & lt(c.turn[1], 1)
  local leaves, comes_back = where(turns, c.bracket[3], last), where(returns, root(c), last)
  local inside = where(returns, vec(first, leaves, comes_back, last), vec(first, leaves, first, leaves))
  local outside = where(turns, vec(leaves, comes_back, leaves, comes_back), vec(last, first, last, first))
  return { spans = where(le(c.ends[1], 0), inside, outside) }
end)

local is_searching = Search:max("level_set_searching", function(c) return c.share end)

-- Adds the square of the steeper slope along one axis, of which `ends` holds the values on both sides.
local add_slope = Search:kernel("level_set_slope", function(c)
  local rise = neap.abs(c.ends - c.distance)
  local slope = neap.max(where(lt(rise, placement.FAR / 2), rise, 0)) / neap.norm(placement.read(c, "step"))
  return { turn = vec(where(neap.eq(c.which, 1), 0, c.turn[1]) + slope ^ 2, 0) }
end)

local divide = Search:kernel("level_set_distance", function(c)
  local slope = neap.max(neap.sqrt(c.turn[1]), neap.abs(c.distance) / neap.norm(c.spacing * c.cells), 1e-30)
  return { distance = c.distance / slope - c.margin }
end)

---@param level fun(point: neap.Value): neap.Value
---@return neap.Form
return function(level)
  -- Beyond the domain, a place where the function has no value is fluid.
  local evaluate = Search:kernel("shape", function(c)
    local value = c.scale * level(placement.start(c) + c.share * placement.step(c))
    value = where(neap.eq(value, value) | lt(0, c.must_be_finite), value, placement.FAR)
    return { value = where(lt(IDLE, c.share), neap.clamp(value, -placement.FAR, placement.FAR), 0) }
  end)

  ---Gives a function that runs a kernel, after taking the values at a share if it is given one.
  local function runner(leaf, sampler, region, ray, call)
    for name, count in pairs { share = 1, value = 1, ends = 2, turn = 2, bracket = 3, heights = 3 } do
      call[name] = call[name] or sampler:scratch(name, count)
    end
    call.region, call.must_be_finite = region, call.must_be_finite or 0
    placement.arguments(call, leaf, sampler, ray)
    return function(kernel, which, share)
      call.which = which or 0
      if share then
        call.share:set(share, region)
        evaluate(call)
      end
      return kernel and kernel(call)
    end
  end

  return {
    box = function() return vec(0, 0, 0), vec(1, 1, 1) * placement.FAR end,
    distance = function(leaf, sampler, into, region)
      runner(leaf, sampler, region, nil, { value = into, must_be_finite = leaf.is_image and 0 or 1 })(nil, 0, 0)
      if sampler.margin == 0 then return end
      for axis = 1, sampler.grid.dim do
        local ray = { start = 0, step = SLOPE_STEP * vec(placement.UPRIGHT[axis]) }
        local run = runner(leaf, sampler, region, ray, { distance = into })
        run(keep_end, 1, -1)
        run(keep_end, 2, 1)
        run(add_slope, axis)
        if axis == sampler.grid.dim then run(divide) end
      end
    end,
    spans = function(leaf, sampler, into, region, ray)
      local run = runner(leaf, sampler, region, ray, { spans = into })
      local function iterate(kernel, most)
        for _ = 1, most do
          if run(is_searching) == IDLE then return end
          run(evaluate)
          run(kernel)
        end
      end
      run(keep_end, 1, 0)
      run(keep_end, 2, 1)
      run(begin, 0, GOLDEN)
      iterate(narrow, MOST_NARROWINGS)
      for which = 1, 2 do
        run(aim, which)
        iterate(halve, HALVINGS)
      end
      run(finish)
    end,
  }
end
