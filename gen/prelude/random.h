// Counter-based random numbers, in both C and GLSL. The mixing constants are those of SplitMix64.
FUNCTION uint64_t scramble(uint64_t x) {
  x += 0x9e3779b97f4a7c15UL;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9UL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebUL;
  return x ^ (x >> 31);
}

// Uniform on [0, 1).
FUNCTION scalar neap_random(uint64_t draw, int stream, int i, int j, int k) {
  uint64_t row = scramble(scramble(scramble(scramble(draw) + to_u64(stream)) + to_u64(k)) + to_u64(j));
  uint64_t bits = scramble(row + to_u64(i));
#if NEAP_REAL_BITS == 64
  f64 fraction = from_bits(0x3ff0000000000000UL | (bits >> 12)) - 1;
  return fraction;
#else
  return to_int(bits >> 40) / 16777216.0F;
#endif
}
