// Elementary functions of floats, by the methods of elementary.h. Most devices are over ten times slower in f64, and
// their own functions will not do: Vulkan lets sin be 2^-11 out, atan 4,096 ULP, and log(1.0001) half a percent.
#define f32 precise float
const float LOG_2 = 0.693145751953125, LOG_2_LOW = 1.42860682e-6; // The first's product with any exponent is exact.
const float RIGHT_ANGLE = 1.57079637, RIGHT_ANGLE_LOW = -4.37113883e-8;

float two_to(float k) { return uintBitsToFloat(uint(int(k) + 127) << 23); }
float signed_as(float x, float size) { return x < 0 ? -size : size; }

// The exact sum; `a` must be the larger in size, or zero.
precise vec2 sum_and_error(float a, float b) { return vec2(a + b, (a - (a + b)) + b); }

// exp(x + tail) = 2^first * (1 + second).
vec2 split_exp(float x, float tail) {
  x = x > 100 ? 100 : x < -110 ? -110 : x;
  f32 k = floor(x * 1.44269504 + 0.5);
  f32 r = (x - k * LOG_2) + (tail - k * LOG_2_LOW);
  f32 p = r + r * r * (1.0 / 2 + r * (1.0 / 6 + r * (1.0 / 24 + r * (1.0 / 120 + r * (1.0 / 720 + r * (1.0 / 5040))))));
  return vec2(k, p);
}

f32 scaled_exp(float x, float tail, float shift) {
  vec2 e = split_exp(x, tail);
  float first = floor(0.5 * e.x);
  return (1 + e.y) * two_to(first) * two_to(e.x - first + shift);
}

float neap_exp(float x) { return scaled_exp(x, 0.0, 0.0); }

f32 exp_less_one(float x) {
  vec2 e = split_exp(x > 20 ? 20.0 : x, 0.0);
  return (two_to(e.x) - 1) + two_to(e.x) * e.y;
}

f32 neap_tanh(float x) {
  float t = exp_less_one(2 * abs(x));
  return signed_as(x, exact_quotient(t, t + 2));
}

f32 neap_sinh(float x) {
  float t = exp_less_one(abs(x));
  return signed_as(x, abs(x) < 9 ? 0.5 * (t + t / (t + 1)) : scaled_exp(abs(x), 0.0, -1.0));
}

f32 neap_cosh(float x) {
  float rising = scaled_exp(abs(x), 0.0, -1.0);
  return rising + 0.25 / rising;
}

// x = 2^first * (1 + second), with that factor between the square roots of a half and two.
precise vec2 split_log(float x) {
  const uint root_half = 0x3f3504f3u;
  bool is_tiny = x < 1e-30;
  uint bits = floatBitsToUint(is_tiny ? x * 16777216 : x) + (0x3f800000u - root_half);
  return vec2(int(bits >> 23) - (is_tiny ? 151 : 127), uintBitsToFloat((bits & 0x7fffffu) + root_half) - 1);
}

f32 log_series(float z) { return 2.0 / 5 + z * (2.0 / 7 + z * (2.0 / 9 + z * (2.0 / 11 + z * (2.0 / 13)))); }

float log_at_the_ends(float x, float inside) { return x < 0 ? REAL_NAN : x == 0 ? -REAL_INF : x < REAL_INF ? inside : x; }

float neap_log(float x) {
  vec2 parts = split_log(x);
  f32 f = parts.y, s = f / (2 + f), z = s * s;
  f32 inside = parts.x * LOG_2 + (f - (s * (f - z * (2.0 / 3 + z * log_series(z))) - parts.x * LOG_2_LOW));
  return log_at_the_ends(x, inside);
}

// log(x) to about 34 bits.
vec2 long_log(float x) {
  vec2 parts = split_log(x), divisor = sum_and_error(2, parts.y);
  f32 inverse = 1 / divisor.x, s = parts.y * inverse;
  f32 s_low = (((parts.y - s * divisor.x) - product_error(s, divisor.x)) - s * divisor.y) * inverse;
  f32 z = s * s, cube = z * s, third = cube * (2.0 / 3), twice = 2 * s, octaves = parts.x * LOG_2;
  f32 small = product_error(cube, 2.0 / 3) - cube * 1.98682149e-8 +
              (product_error(z, s) + product_error(s, s) * s) * (2.0 / 3);
  vec2 series = sum_and_error(twice, third), total = sum_and_error(octaves, series.x);
  small += 2 * s_low * (1 + z) + parts.x * LOG_2_LOW + cube * z * log_series(z) + (series.y + total.y);
  return sum_and_error(total.x, small);
}

float neap_pow(float x, float y) {
  vec2 logarithm = long_log(abs(x));
  f32 bounded = abs(y) > 1e10 ? signed_as(y, 1e10) : y, exponent = log_at_the_ends(abs(x), logarithm.x) * bounded;
  f32 tail = abs(exponent) < 120 ? product_error(logarithm.x, bounded) + logarithm.y * bounded : 0;
  float power = scaled_exp(exponent, tail, 0.0);
  if (x < 0 && y == floor(y)) power = y == 2 * floor(0.5 * y) ? power : -power;
  else if (x < 0 && x > -REAL_INF) power = REAL_NAN;
  return x == 1 || y == 0 ? 1 : power;
}

