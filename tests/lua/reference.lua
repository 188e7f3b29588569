-- A plain evaluator of stencils and boundaries, written from docs/language.md. It shares no code with Neap.
local reference = {}

reference.sides = { { "left", "right" }, { "bottom", "top" }, { "back", "front" } }

-- A field is { values, sides = { left = { kind, value = function(position, t) } ... } }.
function reference.read(grid, field, index, t)
  for axis = #grid.cells, 1, -1 do -- The last axis has the last word at a corner.
    local n, i = grid.cells[axis], index[axis]
    if i < 0 or i >= n then
      local inside, position = { table.unpack(index) }, {}
      if grid.periodic[axis] then
        inside[axis] = i % n
        return reference.read(grid, field, inside, t)
      end
      local rule, wall = field.sides[reference.sides[axis][i < 0 and 1 or 2]], i < 0 and -0.5 or n - 0.5
      inside[axis] = math.tointeger(2 * wall - i)
      for d = 1, #index do
        local along = d ~= axis and index[d]
          or ({ dirichlet = wall, neumann = wall, ghost = i, boundary = inside[d] })[rule.kind]
        position[d] = grid.origin[d] + (along + 0.5) * grid.spacing[d]
      end
      local given = rule.value(position, t)
      if rule.kind == "ghost" then return given end
      local mirror = reference.read(grid, field, inside, t)
      if rule.kind == "dirichlet" then return 2 * given - mirror end
      if rule.kind == "neumann" then return mirror + given * math.abs(i - inside[axis]) * grid.spacing[axis] end
      return 0.5 * mirror + given
    end
  end
  return field.values[1 + index[1] + grid.cells[1] * (index[2] + grid.cells[2] * (index[3] or 0))]
end

-- Neap's form of the same rules.
function reference.declare(neap, field)
  local spec = { start = field.values }
  for side, rule in pairs(field.sides) do
    spec[side] = neap[rule.kind](function(c)
      if rule.kind == "boundary" then return 0.5 * c[field.name] + rule.value(c.position, c.t) end
      return rule.value(c.position, c.t)
    end)
  end
  return spec
end

return reference
