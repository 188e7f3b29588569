#include "src/ranks/cluster.h"

#include "src/base/interrupt.h"
#include "src/ranks/stage.h"
#include "src/ranks/windows.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

typedef struct {
  Backend backend;
  Share share;
  Copies copies;
  Stage stage;
  Windows windows;
  int signal; // One that some rank had received by the end of the last batch, or 0.
} Cluster;

static Backend *inner_of(const Backend *backend) { return ((const Cluster *)backend)->share.backend; }

// A pass over a list's own line, not over its cells, is run whole by every rank.
static bool run_everywhere(Share *share, Piece piece) {
  int last = share->pieces.passes.count;
  if (!box_cells(piece.pass.range)) return true;
  if (!share_add(share, piece) || !share_run(share)) return false;
  if (pass_results(&piece.pass))
    memcpy(share->whole->values.items + piece.pass.first_result, share_results(share, last),
           (size_t)pass_results(&piece.pass) * sizeof(double));
  return true;
}

static bool run_special(Cluster *cluster, int number) {
  Share *share = &cluster->share;
  Piece piece = share_piece(share, number);
  const Pass whole = piece.pass;
  const GenKernel *kernel = whole.program->kernel;
  if (!copies_refresh_lines(&cluster->copies, share, &whole)) return false;
  if (kernel->uses_gathers && !windows_open(&cluster->windows, &cluster->copies, share, &piece)) return false;
  if (whole.layout->listing) return run_everywhere(share, piece);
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

static bool run(Backend *backend, Batch *batch, Fault *fault, Error *error) {
  Cluster *cluster = (Cluster *)backend;
  cluster->share.whole = batch, cluster->share.error = error, cluster->share.fault.pass = -1;
  return run_passes(cluster) && agree(cluster, fault, error);
}

// The first rank fills the cache for the others.
static bool prepare(Backend *backend, const Batch *batch, Error *error) {
  Cluster *cluster = (Cluster *)backend;
  Backend *inner = inner_of(backend);
  Batch forms = {0};
  bool ok = true;
  for (int p = 0; ok && p < batch->passes.count; p++)
    ok = windows_add_forms(&cluster->windows, batch->passes.items[p], &forms) || OUT_OF_MEMORY(error);
  ok = world_agree(ok && (world_rank() > 0 || inner->prepare(inner, &forms, error)), error) &&
       (world_rank() == 0 || inner->prepare(inner, &forms, error));
  traffic_count(&cluster->share.exchange.sent, sizeof(double));
  batch_free(&forms);
  return ok;
}

// Deep copies of the neighbours' rows mean few messages and deep tiles, but more memory and repeated work.
static int narrow(Backend *backend, Layout *layout, int reach) {
  (void)backend;
  int own = layout->split.rows / world_size();
  int deep = layout->dim == 3 ? clamp(own / 16, 2, 12) : clamp(own / 16, 5, 50);
  int depth = greater(deep, greater(reach, layout->halo[layout->dim - 1]));
  *layout = layout_part(layout, world_rank(), world_size(), depth);
  return depth;
}

static void forget_copies(Backend *backend, void *slab) { copies_forget(&((Cluster *)backend)->copies, slab); }

static void *allocate(Backend *backend, uint64_t bytes, Error *error) {
  return inner_of(backend)->allocate(inner_of(backend), bytes, error);
}

static void release(Backend *backend, void *slab) {
  forget_copies(backend, slab);
  inner_of(backend)->release(inner_of(backend), slab);
}

static bool upload(Backend *backend, void *slab, uint64_t offset, const void *source, size_t bytes, Error *error) {
  return inner_of(backend)->upload(inner_of(backend), slab, offset, source, bytes, error);
}

static bool download(Backend *backend, void *slab, uint64_t offset, void *target, size_t bytes, Error *error) {
  return inner_of(backend)->download(inner_of(backend), slab, offset, target, bytes, error);
}

static void close_cluster(Backend *backend) {
  Cluster *cluster = (Cluster *)backend;
  share_free(&cluster->share);
  inner_of(backend)->close(inner_of(backend));
  copies_free(&cluster->copies);
  free(cluster->stage.passes.items);
  windows_free(&cluster->windows);
  free(cluster);
}

Backend *cluster_open(Backend *inner, Error *error) {
  Cluster *cluster = calloc(1, sizeof *cluster);
  if (!cluster) {
    inner->close(inner);
    return (void)OUT_OF_MEMORY(error), NULL;
  }
  // So that every rank refuses the same grids.
  double least[] = {(double)inner->memory, fmin((double)inner->largest_slab, 0x1p62), inner->has_f64};
  world_least(least, 3);
  inner->has_f64 = least[2] != 0;
  cluster->share.backend = inner;
  cluster->backend = (Backend){
      .threads = inner->threads,
      .has_f64 = inner->has_f64,
      .is_host_memory = inner->is_host_memory,
      .memory = (uint64_t)least[0],
      .largest_slab = (uint64_t)least[1],
      .prepare = prepare,
      .allocate = allocate,
      .release = release,
      .upload = upload,
      .download = download,
      .run = run,
      .close = close_cluster,
      .narrow = narrow,
      .expect_uploads = forget_copies,
  };
  memcpy(cluster->backend.device, inner->device, sizeof inner->device);
  return &cluster->backend;
}

const Backend *cluster_inner(const Backend *backend) { return backend->run == run ? inner_of(backend) : backend; }

Traffic cluster_traffic(const Backend *backend) {
  return backend->run == run ? ((const Cluster *)backend)->share.exchange.sent : (Traffic){0};
}

int cluster_signal(const Backend *backend) {
  return backend->run == run ? ((const Cluster *)backend)->signal : interrupt_signal();
}

bool cluster_read(Slab slab, Box block, double *values, bool to_all, Error *error) {
  for (int rank = 0, own = world_rank(); rank < world_size(); rank++) {
    Box part = layout_owned(slab.layout, block, rank);
    Message message = {rank == own ? 0 : rank, rank == own, values, (size_t)box_cells(part) * sizeof *values};
    if (!message.size) continue;
    if (rank == own && !slab_read(slab, part, values, error)) return false;
    if (to_all) world_broadcast(values, message.size, rank);
    else if (rank && (rank == own || !own) && !world_trade(&message, 1, error)) return false;
    values += box_cells(part);
  }
  return true;
}
