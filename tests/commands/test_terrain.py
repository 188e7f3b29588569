"""Terrain files as GIS programs save them, bad ones, and seeded damage to every file that Neap parses itself."""
import os
import random
import struct

import numpy as np
import pytest
import xarray as xr
from PIL import Image

from support import final

HEIGHTS = np.array([[1.5, 2, 3, 4], [5, np.nan, 7, 8], [9, 10, 11, -12.25]])  # North first.
HEADER = "ncols 4\nnrows 3\nxllcorner 400000.5\nyllcorner 5600000\ncellsize 2\nNODATA_value -9999\n"
ROWS = "1.5 2 3 4\n5 -9999 7 8\n9 10 11 -12.25\n"
X, Y = 400001.5 + 2 * np.arange(4), 5600001 + 2.0 * np.arange(3)


def load(neap, name, *words, **expected):
    process = neap("run", "flood", f"terrain={name}", "level=6", *words, "--steps", 3, "--out", "out", **expected)
    if "status" not in expected:
        data = final(neap)
        assert np.array_equal(data.bed.where(data.outside == 0), HEIGHTS[::-1], equal_nan=True) and "1 no-data" in process.out
        assert np.array_equal(data.x, X) and np.array_equal(data.y, Y)
        assert np.allclose(data.h, np.nan_to_num(np.maximum(6 - HEIGHTS[::-1], 0)), 0, 1e-13)


@pytest.mark.parametrize("text", [
    HEADER + ROWS,
    "\ufeff" + (HEADER.upper() + ROWS).replace("\n", "\r\n").replace(" ", "\t") + "\r\n\x1a",
    "cellsize 2\nxllcenter 400001.5\nYLLCENTER 5600001\nnrows 3\nncols 4\n\n" + ROWS.replace(" ", "\n", 5).replace("8\n", "8 ").strip(),
    (HEADER + ROWS).replace(".", ",").replace("\n", "\r"),
    HEADER.replace("cellsize 2", "dx 2\ndy 2.0").replace("-9999", "nan") + ROWS.replace("-9999", "NaN"),
    HEADER.replace("corner 400000.5", "centre 400001.5").replace("NODATA_value", "nodata") + ROWS.strip() + "\x1a",
    HEADER.replace("-9999", "-3.4028234663852886e+38") + ROWS.replace("-9999", "-3.402823e+038"),
])
def test_ascii_grids(neap, text):
    (neap.folder / "t.asc").write_bytes(text.encode())
    load(neap, "t.asc")


@pytest.mark.parametrize("form", ["north first", "south first", "transposed", "packed"])
def test_netcdf_terrains(neap, form):
    data = xr.Dataset({"Band1": (("y", "x"), HEIGHTS), "crs": 0, "quality": (("y", "x"), np.ones((3, 4)))}, {"x": X, "y": Y[::-1]})
    data.x.attrs["units"] = "m"
    data = {"south first": data.sortby("y"), "transposed": data.transpose("x", "y").rename(x="easting", y="northing")}.get(form, data)
    packing = {"Band1": {"dtype": "int16", "scale_factor": 0.25, "_FillValue": -32768}} if form == "packed" else {}
    data.to_netcdf(neap.folder / "t.nc", encoding=packing, format="NETCDF3_CLASSIC" if packing else "NETCDF4")
    load(neap, "t.nc")


@pytest.mark.parametrize("text, says", [
    (HEADER + ROWS[:-10], "cut short: it has 10 of its 4 x 3 values"),
    (HEADER + ROWS + "13\n", "t.asc:10: '13' comes after"),
    (HEADER + ROWS.replace("7", "seven"), "t.asc:8: 'seven' is not a number"),
    (HEADER + ROWS.replace("7", "inf"), "t.asc:8"),
    (HEADER.replace("cellsize 2\n", "") + ROWS, "lacks 'cellsize'"),
    (HEADER.replace("nrows 3", "nrows three") + ROWS, "t.asc:2: 'nrows'"),
    (HEADER.replace("nrows 3", "nrows 2.5") + ROWS, "whole number"),
    (HEADER.replace("cellsize", "celsize") + ROWS, "t.asc:5: 'celsize'"),
    (HEADER.replace("cellsize 2", "cellsize 0") + ROWS, "positive"),
    (HEADER.replace("ncols 4", "ncols 4000000000000") + ROWS, "cannot fit"),
    ("ncols 4\nnrows 3\nxllcorner 7.5\nyllcorner 46.1\ncellsize 0.000833333\n" + ROWS, "degrees"),
    ("ncols 4\nnrows 3\nxllcorner -71\nyllcorner 42\ncellsize 0.008333\n" + "1 " * 12, "degrees"),
    (HEADER + "-9999 " * 12, "no data in any cell"),
    ("", "lacks 'ncols'"),
])
def test_a_bad_ascii_grid(neap, text, says):
    load(neap, neap.write("t.asc", text), status=2, says=says)
    assert not (neap.folder / "out").exists()


