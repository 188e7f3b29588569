// The test of a limit. A kernel may overwrite its inputs, so no search could find the cell afterward.
__attribute__((cold, noinline)) static void record_excess(NeapCall *call, int limit, real values, scalar most, int i,
                                                          int j, int k, int count) {
  if (call->fault_limit && call->fault_limit < limit) return;
  for (int l = 0; l < count && l < LANES; l++) {
    scalar value = values[l];
    if (value <= most) continue;
    if (call->fault_limit != limit) call->fault_limit = limit, call->fault_output = -1, call->fault_value = value;
    if (value > call->fault_value || value != value) call->fault_value = value;
    record_fault(call, i + l, j, k, 0);
  }
}

// Only the first `count` lanes are cells.
FUNCTION void test_limit(NeapCall *call, int limit, real values, real most, int i, int j, int k, int count) {
  if (is_ever(negation(is_at_most(values, most)))) record_excess(call, limit, values, most[0], i, j, k, count);
}
