import csv
import json
import os
import pty
import resource
import subprocess
import time

import numpy as np
import pytest
import xarray as xr
from PIL import Image
from support import final, model, snapshot

PATTERN = model(
    fields="u = neap.scalar, v = neap.vector",
    grid="cells = { 7, 5, 3 }, size = { 7, 5, 6 }, origin = { 10, -5, 0 }",
    start="u = function(c) return c.index.x + 10 * c.index.y + 100 * c.index.z end, v = function(c) return c.position end",
    rest="""results = function(s) return {
      profile = { y = s.grid:centres "y", u = K:mean("u", function(c) return c.u end, { along = { "x", "z" } })(s) },
    } end""",
)


def field_area(image):
    """The coloured pixels left of the colour bar."""
    pixels = np.asarray(image.convert("RGB")).astype(int)
    coloured = np.ptp(pixels, axis=2) > 10
    columns, rows = np.flatnonzero(coloured.any(0)), np.flatnonzero(coloured.any(1))
    gaps = np.flatnonzero(np.diff(columns) > 1)
    assert len(gaps) == 1
    return pixels[rows[0] : rows[-1] + 1, columns[0] : columns[gaps[0]] + 1], pixels[rows[0] : rows[-1] + 1, columns[-1]]


def test_every_format_has_the_same_axes(neap, backend):
    assert neap.run(neap.write("pattern.lua", PATTERN), "--every", 2, *backend)["cells"] == [7, 5, 3]
    k, j, i = np.mgrid[:3, :5, :7]
    for data in (final(neap), xr.load_dataset(neap.folder / "out/frames/000001.nc")):
        assert data.u.dims == ("z", "y", "x") and (data.u == i + 10 * j + 100 * k).all()
        assert (data.x.values[0], data.y.values[-1], list(data.z.values)) == (10.5, -0.5, [1, 3, 5])
        assert (data.v_x == data.x).all() and (data.v_y == data.y).all() and (data.v_z == data.z).all()
        assert (float(data.time), data.attrs["step"]) == (0.2, 2)
    assert (np.loadtxt(neap.folder / "out/profile.csv", delimiter=",", skiprows=1) == np.c_[np.arange(5) - 4.5, 103 + 10 * np.arange(5)]).all()

    for name in ("u.png", "u.gif"):
        area, bar = field_area(Image.open(neap.folder / "out" / name))
        centres = area[((4.5 - j[0]) / 5 * area.shape[0]).astype(int), ((i[0] + 0.5) / 7 * area.shape[1]).astype(int)]
        read = 46 * (1 - np.abs(centres[:, :, None] - bar).sum(3).argmin(2) / len(bar))
        assert np.abs(read - (i[0] + 10 * j[0])).max() < 0.5


def test_the_default_folder(neap):
    for _ in range(2):
        assert neap("run", "mound", "--quiet").out == ""
    folder = neap.folder / "runs/mound-002"
    assert sorted(os.listdir(folder)) == ["final.nc", "final.xdmf2", "h.gif", "h.png", "hu.png", "hv.png", "run.json", "series.csv", "series.png"]
    assert Image.open(folder / "h.gif").n_frames == 40
    record = json.loads((folder / "run.json").read_text())
    assert record["options"] == {"n": 64, "lam": 0.35, "g": 1, "flux": "rusanov", "order": 1, "limiter": "mc"}
    assert record["step_seconds"] > 0


def test_frames_every_three_tenths(neap):
    record = neap.run(neap.write("m.lua", model(kernel="u = c.u + c.dt")), "--until", 3, "--every-time", 0.3)
    frames = [xr.load_dataset(path) for path in sorted((neap.folder / "out/frames").iterdir())]
    assert record["steps"] == 30 and [frame.attrs["step"] for frame in frames] == list(range(0, 31, 3))
    assert [float(frame.time) for frame in frames] == pytest.approx(np.arange(11) * 0.3, abs=1e-14)


def test_an_unstable_run_names_the_place(neap, backend):
    neap.write("m.lua", model(start="u = function(c) return neap.where(neap.eq(c.index.x + 4 * c.index.y, 9), 2, 0.5) end", kernel="u = c.u ^ 2"))
    neap("run", "m.lua", "--steps", 10**9, "--out", "out", *backend, status=1, says=["step 10:", "'advance' (m.lua:5)", "'u' at cell (1, 2)"])
    assert json.loads((neap.folder / "out/run.json").read_text())["status"] == "failed"
    assert not (neap.folder / "out/final.nc").exists()


def test_a_nan_in_a_start_field(neap, backend):
    neap.write("m.lua", model(start="u = function(c) return neap.sqrt(14.5 - c.index.x - 4 * c.index.y) end"))
    neap("run", "m.lua", *backend, status=1, says=["start value of 'u' (m.lua:4)", "(3, 3)"])


