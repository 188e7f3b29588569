"""neap.gradient, against derivatives that are known, and with SciPy's optimiser."""

import json
import os
import pathlib
import pickle
import runpy

import neap
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import FULL, ROOT, script, status
from scipy.optimize import minimize

START = np.arange(1.0, 16).reshape(3, 5)
# After n steps a = gain^n START.
SUMS = """series = K:sum("total", function(c) return { total = c.a, square = c.a ^ 2 } end), series_every = 1,
  results = function() return { first = state.a:at(0, 0), row = { a = state.a:values { y = 1 } } } end"""


def test_by_a_field_and_a_parameter(backend, folder):
    found = neap.gradient(script(rest=SUMS), of="square", wrt={"gain": 3, "a": START}, backend=backend)
    found = pickle.loads(pickle.dumps(found))
    value, flat = found
    assert value == found[0] == 81 * (START**2).sum() and (found.run.fields.a == 9 * START).all()
    np.testing.assert_array_equal(flat, [4 * 27 * (START**2).sum(), *(2 * 81 * START).ravel()])
    assert found.by["a"].dims == ("y", "x") and found.by["a"].x[0] == 0.5 and found.by["gain"] == flat[0]
    assert [path.name for path in folder.iterdir()] == ["model.lua"]


def test_a_sum_over_the_run_a_taylor_test_and_a_folder():
    found = neap.gradient(
        script(rest=SUMS), of="square", summed=True, wrt="a", start={"a": START}, verify=True, out="o"
    )
    np.testing.assert_array_equal(found.by["a"], 2 * (1 + 4 + 16) * START)
    assert found.taylor["a"]["passed"] and found.taylor["a"]["order"] == pytest.approx(2, abs=0.01)
    np.testing.assert_array_equal(xr.load_dataset("o/gradient.nc").a, found.by["a"])


def test_by_a_field_on_faces():
    model = script(
        "u = neap.faces", kernel="u = c.u * c.gain", rest="series = K:sum('s', function(c) return { s = c.u.x } end)"
    )
    found = neap.gradient(model, of="s", wrt=["u"], start={"u_x": np.ones((3, 6))})
    np.testing.assert_array_equal(found.by["u_x"], np.tile([2, 4, 4, 4, 4, 2], (3, 1)))
    assert found.by["u_y"].dims == ("y_face", "x") and len(found.flat) == 18 + 20


def test_a_misfit_of_series_results_and_fields(backend):
    cells = xr.DataArray([[1.0], [2.0]], coords={"x": [3.5, 0.5], "y": [2.5]})
    of = neap.misfit(
        series=pd.DataFrame({"time": [0.125, 0.3, 0.5], "total": [100, np.nan, 200]}),
        results={"first": 7, "row": pd.DataFrame({"a": np.arange(5)})},
        fields={"a": cells},
        sigma={"total": 10, "first": 2, "a": 4},
    )

    def expected(gain, a):
        total, end = a.sum(), gain**2 * a
        residuals = [((1 + gain) / 2 * total - 100) / 10, (gain**2 * total - 200) / 10, (end[0, 0] - 7) / 2]
        residuals += [*(end[1] - np.arange(5)) / 4, (end[2, 3] - 1) / 4, (end[2, 0] - 2) / 4]
        return sum(residual**2 for residual in residuals) / 2

    found = neap.gradient(script(rest=SUMS), of=of, wrt={"gain": 1.5, "a": START}, backend=backend, verify=True)
    point = np.array([1.5, *START.ravel()])
    # Complex steps give a derivative to round-off.
    exact = [expected(moved[0], moved[1:].reshape(3, 5)).imag / 1e-30 for moved in point + 1e-30j * np.eye(16)]
    assert found.value == pytest.approx(expected(1.5, START), rel=1e-13)
    np.testing.assert_allclose(found.flat, exact, rtol=1e-12)
    assert found.taylor["a"]["passed"] and found.taylor["gain"]["passed"]


