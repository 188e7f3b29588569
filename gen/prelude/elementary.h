// Elementary functions of doubles, in the subset that C and GLSL share, so both back ends give the same bits.
// Each is a reduction of its argument and a Taylor series. All but neap_mod are free of branches, and vectorise.
#define F64_INF from_bits(0x7ff0000000000000UL)
#define F64_NAN from_bits(0x7ff8000000000000UL)
#define TWO_52 4503599627370496.0
#define FRACTION_BITS 0x000fffffffffffffUL
#define LOW_WORD 0xffffffffUL
#define LN2_HIGH 0.6931471803691238 // Its product with any exponent is exact.
#define LN2_LOW 1.9082149292705877e-10
#define HALF_PI 1.5707963267948966
#define HALF_PI_LOW 6.123233995736766e-17

FUNCTION f64 from_integer(uint64_t n) { return from_bits(0x4330000000000000UL | n) - TWO_52; }

FUNCTION f64 power_of_two(f64 k) {
  f64 biased = k + (TWO_52 + 1023.0);
  return from_bits(bits_of(biased) << 52);
}

FUNCTION f64 with_sign_of(f64 x, f64 size) { return x < 0.0 ? -size : size; }

// The exact sum; `a` must be the larger in size, or zero.
FUNCTION Pair exact_sum(f64 a, f64 b) {
  f64 high = a + b;
  f64 low = (a - high) + b;
  return make_pair(high, low);
}

FUNCTION f64 upper_half(f64 x) {
  f64 scaled = x * 134217729.0;
  return scaled - (scaled - x);
}

// The exact product (Dekker 1971).
FUNCTION Pair exact_product(f64 a, f64 b) {
  f64 a1 = upper_half(a);
  f64 b1 = upper_half(b);
  f64 a0 = a - a1;
  f64 b0 = b - b1;
  f64 high = a * b;
  f64 low = (((a1 * b1 - high) + a1 * b0) + a0 * b1) + a0 * b0;
  return make_pair(high, low);
}

// exp(x + tail) = 2^high * (1 + low).
FUNCTION Pair split_exp(f64 x, f64 tail) {
  x = x > 720.0 ? 720.0 : x;
  x = x < -750.0 ? -750.0 : x;
  f64 k = floor_f64(x * 1.4426950408889634 + 0.5);
  f64 r = (x - k * LN2_HIGH) + (tail - k * LN2_LOW);
  f64 p = 1.0 / 6227020800.0;
  p = p * r + 1.0 / 479001600.0;
  p = p * r + 1.0 / 39916800.0;
  p = p * r + 1.0 / 3628800.0;
  p = p * r + 1.0 / 362880.0;
  p = p * r + 1.0 / 40320.0;
  p = p * r + 1.0 / 5040.0;
  p = p * r + 1.0 / 720.0;
  p = p * r + 1.0 / 120.0;
  p = p * r + 1.0 / 24.0;
  p = p * r + 1.0 / 6.0;
  p = p * r + 1.0 / 2.0;
  p = r + r * r * p;
  return make_pair(k, p);
}

// exp(x + tail) * 2^shift. Two factors reach the ends of the range.
FUNCTION f64 scaled_exp(f64 x, f64 tail, f64 shift) {
  Pair e = split_exp(x, tail);
  f64 first = floor_f64(0.5 * e.high);
  f64 second = e.high - first + shift;
  return (1.0 + e.low) * power_of_two(first) * power_of_two(second);
}

FUNCTION f64 neap_exp(f64 x) { return scaled_exp(x, 0.0, 0.0); }

// exp(x) - 1 for x from 0 to 40, which it stops at.
FUNCTION f64 exp_less_one(f64 x) {
  Pair e = split_exp(x > 40.0 ? 40.0 : x, 0.0);
  f64 scale = power_of_two(e.high);
  return (scale - 1.0) + scale * e.low;
}

FUNCTION f64 neap_tanh(f64 x) {
  f64 twice = 2.0 * abs_f64(x);
  f64 t = exp_less_one(twice);
  f64 size = t / (t + 2.0);
  return with_sign_of(x, size);
}

FUNCTION f64 neap_sinh(f64 x) {
  f64 t = exp_less_one(abs_f64(x));
  f64 small = 0.5 * (t + t / (t + 1.0));
  f64 large = scaled_exp(abs_f64(x), 0.0, -1.0);
  return with_sign_of(x, abs_f64(x) < 20.0 ? small : large);
}

