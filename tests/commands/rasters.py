"""Makes small rasters, and reads them back."""

import numpy as np
from osgeo import gdal, gdal_array, osr

gdal.UseExceptions()

HEIGHTS = 100 + np.arange(8.0) + 10 * np.arange(6.0)[::-1, None]  # North first.
UTM, CORNER = "EPSG:32618", (500000, 4000060)
FOOT, US_FOOT = 0.3048, 1200 / 3937


def system(name):
    crs = osr.SpatialReference()
    crs.SetFromUserInput(name)
    crs.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return crs


def write(path, values=HEIGHTS, crs=UTM, corner=CORNER, cell=10, driver="GTiff", edit=None, **band_has):
    """`band_has` calls the band's setters, as in NoDataValue=-1."""
    raster = gdal_array.OpenArray(np.array(values))
    raster = gdal.GetDriverByName("MEM").CreateCopy("", raster)
    if corner:
        raster.SetGeoTransform((corner[0], cell, 0, corner[1], 0, -cell))
    if crs:
        raster.SetSpatialRef(system(crs))
    for name, value in band_has.items():
        getattr(raster.GetRasterBand(1), "Set" + name)(value)
    if edit:
        edit(raster)
    gdal.GetDriverByName(driver).CreateCopy(str(path), raster)


def with_hole(value, values=HEIGHTS, dtype=float):
    values = values.astype(dtype)
    values[2, 3] = value
    return values


def read(path):
    """Its values with NaN for no data, its transform, its coordinate system and its unit."""
    raster = gdal.Open(str(path))
    band = raster.GetRasterBand(1)
    values = np.where(band.GetMaskBand().ReadAsArray() > 0, band.ReadAsArray(), np.nan)
    return values, raster.GetGeoTransform(), raster.GetSpatialRef(), band.GetUnitType()


def evaluate(neap, cases, setup, *words):
    """Runs Lua expressions in one process. Each gives a list of numbers, or the message of a refusal."""
    calls = "\n".join(f"try(function() return {case} end)" for case in cases)
    neap.write(
        "cases.lua",
        f"""local neap = require "neap"
{setup}
local function try(fn)
  local ok, found = pcall(fn)
  for n, value in ipairs(ok and found or {{}}) do found[n] = value == "nan" and value or ("%.17g"):format(value) end
  print(ok and table.concat(found, " ") or found.status == 2 and "! " .. found.message or error(found))
end
{calls}
neap.run("heat", {{ n = 1 }}, {{ steps = 0 }})""",
    )
    lines = neap("run", "cases.lua", *words).out.splitlines()
    assert len(lines) == len(cases)
    return {case: line if line[0] == "!" else np.array(line.split(), float) for case, line in zip(cases, lines)}


def assert_refused(neap, cases, setup):
    for case, message in evaluate(neap, cases, setup).items():
        assert isinstance(message, str) and "cases.lua:" in message and cases[case] in message, (case, message)
