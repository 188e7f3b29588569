"""`neap view` on a virtual display, with real key and mouse events."""
import re
import subprocess
import time

import numpy as np
import pytest
from PIL import ImageGrab


@pytest.fixture(scope="module")
def display():
    # Without -noreset, the server restarts whenever xdotool is its last client, and drops a program that is connecting.
    server = subprocess.Popen(["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "900x800x24"],
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    yield ":" + server.stdout.readline().strip()
    server.terminate()
    server.communicate()


class Window:
    def __init__(self, neap, display, *words):
        self.display = display
        self.process = neap.start("view", *words, env={"DISPLAY": display})
        self.id = self.wait_for(lambda: self.do("search", "--onlyvisible", "--name", "step"))
        self.do("windowmove", self.id, 0, 0, "mousemove", 5, 5, "windowfocus", self.id)

    def do(self, *words):
        return subprocess.run(["xdotool", *map(str, words)], env={"DISPLAY": self.display}, capture_output=True, text=True).stdout.strip()

    def wait_for(self, condition):
        deadline = time.monotonic() + 120
        while not (found := condition()):
            assert self.process.poll() is None and time.monotonic() < deadline, self.process.poll() and self.process.stderr.read()
            time.sleep(0.05)
        return found

    def press(self, key, title):
        self.do("key", key)
        return self.wait_for(lambda: re.search(title, self.do("getwindowname", self.id)))

    def pixel(self, x, y):
        return np.array(ImageGrab.grab(xdisplay=self.display).getpixel((x, y)))

    def __enter__(self):
        return self

    def __exit__(self, problem, *_):
        self.process.kill() if problem else self.do("key", "q")
        assert self.process.communicate(timeout=60) and (problem or self.process.returncode == 0)


def test_pause_step_field_and_mouse(neap, display):
    with Window(neap, display, "smoke", "n=64") as window:
        step = int(window.press("space", r"step (\d+), paused")[1])
        window.press("n", f"step {step + 1}, paused")
        # The field's 600 pixels start at (76, 36). This is its corner at x = 0.1, y = 0.1, far from the plume.
        dark = window.pixel(136, 576)
        window.do("mousemove", 126, 576, "mousedown", 1, "sleep", 0.2, "mousemove", 136, 576, "sleep", 0.2, "mouseup", 1)
        window.wait_for(lambda: window.pixel(136, 576)[1] > dark[1] + 100)
        window.press("f", r"\|u\|")
        assert window.pixel(136, 576)[1] > window.pixel(616, 576)[1] + 50
        window.press("space", r"[1-9]\d* steps/s")


def test_the_slice_of_a_3d_model_moves(neap, display):
    with Window(neap, display, "heat", "dim=3", "n=10") as window:
        window.press("Up", "z = 0.65")
        window.press("Down", "z = 0.55")
        window.press("x", "x = 0.55")
        window.press("Up", "x = 0.65")


BALL = """local neap = require "neap"
local grid = neap.grid { cells = { 16, 16, 16 }, size = { 2, 2, 2 }, origin = { -1, -1, -1 } }
local state = neap.state(grid, { r = function(c) return neap.norm(c.position - { 0.5, 0, 0 }) end })
return neap.model { state = state, dt = 1, step = function() end, stop = { steps = 1 },
  pictures = { ball = { surface = "r", level = 0.3, view = { turn = 0, tilt = 0 } } } }
"""


def centre_of(window, is_wanted):
    """Of the pixels of the 600 by 600 area that are wanted, from its middle, to the right and upward."""
    area = np.array(ImageGrab.grab(xdisplay=window.display)).astype(int)[36:636, 76:676]
    rows, columns = np.nonzero(is_wanted(area))
    return np.array([columns.mean() - 299.5, 299.5 - rows.mean()] if len(rows) else [np.nan, np.nan])


def test_keys_and_the_mouse_turn_a_surface(neap, display):
    def wait_for_view(turn, tilt):
        turn, tilt = np.radians([turn, tilt])
        expected = 0.5 * 596 / 12**0.5 * np.array([np.cos(turn), -np.sin(turn) * np.sin(tilt)])
        window.wait_for(lambda: np.abs(centre_of(window, lambda area: area[..., 2] - area[..., 0] > 30) - expected).max() < 1.5)

    with Window(neap, display, neap.write("ball.lua", BALL)) as window:
        window.press("space", "paused")
        wait_for_view(0, 0)
        window.do("key", "Right", "Right", "Right", "Right", "Up", "Up")
        wait_for_view(60, 30)
        window.do("mousemove", 200, 300, "mousedown", 1, "mousemove", 500, 350, "mouseup", 1)
        wait_for_view(60 - 120, 30 + 20)


def test_the_mouse_drags_a_body_through_smoke(neap, display):
    def ball():
        return centre_of(window, lambda area: (area == 140).all(axis=2))

    with Window(neap, display, "smoke", "n=48", "movable=true") as window:
        window.wait_for(lambda: np.abs(ball()).max() < 4)
        window.do("mousemove", 376, 336, "mousedown", 1, "mousemove", 526, 186)
        window.wait_for(lambda: np.abs(ball() - 150).max() < 4)
        # Into the source of the dye, and so against the floor: it halts a cell or two short of that, and the run goes on.
        window.do("mousemove", 376, 634)
        window.wait_for(lambda: -252 < ball()[1] < -215 and abs(ball()[0]) < 30)
        window.do("mousemove", 176, 336)
        window.wait_for(lambda: np.abs(ball() - (-200, 0)).max() < 4)
        window.do("mouseup", 1)


def test_view_stops_when_told_and_on_a_blow_up(neap, display):
    neap("view", "mound", "--steps", 7, env={"DISPLAY": display}, says="7 steps")
    neap("view", "mound", "lam=0.9", env={"DISPLAY": display}, status=1, says="stability limit")


def test_with_no_display_view_names_run(neap):
    neap("view", "mound", prefix=["env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY"], status=1, says=["no display", "neap run"])
