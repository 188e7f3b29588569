"""Isosurfaces, slices and contour lines, held to geometry."""

import numpy as np
import pytest
from PIL import Image
from support import on_ranks, only_in_full
from test_flows import binary_stl, cube

LIGHT, HALFWAY = np.array([-2, 3, 6]) / 7, np.array([-2, 3, 13]) / 182**0.5
PLAIN_BLUE_LESS_RED = 0xE3 - 0x4F

# Cells that are not cubes, far from the origin. `r` is the distance from a point beside the centre of the box.
STILL = """local neap = require "neap"
local centre = neap.vec(1e6, -20, 3)
local grid = neap.grid { cells = { 30, 44, 25 }, size = { 4, 3, 2 }, origin = { 1e6 - 2, -21.5, 2 }, periodic = true }
local function offset(c) return c.position - centre end
local state = neap.state(grid, { at = offset, r = function(c) return neap.norm(offset(c) - { 0.5, -0.3, 0.1 }) end })
return neap.model { state = state, dt = 1, step = print, stop = { steps = 0 }, pictures = { "r", %s } }
"""
SIZE, BALL = np.array([4, 3, 2]), np.array([0.5, -0.3, 0.1])


def area_and_bar(path, frame=0):
    """Both from the bottom up."""
    image = Image.open(path)
    image.seek(frame)
    pixels = np.array(image.convert("RGB")).astype(float)[-49:35:-1]
    return pixels[:, 76:-124], pixels[:, -100]


def seen(area, size, turn, tilt):
    """Each pixel's place to the right of the box's centre and above it; and the directions right, up and to the eye."""
    turn, tilt = np.radians([turn, tilt])
    eye = np.array([np.sin(turn) * np.cos(tilt), np.sin(tilt), np.cos(turn) * np.cos(tilt)])
    right = np.array([np.cos(turn), 0, -np.sin(turn)])
    axes = np.array([right, np.cross(eye, right), eye])
    rows, columns = np.indices(area.shape[:2]) + 0.5
    pixel = (np.abs(axes[:2]) @ size).max() / (max(area.shape) - 4)
    return pixel * np.dstack([columns - area.shape[1] / 2, rows - area.shape[0] / 2]), axes, pixel


def on_ball(places, centre, radius):
    """The distance from a ball's centre, in radii, and the normal and the light there."""
    across = (places - centre[:2]) / radius
    distance = np.linalg.norm(across, axis=2)
    normal = np.dstack([across, np.sqrt(np.maximum(1 - distance**2, 0))])
    return distance, normal, 0.35 + 0.7 * np.maximum(normal @ LIGHT, 0)


def read_bar(colours, bar, low, high):
    return low + (high - low) * (np.abs(colours[..., None, :] - bar).sum(-1).argmin(-1) + 0.5) / len(bar)


def test_a_sphere_has_its_outline_light_and_colours(neap, backend):
    ball = "ball = { surface = 'r', level = 0.7, show = 'at_z', colours = { 0, 1 }, view = { turn = 20, tilt = -15 } }"
    neap.run(neap.write("m.lua", STILL % ball), *backend)
    area, bar = area_and_bar(neap.folder / "out/ball.png")
    places, axes, pixel = seen(area, SIZE, 20, -15)
    distance, normal, light = on_ball(places, axes @ BALL, 0.7)

    # Linear interpolation takes about (dx^2 + dy^2 + dz^2) / 12 r^2 of the radius, which is 0.5%.
    is_coloured = np.ptp(area, axis=2) > 4
    assert is_coloured[distance < 0.985].mean() > 0.999 and not is_coloured[distance > 1 + pixel].any()
    rim = area[np.abs(distance - 0.995) < pixel].min(axis=1)
    assert ((rim > 100) & (rim < 230)).mean() > 0.15, "the edge is not smoothed"

    inner = distance < 0.9
    height = (BALL + 0.7 * normal @ axes)[inner][:, 2]
    colour = bar[np.clip(height * len(bar), 0, len(bar) - 1).astype(int)]
    expected = light[inner, None] * colour + 255 * 0.2 * (normal[inner] @ HALFWAY)[:, None] ** 32
    # A pixel may be two steps of the colour scale out, each up to 3. No edge of the box crosses the ball.
    error = np.abs(area[inner] - np.minimum(expected, 255)).max(axis=1)
    assert np.median(error) < 1.5 and np.percentile(error, 96) < 6 and error.max() < 20


