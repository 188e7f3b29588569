// The test of a limit, counted from 1. After the pass's own fault words, each limit has a word for its greatest value
// and then words for its first cell. Every word keeps its least, so the value's bits are put in falling order.
void test_limit(int limit, real value, real most, int i, int j, int k) {
  if (value <= most) return;
  uint64_t words = call.faults + uint64_t(limit * (call.fault_words + 1) - 1) * 4;
  uint bits = isnan(value) ? 0x7fc00000u : floatBitsToUint(float(value));
  atomicMin(Word(words).value, bits >> 31 == 1u ? bits : 0x7fffffffu - bits);
  keep_least(words + 4, cell_number(i, j, k));
}
