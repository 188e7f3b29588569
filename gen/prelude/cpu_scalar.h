// The C spellings of what elementary.h and random.h use.
#define TABLE static const
#define to_int(x) ((int)(x))
#define to_u64(x) ((uint64_t)(x))
#define to_index(x) (x)
#define abs_f64 __builtin_fabs
#define floor_f64 __builtin_floor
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
