"""Checkpoints, --resume and signals."""
import json
import random
import shutil
import signal
import time

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from conftest import ROOT
from support import LINES, contents, final, model, snapshot, tried


def wait_for(process, path):
    while not path.exists() and process.poll() is None:
        time.sleep(0.001)


@pytest.mark.parametrize("line", tried(LINES))
def test_long_killed_and_resumed(neap, line):
    words, chance = ["run", *line.split(), "--steps", 20, "--every", 2], random.Random(line)
    neap(*words, "--out", "whole")
    words += ["--checkpoint-every", chance.choice([3, 4, 5]), "--resume", "--out", "out"]
    for frame in sorted(chance.sample(range(11), 3)):
        process = neap.start(*words, "--threads", chance.randint(1, 3))
        wait_for(process, neap.folder / f"out/frames/{frame:06}.nc")
        time.sleep(chance.random() * 0.01)
        process.kill()
        assert process.communicate()[1] == ""
    neap(*words)
    assert contents(neap.folder / "out") == contents(neap.folder / "whole")
    assert not list((neap.folder / "out").rglob(".draft*"))


STATEFUL = """local neap = require "neap"
local K = neap.kind { fields = { u = neap.scalar, v = neap.scalar }, params = { "gain" } }
local state = K:on(neap.grid { cells = { 5, 4 }, periodic = true }, { gain = 1, v = function(c) return -(0.5 - c.x) * c.gain end })
local mix = K:kernel("mix", function(c) return { u = (c(1, 0).v + c.u) / 2 + c.gain * c.dt * c:random() } end)
local noise = K:max("noise", function(c) return c.u * c:random() end)
local Tally = { add = function(self, x) self.sum = self.sum + x end }
Tally.__index = Tally
local count, first, second, history, tally, drift = 0, state.u, state.v, {}, nil, neap.vec(0, 0)
local function rising() return 1 end
local function falling() return -0.5 end
local phases = { rising, falling }
local damp = K:kernel("damp", function(c) return { v = c.v / 2 } end):bind(state)
local lift = K:kernel("lift", function(c) return { v = c.v + 1 } end):bind(state)
state.vars.same = history
return neap.model {
  state = state,
  dt = function() return 0.1 / (1 + noise(state) ^ 2) end,
  step = function()
    count, total, drift = count + 1, (total or 0) + math.random(), drift + { 1, math.random() }
    tally = tally or setmetatable({ sum = 0 }, Tally)
    tally:add(total)
    table.insert(state.vars.same, { count, "\\0", math.huge })
    state.gain = phases[1]() * state.gain + #history + (count // 2 | 1) + drift[2] + tally.sum
    mix(state, { u = first, v = second })
    damp()
    damp, lift = lift, damp
    first, second, phases[1], phases[2] = second, first, phases[2], phases[1]
  end,
  series = function() return { gain = state.gain } end,
  series_every = 1,
  stop = { steps = 9 },
}
"""


@pytest.mark.parametrize("first", [3, 4])
def test_values_kept_in_lua_and_an_adaptive_step(neap, first):
    neap.write("m.lua", STATEFUL)
    neap.run("m.lua", "--every-time", 0.05, out="whole")
    neap.run("m.lua", "--every-time", 0.05, "--steps", first, "--checkpoint-every", 100)
    assert neap.run("m.lua", "--resume")["steps"] == 9
    assert contents(neap.folder / "out") == contents(neap.folder / "whole")


def test_a_steady_run_stops_where_it_would_have(neap):
    whole = neap.run("cavity", "n=12", "re=10", out="whole")
    for _ in range(2):
        assert neap.run("cavity", "n=12", "re=10", "--resume")["steps"] == whole["steps"]
        assert contents(neap.folder / "out") == contents(neap.folder / "whole")


def test_a_solver_keeps_its_figures(neap):
    assert neap.run("poisson", "n=20", "solver=cg", "--resume")["results"] == neap.run("poisson", "n=20", "solver=cg", "--resume")["results"]