FUNCTION f64 neap_cosh(f64 x) {
  f64 rising = scaled_exp(abs_f64(x), 0.0, -1.0);
  return rising + 0.25 / rising;
}

// x = 2^high * low, with low between the square roots of a half and two.
FUNCTION Pair split_log(f64 x) {
  bool is_tiny = x < 1.0e-300;
  f64 scaled = x * (is_tiny ? TWO_52 : 1.0);
  uint64_t root_half = 0x3fe6a09e667f3bcdUL;
  uint64_t bits = bits_of(scaled) + (0x3ff0000000000000UL - root_half);
  f64 k = from_integer(bits >> 52) - (is_tiny ? 1075.0 : 1023.0);
  return make_pair(k, from_bits((bits & FRACTION_BITS) + root_half));
}

// With z = s^2: log((1 + s) / (1 - s)) = 2 s + 2/3 s^3 + s^5 * log_series(z).
FUNCTION f64 log_series(f64 z) {
  f64 p = 2.0 / 25.0;
  p = p * z + 2.0 / 23.0;
  p = p * z + 2.0 / 21.0;
  p = p * z + 2.0 / 19.0;
  p = p * z + 2.0 / 17.0;
  p = p * z + 2.0 / 15.0;
  p = p * z + 2.0 / 13.0;
  p = p * z + 2.0 / 11.0;
  p = p * z + 2.0 / 9.0;
  p = p * z + 2.0 / 7.0;
  p = p * z + 2.0 / 5.0;
  return p;
}

FUNCTION f64 log_at_the_ends(f64 x, f64 inside) {
  inside = x < F64_INF ? inside : x;
  inside = x == 0.0 ? -F64_INF : inside;
  return x < 0.0 ? F64_NAN : inside;
}

FUNCTION f64 neap_log(f64 x) {
  Pair parts = split_log(x);
  f64 f = parts.low - 1.0;
  f64 s = f / (2.0 + f);
  f64 z = s * s;
  f64 rest = z * (2.0 / 3.0 + z * log_series(z));
  f64 inside = parts.high * LN2_HIGH + (f - (s * (f - rest) - parts.high * LN2_LOW));
  return log_at_the_ends(x, inside);
}

// log(x) to about 64 bits, which a power needs because its exponent multiplies the error.
FUNCTION Pair long_log(f64 x) {
  Pair parts = split_log(x);
  f64 f = parts.low - 1.0;
  Pair divisor = exact_sum(2.0, f);
  f64 s = f / divisor.high;
  Pair back = exact_product(s, divisor.high);
  f64 s_low = (((f - back.high) - back.low) - s * divisor.low) / divisor.high;

  Pair z = exact_product(s, s);
  Pair cube = exact_product(z.high, s);
  Pair third = exact_product(cube.high, 2.0 / 3.0);
  f64 small = third.low + cube.high * 3.700743415417188e-17 + (cube.low + z.low * s) * (2.0 / 3.0);
  small += 2.0 * s_low * (1.0 + z.high) + parts.high * LN2_LOW + cube.high * z.high * log_series(z.high);

  f64 octaves = parts.high * LN2_HIGH;
  f64 twice = 2.0 * s;
  Pair series = exact_sum(twice, third.high);
  Pair total = exact_sum(octaves, series.high);
  small += series.low + total.low;
  return exact_sum(total.high, small);
}

FUNCTION f64 neap_pow(f64 x, f64 y) {
  f64 size = abs_f64(x);
  Pair logarithm = long_log(size);
  // Any exponent beyond this one overflows or underflows, unless x is 1.
  f64 bounded = abs_f64(y) > 1.0e20 ? with_sign_of(y, 1.0e20) : y;
  Pair product = exact_product(logarithm.high, bounded);
  f64 exponent = log_at_the_ends(size, logarithm.high) * bounded;
  f64 tail = abs_f64(exponent) < 800.0 ? product.low + logarithm.low * bounded : 0.0;
  f64 power = scaled_exp(exponent, tail, 0.0);

  f64 even = 2.0 * floor_f64(0.5 * y);
  f64 of_negative = y == even ? power : -power;
  f64 of_fraction = size < F64_INF ? F64_NAN : power;
  of_negative = y == floor_f64(y) ? of_negative : of_fraction;
  power = x < 0.0 ? of_negative : power;
  power = x == 1.0 ? 1.0 : power;
  return y == 0.0 ? 1.0 : power;
}

