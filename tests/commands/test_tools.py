"""Results as VTK, ParaView, GDAL and xarray read them."""

import dataclasses
import os
import resource
import shutil
import xml.etree.ElementTree

import numpy as np
import pytest
import xarray as xr
from conftest import ROOT
from osgeo import gdal
from support import final, model, on_ranks
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIONetCDF import vtkNetCDFCFReader

ORIGIN, SPACING = (500000.0625, 9000000.125, -3), (0.25, 0.5, 2)
TIMES = [0, 0.1, 0.2]
COUNTER = model(kernel="u = c.u + 1")


@dataclasses.dataclass
class Case:
    """A model whose fields tell each cell from the others, and in which h counts the steps."""

    cells: tuple
    periodic: bool = False
    words: tuple = ()
    ranks: int = 1

    def __str__(self):
        return "-".join(["x".join(map(str, self.cells)), *self.words])

    def run(self, neap):
        def listed(values):
            return "{ " + ", ".join(map(str, values[: len(self.cells)])) + " }"

        size = [n * h for n, h in zip(self.cells, SPACING)]
        number = "(c.index.x + 8 * c.index.y" + (" + 64 * c.index.z)" if len(self.cells) == 3 else ")")
        vector = f"function(c) return {listed([number, f'-{number}', f'2 * {number}'])} end"
        text = model(
            fields="w = neap.faces, h = neap.scalar, solid = neap.mask, v = neap.vector, f = neap.components(2)",
            grid=f"cells = {listed(self.cells)}, size = {listed(size)}, origin = {listed(ORIGIN)}, "
            f"periodic = {str(self.periodic).lower()}",
            start=f"h = function(c) return {number} end, solid = function(c) return (254 - {number}) % 255 end, "
            f"v = {vector}, w = {vector}, f = {{ 3, 4 }}",
            kernel="h = c.h + 1",
            rest="pictures = {}",
        )
        prefix = on_ranks(self.ranks) if self.ranks > 1 else ()
        neap.run(neap.write("m.lua", text), "--every", 1, *self.words, prefix=prefix)
        return neap.folder / "out"

    def numbers(self):
        index = np.indices(self.cells[::-1])[::-1]
        return sum(8**axis * along for axis, along in enumerate(index))

    def centres(self, axis):
        return ORIGIN[axis] + SPACING[axis] * (np.arange(self.cells[axis]) + 0.5)

    def centred_faces(self, axis):
        """The mean of each cell's two faces, on which the index is half a cell from the centre's."""
        low = self.numbers() - 8**axis / 2
        high = np.roll(low, -1, -1 - axis) if self.periodic else low + 8**axis
        return (1, -1, 2)[axis] * (low + high) / 2


CASES = [
    Case((5, 3)),
    Case((4, 3, 2), periodic=True, words=("--precision", "f16")),
    Case((3, 2, 3), ranks=2),
    Case((4, 5), periodic=True, words=("--backend", "vulkan"), ranks=2),
    Case((1, 4)),
    Case((4, 1), periodic=True),
    Case((3, 2, 1)),
]


def paraview(index):
    """Each time of an index, with its mesh and its arrays, by the reader that ParaView picks."""
    simple = pytest.importorskip("paraview.simple", reason="python3-vtk9 is installed in the place of ParaView")
    source = simple.OpenDataFile(str(index))
    reader, found = source.GetClientSideObject(), []
    for time in reader.GetOutputInformation(0).Get(reader.GetExecutive().TIME_STEPS()):
        reader.UpdateTimeStep(time)
        mesh = reader.GetOutputDataObject(0)
        arrays = [mesh.GetCellData().GetArray(n) for n in range(mesh.GetCellData().GetNumberOfArrays())]
        found.append((time, mesh.GetBounds(), {array.GetName(): vtk_to_numpy(array).copy() for array in arrays}))
    simple.Delete(source)
    return found


