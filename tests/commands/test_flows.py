"""Lattice Boltzmann against NumPy, users' own parts, and obstacles from files."""
import itertools
import struct

import numpy as np
import pytest
import xarray as xr
from PIL import Image
from support import final

DIRECTIONS = np.array([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)])
WEIGHTS = np.array([4 / 9] + [1 / 9] * 4 + [1 / 36] * 4)[:, None, None]


def test_lbm_d2q9_agrees_with_numpy(neap, backend):
    neap.run("lbm_d2q9", "n=37", "--steps", 0, out="start")
    neap.run("lbm_d2q9", "n=37", "--steps", 40, *backend)
    f, last = (np.array([final(neap, out)[f"f_{i + 1}"] for i in range(9)]) for out in ("start", "out"))
    solid = final(neap).solid.values == 1
    for _ in range(40):
        f = np.array([np.where(np.roll(solid, c[::-1], (0, 1)), f[(DIRECTIONS == -c).all(1).argmax()], np.roll(f[i], c[::-1], (0, 1)))
                      for i, c in enumerate(DIRECTIONS)])
        u = np.tensordot(DIRECTIONS.T, f, 1) / f.sum(0)
        along = np.tensordot(DIRECTIONS, u, 1)
        f += (WEIGHTS * f.sum(0) * (1 + 3 * along + 4.5 * along**2 - 1.5 * (u**2).sum(0)) - f) / 0.56
    assert solid.any() and np.abs(f - last)[:, ~solid].max() < 1e-13


def test_a_flow_stores_u_and_p_and_prints_its_numbers(neap):
    neap("run", "taylor_green", "method=lbm", "re=20", "--until", 1, "--out", "out", says=["tau = ", "Mach"])
    data = final(neap)
    decay = np.exp(-2 * float(data.time) / 20)
    assert set(data.data_vars) == {"u_x", "u_y", "p"}
    assert abs(data.u_x - np.sin(data.x) * np.cos(data.y) * decay).max() < 2e-3
    assert abs(data.p - (np.cos(2 * data.x) + np.cos(2 * data.y)) / 4 * decay**2).max() < 2e-2


def test_a_flow_starts_from_a_file(neap):
    zeros = (("y", "x"), np.zeros((8, 8)))
    xr.Dataset({"u_x": zeros, "u_y": zeros, "p": zeros}).assign(u_y=lambda data: data.u_y + 0.5).to_netcdf(neap.folder / "start.nc")
    neap.run("taylor_green", "n=8", "--steps", 9, "--init", "start.nc")
    assert abs(final(neap).u_y - 0.5).max() < 1e-13


@pytest.mark.parametrize("method, steps", [("lbm", 300), ("projection", 20), ("stam", 10)])
def test_a_flow_has_the_same_bits_on_any_threads(neap, method, steps):
    for threads in (1, 3):
        neap.run("cylinder", "n=20", f"method={method}", "--steps", steps, "--threads", threads, out=f"out{threads}")
    assert final(neap, "out1").equals(final(neap, "out3"))


def test_a_users_own_collision_and_method(neap):
    neap.write("mine.lua", "return function(cell) return cell.f + cell.omega * (cell.equilibrium() - cell.f) end")
    own = neap.run("poiseuille", "n=8", "method=lbm", "collision=./mine.lua")["results"]["error"]
    assert own == pytest.approx(neap.run("poiseuille", "n=8", "method=lbm", "collision=bgk", "--force")["results"]["error"], 1e-8)
    neap.write("still.lua", "return function(flow) return { dt = 0.5, step = function() flow.u:set { 3, 4 } end } end")
    assert neap.run("taylor_green", "method=still.lua", "--force")["results"]["energy"] == 12.5
    neap("run", "cavity", "method=lbm", "collision=tr", status=2, says="did you mean 'trt'?")


def obstacle(neap, shape, cells="10, 10, 10", **expected):
    neap.write("m.lua", f"""local neap = require "neap"
return neap.flow {{ grid = neap.grid {{ cells = {{ {cells} }}, periodic = true }}, viscosity = 1, speed = 1, stop = {{ steps = 0 }},
  obstacles = neap.shapes.{shape}, pictures = {{}}, method = function() return {{ dt = 1, step = print }} end }}""")
    process = neap("run", "m.lua", "--out", "out", "--force", **expected)
    return process if expected else final(neap).solid.values == 1


def cube(low=(2, 3, 1), high=(6, 9, 6)):
    triangles = []
    for axis, side in itertools.product(range(3), (0, 1)):
        quad = [np.where(np.roll((side, a, b), axis), high, low) for a, b in ((0, 0), (1, 0), (1, 1), (0, 1))][:: 1 if side else -1]
        triangles += [quad[:3], [quad[0], *quad[2:]]]
    return np.array(triangles, float)


