"""Terrains and maps in the formats, units and coordinate systems of GIS programs."""

import netCDF4
import numpy as np
import xarray as xr
from osgeo import gdal, osr
from rasters import CORNER, FOOT, HEIGHTS, US_FOOT, UTM, assert_refused, evaluate, system, with_hole, write

X, Y = 500005 + 10 * np.arange(8), 4000055 - 10 * np.arange(6)
HOLED = with_hole(np.nan)
LONG_ISLAND = "EPSG:2263"

TERRAIN = """
local function T(path, options)
  local terrain = neap.terrain(path, options)
  local s = neap.state(terrain.grid, { bed = neap.scalar, outside = neap.mask })
  terrain:fill(s.bed, s.outside)
  local list, outside = { table.unpack(terrain.grid.spacing) }, s.outside:values()
  for n, height in ipairs(s.bed:values()) do list[2 + n] = outside[n] > 0 and "nan" or height end
  return list
end"""
MAP = """
local grid = neap.terrain("dem.tif").grid
local function M(path, options, on) return neap.raster(path, on or grid, options):values() end"""


def netcdf(path, values=HEIGHTS, name="elevation", mapping=None, x=X, y=Y, axes=None, **attributes):
    data = xr.Dataset({name: (("y", "x"), values, attributes)}, {"x": ("x", x, axes), "y": ("y", y, axes)})
    if mapping:
        data["crs"], data[name].attrs["grid_mapping"] = xr.DataArray(0, attrs=mapping), "crs"
    data.to_netcdf(path)


def ascii_grid(path, prj):
    write(path, crs=None, driver="AAIGrid")
    path.with_suffix(".prj").write_text(prj)


def esri(name):
    return system(name).ExportToWkt(["FORMAT=WKT1_ESRI"])


def assert_terrains(neap, cases, tolerance=1e-12):
    for case, found in evaluate(neap, cases, TERRAIN).items():
        assert not isinstance(found, str), found
        spacing, heights = cases[case]
        assert np.allclose(found[:2], spacing, tolerance, 0), (case, found[:2])
        assert np.allclose(found[2:].reshape(6, 8)[::-1], heights, 1e-12, 0, equal_nan=True), case


def test_formats_and_marks_for_no_data(neap):
    at = neap.folder

    def mask(raster):
        raster.CreateMaskBand(gdal.GMF_PER_DATASET)
        raster.GetRasterBand(1).GetMaskBand().WriteArray(255 * np.isfinite(HOLED).astype("u1"))

    def turn_over(raster):
        raster.SetGeoTransform((CORNER[0], 10, 0, CORNER[1] - 60, 0, 10))

    write(at / "zero.tif", with_hole(0), NoDataValue=0)
    write(at / "nan.tif", HOLED.astype("f4"))
    write(at / "mask.tif", edit=mask)
    write(at / "unsaid.tif", with_hole(-32768, dtype="i2"))
    write(at / "limit.tif", with_hole(np.finfo("f4").min, dtype="f4"))
    write(at / "packed.tif", with_hole(-1, 2 * (HEIGHTS - 100), "i2"), NoDataValue=-1, Scale=0.5, Offset=100)
    write(at / "south.tif", HOLED[::-1], edit=turn_over)
    for name, driver in {"t.img": "HFA", "t.flt": "EHdr", "t.sdat": "SAGA", "t.grd": "GS7BG", "t.nc": "netCDF"}.items():
        write(at / name, with_hole(-99, dtype="f4"), driver=driver, NoDataValue=-99)
    first_missing = np.where(HEIGHTS == 150, np.nan, HEIGHTS)
    header = "ncols 8\nnrows 6\nxllcorner 1e5\nyllcorner 1e5\ncellsize 10"
    np.savetxt(at / "first.txt", first_missing, header=header, comments="")
    netcdf(at / "range.nc", with_hole(-600), valid_range=[-500.0, 9000.0])
    netcdf(at / "most.nc", with_hole(9001), valid_max=9000.0)
    netcdf(at / "missing.nc", with_hole(-1), missing_value=-1.0)
    netcdf(at / "unwritten.nc", with_hole(netCDF4.default_fillvals["i2"], dtype="i2"))
    axes = {"xc": ("xc", X, {"axis": "X"}), "yc": ("yc", Y, {"axis": "Y"})}
    xr.Dataset({"z": (("xc", "yc"), HOLED.T)}, axes).to_netcdf(at / "axes.nc")
    names = "zero nan mask unsaid limit packed south".replace(" ", ".tif ") + ".tif t.img t.flt t.sdat t.grd t.nc "
    names += "range.nc most.nc missing.nc unwritten.nc axes.nc"
    cases = {f"T'{name}'": (10, HOLED) for name in names.split()}
    cases["T'first.txt'"] = (10, first_missing)
    write(at / "trench.tif", HEIGHTS - 10099)
    assert_terrains(neap, {**cases, "T'trench.tif'": (10, HEIGHTS - 10099)})


