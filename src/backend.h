// What the scheduler asks of a back end: hold slabs, compile kernels, and run a batch of passes in order.
#ifndef NEAP_BACKEND_H
#define NEAP_BACKEND_H

#include "gen/kernel.h"
#include "src/base/error.h"
#include "src/fields/split.h"
#include "src/fourier/stages.h"

#include <stdlib.h>

// A finished kernel and one back end's code for it.
typedef struct Program {
  GenKernel *kernel;
  void *code;                                       // NULL until compiled. The back end owns it.
  struct Program *switched[1 << GEN_MOST_SWITCHES]; // For each setting of its switches that has been met.
} Program;

// One kernel over one range of cells.
typedef struct {
  Program *program;
  const Layout *layout, *other; // Foreign inputs have the second.
  const Layout *listed;         // Of the slabs that have a value for each entry, if the kernel is listed.
  Transform transform;          // With a basis, this replaces the program, which then only copies its one input.
  Box range;
  int shift[3];     // Added to the position of every read: a boundary reads its mirror cell.
  int first_slab;   // Into the batch's slabs: the inputs, then the outputs unless this is a reduction.
  int first_param;  // Into the batch's params.
  int first_result; // Into the batch's values. A reduction gives each output's groups in turn.
  int reduced_axes; // Of a reduction: how many of its kernel's loops are reduced.
  uint64_t draw;
  const Displacement *displacements; // One for each of its slabs, or NULL if none is displaced.
  // For a rank's piece of a pass.
  int turn;          // Its rows are stored this much lower, as copies across a periodic edge.
  int64_t window[2]; // Unless 0, the element of a gathered input at which its rows begin: for each of the two grids.
  // For messages.
  const char *label;
  char *const *output_names; // Then each limit's name and remedy.
  int64_t step;
} Pass;

typedef struct {
  LIST(Pass) passes;
  LIST(void *) slabs;  // NULL for an input that is not used.
  LIST(int) params;    // Indices into values.
  LIST(double) values; // Each is written once: before the batch, or by a reduction in it.
} Batch;

// The first limit that was passed or, in a pass that kept its limits, the first value that was not finite.
typedef struct {
  int pass; // -1 when there was none.
  int cell[3], output;
  int limit;    // Of the kernel's, counted from 1; or 0.
  double value; // The greatest that this limit had in the pass.
} Fault;

static inline bool fault_precedes(const Fault *a, const Fault *b) {
  if (a->pass != b->pass) return a->pass >= 0 && (b->pass < 0 || a->pass < b->pass);
  if (a->limit != b->limit) return a->limit && (!b->limit || a->limit < b->limit);
  for (int axis = 2; axis >= 0; axis--)
    if (a->cell[axis] != b->cell[axis]) return a->cell[axis] < b->cell[axis];
  return a->output < b->output;
}

// Joins what was found in another part of the work.
static inline void fault_merge(Fault *kept, Fault found) {
  if (kept->pass == found.pass && kept->limit == found.limit)
    kept->value = found.value = gen_evaluate(GEN_MAX, (double[3]){kept->value, found.value});
  if (fault_precedes(&found, kept)) *kept = found;
}

// What a device's queue has been given so far, and how often the host has waited for it.
typedef struct {
  int64_t dispatches, barriers, waits;
} QueueCounts;

typedef struct Backend Backend;
struct Backend {
  char device[300];
  int threads;
  bool has_f64;
  bool is_host_memory;           // A slab is the address of its bytes, so they need no upload or download.
  uint64_t memory, largest_slab; // In bytes.
  const QueueCounts *counts;     // NULL where there is no such queue.

  // Makes every program of a batch ready to run. It reads only the passes' programs, ranges and transforms.
  bool (*prepare)(Backend *backend, const Batch *batch, Error *error);
  // Optional: says that such a pass is likely to come. It reads only the program and the range.
  bool (*expect)(Backend *backend, const Pass *pass, Error *error);
  void *(*allocate)(Backend *backend, uint64_t bytes, Error *error);
  void (*release)(Backend *backend, void *slab);
  bool (*upload)(Backend *backend, void *slab, uint64_t offset, const void *source, size_t bytes, Error *error);
  bool (*download)(Backend *backend, void *slab, uint64_t offset, void *target, size_t bytes, Error *error);
  // Returns when the batch is done and its values hold the results of its reductions.
  bool (*run)(Backend *backend, Batch *batch, Fault *fault, Error *error);
  void (*close)(Backend *backend);

  // Only a back end that holds part of each grid has these two.
  // Cuts a layout down to that part, for passes that read up to `reach` rows from the cell that they write.
  // Returns the reach that it then allows.
  int (*narrow)(Backend *backend, Layout *layout, int reach);
  // Comes before a slab is written other than by a batch, even where the cells lie outside its part.
  void (*expect_uploads)(Backend *backend, void *slab);
};

typedef struct {
  int threads;           // 0 for every core.
  int device;            // -1 for the best.
  bool stress;           // For tests: compile and split even the smallest pass, and fill new slabs with NaN.
  int neighbours, place; // How many other ranks share this machine, and how many of those come before this one.
  bool compiles_all;     // No kernel is interpreted.
} BackendOptions;

