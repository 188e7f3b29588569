"""Start files, as users save them and as they should not."""
import numpy as np
import pytest
import xarray as xr
from support import final, mound_start

DEPTH = 1 + np.arange(35).reshape(5, 7) / 128
CLEAN = xr.Dataset({"h": (("y", "x"), DEPTH)}, {"y": np.arange(5) + 0.5, "x": np.arange(7) + 0.5})
WORDS = ("run", "mound", "nx=7", "ny=5", "--steps", 0, "--init", "start.nc", "--out", "out")

FORMS = {
    "clean": (CLEAN, {}),
    "classic": (CLEAN, {"format": "NETCDF3_CLASSIC"}),
    "64-bit offset with records": (CLEAN.expand_dims("time"), {"format": "NETCDF3_64BIT", "unlimited_dims": ["time"]}),
    "transposed": (CLEAN.transpose("x", "y"), {}),
    "north first": (CLEAN.isel(y=slice(None, None, -1)), {}),
    "both reversed and transposed": (CLEAN.isel(y=slice(None, None, -1), x=slice(None, None, -1)).transpose("x", "y"), {}),
    "other names": (CLEAN.drop_vars(["x", "y"]).rename(y="row", x="column").expand_dims("band"), {}),
    "capitals": (CLEAN.rename(x="X", y="Y").transpose("X", "Y"), {}),
    "one layer": (CLEAN.expand_dims("z", axis=2), {}),
    "compressed f32": (CLEAN, {"encoding": {"h": {"dtype": "f4", "zlib": True}}}),
    "packed": (CLEAN, {"encoding": {"h": {"dtype": "i2", "scale_factor": 1 / 128, "add_offset": 1.0, "_FillValue": -1}}}),
}


@pytest.mark.parametrize("form", FORMS)
def test_reads_like_a_clean_file(neap, form):
    FORMS[form][0].to_netcdf(neap.folder / "start.nc", **FORMS[form][1])
    neap(*WORDS)
    assert (final(neap).h == DEPTH).all()


def test_missing_variables_keep_their_start_values(neap, backend):
    CLEAN.rename(h="hv").assign(HU=CLEAN.h).pipe(lambda data: data / 16).to_netcdf(neap.folder / "start.nc")
    neap(*WORDS, *backend, says="ignoring unknown field 'HU'; did you mean 'hu'?")
    state = final(neap)
    assert (state.hv == DEPTH / 16).all() and (state.hu == 0).all()
    assert np.abs(state.h - mound_start(7, 5)[0]).max() < 1e-15


def spoiled(value):
    return CLEAN.where((CLEAN.x != 4.5) | (CLEAN.y != 1.5), value)


@pytest.mark.parametrize("data, options, says", [
    (CLEAN.isel(x=slice(6)), {}, ["(y = 5, x = 6)", "(y = 5, x = 7)"]),
    (CLEAN.expand_dims(time=2), {}, ["time = 2"]),
    (CLEAN.isel(y=0), {}, ["(x = 7)"]),
    (spoiled(np.nan), {}, ["'h' is NaN at cell (4, 1)"]),
    (spoiled(np.inf), {}, ["infinite", "(4, 1)"]),
    (spoiled(np.nan), {"encoding": {"h": {"_FillValue": -9999.0}}}, ["missing", "(4, 1)"]),
    (CLEAN.rename(h="depth"), {}, ["none of the model's fields (h, hu, hv)", "depth"]),
    (CLEAN.astype(str), {}, ["as numbers"]),
])
def test_bad_contents(neap, data, options, says):
    data.to_netcdf(neap.folder / "start.nc", **options)
    neap(*WORDS, status=2, says=["start.nc", *says])
    assert not (neap.folder / "out").exists()


@pytest.mark.parametrize("format", ["NETCDF4", "NETCDF3_CLASSIC", "NETCDF3_64BIT"])
@pytest.mark.parametrize("lost", [1, 100])
def test_cut_short(neap, format, lost):
    path = neap.folder / "start.nc"
    CLEAN.assign_attrs(title="A pond").to_netcdf(path, format=format)
    path.write_bytes(path.read_bytes()[:-lost])
    neap(*WORDS, status=2, says="cut short")


def test_not_a_netcdf_file(neap):
    neap(*WORDS, status=2, says="No such file")
    neap.write("start.nc", "h\n1,2,3\n")
    neap(*WORDS, status=2, says="not a NetCDF file")


def test_a_run_goes_on_from_its_own_folder(neap):
    neap.run("mound", "--steps", 9, out="whole")
    neap.run("mound", "--steps", 4)
    neap.run("mound", "--steps", 5, "--init", "out/final.nc", "--force")
    assert (final(neap).h.values == final(neap, "whole").h.values).all()
