"""Sets of points and of cells in whole runs."""

import json

import numpy as np
import pytest
from support import contents

# Tracers turn with a vortex and dye it. The set of dyed cells grows, from none, and remembers each one's peak.
DYE = """local neap = require "neap"
local state = neap.state(neap.grid { cells = { 24, 20 }, size = { 2, 2 }, origin = { -1, -1 } }, {
  u = { start = function(c) return { -c.y, c.x } end, rest = neap.neumann(0) },
  dye = { start = 0, rest = neap.neumann(0) },
})
local tracers = neap.points(state, { count = 5, from = { 0.1, 0 }, to = { 0.7, 0 } }, { load = { start = 1 } })
local turn = neap.runge_kutta { state = tracers, scheme = "rk4", rate = function(c)
  return { position = c.u, load = -c.load }
end }
local shed = tracers:deposit("shed", function(c) return { dye = c.dt * c.load } end)
local dyed = neap.cells(state, function(c) return neap.gt(c.dye, 0.05) end, { peak = function(c) return c.dye end })
local watch = dyed:kernel("watch", function(c) return { peak = neap.max(c.peak, c(1, 0).dye) } end)
local peaks = dyed:sum("peaks", function(c) return c.peak end)
local speed = tracers:max("speed", function(c) return neap.norm(c.u) end)
return neap.model {
  state = state, dt = 0.05, stop = { steps = 20 }, series_every = 1, pictures = {},
  limits = { { name = "the speed", value = speed, state = tracers, at_most = 1, remedy = "none" } },
  step = function(t, dt)
    turn(t, dt)
    shed(tracers)
    if state.step % 6 == 0 then dyed:update() end
    watch(dyed)
  end,
  series = function()
    local last = tracers.position:at(4)
    return { cells = #dyed, peaks = peaks(dyed), x = last.x, y = last.y, load = tracers.load:at(0) }
  end,
}
"""


@pytest.mark.parametrize("precision", ["f64", "f32"])
def test_sets_go_on_from_a_checkpoint(neap, precision):
    neap.write("dye.lua", DYE)
    words = "run", "dye.lua", "--precision", precision
    neap(*words, "--out", "whole")
    whole = contents(neap.folder / "whole")
    results = whole["results"]
    assert results["cells"] > 5
    assert [results[name] for name in ("x", "y", "load")] == pytest.approx(
        [0.7 * np.cos(1), 0.7 * np.sin(1), np.exp(-1)], abs=1e-6
    )
    neap(*words, "--steps", 2, "--checkpoint-every", 1, "--out", "parts")
    for steps in (9, 14, 20):
        neap(*words, "--steps", steps, "--resume", "--checkpoint-every", 1, "--out", "parts")
    assert contents(neap.folder / "parts") == whole


def test_emit_writes_the_kernels_of_sets(neap):
    neap("emit", neap.write("dye.lua", DYE), "--out", "out")
    manifest = json.loads((neap.folder / "out/kernels.json").read_text())
    kernels = {kernel["name"]: kernel for kernel in manifest["kernels"]}
    assert kernels["watch"]["listed"]
    assert [each["name"] for each in kernels["watch"]["inputs"]][2:] == ["peak", "dye"]
