// Sixteen running results, combined in the same order as on a GPU.
enum { RUNNING = 16, PIECE = 256, WIDE_LANES = VECTOR_BYTES / sizeof(double), VECTORS = RUNNING / WIDE_LANES };
enum { KEEPS_FAULTS = NEAP_REDUCE == 1 }; // A sum stays non-finite, so only it needs a look.

#define EACH_VECTOR _Pragma("GCC unroll 8") for (int v = 0; v < VECTORS; v++)

typedef double wide __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef int64_t wide_condition __attribute__((vector_size(VECTOR_BYTES)));

typedef union {
  wide vectors[VECTORS];
  double lanes[RUNNING];
} Running;

#if NEAP_REDUCE == 1
#define NEUTRAL 0.0
#define is_fault(x) ((x) - (x) != 0)
FUNCTION double combine(double a, double b) { return a + b; }
FUNCTION wide combine_wide(wide a, wide b) { return a + b; }
#else
#define NEUTRAL (NEAP_REDUCE == 2 ? __builtin_inf() : -__builtin_inf())
#define is_fault(x) ((x) != (x))
FUNCTION double combine(double a, double b) { return (NEAP_REDUCE == 2 ? a < b : a > b) ? a : b; }
FUNCTION wide combine_wide(wide a, wide b) {
  wide_condition first = NEAP_REDUCE == 2 ? a < b : a > b;
  return (wide)((first & (wide_condition)a) | (~first & (wide_condition)b));
}
#endif

#if NEAP_REAL_BITS == 32 && ON_X86_VECTORS
// GCC would move a vector as wide as two registers through the stack.
FUNCTION void store_in_halves(f64 *to, real x) {
  typedef f32 half __attribute__((vector_size(VECTOR_BYTES / 2)));
  union {
    real whole;
    half halves[2];
  } parts = {x};
  __asm__("vcvtps2pd %1, %0" : "=v"(((wide *)to)[0]) : "v"(parts.halves[0]));
  __asm__("vcvtps2pd %1, %0" : "=v"(((wide *)to)[1]) : "v"(parts.halves[1]));
}
#define store_f64 store_in_halves
#endif

FUNCTION void running_clear(Running *running) { EACH_VECTOR running->vectors[v] = NEUTRAL - (wide){0}; }

// Returns the position of the first value that the reduction cannot take, or -1.
FUNCTION int running_add(Running *restrict running, double *restrict values, int count) {
  for (; count % RUNNING; count++) values[count] = NEUTRAL;
  wide_condition faults = {0}, none = {0};
  for (const wide *next = (const wide *)values; next < (const wide *)(values + count); next += VECTORS) EACH_VECTOR {
      running->vectors[v] = combine_wide(running->vectors[v], next[v]);
      if (!KEEPS_FAULTS) faults |= is_fault(next[v]);
    }
  if (KEEPS_FAULTS) EACH_VECTOR faults |= is_fault(running->vectors[v]);
  if (!__builtin_memcmp(&faults, &none, sizeof none)) return -1;
  for (int first = 0; first < count; first++)
    if (is_fault(values[first])) return first;
  return -1;
}

FUNCTION double total_of_four(const double *x) { return combine(combine(x[0], x[1]), combine(x[2], x[3])); }

FUNCTION double running_total(Running *running) {
  const double *lanes = running->lanes;
  return combine(combine(total_of_four(lanes), total_of_four(lanes + 4)),
                 combine(total_of_four(lanes + 8), total_of_four(lanes + 12)));
}
