"""The kernel cache, missing tools, other compilers, and the limits of memory."""
import os
import platform
import shutil
import signal
import subprocess
import time

import pytest
from conftest import NEAP, ROOT
from support import final, model, only_in_full


def compiler(neap, commands):
    (neap.folder / neap.write("compiler", f'#!/bin/sh\n{commands}\nexec cc "$@"\n')).chmod(0o755)
    return {"NEAP_CC": str(neap.folder / "compiler")}


@pytest.fixture
def cache(neap):
    return {"XDG_CACHE_HOME": str(neap.folder / "cache"), "NEAP_CC": "cc"}


@pytest.fixture
def doubling(neap):
    return neap.write("m.lua", model(start="u = 1", kernel="u = c.u + c(1, 0).u"))


def test_sixteen_runs_on_an_empty_cache_and_one_killed(neap, cache, doubling):
    env = {**cache, **compiler(neap, 'if [ "$STALL" ] && [ "$1" != --version ]; then touch stalled; sleep 100; fi'), "TMPDIR": str(neap.folder)}
    victim = neap.start("run", doubling, env={**env, "STALL": "1"}, start_new_session=True)
    others = [neap.start("run", doubling, "--out", f"out{n}", env=env) for n in range(15)]
    while victim.poll() is None and not (neap.folder / "stalled").exists():
        time.sleep(0.01)
    os.killpg(victim.pid, signal.SIGKILL)
    victim.communicate()
    for n, process in enumerate(others):
        assert (process.communicate()[1], process.returncode) == ("", 0)
        assert (final(neap, f"out{n}").u == 4).all()


def test_a_warm_cache_compiles_nothing(neap, cache, doubling):
    env = {**cache, **compiler(neap, '[ "$1" = --version ] || touch compiled')}
    neap.run(doubling, env=env)
    (neap.folder / "compiled").unlink()
    neap.write(doubling, model(grid="cells = { 9, 31 }, periodic = true", start="u = 2", kernel="u = c.u + c(1, 0).u"))
    neap.run(doubling, "--force", env=env)
    assert (final(neap).u == 8).all() and not (neap.folder / "compiled").exists()


def test_damaged_entries(neap, cache, backend, doubling):
    neap.run(doubling, *backend, env=cache)
    for damage in (lambda data: data[: len(data) // 2], lambda data: b"", lambda data: data[:300] + bytes(len(data) - 300)):
        for entry in (neap.folder / "cache/neap").iterdir():
            entry.write_bytes(damage(entry.read_bytes()))
        neap.run(doubling, "--force", *backend, env=cache)
        assert (final(neap).u == 4).all()


def test_a_cache_that_cannot_be_written(neap, backend, doubling):
    neap.run(doubling, *backend, env={"XDG_CACHE_HOME": "/proc/self", "NEAP_CC": "cc", "MESA_SHADER_CACHE_DISABLE": "true"})
    assert (final(neap).u == 4).all()


def test_a_changed_constant_in_a_module(neap, backend):
    (neap.folder / "study").mkdir()
    neap.write("study/m.lua", model(before='local factor = require "factor"', start="u = 1", kernel="u = factor * c.u"))
    for factor in (2, 3):
        neap.write("study/factor.lua", f"return {factor}")
        neap.run("study/m.lua", "--force", *backend)
        assert (final(neap).u == factor**2).all()


def test_pairs_and_random_repeat_in_every_process(neap):
    before = "local w = {} for n = 1, 40 do w['key' .. n] = math.random() * 10 ^ (n % 9) end local function sum(u) for _, x in pairs(w) do u = u / 3 + x end return u end"
    neap.write("m.lua", model(before=before, kernel="u = sum(c.u)"))
    assert len({neap.run("m.lua", "--force") and float(final(neap).u[0, 0]) for _ in range(4)}) == 1


def only_on_path(neap, *programs):
    (neap.folder / "bin").mkdir()
    for program in programs:
        (neap.folder / "bin" / program).symlink_to(shutil.which(program))
    return {"PATH": str(neap.folder / "bin")}


def test_no_compiler(neap):
    assert neap("run", "mound", env=only_on_path(neap), status=1, says="install gcc").err.count("\n") == 1


def test_no_gnuplot(neap):
    assert neap("run", "mound", "--out", "out", env=only_on_path(neap, "cc", "as", "ld"), says="install gnuplot").err.count("\n") == 1
    assert (neap.folder / "out/h.png").exists()


def test_no_vulkan_driver(neap):
    env = {"VK_ICD_FILENAMES": "/nonexistent", "VK_DRIVER_FILES": "/nonexistent"}
    assert neap("run", "mound", "--backend", "vulkan", env=env, status=1, says="mesa-vulkan-drivers").err.count("\n") == 1
    neap("run", "mound", env=env)
    neap("info", env=env, says="no Vulkan driver")


@pytest.mark.parametrize("command", ["clang", "cc -mno-avx512f", "cc -mno-avx"])
def test_same_bits_from_other_compilers_and_vector_widths(neap, command):
    if " " in command and platform.machine() != "x86_64":
        pytest.skip("these flags are for x86")
    program, *flags = command.split()
    env = compiler(neap, f'exec {program} "$@" {" ".join(flags)}')
    for precision in ("f64",) if command.endswith("-mno-avx") else ("f64", "f32", "f16"):  # Those need fused multiply-add.
        for out, environment in (("out", env), ("usual", {})):
            neap.run("mound", "nx=45", "ny=23", "--precision", precision, "--force", out=out, env=environment)
        assert final(neap).equals(final(neap, "usual"))
        assert (neap.folder / "out/series.csv").read_text() == (neap.folder / "usual/series.csv").read_text()


def test_a_grid_whose_second_slabs_would_not_fit(neap):
    limited = ["sh", "-c", 'ulimit -v 2000000; exec "$@"', "sh"]
    failed = neap("run", "mound", "n=8000", prefix=limited, status=2, says=["models/mound.lua:", "8000 x 8000", "bytes"])
    assert int(failed.err.split("at least ")[1].split()[0]) == pytest.approx(6 * 8 * 8000**2, 0.01)


@only_in_full
def test_the_far_corner_of_a_field_past_two_to_the_31(neap, backend):
    neap.write("m.lua", """local neap = require "neap"
local K = neap.kind { fields = { u = neap.scalar } }
neap.run(function()
  local state = K:on(neap.grid { cells = { 46400, 46400 } }, { u = function(c) return c.index.x - 2 * c.index.y end })
  print(state.u:at(46399, 46398), K:min("least", function(c) return c.u end)(state))
  return neap.model { state = state, dt = 1, step = print, stop = { steps = 0 } }
end)""")
    process = neap.start("run", "m.lua", "--precision", "f32", *backend)
    out, err = process.communicate()
    assert out.split() == ["-46397.0", "-92798.0"] if process.returncode == 0 else process.returncode == 2 and "bytes" in err


def test_the_installed_program_needs_no_checkout(neap):
    subprocess.run(["meson", "install", "--no-rebuild", "--quiet", "-C", os.path.dirname(NEAP), "--destdir", neap.folder / "root"], check=True)
    (installed,) = (path for path in (neap.folder / "root").rglob("*") if path.is_file())
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("this system allows no private mounts")
    script = f'mount -t tmpfs none "{ROOT}" && "{installed}" run mound && "{installed}" validate mound'
    subprocess.run(["unshare", "-rm", "sh", "-c", script], cwd=neap.folder, check=True)
