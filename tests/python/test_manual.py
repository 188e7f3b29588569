"""The examples of docs/python.md, and installing as it says."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import FULL, ROOT, run_python


def test_the_examples_run(folder):
    blocks = re.findall(r"```(\w*)\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    scope = {}
    for language, text in blocks:
        if language == "lua":
            (folder / re.match(r"-- (\w+\.lua)", text)[1]).write_text(text)
        elif language == "python":
            exec(text, scope)  # noqa: S102
    assert scope["best"].x == pytest.approx([0.008], rel=1e-4)
    assert all(path.suffix == ".lua" for path in folder.iterdir())


BESIDE_WHEELS = """
import h5py, matplotlib.pyplot, netCDF4, scipy.fft, xarray
assert "venv" in neap.__file__ and "venv" in netCDF4.__file__
with h5py.File("own.h5", "w") as own, netCDF4.Dataset("own.nc", "w") as other:
    for backend in ("cpu", "vulkan"):
        result = neap.run("cavity", n=8, steps=3, backend=backend, out=backend)
        with xarray.open_dataset(f"{backend}/final.nc") as saved:
            again = neap.run("cavity", n=8, steps=0, init=f"{backend}/final.nc")
            assert saved.u_x.equals(result.fields.u_x) and (again.fields.u_x == saved.u_x).all()
    own["p"] = scipy.fft.dctn(result.fields.p.values)
    other.title = "still open"
result.fields.p.plot().figure.savefig("p.png")
"""


@pytest.mark.skipif(not FULL, reason="it compiles everything again, and fetches from PyPI")
def test_pip_installs_from_git_and_it_runs_beside_other_wheels(folder):
    source, environment = folder / "source", {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".git", "build", "runs"))
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    wheels = ["h5py", "matplotlib", "netCDF4", "scipy"]
    for command in (
        [*git, "init", "--quiet"],
        [*git, "add", "."],
        [*git, "commit", "--quiet", "--message", "All"],
        [sys.executable, "-m", "venv", "venv"],
        ["venv/bin/pip", "install", "--quiet", "--no-compile", f"git+file://{source}", *wheels],
    ):
        subprocess.run(command, check=True, env=environment)
    shutil.rmtree(source)
    run_python(BESIDE_WHEELS, python="venv/bin/python", env=environment)
    subprocess.run(["venv/bin/neap", "run", "heat", "n=8", "--steps", "1"], check=True, env=environment)
