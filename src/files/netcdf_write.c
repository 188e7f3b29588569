#include "src/files/netcdf.h"

#include "src/ranks/cluster.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <netcdf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { HEADER_BYTES = 16384, BYTES_PER_VARIABLE = 2048 }; // More than HDF5 needs beside the values.
enum { NOT_THE_WRITER = INT32_MAX };

typedef struct {
  int file;
  int status; // NetCDF's first error. Nothing is done after it.
  double *block;
  const char *crs;
} Writer;

#define ATTEMPT(writer, call) ((writer)->status = (writer)->status ? (writer)->status : (call))

static void put_text(Writer *writer, int variable, const char *name, const char *text) {
  ATTEMPT(writer, nc_put_att_text(writer->file, variable, name, strlen(text), text));
}

static int define_axis(Writer *writer, const FileAxis *axis, int direction) {
  int dimension = 0, variable = 0;
  size_t length = (size_t)axis->length;
  if (writer->status || nc_inq_dimid(writer->file, axis->name, &dimension) == NC_NOERR) return dimension;
  ATTEMPT(writer, nc_def_dim(writer->file, axis->name, length, &dimension));
  ATTEMPT(writer, nc_def_var(writer->file, axis->name, NC_DOUBLE, 1, &dimension, &variable));
  // VTK would take the axes "X" and "Y" for longitude and latitude.
  if (axis->counts_members) put_text(writer, variable, "long_name", "number");
  else if (direction == 2) put_text(writer, variable, "axis", "Z");
  else if (axis->units && !strncmp(axis->units, "degrees", 7))
    put_text(writer, variable, "standard_name", direction ? "latitude" : "longitude");
  else put_text(writer, variable, "standard_name", direction ? "projection_y_coordinate" : "projection_x_coordinate");
  if (axis->units) put_text(writer, variable, "units", axis->units);
  for (size_t start = 0, count; start < length; start += count) {
    count = length - start < LAYOUT_BLOCK ? length - start : LAYOUT_BLOCK;
    for (size_t i = 0; i < count; i++) writer->block[i] = axis->first + (double)(start + i) * axis->spacing;
    ATTEMPT(writer, nc_put_vara_double(writer->file, variable, &start, &count, writer->block));
  }
  return dimension;
}

static bool is_one_cell_wide(const FileAxis *x, const FileAxis *y) { return x->length == 1 || y->length == 1; }

// GDAL ignores the coordinates of a grid that is one cell wide, and takes the GeoTransform, with the rows in the file's
// order.
static void define_mapping(Writer *writer, const char *name, const FileAxis *x, const FileAxis *y) {
  char numbers[128];
  snprintf(numbers, sizeof numbers, "%.17g %.17g 0 %.17g 0 %.17g", x->first - x->spacing / 2, x->spacing,
           y->first - y->spacing / 2, y->spacing);
  int mapping = 0;
  if (writer->status || nc_inq_varid(writer->file, name, &mapping) == NC_NOERR) return;
  ATTEMPT(writer, nc_def_var(writer->file, name, NC_INT, 0, NULL, &mapping));
  put_text(writer, mapping, "spatial_ref", writer->crs ? writer->crs : "");
  if (writer->crs) put_text(writer, mapping, "crs_wkt", writer->crs);
  if (is_one_cell_wide(x, y)) put_text(writer, mapping, "GeoTransform", numbers);
  ATTEMPT(writer, nc_put_var_int(writer->file, mapping, &(int){0}));
}

// Names the variables that say where and when a variable is.
static void link_coordinates(Writer *writer, int group, int variable, const FileAxis *axes, bool has_scalar_time) {
  char mapping[64] = "", names[80];
  if (axes[1].name && (writer->crs || is_one_cell_wide(&axes[0], &axes[1]))) {
    snprintf(mapping, sizeof mapping, "grid.%s.%s", axes[1].name, axes[0].name);
    define_mapping(writer, mapping, &axes[0], &axes[1]);
    ATTEMPT(writer, nc_put_att_text(group, variable, "grid_mapping", strlen(mapping), mapping));
  }
  snprintf(names, sizeof names, "%s%s", !has_scalar_time ? "" : *mapping ? "time " : "time", mapping);
  if (*names) ATTEMPT(writer, nc_put_att_text(group, variable, "coordinates", strlen(names), names));
}

// The mean of each cell's two faces. `values` has room for two blocks.
static bool read_means(Slab slab, Box block, int axis, double *values, Error *error) {
  if (!cluster_read(slab, block, values, false, error)) return false;
  // Only the last layer's high faces lie outside the block. Along a periodic axis they may be the first of all.
  Box beyond = block;
  beyond.from[axis] = block.to[axis] % slab.layout->cells[axis];
  beyond.to[axis] = beyond.from[axis] + 1;
  double *last = values + LAYOUT_BLOCK;
  if (!cluster_read(slab, beyond, last, false, error)) return false;
  int64_t stride = 1, layers = block.to[axis] - block.from[axis], count = world_rank() ? 0 : box_cells(block);
  for (int inner = 0; inner < axis; inner++) stride *= block.to[inner] - block.from[inner];
  for (int64_t n = 0; n < count; n++)
    values[n] = values[n] / 2 + (n / stride % layers == layers - 1 ? *last++ : values[n + stride]) / 2;
  return true;
}

