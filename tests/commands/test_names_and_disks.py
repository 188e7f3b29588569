"""Paths that libraries misread, text that is not UTF-8, and disks without locks."""

import json
import os
import shutil
import subprocess
import xml.etree.ElementTree

import pytest
import xarray as xr
from support import final, model

COUNTER = model(kernel="u = c.u + 1", rest="pictures = {}")
LATIN = os.fsdecode(b"caf\xe9")
NO_LOCKS = """
#include <errno.h>
int flock(int file, int operation) { return errno = FAILURE, -1; }
"""


@pytest.mark.parametrize(
    "name", ["res\\", "a\\b", " res", "res ", "res#mode=nczarr,file", "file:/res", "[log]res", "c:/res", LATIN]
)
def test_any_path_is_taken_as_it_is(neap, name):
    decoys = [neap.folder / "res", neap.folder / "a/b"]
    for decoy in decoys:
        decoy.mkdir(parents=True)
    words = (neap.write("m.lua", COUNTER), "--quiet", "--resume")
    neap.run(*words, out=name)
    assert neap.run(*words, "--steps", 3, out=name)["steps"] == 3
    start = shutil.copy(neap.folder / name / "final.nc", neap.folder / name / os.path.basename(name))
    neap.run("m.lua", "--init", os.path.relpath(start, neap.folder))
    assert (final(neap).u == 5).all()
    assert not any(list(decoy.iterdir()) for decoy in decoys)


@pytest.mark.parametrize("failure", ["ENOLCK", "ENOSYS"])
def test_a_disk_without_locks(neap, failure):
    shim = neap.folder / "no_locks.so"
    compiler = ["gcc", "-shared", "-fPIC", f"-DFAILURE={failure}", "-o", shim, neap.write("no_locks.c", NO_LOCKS)]
    subprocess.run(compiler, cwd=neap.folder, check=True)
    env = {"LD_PRELOAD": str(shim), "XDG_CACHE_HOME": str(neap.folder / "cache"), "NEAP_CC": "cc"}
    assert subprocess.run(["flock", shim, "true"], env={**os.environ, **env}, check=False).returncode

    env["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    words = (neap.write("m.lua", COUNTER), "--resume", "--every", 1)
    neap.run(*words, out="first", env=env)
    neap.run(*words, "--steps", 3, out="first", env=env)
    neap.run("m.lua", "--init", "first/final.nc", env=env)
    assert (final(neap).u == 5).all() and any(path.is_file() for path in (neap.folder / "cache").rglob("*"))


def strict_json(path):
    return json.loads(path.read_bytes().decode("utf-8"))


def test_latin_1_is_written_as_utf_8(neap):
    text = model(
        before=r'local opt = neap.options { site = "" }',
        rest=r"""series = function(s) return { ["\xb5 é"] = s.t } end,
          results = function() return { site = opt.site, ["\xb0"] = 1, rows = { ["\xb0C"] = { "na\xefve" } } } end""",
    )
    neap.run(neap.write(LATIN + ".lua", text), "site=" + LATIN, "--quiet", out=LATIN)
    out = (neap.folder / LATIN).rename(neap.folder / "out")
    record = strict_json(out / "run.json")
    assert record["model"] == record["options"]["site"] == record["results"]["site"] == "café"
    assert record["results"]["°"] == 1 and xr.load_dataset(out / "final.nc").attrs["model"] == "café"
    assert (out / "series.csv").read_text("utf-8").startswith("step,time,µ é\n")
    assert (out / "rows.csv").read_text("utf-8") == "°C\nnaïve\n"


def test_an_error_in_any_bytes_is_valid_json(neap):
    """Overlong forms, surrogates, numbers past U+10FFFF and a character cut short are not UTF-8."""
    stray = b"\xc0\x80 \xe0\x9f\xbf \xed\xa0\x80 \xf0\x8f\xbf\xbf \xf4\x90\x80\x80 \xff \xe2\x82"
    sound = "\x80 \u07ff \u0800 \ud7ff \U00010000 \U0010ffff "
    escaped = "".join(f"\\{byte}" for byte in sound.encode() + stray)
    text = model(rest=f'step = function(t) if t > 0 then neap.fail("%s", "{escaped}") end end')
    neap("run", neap.write("m.lua", text), "--out", "out", status=1, errors="replace")
    assert sound + stray.decode("latin-1") in strict_json(neap.folder / "out/run.json")["error"]


def test_a_run_with_a_latin_1_option_starts_again_if_it_left_no_checkpoint(neap):
    text = model(before='neap.options { site = "" }', rest='step = function() neap.fail "no" end')
    words = (neap.write("m.lua", text), "site=" + LATIN, "--resume")
    neap("run", *words, "--out", "out", status=1)
    (neap.folder / "out/checkpoint.nc").unlink(missing_ok=True)
    neap.write("m.lua", model(before='neap.options { site = "" }'))
    assert neap.run(*words)["status"] == "done"


def test_latin_1_in_a_report_and_its_plots(neap):
    case = r"""return function(case)
      case:describe { title = "Caf\xe9" }
      case:check("\xb5", 1, { below = 2 })
      case:plot("curve", { title = "5 \xb0C", { x = { 1, 2 }, y = { 3, 4 }, label = "na\xefve" } })
    end"""
    neap("validate", neap.write("case.lua", case), "--out", "out", errors="replace")
    out = neap.folder / "out"
    assert "<h2>Café</h2>" in next(out.glob("*.html")).read_text("utf-8")
    assert strict_json(next(out.glob("*.json")))
    words = list(xml.etree.ElementTree.parse(next(out.rglob("*.svg"))).getroot().itertext())
    assert "5 °C" in words and "naïve" in words


def test_a_pasted_character_is_named(neap):
    (neap.folder / "m.lua").write_bytes(model(before="local a =\u00a01").encode())
    neap("run", "m.lua", status=2, says=["m.lua:2:", "no-break space"])


def test_a_shipped_model_says_that_it_hides_a_file(neap):
    neap.write("wave.lua", model())
    neap.run("wave", "n=8", "--steps", 0, says="write wave.lua")
