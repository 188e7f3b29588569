"""The gradients of gradient.lua in JAX. Arguments: the model's name, cells along a side, and steps.

Each is jitted whole, round a scan of the steps. It is timed once it is compiled. The first call tries keeping every
intermediate value, and repeating each step from its state, and later calls take the quicker.
"""

import pathlib
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np

MODEL, N, STEPS = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
jax.config.update("jax_enable_x64", MODEL == "acoustic")

SECOND = (-205 / 72, 8 / 5, -1 / 5, 8 / 315, -1 / 560)
FIRST = (0, 4 / 5, -1 / 5, 4 / 105, -1 / 280)
REACH = 4


def neighbours(field, axis, sign):
    """The field at each offset along an axis, with mirror images of this sign beyond the walls."""
    low, high = (jax.lax.slice_in_dim(field, first, first + REACH, axis=axis) for first in (0, N - REACH))
    padded = jnp.concatenate([sign * jnp.flip(low, axis), field, sign * jnp.flip(high, axis)], axis)
    return lambda offset: jax.lax.slice_in_dim(padded, REACH + offset, REACH + offset + N, axis=axis)


def slope(field, axis, sign):
    at = neighbours(field, axis, sign)
    return sum(FIRST[n] * (at(n) - at(-n)) for n in range(1, REACH + 1))


def bend(field, axis):
    at = neighbours(field, axis, -1)
    return SECOND[0] * field + sum(SECOND[n] * (at(n) + at(-n)) for n in range(1, REACH + 1))


def lagrange(place):
    """The eight cells round a place, and their weights."""
    cells = np.floor(place).astype(int) + np.arange(-3, 5)
    return cells, np.array([np.prod([(place - m) / (n - m) for m in cells if m != n]) for n in cells])


def acoustic(wrap):
    dx = 2400 / N
    dt, centres = 0.25 * dx / 3000, (np.arange(N) + 0.5) * dx
    x, y = centres[None, :] - 400, centres[:, None] - 2000
    damping = 90 * (np.maximum(abs(centres - 1200) - 800, 0) / 400) ** 2
    zx, zy = damping[None, :], damping[:, None]

    def patch(px, py):
        (rows, down), (columns, across) = lagrange((py + 2000) / dx - 0.5), lagrange((px + 400) / dx - 0.5)
        return np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], np.outer(down, across)

    source, receivers = patch(800, -100), [patch(px, -200) for px in np.linspace(0, 1600, 9)]

    def damped(value, z, rate):
        return ((1 - dt * z / 2) * value + dt * rate) / (1 + dt * z / 2)

    def loudness(p):
        return sum(jnp.sum(p[cells] * weights) ** 2 for cells, weights in receivers)

    def result(speed):
        def step(state, number):
            p, rate, phi_x, phi_y = state
            push = (bend(p, 0) + bend(p, 1)) / dx**2 + (slope(phi_x, 1, 1) + slope(phi_y, 0, 1)) / dx
            rate = damped(rate, zx + zy, speed**2 * push - zx * zy * p)
            phase = (np.pi * (12 * number * dt - 1.5)) ** 2
            rate = rate.at[source[0]].add(source[1] * dt * 1500**2 * (1 - 2 * phase) * jnp.exp(-phase) / dx**2)
            middle = p + dt / 2 * rate
            phi_x = damped(phi_x, zx, (zy - zx) * slope(middle, 1, -1) / dx)
            phi_y = damped(phi_y, zy, (zx - zy) * slope(middle, 0, -1) / dx)
            p = p + dt * rate
            return (p, rate, phi_x, phi_y), jnp.where(number % 4 == 3, loudness(p), 0)

        p, zero = jnp.cos(0.05 * x + 0.03 * y), jnp.zeros((N, N))
        return loudness(p) + jnp.sum(jax.lax.scan(wrap(step), (p, zero, zero, zero), jnp.arange(STEPS))[1])

    return result, jnp.asarray(np.where(y < -1000, 3000.0, np.where(y < -500, 2200.0, 1500.0)) + 0 * x)


DIRECTIONS = ((0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))
WEIGHTS = (4 / 9,) + 4 * (1 / 9,) + 4 * (1 / 36,)
OPPOSITE = (0, 3, 4, 1, 2, 7, 8, 5, 6)


def equilibrium(rho, ux, uy):
    alongs = [cx * ux + cy * uy for cx, cy in DIRECTIONS]
    base = 1 - 1.5 * (ux**2 + uy**2)
    return [weight * rho * (base + 4.5 * along**2 + 3 * along) for weight, along in zip(WEIGHTS, alongs, strict=True)]


def lbm_d2q9(wrap):
    centres, omega = np.arange(N) + 0.5, 1 / 0.56
    solid = np.hypot(centres[None, :] - 0.25 * N, centres[:, None] - 0.49 * N) < N / 16
    blocked = [np.roll(solid, (cy, cx), (0, 1)) for cx, cy in DIRECTIONS]

    def step(f, _):
        pulled = [jnp.roll(f[i], (cy, cx), (0, 1)) for i, (cx, cy) in enumerate(DIRECTIONS)]
        f = [jnp.where(solid, WEIGHTS[i], jnp.where(blocked[i], f[OPPOSITE[i]], pulled[i])) for i in range(9)]
        rho = sum(f)
        ux, uy = (
            sum(c[axis] * part for c, part in zip(DIRECTIONS, f, strict=True) if c[axis]) / rho for axis in (0, 1)
        )
        return [(1 - omega) * part + eq for part, eq in zip(f, equilibrium(omega * rho, ux, uy), strict=True)], None

    def result(f):
        f = jax.lax.scan(wrap(step), f, length=STEPS)[0]
        return jnp.sum((f[1] - f[3]) ** 2)

    return result, [jnp.full((N, N), value) for value in equilibrium(1.0, 0.08, 0.0)]


def timed(wrap):
    result, start = {"acoustic": acoustic, "lbm_d2q9": lbm_d2q9}[MODEL](wrap)
    gradient = jax.jit(jax.grad(result)).lower(start).compile()
    began = time.perf_counter()
    found = jax.block_until_ready(gradient(start))
    return time.perf_counter() - began, float(np.linalg.norm(np.asarray(found, dtype=np.float64).ravel()))


WAYS, CHOSEN = {"keep": lambda step: step, "repeat": jax.checkpoint}, pathlib.Path(MODEL + ".jax")
(seconds, size), way = min((timed(WAYS[way]), way) for way in ([CHOSEN.read_text()] if CHOSEN.exists() else WAYS))
CHOSEN.write_text(way)
print("seconds", seconds, "result", size)
