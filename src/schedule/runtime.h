// One run's grids, fields, parameters and kernels, and the queue of passes over them.
// The runtime owns everything that it hands out, until it closes.
#ifndef NEAP_SCHEDULE_RUNTIME_H
#define NEAP_SCHEDULE_RUNTIME_H

#include "src/fields/slab.h"

typedef struct Binding Binding;

typedef struct {
  Layout layout;
  Layout faces[3];                   // The same slabs, as a component on the faces of each axis sees them.
  LIST(void *) idle[GEN_TYPE_COUNT]; // Slabs that hold nothing, for any component to take.
  int reach;                         // How many rows from the cell that it writes a pass may read.
  Listing listing;                   // Of a list.
} Grid;

// Cells beyond the low and the high side of each axis.
typedef struct {
  int8_t beyond[3][2];
} Reach;

// One layer of ghost cells on one side.
typedef struct {
  uint64_t stamp;   // The last change, on the runtime's clock, of anything that it was filled from.
  uint64_t checked; // When it was last known to be fresh.
  Reach corners;    // How far it runs into the halos of earlier axes.
} HaloLayer;

// One array of a field: the whole of a scalar, or one component of a vector.
typedef struct Component {
  Grid *grid;
  GenType type;
  char *name;
  int face;             // The axis on whose low faces it lies, or -1 for cell centres.
  const Layout *layout; // Between walls there is one more face than there are cells. The last lies in the halo.
  void *slab;           // Taken when first needed.
  void *spare; // While a pass that reads its other cells is queued: the slab that it writes, which replaces the other.
  Displacement displacement, spare_displacement;
  bool is_spare_lent;     // It is the slab of another output, which takes this one's in return.
  bool is_discarded;      // Until it is written whole, its slab would hold some other component's values.
  struct Component *heir; // It takes the old slab when the next pass has written another.
  uint64_t changed;
  // While `changed` is `rewritten`, every change since `replaced` was a pass that left the ghost cells as they were.
  uint64_t rewritten, replaced;
  const Binding *boundary[3][2]; // Fills one layer of ghosts, reading from the mirror cells.
  HaloLayer halo[3][2][GEN_MAX_REACH];
  const Binding *wall[2]; // Sets the faces that lie on a wall, where the boundary gives their value.
  uint64_t walls_set;
} Component;

typedef struct {
  double value;
  int pending; // The index in the batch of the reduction result that will replace `value`, or -1.
  uint64_t changed;
} Parameter;

// How one output of a pass could run in place. in_place.h describes that.
typedef struct {
  int input, at[3]; // Its old values are read only by this input, at this offset. Otherwise the input is -1.
  bool bounces[3];  // At the wall of an axis it uses no ghost cell.
  int partner;      // The output whose slab it takes, or -1.
} Pairing;

// The results of a reduction that was queued ahead of need.
typedef struct {
  uint64_t clock; // When that was. They hold until anything that it reads changes.
  int pending;    // The index of the first in the batch, or -1 once they are here.
  int64_t groups, count;
  double values[];
} Prefetched;

// A kernel with the things that it reads and writes.
struct Binding {
  Program *program;
  Grid *grid, *other; // Foreign inputs lie on the second.
  Box range;
  Box region;          // Of a listed kernel, whose range is as much of this as its list spans.
  const Binding *next; // Part of the same call: it computes the last faces of some of the outputs.
  char *label;         // Such as "kernel 'flow' (mound.lua:31)".
  Component **inputs, **outputs;
  Parameter **params;
  Pairing *pairings;   // For each output, or NULL.
  char **output_names; // Then each limit's name and remedy.
  Prefetched *prefetched;
  // Only for the transpose of a pass, whose range may take in ghost cells. It selects among what it reads, so each
  // input's ghosts are filled only this far, corners included. It gathers no cell that it writes.
  Reach *filled;
};

static inline int binding_name_count(const Binding *binding) {
  return binding->program->kernel->outputs.count + 2 * binding->program->kernel->limits.count;
}

typedef struct {
  Backend *backend;
  bool stress;
  LIST(Grid *) grids;
  LIST(Component *) components;
  LIST(Parameter *) parameters;
  LIST(Program *) programs;
  LIST(Binding *) bindings;
  Program *copiers[GEN_TYPE_COUNT][2]; // By type, and by whether they are thin.
  int thin_reach;                      // The furthest that any boundary reads.

  Batch batch;
  LIST(Prefetched *) awaited;         // Those that are pending.
  const Prefetched *recalled;         // Unless NULL, the last reduction was not queued, as these are its results.
  LIST(Displacement *) displacements; // Those of the batch's passes.
  uint64_t clock;                     // Counts changes to fields and parameters.
  int64_t step;                       // For messages, and with `draws` for random numbers.
  int draws;                          // Passes in this step that used random numbers.
  uint64_t slab_bytes;
  double compile_seconds;
  Error failure; // After a batch fails, the fields mean nothing, and every later flush gives this.
} Runtime;

// Takes over the back end, and closes it on failure.
Runtime *runtime_open(Backend *backend, bool stress, Error *error);
void runtime_close(Runtime *runtime);

Grid *runtime_grid(Runtime *runtime, int dim, const int cells[3], const bool periodic[3], Error *error);
// Makes a layout as the back end holds it, for passes of this reach. Returns the reach that it allows.
int runtime_fit(Runtime *runtime, Layout *layout, int reach);
void grid_set_layout(Grid *grid, Layout layout);
Component *runtime_component(Runtime *runtime, Grid *grid, GenType type, int face, const char *name, Error *error);
Parameter *runtime_parameter(Runtime *runtime, double value, Error *error);
// Takes over a finished kernel, and frees it on failure. It is compiled when a pass first needs it.
Program *runtime_program(Runtime *runtime, GenKernel *kernel, Error *error);
// The caller fills in the arrays, then the names with binding_name_output.
Binding *runtime_binding(Runtime *runtime, Program *program, Grid *grid, const char *label, Error *error);
// Tells the back end of a finished binding, so that it can compile ahead of need.
bool runtime_expect(Runtime *runtime, const Binding *binding, Error *error);
bool binding_name_output(Binding *binding, int output, const char *name, Error *error);

// A program that copies its one input.
Program *runtime_copier(Runtime *runtime, GenType type, bool thin, Error *error);

#endif