def text_stl(triangles):
    facets = ("facet normal 0 0 0\n outer loop\n" + "".join("  vertex %e %e %e\n" % tuple(v) for v in t) + " endloop\nendfacet\n" for t in triangles)
    return ("solid my cube\n" + "".join(facets) + "endsolid my cube\n").encode()


def binary_stl(triangles):
    return b"solid, but binary".ljust(80) + struct.pack("<I", len(triangles)) + b"".join(struct.pack("<12fH", 0, 0, 0, *t.ravel(), 0) for t in triangles)


def cells_of(low, high):
    inside = np.zeros((10, 10, 10), bool)
    inside[low[2] : high[2], low[1] : high[1], low[0] : high[0]] = True
    return inside


BOX = cells_of((2, 3, 1), (6, 9, 6))
STL_FORMS = {
    "text": text_stl(cube()),
    "binary": binary_stl(cube()),
    "from Windows": b"\xef\xbb\xbf" + text_stl(cube()).upper().replace(b"\n", b"\r\n"),
    "two solids that overlap": text_stl(cube(high=(5, 9, 6))) + text_stl(cube(low=(3, 3, 1))),
    "facing both ways": binary_stl(np.concatenate([cube()[:5], cube()[5:, ::-1]])),
}


@pytest.mark.parametrize("form", STL_FORMS)
def test_an_stl_box_covers_exactly_its_cells(neap, form):
    (neap.folder / "a.stl").write_bytes(STL_FORMS[form])
    assert (obstacle(neap, "stl 'a.stl'") == BOX).all()


def test_an_stl_turned_sliced_and_through_cell_centres(neap):
    (neap.folder / "a.stl").write_bytes(text_stl(cube()))
    assert (obstacle(neap, "stl('a.stl'):turn(90, { about = { 5, 5 } })") == cells_of((1, 2, 1), (7, 6, 6))).all()
    assert obstacle(neap, "stl('a.stl'):turn(90, { about = { 5, 5, 5 }, axis = { 1, 0, 0 } })").sum() == 120
    assert obstacle(neap, "stl('a.stl'):move { 0.5, 0.5, 0.5 }").sum() == 5 * 7 * 6  # A centre on the surface is solid.
    assert (obstacle(neap, "stl 'a.stl'", "10, 10") == BOX[3]).all()
    turned = ":turn(33, { about = { 5, 5, 5 }, axis = { 1, 2, 3 } })"
    assert (obstacle(neap, "stl('a.stl')" + turned) == obstacle(neap, "box({ centre = { 4, 6, 3.5 }, size = { 4, 6, 5 } })" + turned)).all()


@pytest.mark.parametrize("data, says", [
    (None, "No such file"),
    (b"", "only 0 bytes"),
    (binary_stl(cube())[:-7], "cut short"),
    (binary_stl(cube())[:80] + b"\xff\xff\xff\xff\0", "cut short"),
    (text_stl(cube())[:700], "cut short at line"),
    (text_stl(cube())[: -len("endsolid my cube\n")], "cut short"),
    (text_stl(cube()).replace(b"2.0", b"2,0", 1), "a.stl:4: expected a finite number"),
    (text_stl(cube()[1:]), "open surface"),
    (binary_stl(cube() * np.nan), "not a finite number"),
    (b"solid\nendsolid\n", "no triangles"),
], ids=range(10))
def test_a_bad_stl(neap, data, says):
    if data is not None:
        (neap.folder / "a.stl").write_bytes(data)
    assert obstacle(neap, "stl 'a.stl'", status=2, says=["m.lua:2", "a.stl", says]).err.count("\n") == 1


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA", "I;16"])
def test_a_png_mask_has_y_upward(neap, mode):
    dark = np.zeros((5, 7), bool)
    dark[0, :3] = dark[:4, 0] = True
    pixels = np.kron(dark, np.ones((3, 3), bool))
    image = Image.fromarray(np.uint8(255 * ~pixels))
    if mode == "RGBA":
        image = Image.fromarray(np.uint8(np.dstack([0 * pixels] * 3 + [255 * pixels])))
    (Image.fromarray(np.uint16(65535 * ~pixels)) if mode == "I;16" else image.convert(mode)).save(neap.folder / "a.png")
    assert (obstacle(neap, "png 'a.png'", "7, 5") == dark[::-1]).all()


def test_a_bad_png(neap):
    Image.new("L", (40, 40), 255).save(neap.folder / "a.png")
    obstacle(neap, "png 'a.png'", status=2, says="covers no cell: it is empty")
    (neap.folder / "a.png").write_bytes((neap.folder / "a.png").read_bytes()[:50])
    assert obstacle(neap, "png 'a.png'", status=2, says="cut short").err.count("\n") == 1
    obstacle(neap, "png 'm.lua'", status=2, says="not a PNG")
