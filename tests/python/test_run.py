"""neap.run: what it gives back, start arrays, and errors."""

import json
import pathlib
import pickle
import subprocess

import neap
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import NEAP, script

GROUND = "ncols 4\nnrows 3\nxllcorner 1000\nyllcorner 2000\ncellsize 10\nNODATA_value -9\n1 2 3 4\n1 -9 2 3\n0 0 1 1\n"
PARTICLES = """local neap = require "neap"
return neap.flow {
  grid = neap.grid { cells = { 8, 6 }, size = { 1, 1 }, periodic = { true, false } },
  viscosity = 0.1, top = neap.wall { 1, 0 }, stop = { steps = 3 },
  particles = { dust = { count = 5 } },
}"""


@pytest.mark.parametrize(
    ("model", "options", "flags"),
    [
        ("cavity", {"re": 400, "n": 12}, {"steps": 7}),
        ("cavity", {"n": 6, "dim": 3, "method": "lbm"}, {"steps": 3, "precision": "f32"}),
        ("shock_tube", {"n": 20}, {"until": 0.01}),
        ("flood", {"terrain": "ground.asc", "crs": "EPSG:27700", "level": 2.5}, {"steps": 3}),
        ("particles.lua", {}, {}),
        ("faces.lua", {}, {}),
        ("heat", {"n": 9}, {"steps": 3, "backend": "vulkan"}),
    ],
)
def test_a_result_holds_what_the_program_writes(model, options, flags, folder):
    pathlib.Path("ground.asc").write_text(GROUND)
    pathlib.Path("particles.lua").write_text(PARTICLES)
    script("u = neap.faces", "5, 3, 2", "u = c.u + c.position ^ 2", periodic="{ false, true, false }", name="faces.lua")
    result = pickle.loads(pickle.dumps(neap.run(model, **options, **flags)))
    assert sorted(path.name for path in folder.iterdir()) == ["faces.lua", "ground.asc", "particles.lua"]

    words = [f"{key}={value}" for key, value in options.items()] + [f"--{key}={value}" for key, value in flags.items()]
    subprocess.run([NEAP, "run", model, *words, "--out", "out", "--quiet"], check=True)
    final, record = xr.load_dataset("out/final.nc"), json.loads(pathlib.Path("out/run.json").read_text())
    xr.testing.assert_equal(result.fields, final.drop_vars("grid.y.x", errors="ignore"))
    for name, variable in result.fields.variables.items():
        assert (variable.dtype, variable.attrs.get("units")) == (final[name].dtype, final[name].attrs.get("units"))
    if model == "faces.lua":
        for name, means in xr.load_dataset("out/final.nc", group="centred").items():
            np.testing.assert_array_equal(neap.centred(result.fields)[name].transpose(*means.dims), means)

    def assert_same(frame, name):
        saved = pd.read_csv(f"out/{name}", float_precision="round_trip")
        pd.testing.assert_frame_equal(frame, saved, check_dtype=False, check_exact=True)

    assert_same(result.series, "series.csv")
    assert (result.steps, result.time, set(result.results)) == (record["steps"], record["time"], set(record["results"]))
    for name, value in result.results.items():
        if isinstance(value, pd.DataFrame):
            assert_same(value, record["results"][name])
        else:
            assert value == record["results"][name]


def test_a_folder_frames_and_a_checkpoint_that_the_program_resumes(folder):
    model = script(rest="step = function() advance(state); if state.step == 9 then print 'late' end end")
    start = {"a": np.ones((3, 5))}
    first = neap.run(model, start=start, out=folder / "first", every=1)
    assert first.folder == folder / "first" and len(list(first.folder.glob("frames/*.nc"))) == 3
    with pytest.raises(neap.ModelError, match="first"):
        neap.run(model, out="first")
    assert neap.run(model, out=True).folder == folder / "runs/model-001"

    neap.run(model, init="first/final.nc", out="long", checkpoint_every=1)
    resume = [NEAP, "run", model, "--init", "first/final.nc", "--out", "long", "--resume", "--steps", "3", "--quiet"]
    subprocess.run(resume, check=True)
    assert (neap.run(model, init="first/final.nc", out="long", resume=True, steps=4).fields.a == 64).all()


