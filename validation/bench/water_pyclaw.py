"""The radial dam break in PyClaw: Fortran kernels, Roe's solver, the MC limiter. Arguments: cells along a side, end time."""
import sys
import time

import numpy as np
from clawpack import pyclaw, riemann

n, end = int(sys.argv[1]), float(sys.argv[2])
solver = pyclaw.ClawSolver2D(riemann.shallow_roe_with_efix_2D)
solver.limiters = pyclaw.limiters.tvd.MC
solver.dimensional_split = True  # Its faster form.
solver.all_bcs = pyclaw.BC.wall
solver.dt_initial = 0.6 * 5 / n

domain = pyclaw.Domain([-2.5, -2.5], [2.5, 2.5], [n, n])
state = pyclaw.State(domain, 3)
state.problem_data["grav"] = 1.0
radius = np.hypot(*state.p_centers)
state.q[:] = 0
state.q[0] = 1 + np.clip(0.5 + (0.5 - radius) * n / 5, 0, 1)
solution = pyclaw.Solution(state, domain)
solver.setup(solution)

start = time.perf_counter()
solver.evolve_to_time(solution, end)
seconds = time.perf_counter() - start

exact = np.interp(radius, *np.loadtxt("radial.csv", delimiter=",", skiprows=1).T)
print("seconds", seconds, "result", abs(state.q[0] - exact).sum() / exact.sum())
