"""Floods on a terrain, with their inputs from files and their results for a GIS."""

import numpy as np
import pytest
import xarray as xr
from rasters import CORNER, HEIGHTS, US_FOOT, UTM, assert_refused, read, system, with_hole, write
from support import final, on_ranks

GENTLE = with_hole(np.nan, HEIGHTS / 100)
STORM = "time (min),rain (mm/h)\n0,36\n0.25,180\n0.5,0\n1,0\n"
MAPS = {"h_max": "m", "speed_max": "m s-1", "arrival": "s"}


def test_a_storm_on_a_geotiff(neap):
    write(neap.folder / "dem.tif", GENTLE)
    write(neap.folder / "n.tif", np.full((3, 4), 0.05), cell=20)
    write(neap.folder / "lake.tif", np.where(HEIGHTS < 115, 1.2, np.nan))
    words = "flood", "terrain=dem.tif", "rain=" + neap.write("storm.csv", STORM), "level=lake.tif"
    run, uniform = neap.run(*words, "manning=n.tif"), neap.run(*words, "manning=0.05", out="uniform")
    assert run["time"] == 60 and run["results"]["volume_rain"] == pytest.approx(4700 * 15 * 6e-5, 1e-12)
    assert run["results"]["volume_start"] == pytest.approx(100 * (1.2 - HEIGHTS[HEIGHTS < 115] / 100).sum(), 1e-12)
    assert run["steps"] == uniform["steps"]
    data = final(neap)
    np.testing.assert_allclose(data.h, final(neap, "uniform").h, 1e-6)
    for name, unit in MAPS.items():
        expected = data[name].values[::-1]
        assert np.array_equal(np.isnan(expected), np.isnan(GENTLE)) and data[name].units == unit
        for path in [neap.folder / f"out/{name}.tif", f"NETCDF:{neap.folder}/out/final.nc:{name}"]:
            values, transform, crs, own_unit = read(path)
            assert transform == (CORNER[0], 10, 0, CORNER[1], 0, -10) and crs.IsSame(system(UTM)) and own_unit == unit
            hidden = (expected == -1) & str(path).endswith(".tif")
            assert np.array_equal(values, np.where(hidden, np.nan, expected), equal_nan=True)
    speed = (np.hypot(data.hu, data.hv) / data.h).where(data.h > 1e-5)
    assert (data.arrival == -1).any() and not (speed > data.speed_max * (1 + 1e-12)).any()
    assert (data.speed_max > 1.1 * speed).any()


def test_maps_of_rain_and_infiltration_keep_their_totals(neap):
    rain = np.random.default_rng(2).uniform(50, 100, (12, 16))
    write(neap.folder / "dem.tif", 0 * HEIGHTS)
    write(neap.folder / "rain.tif", rain, cell=5)
    write(neap.folder / "soil.tif", np.full((1, 1), 0.5), cell=80, UnitType="in/hr")
    words = "terrain=dem.tif", "rain=rain.tif", "rain_units=mm/h", "infiltration=soil.tif"
    results = neap.run("flood", *words, "--until", 36)["results"]
    assert results["volume_rain"] == pytest.approx(rain.mean() * 1e-5 * 4800, 1e-9)
    assert results["volume_infiltration"] == pytest.approx(12.7 * 1e-5 * 4800, 1e-9)


def test_text_files_beside_a_script_in_another_folder_are_told_apart(neap):
    at = neap.folder / "study"
    at.mkdir()
    write(at / "dem.tif", 0 * HEIGHTS, crs=None)
    write(at / "depth.txt", 0 * HEIGHTS + 2, crs=None, driver="AAIGrid")
    (at / "storm.txt").write_text(STORM)
    (at / "m.lua").write_text(
        'return require("neap").water { terrain = "dem.tif", h = "depth.txt", rain = "storm.txt" }'
    )
    assert neap.run("study/m.lua")["results"]["volume"] == pytest.approx(4800 * (2 + 15 * 6e-5), 1e-12)


