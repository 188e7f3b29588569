"""Sweeps, users' own cases, their tables, and the report."""
import html.parser
import json
import subprocess
import time
import urllib.parse
import xml.etree.ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from support import final, model


def rows(neap, out="out"):
    return pd.read_csv(neap.folder / out / "compare.csv")


def test_compare_gives_each_method_its_order(neap):
    neap("compare", "taylor_green", "re=20", "method=lbm,stam,projection", "n=24,48,96", "--until", 1, "--out", "out", says="projection")
    table = rows(neap)
    assert list(table.columns[:7]) == ["re", "method", "n", "error", "order", "seconds", "status"] and "energy" in table
    # Sound makes lbm's error swing with time, so each method's order is taken over both refinements.
    assert list(table.groupby("method", sort=False).order.mean()) == pytest.approx([2, 1, 2], abs=0.3)
    for name in ("error", "cost", "profiles", "fields"):
        assert Image.open(neap.folder / f"out/{name}.png").width > 500
        xml.etree.ElementTree.parse(neap.folder / f"out/{name}.svg")
    assert len({line for line in (neap.folder / "out/fields.gp").read_text().splitlines() if "cbrange" in line}) == 1


def test_with_no_reference_the_finest_run_stands_in(neap):
    neap("compare", "heat", "n=64,16,32", "nu=0.01,0.02", "--out", "out", says="finest")
    table = rows(neap).set_index(["nu", "n"])
    for nu in (0.01, 0.02):
        assert table.order[nu, 64] == pytest.approx(2, abs=0.25)
        assert table.error[nu, 16] > 3 * table.error[nu, 32] > 9 * table.error[nu, 64] > 0


def test_a_failed_run_is_a_row_and_the_rest_go_on(neap):
    neap("compare", "mound", "lam=0.9,0.3", "--out", "out", says="stability limit")
    assert [status.split(":")[0] for status in rows(neap).status] == ["failed", "ok"]
    neap("compare", "poisson", "n=16", "solver=fft,cg", "disc=true", "--out", "solved")
    assert "obstacle" in rows(neap, "solved").status[0] and (neap.folder / "solved/residuals.png").exists()
    neap("compare", "mound", "lam=0.9,2", status=1, says="no run finished")


def test_an_option_of_one_method_and_a_setting_can_be_swept(neap):
    neap("compare", "poiseuille", "n=4", "method=lbm,projection", "collision=bgk,trt", "precision=f64,f32", "--steps", 2, "--out", "out")
    assert list(rows(neap).collision.fillna("")) == ["bgk", "bgk", "trt", "trt", "", ""]


@pytest.mark.parametrize("option, says", [
    ("nn=8,16", "did you mean 'n'?"), ("n=8,x", "must be a finite number"), ("method=lbm,stem", "did you mean 'stam'?"), ("n=8,,16", "empty"),
])
def test_a_bad_option_stops_a_sweep_before_it_starts(neap, option, says):
    neap("compare", "cavity", option, "--out", "out", status=2, says=says)
    assert not (neap.folder / "out").exists()


def test_an_interrupted_sweep_keeps_its_rows(neap):
    neap.write("m.lua", model(before="local opt = neap.options { steps = 1 }", rest="stop = { steps = opt.steps }"))
    process = neap.start("compare", "m.lua", "steps=1,2,1e15", "--out", "out")
    while process.poll() is None and not ((neap.folder / "out/compare.csv").exists() and len(rows(neap)) == 2):
        time.sleep(0.05)
    process.terminate()
    process.communicate()
    assert process.returncode != 0 and list(rows(neap).status) == ["ok", "ok"]


def test_text_stays_text_in_a_sweep(neap):
    neap.write("m.lua", model(before="neap.options { tag = '' }"))
    neap("compare", "m.lua", "tag==1+1,`touch ran`\"'<b>", "--out", "out")
    assert list(rows(neap).tag) == ["'=1+1", "`touch ran`\"'<b>"] and not list(neap.folder.rglob("ran"))
    xml.etree.ElementTree.parse(neap.folder / "out/fields.svg")


def test_a_script_can_sweep(neap):
    neap.write("s.lua", 'local sweep = require "neap".run("poiseuille", { n = { 4, 8 } })\nprint(#sweep, sweep[2].options.n, sweep[2].order, sweep[2].error)')
    # The wall's ghost cell shifts the parabola by dx^2.
    assert list(map(float, neap("run", "s.lua").out.split())) == pytest.approx([2, 8, 2, 1 / 64], 1e-6)
    assert not (neap.folder / "runs").exists()


TITLE = "it's `touch ran` \"so\" <script>alert(1)</script> @x \\"


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def own_case(neap, reference, limit=1e-9, **expected):
    """A case on the field u = 1 + 2 x + y of a unit box, kept in a folder of its own."""
    (neap.folder / "study").mkdir(exist_ok=True)
    line = "function(c) return 1 + 2 * c.x + c.y end"
    neap.write("study/m.lua", model(grid="cells = { 8, 8 }, size = { 1, 1 }", start=f"u = {{ start = {line}, rest = neap.dirichlet({line}) }}",
                                    rest="series = function(s) return { twice = 2 * s.t } end"))
    neap.write("study/my case.lua", f"""local neap = require "neap"
return neap.case {{ title = [[{TITLE}]], equation = [[{TITLE}]], citation = [[{TITLE}]], model = "m.lua", reference = {reference}, limit = {limit} }}""")
    process = neap("validate", "study/my case.lua", "--out", "out", "--force", **expected)
    return process, json.loads((neap.folder / "out/validation.json").read_text())["checks"][0]


