// Loads and stores of f16 and u8. A u8 holds whole numbers up to 254, and 255 marks anything else as a fault.
typedef uint16_t f16;
typedef uint8_t u8;
typedef f16 f16_vector VECTOR_OF(f16) __attribute__((aligned(2)));
typedef u8 u8_vector VECTOR_OF(u8) __attribute__((aligned(1)));
typedef int int_vector VECTOR_OF(int);

#if defined __F16C__ && ON_X86_VECTORS
#if VECTOR_BYTES * 8 / NEAP_REAL_BITS >= 8
#define F16_PLACE "vm"
#else
#define F16_PLACE "m" // Not every compiler puts eight bytes in a vector register.
#endif

FUNCTION real widen_f16(f16_vector stored) {
  f32_vector x;
  __asm__("vcvtph2ps %1, %0" : "=v"(x) : F16_PLACE(stored));
  return __builtin_convertvector(x, real);
}

FUNCTION f16_vector narrow_f16(real x) {
  f16_vector stored;
  __asm__("vcvtps2ph $0, %1, %0" : "=" F16_PLACE(stored) : "v"(__builtin_convertvector(x, f32_vector)));
  return stored;
}
#else
FUNCTION real widen_f16(f16_vector stored) {
  real x;
  EACH_LANE x[l] = from_half(stored[l]);
  return x;
}

FUNCTION f16_vector narrow_f16(real x) {
  f16_vector stored;
  EACH_LANE stored[l] = (f16)to_half((float)x[l]);
  return stored;
}
#endif

FUNCTION real load_f16(const f16 *from) { return widen_f16(*(const f16_vector *)from); }

FUNCTION real load_u8(const u8 *from) {
  int_vector whole;
#if ON_X86_VECTORS && defined __AVX2__
  __asm__("vpmovzxbd %1, %0" : "=v"(whole) : "m"(*(const u8_vector *)from));
#else
  EACH_LANE whole[l] = from[l];
#endif
  return WIDENED("vcvtdq2pd", whole);
}

FUNCTION real store_f16(f16 *to, real x) { return widen_f16(*(f16_vector *)to = narrow_f16(x)); }

FUNCTION real store_u8(u8 *to, real x) {
  condition fits = is_at_most(to_real(0), x) & is_less(x, to_real(255)) & is_equal(x, real_floor(x));
  *(u8_vector *)to =
      __builtin_convertvector(__builtin_convertvector(where(fits, x, to_real(255)), int_vector), u8_vector);
  return where(fits, x, REAL_NAN);
}

#define NARROW_STORES(type) \
  FUNCTION real stream_##type(type *to, real x) { return store_##type(to, x); } \
  FUNCTION real store_part_##type(type *to, real x, int count) { \
    type lanes[LANES]; \
    real stored = store_##type(lanes, x); \
    for (int l = 0; l < count; l++) ((volatile type *)to)[l] = lanes[l]; \
    return where(is_less(index_along_x(0), to_real(count)), stored, to_real(0)); \
  }

NARROW_STORES(f16)
NARROW_STORES(u8)
