// Reads at computed indices. The graph keeps those within the slab, unless they are NaN.
typedef int64_t offsets VECTOR_OF(int64_t);
typedef double exact VECTOR_OF(double);

FUNCTION offsets locate(real i, real j, real k, int64_t stride_y, int64_t stride_z) {
  real sum = i + j + k;
  condition is_number = is_equal(sum, sum);
#define EXACT(x) __builtin_convertvector(where(is_number, x, to_real(0)), exact)
  return __builtin_convertvector(EXACT(i) + EXACT(j) * (double)stride_y + EXACT(k) * (double)stride_z, offsets);
}

// One lane at a time, as the gather instructions are slower.
#define GATHER_AT(type, slab, at, corner) gather_##type((slab) + (corner), at)
#define GATHER(type, widen) \
  FUNCTION real gather_##type(const type *from, offsets at) { \
    real values; \
    _Pragma("GCC unroll 16") EACH_LANE values[l] = (scalar)widen(from[at[l]]); \
    return values; \
  }

GATHER(f64, )
GATHER(f32, )
#ifdef NARROW_STORES
GATHER(f16, from_half)
GATHER(u8, )
#endif
