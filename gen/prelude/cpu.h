// What every C kernel starts with. A `real` is a vector of neighbouring cells along x.
typedef double f64;
typedef float f32;

#if NEAP_REAL_BITS == 64
typedef double scalar;
typedef int64_t scalar_bits;
#define PACKED "pd"
#else
typedef float scalar;
typedef int32_t scalar_bits;
#define PACKED "ps"
#endif

#if defined __AVX512VL__ && defined __AVX512BW__
#define VECTOR_BYTES 64
#elif defined __AVX__
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
// The few operations that vector types lack are single instructions here, and loops over lanes elsewhere.
#define ON_X86_VECTORS (VECTOR_BYTES > 16 && !NEAP_ONE_LANE)
#define ON_AVX512 (VECTOR_BYTES == 64 && !NEAP_ONE_LANE)

enum { LANES = NEAP_ONE_LANE ? 1 : VECTOR_BYTES / sizeof(scalar) };

#define VECTOR_OF(type) __attribute__((vector_size(LANES * sizeof(type)), may_alias))
#define FUNCTION static inline __attribute__((always_inline))
#define EACH_LANE for (int l = 0; l < LANES; l++)

typedef scalar real VECTOR_OF(scalar);
typedef scalar_bits lane_bits VECTOR_OF(scalar);

#define to_real(x) ((scalar)(x) - (real){0})
#define REAL_INF to_real(__builtin_inf())
#define REAL_NAN to_real(__builtin_nan(""))
#define negation(a) (~(a))
#define both(a, b) ((a) & (b))
#define either(a, b) ((a) | (b))

#ifdef __clang__
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (lane_bits){__VA_ARGS__})
#endif

#if ON_AVX512
typedef uint16_t condition; // A bit for each lane.
#define COMPARISON(name, operator, instruction) \
  FUNCTION condition name(real a, real b) { \
    condition holds; \
    __asm__(instruction PACKED " %2, %1, %0" : "=k"(holds) : "v"(a), "vm"(b)); \
    return holds; \
  }

FUNCTION real where(condition chosen, real a, real b) {
  real result;
  __asm__("vblendm" PACKED " %1, %2, %0%{%3%}" : "=v"(result) : "vm"(a), "v"(b), "Yk"(chosen));
  return result;
}
#else
typedef lane_bits condition; // All ones where it holds.
#define COMPARISON(name, operator, instruction) \
  FUNCTION condition name(real a, real b) { return a operator b; }

FUNCTION real where(condition chosen, real a, real b) {
  return (real)((chosen & (lane_bits)a) | (~chosen & (lane_bits)b));
}
#endif

COMPARISON(is_less, <, "vcmplt")
COMPARISON(is_at_most, <=, "vcmple")
COMPARISON(is_equal, ==, "vcmpeq")

FUNCTION real real_abs(real x) { return (real)((lane_bits)x & ~(lane_bits)to_real(-0.0)); }

#if ON_X86_VECTORS
FUNCTION real real_sqrt(real x) {
  __asm__("vsqrt" PACKED " %1, %0" : "=v"(x) : "v"(x));
  return x;
}

FUNCTION real real_floor(real x) {
#if ON_AVX512
  __asm__("vrndscale" PACKED " $9, %1, %0" : "=v"(x) : "v"(x));
#else
  __asm__("vround" PACKED " $9, %1, %0" : "=x"(x) : "x"(x));
#endif
  return x;
}
#else
FUNCTION real real_sqrt(real x) {
  EACH_LANE x[l] = (scalar)__builtin_sqrt(x[l]);
  return x;
}

FUNCTION real real_floor(real x) {
  EACH_LANE x[l] = (scalar)__builtin_floor(x[l]);
  return x;
}
#endif

// Only f32 kernels use this.
#if NEAP_REAL_BITS == 32 && ON_AVX512
#define real_fma(a, b, c) __builtin_ia32_vfmaddps512_mask(a, b, c, -1, 4)
#elif NEAP_REAL_BITS == 32 && ON_X86_VECTORS && defined __FMA__
#define real_fma __builtin_ia32_vfmaddps256
#elif NEAP_REAL_BITS == 32 && (defined __FMA__ || defined __ARM_FEATURE_FMA)
FUNCTION real real_fma(real a, real b, real c) {
  EACH_LANE c[l] = __builtin_fmaf(a[l], b[l], c[l]);
  return c;
}
#else
#define real_fma(a, b, c) ((a) * (b) + (c))
#endif

