// The elementary functions on vectors, as loops for the compiler to vectorise. Each is compiled once, if used.
#define ON_LANES(name, parameters, ...) \
  __attribute__((const, noinline, unused)) static real real_##name parameters { \
    real result; \
    _Pragma("GCC unroll 1") EACH_LANE result[l] = (scalar)neap_##name(__VA_ARGS__); \
    return result; \
  }

// Each also has a form for one f64, which uniforms use.
#define ALONE __attribute__((const, noinline, unused)) static f64
#define UNARY(name) \
  ON_LANES(name, (real x), x[l]) ALONE uniform_##name(f64 x) { return neap_##name(x); }
#define BINARY(name) \
  ON_LANES(name, (real a, real b), a[l], b[l]) ALONE uniform_##name(f64 a, f64 b) { return neap_##name(a, b); }

UNARY(exp)
UNARY(log)
UNARY(sin)
UNARY(cos)
UNARY(tan)
UNARY(sinh)
UNARY(cosh)
UNARY(tanh)
BINARY(mod)
BINARY(pow)
BINARY(atan)
ON_LANES(random, (uint64_t draw, int stream, int i, int j, int k), draw, stream, i + l, j, k)
