"""f32 and f16 runs, on ranks, across a restart and on a device with no f64."""

from conftest import ROOT
from support import model, on_ranks

NO_F64 = {"NEAP_VULKAN_NO_F64": "1"}
DIGITS = "run", ROOT / "tests/lua/run.lua", "only=digits"
FADING = model(
    grid="cells = { 12, 12 }, periodic = true",
    start="u = function(c) return 1 + c.x / 12 end",
    kernel="u = c.u * (1 - 1e-4)",
    rest="stop = { steps = 2000 }",
)


def complaint(result):
    return next(line for line in result.err.splitlines() if "too little" in line)


def test_digits_are_kept_with_no_f64_and_on_ranks(neap):
    neap(*DIGITS, env=NO_F64)
    neap(*DIGITS, prefix=on_ranks(2))


def test_a_lost_change_stops_a_run_at_one_step(neap):
    words = "run", neap.write("m.lua", FADING), "--precision", "f16", "--force"
    says = ["kernel 'advance' (m.lua:5)", "'u'", "f16", "--precision f32"]
    alone = complaint(neap(*words, "--out", "alone", status=1, says=says))
    assert complaint(neap(*words, "--out", "ranks", prefix=on_ranks(2), status=1)) == alone
    neap(*words, "--out", "device", "--backend", "vulkan", env=NO_F64, status=1, says=says)

    neap(*words[:-1], "--out", "parts", "--steps", 40, "--resume")
    assert complaint(neap(*words[:-1], "--out", "parts", "--resume", status=1)) == alone
