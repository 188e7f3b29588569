-- The parts of a link that lie in a solid, in shares of the link. A field holds the ends of the first and the last such
-- span, which may be the same. Unlike distances, spans can be joined and cut without losing a thin wall.
local neap = require "neap"

local where, le, min, max = neap.where, neap.le, neap.min, neap.max
local spans = {}

-- What a cut leaves is dropped if it is thinner than this: it is the rounding between two faces that are flush.
spans.SLIVER = 1e-3
-- Spans are kept a little beyond the link, so that its ends make no slivers.
spans.LINK = { -0.01, 1.01 }
spans.type = neap.components(4)

local FIRST, LAST = table.unpack(spans.LINK)

---@alias neap.Span neap.Value[] From and to. It is empty if it ends before it starts.

---@param is_kept neap.Value
---@param from neap.Value
---@param to neap.Value
---@return neap.Span
function spans.only_if(is_kept, from, to) return { where(is_kept, from, LAST), where(is_kept, to, FIRST) } end

---@param from neap.Value
---@param to neap.Value
---@return neap.Value For a field.
function spans.single(from, to)
  from, to = max(from, FIRST), min(to, LAST)
  local span = spans.only_if(le(from, to), from, to)
  return neap.vec(span[1], span[2], span[1], span[2])
end

---@param value neap.Value
---@return neap.Span[]
local function pair(value) return { { value[1], value[2] }, { value[3], value[4] } } end

---@param list neap.Span[]
---@param rounds integer How many may join end to end.
---@return neap.Value For a field.
local function outermost(list, rounds)
  local first, last = LAST, FIRST
  for _, span in ipairs(list) do
    first, last = min(first, span[1]), max(last, span[2])
  end
  local first_to, last_from = FIRST, LAST
  for _ = 1, rounds do
    for _, span in ipairs(list) do
      first_to = where(le(span[1], max(first, first_to)), max(first_to, span[2]), first_to)
      last_from = where(le(min(last, last_from), span[2]), min(last_from, span[1]), last_from)
    end
  end
  return neap.vec(first, first_to, last_from, last)
end

---@param these neap.Span[]
---@param those neap.Span[]
---@param are_gaps boolean Those are no walls, however thin.
---@return neap.Value
local function common(these, those, are_gaps)
  local list = {}
  for _, a in ipairs(these) do
    for _, b in ipairs(those) do
      local from, to = max(a[1], b[1]), min(a[2], b[2])
      local thinnest = are_gaps and a[2] - a[1] or min(a[2] - a[1], b[2] - b[1])
      list[#list + 1] = spans.only_if(le(neap.clamp(thinnest / 2, 0, spans.SLIVER), to - from), from, to)
    end
  end
  return outermost(list, 1)
end

---@type table<string, fun(a: neap.Value, b: neap.Value): neap.Value>
spans.operations = {
  union = function(a, b) return outermost(table.move(pair(b), 1, 2, 3, pair(a)), 3) end,
  intersection = function(a, b) return common(pair(a), pair(b), false) end,
  difference = function(a, b)
    local middle = spans.only_if(le(b[1], b[2]) & neap.lt(b[2], b[3]), b[2], b[3])
    return common(pair(a), { { FIRST, b[1] }, middle, { b[4], LAST } }, true)
  end,
}

---Where a link first meets the solid, if that is before `limit`.
---@param value neap.Value
---@param limit neap.Value
---@param otherwise neap.Value
---@return neap.Value
function spans.entry(value, limit, otherwise)
  local found = otherwise
  for _, span in ipairs(pair(value)) do
    local meets = le(span[1], min(span[2], limit)) & neap.lt(0, span[2])
    found = where(meets, min(found, max(span[1], 0)), found)
  end
  return found
end

return spans
