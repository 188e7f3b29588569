"""The mound in pystencils 2, with common subexpressions, OpenMP and its own vectoriser."""
import numpy as np
import pystencils as ps
import sympy as sp

from mound_peer import N, measure, update
from peer_target import vector_config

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

kernel = ps.create_kernel(ps.simp.sympy_cse(assignments), vector_config()).compile()

measure(*arrays, lambda old, new: kernel(**{f"old{f}": old[f] for f in range(3)}, **{f"new{f}": new[f] for f in range(3)}))
