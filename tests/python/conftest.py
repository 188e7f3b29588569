"""Tests of the Python package, which must be importable: tests/run takes it from build/release/python."""

import os
import pathlib
import re
import subprocess
import sys
import textwrap

import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
NEAP = os.path.abspath(os.environ.get("NEAP", ROOT / "build/release/neap"))
FULL = "NEAP_TEST_FULL" in os.environ


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(params=["cpu", "vulkan"])
def backend(request):
    return request.param


def script(
    fields="a = neap.scalar",
    cells="5, 3",
    kernel="a = c.a * c.gain",
    rest="",
    before="",
    periodic="false",
    name="model.lua",
):
    """Writes a small model, whose kernel is on line 5 and whose `rest` is on line 7."""
    pathlib.Path(name).write_text(f"""local neap = require "neap"
{before}
local K = neap.kind {{ fields = {{ {fields} }}, params = {{ "gain" }} }}
local state = K:on(neap.grid {{ cells = {{ {cells} }}, periodic = {periodic} }}, {{ gain = 2 }})
local advance = K:kernel("advance", function(c) return {{ {kernel} }} end)
local spec = {{ state = state, dt = 0.25, step = function() advance(state) end, stop = {{ steps = 2 }} }}
for key, value in pairs {{ {rest} }} do spec[key] = value end
return neap.model(spec)
""")
    return name


def status(key):
    return int(re.search(rf"{key}:\s*(\d+)", pathlib.Path("/proc/self/status").read_text())[1])


def start_python(code, python=sys.executable, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    return subprocess.Popen([python, "-c", "import neap\n" + textwrap.dedent(code)], **options)


def run_python(code, **options):
    """In a process of its own, which must end well and say nothing on standard error."""
    process = start_python(code, **options)
    out, err = process.communicate(timeout=600)
    assert (process.returncode, err) == (0, ""), out + err
    return out
