"""Conservation laws, gas and sound, from the command line."""

import re

import numpy as np
import pandas as pd
import xarray as xr
from conftest import ROOT
from support import contents, final, on_ranks

BLAST = """local neap = require "neap"
return neap.gas {
  grid = neap.grid { cells = { 37 }, size = { 1 } },
  rho = 1,
  p = function(c) return neap.where(neap.lt(c.x, 0.3), 1000, 0.01) end,
  right = function(c) return { rho = 1, u = { -100 * c.t }, p = 0.01 } end,
  average_from = 1e-4,
  averages = { "rho", uu = function(c) return c.u.x ^ 2 end },
  results = function(state) return { spectrum = neap.spectrum(state.u) } end,
  stop = { time = 0.02 },
}
"""


def example(page, name):
    return re.search(rf"```lua\n-- {name}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


def test_laws_are_short():
    assert len(example("conservation.md", "burgers.lua").splitlines()) <= 12
    assert len((ROOT / "lua/neap/physics/gas/equations.lua").read_text().splitlines()) <= 60


def test_the_tutorial_has_the_orders_that_it_says(neap):
    neap.write("traffic.lua", example("tutorial.md", "traffic.lua"))
    command = re.search(r"neap (compare traffic.*)", (ROOT / "docs/tutorial.md").read_text())[1]
    neap(*command.split(), "--out", "out")
    rows = pd.read_csv(neap.folder / "out/compare.csv")
    orders = rows.dropna(subset="order").set_index("reconstruction").order
    assert abs(orders["constant"] - 1) < 0.1 and 1.5 < orders["minmod"] < 2 and abs(orders["weno5"] - 5) < 0.3
    np.testing.assert_allclose(rows.total_rho, 0.3, rtol=1e-13)


def test_means_and_spectra_keep_their_bits_across_a_restart_on_ranks(neap):
    neap.write("blast.lua", BLAST)
    neap.run("blast.lua", "--steps", 60, out="whole")
    neap.run("blast.lua", "--steps", 30, "--resume")
    neap.run("blast.lua", "--steps", 60, "--resume", prefix=on_ranks(2))
    xr.testing.assert_identical(final(neap), final(neap, "whole"))
    assert contents(neap.folder / "out")["spectrum.csv"] == contents(neap.folder / "whole")["spectrum.csv"]
    assert final(neap).uu_mean.max() > 1


def test_pictures_of_means_that_have_not_begun_are_left_out(neap):
    pictures = 'pictures = { "rho", "rho_mean", stress = function(c) return c.uu_mean end }, stop ='
    neap.write("blast.lua", BLAST.replace("stop =", pictures))
    neap("run", "blast.lua", "reconstruction=constant", "--until", 1e-5, "--out", "out", says="left out")
    assert (neap.folder / "out/rho.png").exists() and not (neap.folder / "out/stress.png").exists()


def test_receivers_hear_the_wavelet_of_an_endless_medium(neap):
    """In 2-D, p is the integral of w(t - r cosh(s) / c) ds / (2 pi). Any echo from the edge would show."""
    neap.run("acoustic", "layered=false", "frequency=6", "n=120")
    series = pd.read_csv(neap.folder / "out/series.csv")
    heard = series.filter(like="receiver").to_numpy()
    s = (np.arange(2000) + 0.5) / 400
    for n in (0, 2, 7):
        delay = np.hypot(200 * n - 800, 100) * np.cosh(s) / 1500
        phase = (np.pi * (6 * (series.time.to_numpy()[:, None] - delay) - 1.5)) ** 2
        exact = ((1 - 2 * phase) * np.exp(-phase)).sum(axis=1) / 400 / (2 * np.pi)
        assert np.abs(heard[:, n] - exact).max() < 0.01 * exact.max()
