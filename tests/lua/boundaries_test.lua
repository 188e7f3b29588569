local neap = require "neap"
local reference = require "reference"
local t = require "harness"

local Copy = neap.kind { fields = { u = neap.scalar, v = neap.scalar }, params = { "wall" } }
local function reader(...)
  local offset = { ... }
  return Copy:kernel("read", function(c) return { v = c(offset).u } end)
end

t.both("every pair of kinds meets at a corner by one rule", function()
  local kinds, corners =
    { "dirichlet", "neumann", "ghost", "boundary", "periodic" }, { { -2, -1 }, { 1, 2 }, { -1, 1 } }
  local kernels = { reader(-2, -1), reader(1, 2), reader(-1, 1) }
  local function value(position) return 1 + position[1] - 3 * position[2] end
  for _, along_x in ipairs(kinds) do
    for _, along_y in ipairs(kinds) do
      local grid =
        neap.grid { cells = { 3, 2 }, size = { 1.5, 2 }, periodic = { along_x == "periodic", along_y == "periodic" } }
      local field = { name = "u", values = { 1, 2, 4, 8, 16, 32 }, sides = {} }
      for axis, kind in ipairs { along_x, along_y } do
        for _, side in ipairs(kind == "periodic" and {} or reference.sides[axis]) do
          field.sides[side] = { kind = kind, value = value }
        end
      end
      local state = Copy:on(grid, { u = reference.declare(neap, field), wall = 0 })
      for n, offset in ipairs(corners) do
        kernels[n](state)
        t.near(
          state.v:values(),
          t.tabulate(
            grid.cells,
            function(i, j) return reference.read(grid, field, { i + offset[1], j + offset[2] }, 0) end
          ),
          1e-13,
          along_x .. " and " .. along_y
        )
      end
    end
  end
end)

t.both("Dirichlet and Neumann extend a linear field exactly, even past a grid narrower than the halo", function()
  local function plane(c) return 1 + 2 * c.x - 3 * c.y + 5 * c.z end
  local state = Copy:on(neap.grid { cells = { 2, 1, 3 }, size = { 1, 2, 3 }, origin = { 1, 0, -1 } }, {
    wall = 0,
    u = { start = plane, left = neap.neumann(-2), top = neap.neumann(-3), rest = neap.dirichlet(plane) },
  })
  for _, offset in ipairs { { -1, 1, 0 }, { 7, -5, 4 }, { -12, 9, -8 } } do
    reader(table.unpack(offset))(state)
    t.near(
      state.v:values(),
      t.tabulate(
        { 2, 1, 3 },
        function(i, j, k)
          return plane { x = 1 + (i + offset[1] + 0.5) / 2, y = 2 * (j + offset[2] + 0.5), z = k + offset[3] - 0.5 }
        end
      ),
      1e-11
    )
  end
end)

t.both("a wall follows its parameter and the time, though the field has not changed", function()
  local state = Copy:on(neap.grid { cells = { 1, 1 } }, {
    wall = 1,
    u = { left = neap.ghost "wall", bottom = neap.boundary(function(c) return c.u + c.t end) },
  })
  local corner = reader(-1, -1)
  for _, stage in ipairs { { 1, 0 }, { 2, 0 }, { 2, 0.5 }, { 3, 0.25 } } do
    state.wall = stage[1]
    neap.set_time(stage[2])
    corner(state)
    t.equal(state.v:at(0, 0), stage[1] + stage[2])
  end
end)

t.both("a wall follows another field, and a reduction's result", function()
  local state = Copy:on(neap.grid { cells = { 2, 1 } }, {
    wall = 0,
    u = { left = neap.boundary(function(c) return c.v + c.wall end) },
    v = { 3, 4 },
  })
  local left, sum = reader(-1, 0), Copy:sum("sum", function(c) return c.v end)
  for _ = 1, 3 do
    sum(state, { into = "wall" })
    left(state)
  end
  t.equal(state.v:values(), { 40, 0 })
end)

t.both("each component can have its own boundary", function()
  local Flow = neap.kind { fields = { u = neap.vector, v = neap.vector } }
  local state = Flow:on(neap.grid { cells = { 1, 1 } }, {
    u = { start = { 1, 2 }, left = { neap.dirichlet(0), neap.neumann(0) }, top = neap.dirichlet { 5, 7 } },
  })
  Flow:kernel("read", function(c) return { v = c(-1, 0).u + 100 * c(0, 1).u } end)(state)
  t.equal(state.v:at(0, 0), { 899, 1202 })
end)

t.test("field:like copies boundaries, or their homogeneous form", function()
  local state = Copy:on(neap.grid { cells = { 1, 1 } }, { wall = 0, u = { start = 100, left = neap.dirichlet(5) } })
  local left = reader(-1, 0)
  left { u = state.u:like { start = 1 }, v = state.v }
  t.equal(state.v:at(0, 0), 9)
  left { u = state.u:like { start = 2 }:like { start = 1, homogeneous = true }, v = state.v }
  t.equal(state.v:at(0, 0), -1)
end)

t.test("a region away from the walls needs no boundary", function()
  local state = Copy:on(neap.grid { cells = { 3, 1 } }, { wall = 0, u = { 1, 2, 3 } })
  reader(-1, 0)(state, { region = { x = { 1, -1 } } })
  t.equal(state.v:values(), { 0, 1, 2 })
end)
