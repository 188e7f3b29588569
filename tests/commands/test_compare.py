"""What `neap compare` measures, and that neither its grids nor its end times spoil an order."""

import json

import numpy as np
import pandas as pd
import pytest
from support import model


def compare(neap, script, *words, **expected):
    neap("compare", neap.write("m.lua", script), *words, "--out", "out", "--force", **expected)
    return pd.read_csv(neap.folder / "out/compare.csv")


def with_known_error(field, grid, value="smooth(c)", more="", rest=""):
    """A model whose one step adds an error of the sixth order to a smooth start."""
    before = """local n, k = neap.options({ n = 8 }).n, 2 * math.pi
    local function smooth(c) return neap.sin(k * c.x + 1) * neap.cos(k * c.y) end
    local function mean(c) return smooth(c) * (neap.sin(k / n / 2) / (k / n / 2)) ^ 2 end
    local function wall(c) return neap.where(neap.lt(neap.abs(c.x - 0.5), 0.1), 1, 0) end"""
    return model(
        fields=field,
        before=before,
        grid=f"cells = {{ n, n }}, size = {{ 1, 1 }}, {grid}",
        start=f"u = function(c) return {value} end, {more}",
        kernel="u = c.u + 1e4 * c.dx ^ 6 * neap.cos(k * c.x)",
        rest=rest,
    )


GRIDS = {
    "periodic": with_known_error("u = neap.scalar", "periodic = true"),
    "walls": with_known_error("u = neap.scalar", ""),
    "faces": with_known_error("u = neap.faces", 'periodic = { "y" }', "{ smooth(c), 2 * smooth(c) }"),
    "means": with_known_error("u = neap.scalar", 'periodic = { "x" }', "mean(c)"),
    "mask": with_known_error(
        "u = neap.scalar, wall = neap.mask",
        "",
        "smooth(c) + neap.sign(c.x - 0.5) * (1 - wall(c))",
        "wall = wall",
        'mask = "wall"',
    ),
}


@pytest.mark.parametrize("kind", GRIDS)
def test_the_transfer_shows_sixth_order_at_uneven_ratios(neap, kind):
    assert compare(neap, GRIDS[kind], "n=20,30,70").order[2] == pytest.approx(6, abs=0.1)


def test_an_exact_reference_for_faces_is_taken_on_the_faces(neap):
    exact = 'reference = { field = "u_y", exact = smooth }'
    script = with_known_error("u = neap.faces", "", "{ 0, smooth(c) }", rest=exact)
    assert compare(neap, script, "n=8,12", says="relative L2 error in u_y").order[1] == pytest.approx(6)


def test_a_table_is_sampled_at_high_order(neap):
    rows = "{ x = { 0.31, 0.5 }, u = { smooth { x = 0.31, y = 0.4 }, smooth { x = 0.5, y = 0.4 } } }"
    table = f'reference = {{ field = "u", at = {{ y = 0.4 }}, table = {rows} }}'
    errors = compare(neap, with_known_error("u = neap.scalar", "", rest=table), "n=20,30").error
    assert list(errors) == pytest.approx([2e4 / 20**6, 2e4 / 30**6], 0.01)


def test_the_field_is_one_that_evolves_and_is_named(neap):
    script = model(
        fields="a = neap.scalar, w = neap.scalar, wide = neap.scalar",
        before="local n = neap.options({ n = 8 }).n",
        grid="cells = { n, n }, size = { 1, 1 }",
        start="a = function(c) return 1 + c.dx ^ 3 end, w = 1, wide = 1",
        kernel="a = c.a, w = c.w + c.dx, wide = c.wide + c.dx ^ 2",
    )
    table = compare(neap, script, "n=32,64,128", says="difference in w from the finest")
    assert list(table.measured) == ["w"] * 3 and table.order[2] == pytest.approx(1, abs=0.05)
    assert "in w " in json.loads((neap.folder / "out/compare.json").read_text())["measure"]
    assert "estimated error in w" in (neap.folder / "out/error.gp").read_text()
    neap.write("s.lua", 'print(require "neap".run("m.lua", { n = { 8, 16, 32 } }, { field = "wide" })[3].order)')
    assert float(neap("run", "s.lua").out) == pytest.approx(2, abs=0.05)
    neap("compare", "m.lua", "n=8,16", "--field", "wid", status=2, says="did you mean 'wide'?")


