#include "src/fields/slab.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTION static inline
#include "gen/prelude/float_bits.h"
#include "gen/prelude/half.h"

void slab_span(Slab slab, Box block, uint64_t *offset, size_t *bytes) {
  int64_t first = layout_index(slab.layout, block.from[0], block.from[1], block.from[2]);
  int64_t end = layout_index(slab.layout, block.to[0], block.to[1] - 1, block.to[2] - 1);
  *offset = (uint64_t)((first + layout_distance(slab.layout, slab.displacement)) * gen_types[slab.type].size);
  *bytes = (size_t)((end - first) * gen_types[slab.type].size);
}

static void decode_row(GenType type, const void *stored, double *values, int count) {
  if (type == GEN_F64) memcpy(values, stored, (size_t)count * sizeof *values);
  for (int i = 0; type == GEN_F32 && i < count; i++) values[i] = ((const float *)stored)[i];
  for (int i = 0; type == GEN_F16 && i < count; i++) values[i] = from_half(((const uint16_t *)stored)[i]);
  for (int i = 0; type == GEN_U8 && i < count; i++) values[i] = ((const uint8_t *)stored)[i];
}

static void encode_row(GenType type, const double *values, void *stored, int count) {
  if (type == GEN_F64) memcpy(stored, values, (size_t)count * sizeof *values);
  for (int i = 0; type == GEN_F32 && i < count; i++) ((float *)stored)[i] = (float)values[i];
  for (int i = 0; type == GEN_F16 && i < count; i++) ((uint16_t *)stored)[i] = (uint16_t)to_half((float)values[i]);
  for (int i = 0; type == GEN_U8 && i < count; i++) ((uint8_t *)stored)[i] = (uint8_t)values[i];
}

bool slab_can_hold(GenType type, double value) {
  if (type == GEN_U8) return value >= 0 && value < 255 && value == floor(value);
  return isfinite(type == GEN_F64 ? value : type == GEN_F32 ? (float)value : from_half(to_half((float)value)));
}

// Converts between a block's span of bytes and its values: into `read`, or else out of `written`.
static void convert(Slab slab, Box block, char *span, double *read, const double *written) {
  int width = block.to[0] - block.from[0];
  int64_t done = 0;
  for (int k = 0; k < block.to[2] - block.from[2]; k++)
    for (int j = 0; j < block.to[1] - block.from[1]; j++, done += width) {
      char *row = span + (j * slab.layout->stride[1] + k * slab.layout->stride[2]) * gen_types[slab.type].size;
      if (read) decode_row(slab.type, row, read + done, width);
      else if (written) encode_row(slab.type, written + done, row, width);
    }
}

bool slab_read(Slab slab, Box block, double *values, Error *error) {
  uint64_t offset;
  size_t bytes;
  slab_span(slab, block, &offset, &bytes);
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
