// A kernel: a graph with named inputs, parameters and outputs. It knows nothing of any grid's size.
#ifndef NEAP_GEN_KERNEL_H
#define NEAP_GEN_KERNEL_H

#include "gen/integers.h"
#include "gen/walk.h"

typedef enum { GEN_F64, GEN_F32, GEN_F16, GEN_U8, GEN_TYPE_COUNT } GenType; // The last two are only for storage.
typedef enum { GEN_STORE, GEN_SUM, GEN_LEAST, GEN_GREATEST } GenReduce;

// A reduction adds each segment of a line in this many lanes, then all that lies at one index of the slowest axis in a
// binary tree, and then those results in another.
enum { GEN_LANES = 16, GEN_SEGMENT = 4096 };

enum { GEN_MOST_SWITCHES = 4 };
enum { GEN_DEEP = 6 }; // Other planes that a stencil reads, from which it needs its own tiles and prefetching.

// Overwrites the values.
double gen_combine_tree(GenReduce reduce, double *values, int64_t count);

typedef struct {
  const char *name;
  int size;
} GenTypeInfo;

extern const GenTypeInfo gen_types[GEN_TYPE_COUNT];

typedef struct {
  char text[48];
} GenName;

typedef struct {
  GenName name;
  GenType type;
  // An input is either loaded at constant offsets, or gathered at computed indices.
  bool is_gathered;
  bool is_foreign; // Gathered from the kernel's other grid.
  int dim;         // Of the grid that it is gathered from.
  int margin;      // The layers of ghost cells that gathers reach.
  bool is_listed;  // It has a value for each entry of the kernel's list.
  // Set by gen_finish.
  bool used;
  int low[3], high[3]; // The least and greatest offset read, counting 0.
  bool diagonal;       // Some read is offset along two axes.
  int reads;           // At so many offsets.
  bool reads_own;      // Some read has no offset.
} GenInput;

static inline int gen_reach(const GenInput *input, int axis) { return greater(-input->low[axis], input->high[axis]); }

typedef struct {
  GenName name;
  GenType type;
  GenValue value;
  bool is_listed;
} GenOutput;

// A value that a stencil tests in each cell, and does not store. It has no say in how the outputs are optimised.
typedef struct {
  GenValue value, most;
  bool is_squared; // Both are, which saves a square root in every cell.
} GenLimit;

// A value of an f32 kernel that is worked out in f64, as it depends on constants and parameters alone.
typedef struct {
  GenValue value;
  int args[3]; // Their places among the uniforms.
  int rounded; // Its place among those that cells use, or -1. Constants have none.
} GenUniform;

typedef struct {
  GenName name;
  int dim;
  GenType real; // The precision of the arithmetic.
  GenReduce reduce;
  int axes[3]; // Of a reduction, innermost loop first: the axes that it reduces, then those that it keeps.
  int reduced_axes;
  bool thin;   // Runs over one layer of cells, where vectorising does not pay.
  bool is_far; // Its grid is so far from the origin that gen_finish turns to f64 if a coordinate would be rounded.
  bool is_on_points;  // So the places that it samples may lie anywhere.
  int size_params[3]; // Which parameter, from 1, is the number of cells along each axis; or 0.
  // It runs only in the cells of a list, whose indices are its first `dim` inputs. If those can repeat, the entries of
  // a cell run one after the other.
  bool is_listed, has_repeats;
  GenGraph graph;
  LIST(GenInput) inputs;
  LIST(GenName) params;
  LIST(GenOutput) outputs;
  LIST(GenLimit) limits;
  // Set by gen_finish.
  GenWalk walk; // Everything that the results depend on.
  bool uses_inputs, uses_elementary, uses_random, uses_narrow_types, uses_gathers;
  int shared_rows;           // The most rows that lie between two uses of one computed value.
  LIST(GenUniform) uniforms; // Each after its arguments.
  int rounded_uniforms;
  // The guard: `where`s on one condition, whose true branches are costly enough to skip when it is false.
  LIST(GenValue) choices;
  GenMap guarded;                                // The values that only those branches need.
  int switches[GEN_MOST_SWITCHES], switch_count; // The nodes of their conditions; see switches.h.
} GenKernel;

// A kernel's results are its outputs, and then the values of its limits.
static inline int gen_result_count(const GenKernel *kernel) { return kernel->outputs.count + kernel->limits.count; }

static inline GenValue *gen_result(const GenKernel *kernel, int n) {
  return n < kernel->outputs.count ? &kernel->outputs.items[n].value
                                   : &kernel->limits.items[n - kernel->outputs.count].value;
}

// Keeps only what is safe in an identifier of C and GLSL.
GenName gen_name(const char *text);

// NULL when memory runs out.
GenKernel *gen_kernel_new(const char *name, int dim);
// A kernel with the form, inputs and parameters of another, and an empty graph. NULL when memory runs out.
GenKernel *gen_kernel_like(const GenKernel *source);
// The same, with the graph too, in which the values that were traced still are. It is yet to be finished.
GenKernel *gen_kernel_copy(const GenKernel *source, const char *name);
void gen_kernel_free(GenKernel *kernel);

// These return the new slot. Failures show in the graph's error.
int gen_add_input(GenKernel *kernel, const char *name, GenType type);
int gen_add_param(GenKernel *kernel, const char *name);
int gen_add_output(GenKernel *kernel, const char *name, GenType type, GenValue value);
int gen_add_limit(GenKernel *kernel, GenValue value, double most);

// Optimises the graph and measures its reach. Returns an error message, or NULL.
const char *gen_finish(GenKernel *kernel);

// The same, without optimising.
const char *gen_measure(GenKernel *kernel);

// Rebuilds what the outputs depend on. `rule` gets each node's number and its rebuilt arguments.
typedef GenValue GenRule(GenGraph *graph, int node, GenValue *args, void *context);
void gen_rewrite(GenKernel *kernel, GenRule *rule, void *context);

// Parts of gen_finish, described in their own files.
void gen_share_reciprocals(GenKernel *kernel);
void gen_hoist_factors(GenKernel *kernel);
void gen_fuse_products(GenKernel *kernel);
// True if a coordinate is still rounded with the origin in it.
bool gen_split_offsets(GenKernel *kernel);
// These two are false when memory runs out.
bool gen_list_uniforms(GenKernel *kernel);
bool gen_find_guard(GenKernel *kernel);

// By node, not 0 if its last bit can decide a comparison, a floor or the like. To be freed; NULL when memory runs out.
char *gen_find_deciding(const GenKernel *kernel);

// Gives the value of each uniform, when parameter n is numbers[params[n]].
void gen_evaluate_uniforms(const GenKernel *kernel, const double *numbers, const int *params, double *values);

bool gen_is_guarded(const GenKernel *kernel, GenValue value);
// Walks all that the outputs depend on, with the guarded part in one piece.
void gen_walk_outputs(const GenKernel *kernel, GenWalk *walk);

#endif