def test_another_back_end_and_end_time(neap):
    neap.run("mound", "n=20", "--until", 7, out="whole")
    neap.run("mound", "n=20", "--steps", 5, "--checkpoint-every", 5)
    neap("run", "mound", "n=20", "--steps", 4, "--resume", "--out", "out", status=2, says="past the end")
    assert neap.run("mound", "n=20", "--until", 7, "--resume", "--backend", "vulkan")["steps"] == 20
    assert np.allclose(final(neap).h, final(neap, "whole").h, rtol=0, atol=1e-13)
    assert list(pd.read_csv(neap.folder / "out/series.csv").step) == list(range(21))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_writes_a_checkpoint(neap, number):
    neap.write("m.lua", model(kernel="u = c.u + 1", rest="stop = { steps = 1e9 }"))
    process = neap.start("run", "m.lua", "--every", 10**9, "--out", "out")
    wait_for(process, neap.folder / "out/frames/000000.nc")
    process.send_signal(number)
    assert "--resume --out out" in process.communicate(timeout=60)[1] and process.returncode == 128 + number
    record = json.loads((neap.folder / "out/run.json").read_text())
    assert record["status"] == "interrupted"
    assert (xr.load_dataset(neap.folder / "out/checkpoint.nc").u == record["steps"]).all()
    neap.run("m.lua", "--resume", "--steps", record["steps"] + 3)
    assert (final(neap).u == record["steps"] + 3).all()


def test_a_blow_up_or_a_full_disk_leaves_the_last_good_checkpoint(neap):
    neap.write("m.lua", model(grid="cells = { 300, 300 }", kernel="u = c.u + 1 + neap.min(neap.sqrt(6.5 - c.u), 0)"))
    words = "run", "m.lua", "--checkpoint-every", 3, "--resume", "--out", "out"
    neap(*words, "--steps", 3)
    small = ["sh", "-c", 'ulimit -f 600; exec "$@"', "sh"]
    neap(*words, "--steps", 20, prefix=small, status=1, says="cannot write out/checkpoint.nc")
    assert xr.load_dataset(neap.folder / "out/checkpoint.nc").step == 3
    neap(*words, "--steps", 20, status=1, says="step 8")
    neap(*words, "--steps", 7)
    assert (final(neap).u == 7).all()