// The bits of 2/pi, after one word of zeros.
const uint QUARTERS_IN_A_RADIAN[8] = {0u,          0xa2f9836eu, 0x4e441529u, 0xfc2757d1u,
                                      0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu};

uint64_t quarters_from(uint bit) {
  uint word = bit >> 5, shift = bit & 31;
  return QUARTERS_IN_A_RADIAN[word] << shift | QUARTERS_IN_A_RADIAN[word + 1] >> 1 >> (31 - shift);
}

// |x| = quadrant * pi/2 + the result, modulo a turn, for x of any size (Payne and Hanek 1983).
float split_angle(float x, out uint quadrant) {
  uint bits = max(floatBitsToUint(abs(x)), 0x3f000000u), first = (bits >> 23) - 120;
  uint64_t mantissa = bits & 0x7fffffu | 0x800000u;
  uint64_t turns = (mantissa * quarters_from(first) << 32) + mantissa * quarters_from(first + 32) +
                   (mantissa * quarters_from(first + 64) >> 32);
  int64_t rest = int64_t(turns << 2);
  uint64_t size = uint64_t(abs(rest));
  f32 coarse = float(uint(size >> 52)) * two_to(-12);
  f32 fine = float(uint(size >> 28) & 0xffffffu) * two_to(-36) + float(uint(size) & 0xfffffffu) * two_to(-64);
  f32 angle = coarse * 1.5703125 + (coarse * 4.83826795e-4 + fine * RIGHT_ANGLE);
  quadrant = abs(x) < 0.785 ? 0 : uint(turns >> 62) + uint(rest < 0);
  return abs(x) < 0.785 ? abs(x) : !is_finite(x) ? REAL_NAN : rest < 0 ? -angle : angle;
}

// sin(r + quadrant * pi/2).
float turned_sin(float r, uint quadrant) {
  f32 z = r * r;
  f32 even = r + r * z * (-1.0 / 6 + z * (1.0 / 120 + z * (-1.0 / 5040 + z * (1.0 / 362880))));
  f32 odd = 1 - (0.5 * z - z * z * (1.0 / 24 + z * (-1.0 / 720 + z * (1.0 / 40320 - z * (1.0 / 3628800)))));
  float size = (quadrant & 1) == 0 ? even : odd;
  return (quadrant & 2) == 0 ? size : -size;
}

float neap_sin(float x) {
  uint quadrant;
  float r = split_angle(x, quadrant);
  return signed_as(x, turned_sin(r, quadrant));
}

float neap_cos(float x) {
  uint quadrant;
  float r = split_angle(x, quadrant);
  return turned_sin(r, quadrant + 1);
}

float neap_tan(float x) { return exact_quotient(neap_sin(x), neap_cos(x)); }

// The angle of the point (x, y). A zero of either sign counts as positive.
float neap_atan(float y, float x) {
  bool is_steep = abs(y) > abs(x);
  float t = abs(x) == abs(y) ? float(x != 0) : exact_quotient(abs(is_steep ? x : y), abs(is_steep ? y : x));
  bool is_far = t > 0.5;
  f32 r = is_far ? (t - 1) / (t + 1) : t, z = r * r;
  f32 p = -1.0 / 15 + z * (1.0 / 17 + z * (-1.0 / 19 + z * (1.0 / 21 - z * (1.0 / 23))));
  p = -1.0 / 3 + z * (1.0 / 5 + z * (-1.0 / 7 + z * (1.0 / 9 + z * (-1.0 / 11 + z * (1.0 / 13 + z * p)))));
  f32 angle = (is_far ? 0.5 * RIGHT_ANGLE : 0) + (r + (r * z * p + (is_far ? 0.5 * RIGHT_ANGLE_LOW : 0)));
  angle = is_steep ? RIGHT_ANGLE - (angle - RIGHT_ANGLE_LOW) : angle;
  angle = x < 0 ? 2 * RIGHT_ANGLE - (angle - 2 * RIGHT_ANGLE_LOW) : angle;
  return signed_as(y, angle);
}

// The exact remainder of sizes with a >= b > 0, by long division of the mantissas.
f32 exact_remainder(float a, float b) {
  uvec2 bits = floatBitsToUint(vec2(a, b)), exponent = max(bits >> 23, 1), mantissa = bits - ((exponent - 1) << 23);
  uint rest = mantissa.x % mantissa.y;
  for (int places = int(exponent.x - exponent.y); places > 0; places -= 8) rest = (rest << min(places, 8)) % mantissa.y;
  return float(rest) * two_to(-23) * uintBitsToFloat(exponent.y << 23);
}

// As Lua's %: the result takes the sign of b.
f32 neap_mod(float a, float b) {
  if (!is_finite(a) || isnan(b) || b == 0) return REAL_NAN;
  float r = abs(a) < abs(b) ? a : signed_as(a, exact_remainder(abs(a), abs(b)));
  return r != 0 && (r < 0) != (b < 0) ? r + b : r;
}
