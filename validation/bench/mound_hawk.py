"""The mound in hawk. Its host kernels are serial, so threads each take a share of the cells."""
import os
import pathlib
import tempfile
from concurrent.futures import ThreadPoolExecutor

import hawk
import numpy as np
from hawk import Mutable, Scalar, Table
from hawk.math import abs as absolute
from hawk.math import maximum, sample_index, sqrt

from mound_peer import N, measure, update

ROW, THREADS = N + 2, int(os.environ["OMP_NUM_THREADS"])


def advanced(tables, cell):
    return update(lambda f, i, j: tables[f].at(cell + (ROW + i + j * ROW)), sqrt, absolute, maximum)


@hawk.kernel
def flow(h: Table[Scalar], hu: Table[Scalar], hv: Table[Scalar], h1: Mutable[Scalar], hu1: Mutable[Scalar], hv1: Mutable[Scalar]):
    values = advanced((h, hu, hv), sample_index())
    h1 = values[0]
    hu1 = values[1]
    hv1 = values[2]


def step(old, new):
    planes = dict(zip(("h", "hu", "hv", "h1", "hu1", "hv1"), [*old.reshape(3, -1), *new[:, 1:-1].reshape(3, -1)]))
    edges = np.linspace(0, N * ROW, THREADS + 1).astype(int).tolist()
    list(pool.map(lambda t: hawk.run(kernels[t], base=edges[t], count=edges[t + 1] - edges[t], **planes), range(THREADS)))


with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(THREADS) as pool:
    hawk.build([flow], pathlib.Path(folder), targets=("host",))
    kernels = [hawk.load(pathlib.Path(folder), "flow") for _ in range(THREADS)]
    measure(*np.ones((2, 3, ROW, ROW)), step)