def test_other_text_grids_take_no_word_for_zero_and_never_shift(neap):
    heights = with_hole(np.nan, HEIGHTS - 100)  # One is 0.
    rows = [" ".join(f"{value:.1f}" for value in row) for row in heights]
    grass = "north: 4000060\nsouth: 4000000\neast: 500080\nwest: 500000\nrows: 6\ncols: 8\n{}" + "\n".join(rows)
    surfer = "DSAA\n8 6\n500005 500075\n4000005 4000055\n0 57\n" + "\n".join(rows[::-1]).replace("nan", "1.70141e38")
    xyz = "x,y,z\n" + "".join(f"{X[i]},{Y[j]},{value}\n" for (j, i), value in np.ndenumerate(heights))
    gap = "".join(line for line in xyz.splitlines(True) if "nan" not in line)
    good = {
        "star.txt": grass.format("").replace("nan", "*"),
        "null.asc": grass.format("null: *\n").replace("nan", "*"),
        "number.txt": grass.format("null: -1\n").replace("nan", "-1"),
        "commas.grd": surfer.replace(".", ","),
        "mark.xyz": xyz.replace("nan", "-9999"),
    }
    bad = {
        "word.txt": (grass.format("").replace("57.0", "n.a."), "word.txt:7: 'n.a.' is not a number"),
        "short.txt": (grass.format("").replace(" 57.0", ""), "it has 47 of its 8 x 6 values"),
        "scaled.txt": (grass.format("multiplier: 0.1\n"), "its 'multiplier' cannot be read"),
        "long.grd": (surfer + " 1", "comes after the 8 x 6 values"),
        "gap.xyz": (gap, "could not be told from heights of 0"),
        "word.xyz": (gap.replace(",57.0", ",NA"), "word.xyz:9: a word here is not a number"),
        "minus.xyz": (gap.replace(",57.0", ",57.0-"), "minus.xyz:9: a word here is not a number"),
    }
    assert_terrains(neap, {f"T'{neap.write(name, text)}'": (10, heights) for name, text in good.items()})
    assert_refused(neap, {f"T'{neap.write(name, text)}'": says for name, (text, says) in bad.items()}, TERRAIN)


def test_units_are_converted(neap):
    at = neap.folder
    state_plane = "Projection STATEPLANE\nFipszone 3104\nDatum NAD83\nUnits FEET\nZunits {}\nParameters\n"
    write(at / "feet.tif", crs=LONG_ISLAND, corner=(1e6, 2e5))
    write(at / "compound.tif", crs=UTM + "+6360")
    write(at / "depths.tif", crs=UTM + "+5715")
    write(at / "band.tif", UnitType="ft")
    write(at / "bare.tif", crs=None)
    ascii_grid(at / "arc.asc", state_plane.format("NO"))
    ascii_grid(at / "arc_metres.asc", state_plane.format("METERS"))
    ascii_grid(at / "navd.asc", esri(UTM + "+6360"))
    ascii_grid(at / "scant.asc", 'PROJCS["mine",UNIT["Meter",1.0]]')
    netcdf(at / "feet.nc", mapping={"crs_wkt": system(LONG_ISLAND).ExportToWkt()})
    netcdf(at / "cm.nc", units="cm")
    netcdf(at / "km.nc", x=X / 1000, y=Y / 1000, axes={"units": "km"})
    netcdf(at / "down.nc", name="depth", units="m", positive="down")
    in_feet = (10 * US_FOOT, HEIGHTS * US_FOOT)
    cases = {
        "T'feet.tif'": in_feet,
        "T'feet.nc'": in_feet,
        "T'arc.asc'": in_feet,
        "T'arc_metres.asc'": (10 * US_FOOT, HEIGHTS),
        "T('feet.tif', { height_units = 'metres' })": (10 * US_FOOT, HEIGHTS),
        "T('feet.tif', { units = 'metres' })": (10, HEIGHTS),
        "T('bare.tif', { units = 'feet' })": (10 * FOOT, HEIGHTS * FOOT),
        "T('bare.tif', { crs = 'EPSG:2263' })": in_feet,
        "T('bare.tif', { positive = 'down' })": (10, -HEIGHTS),
        "T'compound.tif'": (10, HEIGHTS * US_FOOT),
        "T'navd.asc'": (10, HEIGHTS * US_FOOT),
        "T'band.tif'": (10, HEIGHTS * FOOT),
        "T'scant.asc'": (10, HEIGHTS),
        "T'cm.nc'": (10, HEIGHTS / 100),
        "T'km.nc'": (10, HEIGHTS),
        "T'down.nc'": (10, -HEIGHTS),
        "T'depths.tif'": (10, -HEIGHTS),
    }
    assert_terrains(neap, cases, 1e-9)


