// A listed kernel runs over the entries of a list of cells, sorted by z, y and x. Its first inputs are their indices.
#define entry_index(call, n, axis) ((axis) < NEAP_AXES ? (int)((const f32 *)(call)->inputs[axis])[n] : 0)

// The first entry that does not come before this cell.
FUNCTION int first_entry(const NeapCall *call, int i, int j, int k) {
  int low = 0, high = call->entries;
  while (low < high) {
    const int n = low + (high - low) / 2, y = entry_index(call, n, 1), z = entry_index(call, n, 2);
    if (z != k ? z < k : y != j ? y < j : entry_index(call, n, 0) < i) low = n + 1;
    else high = n;
  }
  return low;
}

FUNCTION int64_t entry_cell(const NeapCall *call, int n) {
  return entry_index(call, n, 0) + entry_index(call, n, 1) * call->stride[1] +
         entry_index(call, n, 2) * call->stride[2];
}

// A bit for each lane whose entry comes before `end`, and lies in the call's columns.
FUNCTION uint32_t choose_lanes(const NeapCall *call, int first, int end) {
  uint32_t chosen = 0;
  for (int l = 0; l < LANES && first + l < end; l++) {
    const int x = entry_index(call, first + l, 0);
    chosen |= (uint32_t)(x >= call->from[0] && x < call->to[0]) << l;
  }
  return chosen;
}

#define ALL_LANES ((1u << LANES) - 1)
#define EACH_CHOSEN_LANE for (uint32_t left = chosen, l; left && (l = __builtin_ctz(left), 1); left &= left - 1)

__attribute__((cold, noinline)) static void record_entry_fault(NeapCall *call, int n, int output) {
  keep_first_fault(call, entry_index(call, n, 0), entry_index(call, n, 1), entry_index(call, n, 2), output);
}

FUNCTION void check_stored(NeapCall *call, int first, uint32_t chosen, const real *stored, int outputs) {
  real total = stored[0];
  for (int n = 1; n < outputs; n++) total += stored[n];
  if (!is_ever(unless_finite(total))) return;
  EACH_CHOSEN_LANE
  for (int n = 0; !__builtin_isfinite(total[l]) && n < outputs; n++)
    if (!__builtin_isfinite(stored[n][l])) record_entry_fault(call, first + l, n);
}