def test_ones_own_function_may_run_neap_and_may_fail():
    def of(run):
        scale = neap.run("model.lua", start={"a": 1}).results["first"]
        return scale * np.log(run.results["first"]), {"results": {"first": scale / run.results["first"]}}

    assert neap.gradient(script(rest=SUMS), of=of, wrt="gain", start={"a": 5}).by == {"gain": pytest.approx(4)}
    with pytest.raises(ZeroDivisionError):
        neap.gradient("model.lua", of=lambda run: 1 / 0, wrt="gain", out="out")
    assert json.loads(pathlib.Path("out/run.json").read_text())["status"] == "interrupted"


@pytest.mark.parametrize(
    ("of", "wrt", "message"),
    [
        ("sqare", "a", "did you mean 'square'"),
        ("square", "gian", "gain"),
        (lambda run: 1.0, "a", "must give a number, and a dict"),
        (lambda run: (1.0, {}), "a", "does not depend on 'a'"),
        (lambda run: (np.nan, {}), "a", "must give a finite number"),
        (lambda run: (1.0, {"total": 1}), "a", "not by 'total'"),
        (lambda run: (1.0, {"series": {"total": [1, 2]}}), "a", r"by 'total' must be finite, and of shape \(3,\)"),
        (lambda run: (1.0, {"fields": {"a": START.T}}), "a", r"needs an array of shape \(3, 5\)"),
        (neap.misfit(series=pd.DataFrame({"time": [0.6], "total": [1]})), "a", "the run ends at 0.5"),
        (neap.misfit(series=pd.DataFrame({"time": [0.1], "mass": [1]})), "a", "no 'mass' in the series"),
        (neap.misfit(fields={"a": START[0]}), "a", r"'a' has the shape \(3, 5\), and its observations \(5,\)"),
        (neap.misfit(fields={"a": xr.DataArray([[1]], coords={"y": [0.5], "x": [1]})}), "a", "not at the cells' x"),
    ],
)
def test_refusals(of, wrt, message):
    with pytest.raises(neap.ModelError, match=message):
        neap.gradient(script(rest=SUMS), of=of, wrt=wrt)


def test_repeated_calls_neither_compile_nor_leak(folder, monkeypatch):
    compiler = folder / "cc"
    compiler.write_text(f'#!/bin/sh\necho "$@" >>{folder}/calls\nexec cc "$@"\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("NEAP_CC", str(compiler))
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    model = script(cells="512, 512", rest="series = K:sum('total', function(c) return { total = c.a } end)")
    of = neap.misfit(series=pd.DataFrame({"time": [0.5], "total": [1.0]}))

    def use(gain):
        neap.gradient(model, of=of, wrt={"gain": gain, "a": np.full((512, 512), gain)})
        return (folder / "calls").read_text().count("-shared"), len(os.listdir("/proc/self/fd")), status("VmRSS")

    first = [use(1.1), use(1.2)]
    last = [use(gain) for gain in (1.3, 1.4, 1.5, 1.6, 1.7, 1.8)][-1]
    assert first[0][0] > 0 and last[:2] == first[0][:2]
    assert last[2] - first[1][2] < 6 * 2048  # In kB: a field for each call.


def test_scipy_takes_a_gradient_as_it_is():
    of = neap.misfit(results=neap.run(script(rest=SUMS), start={"gain": 1.3, "a": START}).results)
    best = minimize(lambda x: neap.gradient("model.lua", of=of, wrt={"gain": x[0]}, start={"a": START}), [1], jac=True)
    assert best.x == pytest.approx([1.3], rel=1e-6)


def example(name):
    return runpy.run_path(str(ROOT / f"python/examples/{name}.py"))["recover"]


def test_the_layers_are_recovered():
    n, thickness, frequency = (48, 250, 2) if FULL else (24, 500, 1.5)
    table = example("layers")(n, thickness, (frequency,))
    assert set(table.truth) == {1500, 2200, 3000}
    np.testing.assert_allclose(table.found, table.truth, rtol=1e-3)


def test_the_roughness_is_recovered_from_noisy_gauges():
    small = {"n": 8} if FULL else {"n": 4, "order": 1, "truth": np.array([[0.03, 0.08], [0.05, 0.04]])}
    table = example("roughness")(**small)
    np.testing.assert_allclose(table.found, table.truth, rtol=0.05)