def test_the_default_level_and_a_part_of_the_box(neap):
    part = "part = { surface = 'r', within = { z = { 2, 3.16 } }, view = { turn = 0, tilt = 0 } }"
    neap.run(neap.write("m.lua", (STILL % part).replace("neap.norm(", "-neap.norm(")))
    area, _ = area_and_bar(neap.folder / "out/part.png")
    cells = [(np.arange(n) + 0.5) / n * size - size / 2 for n, size in zip((30, 44, 25), SIZE)]
    r = np.linalg.norm(np.stack(np.meshgrid(cells[0], cells[1], cells[2][:15]), axis=-1) - BALL, axis=-1)
    radius = r.mean() - r.std()
    places, _, pixel = seen(area, SIZE, 0, 0)
    distance, normal, _ = on_ball(places, BALL, radius)
    blue = area[..., 2] - area[..., 0]
    assert (blue > 20).sum() * pixel**2 == pytest.approx(np.pi * radius**2, rel=0.015)
    # The near side is cut off, so this is the inside of a bowl: bright where a ball would be dark, and shadowed.
    left, right = (blue[(distance < 0.8) & (sign * normal[..., 0] > 0.5)].mean() for sign in (-1, 1))
    assert left + 15 < right < PLAIN_BLUE_LESS_RED


def test_a_plane_is_whole_and_flat_and_does_not_wrap(neap):
    plane = "plane = { surface = 'at_z', level = 0.25, view = { turn = 40, tilt = 30 } }"
    neap.run(neap.write("m.lua", STILL % plane))
    area, _ = area_and_bar(neap.folder / "out/plane.png")
    _, axes, pixel = seen(area, SIZE, 40, 30)
    blue = (area[..., 2] - area[..., 0]) / PLAIN_BLUE_LESS_RED
    assert (blue > 0.2).sum() * pixel**2 == pytest.approx(12 * axes[2, 2], rel=0.01)
    light = 0.35 + 0.7 * axes[:, 2] @ LIGHT
    assert np.percentile(blue[blue > 0.2], [4, 100]) == pytest.approx(light, abs=0.01)


