"""A resume is exact or refused, and nothing that a run has computed is lost."""

import json
import os
import shutil
import signal

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import ROOT
from support import SMALL, contents, final, model, on_ranks, snapshot
from test_restart import wait_for

SCRIPT = """local neap = require "neap"
local opt = neap.options { gain = 2, last = 6 }
local K = neap.kind { fields = { u = neap.scalar, b = neap.scalar }, params = { "a" } }
local grid = neap.grid { cells = { 6, 5 } }
local s = K:on(grid, { a = 1, b = 1, u = { start = function(c) return c.x end, rest = neap.dirichlet(3) } })
local mix = K:kernel("mix", function(c) return { u = (c(1, 0).u + c.u) / opt.gain + c.a } end)
local total, config = K:sum("total", function(c) return c.u end), { rate = 0.25, title = 1 }
local count = 0
BEFORE
return neap.model {
  state = s,
  dt = 0.5,
  step = function()
    count, s.a = count + 1, s.a + config.rate
    mix(s)
    STEP
  end,
  stop = { steps = opt.last },
  pictures = { twice = function(c) return 2 * c.u end },
  results = function() return { count = count, title = config.title, total = total(s) } end,
}
"""


def script(before="", step=""):
    return SCRIPT.replace("BEFORE", before).replace("STEP", step)


def numbers(folder):
    """All but the film, whose frames depend on where the run was to end."""
    return {name: value for name, value in contents(folder).items() if not str(name).endswith(".gif")}


def assert_resumes(neap, *words):
    neap.run("m.lua", "--resume", *words)
    neap.run("m.lua", *words, out="whole")
    assert numbers(neap.folder / "out") == numbers(neap.folder / "whole")


def assert_refused(neap, says, *words):
    before = snapshot(neap.folder / "out")
    neap("run", "m.lua", *words, "--resume", "--out", "out", status=2, says=says)
    assert snapshot(neap.folder / "out") == before


def test_edits_that_the_steps_do_not_reach(neap):
    neap.write("m.lua", script())
    neap.run("m.lua", "--steps", 3, "--resume")
    edited = "-- A comment.\n\n" + script(before="local spare = s.u:like(); unused = K:kernel('k', print)")
    for old, new in [("title = 1", "title = 7"), ("2 * c.u", "-c.u"), ("count = count,", "mean = spare:at(0, 0),")]:
        edited = edited.replace(old, new)
    neap.write("m.lua", edited)
    assert_resumes(neap, "last=9")


def test_edits_that_the_steps_reach(neap):
    neap.write("depth.txt", "4")
    text = script(
        before='local depth, pick = io.open("depth.txt"):read "n", math.floor; lag = 2\n'
        "local add = K:kernel('add', function(c) return { b = c.b + c.a } end):bind(s, { a = 5 })",
        step="s.a = s.a + pick(depth / 3) + lag + math.random(); add()",
    )
    neap.write("m.lua", text)
    neap.run("m.lua", "--steps", 3, "--resume")
    for old, new, says in [
        ("+ c.a } end)\n", "- c.a } end)\n", "the function at m.lua:6"),
        ("rate = 0.25", "rate = 0.5", "config.rate"),
        ("return c.x", "return c.y", "the start values of 'u'"),
        ("dirichlet(3)", "dirichlet(4)", "script has changed"),
        ("dirichlet(3)", "neumann(3)", "script has changed"),
        ("{ a = 1,", "{ a = 2,", "script has changed"),
        ("{ a = 5 }", "{ a = 6 }", "script has changed"),
        ("{ 6, 5 } }", "{ 6, 5 }, size = { 6, 4 } }", "script has changed"),
        ("dt = 0.5", "dt = 0.25", "the model's dt"),
        ("math.floor", "math.ceil", "pick"),
        ("lag = 2", "lag = 3", "lag"),
        ("local count = 0", "local count = 0; math.randomseed(1)", "random seed"),
        ("opt.last }", "9, when = function() s.a = 0 end }", "script has changed"),
        ("opt.last }", "9, when = function() count = 0 end }", "script has changed"),
        ("opt.last }", "9, when = function() mix(s) end }", "script has changed"),
        ("opt.last }", "9, when = function() config['ra' .. 'te'] = 0 end }", "script has changed"),
        ("opt.last }", "9, when = function() table.insert(s.vars, 0) end }", "script has changed"),
        ("opt.last }", "9, when = function() add() end }", "script has changed"),
    ]:
        assert old in text
        neap.write("m.lua", text.replace(old, new))
        assert_refused(neap, says)
    neap.write("m.lua", text)
    assert_refused(neap, "the option gain was 2, and is now 3", "gain=3")
    neap.write("depth.txt", "5")
    assert_refused(neap, ["what the model reads", "depth"])


