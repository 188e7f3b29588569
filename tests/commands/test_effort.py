"""Kernels are interpreted until their work repays compiling them, with the same results either way."""

from conftest import ROOT
from support import final, model


def cache_of(neap):
    return {"XDG_CACHE_HOME": str(neap.folder / "cache")}


def compiled(neap):
    return len(list(neap.folder.glob("cache/neap/*")))


def test_interpreted_kernels_give_the_bits_and_faults_of_compiled_ones(neap):
    script = ROOT / "tests/lua/little_work.lua"
    interpreted = neap("run", script, env=cache_of(neap), says="first at cell (140, 1)").out
    assert compiled(neap) == 0
    assert interpreted.splitlines() == neap("run", script, env={"NEAP_CC": "cc"}).out.splitlines()


def test_only_the_kernel_that_recurs_is_compiled_and_in_mid_run(neap):
    text = model(
        grid="cells = { 64, 64 }, periodic = true",
        start="u = function(c) return neap.sin(c.x + c.y) end",
        kernel="u = 0.7 * c.u + 0.3 * neap.sin(c(1, 0).u + c(0, 1).u)",
    )
    neap.write("m.lua", text)
    neap.run("m.lua", "--steps", 5, out="brief", env=cache_of(neap))
    assert compiled(neap) == 0
    neap.run("m.lua", "--steps", 200, out="mixed", env=cache_of(neap))
    assert compiled(neap) == 1
    neap.run("m.lua", "--steps", 200, env={"NEAP_CC": "cc"})
    assert final(neap, "mixed").equals(final(neap))
