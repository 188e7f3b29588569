"""`neap gradient`: what it prints and writes."""

import json
import shutil

import numpy as np
import xarray as xr
from conftest import ROOT
from PIL import Image

DECAY = """local neap = require "neap"
local opt = neap.options { n = 6 }
local state = neap.state(neap.grid { cells = { opt.n, 4 } }, {
  k = 0.5,
  u = function(c) return 1 + c.x end,
  w = { type = neap.faces, start = { 1, 2 }, rest = neap.neumann(0) },
  solid = { type = neap.mask, start = function(c) return neap.where(neap.lt(c.x + c.y, 2), 1, 0) end },
})
local fade = state:kernel("fade", function(c) return { u = c.u * (1 - c.k * c.dt) } end)
return neap.model {
  state = state, dt = 0.1, step = function() fade(state) end, stop = { steps = 10 }, mask = "solid", series_every = 1,
  series = state:sum("total", function(c)
    return { total = c.y * c.u + c.w.x, kink = (c.w.y - 2) * neap.where(neap.gt(c.w.y, 2), 3, 1) }
  end),
  pictures = { "u", square = function(c) return c.u ^ 2 end },
  results = function(_, series) return { total = series.total[#series.total], rows = { series.total[1] } } end,
}
"""


def test_the_folder_has_the_run_and_its_gradient(neap, backend):
    words = "gradient", neap.write("decay.lua", DECAY), "--of", "total", "--wrt", "k, u,w", "--verify", "--every", 5
    neap(*words, "--out", "out", *backend, says=("by k", "Taylor test of k passed: order 2.0"))
    record = json.loads((neap.folder / "out/run.json").read_text())
    start = 8 * 24  # The sum of y (1 + x).
    assert abs(record["gradient"]["k"] + start * 0.95**9) < 1e-11 and record["gradient"].keys() == {"k"}
    assert record["of"] == {"name": "total", "value": record["results"]["total"]}
    assert all(test["passed"] for test in record["taylor"].values()) and record["status"] == "done"
    assert {"gradient.nc", "gradient_u.png", "gradient_w.png", "rows.csv", "square.png"} <= set(record["files"])
    slopes, final = (xr.open_dataset(neap.folder / "out" / name) for name in ("gradient.nc", "final.nc"))
    assert np.allclose(slopes.u, 0.95**10 * slopes.y + 0 * slopes.x, rtol=1e-14)
    assert slopes.w_x[0].values.tolist() == [0.5, 1, 1, 1, 1, 1, 0.5] and not slopes.w_y.any()
    assert np.allclose(final.u, 0.95**10 * (1 + final.x), rtol=1e-14)
    assert Image.open(neap.folder / "out/gradient_u.png").width > 300

    neap.run("decay.lua", *backend, out="plain")
    for name in ("series.csv", "u.png", "square.png"):
        assert (neap.folder / "out" / name).read_bytes() == (neap.folder / "plain" / name).read_bytes()


def test_a_sum_over_the_series(neap):
    neap("gradient", neap.write("decay.lua", DECAY), "--of", "total", "--summed", "--wrt", "u", "--out", "out")
    slopes = xr.open_dataset(neap.folder / "out/gradient.nc")
    assert np.allclose(slopes.u[0], 0.5 * (1 - 0.95**11) / 0.05, rtol=1e-14)


def test_refusals(neap):
    def refused(says, *words, status=2):
        neap("gradient", neap.write("decay.lua", DECAY), *words, status=status, says=says)

    refused("--of mean --wrt nu,u", "--of", "total")
    refused(("'n' is an option", "Its parameters: k. Its fields: u, w"), "--of", "total", "--wrt", "n")
    refused("'solid' is a mask", "--of", "total", "--wrt", "solid")
    refused("'' is no parameter", "--of", "total", "--wrt", "k,")
    refused("the result 'rows' is a table", "--of", "rows", "--wrt", "k")
    refused("'kink' does not depend on 'k'", "--of", "kink", "--wrt", "k")
    refused("unknown flag '--resume'", "--of", "total", "--wrt", "k", "--resume")
    refused("memory must be a positive number", "--of", "total", "--wrt", "k", "--memory", 0)
    refused("the Taylor test of 'w' failed", "--of", "kink", "--wrt", "w", "--verify", status=1)


def test_the_sample_of_format_3(neap):
    """Never write it again: it stands for the files that users have. Each of its three steps halves u."""
    shutil.copytree(ROOT / "tests/samples/format-3", neap.folder, dirs_exist_ok=True)
    record = json.loads((neap.folder / "run/run.json").read_text())
    assert (record["format"], record["gradient"]) == (3, {"k": -1.5})
    for name, row in (("final.nc", (np.arange(4) + 0.5) / 8), ("gradient.nc", np.full(4, 1 / 64))):
        neap.run("decay.lua", "--init", f"run/{name}", "--steps", 0, "--force")
        assert np.array_equal(xr.load_dataset(neap.folder / "out/final.nc").u, [row, row])
