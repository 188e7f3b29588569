// Sixteen running results, combined in the same order as on a GPU.
enum { RUNNING = 16, PIECE = 256, WIDE_LANES = VECTOR_BYTES / sizeof(double) };

typedef double wide __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef int64_t wide_condition __attribute__((vector_size(VECTOR_BYTES)));

typedef union {
  wide vectors[RUNNING / WIDE_LANES];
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

FUNCTION void running_clear(Running *running) {
  for (int v = 0; v < RUNNING / WIDE_LANES; v++) running->vectors[v] = NEUTRAL - (wide){0};
}

// Returns the position of the first value that the reduction cannot take, or -1.
FUNCTION int running_add(Running *restrict running, double *restrict values, int count) {
  for (; count % RUNNING; count++) values[count] = NEUTRAL;
  wide_condition faults = {0}, none = {0};
  for (const wide *next = (const wide *)values; next < (const wide *)(values + count);)
    for (int v = 0; v < RUNNING / WIDE_LANES; v++, next++) {
      running->vectors[v] = combine_wide(running->vectors[v], *next);
      faults |= is_fault(*next);
    }
  if (!__builtin_memcmp(&faults, &none, sizeof none)) return -1;
  int first = 0;
  while (!is_fault(values[first])) first++;
  return first;
}

FUNCTION double running_total(Running *running) {
  double *lanes = running->lanes;
  for (int gap = 1; gap < RUNNING; gap *= 2)
    for (int l = 0; l < RUNNING; l += 2 * gap) lanes[l] = combine(lanes[l], lanes[l + gap]);
  return lanes[0];
}
