local errors = require "neap.errors"
local native = require "neap.native"

local STARTER = [[
-- A blob that drifts and spreads on a periodic square: u_t + speed * u_x = nu * laplacian(u).
local neap = require "neap"
local opt = neap.options { n = 128, speed = 1, nu = 0.005 }

local Blob = neap.kind { fields = { u = neap.scalar }, params = { "speed", "nu" } }

local advance = Blob:kernel("advance", function(c)
  local left, right = c(-1, 0), c(1, 0)
  local slope = (right.u - left.u) / (2 * c.dx)
  local laplacian = (left.u + right.u + c(0, -1).u + c(0, 1).u - 4 * c.u) / c.dx ^ 2
  return { u = c.u + c.dt * (c.nu * laplacian - c.speed * slope) }
end)

local grid = neap.grid { cells = { opt.n, opt.n }, size = { 1, 1 }, periodic = true }
local blob = Blob:on(grid, {
  speed = opt.speed,
  nu = opt.nu,
  u = function(c) return neap.exp(-((c.x - 0.3) ^ 2 + (c.y - 0.5) ^ 2) / 0.01) end,
})

return neap.model {
  state = blob,
  dt = math.min(0.1 * grid.dx ^ 2 / opt.nu, 0.2 * opt.nu / opt.speed ^ 2),
  step = function() advance(blob) end,
  stop = { time = 0.4 },
  series = Blob:max("peak", function(c) return { peak = c.u } end),
}
]]

---@type neap.Command
return {
  usage = "new NAME",
  summary = "write NAME.lua, a small model to start from",
  flags = {},
  words = { 1, 1 },
  run = function(line)
    local path = line.words[1]:gsub("%.lua$", "") .. ".lua"
    if native.path_kind(path) then errors.refuse("%s already exists; choose another name", path) end
    native.write_file(path, STARTER)
    print(("Wrote %s. Run it with: neap run %s"):format(path, path))
  end,
}
