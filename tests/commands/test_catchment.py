"""Water on a catchment that is clipped out of its grid."""

import numpy as np
import pytest
from support import final

ROW, COLUMN = np.mgrid[:21, :25]
DOME = 10 - 0.5 * np.hypot(ROW - 10, COLUMN - 12)
BEYOND = np.hypot(ROW - 10, COLUMN - 12) > 9


def flood(neap, heights, no_data, *words):
    rows = "\n".join(" ".join(map(str, row)) for row in np.where(no_data, -9999, heights))
    neap.write("t.asc", f"ncols 25\nnrows 21\nxllcorner 900\nyllcorner 900\ncellsize 10\nNODATA_value -9999\n{rows}\n")
    return neap.run("flood", "terrain=t.asc", "sides=open", *words)["results"]


def test_rain_leaves_across_the_outer_edge_at_its_own_depth(neap):
    results = flood(neap, DOME, BEYOND, "rain=1e-5", "--until", 3600)
    assert abs(results["budget_error"]) < 1e-12
    # The kinematic wave on a cone: q = rain r / 2, at Manning's depth.
    depths = (0.03 * 1e-5 * 10 * np.hypot(ROW - 10, COLUMN - 12)[~BEYOND] / 2 / 0.05**0.5) ** 0.6
    assert results["volume"] == pytest.approx(100 * depths.sum(), rel=0.05)


def test_a_hole_is_a_wall(neap):
    hole = (abs(ROW - 10) <= 1) & (abs(COLUMN - 12) <= 1)
    results = flood(neap, -DOME, BEYOND | hole, "rain=1e-5", "--until", 3600)
    assert results["volume"] > 0.95 * results["volume_rain"]
    assert abs(results["budget_error"]) < 1e-12


def test_a_sea_along_the_outer_edge_stays_still(neap):
    results = flood(neap, DOME, BEYOND, "level=7.3", "rain=1e-30", "--steps", 500)
    assert results["volume_inflow"] + results["volume_outflow"] < 1e-8
    assert np.abs(final(neap).hu).max() < 1e-12
