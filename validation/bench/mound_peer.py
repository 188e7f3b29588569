"""What the Python peers of the mound share. Arrays are indexed [field, j, i], with one layer of ghost cells."""
import sys
import time

import numpy as np

G, LAM = 1.0, 0.35
N, STEPS = int(sys.argv[1]), int(sys.argv[2])


def update(read, sqrt, absolute, maximum):
    """The new h, hu and hv of a cell, where read(field, di, dj) gives the old ones."""

    def face(first, second, axis):
        states = [[read(field, *offset) for field in range(3)] for offset in (first, second)]
        fluxes, speeds = [], []
        for state in states:
            velocity = state[1 + axis] * (1 / state[0])
            flux = [state[1 + axis], state[1] * velocity, state[2] * velocity]
            flux[1 + axis] += G / 2 * state[0] * state[0]
            fluxes.append(flux)
            speeds.append(absolute(velocity) + sqrt(G * state[0]))
        return [fluxes[0][f] + fluxes[1][f] - maximum(*speeds) * (states[1][f] - states[0][f]) for f in range(3)]

    east, west = face((0, 0), (1, 0), 0), face((-1, 0), (0, 0), 0)
    north, south = face((0, 0), (0, 1), 1), face((0, -1), (0, 0), 1)
    return [read(f, 0, 0) - LAM / 2 * (east[f] - west[f] + north[f] - south[f]) for f in range(3)]


def measure(old, new, step):
    """Times step(old, new), after a call that compiles it."""
    distance = (np.arange(N) - N / 2) ** 2
    old[:] = new[:] = 0
    old[0] = 1
    old[0, 1:-1, 1:-1] += 0.4 * np.exp(-(distance[:, None] + distance) / (N / 6) ** 2)
    step(old, new)
    start = time.perf_counter()
    for _ in range(STEPS):
        old[:, :, 0], old[:, :, -1] = old[:, :, -2], old[:, :, 1]
        old[:, 0], old[:, -1] = old[:, -2], old[:, 1]
        step(old, new)
        old, new = new, old
    seconds = time.perf_counter() - start
    h, hu, hv = old[:, 1:-1, 1:-1]
    print("seconds", seconds, "result", float(np.sum((hu**2 + hv**2) / (2 * h) + G * h**2 / 2)))
