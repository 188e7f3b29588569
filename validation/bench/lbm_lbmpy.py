"""lbmpy 2, at the best of its settings. Usage: lbm_lbmpy.py STENCIL N STEPS bgk|central f32|f64

Only the kernel is timed, with no boundaries at all, on huge pages. The patterns tried are two in place and one
with streaming stores.
"""
import os
import sys
import time

import numpy as np
import pystencils as ps
from lbmpy import LBMConfig, LBMOptimisation, LBStencil, Method, Stencil, create_lb_update_rule
from lbmpy.advanced_streaming import get_timesteps

from peer_target import vector_config

stencil, n, steps = LBStencil(Stencil[sys.argv[1]]), int(sys.argv[2]), int(sys.argv[3])
dtype = np.dtype("float" + sys.argv[5][1:])
# The central moments have Neap's rates: shear, bulk, third order and the rest.
rates = [1.8, 1, 0.5, 1] if stencil.D == 2 else [1.8, 1, 0.5, 0.5, 1, 1]
collision = {"bgk": dict(method=Method.SRT, relaxation_rate=1.8),
             "central": dict(method=Method.CENTRAL_MOMENT, relaxation_rates=rates)}[sys.argv[4]]


def populations():
    """Indexed [x, y, (z,) direction], with x fastest, aligned rows, and directions staggered in the cache."""
    row = n + 16
    strides = [row * (n + 2) ** axis for axis in range(stencil.D)]
    length = strides[-1] + 69 * 16
    memory = np.full(stencil.Q * length + 64, 1e-3, dtype)
    first = (-memory.ctypes.data // dtype.itemsize - 1) % 16
    return np.lib.stride_tricks.as_strided(
        memory[first:], [n + 2] * stencil.D + [stencil.Q], [dtype.itemsize * stride for stride in (1, *strides[:-1], length)])


def seconds_for(pattern):
    arrays = [populations() for _ in range(2 if pattern == "pull" else 1)]
    fields = [ps.Field.create_from_numpy_array(name, arrays[0], index_dimensions=1) for name in ("src", "dst")]
    config = vector_config(default_dtype=dtype.name)
    config.cpu.vectorize.assume_aligned = config.cpu.vectorize.use_nontemporal_stores = pattern == "pull"
    kernels = []
    for parity in get_timesteps(pattern):
        method = LBMConfig(stencil=stencil, compressible=False, streaming_pattern=pattern, timestep=parity, **collision)
        tuning = LBMOptimisation(cse_global=True, symbolic_field=fields[0], symbolic_temporary_field=fields[1])
        kernels.append(ps.create_kernel(create_lb_update_rule(lbm_config=method, lbm_optimisation=tuning), config).compile())
    for step in range(-2, steps):
        if step == 0:
            start = time.perf_counter()
        kernels[step % len(kernels)](**dict(zip(("src", "dst"), arrays)))
        arrays.reverse()
    return time.perf_counter() - start


times = {pattern: seconds_for(pattern) for pattern in ("aa", "esotwist", "pull")}
print(times, "threads", os.environ["OMP_NUM_THREADS"])
print("seconds", min(times.values()), "result", 0)