def test_schemes_share_a_reference_and_problems_do_not(neap):
    """The answer is `level`. The poor scheme has a bias, which its own runs cannot show."""
    script = model(
        before='local o = neap.options { n = 8, scheme = "poor", level = 1 }',
        grid="cells = { o.n, o.n }, size = { 1, 1 }",
        kernel='u = o.level * (1 + (o.scheme == "poor" and 0.02 + c.dx / 10 or c.dx ^ 2))',
    )
    table = compare(neap, script, "scheme=poor,good", "level=1,2", "n=16,32,64")
    exact = np.where(table.scheme == "poor", 0.02 + 0.1 / table.n, 1 / table.n**2)
    assert list(table.error) == pytest.approx(list(exact), 0.01)
    compare(neap, script, "scheme=poor,good", says="do not rank")


def test_an_order_is_between_neighbouring_rows(neap):
    before = "local n = neap.options({ n = 8 }).n"
    rest = "results = function() return { error = ({ [4] = 1, [8] = 1 / 8, [16] = 1 / 16 })[n] } end"
    table = compare(neap, model(before=before, grid="cells = { n, n }", rest=rest), "n=4,8,16")
    assert list(table.order[1:]) == pytest.approx([3, 1])


def oscillator(reference="nil"):
    """u = cos 5 t, by Taylor's series to the sixth power of dt."""
    before = """local dt = neap.options({ dt = 0.1 }).dt
    local function even(s) return 1 - s ^ 2 / 2 + s ^ 4 / 24 - s ^ 6 / 720 end
    local function odd(s) return s - s ^ 3 / 6 + s ^ 5 / 120 end"""
    return model(
        fields="u = neap.scalar, v = neap.scalar",
        before=before,
        start="u = 1",
        kernel="u = even(5 * c.dt) * c.u - odd(5 * c.dt) * c.v, v = even(5 * c.dt) * c.v + odd(5 * c.dt) * c.u",
        rest=f"""dt = dt, stop = {{ time = 1 }}, reference = {reference},
        series = function(s) return {{ height = s.u:at(0, 0) }} end,
        results = function(_, series) return {{ last = series.height[#series.height] }} end""",
    )


def taylor_error(dt):
    """The oscillator's at t = 1, as its amplification factor gives it."""
    factor = sum((5j * dt) ** n / np.prod(np.arange(1, n + 1)) for n in range(7))
    return abs((factor ** (1 / dt)).real - np.cos(5))


STEPS = [0.07, 0.03, 0.0145]
REFERENCES = {
    "exact": ('{ field = "u", norm = "max", exact = function(c) return neap.cos(5 * c.t) end }', 1),
    "exact at the end": ('{ field = "u", exact = function() return math.cos(5) end }', np.cos(5)),
    "table": ('{ field = "u", table = { x = { 1 }, u = { math.cos(5) } }, at = { y = 2 } }', 1),
    "value": ('{ field = "last", value = math.cos(5) }', np.cos(5)),
}


@pytest.mark.parametrize("form", REFERENCES)
def test_a_reference_holds_at_the_asked_time(neap, form):
    reference, scale = REFERENCES[form]
    table = compare(neap, oscillator(reference), "dt=" + ",".join(map(str, STEPS)))
    assert list(table.end_time) == pytest.approx([0.98, 0.99, 1.0005])
    assert list(table.error * scale) == pytest.approx([taylor_error(dt) for dt in STEPS], 0.01)
    assert list(table.order[1:]) == pytest.approx([6, 6], abs=0.15)
    alone = neap.run("m.lua", "dt=0.03", out="alone")["results"]
    assert alone["error"] * scale == pytest.approx(taylor_error(0.03), 0.05)
    assert alone["last"] == pytest.approx(np.cos(5 * 0.99), abs=1e-6)


def test_a_series_is_compared_up_to_the_asked_time(neap):
    script = oscillator('{ field = "height", table = { t = { 0.5, 1 }, height = { math.cos(2.5), math.cos(5) } } }')
    assert neap.run(neap.write("m.lua", script), "dt=0.0173")["results"]["error"] == pytest.approx(
        taylor_error(0.0173), 0.3
    )


def test_runs_with_no_reference_meet_at_the_asked_time(neap):
    table = compare(neap, oscillator(), "dt=0.15,0.07,0.03,0.0145")
    assert table.error[1] * np.cos(5) == pytest.approx(taylor_error(0.07), 0.01)
    assert table.order[3] == pytest.approx(6, abs=0.15)
    compare(neap, oscillator(), "dt=0.07,0.03", "--steps", 3, says="end at different times")


def test_results_that_would_disturb_a_run_are_refused(neap):
    rest = """stop = { time = 0.33 }, reference = { field = "a", value = 1 },
    results = function(s) s.u:set(1) return { a = 1 } end"""
    neap("run", neap.write("m.lua", model(rest=rest)), status=2, says=["m.lua:", "`results` writes to the state"])