// The bits of 2/pi, after one word of zeros.
TABLE uint64_t two_over_pi[20] = {0UL,
                                  0xa2f9836e4e441529UL,
                                  0xfc2757d1f534ddc0UL,
                                  0xdb6295993c439041UL,
                                  0xfe5163abdebbc561UL,
                                  0xb7246e3a424dd2e0UL,
                                  0x06492eea09d1921cUL,
                                  0xfe1deb1cb129a73eUL,
                                  0xe88235f52ebb4484UL,
                                  0xe99c7026b45f7e41UL,
                                  0x3991d639835339f4UL,
                                  0x9c845f8bbdf9283bUL,
                                  0x1ff897ffde05980fUL,
                                  0xef2f118b5a0a6d1fUL,
                                  0x6d367ecf27cb09b7UL,
                                  0x4f463f669e5fea2dUL,
                                  0x7527bac7ebe5f17bUL,
                                  0x3d0739f78a5292eaUL,
                                  0x6bfb5fb11f8d5d08UL,
                                  0x56033046fc7b6babUL};

FUNCTION uint64_t two_over_pi_from(uint64_t bit) {
  uint64_t word = bit >> 6;
  uint64_t shift = bit & 63UL;
  return (two_over_pi[to_index(word)] << shift) | ((two_over_pi[to_index(word + 1UL)] >> 1) >> (63UL - shift));
}

// The upper word of a 128-bit product.
FUNCTION uint64_t high_product(uint64_t a, uint64_t b) {
  uint64_t inner = (a >> 32) * (b & LOW_WORD) + (((a & LOW_WORD) * (b & LOW_WORD)) >> 32);
  uint64_t outer = (a & LOW_WORD) * (b >> 32) + (inner & LOW_WORD);
  return (a >> 32) * (b >> 32) + (inner >> 32) + (outer >> 32);
}

// |x| = high * pi/2 + low, modulo a turn, for x of any size (Payne and Hanek 1983).
// The mantissa multiplies the 192 bits of 2/pi that its exponent selects.
FUNCTION Pair split_angle(f64 x) {
  f64 size = abs_f64(x);
  uint64_t bits = bits_of(size < 0.5 ? 0.5 : size);
  uint64_t mantissa = (bits & FRACTION_BITS) | (FRACTION_BITS + 1UL);
  uint64_t first = (bits >> 52) - 1013UL;
  uint64_t middle = two_over_pi_from(first + 64UL);
  uint64_t carried = high_product(mantissa, two_over_pi_from(first + 128UL));
  uint64_t lower = mantissa * middle + carried;
  uint64_t upper = mantissa * two_over_pi_from(first) + high_product(mantissa, middle);
  upper += (lower < carried ? 1UL : 0UL) + 0x2000000000000000UL; // An eighth of a turn rounds the quadrant.

  f64 coarse = from_integer((upper >> 12) & 0x3ffffffffffffUL) - 562949953421312.0;
  f64 fine = from_integer(((upper & 0xfffUL) << 40) | (lower >> 24)) * (1.0 / TWO_52);
  f64 finest = from_integer(lower & 0xffffffUL) * (1.0 / TWO_52 / 16777216.0);
  Pair turns = exact_sum(coarse, fine);
  f64 angle = turns.high * HALF_PI + ((turns.low + finest) * HALF_PI + turns.high * HALF_PI_LOW);
  angle = angle * (4.0 / TWO_52);
  angle = size < F64_INF ? angle : F64_NAN;
  return make_pair(size < 0.785 ? 0.0 : from_integer(upper >> 62), size < 0.785 ? size : angle);
}

FUNCTION f64 sin_series(f64 r) {
  f64 z = r * r;
  f64 p = 1.0 / 355687428096000.0;
  p = p * z - 1.0 / 1307674368000.0;
  p = p * z + 1.0 / 6227020800.0;
  p = p * z - 1.0 / 39916800.0;
  p = p * z + 1.0 / 362880.0;
  p = p * z - 1.0 / 5040.0;
  p = p * z + 1.0 / 120.0;
  p = p * z - 1.0 / 6.0;
  return r + r * z * p;
}

FUNCTION f64 cos_series(f64 r) {
  f64 z = r * r;
  f64 p = 1.0 / 20922789888000.0;
  p = p * z - 1.0 / 87178291200.0;
  p = p * z + 1.0 / 479001600.0;
  p = p * z - 1.0 / 3628800.0;
  p = p * z + 1.0 / 40320.0;
  p = p * z - 1.0 / 720.0;
  p = p * z + 1.0 / 24.0;
  return 1.0 - (0.5 * z - z * z * p);
}

