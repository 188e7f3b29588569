"""End-to-end tests of the `neap` program, which the environment variable NEAP names."""
import json
import os
import pathlib
import subprocess

import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
NEAP = os.path.abspath(os.environ.get("NEAP", ROOT / "build/release/neap"))


class Program:
    def __init__(self, folder):
        self.folder = folder

    def start(self, *words, env=(), prefix=(), **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        return subprocess.Popen([*prefix, NEAP, *map(str, words)], cwd=self.folder, env={**os.environ, **dict(env)}, **options)

    def __call__(self, *words, status=0, says=(), **options):
        process = self.start(*words, **options)
        process.out, process.err = process.communicate(timeout=900)
        assert process.returncode == status, process.out + process.err
        for phrase in [says] if isinstance(says, str) else says:
            assert phrase in (process.err if status else process.out + process.err)
        return process

    def run(self, *words, out="out", **options):
        """Runs a model, and returns its run.json."""
        self("run", *words, "--out", out, **options)
        return json.loads((self.folder / out / "run.json").read_text())

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name


@pytest.fixture
def neap(tmp_path):
    return Program(tmp_path)


@pytest.fixture(params=["cpu", "vulkan"])
def backend(request):
    return ("--backend", request.param)
