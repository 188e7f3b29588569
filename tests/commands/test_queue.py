"""What a step of a shipped model asks of a Vulkan device. The limits are those of `neap bench queue`."""

import pytest


@pytest.mark.parametrize(
    ("line", "barriers", "waits"),
    [
        ("cavity n=16 --steps 20", 25, 1.5),
        ("cylinder n=10 --steps 40", 130, 2.5),
        ("flood sides=open n=10 --steps 100", 8, 1.5),
    ],
)
def test_barriers_and_waits(neap, line, barriers, waits):
    record = neap.run(*line.split(), "--backend", "vulkan")
    steps = record["steps"]
    assert steps <= record["waits"] <= waits * steps
    assert steps <= record["barriers"] <= barriers * steps
