// What an f32 kernel does in f64 to values that are the same in every cell, in both C and GLSL. A condition is 0 or 1.
#define uniform_abs abs_f64
#define uniform_floor floor_f64
#define uniform_sqrt sqrt_f64
#define uniform_min(a, b) (is_nan(a) || (a) < (b) ? (a) : (b))
#define uniform_max(a, b) (is_nan(a) || (a) > (b) ? (a) : (b))
#define uniform_lt(a, b) ((a) < (b) ? 1 : 0)
#define uniform_le(a, b) ((a) <= (b) ? 1 : 0)
#define uniform_eq(a, b) ((a) == (b) ? 1 : 0)
#define uniform_not(a) ((a) == 0 ? 1 : 0)
#define uniform_and(a, b) ((a) != 0 && (b) != 0 ? 1 : 0)
#define uniform_or(a, b) ((a) != 0 || (b) != 0 ? 1 : 0)
#define uniform_where(chosen, a, b) ((chosen) != 0 ? (a) : (b))
