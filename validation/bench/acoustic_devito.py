"""The acoustic wave in Devito, with OpenMP. Arguments: cells along a side, steps, and a file that keeps its blocks.

The first call times every pair of block sizes over a few steps, and later calls take the fastest.
"""

import itertools
import json
import pathlib
import sys

import numpy as np
from devito import Eq, Function, Grid, Operator, TimeFunction, configuration, solve

N, STEPS, KEPT = int(sys.argv[1]), int(sys.argv[2]), pathlib.Path(sys.argv[3])
DT, TRIAL_STEPS = 0.25, 4
configuration["language"] = "openmp"
configuration["log-level"] = "ERROR"

# Devito's last axis is the fastest in memory, so its x is Neap's z.
grid = Grid(shape=(N, N, N), extent=(N - 1, N - 1, N - 1), dtype=np.float32)
u = TimeFunction(name="u", grid=grid, time_order=2, space_order=8)
speed = Function(name="speed", grid=grid)
advance = Operator(Eq(u.forward, solve(u.dt2 - speed**2 * u.laplace, u.forward)))

centres = np.arange(N) + 0.5
speed.data[:] = (1 + 0.5 * centres / N)[:, None, None]
ripple = np.cos(centres + 0.75 * centres[:, None] + 0.5 * centres[:, None, None]).astype(np.float32)


def run(steps, blocks):
    u.data[:] = ripple
    advance.apply(time_m=0, time_M=0, dt=DT)
    summary = advance.apply(time_m=1, time_M=steps, dt=DT, x0_blk0_size=blocks[0], y0_blk0_size=blocks[1])
    return sum(section.time for section in summary.values())


if not KEPT.exists():
    sizes = itertools.product((8, 16, 32, N // 2), (4, 8, 16, 32, 64))
    KEPT.write_text(json.dumps(min(sizes, key=lambda blocks: run(TRIAL_STEPS, blocks))))
seconds = run(STEPS, json.loads(KEPT.read_text()))
change = u.data[(STEPS + 1) % 3] - u.data[STEPS % 3]
print("seconds", seconds, "result", float(np.mean(np.square(change), dtype=np.float64)))