def check_xarray(case, folder):
    last = xr.load_dataset(folder / "final.nc")
    assert float(last.time) == 0.2 and np.array_equal(last.h, case.numbers() + 2)
    assert all(field.ndim == len(case.cells) for field in last.data_vars.values())
    assert np.array_equal(xr.load_dataset(folder / "frames/000001.nc").h, case.numbers() + 1)
    with xr.open_mfdataset(sorted((folder / "frames").iterdir(), reverse=True)) as frames:
        assert list(frames.time.values) == TIMES and frames.h.dims == ("time", *last.h.dims)
        assert np.array_equal(frames.h, [case.numbers() + step for step in range(3)])
        for axis, name in enumerate("xyz"[: len(case.cells)]):
            assert np.array_equal(frames[name], case.centres(axis))


def check_vtk(case, path):
    reader = vtkNetCDFCFReader()
    reader.SetFileName(str(path))
    if 1 in case.cells:
        reader.SetOutputTypeToRectilinear()  # For an image, older versions divide by one less than the cells.
    reader.Update()
    mesh = reader.GetOutput()
    ends = [end for axis in range(len(case.cells)) for end in case.centres(axis)[[0, -1]]]
    assert list(mesh.GetBounds()[: len(ends)]) == ends
    for name, expected in {"h": case.numbers() + 2, "solid": (254 - case.numbers()) % 255}.items():
        assert np.array_equal(vtk_to_numpy(mesh.GetPointData().GetArray(name)), expected.ravel())


def check_gdal(case, path):
    for name, extra in (("h", 2), ("w_x", 0)):
        raster = gdal.Open(f'NETCDF:"{path}":{name}')
        left, width, _, top, _, height = raster.GetGeoTransform()
        rows, columns = np.indices((raster.RasterYSize, raster.RasterXSize)) + 0.5
        i = (left + width * columns - ORIGIN[0]) / SPACING[0] - 0.5
        j = (top + height * rows - ORIGIN[1]) / SPACING[1] - 0.5
        assert (width, abs(height)) == SPACING[:2]
        assert np.array_equal(raster.GetRasterBand(1).ReadAsArray(), i + 8 * j + extra)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_each_tool_finds_each_cell_in_its_place(neap, case):
    folder = case.run(neap)
    check_xarray(case, folder)
    for name in ("final.nc", "frames/000002.nc"):
        check_vtk(case, folder / name)
        check_gdal(case, folder / name)

    moved = folder.rename(neap.folder / "a: b & <é>")
    frames, dim, numbers = paraview(moved / "frames.xdmf2"), len(case.cells), case.numbers().ravel()
    assert [time for time, _, _ in frames] == TIMES
    for step, (time, bounds, arrays) in [*enumerate(frames), (2, *paraview(moved / "final.xdmf2"))]:
        assert time == TIMES[step]
        assert list(bounds[: 2 * dim]) == [ORIGIN[a] + n * SPACING[a] for a in range(dim) for n in (0, case.cells[a])]
        assert np.array_equal(arrays["h"], numbers + step) and np.array_equal(arrays["solid"], (254 - numbers) % 255)
        assert np.array_equal(arrays["v"], np.outer(numbers, [1, -1, 2 * (dim == 3)]))
        assert (arrays["f_2"] == 4).all()
        for axis in range(3):
            assert (arrays["w"][:, axis] == (case.centred_faces(axis).ravel() if axis < dim else 0)).all()


@pytest.mark.parametrize("periodic", [False, True])
def test_faces_are_centred_across_the_blocks_of_a_large_file(neap, periodic):
    case = Case((70, 64, 66), periodic)
    with xr.open_dataset(case.run(neap) / "final.nc", group="centred") as centred:
        for axis, name in enumerate("xyz"):
            assert np.array_equal(centred["w_" + name], case.centred_faces(axis))


@pytest.mark.parametrize("name", ["final.nc", "frames/000001.nc"])
def test_a_lone_field_opens_with_no_choice_to_make(neap, name):
    """It sorts after `time`, which VTK and GDAL must not take for the data."""
    neap.run(neap.write("m.lua", COUNTER), "--every", 2)
    reader = vtkNetCDFCFReader()
    reader.SetFileName(str(neap.folder / "out" / name))
    reader.Update()
    assert reader.GetOutput().GetBounds() == (0.5, 3.5, 0.5, 3.5, 0, 0)
    assert list(vtk_to_numpy(reader.GetOutput().GetPointData().GetArray("u"))) == [2] * 16
    assert gdal.Open(str(neap.folder / "out" / name)).GetGeoTransform() == (0, 1, 0, 4, 0, -1)


