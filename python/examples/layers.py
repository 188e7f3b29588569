"""Recovers layered ground from what the receivers of `acoustic` hear: python layers.py

The unknowns are the jumps in log(speed) between slabs, as those are what echoes tell of. The first guess has none. A low
frequency comes first, as its misfit has the wider valley (Bunks, Saleck, Zaleski and Chavent 1995).
"""

from typing import Any

import neap
import numpy as np
import pandas as pd
from scipy.optimize import minimize


def recover(n: int = 48, thickness: float = 100, frequencies: tuple[float, ...] = (2, 4)) -> pd.DataFrame:
    ground = neap.run("acoustic", n=n, steps=0).fields.speed
    tops = np.arange(0, 1250, thickness)
    slab = np.maximum(np.searchsorted(tops, -ground.y.values) - 1, 0)  # Of each row. The first and last have no end.
    jumps = np.zeros(len(tops))

    def speeds(jumps: Any) -> Any:
        return 1500 * np.exp(np.cumsum(jumps))

    def fit(jumps: Any, setup: dict[str, Any], of: Any) -> tuple[float, Any]:
        speed = np.broadcast_to(speeds(jumps)[slab, None], ground.shape)
        found = neap.gradient("acoustic", of=of, wrt={"speed": speed}, **setup)
        by_slab = np.bincount(slab, found.by["speed"].sum("x")) * speeds(jumps)
        return found.value, np.cumsum(by_slab[::-1])[::-1].copy()  # A jump moves every slab below it.

    for frequency in frequencies:
        setup: dict[str, Any] = {"n": n, "frequency": frequency, "until": 1.4 + 2.5 / frequency}
        heard = neap.run("acoustic", **setup).series
        of = neap.misfit(series=heard, sigma=float(np.linalg.norm(heard.filter(like="receiver"))))
        options = {"gtol": 1e-5, "ftol": 0, "maxcor": 40, "maxiter": 40}
        jumps = minimize(fit, jumps, (setup, of), jac=True, bounds=[(-0.5, 0.5)] * len(tops), options=options).x

    truth = np.bincount(slab, ground.mean("x")) / np.bincount(slab)
    return pd.DataFrame({"truth": truth, "found": speeds(jumps)}, pd.Index(tops, name="depth"))


if __name__ == "__main__":
    print(recover().round())
