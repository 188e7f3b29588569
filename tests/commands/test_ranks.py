"""Runs over MPI ranks."""
import json
import os
import signal
import time

from conftest import ROOT
from support import FULL, LINES, contents, final, model, on_ranks, only_in_full, tried


def launch(neap, count, *words, **options):
    return neap(*words, prefix=on_ranks(count), **options)


def test_random_programs(neap):
    script, seeds = ROOT / "tests/lua/digests.lua", 24 if FULL else 12
    alone = neap("run", script, f"seeds={seeds}").out
    assert len(set(alone.split())) == 2 * seeds
    for count in (2, 5):
        assert launch(neap, count, "run", script, f"seeds={seeds}").out == alone


@only_in_full
def test_long_random_programs_on_vulkan(neap):
    words = "run", ROOT / "tests/lua/digests.lua", f"seeds={6 if FULL else 3}", "backend=vulkan"
    assert launch(neap, 3, *words).out == neap(*words).out


@only_in_full
def test_long_every_model_has_the_same_bits(neap):
    lines = tried(LINES) + ["poisson n=37 solver=cg boundary=periodic", "poisson n=11 dim=3 boundary=periodic"]
    neap.write("all.lua", f"""local neap = require "neap"
    local folder = neap.options({{ folder = "" }}).folder
    for n, line in ipairs {{ {", ".join(map(json.dumps, lines))} }} do
      local options = {{}}
      for name, value in line:gmatch "(%S+)=(%S+)" do options[name] = value end
      neap.run(line:match "%S+", options, {{ steps = 7, every = 4, precision = line:match "f%d%d$", out = folder .. "/" .. n }})
    end""")
    for count in (1, 2, 3, 4) if FULL else (1, 3):
        launch(neap, count, "run", "all.lua", f"folder=on{count}")
        for n, line in enumerate(lines, 1):
            assert contents(neap.folder / f"on{count}/{n}") == contents(neap.folder / f"on1/{n}"), f"{line} on {count}"


def test_a_rank_holds_its_share_and_exchanges_once_a_batch(neap):
    neap.write("m.lua", model(grid="cells = { 64, 1600 }, periodic = true", kernel="u = (c(0, 1).u + c(0, -1).u) / 2",
                              start="u = function(c) return c.y end", rest="stop = { steps = 4000 }, pictures = {}"))
    alone = neap.run("m.lua", out="alone")
    launch(neap, 2, "run", "m.lua", "--out", "out")
    shared = json.loads((neap.folder / "out/run.json").read_text())
    assert shared["ranks"] == 2 and shared["slab_bytes"] < 0.6 * alone["slab_bytes"]
    assert shared["messages"] < 4000 / 20
    assert final(neap).equals(final(neap, "alone"))


def test_start_files_and_a_change_of_ranks(neap):
    neap.run("mound", "nx=45", "ny=23", "--steps", 3, out="start")
    words = "run", "mound", "nx=45", "ny=23", "--init", "start/final.nc"
    neap(*words, "--steps", 12, "--out", "whole")
    for count, steps in ((3, 4), (1, 7), (2, 12)):
        launch(neap, count, *words, "--steps", steps, "--resume", "--out", "out")
    assert contents(neap.folder / "out")["final.nc", "h"] == contents(neap.folder / "whole")["final.nc", "h"]


def said_once(process, phrase):
    return process.err.count("neap:") == 1 and phrase in process.err


def test_failures_have_one_message(neap):
    neap.write("m.lua", model(grid="cells = { 4, 9 }, periodic = true", kernel="u = 1 / ((c.index[2] - 7) * (c.index[2] - 8))"))
    assert said_once(launch(neap, 3, "run", "m.lua", status=1), "at cell (0, 7)")
    assert said_once(launch(neap, 3, "run", "mound", "nn=3", status=2), "'nn'")
    assert said_once(launch(neap, 2, "compare", "mound", status=2), "only `neap run`")
    assert said_once(launch(neap, 4, "run", "mound", "ny=3", "--out", "few", status=2), "use at most 3")
    assert not (neap.folder / "few").exists()
    neap.write("file", "")
    assert said_once(launch(neap, 2, "run", "mound", "--out", "file", status=2), "not a folder")


def test_long_a_failure_on_some_ranks_ends_all(neap):
    neap.write("m.lua", model(rest="step = function() assert(os.getenv 'OMPI_COMM_WORLD_RANK' == '0', 'just here') advance(state) end"))
    assert said_once(launch(neap, 3, "run", "m.lua", status=2), "just here")


def test_ranks_that_disagree(neap):
    neap.write("m.lua", model(start="u = tonumber(os.getenv 'OMPI_COMM_WORLD_RANK')"))
    assert said_once(launch(neap, 2, "run", "m.lua", status=1), "different parameters")


def test_a_script_prints_and_writes_once(neap):
    neap.write("m.lua", model(before="print 'hello' io.open('log', 'a'):write('once'):close()"))
    assert launch(neap, 3, "run", "m.lua").out.count("hello") == 1
    assert (neap.folder / "log").read_text() == "once"


def test_a_signal_to_one_rank_stops_all_at_a_checkpoint(neap):
    note = "if state.step == 1 and os.getenv 'OMPI_COMM_WORLD_RANK' == '1' then os.execute 'echo $PPID > new; mv new pid' end"
    rest = f"stop = {{ steps = 1e9 }}, step = function() advance(state) {note} end"
    neap.write("m.lua", model(kernel="u = c.u + 1", rest=rest))
    process = neap.start("run", "m.lua", "--resume", "--out", "out", prefix=on_ranks(2))
    while not (neap.folder / "pid").exists():  # Rank 0 may write run.json before rank 1 catches signals.
        assert process.poll() is None
        time.sleep(0.01)
    os.kill(int((neap.folder / "pid").read_text()), signal.SIGTERM)
    assert process.communicate(timeout=60)[1].count("a signal stopped the run") == 1
    steps = json.loads((neap.folder / "out/run.json").read_text())["steps"]
    neap.run("m.lua", "--resume", "--steps", steps + 2)
    assert (final(neap).u == steps + 2).all()


def test_a_terrain_with_gaps(neap):
    rows = [" ".join("-9999" if (i * j) % 7 == 3 else str((i - j) % 5) for i in range(9)) for j in range(11)]
    neap.write("dem.asc", "ncols 9\nnrows 11\nxllcorner 4e5\nyllcorner 5e6\ncellsize 2\nNODATA_value -9999\n" + "\n".join(rows))
    words = "run", "flood", "terrain=dem.asc", "level=2.5", "rain=1e-3", "--steps", 9
    neap(*words, "--out", "alone")
    launch(neap, 3, *words, "--out", "out")
    assert contents(neap.folder / "out") == contents(neap.folder / "alone")