// The least or the greatest of two, carrying a NaN from either side.
#if ON_AVX512
#define EXTREME(name, comparison) \
  FUNCTION real real_##name(real a, real b) { \
    if (__builtin_constant_p(a[0]) && a[0] == a[0]) \
      __asm__("v" #name PACKED " %2, %1, %0" : "=v"(a) : "v"(a), "vm"(b)); \
    else __asm__("v" #name PACKED " %1, %0, %0%{%2%}" : "+v"(a) : "vm"(b), "Yk"(is_equal(a, a))); \
    return a; \
  }
#elif ON_X86_VECTORS
#define EXTREME(name, comparison) \
  FUNCTION real real_##name(real a, real b) { \
    __asm__("v" #name PACKED " %2, %1, %0" : "=x"(b) : "x"(a), "xm"(b)); \
    return (real)((lane_bits)b | (a != a)); \
  }
#else
#define EXTREME(name, comparison) \
  FUNCTION real real_##name(real a, real b) { return where((a comparison b) | (a != a), a, b); }
#endif

EXTREME(min, <)
EXTREME(max, >)

// Converts a vector of ints or floats to reals. GCC would widen each half apart.
#if ON_X86_VECTORS && NEAP_REAL_BITS == 64
#define WIDENED(instruction, narrow) \
  ({ \
    real widened; \
    __asm__(instruction " %1, %0" : "=v"(widened) : "vm"(narrow)); \
    widened; \
  })
#else
#define WIDENED(instruction, narrow) __builtin_convertvector(narrow, real)
#endif

FUNCTION real index_along_x(int i) {
  typedef int integers __attribute__((vector_size(LANES * sizeof(int)), may_alias, aligned(4)));
  static const int lanes[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return WIDENED("vcvtdq2pd", i + *(const integers *)lanes);
}

// 0 in the lanes where the sum of the indices is even, and otherwise 1.
FUNCTION real parity(int64_t sum) {
  typedef scalar unaligned VECTOR_OF(scalar) __attribute__((aligned(sizeof(scalar))));
  static const scalar alternating[17] = {0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0};
  return *(const unaligned *)(alternating + (sum & 1));
}

FUNCTION int whole_vectors(int count) { return (count + LANES - 1) & -LANES; }
FUNCTION int at_least(int x, int least) { return x > least ? x : least; }

// The width of the next of the equal strips that cover `left` cells.
FUNCTION int strip_width(int left, int most) {
  return left <= most ? left : whole_vectors((left - 1) / ((left - 1) / most + 1) + 1);
}

// What is remembered at first is never stored, but stray subnormal numbers there would be slow.
FUNCTION void clear(real *values, int count) {
  for (int n = 0; n < count; n++) values[n] = (real){0};
}

FUNCTION bool any_word(const uint32_t *words, int count) {
  uint32_t set = 0;
  for (int n = 0; n < count; n++) set |= words[n];
  return set;
}

FUNCTION real exchange(real *place, real value) {
  real old = *place;
  *place = value;
  return old;
}

// The values one cell to the left, given those of the vector before.
FUNCTION real slide(real *before, real value) {
#if NEAP_ONE_LANE
  return exchange(before, value);
#elif ON_AVX512
  __asm__("valignd %3, %1, %2, %0"
          : "=v"(value)
          : "v"(exchange(before, value)), "v"(value), "i"(16 - sizeof(scalar) / 4));
  return value;
#elif VECTOR_BYTES * 8 / NEAP_REAL_BITS == 2
  return SHUFFLE(exchange(before, value), value, 1, 2);
#elif VECTOR_BYTES * 8 / NEAP_REAL_BITS == 4
  return SHUFFLE(exchange(before, value), value, 3, 4, 5, 6);
#else
  return SHUFFLE(exchange(before, value), value, 7, 8, 9, 10, 11, 12, 13, 14);
#endif
}