def test_what_cannot_be_resumed_is_refused_and_left_alone(neap):
    text = model(before="local opt = neap.options { a = 1 }", kernel="u = c.u + opt.a")
    neap.write("m.lua", text)
    neap.run("m.lua", "--checkpoint-every", 1, "--every", 1)
    path = neap.folder / "out/checkpoint.nc"
    good = path.read_bytes()

    def refused(says, *words, name="m.lua"):
        before = snapshot(neap.folder / "out")
        neap("run", name, *words, "--steps", 5, "--resume", "--out", "out", status=2, says=says)
        assert snapshot(neap.folder / "out") == before

    refused("the option a was 1, and is now 2", "a=2")
    refused("the precision was 'f64'", "--precision", "f32")
    refused("keeps the frames", "--every", 2)
    refused("the model was 'm'", name="heat")
    neap.write("m.lua", text.replace("+ opt.a", "- opt.a"))
    refused("script has changed")
    neap.write("m.lua", text)
    for size in (0, 100, len(good) // 2, len(good) - 1):
        path.write_bytes(good[:size])
        refused("cut short")
    path.write_bytes(good.replace(b"last_sample", b"last_simple"))
    refused("is damaged")
    shutil.copy(neap.folder / "out/final.nc", path)
    refused("not a checkpoint")
    path.write_bytes(good)
    with netCDF4.Dataset(path, "a") as file:
        file.neap_checkpoint_format = np.int32(4)
    refused("use a newer Neap")
    path.unlink()
    refused("already holds results")
    neap("run", "m.lua", "--resume", status=2, says="--out")


def test_two_runs_in_one_folder(neap):
    words = "run", "heat", "n=8", "--steps", 10**9, "--resume", "--out", "out"
    process = neap.start(*words)
    wait_for(process, neap.folder / "out/run.json")
    neap(*words, status=2, says="another run is writing")
    process.kill()
    process.communicate()


def test_a_forced_run_resumes_beside_the_results_that_it_will_replace(neap):
    neap.run("heat", "n=8", "--steps", 2)
    neap.write("m.lua", model(kernel="u = c.u + 1", rest="step = function() assert(not os.getenv 'DIE' or state.step < 4) advance(state) end"))
    neap("run", "m.lua", "--steps", 6, "--force", "--checkpoint-every", 2, "--out", "out", env={"DIE": "1"}, status=2)
    assert final(neap).u.shape == (8, 8)
    neap.run("m.lua", "--steps", 6, "--resume")
    assert (final(neap).u == 6).all()
    neap.run("heat", "n=8", "--steps", 2, "--force")
    assert not (neap.folder / "out/checkpoint.nc").exists()


@pytest.mark.parametrize("number", [1, 2])
def test_the_samples_of_each_format(neap, number):
    """Never write these again: they stand for the files that users have."""
    shutil.copytree(ROOT / f"tests/samples/format-{number}", neap.folder, dirs_exist_ok=True)
    assert json.loads((neap.folder / "run/run.json").read_text())["format"] == number
    neap.run("shear.lua", "--init", "run/final.nc", "--steps", 0, out="copy")
    assert np.allclose(final(neap, "copy").dye, final(neap, "run").dye, rtol=0, atol=0)
    rows = pd.read_csv(neap.folder / "run/series.csv")
    record = neap.run("shear.lua", "--resume", "--until", 1, out="run", says="another version")
    assert record["results"]["steps_seen"] == record["steps"]
    assert pd.read_csv(neap.folder / "run/series.csv")[:len(rows)].equals(rows)
    # A shear wave of the staggered grid decays by its own eigenvalue, and is read at the centres unchanged.
    end = final(neap, "run")
    rate = 0.01 * (2 * 8 * np.sin(np.pi / 8)) ** 2
    assert np.allclose(end.u_x, (np.exp(-rate) * np.sin(2 * np.pi * end.y)).broadcast_like(end.u_x), rtol=0, atol=1e-5)


def test_a_signal_that_comes_too_late_for_one_run_stops_the_next(neap):
    neap.write("m.lua", model(rest="results = function() os.execute 'kill $PPID' return {} end"))
    neap.write("study.lua", 'local neap = require "neap"; neap.run("m.lua", {}, { out = "out" }); neap.run("heat")')
    neap("run", "study.lua", status=143, says="a signal stopped")
    assert json.loads((neap.folder / "out/run.json").read_text())["status"] == "done"


def test_an_old_run_on_a_terrain_in_feet_does_not_go_on_in_metres(neap):
    shutil.copytree(ROOT / "tests/samples/format-1-feet", neap.folder, dirs_exist_ok=True)
    neap("run", "rain.lua", "--resume", "--out", "run", status=2, says="took this terrain's numbers as metres")
    neap("run", "rain.lua", "--init", "run/checkpoint.nc", "--steps", 1, "--out", "again")


def test_an_old_flow_keeps_its_means_its_vars_and_a_state_that_only_bound_kernels_reach(neap):
    shutil.copytree(ROOT / "tests/samples/format-1-mean", neap.folder, dirs_exist_ok=True)
    record = neap.run("bound.lua", "--resume", "--until", 2, out="run", says="another version")
    assert record["results"]["counted"] == record["results"]["steps"] == record["steps"]
    # u = t, and each sample stands for the time before it, which is at most three steps of 0.025.
    assert np.allclose(final(neap, "run").u_mean_x, 1, rtol=0, atol=0.075 / 2)
