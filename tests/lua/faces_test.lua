local neap = require "neap"
local t = require "harness"

local Mixed = neap.kind { fields = { u = neap.faces, p = neap.scalar, w = neap.vector }, params = { "a" } }

-- The values of fn(position) where a component lies.
local function expected(grid, face, fn)
  local counts = { table.unpack(grid.cells) }
  if face and not grid.periodic[face] then counts[face] = counts[face] + 1 end
  return t.tabulate(counts, function(...)
    local index = { ... }
    return fn(
      neap.vec(
        grid.dim,
        function(d) return grid.origin[d] + (index[d] + (d == face and 0 or 0.5)) * grid.spacing[d] end
      )
    )
  end)
end

local function exactly(fn)
  local function value(c) return fn(c.position) end
  return { start = value, rest = neap.ghost(value) }
end

for _, cells in ipairs { { 19, 5 }, { 1, 1 }, { 4, 3, 5 } } do
  t.both("operators are exact on polynomials, at centres and on faces, " .. table.concat(cells, " x "), function()
    local dim = #cells
    local grid = neap.grid {
      cells = cells,
      size = { table.unpack({ 2, 3, 1 }, 1, dim) },
      origin = { table.unpack({ -1, 0.5, 2 }, 1, dim) },
    }
    local function p(x) return neap.dot(x, x) + 3 * x[1] * x[dim] end
    local function slope(x)
      return 2 * x
        + 3 * neap.vec(dim, function(d) return d == 1 and 1 or 0 end) * x[dim]
        + 3 * neap.vec(dim, function(d) return d == dim and 1 or 0 end) * x[1]
    end
    local function u(x) return x * x[2] + 1 end
    local state = Mixed:on(grid, { p = exactly(p), u = exactly(u), a = 0 })
    local faces, centres = state.u:like { boundaries = false }, state.p:like()
    local function holds(name, fn, exact)
      local target = ({ u = faces, p = centres, w = state.w })[name]
      neap
        .kind({ extends = Mixed, fields = { out = neap.scalar } })
        :kernel("apply", function(c) return { out = fn(c) } end)(state, { out = target })
      for n, values in ipairs(name == "p" and { target:values() } or target:values()) do
        t.near(values, expected(grid, name == "u" and n, function(x) return neap.vec(exact(x))[n] end), 1e-11, name)
      end
    end
    holds("u", function(c) return c.u end, u)
    holds("u", function(c) return neap.gradient(c, "p") end, slope)
    holds("w", function(c) return neap.gradient(c, "p") end, slope)
    holds("p", function(c) return neap.divergence(c, "u") end, function(x) return (dim + 1) * x[2] end)
    holds("p", function(c) return neap.laplacian(c, "p") end, function() return 2 * dim end)
    holds("u", function(c) return neap.laplacian(c, "u") end, function() return { 0, 2, 0 } end)
    holds("p", function(c) return c.u.x end, function(x) return u(x)[1] end)
    holds("u", function(c) return c.position end, function(x) return x end)
  end)
end

t.both("a Dirichlet side sets the faces on it, and follows a parameter", function()
  local grid = neap.grid { cells = { 3, 2 } }
  local state = Mixed:on(grid, {
    a = 5,
    u = {
      start = 1,
      left = neap.dirichlet(function(c) return { c.a, c.a } end),
      top = neap.dirichlet(7),
      rest = neap.neumann(0),
    },
  })
  t.equal(state.u:values(), { { 5, 1, 1, 1, 5, 1, 1, 1 }, { 1, 1, 1, 1, 1, 1, 7, 7, 7 } })
  state.a = 2
  Mixed:kernel("shift", function(c) return { u = c(-1, 0).u + c(1, 0).u } end)(state)
  -- Left of u_y the ghost is 2 a less the mirror. Right of u_x it is the face one in from the wall.
  t.equal(state.u:values(), { { 2, 3, 2, 2, 2, 3, 2, 2 }, { 4, 2, 2, 4, 2, 2, 7, 7, 7 } })
end)

t.both("a region writes its cells' low faces, and the last face with the last cell", function()
  local state = Mixed:on(
    neap.grid { cells = { 3, 2 }, periodic = { "y" } },
    { a = 0, u = { start = { { 1, 2, 3, 4, 5, 6, 7, 8 }, { 1, 2, 3, 4, 5, 6 } }, rest = neap.neumann(0) } }
  )
  local shift = Mixed:kernel("shift", function(c) return { u = c(-1, 0).u } end)
  shift(state, { region = { x = 2, y = 0 } })
  t.equal(state.u:values(), { { 1, 2, 2, 3, 5, 6, 7, 8 }, { 1, 2, 2, 4, 5, 6 } })
  shift(state, { region = { x = 1, y = 1 } })
  t.equal(state.u:values(), { { 1, 2, 2, 3, 5, 5, 7, 8 }, { 1, 2, 2, 4, 4, 6 } })
end)

t.test("a face field gives the same bits however its steps are tiled", function()
  local function run(how)
    return t.inside(how, function()
      local grid = neap.grid { cells = { 70, 41 }, periodic = how.periodic }
      local moving = neap.dirichlet(function(c) return { c.a * c.y, c.x } end)
      local sides =
        { start = function(c) return neap.sin(c.position * c.x) end, left = moving, rest = neap.neumann(0.5) }
      local state = Mixed:on(grid, { a = 0, u = sides, p = { rest = neap.dirichlet(1) } })
      local step = Mixed:kernel(
        "step",
        function(c)
          return {
            u = c.u + 0.1 * (neap.laplacian(c, "u") - neap.gradient(c, "p") + c(2, 1).u),
            p = c.p - 0.1 * neap.divergence(c, "u"),
          }
        end
      )
      for n = 1, 12 do
        state.a = n // 3
        step(state)
      end
      return state.u:values()
    end)
  end
  for _, periodic in ipairs { {}, { "y" } } do
    local plain = run { stress = false, threads = 1, periodic = periodic }
    t.equal(run { threads = 3, periodic = periodic }, plain)
    t.near(run { backend = "vulkan", periodic = periodic }, plain, 1e-11)
  end
end)

t.test("a face field's boundary cannot read another field", function()
  t.fails(2, function()
    Mixed:on(neap.grid { cells = { 3, 2 } }, { a = 0, u = { rest = neap.ghost(function(c) return { c.p, 0 } end) } })
  end, "faces_test.lua", "only its own component")
end)

t.both("red and black passes write alternate cells", function()
  local state = Mixed:on(neap.grid { cells = { 19, 2, 3 }, periodic = true }, { a = 0, p = 1 })
  local function add(c) return { p = c(1, 0).p + c.p } end
  Mixed:kernel("red", add, { colour = "red" })(state)
  Mixed:kernel("black", add, { colour = "black" })(state)
  t.equal(
    state.p:values(),
    t.tabulate(state.grid.cells, function(i, j, k)
      return (i + j + k) % 2 == 0 and 2 or i == 18 and 2 or 3 -- Across the odd edge, a black cell meets a black one.
    end)
  )
end)
