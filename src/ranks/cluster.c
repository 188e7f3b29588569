#include "src/ranks/cluster.h"

#include "src/base/interrupt.h"

#include <xxhash.h>

static bool run_special(Cluster *cluster, int number) {
  Share *share = &cluster->share;
  Piece piece = share_piece(share, number);
  const Pass whole = piece.pass;
  const GenKernel *kernel = whole.program->kernel;
  if (kernel->uses_gathers && !windows_open(&cluster->windows, &cluster->copies, share, &piece)) return false;
  if (kernel->reduce != GEN_STORE) return share_reduce(share, piece);
  for (int n = kernel->inputs.count; n < pass_slab_count(&whole); n++)
    copies_of(&cluster->copies, share, &whole, n)->fresh = 0;
  if (whole.transform.basis) return share_transform(share, piece);
  return share_add_rows(share, piece, share_rows(&whole, whole.layout->split.rank));
}

static bool run_passes(Cluster *cluster) {
  const Batch *batch = cluster->share.whole;
  for (int next = 0; next < batch->passes.count;) {
    if (!stage_run(&cluster->stage, &cluster->copies, &cluster->share, next)) return false;
    next += cluster->stage.passes.count;
    if (cluster->stage.ends_in_special && !run_special(cluster, next++)) return false;
  }
  return share_run(&cluster->share);
}

static bool agree(Cluster *cluster, Fault *fault, Error *error) {
  const Batch *batch = cluster->share.whole;
  double digest =
      XXH32(batch->values.items, (size_t)batch->values.count * sizeof(double), (uint32_t)batch->passes.count);
  double least[] = {cluster->share.fault.pass < 0, -interrupt_signal(), digest, -digest};
  world_least(least, 4);
  traffic_count(&cluster->share.exchange.sent, sizeof least);
  cluster->signal = (int)-least[1];
  if (least[0] != 0)
    return least[2] == -least[3] ||
           FAIL(error, "the ranks gave their kernels different parameters; a script must do the same on every rank, so "
                       "it cannot go by os.time or os.clock");
  Fault *all = calloc((size_t)world_size(), sizeof *all);
  if (!all) return OUT_OF_MEMORY(error);
  world_gather(&cluster->share.fault, all, sizeof *all);
  for (int rank = 0; rank < world_size(); rank++) fault_merge(fault, all[rank]);
  free(all);
  return true;
}

bool cluster_run(Cluster *cluster, Backend *backend, Batch *batch, Fault *fault, Error *error) {
  Share *share = &cluster->share;
  share->backend = backend, share->whole = batch, share->error = error, share->fault.pass = -1;
  return run_passes(cluster) && agree(cluster, fault, error);
}

void cluster_forget(Cluster *cluster) { copies_forget(&cluster->copies); }

void cluster_free(Cluster *cluster) {
  share_free(&cluster->share);
  copies_forget(&cluster->copies);
  free(cluster->stage.passes.items);
  windows_free(&cluster->windows);
}

bool cluster_read(Slab slab, Box block, double *values, bool to_all, Error *error) {
  const Layout *layout = slab.layout;
  int own = layout->split.rank;
  for (int rank = 0; rank < layout->split.ranks; rank++) {
    Rows rows = rows_within(layout_with_ghosts(layout, layout_rows(layout, rank)), box_rows(layout, block));
    Box part = box_with_rows(layout, block, rows);
    Message message = {rank == own ? 0 : rank, rank == own, values, (size_t)box_cells(part) * sizeof *values};
    if (!message.size) continue;
    if (rank == own && !slab_read(slab, part, values, error)) return false;
    if (to_all) world_broadcast(values, message.size, rank);
    else if (rank && (rank == own || !own) && !world_trade(&message, 1, error)) return false;
    values += box_cells(part);
  }
  return true;
}
