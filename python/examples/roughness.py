"""Calibrates a map of Manning's n from the depths at gauges: python roughness.py

The plain of plain.lua has eight zones, of grass, crops and woods. The first guess is the same everywhere.
"""

from pathlib import Path
from typing import Any

import neap
import numpy as np
import pandas as pd
from scipy.optimize import minimize

MODEL = Path(__file__).with_name("plain.lua")
TRUTH = np.array([[0.03, 0.05, 0.10, 0.04], [0.025, 0.08, 0.03, 0.06]])  # Indexed [y, x].


def recover(n: int = 16, truth: Any = TRUTH, order: int = 2, noise: float = 0.002) -> pd.DataFrame:
    zone = np.arange(truth.size).reshape(truth.shape)
    zone = zone.repeat(n // truth.shape[0], axis=0).repeat(2 * n // truth.shape[1], axis=1)  # Of each cell.
    series = neap.run(MODEL, n=n, order=order, start={"manning": truth.ravel()[zone]}).series
    depths = series.filter(like="_depth")
    read = depths + np.random.default_rng(1).normal(0, noise, depths.shape)
    of = neap.misfit(series=read.assign(time=series.time), sigma=0.1)

    def fit(logarithms: Any) -> tuple[float, Any]:
        manning = np.exp(logarithms)
        found = neap.gradient(MODEL, of=of, wrt={"manning": manning[zone]}, n=n, order=order)
        return found.value, manning * np.bincount(zone.ravel(), found.flat)

    bounds = [np.log([0.01, 0.2])] * truth.size
    best = minimize(fit, np.full(truth.size, np.log(0.02)), jac=True, bounds=bounds, options={"ftol": 1e-5})
    return pd.DataFrame({"truth": truth.ravel(), "found": np.exp(best.x)}).rename_axis("zone")


if __name__ == "__main__":
    print(recover().round(4))
