"""The library as a guest in Python's process: signals, threads, forks, memory, and the terminal."""

import concurrent.futures
import ctypes
import gc
import json
import multiprocessing
import os
import pathlib
import pty
import signal
import threading
import time

import neap
import numpy as np
import pytest
from conftest import run_python, script, start_python, status

FOREVER = "stop = { when = function() if state.step == 3 then print 'going' end end }"


def others_run():
    """Whether any other thread of this process is awake."""
    others = set(os.listdir("/proc/self/task")) - {str(threading.get_native_id())}
    try:
        return any("State:\tS" not in pathlib.Path(f"/proc/self/task/{each}/status").read_text() for each in others)
    except OSError:  # One has just left.
        return True


def test_closing_frees_memory_threads_and_files(backend):
    model = script(cells="1024, 1024")
    failing = script(cells="1024, 1024", kernel="a = 1 / c.a", name="failing.lua")

    def use():
        with neap.Simulation(model, backend=backend, threads=2) as simulation:
            simulation.step()
        with pytest.raises(neap.RunError):
            neap.run(failing, backend=backend, threads=2)
        neap.Simulation(model, backend=backend, threads=2).step()
        gc.collect()
        for thread in threading.enumerate():
            if thread.name == "neap":
                thread.join()
        for _ in range(10_000):  # A thread that has been joined takes a moment to leave the kernel's count.
            if not others_run():
                break
            time.sleep(0.001)
        ctypes.CDLL(None).malloc_trim(0)  # Or what a driver has freed would still count.
        return status("Threads"), len(os.listdir("/proc/self/fd")), status("VmRSS")

    use()
    before = use()
    use(), use()
    after = use()
    assert after[:2] == before[:2]
    assert after[2] - before[2] < 3 * 8192  # In kB: each kind of use would have leaked three fields.


def interrupt(code):
    """Presses Ctrl-C, as a terminal does, each time that the script says it is going."""
    restore = "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
    process = start_python(restore + code, start_new_session=True, env={**os.environ, "PYTHONUNBUFFERED": "1"})
    watchdog = threading.Timer(120, process.kill)
    watchdog.start()
    for line in process.stdout:
        if line == "going\n":
            os.killpg(process.pid, signal.SIGINT)
    watchdog.cancel()
    assert (process.stderr.read(), process.wait()) == ("", 0)


def test_ctrl_c():
    script(kernel="a = c.a + 1", rest=FOREVER)
    script(before="print 'going' while true do pcall(function() while true do end end) end", name="stuck.lua")
    interrupt("""
import pathlib, pytest
def handlers():
    return [line for line in open("/proc/self/status") if line.startswith(("SigIgn", "SigCgt", "SigBlk"))]
neap.run("model.lua", steps=0)
before = handlers()

for keywords in ({}, {"backend": "vulkan"}, {"out": "out"}):
    with pytest.raises(KeyboardInterrupt):
        neap.run("model.lua", **keywords)
with pytest.raises(KeyboardInterrupt):
    neap.run("stuck.lua")
for of in ("a", neap.misfit()):
    with pytest.raises(KeyboardInterrupt):
        neap.gradient("model.lua", of=of, wrt="a")
with neap.Simulation("model.lua") as simulation:
    with pytest.raises(KeyboardInterrupt):
        simulation.finish()
    simulation.step(2)
    assert (simulation["a"] == simulation.steps).all() and simulation.steps >= 5
assert handlers() == before
assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
""")
    record = json.loads(pathlib.Path("out/run.json").read_text())
    assert record["status"] == "interrupted"
    assert (neap.run("model.lua", out="out", resume=True, steps=record["steps"] + 1).fields.a > record["steps"]).all()


def test_pythons_own_handlers_run_during_a_run():
    heard = []
    rest = "stop = { when = function() os.execute 'kill -USR1 $PPID' return io.open 'heard' end }"
    earlier = signal.signal(signal.SIGUSR1, lambda *_: heard.append(pathlib.Path("heard").touch()))
    result = neap.run(script(kernel="a = c.a", rest=rest), out="out")
    signal.signal(signal.SIGUSR1, earlier)
    assert heard and result.steps >= 1


def solve(n):
    return neap.run("taylor_green", n=n, steps=1, out=f"{os.getpid()}-{threading.get_ident()}-{n}").fields.u_x.values


def test_threads_and_processes():
    sizes = [8, 9]
    expected = [solve(n) for n in sizes]
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        np.testing.assert_equal(list(pool.map(solve, sizes)), expected)
    with neap.Simulation("heat", n=300, threads=2) as simulation:
        simulation.step()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            np.testing.assert_equal(pool.map_async(solve, sizes).get(120), expected)
        if (child := os.fork()) == 0:
            try:
                simulation.step()
            except neap.Error as error:
                simulation.close()
                os._exit("belongs to the process that opened it" not in str(error))
            os._exit(1)
        assert os.waitpid(child, 0)[1] == 0
        simulation.step()


def test_a_long_run_lets_another_thread_in():
    rest = "stop = { when = function() io.open('began', 'w'):close() return io.open 'done' end }"
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        long = pool.submit(neap.run, script(kernel="a = c.a", rest=rest))
        while not (os.path.exists("began") or long.done()):
            time.sleep(0.01)
        neap.run("heat", n=8, steps=1)
        pathlib.Path("done").touch()
        assert long.result().steps > 0


def test_progress_is_for_terminals_and_an_open_simulation_lets_python_end():
    script(rest="stop = { steps = 3 }, series = function() os.execute 'sleep 0.2' return {} end")
    code = """
import os, sys
neap.run("model.lua")
print("quiet", file=sys.stderr)
neap.run("model.lua", quiet=True)
os.dup2(1, 2)
neap.run("model.lua")
left_open = neap.Simulation("model.lua", backend="vulkan")
"""
    terminal, device = pty.openpty()
    process = start_python(code, stderr=device)
    assert (process.communicate(timeout=120)[0], process.returncode) == ("", 0)
    shown = os.read(terminal, 10000).decode()
    assert "model [########################] 100%  step 3" in shown and shown.endswith("\r\033[Kquiet\r\n")


def test_a_launcher_and_a_full_disk():
    """Under mpirun each process is on its own."""
    code = """
import resource, pytest
assert neap.run("heat", n=8, steps=2).steps == 2
assert "libmpi" not in open("/proc/self/maps").read()
resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))
with pytest.raises(neap.RunError, match="final.nc"):
    neap.run("heat", n=100, steps=0, out="out")
"""
    run_python(code, env={**os.environ, "OMPI_COMM_WORLD_SIZE": "2"})
