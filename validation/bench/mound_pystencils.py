"""The mound in pystencils 2, with common subexpressions, OpenMP and its own vectoriser."""
import os

import numpy as np
import pystencils as ps
import sympy as sp

from mound_peer import N, measure, update

arrays = np.zeros((2, 3, N + 2, N + 2))
fields = [[ps.Field.create_from_numpy_array(f"{age}{f}", arrays[0, 0]) for f in range(3)] for age in ("old", "new")]
roots = {}


def root(value):
    """A name for each root, which keeps SymPy from rewriting it as a power."""
    return roots.setdefault(sp.sqrt(value), sp.Symbol(f"root{len(roots)}"))


values = update(lambda f, i, j: fields[0][f][j, i], root, sp.Abs, sp.Max)
assignments = ps.AssignmentCollection(
    [ps.Assignment(fields[1][f].center, values[f]) for f in range(3)],
    [ps.Assignment(name, value) for value, name in roots.items()],
)

with open("/proc/cpuinfo") as file:
    features = file.read().split()
target = ps.Target.X86_AVX512 if "avx512f" in features else ps.Target.X86_AVX if "avx" in features else ps.Target.ARM_NEON
config = ps.CreateKernelConfig(target=target)
config.cpu.openmp.enable = True
config.cpu.openmp.num_threads = int(os.environ["OMP_NUM_THREADS"])
config.cpu.vectorize.enable = True
config.cpu.vectorize.assume_inner_stride_one = True
kernel = ps.create_kernel(ps.simp.sympy_cse(assignments), config).compile()

measure(*arrays, lambda old, new: kernel(**{f"old{f}": old[f] for f in range(3)}, **{f"new{f}": new[f] for f in range(3)}))
