"""Results of any shape are saved as numbers or refused, and a discarded field is left out of a run's files."""

import pytest
from support import final, model


def with_results(neap, text):
    return neap.write("m.lua", model(start="u = 2", rest=f"results = function() return {text} end, pictures = {{}}"))


def test_tables_become_columns(neap):
    tables = {
        "rows": ("{ { 1, 2 }, { 3 }, { 4, 5 } }", "rows_1,rows_2\n1,2\n3,\n4,5\n"),
        "path": ("{ neap.vec(1, 2), neap.vec(3, 4) }", "path_x,path_y\n1,2\n3,4\n"),
        "log": ("{ { t = 0, u = neap.vec(1, 2) }, { t = 1, note = '=a' } }", "t,u_x,u_y,note\n0,1,2,\n1,,,'=a\n"),
        "lines": ("{ a = { 1, 0 / 0 }, y = { 3, 4 }, x = { 5, 6 } }", "x,y,a\n5,3,1\n6,4,NaN\n"),
        "nested": ("{ low = { n = 1, at = { 2, 3 } } }", "low_at,low_n\n2,1\n3,\n"),
        "from_zero": ("{ [0] = 7, 8 }", "0,1\n7,8\n"),
    }
    given = ", ".join(f"{name} = {text}" for name, (text, _) in tables.items())
    results = neap.run(with_results(neap, f"{{ {given}, force = neap.vec(1, 2) }}"))["results"]
    assert (results["force_x"], results["force_y"]) == (1, 2)
    for name, (_, expected) in tables.items():
        assert (neap.folder / "out" / results[name]).read_text() == expected


@pytest.mark.parametrize(
    "text, words",
    [
        ("{ a = state.u }", "the result 'a' is a field, which cannot be saved; give field:values()"),
        ("{ a = print }", "the result 'a' is a function"),
        ("{ a = { 1, { advance } } }", "the result 'a' holds a kernel"),
        ("{ a = _G.loop or (function() loop = {} loop[1] = loop return loop end)() }", "holds itself"),
        ("{ a = { b_c = 1, b = { c = 2 } } }", "would both be called 'b_c'"),
        ("{ a = neap.vec(1, 2), a_x = 3 }", "would both be called 'a_x'"),
        ("state", "results must give a table of named values, not a state"),
    ],
)
def test_what_cannot_be_saved_is_refused(neap, text, words):
    neap("run", with_results(neap, text), "--out", "out", status=2, says=["m.lua:", words])


def test_a_discarded_field_is_left_out(neap):
    def discarding(rest):
        step = "step = function() state.a:discard() advance(state) end"
        fields, kernel = "a = neap.scalar, u = neap.scalar", "u = c(1, 0).u"
        return neap.write("m.lua", model(fields=fields, start="a = 1, u = 7", kernel=kernel, rest=f"{step}, {rest}"))

    neap.run(discarding(""), "--every", 1)
    assert "a" not in final(neap) and (final(neap).u == 7).all()
    assert "final.nc:/a" not in (neap.folder / "out/final.xdmf2").read_text()
    assert (neap.folder / "out/frames.xdmf2").read_text().count(".nc:/a") == 1  # The frame before the first step.
    assert [path.name for path in (neap.folder / "out").glob("[au].png")] == ["u.png"]
    neap("run", discarding("pictures = { 'a' }"), "--out", "asked", status=2, says="'a', which was discarded")
