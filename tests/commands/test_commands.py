import itertools
import json
import re
import subprocess

import pytest
from conftest import ROOT
from PIL import Image
from support import LINES, OTHER_FORMS, SMALL, final, model, only_in_full, tried

COMMANDS = ["run", "emit", "check", "validate", "bench", "list", "new", "info"]
MODELS = sorted(path.stem for path in (ROOT / "models").glob("*.lua"))


def test_help(neap):
    neap("--help", says=COMMANDS)
    for command in COMMANDS:
        neap(command, "--help", says=f"Usage: neap {command}")
    neap("run", "mound", "--help", says=["lam=0.35", "nx=NUMBER", "--every-time"])
    neap("list", says=MODELS)
    neap("info", says=["C compiler", "Vulkan 0"])


@pytest.mark.parametrize("line, says", [
    ("rnu mound", "did you mean 'run'?"),
    ("run", "usage: neap run MODEL"),
    ("run muond", "did you mean 'mound'?"),
    ("run nowhere/m.lua", "no file"),
    ("run mound lamm=1", "unknown option 'lamm'; did you mean 'lam'?"),
    ("run mound n=many", "n must be a finite number"),
    ("run mound n=1 n=2", "twice"),
    ("run mound n=-5", "positive whole number"),
    ("run mound n=0", "positive whole number"),
    ("run mound n=1e6", "bytes"),
    ("run mound n=1e12", "bytes"),
    ("run mound lam=0", "dt must be a positive number"),
    ("run heat dim=4", "the choices are 2, 3"),
    ("run mound --step 3", "did you mean '--steps'?"),
    ("run mound --steps", "needs a value"),
    ("run mound --steps -1", "whole number from 0"),
    ("run mound --steps 1 --until 1", "not both"),
    ("run mound --threads 0", "threads must be"),
    ("run mound --every-time 0", "positive"),
    ("run mound --backend vulcan", "did you mean 'vulkan'?"),
    ("run mound --backend vulkan --device 99", "no Vulkan device 99"),
    ("run mound --device 0", "--backend vulkan"),
    ("run mound --precision f128", "unknown precision"),
    ("validate haet", "did you mean 'heat'?"),
])
def test_bad_usage(neap, line, says):
    neap(*line.split(), status=2, says=says)
    assert not list(neap.folder.iterdir())


def test_a_script_saved_on_windows(neap):
    (neap.folder / "m.lua").write_bytes(b"\xef\xbb\xbf" + model(kernel="u = c.u + 1").replace("\n", "\r\n").encode())
    neap.run("m.lua")
    assert (final(neap).u == 2).all()


def test_new_writes_a_model_that_runs(neap):
    neap("new", "mine")
    neap("new", "mine.lua", status=2, says="already exists")
    # A Gaussian's peak falls as its variance grows.
    assert neap.run("mine.lua")["results"]["peak"] == pytest.approx(0.01 / (0.01 + 4 * 0.005 * 0.4), 0.03)


def test_every_model_steps(neap):
    assert sorted(SMALL) == MODELS
    neap.write("all.lua", f"""local neap = require "neap"
    for _, line in ipairs {{ {", ".join(map(json.dumps, LINES))} }} do
      local options = {{}}
      for name, value in line:gmatch "(%S+)=(%S+)" do options[name] = value end
      local result <close> = neap.run(line:match "%S+", options, {{ steps = 1, precision = line:match "f%d%d$" }})
      assert(result.steps == 1, line)
    end""")
    neap("run", "all.lua")


@pytest.mark.parametrize("name", tried(MODELS))
def test_check(neap, name):
    neap("check", name, *SMALL[name].split(), *(["--steps", 1] if name == "cylinder" else []), says="The back ends agree")


@pytest.mark.parametrize("line", tried(OTHER_FORMS))
def test_check_other_forms(neap, line):
    neap("check", *line.split(), "--steps", 3, says="The back ends agree")


def test_emit(neap):
    neap.write("m.lua", model(kernel="u = neap.total { neap.exp(c.u), neap.log(c.u), neap.tan(c.u), neap.sinh(c.u), neap.cosh(c.u), "
                              "neap.tanh(c.u), neap.atan(c.u), c.u ^ c.x, c.u % c(1, 0).u, c:random() }", start="u = 0.5",
                              rest="series = K:sum('total', function(c) return { u = c.u } end)"))
    neap("emit", "m.lua", "--out", "out")
    names = [kernel["name"] for kernel in json.loads((neap.folder / "out/kernels.json").read_text())["kernels"]]
    assert {"advance", "total"} <= set(names)
    for stem in (neap.folder / "out" / name for name in names):
        subprocess.run(["cc", "-std=c11", "-fsyntax-only", f"{stem}.c"], check=True)
        subprocess.run(["spirv-val", "--target-env", "vulkan1.2", f"{stem}.spv"], check=True)
        # A driver may fuse or reorder any arithmetic that is not marked.
        listing = subprocess.run(["spirv-dis", "--raw-id", f"{stem}.spv"], check=True, capture_output=True, text=True).stdout
        assert set(re.findall(r"(%\d+) = OpF(?:Add|Sub|Mul) ", listing)) <= set(re.findall(r"OpDecorate (%\d+) NoContraction", listing))
    assert "m.lua:5" in (neap.folder / "out/advance.comp").read_text()


