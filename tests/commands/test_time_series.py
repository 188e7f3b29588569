"""A time series in a run that is stopped and resumed."""

import pytest

MODEL = """
local neap = require "neap"
local opt = neap.options { fixed = false }
local feed = neap.time_series "feed.csv"
local s = neap.state(neap.grid { cells = { 8, 8 } }, { q = { start = 0, rest = neap.dirichlet(feed) } })
local step = neap.runge_kutta { state = s, rate = function(c) return { q = neap.laplacian(c, "q") + feed(c) } end }
return neap.model {
  state = s,
  dt = opt.fixed and 0.1 or function() return 0.1 end,
  step = step,
  stop = { time = 3 },
  series = s:sum("total", function(c) return { total = c.q } end),
}
"""
FEED = "time,feed\n0,0\n0.33,1\n0.71,0.2\n1.57,3\n3,0\n"


@pytest.mark.parametrize("fixed", ["false", "true"])
def test_a_resume_has_the_same_bits_and_refuses_another_table(neap, fixed):
    neap.write("feed.csv", FEED)
    words = [neap.write("model.lua", MODEL), f"fixed={fixed}"]
    whole = neap.run(*words, out="whole")
    neap.run(*words, "--steps", 9, "--checkpoint-every", 9)
    neap.write("feed.csv", FEED.replace("1.57", "1.58"))
    neap("run", *words, "--out", "out", "--resume", status=2, says="times")
    neap.write("feed.csv", FEED)
    resumed = neap.run(*words, "--resume")
    assert (resumed["steps"], resumed["results"]) == (whole["steps"], whole["results"])
