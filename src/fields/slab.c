#include "src/fields/slab.h"

#include <stdlib.h>
#include <string.h>

void slab_span(Slab slab, Box block, uint64_t *offset, size_t *bytes) {
  int64_t first = layout_index(slab.layout, block.from[0], block.from[1], block.from[2]);
  int64_t end = layout_index(slab.layout, block.to[0], block.to[1] - 1, block.to[2] - 1);
  *offset = (uint64_t)((first + layout_distance(slab.layout, slab.displacement)) * gen_types[slab.type].size);
  *bytes = (size_t)((end - first) * gen_types[slab.type].size);
}

// Converts between a block's span of bytes and its values: into `read`, or else out of `written`.
static void convert(Slab slab, Box block, void *span, double *read, const double *written) {
  int width = block.to[0] - block.from[0];
  int64_t done = 0;
  for (int k = 0; k < block.to[2] - block.from[2]; k++)
    for (int j = 0; j < block.to[1] - block.from[1]; j++, done += width) {
      int64_t row = j * slab.layout->stride[1] + k * slab.layout->stride[2];
      if (read) elements_load(slab.type, span, row, 1, width, read + done);
      else if (written) elements_store(slab.type, span, row, 1, width, written + done);
    }
}

bool slab_read(Slab slab, Box block, double *values, Error *error) {
  uint64_t offset;
  size_t bytes;
  slab_span(slab, block, &offset, &bytes);
  if (slab.backend->is_host_memory) return convert(slab, block, (char *)slab.memory + offset, values, NULL), true;
  char *span = malloc(bytes);
  if (!span) return OUT_OF_MEMORY(error);
  bool ok = slab.backend->download(slab.backend, slab.memory, offset, span, bytes, error);
  if (ok) convert(slab, block, span, values, NULL);
  free(span);
  return ok;
}

// In every type, all ones is a value that no field may hold.
static char *new_nans(size_t bytes) {
  char *span = malloc(bytes);
  return span ? memset(span, 0xff, bytes) : NULL;
}

bool slab_write(Slab slab, Box block, const double *values, Error *error) {
  Rows rows = box_rows(slab.layout, block), own = rows_within(rows, box_rows(slab.layout, layout_own(slab.layout)));
  if (!rows_count(own)) return true;
  values += box_cells(box_with_rows(slab.layout, block, (Rows){rows.first, own.first}));
  block = box_with_rows(slab.layout, block, own);
  uint64_t offset;
  size_t bytes;
  slab_span(slab, block, &offset, &bytes);
  char *span = new_nans(bytes);
  if (!span) return OUT_OF_MEMORY(error);
  convert(slab, block, span, NULL, values);
  bool ok = slab.backend->upload(slab.backend, slab.memory, offset, span, bytes, error);
  free(span);
  return ok;
}

bool slab_copy(Slab from, Slab to, Error *error) {
  double *values = calloc(LAYOUT_BLOCK, sizeof *values);
  bool ok = values || OUT_OF_MEMORY(error);
  for (Box block = {0}; ok && layout_next_block(to.layout, layout_own(to.layout), &block);)
    ok = slab_read(from, block, values, error) && slab_write(to, block, values, error);
  free(values);
  return ok;
}

bool slab_fill_with_nan(Slab slab, Error *error) {
  size_t bytes = (size_t)(slab.layout->size * gen_types[slab.type].size);
  char *nans = new_nans(bytes);
  bool ok = nans ? slab.backend->upload(slab.backend, slab.memory, 0, nans, bytes, error) : OUT_OF_MEMORY(error);
  free(nans);
  return ok;
}
