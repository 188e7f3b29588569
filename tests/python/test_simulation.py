"""neap.Simulation: stepping, and reading and writing between steps."""

import neap
import numpy as np
import pytest
import xarray as xr
from conftest import script

MODELS = [
    ("cavity", {"n": 12}),
    ("cavity", {"n": 12, "method": "lbm"}),
    ("cavity", {"n": 12, "method": "stam"}),
    ("flood", {"n": 10}),
    ("shock_tube", {"n": 30}),
]


@pytest.mark.parametrize(("model", "options"), MODELS)
def test_steps_in_parts_have_the_bits_of_one_run(model, options):
    with neap.Simulation(model, **options) as simulation:
        for count in (None, 0, 4, 6):
            simulation.step(count)
            assert simulation.fields.step == simulation.steps == simulation.series.step.iloc[-1]
            assert simulation.results
        whole = neap.run(model, steps=11, **options)
        xr.testing.assert_identical(simulation.fields, whole.fields)
        assert simulation.series.step.is_unique


@pytest.mark.parametrize("method", ["projection", "stam", "lbm"])
def test_a_flow_learns_of_a_write(method):
    """A Taylor-Green vortex that is reversed must decay from there as it would have."""
    with neap.Simulation("taylor_green", n=16, method=method) as simulation:
        simulation.step(2)
        before = simulation.fields
        simulation["u_x"], simulation["u_y"] = -before.u_x, -before.u_y
        simulation.step(2)
        kept = float((simulation["u_x"] * before.u_x).sum() / (before.u_x**2).sum())
    after = neap.run("taylor_green", n=16, method=method, steps=4).fields
    assert kept == pytest.approx(-float((after.u_x * before.u_x).sum() / (before.u_x**2).sum()), abs=0.02)


def test_a_write_sets_the_next_step_and_enters_the_budget():
    """Waves in water 100 times as deep are 10 times as fast, whether or not a step had been chosen."""
    times = []
    for depth in (100, 10000):
        with neap.Simulation("flood", n=8, start={"bed": 0, "h": 0.5}) as simulation:
            assert len(simulation.series) == 1
            simulation["h"] = depth
            simulation.step()
            times.append(simulation.time)
            assert simulation.results["volume_added"] == pytest.approx((depth - 0.5) * 2000 * 1000)
    assert times[0] / times[1] == pytest.approx(10)


def test_a_write_that_the_model_refuses_changes_nothing():
    rest = 'on_write = function(write) write() if state.a:at(0, 0) < 0 then neap.refuse "too low" end end'
    with neap.Simulation(script(rest=rest), start={"a": 3}) as simulation:
        simulation["a"] = 4
        with pytest.raises(neap.ModelError, match="too low"):
            simulation["a"] = -np.ones((3, 5))
        simulation.step()
        assert (simulation["a"] == 8).all()


@pytest.mark.parametrize(("model", "name"), [("flood", "h"), ("shock_tube", "rho")])
def test_a_negative_depth_or_density_is_refused_when_it_is_written(model, name):
    with neap.Simulation(model, n=10) as simulation:
        simulation.step(2)
        with pytest.raises(neap.ModelError, match="everywhere"):
            simulation[name] = -1
        simulation.step(2)
        xr.testing.assert_identical(simulation.fields, neap.run(model, n=10, steps=4).fields)
        assert not simulation.results.get("volume_removed")


def test_a_gas_learns_of_a_write():
    with neap.Simulation("shock_tube", n=10) as simulation:
        simulation.step(2)
        simulation["rho"], simulation["u_x"], simulation["p"] = 3, 0, 2
        simulation.step(2)
        assert np.allclose(simulation["rho"], 3, rtol=1e-14) and np.allclose(simulation["p"], 2, rtol=1e-14)


def test_several_at_once_on_both_back_ends():
    model = script()
    backends = ["vulkan", "cpu", "vulkan"]
    simulations = [neap.Simulation(model, start={"a": n + 1}, backend=backend) for n, backend in enumerate(backends)]
    for n, simulation in enumerate(simulations):
        simulation.parameters["gain"] = n + 2
        simulation.step()
    simulations.pop().close()
    for n, simulation in enumerate(simulations):
        simulation["a"] += 1
        simulation.step(until=0.75)
        assert (simulation["a"] == ((n + 1) * (n + 2) + 1) * (n + 2) ** 2).all()
        assert (simulation.steps, simulation.time, dict(simulation.parameters)) == (3, 0.75, {"gain": n + 2})
        simulation.close()


def test_ends():
    with neap.Simulation("flood", n=8) as simulation:
        simulation.step(until=7.3)
        simulation.step(until=7.3)
        assert simulation.time == 7.3
        with pytest.raises(neap.ModelError, match="at t = 7.3 already"):
            simulation.step(until=7)
        simulation.finish()
        assert simulation.time == 180


def test_refusals():
    with neap.Simulation(script(kernel="a = c.a + 1 / c.gain")) as simulation:
        with pytest.raises(neap.ModelError, match="unknown parameter 'gian'"):
            simulation.parameters["gian"] = 1
        with pytest.raises(neap.ModelError, match="unknown variable 'b'"):
            simulation["b"]
        with pytest.raises(neap.ModelError, match="not both"):
            simulation.step(1, until=1)
        simulation.step()
        simulation.parameters["gain"] = 0
        with pytest.raises(neap.RunError, match="non-finite"):
            simulation.step()
        with pytest.raises(neap.RunError, match="cannot go on"):
            simulation.step()
    with pytest.raises(neap.Error, match="has been closed"):
        simulation.step()
    simulation.close()


def test_a_flow_keeps_its_obstacles():
    with neap.Simulation("cylinder", n=10) as simulation:
        fields = simulation.fields
        with pytest.raises(neap.ModelError, match="'solid' follows from the model's geometry"):
            simulation["solid"] = np.zeros(fields.solid.shape)
    with pytest.raises(neap.ModelError, match="'solid' follows from the model's geometry"):
        neap.Simulation("cylinder", n=10, start={"solid": 0 * fields.solid})
    with neap.Simulation("cylinder", n=10, start=0 * fields) as simulation:
        assert simulation["solid"].sum() == fields.solid.sum() > 0
