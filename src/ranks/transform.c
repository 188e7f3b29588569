// Fourier transforms over ranks. Lines go through in pairs, and a line's last bits depend on its partner, so a rank
// always takes whole pairs.
#include "src/ranks/share.h"

#include <string.h>

enum { BLOCK_CELLS = 1 << 16 };

static bool run_on(Share *share, Piece piece, const Layout *layout) {
  piece.pass.layout = piece.pass.other = layout;
  piece.pass.range = layout_interior(layout);
  return !box_cells(piece.pass.range) || (share_add(share, piece) && share_run(share));
}

static bool within_rows(Share *share, Piece piece) {
  Layout part = *piece.pass.layout;
  int axis = part.dim - 1;
  Rows own = layout_rows(&part, part.split.rank);
  Rows paired = rows_within((Rows){own.first - own.first % 2, own.end + own.end % 2}, (Rows){0, part.cells[axis]});
  part.origin += paired.first * part.stride[axis];
  part.cells[axis] = rows_count(own) ? rows_count(paired) : 0;
  part.split = (Split){0, 1, part.cells[axis]};
  return run_on(share, piece, &part);
}

static Rows columns_of(const Layout *layout, int rank) {
  int cells = layout->cells[layout->dim - 2], unit = layout->dim == 2 ? 8 : 2;
  return rows_share(cells, unit, rank, layout->split.ranks);
}

// A transform along the slowest axis needs whole lines, so for it the ranks split the next axis instead.
static Layout pencil_of(const Layout *layout, int rank) {
  Layout pencil = *layout;
  int axis = layout->dim - 1, width = rows_count(columns_of(layout, rank));
  pencil.cells[axis - 1] = width;
  // An odd number of cache lines, so that a column does not fall into few sets of the cache.
  pencil.stride[axis] = axis == 1 && width ? ((width + 7) / 8 | 1) * (int64_t)8 : width * layout->stride[1];
  pencil.origin = 0, pencil.size = pencil.stride[axis] * layout->cells[axis];
  pencil.split = (Split){0, 1, layout->cells[axis]};
  return pencil;
}

typedef struct {
  Share *share;
  const Layout *layout;
  Rows own;
  int64_t element; // In bytes.
  int block_rows;
  char *block;  // Some of this rank's rows, as they lie in a slab.
  char *packed; // All of them, as they lie in each other rank's pencil in turn.
  char *lines;  // Its own pencil.
  Message *messages;
} Transposition;

static size_t bytes_of(const Transposition *t, const Layout *layout, int rows) {
  return (size_t)(rows * layout->stride[layout->dim - 1] * t->element);
}

static void repack_block(const Transposition *t, Rows rows, bool unpack) {
  const Layout *layout = t->layout;
  int64_t column = layout->stride[layout->dim - 2] * t->element;
  char *packed = t->packed;
  for (int rank = 0; rank < layout->split.ranks; rank++) {
    Rows columns = columns_of(layout, rank);
    Layout pencil = pencil_of(layout, rank);
    bool is_own = rank == layout->split.rank;
    for (int row = rows.first; row < rows.end; row++) {
      char *cells = t->block + bytes_of(t, layout, row - rows.first) + columns.first * column;
      char *place = is_own ? t->lines + bytes_of(t, &pencil, row) : packed + bytes_of(t, &pencil, row - t->own.first);
      memcpy(unpack ? cells : place, unpack ? place : cells, (size_t)(rows_count(columns) * column));
    }
    if (!is_own) packed += bytes_of(t, &pencil, rows_count(t->own));
  }
}

static bool repack(const Transposition *t, void *slab, bool unpack) {
  Backend *backend = t->share->backend;
  for (int first = t->own.first; first < t->own.end; first += t->block_rows) {
    Rows rows = rows_within((Rows){first, first + t->block_rows}, t->own);
    uint64_t offset = (uint64_t)((t->layout->origin + first * t->layout->stride[t->layout->dim - 1]) * t->element);
    size_t size = bytes_of(t, t->layout, rows_count(rows));
    if (!unpack && !backend->download(backend, slab, offset, t->block, size, t->share->error)) return false;
    repack_block(t, rows, unpack);
    if (unpack && !backend->upload(backend, slab, offset, t->block, size, t->share->error)) return false;
  }
  return true;
}

static bool trade(const Transposition *t, const Layout *own_pencil, bool is_back) {
  const Layout *layout = t->layout;
  char *packed = t->packed;
  Message *next = t->messages;
  for (int rank = 0; rank < layout->split.ranks; rank++) {
    if (rank == layout->split.rank) continue;
    Rows theirs = layout_rows(layout, rank);
    Layout pencil = pencil_of(layout, rank);
    next[0] = (Message){rank, !is_back, packed, bytes_of(t, &pencil, rows_count(t->own))};
    next[1] = (Message){rank, is_back, t->lines + bytes_of(t, own_pencil, theirs.first),
                        bytes_of(t, own_pencil, rows_count(theirs))};
    if (next[is_back].size) traffic_count(&t->share->exchange.sent, next[is_back].size);
    packed += next[0].size, next += 2;
  }
  return world_trade(t->messages, (int)(next - t->messages), t->share->error);
}

static bool across_rows(Transposition *t, Piece piece, const Layout *pencil) {
  Backend *backend = t->share->backend;
  Error *error = t->share->error;
  size_t size = (size_t)(pencil->size * t->element);
  void *from = piece.slabs[0], *to = piece.slabs[1], *lines = share_scratch(t->share, 0, size + 1);
  piece.slabs = (void *[]){lines, lines};
  bool is_staged = size && !backend->is_host_memory;
  if (!is_staged) t->lines = lines;
  return lines && share_run(t->share) && repack(t, from, false) && trade(t, pencil, false) &&
         (!is_staged || backend->upload(backend, lines, 0, t->lines, size, error)) && run_on(t->share, piece, pencil) &&
         (!is_staged || backend->download(backend, lines, 0, t->lines, size, error)) && trade(t, pencil, true) &&
         repack(t, to, true);
}

bool share_transform(Share *share, Piece piece) {
  const Layout *layout = piece.pass.layout;
  if (piece.pass.transform.axis < layout->dim - 1) return within_rows(share, piece);
  Layout pencil = pencil_of(layout, layout->split.rank);
  Transposition t = {.share = share,
                     .layout = layout,
                     .own = layout_rows(layout, layout->split.rank),
                     .element = gen_types[pass_slab_type(&piece.pass, 0)].size,
                     .block_rows = (int)(BLOCK_CELLS / layout->stride[layout->dim - 1] + 1)};
  size_t block = bytes_of(&t, layout, t.block_rows), packed = 0;
  for (int rank = 0; rank < layout->split.ranks; rank++) {
    Layout theirs = pencil_of(layout, rank);
    if (rank != layout->split.rank) packed += bytes_of(&t, &theirs, rows_count(t.own));
  }
  size_t staged = share->backend->is_host_memory ? 0 : (size_t)(pencil.size * t.element);
  if (!exchange_reserve(&share->exchange, block + packed + staged)) return OUT_OF_MEMORY(share->error);
  t.block = share->exchange.buffer, t.packed = t.block + block, t.lines = t.packed + packed;
  t.messages = calloc(2 * (size_t)layout->split.ranks, sizeof *t.messages);
  bool ok = t.messages ? across_rows(&t, piece, &pencil) : OUT_OF_MEMORY(share->error);
  free(t.messages);
  return ok;
}
