// Loads and stores of f16 and u8. A u8 holds whole numbers up to 254, and 255 marks anything else as a fault.
layout(buffer_reference, std430, buffer_reference_align = 2) buffer F16 { uint16_t value; };
layout(buffer_reference, std430, buffer_reference_align = 1) buffer U8 { uint8_t value; };
#define f16_at(base, index) from_half(uint(F16((base) + uint64_t(int64_t(index) * 2)).value))
#define u8_at(base, index) uint(U8((base) + uint64_t(index)).value)

bool store_f16(uint64_t slab, int64_t cell, real x) {
  uint bits = to_half(float(x));
  F16(slab + uint64_t(cell * 2)).value = uint16_t(bits);
  return (bits & 0x7c00u) != 0x7c00u;
}

bool store_u8(uint64_t slab, int64_t cell, real x) {
  bool fits = x >= 0 && x < 255 && x == floor(x);
  U8(slab + uint64_t(cell)).value = uint8_t(fits ? uint(x) : 255u);
  return fits;
}