def test_emitted_c_runs_from_its_manifest_alone(neap):
    neap("emit", "heat", "n=8", "--out", "out")
    manifest = json.loads((neap.folder / "out/kernels.json").read_text())
    for kernel, compiler in itertools.product(manifest["kernels"], ("gcc", "clang")):
        subprocess.run([compiler, "-c", f"{kernel['name']}.c", "-o", "/dev/null"], cwd=neap.folder / "out", check=True)
    kernel = next(kernel for kernel in manifest["kernels"] if kernel["name"] == "diffuse")
    assert kernel["inputs"] == [{"name": "u", "type": "f64", "access": "offsets", "low": [-1, -1, 0], "high": [1, 1, 0]}]
    values = {"nu": 2, "clock dt": 0.01, "spacing 1": 0.5}
    neap.write("host.c", f"""#include "out/diffuse.c"
int printf(const char *, ...);
double old[4096], new[4096];
int main(void) {{
  old[2048 + 3 + 16 * 2] = 1;
  neap_kernel(&(NeapCall){{.inputs = (const void *[]){{old + 2048}}, .outputs = (void *[]){{new + 2048}},
    .params = (double[]){{{", ".join(str(values[name]) for name in kernel["params"])}}}, .stride = {{1, 16}}, .to = {{8, 8, 1}}, .fault_output = -1}});
  printf("%g %g", new[2048 + 3 + 16 * 2], new[2048 + 3 + 16 * 3]);
}}""")
    subprocess.run(["cc", *manifest["layout"]["c"]["flags"].split(), "host.c"], cwd=neap.folder, check=True)
    assert subprocess.check_output(["./a.out"], cwd=neap.folder, text=True) == "0.68 0.08"


def test_long_validation(neap):
    cases = {"mound", "heat", "dam_break", "divergence", "filters"}  # tests/run runs them all.
    neap("validate", *cases, "--out", "out")
    checks = json.loads((neap.folder / "out/validation.json").read_text())["checks"]
    assert all(check["passed"] for check in checks) and {check["case"] for check in checks} == cases
    for name in cases:
        assert Image.open(neap.folder / f"out/{name}.png").width > 500
    page = (neap.folder / "out/report.html").read_text()
    assert [page.count(part) for part in ('class="equation"', "<cite>", "<img ", "<code>neap validate ")] == [len(cases)] * 4


@only_in_full
def test_long_figures(neap):
    neap("figure", "--quick", "--out", "out")
    for path in (ROOT / "validation/figures").glob("*.lua"):
        assert Image.open(neap.folder / f"out/{path.stem}.png").width > 500 and (ROOT / f"docs/gallery/{path.stem}.png").exists()


def test_a_figure_of_many_minutes_keeps_its_run_and_draws_from_it_again(neap):
    neap.write("slow.lua", """local neap = require "neap"
return function(case)
  local run <close> = neap.run("heat", { n = 8 }, case:long_run(20, { steps = 3 }))
  case:picture("slow", run, "u")
end""")
    for out in ("first", "second"):
        neap("figure", "slow.lua", "--out", out, says="about 20 minutes")
        assert "data:image/png,%89PNG" in (neap.folder / out / "report.html").read_text()
    assert (neap.folder / "runs/long-slow/checkpoint.nc").exists()
    assert (neap.folder / "first/slow.png").read_bytes() == (neap.folder / "second/slow.png").read_bytes()


def test_validate_on_vulkan(neap):
    neap("validate", "mound", "--backend", "vulkan", says="8 of 8")


def test_a_failing_case_fails_and_the_rest_go_on(neap):
    neap.write("wrong.lua", "return function(case) case:check('nan', 0 / 0, { below = 1 }) case:check('far', 2, { near = 1, within = 0.5 }) end")
    neap.write("broken.lua", "return function() error 'oops' end")
    out = neap("validate", "wrong.lua", "broken.lua", "mound", status=1).out
    assert out.count("FAIL") == 3 and "broken.lua:1: oops" in out and "8 of 11" in out


def test_bench_reports_medians_and_refuses_other_work(neap):
    neap.write("b.lua", """return function(bench)
  local n = 0
  local function peer()
    local run = bench:peer("mound_plain.c", { 64, 117 })
    return 1, run.result
  end
  local function ours()
    n = n + 1
    return n * n, bench:command({ "mound" }).results.energy
  end
  bench:race { unit = "s", tolerance = 1e-12, { "ours", ours }, { "peer", peer }, { "absent", function() return nil, "not here" end } }
  bench:race { unit = "s", tolerance = 1e-12, { "peer", peer }, { "cheat", function() return 1, 2200 end } }
end""")
    assert "cheat gave 2200" in neap("bench", "b.lua", "--out", "out", status=1).out
    figures = json.loads((neap.folder / "out/bench.json").read_text())["figures"]
    assert [figure.get("value") for figure in figures[:3]] == [9, 1, None]


def test_a_study_starts_runs_of_its_own(neap):
    neap.write("s.lua", 'local neap = require "neap"\nfor n = 2, 3 do print(neap.run("heat", { n = n }).state.u.precision) end')
    assert neap("run", "s.lua", "--precision", "f32").out.split() == ["f32", "f32"]
    neap.write("s.lua", "local forgotten = 1")
    neap("run", "s.lua", status=2, says="return neap.model")
