"""lbmpy 2, at the best of its settings. Usage: lbm_lbmpy.py STENCIL NXxNY[xNZ] STEPS bgk|central f32|f64 bare|sphere PATTERN

A bare kernel has no boundaries at all. A sphere lies in a walled channel, with an inlet and an outlet. The arrays are on
huge pages. The patterns are two in place and one with streaming stores. PATTERN counts them from 1, and 0 asks for the
fastest in a short trial. The result is the pattern that was timed.
"""
import functools
import sys
import time

import numpy as np
import pystencils as ps
from lbmpy import LBMConfig, LBMOptimisation, LBStencil, Method, Stencil, create_lb_update_rule
from lbmpy.advanced_streaming import get_timesteps
from lbmpy.boundaries import UBB, FixedDensity, NoSlip
from lbmpy.boundaries.boundaryhandling import create_lattice_boltzmann_boundary_kernel
from pystencils.boundaries.createindexlist import numpy_data_type_for_boundary_object

from peer_target import vector_config

PATTERNS, TRIAL_STEPS, TRIAL_ROUNDS = ("aa", "esotwist", "pull"), 6, 3
stencil, cells, steps = LBStencil(Stencil[sys.argv[1]]), tuple(map(int, sys.argv[2].split("x"))), int(sys.argv[3])
has_sphere, chosen = sys.argv[6] == "sphere", int(sys.argv[7])
dtype = np.dtype("float" + sys.argv[5][1:])
# The central moments have Neap's rates: shear, bulk, third order and the rest.
rates = [1.8, 1, 0.5, 1] if stencil.D == 2 else [1.8, 1, 0.5, 0.5, 1, 1]
collision = {"bgk": dict(method=Method.SRT, relaxation_rate=1.8),
             "central": dict(method=Method.CENTRAL_MOMENT, relaxation_rates=rates)}[sys.argv[4]]


def populations():
    """Indexed [x, y, (z,) direction], with x fastest, aligned rows, and directions staggered in the cache."""
    strides = np.cumprod([cells[0] + 16] + [n + 2 for n in cells[1:]]).tolist()
    length = strides[-1] + 69 * 16
    memory = np.full(stencil.Q * length + 64, 1e-3, dtype)
    first = (-memory.ctypes.data // dtype.itemsize - 1) % 16
    return np.lib.stride_tricks.as_strided(
        memory[first:], [n + 2 for n in cells] + [stencil.Q], [dtype.itemsize * stride for stride in (1, *strides[:-1], length)])


def links_into(cut, fluid, boundary):
    """lbmpy's list of links, in the order of memory. Its own takes minutes to make without Cython."""
    cut, inner = np.ascontiguousarray(cut.T), fluid.T[1:-1, 1:-1, 1:-1]
    ends = [cut[tuple(slice(1 + c, n + 1 + c) for c, n in zip(d[::-1], inner.shape))] & inner for d in stencil]
    z, y, x, direction = np.nonzero(np.stack(ends, -1))
    links = np.zeros(len(x), numpy_data_type_for_boundary_object(boundary, 3))
    links["x"], links["y"], links["z"], links["dir"] = x + 1, y + 1, z + 1, direction
    return links


def channel():
    """Each boundary, with its links."""
    x, y, z = np.broadcast_arrays(*np.ix_(*(np.arange(n + 2) - 0.5 for n in cells)))
    middle = cells[1] / 2
    wall = np.maximum(abs(y - middle), abs(z - middle)) > middle
    wall |= (x - middle) ** 2 + (y - middle) ** 2 + (z - middle) ** 2 < (middle / 4) ** 2
    cuts = {NoSlip(): wall, UBB((0.05, 0, 0)): (x < 0) & ~wall, FixedDensity(1): (x > cells[0]) & ~wall}
    return {boundary: links_into(cut, ~wall, boundary) for boundary, cut in cuts.items()}


def boundary_kernel(field, method, pattern, parity, boundary, links):
    index = ps.Field.create_generic("links", 1, links.dtype, field_type=ps.FieldType.INDEXED)
    made = create_lattice_boltzmann_boundary_kernel(field, index, method, boundary, parity.next(), pattern, cpu_openmp=True)
    return functools.partial(made.compile(), links=links)


@functools.cache
def kernels_for(pattern):
    """Those of each kind of step, in order."""
    fields = [ps.Field.create_from_numpy_array(name, arrays[0], index_dimensions=1) for name in ("src", "dst")]
    config = vector_config(default_dtype=dtype.name)
    config.cpu.vectorize.assume_aligned = config.cpu.vectorize.use_nontemporal_stores = pattern == "pull"
    kernels = []
    for parity in get_timesteps(pattern):
        method = LBMConfig(stencil=stencil, compressible=False, streaming_pattern=pattern, timestep=parity, **collision)
        tuning = LBMOptimisation(cse_global=True, symbolic_field=fields[0], symbolic_temporary_field=fields[1])
        rule = create_lb_update_rule(lbm_config=method, lbm_optimisation=tuning)
        kernels.append([boundary_kernel(fields[0], rule.method, pattern, parity, *each) for each in boundaries.items()])
        kernels[-1].append(ps.create_kernel(rule, config).compile())
    return kernels


def seconds_for(pattern, count):
    kernels = kernels_for(pattern)
    for step in range(-2, count):
        if step == 0:
            start = time.perf_counter()
        for kernel in kernels[step % len(kernels)]:
            kernel(src=arrays[0], dst=arrays[-1])
        if pattern == "pull":
            arrays.reverse()
    return time.perf_counter() - start


arrays = [populations() for _ in range(1 if chosen in (1, 2) else 2)]
boundaries = channel() if has_sphere else {}
if not chosen:
    rounds = [[seconds_for(pattern, TRIAL_STEPS) for pattern in PATTERNS] for _ in range(TRIAL_ROUNDS)]
    chosen = 1 + int(np.argmin(np.min(rounds, axis=0)))
print("seconds", seconds_for(PATTERNS[chosen - 1], steps), "result", chosen)