def test_degrees_and_mercator_get_their_true_size(neap):
    """On WGS 84 at 60 degrees north, a degree spans 55,800 m of the parallel and 111,412 m of the meridian."""
    at, degree = neap.folder, np.array([55800, 111412])
    write(at / "degrees.tif", crs="EPSG:4326", corner=(10, 60.0003), cell=1e-4)
    write(at / "bare.tif", crs=None, corner=(10, 60.0003), cell=1e-4)
    netcdf(at / "degrees.nc", x=10 + 1e-4 * np.arange(8), y=60 - 1e-4 * np.arange(6), axes={"units": "degrees"})
    write(at / "web.tif", crs="EPSG:3857", corner=(1.2e6, 6378137 * np.log(np.tan(np.radians(75))) + 30))
    cases = {case: (1e-4 * degree, HEIGHTS) for case in ["T'degrees.tif'", "T'degrees.nc'"]}
    cases["T('bare.tif', { units = 'degrees' })"] = (1e-4 * degree, HEIGHTS)
    cases["T'web.tif'"] = (np.degrees(10 / 6378137) * np.array([1, 0.5]) * degree, HEIGHTS)
    assert_terrains(neap, cases, 2e-5)


def test_a_terrain_that_cannot_be_meant_is_refused(neap):
    at = neap.folder
    write(at / "good.tif")
    (at / "cut.tif").write_bytes((at / "good.tif").read_bytes()[:-100])
    (at / "words.tif").write_text("no raster at all")
    gdal.Translate(str(at / "mosaic.vrt"), str(at / "good.tif"))
    write(at / "wide.tif", crs="EPSG:4326", corner=(10, 60), cell=0.1)
    write(at / "photo.tif", [HEIGHTS.astype("u1")] * 3)
    write(at / "nowhere.tif", crs=None, corner=None)
    write(at / "turned.tif", edit=lambda raster: raster.SetGeoTransform((5e5, 8, 6, 4e6, 6, -8)))
    write(at / "pit.tif", with_hole(-2e9))
    write(at / "unit.tif", UnitType="hands")
    ascii_grid(at / "prj.asc", 'PROJCS["mine",UNIT["Foot_US",0.3048]]')
    netcdf(at / "depth.nc", name="depth")
    cases = {
        "T'cut.tif'": "cannot read cut.tif as a raster",
        "T'words.tif'": "cannot read words.tif as a raster: it is damaged, or in none of the usual formats",
        "T'absent.tif'": "absent.tif: there is no such file",
        "T'mosaic.vrt'": "convert it to GeoTIFF",
        "T'/vsimem/made-up.tif'": "must be a file on this computer",
        "T'/vsizip/made-up.zip/dem.tif'": "must be a file on this computer",
        "T'file://made-up.tif'": "must be a file on this computer",
        "T'GTIFF_DIR:1:good.tif'": "there is no such file",
        "T'wide.tif'": "vary in size or shape by 1.8%",
        "T'photo.tif'": "has 3 bands; say which",
        "T'nowhere.tif'": "does not say where it lies",
        "T'turned.tif'": "is rotated",
        "T'pit.tif'": "holds -2e+09, which is no height",
        "T'unit.tif'": "'hands' is not a known unit of length",
        "T'prj.asc'": "its coordinate system cannot be read",
        "T'depth.nc'": "may hold depths or heights",
        "T('good.tif', { crs = 'EPSG:1' })": "crs must be a known code",
    }
    assert_refused(neap, cases, TERRAIN)


