// Elementary functions for a device with no doubles. They are as accurate as its own.
#define neap_exp exp
#define neap_sin sin
#define neap_cos cos
#define neap_tan tan
#define neap_sinh sinh
#define neap_cosh cosh

// GLSL leaves each of the cases below undefined.
float neap_log(float x) { return x > 0 ? log(x) : x == 0 ? -REAL_INF : REAL_NAN; }
float neap_tanh(float x) { return abs(x) > 10 ? sign(x) : tanh(x); }
float neap_atan(float y, float x) { return y != 0 ? atan(y, x) : x < 0 ? 3.14159265 : 0 * x; }
precise float neap_mod(float a, float b) { return a - b * floor(a / b); }

float neap_pow(float x, float y) {
  if (y == 0) return 1;
  if (x == 0) return y > 0 ? 0 : REAL_INF;
  if (x < 0 && y != floor(y)) return REAL_NAN;
  return (x < 0 && mod(y, 2) != 0 ? -1 : 1) * pow(abs(x), y);
}
