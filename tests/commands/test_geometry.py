"""Obstacles from files: thin parts, shells that overlap, and transparent colours."""

import numpy as np
import pytest
from PIL import Image
from test_flows import BOX, binary_stl, cells_of, cube, obstacle

INNER, BESIDE = ((3, 4, 2), (5, 7, 5)), ((4, 2, 3), (8, 5, 8))


def inside_out(triangles):
    return triangles[:, ::-1]


SHELLS = {
    "one flipped": ([cube(), inside_out(cube(*BESIDE))], BOX | cells_of(*BESIDE)),
    "a cavity": ([cube(), inside_out(cube(*INNER))], BOX & ~cells_of(*INNER)),
    "a cavity, all flipped": ([inside_out(cube()), cube(*INNER)], BOX & ~cells_of(*INNER)),
    "one within another": ([cube(), cube(*INNER)], BOX),
    "over the edge": ([cube() + (6, 0, 0)], np.roll(BOX, 6, axis=2)),
}


@pytest.mark.parametrize("name", SHELLS)
def test_the_shells_of_an_stl(neap, name):
    shells, solid = SHELLS[name]
    (neap.folder / "a.stl").write_bytes(binary_stl(np.concatenate(shells)))
    assert (obstacle(neap, "stl 'a.stl'") == solid).all()


@pytest.mark.parametrize("mode, clear", [("RGB", (0, 0, 0)), ("L", 0), ("P", 0)])
def test_a_transparent_colour_is_fluid(neap, mode, clear):
    dark = np.zeros((5, 7), bool)
    dark[1:3, 2:6] = True
    grey = Image.fromarray(np.uint8(20 * dark))
    grey.convert(mode).save(neap.folder / "a.png", transparency=clear)
    assert (obstacle(neap, "png 'a.png'", "7, 5") == dark[::-1]).all()


@pytest.mark.parametrize("cells", ["12, 10", "12, 10, 3"])
def test_thin_parts_of_files_cut_the_links_that_a_box_does(neap, cells):
    (neap.folder / "a.stl").write_bytes(binary_stl(cube((5, 2, -9), (5.125, 8, 9))))
    pixels = np.full((80, 96), 255, np.uint8)
    pixels[16:64, 40] = 0
    Image.fromarray(pixels).save(neap.folder / "a.png")
    neap.write(
        "m.lua",
        f"""local neap = require "neap"
local grid, shapes = neap.grid {{ cells = {{ {cells} }} }}, neap.shapes
local function reach(shape) return neap.geometry(grid, shape:turn(30, {{ about = {{ 5, 5 }} }})).reach end
local box = reach(shapes.box {{ centre = {{ 5.0625, 5 }}, size = {{ 0.125, 6 }} }})
local state = neap.state(grid, {{ box = box, stl = reach(shapes.stl "a.stl"), png = reach(shapes.png "a.png") }})
local miss = state:max("miss", function(c) return neap.max(neap.abs(c.stl - c.box) + neap.abs(c.png - c.box)) end)
local cuts = state:sum("cuts", function(c) return neap.total(neap.where(neap.le(c.box, 1), 1, 0)) end)
local function results() return {{ miss = miss(state), cuts = cuts(state) }} end
return neap.model {{ state = state, dt = 1, step = print, stop = {{ steps = 0 }}, pictures = {{}}, results = results }}
""",
    )
    results = neap.run("m.lua")["results"]
    assert results["cuts"] >= 14 and results["miss"] < 1e-5
