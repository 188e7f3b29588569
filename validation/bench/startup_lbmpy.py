"""A first result from lbmpy: a lid-driven cavity with TRT. Arguments: cells along a side, steps, tau, the lid's speed."""
import sys
import time

from lbmpy import LBMConfig, Method
from lbmpy.scenarios import create_lid_driven_cavity

n, steps, tau, lid = int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]), float(sys.argv[4])
start = time.perf_counter()
cavity = create_lid_driven_cavity(domain_size=(n, n), lid_velocity=lid, lbm_config=LBMConfig(method=Method.TRT, relaxation_rate=1 / tau))
cavity.run(steps)
print("seconds", time.perf_counter() - start, "result", ((cavity.velocity[:, :] / lid) ** 2).sum() / (2 * n**2))