// sin(r + quadrant * pi/2), for quadrants 0 to 4.
FUNCTION f64 turned_sin(f64 r, f64 quadrant) {
  f64 odd = cos_series(r);
  f64 even = sin_series(r);
  f64 from_middle = quadrant - 2.0;
  f64 from_negative = quadrant - 2.5;
  f64 size = abs_f64(from_middle) == 1.0 ? odd : even;
  return abs_f64(from_negative) < 1.0 ? -size : size;
}

FUNCTION f64 neap_sin(f64 x) {
  Pair angle = split_angle(x);
  return with_sign_of(x, turned_sin(angle.low, angle.high));
}

FUNCTION f64 neap_cos(f64 x) {
  Pair angle = split_angle(x);
  f64 quadrant = angle.high + 1.0;
  return turned_sin(angle.low, quadrant);
}

FUNCTION f64 neap_tan(f64 x) { return neap_sin(x) / neap_cos(x); }

// The angle of the point (x, y). A zero of either sign counts as positive.
FUNCTION f64 neap_atan(f64 y, f64 x) {
  bool is_steep = abs_f64(y) > abs_f64(x);
  f64 t = (is_steep ? abs_f64(x) : abs_f64(y)) / (is_steep ? abs_f64(y) : abs_f64(x));
  f64 diagonal = x == 0.0 ? 0.0 : 1.0;
  t = abs_f64(x) == abs_f64(y) ? diagonal : t;
  bool is_far = t > 0.41421356237309503;
  f64 r = (is_far ? t - 1.0 : t) / (is_far ? t + 1.0 : 1.0);
  f64 z = r * r;
  f64 p = 1.0 / 41.0;
  p = p * z - 1.0 / 39.0;
  p = p * z + 1.0 / 37.0;
  p = p * z - 1.0 / 35.0;
  p = p * z + 1.0 / 33.0;
  p = p * z - 1.0 / 31.0;
  p = p * z + 1.0 / 29.0;
  p = p * z - 1.0 / 27.0;
  p = p * z + 1.0 / 25.0;
  p = p * z - 1.0 / 23.0;
  p = p * z + 1.0 / 21.0;
  p = p * z - 1.0 / 19.0;
  p = p * z + 1.0 / 17.0;
  p = p * z - 1.0 / 15.0;
  p = p * z + 1.0 / 13.0;
  p = p * z - 1.0 / 11.0;
  p = p * z + 1.0 / 9.0;
  p = p * z - 1.0 / 7.0;
  p = p * z + 1.0 / 5.0;
  p = p * z - 1.0 / 3.0;
  f64 angle = (is_far ? 0.5 * HALF_PI : 0.0) + (r + (r * z * p + (is_far ? 0.5 * HALF_PI_LOW : 0.0)));
  angle = is_steep ? HALF_PI - (angle - HALF_PI_LOW) : angle;
  angle = x < 0.0 ? 2.0 * HALF_PI - (angle - 2.0 * HALF_PI_LOW) : angle;
  return with_sign_of(y, angle);
}

// The exact remainder of sizes with a >= b > 0, by long division of the mantissas.
FUNCTION f64 exact_remainder(f64 a, f64 b) {
  int a_exponent = to_int(bits_of(a) >> 52);
  int b_exponent = to_int(bits_of(b) >> 52);
  uint64_t rest = (bits_of(a) & FRACTION_BITS) | (a_exponent > 0 ? FRACTION_BITS + 1UL : 0UL);
  uint64_t divisor = (bits_of(b) & FRACTION_BITS) | (b_exponent > 0 ? FRACTION_BITS + 1UL : 0UL);
  a_exponent = a_exponent > 0 ? a_exponent : 1;
  b_exponent = b_exponent > 0 ? b_exponent : 1;
  rest %= divisor;
  for (int places = a_exponent - b_exponent; places > 0; places -= 11)
    rest = (rest << (places < 11 ? places : 11)) % divisor;
  f64 fraction = (from_integer(rest >> 26) * 67108864.0 + from_integer(rest & 0x3ffffffUL)) * (1.0 / TWO_52);
  return fraction * from_bits(to_u64(b_exponent) << 52);
}

// As Lua's %: the result takes the sign of b.
FUNCTION f64 neap_mod(f64 a, f64 b) {
  if (is_nan(a) || is_nan(b) || abs_f64(a) == F64_INF || b == 0.0) return F64_NAN;
  f64 r = a;
  if (abs_f64(a) >= abs_f64(b)) r = with_sign_of(a, exact_remainder(abs_f64(a), abs_f64(b)));
  return r != 0.0 && (r < 0.0) != (b < 0.0) ? r + b : r;
}
