// Fourier transforms over ranks. Lines go through in pairs, and a line's last bits depend on its partner, so a rank
// always takes whole pairs.
#include "src/ranks/share.h"

#include <string.h>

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

// A transform along the slowest axis needs whole lines, so for it the ranks split the next axis instead.
typedef struct {
  const Layout *layout;
  int64_t row_cells, column_cells; // In one row: all, and those at one index of the next axis.
  double *by_rows, *by_columns;    // This rank's cells in each split.
  double *packed;                  // Its rows, with each rank's columns together.
  Message *messages;
} Transposition;

static Rows columns_of(const Layout *layout, int rank) {
  int cells = layout->cells[layout->dim - 2], unit = layout->dim == 2 ? 8 : 2;
  return rows_share(cells, unit, rank, layout->split.ranks);
}

static void repack(const Transposition *t, bool unpack) {
  double *packed = t->packed;
  for (int rank = 0; rank < t->layout->split.ranks; rank++) {
    Rows columns = columns_of(t->layout, rank);
    int64_t count = rows_count(columns) * t->column_cells;
    for (int row = 0; row < rows_count(layout_rows(t->layout, t->layout->split.rank)); row++, packed += count) {
      double *cells = t->by_rows + row * t->row_cells + columns.first * t->column_cells;
      memcpy(unpack ? cells : packed, unpack ? packed : cells, (size_t)count * sizeof(double));
    }
  }
}

static bool trade(Share *share, const Transposition *t, bool is_back) {
  const Layout *layout = t->layout;
  int own = layout->split.rank;
  int64_t rows = rows_count(layout_rows(layout, own)), width = rows_count(columns_of(layout, own)) * t->column_cells;
  Message *next = t->messages;
  for (int rank = 0; rank < layout->split.ranks; rank++, next += 2) {
    Rows columns = columns_of(layout, rank), theirs = layout_rows(layout, rank);
    next[0] = (Message){rank, !is_back, t->packed + rows * columns.first * t->column_cells,
                        (size_t)(rows * rows_count(columns) * t->column_cells) * sizeof(double)};
    next[1] = (Message){rank, is_back, t->by_columns + theirs.first * width,
                        (size_t)(rows_count(theirs) * width) * sizeof(double)};
    share->exchange.sent.messages += rank != own && next[is_back].size;
    share->exchange.sent.bytes += rank != own ? (int64_t)next[is_back].size : 0;
  }
  return world_trade(t->messages, 2 * layout->split.ranks, share->error);
}

static bool move_own(Slab slab, double *values, bool to_slab, Error *error) {
  for (Box block = {0}; layout_next_block(slab.layout, layout_own(slab.layout), &block); values += box_cells(block))
    if (!(to_slab ? slab_write(slab, block, values, error) : slab_read(slab, block, values, error))) return false;
  return true;
}

static bool across_rows(Share *share, Piece piece, const Transposition *t, Slab lines) {
  Slab from = {share->backend, piece.slabs[0], lines.type, t->layout}, to = from;
  to.memory = piece.slabs[1];
  piece.slabs = (void *[]){lines.memory, lines.memory};
  if (!share_run(share) || !move_own(from, t->by_rows, false, share->error)) return false;
  repack(t, false);
  if (!trade(share, t, false) || !move_own(lines, t->by_columns, true, share->error) ||
      !run_on(share, piece, lines.layout) || !move_own(lines, t->by_columns, false, share->error) ||
      !trade(share, t, true))
    return false;
  repack(t, true);
  return move_own(to, t->by_rows, true, share->error);
}

bool share_transform(Share *share, Piece piece) {
  const Layout *layout = piece.pass.layout;
  if (piece.pass.transform.axis < layout->dim - 1) return within_rows(share, piece);
  int cells[3] = {layout->cells[0], layout->cells[1], layout->cells[2]};
  cells[layout->dim - 2] = rows_count(columns_of(layout, layout->split.rank));
  Layout pencil = layout_make(layout->dim, cells, layout->periodic, (int[3]){1, 1, 1}, (Split){.ranks = 1});
  size_t own = (size_t)box_cells(layout_own(layout)), others = (size_t)box_cells(layout_interior(&pencil));
  Slab lines = {share->backend, NULL, pass_slab_type(&piece.pass, 0), &pencil};
  lines.memory = share_scratch(share, 0, (uint64_t)(pencil.size * gen_types[lines.type].size));
  Transposition t = {.layout = layout,
                     .column_cells = layout->dim == 2 ? 1 : layout->cells[0],
                     .by_rows = malloc((own > others ? own : others) * sizeof(double) + 1),
                     .packed = malloc(own * sizeof(double) + 1),
                     .messages = calloc(2 * (size_t)layout->split.ranks, sizeof(Message))};
  t.row_cells = t.column_cells * layout->cells[layout->dim - 2];
  t.by_columns = t.by_rows; // The two are never needed at once.
  bool ok = lines.memory && ((t.by_rows && t.packed && t.messages) || OUT_OF_MEMORY(share->error)) &&
            across_rows(share, piece, &t, lines);
  free(t.by_rows);
  free(t.packed);
  free(t.messages);
  return ok;
}