def test_an_array_is_indexed_z_y_x(backend):
    k, j, i = np.mgrid[:2, :3, :5]
    model = script(cells="5, 3, 2", kernel="a = c.a + 55.5 - (c.x + 10 * c.y + 100 * c.z)")
    result = neap.run(model, start={"a": i + 10 * j + 100 * k}, steps=1, backend=backend)
    assert result.fields.a.dims == ("z", "y", "x") and not result.fields.a.any()


RAMP = np.arange(15.0).reshape(3, 5)
NAMED = xr.DataArray(RAMP, coords={"y": np.arange(3) + 0.5, "x": np.arange(5) + 0.5})


def test_any_type_order_or_strides_will_do():
    frozen = RAMP.copy()
    frozen.flags.writeable = False
    forms = [
        *(RAMP.astype(kind) for kind in ("f2", "f4", ">f8", "g", "i1", ">u4", "i8")),
        frozen,
        np.asfortranarray(RAMP),
        RAMP[::-1, ::-1].copy()[::-1, ::-1],
        RAMP.repeat(2, axis=1)[:, ::2],
        np.ma.masked_invalid(RAMP),
        RAMP.tolist(),
        pd.DataFrame(RAMP),
        NAMED.T,
        NAMED[::-1].expand_dims(time=[3.0]),
        xr.DataArray(RAMP.T, dims=("x", "y")),
        xr.DataArray(RAMP),
    ]
    with neap.Simulation(script()) as simulation:
        for form in forms:
            simulation["a"] = 0
            simulation["a"] = form
            np.testing.assert_array_equal(simulation["a"], RAMP)
        simulation["a"] = np.broadcast_to(RAMP[0] > 2, (3, 5))
        assert simulation["a"].sum() == 6


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({"a": RAMP.T}, r"'a' needs an array of shape \(3, 5\), indexed \[y, x\], not one of shape \(5, 3\)"),
        ({"a": RAMP.ravel()}, r"not one of shape \(15,\)"),
        ({"a": np.where(RAMP == 7, np.nan, RAMP)}, r"a\[1, 2\] must be a finite number that f32 can hold, not NaN"),
        ({"a": np.ma.masked_equal(RAMP, 14)}, r"a\[2, 4\] must be a finite"),
        ({"a": RAMP * 1e38}, r"a\[0, 4\] must be a finite number that f32 can hold, not 4e\+38"),
        ({"a": np.inf}, "'a' must be finite"),
        ({"a": RAMP + 1j}, "'a' needs real numbers, not complex128"),
        ({"a": None}, "'a' needs real numbers"),
        ({"a": NAMED.assign_coords(x=NAMED.x * 2)}, "'a' has x from 1 to 9, but the grid's x runs evenly from 0.5 to"),
        ({"b": RAMP}, "unknown field 'b'"),
        (xr.Dataset({"b": NAMED}), "unknown field 'b'"),
        ({"u": np.ones((2, 3, 5))}, "'u' has components; give an array for each by its name: u_x, u_y"),
        ({"u": (np.ones((3, 6)), np.ones((4, 5)))}, "a vector takes one for each component, as 'u_x'"),
        ({"u_x": RAMP}, r"'u_x' needs an array of shape \(3, 6\), indexed \[y, x_face\]"),
        ({"m": RAMP / 2}, r"m\[0, 1\] must be a whole number from 0 to 254, not 0.5"),
    ],
)
def test_a_bad_array_is_refused_and_changes_nothing(start, message):
    model = script(fields="a = neap.scalar, u = neap.faces, m = neap.mask")
    with pytest.raises(neap.ModelError, match=message):
        neap.run(model, start=start, precision="f32")
    with neap.Simulation(model, start={"a": 3}, precision="f32") as simulation:
        for name, value in start.items():
            with pytest.raises(neap.ModelError, match=message):
                simulation[name] = value
        simulation.step()
        assert (simulation["a"] == 6).all()