KEPT = {
    "field": ("local late", "late = late or s.u:like(); mix { u = late, a = s.a }; s.a = late:at(5, 0)"),
    "kernel": (
        "local late",
        """local n = count
        if n == 2 then late = K:kernel('k', function(c) return { u = c.u / n } end):bind(s) end
        if late then late() end""",
    ),
    "closure": (
        "local tick",
        "if count == 1 then local n = 0; tick = function() n = n + count; return n end end; s.a = tick()",
    ),
    "parameter": ("local p", "p = p or neap.parameter(1); p:set(2 * p:get()); mix(s, { a = p })"),
    "goal": (
        "local solve = neap.poisson { phi = s.u, b = s.b, solver = 'cg' }",
        "if count == 2 then solve.goal = 0.5 end; solve()",
    ),
    "solver": (
        "local solve",
        "solve = solve or neap.poisson { phi = s.u, b = s.b, solver = 'multigrid', tolerance = 0.1 }; solve()",
    ),
    "pairs": ("local take = pairs { 1, 2, 3, 5, 8, 13 }", "s.a = select(2, take())"),
    "lines": ("local take = io.lines 'm.lua'", "s.a = #take()"),
    "input": ("io.input 'm.lua'", "s.a = #io.read()"),
    "globals": ("", "_G.n = (_G.n or 0) + 1; s.a = n"),
    "module": ("", "s.a = require('counter').next()"),
    "shared": ("local top = require 'counter'", "s.a = require('counter').next() * top.next()"),
    "keys": (
        "local seen = { [s.u] = 1, [s.b] = 2 }",
        "seen[s.u], seen[s.b] = seen[s.b] * 2, seen[s.u]; s.a = seen[s.u]",
    ),
    "library": ("function math.next() math.n = (math.n or 0) + 1; return math.n end", "s.a = math.next()"),
}


@pytest.mark.parametrize("name", KEPT)
def test_what_the_steps_make_or_change_comes_back(neap, name):
    neap.write("counter.lua", "local n = 0; return { next = function() n = n + 1; return n end }")
    neap.write("m.lua", script(*KEPT[name]))
    neap.run("m.lua", "--steps", 3, "--resume")
    neap.run("m.lua", "--steps", 4, "--resume")
    assert_resumes(neap)


@pytest.mark.parametrize("read", ["dofile 'gain.lua'", "require 'gain'", "#io.open('gain.lua'):read 'a'"])
def test_a_file_that_the_steps_have_read(neap, read):
    neap.write("gain.lua", "return 2")
    neap.write("m.lua", script("local gain", f"gain = gain or {read}; s.a = gain"))
    neap.run("m.lua", "--steps", 3, "--resume")
    neap.write("gain.lua", "return 2.5")
    assert_refused(neap, "gain.lua, which the steps read, has changed")


def test_a_stopping_rule_with_a_history_and_a_file(neap):
    rule = "when = function() past[#past + 1] = s.t; table.insert(past, 0); return io.open 'STOP' end"
    neap.write("m.lua", script("local past = {}").replace("steps = opt.last", rule))
    neap.write("STOP", "")
    assert neap.run("m.lua", "--resume")["steps"] == 1
    (neap.folder / "STOP").unlink()
    assert_resumes(neap, "--steps", 5)


@pytest.mark.parametrize("opening", ['io.open("log.txt", "w")', 'io.output "log.txt"'])
def test_a_log_ends_as_an_unbroken_runs(neap, opening):
    before = f'local log = {opening}; log:write "head\\n"; io.open("note.txt", "w"):write(opt.last):close()'
    neap.write("m.lua", script(before, 'log:write(count, "\\n"); assert(count < 5 or not os.getenv "DIE")'))
    neap("run", "m.lua", "--checkpoint-every", 3, "--out", "out", env={"DIE": "1"}, status=2)
    assert_refused(neap, "gain", "gain=3")
    neap.run("m.lua", "last=7", "--resume", prefix=on_ranks(2) if "open" in opening else ())
    assert (neap.folder / "log.txt").read_text().split() == ["head", *"1234567"]
    assert (neap.folder / "note.txt").read_text() == "7"


def test_the_sample_checkpoint_of_format_3(neap):
    shutil.copytree(ROOT / "tests/samples/checkpoint-3", neap.folder, dirs_exist_ok=True)
    neap.run("halving.lua", "--resume", "--steps", 5, out="run")
    assert (final(neap, "run").u == 1 / 32).all()
    assert (neap.folder / "log.txt").read_text().split() == [*"01234"]


