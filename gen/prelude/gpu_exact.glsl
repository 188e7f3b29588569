// Vulkan lets a quotient be 2.5 ULP out and a square root more, and devices do divide by a reciprocal. Then 49 // 49 can
// be 0. Where the last bit decides something, a step of Newton's method on the exact residual rounds it correctly.
// That cannot use fma, which Vulkan lets round twice.
#define DEFINE_EXACT(T, SPLITTER, LARGE) \
  /* What rounding takes from a * b (Dekker 1971). */ \
  precise T product_error(T a, T b) { \
    precise T a1 = a * SPLITTER - (a * SPLITTER - a), a0 = a - a1; \
    precise T b1 = b * SPLITTER - (b * SPLITTER - b), b0 = b - b1; \
    return (((a1 * b1 - a * b) + a1 * b0) + a0 * b1) + a0 * b0; \
  } \
  /* Such numbers keep that from overflow and underflow. */ \
  bool is_moderate(T x) { return abs(x) < LARGE && abs(x) > 1 / LARGE; } \
  precise T exact_quotient(T a, T b) { \
    if (!((is_moderate(a) || a == 0) && is_moderate(b))) return a / b; \
    precise T inverse = 1 / b, rough = a * inverse; \
    return rough + ((a - rough * b) - product_error(rough, b)) * inverse; \
  } \
  precise T exact_root(T x) { \
    if (!(is_moderate(x) && x > 0)) return sqrt(x); \
    precise T inverse = inversesqrt(x), rough = x * inverse; \
    return rough + ((x - rough * rough) - product_error(rough, rough)) * (inverse / 2); \
  }

DEFINE_EXACT(float, 4097.0, 1e15)
#if NEAP_HAS_F64
DEFINE_EXACT(double, 134217729.0lf, 1e140lf)
#define uniform_div exact_quotient
#endif
