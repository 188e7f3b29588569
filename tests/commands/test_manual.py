"""Runs the examples in the manual. With --full that is all of them, and those of release 0.1.0 too.

A page's blocks run in order, in one folder. A Lua block that opens with a file's name is saved for the commands after it,
and one that starts by requiring Neap is run. Any other is a fragment, and runs inside the script that `tests/manual/` has
for it.
"""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
import rasters
from conftest import NEAP, ROOT
from support import FULL

MANUAL = ROOT / "tests/manual"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
STUDIES = {"compare", "long-runs", "performance"}  # Their examples are many runs, or long ones.
PAGES = [page for page in PAGES if FULL or page.stem not in STUDIES]
PAGES += sorted((MANUAL / "0.1.0").glob("*.md")) if FULL else []

# These install, or run the tests or the benchmarks. `test_environment.py` and `tests/python` install Neap.
NOT_RUN = re.compile(r"\./dev (test|install|build)|tests/lua/|pip install|neap bench --page|PID_OF_MPIRUN")

REQUIRE = 'local neap = require "neap"\n'
LUA = f"""{REQUIRE}
local square = neap.grid {{ cells = {{ 16, 16 }}, size = {{ 1, 1 }} }}
local torus = neap.grid {{ cells = {{ 16, 16 }}, size = {{ 1, 1 }}, periodic = true }}
local function stepped(state, step)
  return neap.model {{ state = state, dt = 1e-3, step = step or function() end, stop = {{ steps = 2 }} }}
end
"""
PYTHON = "import os, xarray\n"


def blocks(page):
    """Each block's language and text, and the CSV file that it is, if the paragraph before it names one."""
    parts = re.split(r"```(\w*)\n(.*?)```", page.read_text(), flags=re.DOTALL)
    for prose, language, text in zip(parts[::3], parts[1::3], parts[2::3]):
        name = language == "text" and re.search(r"\w+\.csv", prose.strip().split("\n\n")[-1])
        yield language, text, name and name[0]


def surrounded(page, language, fragment):
    """The fragment in its script, which follows a line `== TEXT` and serves the fragments that hold that text.

    The Lua before the first such line is shared by the page's scripts.
    """
    shared, *parts = re.split(r"^== (.*)\n", (MANUAL / f"{page.stem}.txt").read_text(), flags=re.MULTILINE)
    scripts = [script for text, script in zip(parts[::2], parts[1::2]) if text in fragment]
    assert scripts, f"tests/manual/{page.stem}.txt has no script for:\n{fragment}"
    return (LUA + shared if language == "lua" else PYTHON) + scripts[0].replace("EXAMPLE", fragment)


def write_inputs(folder):
    """The files that examples take a user to have."""
    flat = np.ones_like(rasters.HEIGHTS)
    for name, driver in {"dem.tif": "GTiff", "dem.asc": "AAIGrid", "dem.nc": "netCDF"}.items():
        rasters.write(folder / name, driver=driver)
    for name, value in {"roughness.tif": 0.04, "soil.tif": 5, "lake.tif": 35}.items():
        rasters.write(folder / name, value * flat)
    (folder / "storm.csv").write_text("time (min),rain (mm/h)\n0,20\n5,0\n600,0\n")
    (folder / "main.csv").write_text("time (s),flow (m3/s)\n0,20\n6000,30\n")
    (folder / "dev").symlink_to(MANUAL / "bin/neap")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT).with_suffix("")))
def test_the_examples_run(neap, page):
    write_inputs(neap.folder)
    environment = {
        **os.environ,
        "NEAP": NEAP,
        "PATH": f"{MANUAL / 'bin'}:{os.environ['PATH']}",
        "SDL_VIDEODRIVER": "dummy",
        "SCRATCH": str(neap.folder),
        "SLURM_CPUS_PER_TASK": "1",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    }

    def run(*command):
        subprocess.run(command, cwd=neap.folder, env=environment, check=True, timeout=900)

    unused = set()
    for number, (language, text, csv) in enumerate(blocks(page)):
        saved = re.match(r"-- (\w+\.lua)\n", text)
        unused = {name for name in unused if name not in text}
        if saved:
            unused.add(neap.write(saved[1], text))
        elif csv:
            neap.write(csv, text)
        elif language == "sh":
            run("bash", "-euxc", "\n".join(line for line in text.splitlines() if not NOT_RUN.search(line)))
        elif language == "lua":
            script = text if text.startswith(REQUIRE) else surrounded(page, language, text)
            run(NEAP, "run", neap.write(f"example_{number}.lua", script))
        elif language == "python" and "import neap" not in page.read_text():  # `tests/python` runs the package's.
            run(sys.executable, "-c", surrounded(page, language, text))
        elif language != "python":
            assert not re.search(r"^neap |neap\.|= \{", text), f"this example needs its language:\n{text}"
    for name in sorted(unused):
        run(NEAP, "run", name)
