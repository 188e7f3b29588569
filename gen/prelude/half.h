// IEEE half precision to and from float, in both C and GLSL. Rounding is to nearest, ties to even, on every device.
FUNCTION float from_half(uint32_t bits) {
  uint32_t size = bits & 0x7fffU;
  float x = size < 0x400U ? to_float(size) / 16777216.0F
                          : from_float_bits((size << 13) + (size < 0x7c00U ? 0x38000000U : 0x70000000U));
  return bits == size ? x : -x;
}

FUNCTION uint32_t to_half(float x) {
  uint32_t bits = float_bits(x), size = bits & 0x7fffffffU, sign = (bits ^ size) >> 16;
  if (size >= 0x47800000U) return sign | (size > 0x7f800000U ? 0x7e00U : 0x7c00U);
  if (size < 0x33000000U) return sign;
  bool is_normal = size >= 0x38800000U;
  uint32_t digits = is_normal ? size - 0x38000000U : (size & 0x7fffffU) | 0x800000U;
  uint32_t dropped = is_normal ? 13U : 126U - (size >> 23);
  return sign | ((digits + (1U << (dropped - 1U)) - 1U + ((digits >> dropped) & 1U)) >> dropped);
}
