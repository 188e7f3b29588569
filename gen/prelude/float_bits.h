// The C spellings of what half.h uses.
#define to_float(x) ((float)(x))

FUNCTION uint32_t float_bits(float x) {
  uint32_t bits;
  __builtin_memcpy(&bits, &x, sizeof x);
  return bits;
}

FUNCTION float from_float_bits(uint32_t bits) {
  float x;
  __builtin_memcpy(&x, &bits, sizeof x);
  return x;
}