def test_a_case_of_ones_own_and_its_report(neap):
    _, check = own_case(neap, "{ field = 'u', exact = function(c) return 1.5 + 2 * c.x + c.y end, norm = 'max' }", 0.4, status=1)
    assert check["value"] == 0.5 and not check["passed"]
    page = Page((neap.folder / "out/report.html").read_text())
    assert "script" not in page.tags and page.text.count(TITLE) == 4 and "neap validate 'study/my case.lua'" in page.text
    assert [source[:18] for source in page.sources] == ["#case-1", "data:image/svg+xml"]
    drawing = xml.etree.ElementTree.fromstring(urllib.parse.unquote(page.sources[1].split(",", 1)[1]))
    assert "<script>alert(1)</script>" in "".join(drawing.itertext()) and not list(neap.folder.rglob("ran"))
    # The script draws the same picture again from the data beside it.
    picture = neap.folder / "out/my_case.png"
    before = picture.read_bytes()
    picture.unlink()
    subprocess.run(["gnuplot", "my_case.gp"], cwd=picture.parent, check=True)
    assert picture.read_bytes() == before


def test_a_case_against_a_series_or_a_value(neap):
    neap.write("t.csv", "t,twice\n0.05,0.1\n0.2,0.43\n9,9\n")
    assert own_case(neap, "{ field = 'twice', table = 't.csv' }", 1)[1]["value"] == pytest.approx(0.03)
    assert own_case(neap, "{ field = 'twice', value = 0.5 }", 1)[1]["value"] == pytest.approx(0.2)


def against_table(neap, data, more="", **expected):
    (neap.folder / "study").mkdir(exist_ok=True)
    (neap.folder / "study/paper.txt").write_bytes(data if isinstance(data, bytes) else data.encode())
    return own_case(neap, f"{{ field = 'u', table = 'paper.txt', at = {{ x = 0.5 }}, {more} }}", 1, **expected)


# The last row is 0.25 too high, so a reader that drops it or misreads any row gives another error.
@pytest.mark.parametrize("data", [
    "y,u\n-,-\n0,2\n1,3.25\n",
    "y,u\n0,2\n0.125,2.125\n1,3.25\n",
    "\ufeffY;U\r\n0;2\r\n0,125;2,125\r\n1;3,25\r\n;\r\n",
    "Table 2: u, at x = 0.5\n\ny\tu\n(m)\t(m/s)\n\n0\t2\n1.25E-1\t2.125\n1\t3.25\nSource: a paper\n",
    "% y (m)   u (m/s)\n  0   2 # the wall\n  0,125   2,125\n# a note\n  1   3,25",
    '"y","note","U [m/s]",\r"0","a, ""b""","2",\r"0,125",,"2,125",\r0.5,gap,,\r"1",,"3,25",\r'.replace("0.5", '"0,5"'),
    "y\tu\r\n1\t3.25\r\n0\t2\r\n".encode("utf-16"),
])
def test_tables_as_people_save_them(neap, data):
    assert against_table(neap, data)[1]["value"] == pytest.approx(0.25, 1e-12)


@pytest.mark.parametrize("data, says", [
    ("y;u\n0;2,000\n1;3,250\n", "could mark decimals or thousands"),
    ("y;u\n0,5;2.5\n", "two decimal marks"),
    ("y,u\n0,5,2,5\n1,0,3,0\n", "paper.txt:2: the row has 4 cells"),
    ("y,u\n0,2\n0.5,2.o\n0.7,2.7\n1,3\n", "paper.txt:3: '2.o'"),
    ("y,u\n0,2.o\n0.7,2.7\n1,3\n", "paper.txt:2: '2.o'"),
    ("y,u\n#DIV/0!,2\n0.7,2.7\n1,3\n", "paper.txt:2: '#DIV/0!'"),
    ("0,2\n1,3\n", "need a header"),
    ("y,a,b\n0,2,2\n", "name one as `column`"),
    ("z,u\n0,2\n", "no column y"),
    ("y,u\n100,2\n", "outside 0 to 1"),
    (b"PK\3\4\0\0", "not a text file"),
    ("", "no rows of numbers"),
])
def test_a_table_that_cannot_be_read_says_why(neap, data, says):
    process, _ = against_table(neap, data, status=1)
    assert says in process.out


def test_an_ambiguous_table_reads_once_told(neap):
    assert against_table(neap, "y;u\n0;2,000\n1;3,250\n", "decimal = ','")[1]["value"] == 0.25


def test_gray_scott_agrees_with_numpy(neap):
    neap.run("gray_scott", "n=64", "--steps", 0, out="start")
    neap.run("gray_scott", "n=64", "--steps", 50)
    u, v = final(neap, "start").u.values, final(neap, "start").v.values

    def laplacian(a):
        return (sum(np.roll(a, step, axis) for step in (-1, 1) for axis in (0, 1)) - 4 * a) * (64 / 2.5) ** 2

    for _ in range(50):
        u, v = u + 2e-5 * laplacian(u) - u * v * v + 0.035 * (1 - u), v + 1e-5 * laplacian(v) + u * v * v - 0.095 * v
    assert v.max() > 0.1 and abs(final(neap).v - v).max() < 1e-12


def test_a_wave_leaves_through_an_absorbing_edge(neap):
    # The first energy is pi / 2, whatever the Gaussian's width.
    assert neap.run("wave", "absorb=false", out="closed")["results"]["energy"] == pytest.approx(np.pi / 2, 0.03)
    assert neap.run("wave")["results"]["energy"] < 0.005 * np.pi / 2
