"""1-D grids in files, pictures and studies."""

import numpy as np
import pandas as pd
import xarray as xr
from PIL import Image
from support import contents, final, on_ranks

ROD = """local neap = require "neap"
local opt = neap.options { n = 32, exact = true }
local grid = neap.grid { cells = { opt.n }, size = { 1 } }
local function mode(c) return neap.exp(-math.pi ^ 2 * c.t) * neap.sin(math.pi * c.x) end
local rod = neap.state(grid, { T = { start = mode, rest = neap.dirichlet(0) }, q = neap.faces })
local conduct = rod:kernel("conduct", function(c)
  return { T = c.T + c.dt * neap.laplacian(c, "T"), q = -neap.gradient(c, "T") }
end)
return neap.model {
  state = rod,
  dt = grid.dx ^ 2 / 4,
  step = function() conduct(rod) end,
  stop = { time = 1 / 16 },
  series = rod:mean("mean", function(c) return { heat = c.T } end),
  reference = opt.exact and { field = "T", exact = mode } or nil,
}
"""


def test_a_line_is_saved_along_x_and_drawn_as_a_curve(neap):
    neap.write("rod.lua", ROD)
    neap("run", "rod.lua", "--out", "out")
    saved = final(neap)
    assert (saved["T"].dims, saved.q_x.dims, saved.x_face.size) == (("x",), ("x_face",), 33)
    np.testing.assert_allclose(saved["T"], np.exp(-(np.pi**2) / 16) * np.sin(np.pi * saved.x), atol=2e-4)
    pixels = np.array(Image.open(neap.folder / "out/T.png").convert("RGB")).astype(int)
    rows, columns = np.nonzero(pixels[..., 2] > pixels[..., 1] + 30)
    assert np.corrcoef(-rows, np.sin(np.pi * (columns - columns.min()) / np.ptp(columns)))[0, 1] > 0.999
    assert Image.open(neap.folder / "out/T.gif").n_frames > 10


def test_a_line_starts_from_another_grid(neap):
    neap.write("rod.lua", ROD)
    x = (np.arange(20) + 0.5) / 20
    xr.Dataset({"T": ("x", 2 + x)}, {"x": x}).to_netcdf(neap.folder / "start.nc")
    neap("run", "rod.lua", "--init", "start.nc", "--steps", "0", "--out", "out")
    np.testing.assert_allclose(final(neap)["T"], 2 + final(neap).x, atol=1e-14)


def test_a_line_keeps_its_bits_across_a_restart_on_ranks(neap):
    neap.write("rod.lua", ROD)
    neap("run", "rod.lua", "--out", "whole")
    neap("run", "rod.lua", "--steps", "100", "--checkpoint-every", "50", "--out", "out")
    neap("run", "rod.lua", "--resume", "--out", "out", prefix=on_ranks(2))
    assert contents(neap.folder / "out")["results"] == contents(neap.folder / "whole")["results"]
    xr.testing.assert_identical(final(neap), final(neap, "whole"))


def test_lines_are_compared_with_no_reference(neap):
    neap.write("rod.lua", ROD)
    neap("compare", "rod.lua", "exact=false", "n=16,32,64", "--field", "T", "--out", "out")
    assert abs(pd.read_csv(neap.folder / "out/compare.csv").order.iloc[-1] - 2) < 0.05
