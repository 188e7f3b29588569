// Reads at computed indices. The graph keeps those within the slab, unless they are NaN.
typedef int64_t offsets VECTOR_OF(int64_t);
typedef double exact VECTOR_OF(double);

// Lanes that read one short stretch of a row, as transfers between grids do, take two loads and a shuffle.
// Others are read one lane at a time, as the gather instructions are slower.
typedef struct {
  offsets at; // Unless it is a stretch.
  int64_t first;
  lane_bits from_first;
  bool is_stretch;
} Places;

#ifdef __clang__
#define PICK(type, from, places) to_real(0) // Clang has no shuffle by a variable.
#define CAN_PICK false
#else
#define PICK(type, from, places) \
  __builtin_shuffle(load_##type((from) + (places).first), load_##type((from) + (places).first + LANES), \
                    (places).from_first)
#define CAN_PICK (LANES > 2)
#endif

FUNCTION Places locate(real i, real j, real k, int64_t stride_y, int64_t stride_z) {
  real sum = i + j + k, along = i - i[0];
  condition is_number = is_equal(sum, sum), in_row = both(is_equal(j, to_real(j[0])), is_equal(k, to_real(k[0])));
  condition is_near = both(is_at_most(to_real(0), along), is_less(along, to_real(2 * LANES)));
  if (CAN_PICK && !any_lane(negation(both(in_row, is_near))))
    return (Places){.first = (int64_t)i[0] + (int64_t)j[0] * stride_y + (int64_t)k[0] * stride_z,
                    .from_first = __builtin_convertvector(along, lane_bits),
                    .is_stretch = true};
#define EXACT(x) __builtin_convertvector(where(is_number, x, to_real(0)), exact)
  // Added to this, a whole number lies in the low bits. Before AVX-512 a conversion would go a lane at a time.
  const exact shift = (exact){0} + 0x1.8p52;
  exact at = EXACT(i) + shift + EXACT(j) * (double)stride_y + EXACT(k) * (double)stride_z;
  return (Places){.at = (offsets)at - (offsets)shift};
}
