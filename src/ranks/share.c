#include "src/ranks/share.h"

Piece share_piece(const Share *share, int number) {
  const Pass *pass = &share->whole->passes.items[number];
  return (Piece){.number = number, .pass = *pass, .slabs = share->whole->slabs.items + pass->first_slab};
}

Rows share_rows(const Pass *pass, int rank) {
  const Layout *layout = pass->layout;
  return rows_within(layout_with_ghosts(layout, layout_rows(layout, rank)), box_rows(layout, pass->range));
}

bool share_add(Share *share, Piece piece) {
  const Batch *whole = share->whole;
  Batch *batch = &share->pieces;
  if (!batch->passes.count) batch->slabs.count = batch->params.count = batch->values.count = share->numbers.count = 0;
  const GenKernel *kernel = piece.pass.program->kernel;
  int own_params = whole->passes.items[piece.number].program->kernel->params.count;
  Pass pass = piece.pass;
  pass.first_slab = batch->slabs.count;
  pass.first_param = batch->params.count;
  bool ok = LIST_ADD(share->numbers, piece.number);
  for (int n = 0; ok && n < pass_slab_count(&pass); n++) ok = LIST_ADD(batch->slabs, piece.slabs[n]);
  for (int n = 0; ok && n < kernel->params.count; n++) {
    double value = n < own_params ? whole->values.items[whole->params.items[piece.pass.first_param + n]]
                                  : piece.more_params[n - own_params];
    ok = LIST_ADD(batch->params, batch->values.count) && LIST_ADD(batch->values, value);
  }
  return (ok && batch_end_pass(batch, pass)) || OUT_OF_MEMORY(share->error);
}

bool share_add_rows(Share *share, Piece piece, Rows rows) {
  const Layout *layout = piece.pass.layout;
  Rows range = box_rows(layout, piece.pass.range);
  // A back end reports only its first piece with a fault, so copies from across a periodic edge go last.
  for (int are_copies = 0; are_copies < 2; are_copies++)
    for (Rows found = {0}; layout_next_turn(layout, rows, range, &piece.pass.turn, &found);) {
      piece.pass.range = box_with_rows(layout, piece.pass.range, found);
      if ((piece.pass.turn != 0) == are_copies && !share_add(share, piece)) return false;
    }
  return true;
}

bool share_run(Share *share) {
  Fault fault = {.pass = -1};
  bool ok = !share->pieces.passes.count || share->backend->run(share->backend, &share->pieces, &fault, share->error);
  share->pieces.passes.count = 0;
  if (fault.pass < 0) return ok;
  fault.pass = share->numbers.items[fault.pass];
  fault_merge(&share->fault, fault);
  return ok;
}

const double *share_results(const Share *share, int piece) {
  return share->pieces.values.items + share->pieces.passes.items[piece].first_result;
}

bool share_deliver(Share *share) {
  return !share->exchange.deliveries.count || (share_run(share) && exchange_begin(&share->exchange, share->error) &&
                                               exchange_end(&share->exchange, share->error));
}

void *share_scratch(Share *share, int n, uint64_t bytes) {
  while (share->scratch.count <= n)
    if (!LIST_ADD(share->scratch, (Scratch){0})) return (void)OUT_OF_MEMORY(share->error), NULL;
  Scratch *scratch = &share->scratch.items[n];
  if (scratch->slab && scratch->bytes >= bytes) return scratch->slab;
  if (!share_run(share)) return NULL;
  if (scratch->slab) share->backend->release(share->backend, scratch->slab);
  *scratch = (Scratch){share->backend->allocate(share->backend, bytes, share->error), bytes};
  return scratch->slab;
}

void share_free(Share *share) {
  for (int n = 0; n < share->scratch.count; n++)
    if (share->scratch.items[n].slab) share->backend->release(share->backend, share->scratch.items[n].slab);
  free(share->scratch.items);
  batch_free(&share->pieces);
  free(share->numbers.items);
  exchange_free(&share->exchange);
}
