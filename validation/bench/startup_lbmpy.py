"""A first result from lbmpy: a 64 x 64 cavity, for as many steps as the mound takes."""
import time

from lbmpy.scenarios import create_lid_driven_cavity

start = time.perf_counter()
cavity = create_lid_driven_cavity(domain_size=(64, 64), relaxation_rate=1.6)
cavity.run(117)
print("seconds", time.perf_counter() - start, "result", abs(cavity.velocity[:, :]).max())
