// A sum, product, quotient or root of floats that is rounded to a double and then to a float is rounded correctly
// (Figueroa 1995). So f32 needs code of its own only for the fused multiply-add.
#include "src/cpu/arithmetic.h"

#include <math.h>

#define FUNCTION static inline
#define NEAP_REAL_BITS 64
typedef double f64, scalar;
#include "gen/prelude/cpu_scalar.h"

#include "gen/prelude/elementary.h"
#include "gen/prelude/random.h"

#define EACH(statement) \
  for (int n = 0; n < count; n++) (statement); \
  break

// As prelude/cpu.h decides.
static bool processor_fuses(void) {
#if defined __x86_64__
  return __builtin_cpu_supports("fma");
#elif defined __ARM_FEATURE_FMA
  return true;
#else
  return false;
#endif
}

static void multiply_add(int count, double *restrict result, const double *a, const double *b, const double *c) {
  if (processor_fuses())
    for (int n = 0; n < count; n++) result[n] = fmaf((float)a[n], (float)b[n], (float)c[n]);
  else
    for (int n = 0; n < count; n++) result[n] = (float)a[n] * (float)b[n] + (float)c[n];
}

void arithmetic_apply(GenOp op, GenType real, int count, double *restrict result, const double *const args[3]) {
  const double *a = args[0], *b = args[1], *c = args[2];
  switch (op) {
  case GEN_NEG: EACH(result[n] = -a[n]);
  case GEN_ABS: EACH(result[n] = fabs(a[n]));
  case GEN_COORDINATE:
  case GEN_ADD: EACH(result[n] = a[n] + b[n]);
  case GEN_SUB: EACH(result[n] = a[n] - b[n]);
  case GEN_MUL: EACH(result[n] = a[n] * b[n]);
  case GEN_DIV: EACH(result[n] = a[n] / b[n]);
  case GEN_MIN: EACH(result[n] = a[n] < b[n] || isnan(a[n]) ? a[n] : b[n]);
  case GEN_MAX: EACH(result[n] = a[n] > b[n] || isnan(a[n]) ? a[n] : b[n]);
  case GEN_LT: EACH(result[n] = a[n] < b[n]);
  case GEN_LE: EACH(result[n] = a[n] <= b[n]);
  case GEN_EQ: EACH(result[n] = a[n] == b[n]);
  case GEN_WHERE: EACH(result[n] = a[n] != 0 ? b[n] : c[n]);
  case GEN_FMA: multiply_add(count, result, a, b, c); return;
  case GEN_EXP: EACH(result[n] = neap_exp(a[n]));
  case GEN_LOG: EACH(result[n] = neap_log(a[n]));
  case GEN_SIN: EACH(result[n] = neap_sin(a[n]));
  case GEN_COS: EACH(result[n] = neap_cos(a[n]));
  case GEN_TAN: EACH(result[n] = neap_tan(a[n]));
  case GEN_SINH: EACH(result[n] = neap_sinh(a[n]));
  case GEN_COSH: EACH(result[n] = neap_cosh(a[n]));
  case GEN_TANH: EACH(result[n] = neap_tanh(a[n]));
  case GEN_MOD: EACH(result[n] = neap_mod(a[n], b[n]));
  case GEN_POW: EACH(result[n] = neap_pow(a[n], b[n]));
  case GEN_ATAN: EACH(result[n] = neap_atan(a[n], b[n]));
  default: EACH(result[n] = gen_evaluate(op, (double[3]){a[n], b[n], c[n]}));
  }
  arithmetic_round(real, count, result);
}

void arithmetic_round(GenType real, int count, double *values) {
  for (int n = 0; real == GEN_F32 && n < count; n++) values[n] = (float)values[n];
}

double arithmetic_random(GenType real, uint64_t draw, int stream, const int cell[3]) {
  double fraction = neap_random(draw, stream, cell[0], cell[1], cell[2]);
  return real == GEN_F32 ? floor(fraction * 0x1p24) / 0x1p24 : fraction;
}