def test_slices_and_a_contour(neap):
    pictures = """x = { show = 'at_z', slice = { x = 1e6 + 0.9 }, contour = { of = 'r', level = 0.8 }, colours = { -3, 3 } },
        y = { show = function(c) return c.at.x + 2 * c.at.y + c.at.z end, slice = { y = -20.5 }, colours = { -5, 5 } }"""
    neap.run(neap.write("m.lua", STILL % pictures))
    area, bar = area_and_bar(neap.folder / "out/y.png")
    z, x = (np.indices(area.shape[:2]) + 0.5) / 160 - np.array([1, 2])[:, None, None]
    error = read_bar(area[::7, ::7], bar, -5, 5) - (x - 1 + z)[::7, ::7]
    assert np.abs(error).max() < 0.2 and abs(error.mean()) < 0.04

    area, bar = area_and_bar(neap.folder / "out/x.png")
    y, z = (np.indices(area.shape[:2]) + 0.5) * 3 / 640 - np.array([1.5, 1])[:, None, None]
    assert np.abs(read_bar(area[-1], bar, -3, 3) - z[-1]).max() < 0.07
    is_line, x = (area == 0).all(axis=2), 21.5 * 4 / 30 - 2
    radius = (0.8**2 - (x - BALL[0]) ** 2) ** 0.5
    assert np.abs(np.hypot(y - BALL[1], z - BALL[2])[is_line] - radius).max() < 0.006
    assert len(set(np.degrees(np.arctan2(y - BALL[1], z - BALL[2]))[is_line] // 1)) == 360


BODIES = """local neap = require "neap"
local shapes = neap.shapes
local plate = shapes.box { centre = { 38, 12, 12 }, size = { 10, 12, 0.1 } }:turn(25, { about = { 38, 12, 12 }, axis = { 0, 1, 0 } })
return neap.flow {
  method = "stam", grid = neap.grid { cells = { 48, 24, 24 } }, viscosity = 0.1, speed = 1, stop = { time = 2 },
  obstacles = {
    ball = shapes.sphere { centre = { 24, 12, 12 }, radius = 5 },
    plate = plate,
    brick = neap.body { shape = shapes.stl "a.stl", position = function(t) return { 0, t, 0 } end },
  },
  pictures = { "p", scene = { surface = function(c) return c.z end, level = 3, view = { turn = 0, tilt = 0 } } },
}
"""


def test_long_numbers_count_from_a_round_one_and_none_is_cut_off(neap):
    strip = """local neap = require "neap"
    local y0, p0 = %d, %d
    local grid = neap.grid { cells = { 80, 8 }, size = { 4, 0.5 }, origin = { 500000, y0 } }
    local state = neap.state(grid, { p = { start = 0 } })
    return neap.model { state = state, dt = 1, step = print, stop = { steps = 0 },
      pictures = { p = { show = "p", colours = { p0, p0 + 5e-5 } } } }"""
    ink = []
    for offsets in (0, 0), (4100000, 101325):
        neap.run(neap.write("m.lua", strip % offsets), "--force")
        ink.append(np.array(Image.open(neap.folder / "out/p.png").convert("L")) < 200)
    near, far = ink
    assert (far[28:122, :76] == near[28:122, :76]).all() and far[140:160, :60].any(), "the axis"
    assert (far[28:205, -90:] == near[28:205, -90:]).all() and far[225:, -110:].any(), "the scale"
    assert far[124:138, -130:-112].any() and not far[124:138, -111:-109].any(), "the last easting touches the scale"


def test_bodies_stand_before_a_surface_and_move_in_a_film(neap):
    (neap.folder / "a.stl").write_bytes(binary_stl(cube((4, 5, 9), (14, 15, 15))))
    neap.run(neap.write("m.lua", BODIES))
    area, _ = area_and_bar(neap.folder / "out/scene.png")
    places, _, pixel = seen(area, np.array([48, 24, 24]), 0, 0)
    is_grey, (x, y) = np.ptp(area, axis=2) < 2, np.moveaxis(places + [24, 12], 2, 0)
    distance, normal, light = on_ball(places, np.zeros(3), 5)
    assert is_grey[distance < 0.98].all() and not is_grey[(distance > 1.01) & (distance < 1.4)].any()
    expected = 255 * (0.72 * light + 0.2 * (normal @ HALFWAY) ** 32)
    assert np.abs(area[..., 0] - expected)[distance < 0.9].max() < 4
    is_brick = is_grey & (x > 1) & (x < 17) & (np.abs(y - 12) < 11)
    assert is_brick.sum() * pixel**2 == pytest.approx(100, rel=0.05)
    assert (x[is_brick].mean(), y[is_brick].mean()) == pytest.approx((9, 12), abs=0.05)
    assert is_grey[(np.abs(x - 38) < 4) & (np.abs(y - 12) < 5.5)].all(), "the thin plate has holes"

    for frame, middle in ((0, 10), (Image.open(neap.folder / "out/p.gif").n_frames - 1, 12)):
        column = area_and_bar(neap.folder / "out/p.gif", frame)[0][:, 60]
        assert (np.flatnonzero((column == 140).all(axis=1)).mean() + 0.5) * 48 / 320 == pytest.approx(middle, abs=0.1)


DISC = """local neap = require "neap"
return neap.flow {
  method = "stam", grid = neap.grid { cells = { 16, 16 } }, viscosity = 0.1, speed = 1, stop = { steps = 0 },
  obstacles = { disc = neap.shapes.sphere { centre = { 8.3, 7.6 }, radius = 4.2 } },
  pictures = { level = { show = function(c) return 3 end, colours = { -1, 5 } } },
}
"""


def test_a_plane_shows_a_bodys_true_outline_with_fluid_right_up_to_it(neap):
    neap.run(neap.write("m.lua", DISC))
    area, bar = area_and_bar(neap.folder / "out/level.png")
    y, x = (np.indices(area.shape[:2]) + 0.5) / 40
    outside, is_grey = np.hypot(x - 8.3, y - 7.6) - 4.2, (area == 140).all(axis=2)
    # Linear interpolation takes at most dx^2 / 8 r, which is 0.03 cells.
    assert is_grey[outside < -0.04].all() and not is_grey[outside > 0.01].any()
    assert np.abs(read_bar(np.unique(area[~is_grey], axis=0), bar, -1, 5) - 3).max() < 0.05
    assert bar.min(axis=1).max() < 200, "a scale with zero off its middle has a white middle"


GROWING = """local neap = require "neap"
local state = neap.state(neap.grid { cells = { 20, 9, 7 }, size = { 8, 2, 2 }, origin = { -4, -1, -1 } }, { solid = neap.mask })
state.solid:set(1, { x = { 2, 3 }, z = { 0, 2 } })
local function ball(c) return neap.norm(c.position) - 0.1 * c.t end
return neap.model {
  state = state, dt = 1, step = function() end, stop = { steps = 3 }, mask = "solid",
  pictures = { a = { surface = ball, level = 0.55, show = function(c) return 5 + c.x + c.t end }, b = { show = ball, slice = { x = 1 } } },
}
"""


@only_in_full
def test_a_film_grows_and_has_the_same_bits_on_ranks_and_after_a_restart(neap):
    neap.run(neap.write("m.lua", GROWING), "--threads", 2)
    areas = [area_and_bar(neap.folder / "out/a.gif", frame)[0] for frame in range(4)]
    radii = np.array([(np.ptp(area, axis=2) > 12).sum() for area in areas]) ** 0.5
    assert radii / radii[-1] == pytest.approx(np.array([0.55, 0.65, 0.75, 0.85]) / 0.85, abs=0.03)
    neap.run("m.lua", "--steps", 2, "--resume", out="parts")
    neap.run("m.lua", "--resume", "--threads", 1, out="parts", prefix=on_ranks(2))
    for name in ("a.gif", "a.png", "b.png"):
        assert (neap.folder / "out" / name).read_bytes() == (neap.folder / "parts" / name).read_bytes(), name


@pytest.mark.parametrize(
    "picture, says",
    [
        ("{ surface = 'rr' }", "unknown field 'rr'"),
        ("{ surface = 'r', slice = { x = 0 } }", "unknown key 'slice'"),
        ("{ surface = 'r', view = { tilt = 100 } }", "from -90 to 90"),
        ("{ surface = 'r', within = { x = { 0, 1 } } }", "partly in the grid, from x = 999998 to 1000002"),
        ("{ show = 'r', slice = { z = 5 } }", "from z = 2 to 4"),
        ("{ show = 'r', slice = { y = -20, z = 3 } }", "one coordinate"),
        ("{ show = 'r', colours = { 1, 1 } }", "the lower first"),
        ("{ show = 'r', contour = { of = 'r' } }", "level"),
        ("{ level = 1 }", "`show` or `surface`"),
        ("{ surface = 'r', show = function(c) return c.nothing end }", "nothing"),
    ],
)
def test_a_bad_picture_is_refused_before_the_run(neap, picture, says):
    neap("run", neap.write("m.lua", STILL % f"bad = {picture}"), "--out", "out", status=2, says=[says, "m.lua:6"])
    assert not (neap.folder / "out").exists()


def test_water_that_was_there_at_the_start_has_no_time_of_arrival(neap):
    dam = """local neap = require "neap"
    return neap.water { grid = neap.grid { cells = { 40, 10 } }, bed = function(c) return -0.01 * c.x end, order = 1,
      h = function(c) return neap.where(neap.lt(c.x, 10), 1, 0) end, stop = { time = 2 } }"""
    neap.run(neap.write("m.lua", dam))
    area, _ = area_and_bar(neap.folder / "out/time_of_arrival.png")
    is_coloured = np.ptp(area[80, 8::16], axis=1) > 4
    # Ritter's front runs at 2 sqrt(g h), and so reaches x = 22.5.
    assert not is_coloured[:10].any() and is_coloured[10:16].all() and not is_coloured[24:].any()