def test_a_map_is_taken_from_any_grid(neap, backend):
    at, rough = neap.folder, np.random.default_rng(1).random((18, 24))
    write(at / "dem.tif", with_hole(-9999), NoDataValue=-9999)
    write(at / "same.tif", with_hole(-1, rough[:6, :8]), NoDataValue=-1)
    write(at / "larger.asc", rough, crs=None, corner=(CORNER[0] - 20, CORNER[1] + 10), driver="AAIGrid")
    write(at / "fine.tif", rough, cell=10 / 3)
    write(at / "coarse.tif", rough[:3, :4], cell=20, UnitType="mm/h")
    write(at / "packed.tif", np.arange(12, dtype="u1").reshape(3, 4), cell=20, Scale=0.01, Offset=0.02)
    write(at / "lake.tif", np.where(HEIGHTS < 120, 7, -1.0), NoDataValue=-1)
    netcdf(at / "fine.nc", rough[:12, :16], x=500002.5 + 5 * np.arange(16), y=4000057.5 - 5 * np.arange(12))
    # A map in degrees of the easting and northing themselves.
    lon, lat = np.meshgrid(-75.0005 + 1e-5 * (np.arange(200) + 0.5), 36.1457 - 1e-5 * (np.arange(150) + 0.5))
    to_utm = osr.CoordinateTransformation(system("EPSG:4326"), system(UTM))
    points = np.array(to_utm.TransformPoints(np.c_[lon.ravel(), lat.ravel()])).reshape(150, 200, 3)
    plane = points[..., 0] - 500000 + 2 * (points[..., 1] - 4000000)
    write(at / "degrees.tif", plane, crs="EPSG:4326", corner=(-75.0005, 36.1457), cell=1e-5)
    cases = {
        "M'same.tif'": (with_hole(0, rough[:6, :8]), 0),
        "M'larger.asc'": (rough[1:7, 2:10], 1e-15),
        "M'fine.tif'": (rough.reshape(6, 3, 8, 3).mean((1, 3)), 1e-9),
        "M('fine.tif', { sampling = 'nearest' })": (rough[1::3, 1::3], 0),
        "M'fine.nc'": (rough[:12, :16].reshape(6, 2, 8, 2).mean((1, 3)), 1e-9),
        "M('coarse.tif', { measures = 'm/s' })": (np.kron(rough[:3, :4], np.ones((2, 2))) / 3.6e6, 1e-15),
        "M'packed.tif'": (np.kron(0.02 + 0.01 * np.arange(12).reshape(3, 4), np.ones((2, 2))), 1e-9),
        "M('lake.tif', { missing = -5, units = 'cm' })": (np.where(HEIGHTS < 120, 0.07, -5), 1e-15),
        "M'degrees.tif'": (X - 500000 + 2 * (Y[:, None] - 4000000), 0.1),
        "M('fine.tif', nil, neap.grid { cells = { 8, 6 }, size = { 80, 60 }, origin = { 5e5, 4e6 } })": (
            rough.reshape(6, 3, 8, 3).mean((1, 3)),
            1e-9,
        ),
    }
    for case, found in evaluate(neap, cases, MAP, *backend).items():
        assert not isinstance(found, str), found
        np.testing.assert_allclose(found.reshape(6, 8)[::-1], cases[case][0], 0, cases[case][1], err_msg=case)


def test_a_map_must_cover_the_terrain(neap):
    at = neap.folder
    write(at / "dem.tif")
    write(at / "short.tif", HEIGHTS[:, :7])
    write(at / "shifted.tif", corner=(CORNER[0] + 12, CORNER[1]))
    write(at / "elsewhere.tif", crs="EPSG:32617")
    write(at / "holed.tif", HOLED, UnitType="m")
    cases = {
        "M'short.tif'": "short.tif does not cover the domain: it spans x 500000 to 500070",
        "M('short.tif', { missing = 0 })": "does not cover the domain",
        "M'shifted.tif'": "does not cover the domain",
        "M'elsewhere.tif'": "in WGS 84 / UTM zone 17N, and the domain",
        "M'holed.tif'": "it has no data in 1 of its cells",
        "M('holed.tif', { measures = 'm/s' })": "is in m, which cannot be converted to m/s",
    }
    assert_refused(neap, cases, MAP)
