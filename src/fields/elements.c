#include "src/fields/elements.h"

#include <math.h>

#define FUNCTION static inline
#include "gen/prelude/float_bits.h"
#include "gen/prelude/half.h"

#define EACH(statement) \
  for (int n = 0; n < count; n++) (statement); \
  break

static uint8_t to_u8(double x) { return x >= 0 && x < UINT8_MAX && x == floor(x) ? (uint8_t)x : UINT8_MAX; }

static bool can_hold(GenType type, double value) {
  if (type == GEN_U8) return to_u8(value) != UINT8_MAX;
  return isfinite(type == GEN_F64 ? value : type == GEN_F32 ? (float)value : from_half(to_half((float)value)));
}

int elements_find_fault(GenType type, int count, const double *values) {
  for (int n = 0; n < count; n++)
    if (!can_hold(type, values[n])) return n;
  return -1;
}

void elements_load(GenType type, const void *elements, int64_t first, int64_t stride, int count,
                   double *restrict values) {
  switch (type) {
  case GEN_F64: EACH(values[n] = ((const double *)elements)[first + n * stride]);
  case GEN_F32: EACH(values[n] = ((const float *)elements)[first + n * stride]);
  case GEN_F16: EACH(values[n] = from_half(((const uint16_t *)elements)[first + n * stride]));
  default: EACH(values[n] = ((const uint8_t *)elements)[first + n * stride]);
  }
}

void elements_store(GenType type, void *elements, int64_t first, int64_t stride, int count,
                    const double *restrict values) {
  switch (type) {
  case GEN_F64: EACH(((double *)elements)[first + n * stride] = values[n]);
  case GEN_F32: EACH(((float *)elements)[first + n * stride] = (float)values[n]);
  case GEN_F16: EACH(((uint16_t *)elements)[first + n * stride] = (uint16_t)to_half((float)values[n]));
  default: EACH(((uint8_t *)elements)[first + n * stride] = to_u8(values[n]));
  }
}
