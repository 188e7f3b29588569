"""`neap bench --page` and `neap validate --page` write their tables into a page."""

import re
import signal

from conftest import ROOT

RACE = """return function(bench)
  local function trial(...)
    local values = { ... }
    return function() return table.remove(values) end
  end
  local rates = bench:race {
    unit = "m/s",
    rounds = 3,
    { "ours", trial(262, 900, 100) },
    { "a|b <i>", trial(300, 350, 351) },
    { "absent", function() return nil, "not\\nhere" end },
  }
  bench:against("ratio", bench.ratio(rates.ours, rates["a|b <i>"]), { at_least = 0.9 })
end"""


def place(name):
    return f"<!-- neap bench {name} -->\nold {name}\n<!-- end -->\n"


def test_a_page_gets_medians_their_ratio_and_the_processor(neap):
    neap.write("race.lua", RACE)
    neap.write("broken.lua", "return function(bench) bench:figure('half', 1, 's') error 'oops' end")
    head, tail = "# 100% prose\n" + place("race_2"), "More prose.\n" + place("broken")
    page = neap.folder / neap.write("page.md", head + place("race") + tail)
    neap("bench", "broken.lua", "race.lua", "--page", "page.md", "--threads", 3, status=1)
    text = page.read_text()
    assert text.startswith(head) and text.endswith("<!-- end -->\n" + tail)
    assert "old race\n" not in text and "half" not in text
    assert "| ours | 262 | m/s | 100 to 900 |\n| a\\|b \\<i\\> | 350 | m/s | 300 to 351 |\n" in text
    assert "| absent | - | m/s | not here |\n" in text
    assert f"| ratio | {262 / 350:.4f} | times | aim: at least 0.9, MISSED |\n" in text
    processor = re.search(r"CPU +(.*), \d+ threads", neap("info").out)[1]
    assert f"on {' '.join(processor.split())}, 3 threads" in text
    neap("bench", "race.lua", "--page", "page.md", "--threads", 3)
    assert page.read_text() == text


def test_a_page_with_no_place_for_a_table_is_refused_before_measuring(neap):
    neap.write("race.lua", "return function() error 'it ran' end")
    assert "there is no page page.md" in neap("bench", "race.lua", "--page", "page.md", status=1).out
    for text in (place("other"), "<!-- neap bench race -->\nprose\n" + place("other")):
        page = neap.folder / neap.write("page.md", text)
        assert "no place for the table of race" in neap("bench", "race.lua", "--page", "page.md", status=1).out
        assert page.read_text() == text


def test_the_manual_has_a_place_for_every_benchmark():
    places = re.findall(r"^<!-- neap bench (\w+) -->$", (ROOT / "docs/performance.md").read_text(), re.MULTILINE)
    assert sorted(places) == sorted(path.stem for path in (ROOT / "validation/bench").glob("*.lua"))


CASE = """return function(case)
  case:describe { citation = "A|B (1999)" }
  case:check("n = 8: error", 0.04, { below = 0.1 })
  case:check("n = 16: error", 0.009, { below = 0.01 })
  case:check("n = 32: error", 0.002, { below = 0.001 })
  case:check("tap 1", 1.2345678, { near = 1.234, within = 0.002 })
  case:check("tap 2", 0, { near = 0, within = 0 })
  case:check("order", case.full and 2.05 or 0 / 0, { near = 2, within = 0.1 })
end"""


def test_a_page_gets_the_check_of_each_kind_that_is_nearest_its_limit_and_every_failure(neap):
    cases = neap.write("case.lua", CASE), neap.write("broken.lua", "return function() error 'oops' end")
    other = "<!-- neap validate vulkan -->\nold\n<!-- end -->\n"
    page = neap.folder / neap.write("page.md", other)
    neap("validate", *cases, "--page", "page.md", status=2, says="no place for the table of cpu")
    page.write_text("<!-- neap validate cpu -->\n<!-- end -->\n" + other)
    neap("validate", *cases, "--page", "page.md", "--full", status=1)
    lines = page.read_text().splitlines()
    assert lines[4:8] == [
        "| case: A\\|B (1999) | n = 16: error (worst of 2) | 0.009 | under 0.01 |",
        "|  | FAILS: n = 32: error | 0.002 | under 0.001 |",
        "|  | tap 1 (worst of 2) | 1.23457 | 1.234 ± 0.002 |",
        "|  | order | 2.05 | 2 ± 0.1 |",
    ]
    assert lines[8].startswith("| broken | FAILS: ") and "oops" in lines[8]
    assert lines[10].endswith(", with --full: 5 of 7 checks hold.") and page.read_text().endswith(other)
    neap("validate", "case.lua", "--page", "page.md", status=1)
    assert "FAILS: order" in page.read_text() and "without --full: 4 of 6" in page.read_text()


def test_the_manual_has_a_place_for_each_back_end():
    assert re.findall(r"^<!-- neap validate (\w+) -->$", (ROOT / "docs/validation.md").read_text(), re.MULTILINE) == [
        "cpu",
        "vulkan",
    ]


def test_a_signal_stops_a_suite_or_a_sweep_and_is_no_failed_case(neap):
    stopped = """local neap = require "neap"
local function stopped()
  local state = neap.kind({ fields = { u = neap.scalar } }):on(neap.grid { cells = { 4 } })
  return neap.model { state = state, dt = 1, stop = { steps = 9 }, step = function() os.execute "kill $PPID" end }
end
"""
    neap.write("case.lua", stopped + 'return function() neap.run(stopped, {}, { out = "first" }) end')
    page = neap.folder / neap.write("page.md", "<!-- neap validate cpu -->\nold\n<!-- end -->\n")
    neap("validate", "case.lua", "--page", "page.md", status=128 + signal.SIGTERM, says="a signal stopped")
    assert "old" in page.read_text()
    sweep = 'pcall(neap.run, stopped, {}, { out = "second" }) neap.run("mound", { n = { 8, 16 } })'
    neap("run", neap.write("study.lua", stopped + sweep), status=128 + signal.SIGTERM, says="a signal stopped")