// Puts NaN in the mask's cells, and notes what one of them held. `values` has room for two blocks.
static bool hide_masked(Slab mask, Box block, double *values, double *hidden, Error *error) {
  if (!cluster_read(mask, block, values + LAYOUT_BLOCK, false, error)) return false;
  for (int64_t n = 0, count = world_rank() ? 0 : box_cells(block); n < count; n++)
    if (values[LAYOUT_BLOCK + n] > 0) *hidden = values[n], values[n] = (double)NAN;
  return true;
}

static bool write_variable(Writer *writer, const FileVariable *source, bool is_frame, Error *error) {
  const Layout *layout = source->slab.layout;
  int dimensions[3], group = writer->file, variable = 0, last = layout->axes - 1;
  Box cells = {.to = {1, 1, 1}};
  for (int axis = last; axis >= 0; axis--) {
    dimensions[last - axis] = define_axis(writer, &source->axes[axis], axis);
    cells.to[axis] = source->axes[axis].length;
  }
  if (source->mean_along && !writer->status && nc_inq_ncid(writer->file, "centred", &group) != NC_NOERR)
    ATTEMPT(writer, nc_def_grp(writer->file, "centred", &group));
  // VTK's reader in ParaView 5.11 fails on unsigned bytes.
  nc_type type = source->slab.type == GEN_F64 ? NC_DOUBLE : source->slab.type == GEN_U8 ? NC_SHORT : NC_FLOAT;
  ATTEMPT(writer, nc_def_var(group, source->name, type, layout->axes, dimensions, &variable));
  link_coordinates(writer, group, variable, source->axes, !is_frame);
  if (source->units) ATTEMPT(writer, nc_put_att_text(group, variable, "units", strlen(source->units), source->units));
  double hidden = 0;
  if (source->mask.layout) ATTEMPT(writer, nc_put_att_double(group, variable, "_FillValue", type, 1, &(double){NAN}));

  for (Box block = {0}; layout_next_block(layout, cells, &block);) {
    size_t start[3], count[3];
    for (int axis = 0; axis <= last; axis++) {
      start[last - axis] = (size_t)block.from[axis];
      count[last - axis] = (size_t)(block.to[axis] - block.from[axis]);
    }
    if (source->mean_along ? !read_means(source->slab, block, source->mean_along - 1, writer->block, error)
                           : !cluster_read(source->slab, block, writer->block, false, error))
      return false;
    if (source->mask.layout && !hide_masked(source->mask, block, writer->block, &hidden, error)) return false;
    for (int64_t n = 0, end = source->unit != 0 && !world_rank() ? box_cells(block) : 0; n < end; n++)
      writer->block[n] /= source->unit;
    ATTEMPT(writer, nc_put_vara_double(group, variable, start, count, writer->block));
  }
  if (source->mask.layout) ATTEMPT(writer, nc_put_att_double(group, variable, HIDDEN_ATTRIBUTE, NC_DOUBLE, 1, &hidden));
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
  int time = 0, dimension = 0, old_mode;
  ATTEMPT(writer, nc_set_fill(writer->file, NC_NOFILL, &old_mode));
  put_text(writer, NC_GLOBAL, "source", contents->source);
  put_text(writer, NC_GLOBAL, "model", contents->model);
  ATTEMPT(writer, nc_put_att_longlong(writer->file, NC_GLOBAL, "step", NC_INT64, 1, &contents->step));
  if (contents->is_frame) ATTEMPT(writer, nc_def_dim(writer->file, "time", 1, &dimension));
  ATTEMPT(writer, nc_def_var(writer->file, "time", NC_DOUBLE, contents->is_frame, &dimension, &time));
  ATTEMPT(writer, nc_put_var_double(writer->file, time, &contents->time));
  if (contents->record) write_record(writer, contents);
  for (int i = 0; i < contents->variable_count; i++)
    if (!write_variable(writer, &contents->variables[i], contents->is_frame, error)) return false;
  return true;
}

// HDF5 cannot recover from a failed write, and does not say why it failed. So try the space out first.
static int try_space(int draft, const FileContents *contents) {
  int64_t bytes = HEADER_BYTES + 2 * (int64_t)contents->record_size;
  for (int i = 0; i < contents->variable_count; i++) {
    const Slab *slab = &contents->variables[i].slab;
    bytes += BYTES_PER_VARIABLE + box_cells(layout_interior(slab->layout)) * (slab->type == GEN_F64 ? 8 : 4);
    for (int axis = 0; axis < 3; axis++) bytes += 8 * (int64_t)slab->layout->cells[axis];
  }
  return fallocate(draft, 0, 0, bytes) == 0 || errno == EOPNOTSUPP ? 0 : errno;
}

static void create(Writer *writer, const char *draft, const FileContents *contents) {
  if (writer->status) return;
  int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  ATTEMPT(writer, descriptor < 0 ? errno : try_space(descriptor, contents)); // NetCDF's errors include errno's.
  ATTEMPT(writer, nc_create(netcdf_path(descriptor).text, NC_NETCDF4 | NC_CLOBBER, &writer->file));
  if (descriptor >= 0) close(descriptor);
}

static bool is_well(const Writer *writer, const char *path, Error *error) {
  return !writer->status || writer->status == NOT_THE_WRITER ||
         FAIL(error, "cannot write %s: %s%s", path, nc_strerror(writer->status),
              writer->status == NC_EHDFERR ? "; is the disk full?" : "");
}

bool netcdf_write(const char *path, const FileContents *contents, Error *error) {
  Path draft = disk_draft(path);
  Writer writer = {.block = malloc(2 * sizeof(double) * LAYOUT_BLOCK), .crs = contents->crs};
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
