import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support import final, mound_start, rusanov_steps, water


def random_state(neap, nx, ny):
    state = np.random.default_rng(nx * ny).uniform([[[0.7]], [[-0.1]], [[-0.1]]], [[[1.3]], [[0.1]], [[0.1]]], (3, ny, nx))
    xr.Dataset({name: (("y", "x"), values) for name, values in zip(("h", "hu", "hv"), state)}).to_netcdf(neap.folder / "start.nc")
    return state


def test_gives_the_known_figures(neap, backend):
    record = neap.run("mound", *backend)
    series, state = pd.read_csv(neap.folder / "out/series.csv"), water(final(neap))
    assert (record["steps"], record["cells"], record["backend"]) == (117, [64, 64], backend[1])
    assert list(series.step) == list(range(0, 118, 3))
    assert round(record["results"]["volume"], 4) == round(series.volume[0], 4) == 4238.9709
    assert np.abs(series.volume / series.volume[0] - 1).max() < 1e-12
    assert (round(series.energy[0], 2), round(record["results"]["energy"], 2)) == (2205.27, 2200.68)
    assert (np.diff(series.energy) < 0).all()
    assert round(series.courant.max(), 2) == 0.42
    assert np.abs(state[0] - state[0].T).max() < 1e-12
    assert np.abs(state - rusanov_steps(mound_start(64, 64), 117)).max() < 1e-12


@pytest.mark.parametrize("nx, ny", [(1, 1), (1000, 3), (3, 1000), (97, 61), (2, 1)])
def test_agrees_with_numpy_from_any_state(neap, backend, nx, ny):
    state = random_state(neap, nx, ny)
    neap.run("mound", f"nx={nx}", f"ny={ny}", "g=1.1", "lam=0.3", "--init", "start.nc", "--steps", 25, *backend)
    assert np.abs(water(final(neap)) - rusanov_steps(state, 25, 0.3, 1.1)).max() < 1e-12


@pytest.mark.parametrize("nx, ny", [(1000, 3), (97, 61), (2500, 300)])
def test_same_bits_on_any_threads(neap, nx, ny):
    state, outcomes = random_state(neap, nx, ny), set()
    for threads in (1, 2, 3, 7, 16):
        record = neap.run("mound", f"nx={nx}", f"ny={ny}", "--init", "start.nc", "--steps", 200, "--threads", threads, "--force")
        outcomes.add((water(final(neap)).tobytes(), (neap.folder / "out/series.csv").read_text()))
    assert len(outcomes) == 1
    assert record["results"]["volume"] == pytest.approx(state[0].sum(), 1e-13)


def test_f32_stays_close(neap, backend):
    neap.run("mound", "--precision", "f32", *backend)
    state = water(final(neap))
    assert state.dtype == np.float32
    assert np.abs(state - rusanov_steps(mound_start(64, 64), 117)).max() < 1e-5


def test_a_device_with_no_f64(neap):
    env = {"NEAP_VULKAN_NO_F64": "1"}
    neap("run", "mound", "--backend", "vulkan", env=env, status=2, says=["no f64", "--precision f32"])
    record = neap.run("mound", "--backend", "vulkan", "--precision", "f32", env=env)
    state = water(final(neap))
    assert np.abs(state - rusanov_steps(mound_start(64, 64), 117)).max() < 1e-5
    assert record["results"]["volume"] == pytest.approx(state[0].sum(dtype=float), 1e-12)


def test_the_end_falls_on_the_nearest_step(neap):
    assert neap.run("mound", "--until", 1)["time"] == 1.05
    assert np.abs(water(final(neap)) - rusanov_steps(mound_start(64, 64), 3)).max() < 1e-12


def test_past_the_stability_limit(neap, backend):
    neap("run", "mound", "lam=5", "--out", "out", *backend, status=1, says=["stability limit of 1", "11.83", "lower lam"])
    assert not (neap.folder / "out").exists()