def test_places_and_results_keep_the_files_coordinates(neap):
    write(neap.folder / "dem.tif", GENTLE, crs="EPSG:4326", corner=(10, 60), cell=1e-4)
    neap.write("q.csv", "t (min),q (l/s)\n0,0\n1,600\n")
    neap.write(
        "m.lua",
        """local neap = require "neap"
return neap.water {
  terrain = "dem.tif",
  manning = 0.03,
  left = neap.inflow("q.csv", { from = 59.9994, to = 59.9996 }),
  sources = { pipe = { at = { 10.00005, 59.99945 }, flow = "q.csv" } },
  gauges = { top = { 10.00075, 59.99995 } },
  stop = { time = 30 },
}""",
    )
    results = neap.run("m.lua")["results"]
    assert results["top_level"] == 1.57 and results["volume"] == pytest.approx(2 * 4.5, 1e-9)
    for path in [neap.folder / "out/h_max.tif", f"NETCDF:{neap.folder}/out/final.nc:h"]:
        _, transform, crs, _ = read(path)
        assert np.allclose(transform, (10, 1e-4, 0, 60, 0, -1e-4), 0, 1e-12) and crs.IsGeographic()
    assert "interpolating" not in neap("run", "m.lua", "--init", "out/final.nc", "--steps", 0, "--out", "next").err
    xr.testing.assert_allclose(final(neap, "next").drop_vars("time"), final(neap).drop_vars("time"), 1e-15, 0)


def test_ranks_and_a_resume_write_the_same_maps(neap):
    write(neap.folder / "dem.tif", GENTLE, crs="EPSG:2263", corner=(1e6, 2e5))
    write(neap.folder / "n.tif", np.linspace(0.02, 0.2, 192).reshape(12, 16), crs=None, corner=(1e6, 2e5), cell=5)
    words = "flood", "terrain=dem.tif", "rain=" + neap.write("storm.csv", STORM), "manning=n.tif", "sides=open"
    run = neap.run(*words, out="whole")
    assert run["results"]["volume_rain"] == pytest.approx(4700 * US_FOOT**2 * 15 * 6e-5, 1e-12)
    neap.run(*words, "--steps", 5, "--checkpoint-every", 5)
    neap.run(*words, "--resume", prefix=on_ranks(2))
    for name in MAPS:
        assert (neap.folder / f"out/{name}.tif").read_bytes() == (neap.folder / f"whole/{name}.tif").read_bytes()


def test_values_that_cannot_be_meant_are_refused(neap):
    at = neap.folder
    write(at / "dem.tif", GENTLE)
    write(at / "feet.tif", UnitType="ft")
    write(at / "codes.tif", (HEIGHTS % 4 + 1).astype("u1"))
    write(at / "mask.tif", (HEIGHTS == 100).astype("u1"))
    write(at / "patch.tif", np.where(HEIGHTS == 100, 21, 0.03))
    write(at / "negative.tif", np.where(HEIGHTS == 100, -1, 1e-5))
    neap.write("bare.csv", "time,rain\n0,36\n60,0\n")
    neap.write("flow.csv", "time,flow (cfs)\n0,36\n60,0\n")
    cases = {
        "W { manning = 'codes.tif' }": "codes.tif runs from 1 to 4, which cannot be Manning's n",
        "W { manning = 'mask.tif' }": "cannot be Manning's n",
        "W { manning = 'patch.tif' }": "runs from 0.03 to 21",
        "W { manning = 'negative.tif' }": "cannot be Manning's n",
        "W { infiltration = 'negative.tif' }": "infiltration in negative.tif must be at least 0, not -1",
        "W { rain = 'codes.tif' }": "rain in codes.tif reaches 4 m/s, which cannot be meant",
        "W { rain = 'bare.csv' }": "rain in bare.csv reaches 36 m/s",
        "W { rain = 'flow.csv' }": "cannot be converted from m3/s to m/s",
        "W { left = neap.discharge(neap.time_series 'flow.csv') }": "must be in m2/s, but flow.csv is in m3/s",
        "W { level = 'bare.csv' }": "`level` is a start, so it takes a map",
        "W { terrain = 'feet.tif', level = 'codes.tif' }": "the terrain's heights were not in metres",
    }
    setup = "local function W(spec) spec.terrain = spec.terrain or 'dem.tif'; neap.water(spec) end"
    assert_refused(neap, cases, setup)
