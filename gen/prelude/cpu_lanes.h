// The elementary functions on vectors, as loops for the compiler to vectorise. Each is compiled once, if used.
#define ON_LANES(name, parameters, ...) \
  __attribute__((const, noinline, unused)) static real real_##name parameters { \
    real result; \
    _Pragma("GCC unroll 1") EACH_LANE result[l] = (scalar)neap_##name(__VA_ARGS__); \
    return result; \
  }

ON_LANES(exp, (real x), x[l])
ON_LANES(log, (real x), x[l])
ON_LANES(sin, (real x), x[l])
ON_LANES(cos, (real x), x[l])
ON_LANES(tan, (real x), x[l])
ON_LANES(sinh, (real x), x[l])
ON_LANES(cosh, (real x), x[l])
ON_LANES(tanh, (real x), x[l])
ON_LANES(mod, (real a, real b), a[l], b[l])
ON_LANES(pow, (real a, real b), a[l], b[l])
ON_LANES(atan, (real a, real b), a[l], b[l])
ON_LANES(random, (uint64_t draw, int stream, int i, int j, int k), draw, stream, i + l, j, k)
