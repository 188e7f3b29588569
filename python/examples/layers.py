"""Recovers layered ground from what the receivers of `acoustic` hear: python layers.py

The unknowns are the speeds of sound in slabs, and the first guess has no layers. A low frequency comes first, as its
misfit has the wider valley (Bunks, Saleck, Zaleski and Chavent 1995).
"""

from typing import Any

import neap
import numpy as np
import pandas as pd
from scipy.optimize import minimize


def recover(n: int = 96, thickness: float = 100, frequencies: tuple[float, ...] = (2, 4, 8)) -> pd.DataFrame:
    ground = neap.run("acoustic", n=n, steps=0).fields.speed
    tops = np.arange(0, 1250, thickness)
    slab = np.maximum(np.searchsorted(tops, -ground.y.values) - 1, 0)  # Of each row. The first and last have no end.
    speeds = np.full(len(tops), 1.5)  # In km/s.

    def fit(speeds: Any, setup: dict[str, Any], of: Any) -> tuple[float, Any]:
        speed = np.broadcast_to(1000 * speeds[slab, None], ground.shape)
        found = neap.gradient("acoustic", of=of, wrt={"speed": speed}, **setup)
        return found.value, 1000 * np.bincount(slab, found.by["speed"].sum("x"))

    for frequency in frequencies:
        setup: dict[str, Any] = {"n": n, "frequency": frequency, "until": 1.4 + 2.5 / frequency}
        heard = neap.run("acoustic", **setup).series
        of = neap.misfit(series=heard, sigma=heard.filter(like="receiver").to_numpy().std())
        bounds = [(1, 4)] * len(tops)
        speeds = minimize(fit, speeds, (setup, of), jac=True, bounds=bounds, options={"ftol": 1e-5, "maxcor": 30}).x

    truth = np.bincount(slab, ground.mean("x")) / np.bincount(slab)
    return pd.DataFrame({"truth": truth, "found": 1000 * speeds}, pd.Index(tops, name="depth"))


if __name__ == "__main__":
    print(recover().round())