def test_units_are_read_or_can_be_stated(neap):
    neap.write("t.asc", "ncols 4\nnrows 3\nxllcorner 0\nyllcorner 0\ncellsize 0.001\n" + "1 " * 12)
    neap("run", "flood", "terrain=t.asc", status=2, says="units=metres")
    neap("run", "flood", "terrain=t.asc", "units=metres", "--steps", 1)
    neap.write("t.prj", 'GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137,298.257223563]],PRIMEM["Greenwich",0],UNIT["Degree",0.0174532925199433]]')
    load(neap, neap.write("t.asc", HEADER + ROWS), status=2, says="in degrees,")


@pytest.mark.parametrize("coordinates, says", [
    ({"lat": [1.0, 2, 3], "lon": X}, "degrees"), ({"y": [0.0, 1, 5], "x": X}, "not evenly spaced"), ({"y": Y, "column": None}, "coordinate variable"),
])
def test_a_bad_netcdf_terrain(neap, coordinates, says):
    given = {name: values for name, values in coordinates.items() if values is not None}
    xr.Dataset({"z": (tuple(coordinates), HEIGHTS)}, given).to_netcdf(neap.folder / "t.nc")
    load(neap, "t.nc", status=2, says=says)


def test_rain_falls_only_on_the_domain_and_water_is_drawn_over_the_ground(neap, backend):
    results = neap.run("flood", f"terrain={neap.write('t.asc', HEADER + ROWS)}", "rain=1e-4", "level=3", "--until", 5, *backend)["results"]
    assert results["volume"] - results["volume_start"] == pytest.approx(11 * 4 * 5e-4, 1e-10) and results["no_data_cells"] == 1
    assert final(neap).h[1, 1] == 0
    picture = Image.open(neap.folder / "out/depth.png").convert("RGB")
    lake, land = picture.getpixel((76 + 560, 36 + 400)), picture.getpixel((76 + 80, 36 + 400))
    assert lake[2] > lake[0] + 30 and len(set(land)) == 1


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        at, span = chance.randrange(len(data) + 1), chance.randint(0, 12)
        words = [b"", b"\0", b"\n", b'"', b",", b";", b"-", b"1e999", b"nan", b"9" * 500, b"\xff\xff\xff\x7f", chance.randbytes(3), data[at - 9:at]]
        data[at:at + span * chance.randint(0, 1)] = chance.choice(words)
    return data[:chance.randrange(len(data) + 1)] if chance.random() < 0.1 else data


TETRAHEDRON = [[(0, 0, 0), (0, 3, 0), (3, 0, 0)], [(0, 0, 0), (3, 0, 0), (0, 0, 3)], [(0, 0, 0), (0, 0, 3), (0, 3, 0)], [(3, 0, 0), (0, 3, 0), (0, 0, 3)]]
SAMPLES = {
    "terrain": (HEADER + ROWS).encode(),
    "table": b'# Paper\n"y";u (m/s);note\n0,5;1.234,5;"a;b"\n1;-2e-3;\n',
    "text_stl": ("solid t\n" + "".join("facet normal 0 0 0\nouter loop\n" + "".join("vertex %d %d %d\n" % corner for corner in face) + "endloop\nendfacet\n"
                                       for face in TETRAHEDRON) + "endsolid t\n").encode(),
    "binary_stl": bytes(80) + struct.pack("<I", 4) + b"".join(struct.pack("<12fH", 0, 0, 0, *sum(face, ()), 0) for face in TETRAHEDRON),
}


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_damaged_file_is_read_or_refused_by_name(neap, kind):
    count, chance = 10 * int(os.environ.get("NEAP_TEST_SEEDS", 15)), random.Random(kind)
    for n in range(count):
        (neap.folder / f"{n}.bad").write_bytes(damaged(SAMPLES[kind], chance) if n else SAMPLES[kind])
    reader = {"terrain": "neap.terrain(path)", "table": "neap.table(path)"}.get(kind, "neap.shapes.stl(path):fill(field)")
    neap.write("m.lua", f"""local neap = require "neap"
local field = neap.kind({{ fields = {{ d = neap.scalar }} }}):on(neap.grid {{ cells = {{ 4, 4, 4 }} }}).d
for n = 0, {count - 1} do
  local path = n .. ".bad"
  local read, problem = pcall(function() {reader} end)
  print(read and "read" or type(problem) == "table" and problem.status == 2 and problem.message:find(path, 1, true) and "refused" or problem)
end
neap.run("heat", {{ n = 1 }}, {{ steps = 0 }})""")
    outcomes = neap("run", "m.lua", errors="replace").out.splitlines()
    assert outcomes[0] == "read" and set(outcomes) == {"read", "refused"}
