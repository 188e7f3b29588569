// The test of a limit, on the first `count` lanes. A kernel may overwrite its inputs, so no search could find the cell
// afterward. The rare branch calls nothing and works in memory, or it would take registers from the whole loop.
FUNCTION void test_limit(volatile NeapCall *call, int limit, real values, real most, int i, int j, int k, int count) {
  if (!is_ever(negation(is_at_most(values, most)))) return;
  volatile union {
    real all;
    scalar lanes[LANES];
  } held = {values};
  for (volatile int l = 0; l < count && l < LANES; l++) {
    if (held.lanes[l] <= most[0] || (call->fault_limit && call->fault_limit < limit)) continue;
    if (call->fault_limit != limit) call->fault_limit = limit, call->fault_output = -1, call->fault_value = most[0];
    if (held.lanes[l] > call->fault_value || __builtin_isnan(held.lanes[l])) call->fault_value = held.lanes[l];
    keep_first_fault(call, i + l, j, k, 0);
  }
}