def test_results_are_replaced_only_when_told(neap):
    neap.run("mound", "--every", 30)
    neap.write("out/notes.txt", "mine")
    before = snapshot(neap.folder / "out")
    neap("run", "heat", "--out", "out", status=2, says=["already holds results", "--force"])
    assert snapshot(neap.folder / "out") == before

    neap.write("m.lua", model(start="u = 2", kernel="u = c.u ^ 8"))
    neap("run", "m.lua", "--steps", 9, "--out", "out", "--force", status=1, says="untouched")
    assert before.items() <= snapshot(neap.folder / "out").items()

    neap.run("m.lua", "--every", 2, "--force")
    assert sorted(map(str, snapshot(neap.folder / "out"))) == [
        "final.nc", "final.xdmf2", "frames.xdmf2", "frames/000000.nc", "frames/000001.nc", "notes.txt", "run.json", "series.csv", "u.gif", "u.png"]


def test_two_runs_cannot_share_a_folder(neap):
    first = neap.start("run", "heat", "--steps", 10**9, "--every", 10**8, "--out", "out")
    try:
        while first.poll() is None and not (neap.folder / "out/frames/000000.nc").exists():
            time.sleep(0.02)
        neap("run", "heat", "--out", "out", "--force", status=2, says="another run is writing")
    finally:
        first.kill()
        first.communicate()


@pytest.mark.parametrize("limit", [20_000, 100_000, 200_000])
def test_a_file_size_limit_loses_nothing(neap, limit):
    neap.run("mound")
    before = snapshot(neap.folder / "out")
    failed = neap("run", "mound", "--out", "out", "--force", status=1, says=["cannot write", "File too large"],
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert "2200.677" in failed.out
    assert before.items() <= snapshot(neap.folder / "out").items()
    assert not list(neap.folder.rglob(".draft*"))


@pytest.mark.parametrize("size", ["8k", "108k", "240k"])
def test_a_full_disk(neap, size):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("this system allows no private mounts")
    (neap.folder / "disk").mkdir()
    script = f'mount -t tmpfs -o size={size} none disk && "$@"; status=$?; cp -a disk kept; exit $status'
    neap("run", "mound", "--every", 100, "--out", "disk", prefix=["unshare", "-rm", "sh", "-c", script, "sh"], status=1, says="No space left")
    for path in (neap.folder / "kept").rglob("*.nc"):
        assert np.isfinite(xr.load_dataset(path).h).all()
    assert not list(neap.folder.rglob(".draft*"))


def test_text_stays_text(neap):
    hostile = "=`touch pwned` \"a\", 'b' */ \\\n#error @x <b>\\"
    text = model(rest=f"series = function(s) return {{ [ [==[{hostile}]==] ] = s.t }} end").replace('"advance"', f"[==[{hostile}]==]")
    name = neap.write("`touch pwned` \\.lua", text)
    assert neap.run(name)["results"] == {hostile: 0.2}
    neap("check", name)
    assert next(csv.reader((neap.folder / "out/series.csv").open())) == ["step", "time", "'" + hostile]
    assert (neap.folder / "out/series.png").exists() and not (neap.folder / "pwned").exists()


def test_a_plot_runs_no_commands(neap):
    title = f"'`touch {neap.folder}/pwned`' \"`touch {neap.folder}/pwned`\""
    neap.run(neap.write("m.lua", model(before=f"neap.plot('p.png', {{ title = [[{title}]], {{ x = {{ 1, 2 }}, y = {{ 3, 4 }} }} }})")))
    assert (neap.folder / "p.png").exists() and not (neap.folder / "pwned").exists()


def test_progress_shows_only_on_a_terminal(neap):
    assert neap("run", "mound").err == ""
    ours, theirs = pty.openpty()
    neap("run", "mound", stderr=theirs)
    os.close(theirs)
    assert b"%  step" in os.read(ours, 4096)
    os.close(ours)


def test_a_list_in_the_series_is_numbered_columns(neap):
    neap.run(neap.write("m.lua", model(rest="series = function() return { r = { 4, 5 } } end")))
    last = list(csv.DictReader((neap.folder / "out/series.csv").read_text().splitlines()))[-1]
    assert (last["r_1"], last["r_2"]) == ("4", "5")


def test_masked_cells_have_no_say_in_the_colours(neap):
    def draw(hidden, out):
        is_solid = "neap.lt(c.index.x, 1)"
        start = (
            f"u = function(c) return neap.where({is_solid}, {hidden}, 1e5 + c.y) end, "
            f"solid = function(c) return neap.where({is_solid}, 1, 0) end"
        )
        text = model(fields="u = neap.scalar, solid = neap.mask", start=start, rest="mask = 'solid'")
        neap.run(neap.write("m.lua", text), out=out)
        return (neap.folder / out / "u.png").read_bytes()

    assert draw(0, "zeros") == draw(100002, "middling")


def test_long_tick_labels_are_few(neap):
    curve = "{ x = { 500000, 500000.8 }, y = { 3, 4 } }"
    neap.run(neap.write("m.lua", model(before=f"neap.plot('p.png', {{ {curve} }})")))
    assert 2 <= (neap.folder / "p.svg").read_text().count(">500000") <= 5