def test_ranks_share_a_seed_and_the_time(neap):
    neap.write("m.lua", script("math.randomseed()", "s.b:set(math.random() + os.clock())"))
    neap.run("m.lua", prefix=on_ranks(2))
    assert np.ptp(final(neap).b.values) == 0 and final(neap).b[0, 0] != 1


def test_a_seed_from_the_time(neap):
    seeded = "math.randomseed(); local began, noise = os.clock(), math.random()"
    neap.write("m.lua", script(seeded, "s.a = noise + began; s.b:set(s.a)"))
    neap.run("m.lua", "--steps", 3, "--resume")
    first = final(neap).b
    neap.run("m.lua", "--resume")
    assert final(neap).step == 6 and (final(neap).b == first).all()


@pytest.mark.parametrize(
    "source", ["coroutine.wrap(function() for n = 1, 99 do coroutine.yield(n) end end)", "('123456'):gmatch '.'"]
)
def test_what_cannot_come_back_keeps_the_fields(neap, source):
    neap.write("m.lua", script(f"local take = {source}", "s.a = take() + 0"))
    neap.run("m.lua", "--steps", 3, "--checkpoint-seconds", 1e-9, says=["cannot be resumed", "take"])
    assert (xr.load_dataset(neap.folder / "out/checkpoint.nc").u == final(neap).u).all()
    assert_refused(neap, ["take", "--init"])


def test_a_checkpoint_that_can_be_resumed_is_not_given_up(neap):
    neap.write("m.lua", script("local task", "if count == 4 then task = coroutine.create(print) end"))
    neap.run("m.lua", "--checkpoint-every", 1, says="latest.nc keeps the fields")
    assert xr.load_dataset(neap.folder / "out/checkpoint.nc").step == 3
    assert_resumes(neap)


@pytest.mark.parametrize(
    "good, bad",
    [
        ("total = total(s)", "total = mix(s) or s.u:at(99, 0)"),
        ("2 * c.u", "neap.sqrt(2.2 - c.t)"),
        ("dt = 0.5", "dt = 0.5, reference = { field = 'u', exact = function(c) return c.nothing end }"),
    ],
)
def test_a_mistake_at_the_end_loses_nothing(neap, good, bad):
    neap.write("m.lua", script().replace(good, bad))
    process = neap.start("run", "m.lua", "--out", "out")
    assert "from step 6, repeat the command with --resume --out out" in process.communicate()[1]
    assert process.returncode in (1, 2) and final(neap).step == 6
    neap.write("m.lua", script())
    assert_resumes(neap)
    assert not (neap.folder / "whole/checkpoint.nc").exists()


def test_a_picture_that_fails_for_a_while(neap):
    neap.write("m.lua", script().replace("2 * c.u", "1 / (c.t - 1)"))
    assert neap.run("m.lua")["steps"] == 6


def test_a_reference_between_two_steps(neap):
    neap.write("m.lua", script().replace("dt = 0.5", "dt = 0.5, reference = { field = 'total', value = 1 }"))
    neap.run("m.lua", "--until", 9.1, "--resume")
    assert_resumes(neap, "--until", 9.1)


def test_a_later_end_after_an_adaptive_step_has_landed(neap):
    neap.write("m.lua", script(step="s.a = s.a + s.dt").replace("dt = 0.5", "dt = function() return 0.3 end"))
    assert neap.run("m.lua", "--until", 1, "--resume")["time"] == 1
    assert_resumes(neap, "--until", 2)


@pytest.mark.parametrize(
    "rule",
    [
        "return s.t >= LIMIT",
        "local now = 1 / s.t; local change = before - now; before = now; return change < 1 / LIMIT^2",
    ],
)
def test_a_later_stopping_rule(neap, rule):
    text = script("local before = 9").replace("steps = opt.last", f"when = function() {rule} end")
    neap.write("m.lua", text.replace("LIMIT", "2"))
    neap.run("m.lua", "--resume")
    neap.write("m.lua", text.replace("LIMIT", "4"))
    neap.run("m.lua", "--resume")
    neap.run("m.lua", out="whole")
    assert final(neap).identical(final(neap, "whole"))


@pytest.mark.parametrize("name", ["cavity", "cylinder", "flood", "smoke", "lbm_d2q9", "poisson"])
def test_long_flows_and_water_take_a_comment_and_other_results(neap, name):
    text, words = (ROOT / f"models/{name}.lua").read_text(), SMALL[name].split()
    neap.write("m.lua", text)
    neap.run("m.lua", *words, "--steps", 2, "--resume")
    keep = "local neap = require 'neap'; local made = {}\nfor k, v in pairs(neap) do made[k] = v end\n"
    other = "for _, k in ipairs { 'model', 'flow', 'water' } do made[k] = function(spec)\n"
    other += "spec.results, spec.reference = function() return { other = 1 } end, nil; return neap[k](spec) end end\n"
    neap.write("m.lua", keep + other + text.replace("return neap.", "return made."))
    assert neap.run("m.lua", *words, "--steps", 4, "--resume")["results"]["other"] == 1
    neap.run("m.lua", *words, "--steps", 4, out="whole")
    assert final(neap).identical(final(neap, "whole"))


