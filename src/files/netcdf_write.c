#include "src/files/netcdf.h"

#include "src/base/disk.h"
#include "src/ranks/cluster.h"

#include <errno.h>
#include <fcntl.h>
#include <netcdf.h>
#include <string.h>
#include <unistd.h>

enum { HEADER_BYTES = 16384, BYTES_PER_VARIABLE = 2048 }; // More than HDF5 needs beside the values.
enum { NOT_THE_WRITER = INT32_MAX };

typedef struct {
  int file;
  int status; // NetCDF's first error. Nothing is done after it.
  double *block;
} Writer;

#define ATTEMPT(writer, call) ((writer)->status = (writer)->status ? (writer)->status : (call))

static void put_text(Writer *writer, int variable, const char *name, const char *text) {
  ATTEMPT(writer, nc_put_att_text(writer->file, variable, name, strlen(text), text));
}

static int define_axis(Writer *writer, const FileAxis *axis, int direction, int length) {
  int dimension = 0, variable = 0;
  if (writer->status || nc_inq_dimid(writer->file, axis->name, &dimension) == NC_NOERR) return dimension;
  ATTEMPT(writer, nc_def_dim(writer->file, axis->name, (size_t)length, &dimension));
  ATTEMPT(writer, nc_def_var(writer->file, axis->name, NC_DOUBLE, 1, &dimension, &variable));
  put_text(writer, variable, "axis", (char[]){"XYZ"[direction], '\0'});
  for (size_t start = 0, count; start < (size_t)length; start += count) {
    count = (size_t)length - start < LAYOUT_BLOCK ? (size_t)length - start : LAYOUT_BLOCK;
    for (size_t i = 0; i < count; i++) writer->block[i] = axis->first + (double)(start + i) * axis->spacing;
    ATTEMPT(writer, nc_put_vara_double(writer->file, variable, &start, &count, writer->block));
  }
  return dimension;
}

static bool write_variable(Writer *writer, const FileVariable *source, Error *error) {
  const Layout *layout = source->slab.layout;
  int dimensions[3], variable = 0, last = layout->dim - 1;
  for (int axis = last; axis >= 0; axis--)
    dimensions[last - axis] = define_axis(writer, &source->axes[axis], axis, layout->cells[axis]);
  ATTEMPT(writer, nc_def_var(writer->file, source->name,
                             source->slab.type == GEN_F64  ? NC_DOUBLE
                             : source->slab.type == GEN_U8 ? NC_UBYTE
                                                           : NC_FLOAT,
                             layout->dim, dimensions, &variable));
  put_text(writer, variable, "coordinates", "time");

  for (Box block = {0}; layout_next_block(layout, layout_interior(layout), &block);) {
    size_t start[3], count[3];
    for (int axis = 0; axis <= last; axis++) {
      start[last - axis] = (size_t)block.from[axis];
      count[last - axis] = (size_t)(block.to[axis] - block.from[axis]);
    }
    if (!cluster_read(source->slab, block, writer->block, false, error)) return false;
    ATTEMPT(writer, nc_put_vara_double(writer->file, variable, start, count, writer->block));
  }
  return true;
}

// With a checksum, which NetCDF tests when it reads.
static void write_record(Writer *writer, const FileContents *contents) {
  int dimension = 0, variable = 0;
  ATTEMPT(writer, nc_put_att_int(writer->file, NC_GLOBAL, FORMAT_ATTRIBUTE, NC_INT, 1, &contents->format));
  ATTEMPT(writer, nc_def_dim(writer->file, "neap.byte", contents->record_size, &dimension));
  ATTEMPT(writer, nc_def_var(writer->file, RECORD_VARIABLE, NC_UBYTE, 1, &dimension, &variable));
  ATTEMPT(writer, nc_def_var_fletcher32(writer->file, variable, NC_FLETCHER32));
  ATTEMPT(writer, nc_put_var(writer->file, variable, contents->record));
}

static bool write_contents(Writer *writer, const FileContents *contents, Error *error) {
  int time = 0, old_mode;
  ATTEMPT(writer, nc_set_fill(writer->file, NC_NOFILL, &old_mode));
  put_text(writer, NC_GLOBAL, "source", contents->source);
  put_text(writer, NC_GLOBAL, "model", contents->model);
  ATTEMPT(writer, nc_put_att_longlong(writer->file, NC_GLOBAL, "step", NC_INT64, 1, &contents->step));
  ATTEMPT(writer, nc_def_var(writer->file, "time", NC_DOUBLE, 0, NULL, &time));
  ATTEMPT(writer, nc_put_var_double(writer->file, time, &contents->time));
  if (contents->record) write_record(writer, contents);
  for (int i = 0; i < contents->variable_count; i++)
    if (!write_variable(writer, &contents->variables[i], error)) return false;
  return true;
}

// HDF5 cannot recover from a failed write, and does not say why it failed. So try the space out first.
static int try_space(const char *draft, const FileContents *contents) {
  int64_t bytes = HEADER_BYTES + 2 * (int64_t)contents->record_size;
  for (int i = 0; i < contents->variable_count; i++) {
    const Slab *slab = &contents->variables[i].slab;
    bytes += BYTES_PER_VARIABLE + box_cells(layout_interior(slab->layout)) * (slab->type == GEN_F64 ? 8 : 4);
    for (int axis = 0; axis < 3; axis++) bytes += 8 * (int64_t)slab->layout->cells[axis];
  }
  int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return errno;
  int failure = fallocate(file, 0, 0, bytes) == 0 || errno == EOPNOTSUPP ? 0 : errno;
  close(file);
  return failure;
}

static void create(Writer *writer, const char *draft, const FileContents *contents) {
  ATTEMPT(writer, try_space(draft, contents)); // NetCDF's errors include errno's.
  // NetCDF would take some relative paths for addresses on a network.
  char *absolute = writer->status ? NULL : realpath(draft, NULL);
  ATTEMPT(writer, absolute ? nc_create(absolute, NC_NETCDF4 | NC_CLOBBER, &writer->file) : errno);
  free(absolute);
}

static bool is_well(const Writer *writer, const char *path, Error *error) {
  return !writer->status || writer->status == NOT_THE_WRITER ||
         FAIL(error, "cannot write %s: %s%s", path, nc_strerror(writer->status),
              writer->status == NC_EHDFERR ? "; is the disk full?" : "");
}

bool netcdf_write(const char *path, const FileContents *contents, Error *error) {
  Path draft = disk_draft(path);
  Writer writer = {.block = malloc(LAYOUT_BLOCK * sizeof(double))};
  writer.status = !writer.block ? ENOMEM : world_rank() ? NOT_THE_WRITER : NC_NOERR;
  create(&writer, draft.text, contents);
  bool ok = world_agree(is_well(&writer, path, error), error) && write_contents(&writer, contents, error);
  if (ok) {
    ATTEMPT(&writer, nc_sync(writer.file));
    ATTEMPT(&writer, nc_close(writer.file)); // After a failed write, closing can crash.
    ok = world_agree(is_well(&writer, path, error) && (writer.status || disk_publish(draft.text, path, true, error)),
                     error);
  }
  free(writer.block);
  if (!ok) unlink(draft.text);
  return ok;
}
