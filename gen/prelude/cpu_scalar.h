// The C spellings of what elementary.h, random.h and uniform.h use.
#define TABLE static const
#define to_int(x) ((int)(x))
#define to_u64(x) ((uint64_t)(x))
#define to_index(x) (x)
#define abs_f64 __builtin_fabs
#define floor_f64 __builtin_floor
#define sqrt_f64 __builtin_sqrt
#define UNIFORM_INF __builtin_inf()
#define UNIFORM_NAN __builtin_nan("")
#define to_condition(x) is_less(to_real(0), to_real(x))
#define is_nan(x) ((x) != (x))

typedef struct {
  double high, low;
} Pair;
#define make_pair(high, low) ((Pair){high, low})

FUNCTION uint64_t bits_of(double x) {
  union {
    double number;
    uint64_t bits;
  } both = {.number = x};
  return both.bits;
}

FUNCTION double from_bits(uint64_t bits) {
  union {
    uint64_t bits;
    double number;
  } both = {.bits = bits};
  return both.number;
}