def test_a_frame_starts_a_run(neap):
    case = Case((1, 4))
    case.run(neap)
    again = neap("run", "m.lua", "--init", "out/frames/000001.nc", "--steps", 0, "--out", "again")
    assert again.err == "" and np.array_equal(final(neap, "again").h, case.numbers() + 1)


def indexed(folder):
    """The time and the file of each entry in the frames' index."""
    grids = xml.etree.ElementTree.parse(folder / "frames.xdmf2").findall("Domain/Grid/Grid")
    return [(float(g.find("Time").get("Value")), g.find("Attribute/DataItem").text.split(":")[0]) for g in grids]


def on_disk(folder):
    return [(xr.load_dataset(p).time.item(), f"frames/{p.name}") for p in sorted(folder.glob("frames/*.nc"))]


def test_the_index_follows_a_resume(neap):
    out, words = neap.folder / "out", (neap.write("m.lua", COUNTER), "--every", 1, "--resume")
    neap.run(*words, "--steps", 3)
    early = (out / "checkpoint.nc").read_bytes()
    neap.run(*words, "--steps", 8)
    assert len(indexed(out)) == 9 and indexed(out) == on_disk(out)

    # As if killed within a write, long after the checkpoint; and a frame has since been removed to save space.
    (out / "checkpoint.nc").write_bytes(early)
    os.truncate(out / "frames.xdmf2", 700)
    (out / "frames/000001.nc").unlink()
    assert "frames.xdmf2" in neap.run(*words, "--steps", 5)["files"]
    assert len(indexed(out)) == 5 and indexed(out) == on_disk(out)
    assert [arrays["u"][0] for _, _, arrays in paraview(out / "frames.xdmf2")] == [0, 2, 3, 4, 5]


def test_the_index_follows_a_failure_and_force(neap):
    out = neap.folder / "out"
    failing = neap.write("bad.lua", model(start="u = 2", kernel="u = c.u ^ 8"))
    neap("run", failing, "--steps", 9, "--every", 1, "--out", "out", status=1)
    earlier = indexed(out)
    assert len(earlier) == 4 and earlier == on_disk(out)

    neap("run", failing, "--steps", 9, "--every", 2, "--out", "out", "--force", status=1)
    assert indexed(out) == earlier and indexed(out / ".neap-unfinished") == on_disk(out / ".neap-unfinished")

    neap.run(neap.write("m.lua", COUNTER), "--every", 2, "--force")
    assert indexed(out) == [(0, "frames/000000.nc"), (0.2, "frames/000001.nc")] == on_disk(out)

    (out / "run.json").unlink()  # A killed run has none.
    neap.run("m.lua", "--force")
    assert not (out / "frames.xdmf2").exists()


def test_an_index_that_cannot_grow_stays_whole(neap):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    words = (neap.write("m.lua", COUNTER), "--every", 1, "--steps", 200)
    neap.run(*words[:1], out="compiled")
    neap("run", *words, "--out", "out", status=1, says="cannot write out/frames.xdmf2", preexec_fn=limit)
    assert indexed(neap.folder / "out") == on_disk(neap.folder / "out")[:-1]


def test_the_index_is_added_to_and_never_written_again(neap):
    probe = """series_every = 1, series = function(s)
      if s.t > 0.15 and s.t < 0.25 then os.execute "ln out/frames.xdmf2 early" end
      return { t = s.t }
    end"""
    neap.run(neap.write("m.lua", model(rest=probe)), "--every", 1, "--steps", 6)
    assert (neap.folder / "early").samefile(neap.folder / "out/frames.xdmf2")


def test_the_sample_of_format_2(neap):
    """Never write it again: it stands for the files that users have."""
    shutil.copytree(ROOT / "tests/samples/format-2", neap.folder, dirs_exist_ok=True)
    assert indexed(neap.folder / "run") == on_disk(neap.folder / "run")
    for name in ("final.nc", "frames/000001.nc"):
        neap.run("shear.lua", "--init", f"run/{name}", "--steps", 0, "--force")
        assert np.array_equal(final(neap).dye, xr.load_dataset(neap.folder / "run" / name).dye)