static inline void batch_free(Batch *batch) {
  free(batch->passes.items);
  free(batch->slabs.items);
  free(batch->params.items);
  free(batch->values.items);
}

static inline int pass_slab_count(const Pass *pass) {
  const GenKernel *kernel = pass->program->kernel;
  return kernel->inputs.count + (kernel->reduce == GEN_STORE ? kernel->outputs.count : 0);
}

// Whether it brings whole rows through the cache, as a boundary or a set does not.
static inline bool pass_is_wide(const Pass *pass) { return !pass->program->kernel->thin && !pass->listed; }

// Where its cells are stored.
static inline Box pass_stored_range(const Pass *pass) {
  Rows rows = box_rows(pass->layout, pass->range);
  return box_with_rows(pass->layout, pass->range, (Rows){rows.first - pass->turn, rows.end - pass->turn});
}

// Whether it fills ghost cells from the far end of a periodic axis.
static inline bool pass_wraps(const Pass *pass, int axis) { return pass->shift[axis] && pass->layout->periodic[axis]; }

// The length of a reduction's range along its n-th loop, innermost first.
static inline int pass_extent(const Pass *pass, int n) {
  int axis = pass->program->kernel->axes[n];
  return pass->range.to[axis] - pass->range.from[axis];
}

static inline int pass_segments(const Pass *pass) { return (pass_extent(pass, 0) + GEN_SEGMENT - 1) / GEN_SEGMENT; }

// The segments of all a reduction's lines, each of which gives one partial result for each output.
static inline int64_t pass_partials(const Pass *pass) {
  return (int64_t)pass_segments(pass) * pass_extent(pass, 1) * pass_extent(pass, 2);
}

// How many results each output of a reduction has.
static inline int64_t pass_groups(const Pass *pass) {
  int64_t groups = 1;
  for (int n = pass->reduced_axes; n < 3; n++) groups *= pass_extent(pass, n);
  return groups;
}

// Those of all its outputs. Any other pass has none.
static inline int64_t pass_results(const Pass *pass) {
  return pass->program->kernel->reduce == GEN_STORE ? 0 : pass_groups(pass) * pass->program->kernel->outputs.count;
}

// Adds a pass, after its slabs and parameters, with room for its results. False when memory runs out.
static inline bool batch_end_pass(Batch *batch, Pass pass) {
  pass.first_result = batch->values.count;
  for (int64_t left = pass_results(&pass); left > 0; left--)
    if (!LIST_ADD(batch->values, 0)) return false;
  return LIST_ADD(batch->passes, pass);
}

// Which of a reduction's loops runs along the slowest axis.
static inline int pass_row_loop(const Pass *pass) {
  const int *axes = pass->program->kernel->axes, slowest = pass->layout->dim - 1;
  return axes[0] == slowest ? 0 : axes[1] == slowest ? 1 : 2;
}

// How many results of the first tree each of the second combines.
static inline int pass_tree_rows(const Pass *pass) {
  int loop = pass_row_loop(pass);
  return loop && loop < pass->reduced_axes ? pass_extent(pass, loop) : 1;
}

static inline GenType pass_slab_type(const Pass *pass, int n) {
  const GenKernel *kernel = pass->program->kernel;
  return n < kernel->inputs.count ? kernel->inputs.items[n].type : kernel->outputs.items[n - kernel->inputs.count].type;
}

static inline int pass_entries(const Pass *pass) { return pass->listed ? pass->listed->cells[0] : 0; }

static inline const Layout *pass_slab_layout(const Pass *pass, int n) {
  const GenKernel *kernel = pass->program->kernel;
  if (n >= kernel->inputs.count)
    return kernel->outputs.items[n - kernel->inputs.count].is_listed ? pass->listed : pass->layout;
  return kernel->inputs.items[n].is_listed    ? pass->listed
         : kernel->inputs.items[n].is_foreign ? pass->other
                                              : pass->layout;
}

static inline Displacement pass_displacement(const Pass *pass, int n) {
  return pass->displacements ? pass->displacements[n] : (Displacement){0};
}

// The byte at which a pass finds cell (0, 0, 0) in its n-th slab.
static inline int64_t pass_slab_offset(const Pass *pass, int n) {
  const GenKernel *kernel = pass->program->kernel;
  bool is_input = n < kernel->inputs.count;
  const Layout *layout = pass_slab_layout(pass, n);
  int64_t cell = is_input ? layout_index(layout, pass->shift[0], pass->shift[1], pass->shift[2]) : layout->origin;
  if (layout == pass->layout) cell -= pass->turn * layout->stride[layout->dim - 1];
  if (is_input && kernel->inputs.items[n].is_gathered && pass->window[0])
    cell = pass->window[kernel->inputs.items[n].is_foreign];
  return (cell + layout_distance(layout, pass_displacement(pass, n))) * gen_types[pass_slab_type(pass, n)].size;
}

#endif
