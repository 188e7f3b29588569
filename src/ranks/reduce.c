// Reductions over ranks, in the order that one rank would use.
#include "src/ranks/share.h"

#include <math.h>
#include <string.h>

// Each rank reduces within its rows, and then all get every row's results: by output and kept line, then by row.
static bool by_rows(Share *share, Piece piece, int loop, double *results) {
  const Pass whole = piece.pass;
  const GenKernel *kernel = whole.program->kernel;
  const Layout *layout = whole.layout;
  Rows range = box_rows(layout, whole.range), own = share_rows(&whole, layout->split.rank);
  bool keeps_rows = loop >= whole.reduced_axes;
  int64_t inner = 1, outer = kernel->outputs.count, rows = rows_count(range);
  for (int n = whole.reduced_axes; n < 3; n++) *(n < loop ? &inner : &outer) *= n == loop ? 1 : pass_extent(&whole, n);
  int64_t most = layout_most_rows(layout) < rows ? layout_most_rows(layout) : rows, each = outer * most * inner;

  if (!keeps_rows) piece.pass.reduced_axes = loop;
  int last = share->pieces.passes.count;
  if (!share_add_rows(share, piece, own) || !share_run(share)) return false;
  double *sent = calloc((size_t)(each * (1 + layout->split.ranks) + rows + 1), sizeof *sent);
  if (!sent) return OUT_OF_MEMORY(share->error);
  double *all = sent + each, *line = all + each * layout->split.ranks;
  if (rows_count(own))
    memcpy(sent, share_results(share, last), (size_t)(outer * rows_count(own) * inner) * sizeof *sent);
  world_gather(sent, all, (size_t)each * sizeof *sent);
  traffic_count(&share->exchange.sent, (size_t)each * sizeof *sent);
  for (int64_t n = 0; n < outer; n++) {
    double *into = keeps_rows ? results + n * rows * inner : line;
    for (int rank = 0; rank < layout->split.ranks; rank++) {
      int64_t count = rows_count(share_rows(&whole, rank)) * inner;
      into = mempcpy(into, all + rank * each + n * count, (size_t)count * sizeof *into);
    }
    if (!keeps_rows) results[n] = gen_combine_tree(kernel->reduce, line, rows);
  }
  free(sent);
  return true;
}

// Along the slowest axis alone, the lanes run through every rank in turn.
static bool by_relay(Share *share, Piece piece, double *results) {
  const Layout *layout = piece.pass.layout;
  GenReduce reduce = piece.pass.program->kernel->reduce;
  int rank = layout->split.rank, last = layout->split.ranks - 1, first_piece = share->pieces.passes.count;
  Rows range = box_rows(layout, piece.pass.range), own = share_rows(&piece.pass, rank);
  int64_t lines = piece.pass.program->kernel->outputs.count * pass_groups(&piece.pass);
  int64_t width = (int64_t)GEN_LANES * pass_segments(&piece.pass);
  for (int row = own.first; row < own.end; row++)
    if (!share_add_rows(share, piece, (Rows){row, row + 1})) return false;
  if (!share_run(share)) return false;

  size_t bytes = (size_t)(lines * width) * sizeof(double);
  double *lanes = calloc(1, bytes);
  if (!lanes) return OUT_OF_MEMORY(share->error);
  for (int64_t n = 0; reduce != GEN_SUM && n < lines * width; n++)
    lanes[n] = reduce == GEN_LEAST ? INFINITY : -INFINITY;
  bool ok = !rank || world_trade(&(Message){rank - 1, false, lanes, bytes}, 1, share->error);
  for (int row = own.first; ok && row < own.end; row++) {
    const double *values = share_results(share, first_piece + row - own.first);
    int position = row - range.first, lane = position / GEN_SEGMENT * GEN_LANES + position % GEN_LANES;
    for (int64_t n = 0; n < lines; n++)
      lanes[n * width + lane] = gen_combine_tree(reduce, (double[]){lanes[n * width + lane], values[n]}, 2);
  }
  ok = ok && (rank == last || world_trade(&(Message){rank + 1, true, lanes, bytes}, 1, share->error));
  traffic_count(&share->exchange.sent, bytes);
  for (int64_t n = 0; n < lines; n++) results[n] = gen_combine_tree(reduce, lanes + n * width, width);
  if (ok) world_broadcast(results, (size_t)lines * sizeof *results, last);
  free(lanes);
  return ok;
}

bool share_reduce(Share *share, Piece piece) {
  double *results = share->whole->values.items + piece.pass.first_result;
  int loop = pass_row_loop(&piece.pass);
  return loop ? by_rows(share, piece, loop, results) : by_relay(share, piece, results);
}