def test_components_start_alone_and_beside_a_file():
    model = script(fields="a = neap.scalar, u = neap.faces")
    faces = np.arange(18).reshape(3, 6)
    neap.run(model, start={"u": (1, 2), "a": 1}, out="first")
    fields = neap.run(model, init="first/final.nc", start={"u_x": faces}, steps=0).fields
    assert (fields.u_x == faces).all() and (fields.u_y == 2).all() and (fields.a == 4).all()
    fields = neap.run(model, start={"u_y": 3}, steps=0).fields
    assert (fields.u_x == 0).all() and (fields.u_y == 3).all()


def test_a_result_starts_another_run_with_its_gaps():
    pathlib.Path("ground.asc").write_text(GROUND)
    first = neap.run("flood", terrain="ground.asc", level=2.5, steps=2).fields
    second = neap.run("flood", terrain="ground.asc", start=first, steps=0).fields
    assert first.bed.isnull().sum() == 1 and first.h.max() > 2
    xr.testing.assert_equal(second[["h", "bed"]].drop_vars("time"), first[["h", "bed"]].drop_vars("time"))


@pytest.mark.parametrize(
    ("parts", "kind", "line", "message"),
    [
        ({"before": "local = 3"}, neap.ModelError, 2, "near '='"),
        ({"before": "os.exit(3)"}, neap.ModelError, 2, "os.exit would end the program"),
        ({"before": "local function f() return 1 + f() end f()"}, neap.ModelError, 2, "stack overflow"),
        ({"kernel": "a = c.b"}, neap.ModelError, 5, "'b'"),
        ({"kernel": "a = 1 / c.a"}, neap.RunError, 5, "non-finite"),
        ({"rest": "results = function() error 'déjà vu' end"}, neap.ModelError, 7, "déjà vu"),
        ({"rest": "results = function() return { f = print } end"}, neap.ModelError, 8, "cannot be saved"),
        ({"cells": "100000, 100000, 100"}, neap.ModelError, 4, "needs"),
    ],
)
def test_errors_are_exceptions_with_the_line(parts, kind, line, message):
    with pytest.raises(kind, match=message) as caught:
        neap.run(script(**parts))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line) == ("model.lua", line)


@pytest.mark.parametrize(
    ("keywords", "kind", "message"),
    [
        ({"rey": 400}, neap.ModelError, "unknown option 'rey'"),
        ({"re": np.nan}, neap.ModelError, "re must be a finite number"),
        ({"re": {400}}, TypeError, "not set"),
        ({"backend": "cuda"}, neap.ModelError, "cuda"),
        ({"steps": 2.5}, neap.ModelError, "steps must be a whole number"),
        ({"every": 2}, neap.ModelError, "frames need a folder"),
    ],
)
def test_bad_keywords(keywords, kind, message):
    with pytest.raises(kind, match=message):
        neap.run("cavity", n=8, **keywords)


def test_options_prints_and_notes_reach_python(capsys):
    before = (
        'local opt = neap.options { steps = 1, on = false, x = 0, path = "" } print(opt.steps, opt.on, opt.x, opt.path)'
    )
    result = neap.run(
        script(before=before), options={"steps": np.int8(7)}, on=np.True_, x=np.float32(0.5), path=pathlib.Path("é")
    )
    assert capsys.readouterr().out == "7\ttrue\t0.5\té\n"
    assert result.options == {"on": True, "path": "é", "steps": 7, "x": 0.5} and result.steps == 2
    neap.run("heat", n=8, steps=0, out="coarse")
    with pytest.warns(neap.Note, match="another grid") as notes:
        neap.run("heat", n=12, steps=0, init="coarse/final.nc")
    assert notes[0].filename == __file__
