"""Kernels are interpreted until their work repays compiling them, with the same results either way."""

import itertools
import os
import re

import numpy as np
import pytest
from conftest import ROOT
from support import contents, final, model


def cache_of(neap):
    return {"XDG_CACHE_HOME": str(neap.folder / "cache")}


def compiled(neap):
    return len(list(neap.folder.glob("cache/neap/*")))


def test_interpreted_kernels_give_the_bits_and_faults_of_compiled_ones(neap):
    script = ROOT / "tests/lua/little_work.lua"
    interpreted = neap("run", script, env=cache_of(neap), says="first at cell (140, 1)").out
    assert compiled(neap) == 0
    assert interpreted.splitlines() == neap("run", script, env={"NEAP_CC": "cc"}).out.splitlines()


def test_only_the_kernel_that_recurs_is_compiled_and_in_mid_run(neap):
    text = model(
        grid="cells = { 64, 64 }, periodic = true",
        start="u = function(c) return neap.sin(c.x + c.y) end",
        kernel="u = 0.7 * c.u + 0.3 * neap.sin(c(1, 0).u + c(0, 1).u)",
    )
    neap.write("m.lua", text)
    neap.run("m.lua", "--steps", 5, out="brief", env=cache_of(neap))
    assert compiled(neap) == 0
    neap.run("m.lua", "--steps", 200, out="mixed", env=cache_of(neap))
    assert compiled(neap) == 1
    neap.run("m.lua", "--steps", 200, env={"NEAP_CC": "cc"})
    assert final(neap, "mixed").equals(final(neap))


def test_a_large_kernel_is_compiled_while_the_script_goes_on(neap):
    """The compiler and the script each wait for the other, before the kernel's first call."""
    wait = "for n in $(seq 600); do [ -e {0} ] && break; sleep 0.1; done; [ -e {0} ]"
    handshake = f"touch begun; {wait.format('went_on')} || exit"
    neap.write("cc", f'#!/bin/sh\nif [ "$1" != --version ]; then {handshake}; fi\nexec gcc "$@"\n')
    (neap.folder / "cc").chmod(0o755)
    neap.write(
        "m.lua",
        f"""local neap = require "neap"
        local state = neap.state(neap.grid {{ cells = {{ 1024, 1024 }} }}, {{ u = neap.scalar }})
        local advance = state:kernel("advance", function(c) return {{ u = neap.cos(c.u) }} end):bind(state)
        assert(os.execute "{wait.format("begun")} && touch went_on")
        return neap.model {{ state = state, dt = 1, step = advance, stop = {{ steps = 1 }}, pictures = {{}} }}""",
    )
    neap.run("m.lua", env={**cache_of(neap), "PATH": f"{neap.folder}:{os.environ['PATH']}"})
    assert (final(neap).u == 1).all()


@pytest.mark.parametrize("line", ["flood n=23 rain=1e-4 sides=open", "cavity n=12 method=lbm --precision f32"])
def test_shipped_models_give_the_same_bits_either_way(neap, line):
    neap.run(*line.split(), "--steps", 4, out="interpreted", env=cache_of(neap))
    neap.run(*line.split(), "--steps", 4, env={"NEAP_CC": "cc"})
    assert contents(neap.folder / "interpreted") == contents(neap.folder / "out")


BLUR = """local function blur(c, r)
  local sum = 0
  for i = -r, r do for j = -r, r do sum = sum + c(i, j).u * (1 / (9 + 0.13 * i + 0.007 * j)) end end
  return sum
end"""


def test_a_wide_stencil_costs_the_compiler_in_proportion_to_its_size(neap):
    """GCC reports the memory that it allocates, which follows its work and is the same in every run."""
    neap.write("gcc", '#!/bin/sh\nexec gcc -ftime-report "$@" 2>> report\n')
    (neap.folder / "gcc").chmod(0o755)
    start = np.add.outer(2 * np.arange(40), np.arange(40) ** 2)
    allocated = {}
    for r in (7, 14):
        grid, values = "cells = { 40, 40 }, periodic = true", "u = function(c) return c.index.x ^ 2 + 2 * c.index.y end"
        neap.write("m.lua", model(grid=grid, start=values, kernel=f"u = blur(c, {r})", before=BLUR))
        neap.run("m.lua", "--steps", 1, "--force", env={**cache_of(neap), "NEAP_CC": str(neap.folder / "gcc")})
        totals = re.findall(r"TOTAL.* (\d+)([kM])$", (neap.folder / "report").read_text(), re.MULTILINE)
        allocated[r] = max(int(size) * {"k": 1, "M": 1024}[unit] for size, unit in totals)
        expected = 0
        for i, j in itertools.product(range(-r, r + 1), repeat=2):
            expected = expected + np.roll(start, (-j, -i), (0, 1)) * (1 / (9 + 0.13 * i + 0.007 * j))
        assert np.array_equal(final(neap).u, expected)
    assert allocated[14] / allocated[7] < (29 / 15) ** 2