def test_a_checkpoint_does_not_grow_with_the_series(neap):
    rest = "series_every = 1, series = function() return { s = math.sin(state.t) } end, pictures = {}"
    neap.write("m.lua", model(rest=rest))
    sizes = []
    for steps in (1000, 8000):
        neap.run("m.lua", "--steps", steps, "--checkpoint-every", 1000, "--resume")
        sizes.append((neap.folder / "out/checkpoint.nc").stat().st_size)
    assert sizes[1] <= sizes[0]
    rows = pd.read_csv(neap.folder / "out/series.csv")
    assert list(rows.step) == list(range(8001)) and np.allclose(rows.s, np.sin(rows.step / 10), rtol=0, atol=1e-12)
    (neap.folder / "out/checkpoint.series").write_bytes(b"")
    assert_refused(neap, "checkpoint.series", "--steps", 9000)


def start_endless(neap, *words, **options):
    neap.write("m.lua", model(kernel="u = c.u + 1", rest="stop = { steps = 1e9 }"))
    process = neap.start("run", "m.lua", "--every", 10**9, "--out", "out", *words, **options)
    wait_for(process, neap.folder / "out/frames/000000.nc")
    return process


def assert_counts_on(neap):
    steps = int(xr.load_dataset(neap.folder / "out/checkpoint.nc").step) + 3
    neap.run("m.lua", "--resume", "--steps", steps)
    assert (final(neap).u == steps).all()


@pytest.mark.parametrize("name", ["SIGHUP", "SIGQUIT", "SIGUSR1", "SIGXCPU", "SIGABRT", "SIGRTMIN"])
def test_any_signal_leaves_a_checkpoint(neap, name):
    number = getattr(signal, name)
    process = start_endless(neap, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    process.send_signal(number)
    assert "--resume" in process.communicate(timeout=60)[1] and process.returncode == 128 + number
    assert_counts_on(neap)


def test_nohup_holds(neap):
    process = start_endless(neap, prefix=["nohup"])
    process.send_signal(signal.SIGHUP)
    process.terminate()
    process.communicate(timeout=60)
    assert process.returncode == 128 + signal.SIGTERM


@pytest.mark.parametrize("prefix", [[], on_ranks(2)])
def test_long_checkpoints_by_the_clock(neap, prefix):
    process = start_endless(neap, "--checkpoint-seconds", 0.05, prefix=prefix)
    wait_for(process, neap.folder / "out/checkpoint.nc")
    process.terminate() if prefix else process.kill()
    process.communicate(timeout=60)
    assert_counts_on(neap)


def test_a_run_that_is_killed_before_any_checkpoint_starts_again(neap):
    process = start_endless(neap)
    process.kill()
    process.communicate()
    assert not (neap.folder / "out/run.json").exists()
    assert neap.run("m.lua", "--resume", "--steps", 2)["steps"] == 2
    assert not list((neap.folder / "out").glob(".*"))


def test_a_closed_pipe_does_not_stop_a_run(neap):
    reader, writer = os.pipe()
    os.close(reader)
    neap.write("m.lua", script(step="print(('x'):rep(9999)); io.stderr:write 'x'"))
    assert neap.start("run", "m.lua", "--out", "out", stdout=writer, stderr=writer).wait(timeout=300) == 0
    os.close(writer)
    assert json.loads((neap.folder / "out/run.json").read_text())["status"] == "done"


def test_frames_leave_a_three_level_scheme_alone(neap):
    text = model(
        fields="u = neap.scalar, old = neap.scalar",
        start="u = 1, old = math.cos(0.1)",
        kernel="u = 2 * c.u - c.old - c.dt ^ 2 * c.u, old = c.u",
    )
    neap.write("m.lua", text)
    neap.run("m.lua", "--until", 2.04, out="whole")
    assert neap.run("m.lua", "--until", 2.04, "--every-time", 0.33)["time"] == 2
    assert final(neap).identical(final(neap, "whole")) and np.allclose(final(neap).u, np.cos(2), rtol=0, atol=1e-3)
    times = [xr.load_dataset(path).time.item() for path in sorted((neap.folder / "out/frames").glob("*.nc"))]
    assert times == [0, 0.3, 0.7, 1, 1.3, 1.6, 2]
