#include "gen/ops.h"

#include <math.h>

const GenOpInfo gen_ops[GEN_OP_COUNT] = {
    [GEN_CONSTANT] = {.name = "constant"},
    [GEN_PARAM] = {.name = "param"},
    [GEN_LOAD] = {.name = "load"},
    [GEN_INDEX] = {.name = "index"},
    [GEN_PARITY] = {.name = "parity"},
    [GEN_RANDOM] = {.name = "random"},
    [GEN_GATHER] = {.name = "gather", .arity = 3, .cost = 16},
    [GEN_NEG] = {"neg", "-$0", 1, .cost = 0},
    [GEN_ABS] = {"abs", "real_abs($0)", 1, .cost = 1},
    [GEN_SQRT] = {"sqrt", "real_sqrt($0)", 1, .cost = 32},
    [GEN_FLOOR] = {"floor", "real_floor($0)", 1, .cost = 2},
    [GEN_EXP] = {"exp", "real_exp($0)", 1, 50, .is_elementary = true},
    [GEN_LOG] = {"log", "real_log($0)", 1, 70, .is_elementary = true},
    [GEN_SIN] = {"sin", "real_sin($0)", 1, 150, .is_elementary = true},
    [GEN_COS] = {"cos", "real_cos($0)", 1, 150, .is_elementary = true},
    [GEN_TAN] = {"tan", "real_tan($0)", 1, 180, .is_elementary = true},
    [GEN_SINH] = {"sinh", "real_sinh($0)", 1, 120, .is_elementary = true},
    [GEN_COSH] = {"cosh", "real_cosh($0)", 1, 80, .is_elementary = true},
    [GEN_TANH] = {"tanh", "real_tanh($0)", 1, 80, .is_elementary = true},
    [GEN_ADD] = {"add", "$0 + $1", 2, 1, .commutes = true},
    [GEN_SUB] = {"sub", "$0 - $1", 2, .cost = 1},
    [GEN_MUL] = {"mul", "$0 * $1", 2, 1, .commutes = true},
    [GEN_DIV] = {"div", "$0 / $1", 2, .cost = 32},
    [GEN_MOD] = {"mod", "real_mod($0, $1)", 2, 300, .is_elementary = true},
    [GEN_POW] = {"pow", "real_pow($0, $1)", 2, 220, .is_elementary = true},
    [GEN_ATAN] = {"atan", "real_atan($0, $1)", 2, 120, .is_elementary = true},
    [GEN_MIN] = {"min", "real_min($0, $1)", 2, .cost = 3},
    [GEN_MAX] = {"max", "real_max($0, $1)", 2, .cost = 3},
    [GEN_LT] = {"lt", "is_less($0, $1)", 2, 1, .is_condition = true},
    [GEN_LE] = {"le", "is_at_most($0, $1)", 2, 1, .is_condition = true},
    [GEN_EQ] = {"eq", "is_equal($0, $1)", 2, 1, .commutes = true, .is_condition = true},
    [GEN_NOT] = {"not", "negation($0)", 1, 0, .is_condition = true},
    [GEN_AND] = {"and", "both($0, $1)", 2, 1, .commutes = true, .is_condition = true},
    [GEN_OR] = {"or", "either($0, $1)", 2, 1, .commutes = true, .is_condition = true},
    [GEN_FMA] = {"fma", "real_fma($0, $1, $2)", 3, .cost = 1},
    [GEN_COORDINATE] = {"coordinate", "$0 + $1", 2, .cost = 1},
    [GEN_WHERE] = {"where", "where($0, $1, $2)", 3, .cost = 1},
};

// As in Lua, the remainder takes the sign of the divisor.
static double floored_remainder(double a, double b) {
  double r = fmod(a, b);
  return r != 0 && (r < 0) != (b < 0) ? r + b : r;
}

double gen_evaluate(GenOp op, const double args[3]) {
  double a = args[0], b = args[1];
  switch (op) {
  case GEN_NEG: return -a;
  case GEN_ABS: return fabs(a);
  case GEN_SQRT: return sqrt(a);
  case GEN_FLOOR: return floor(a);
  case GEN_EXP: return exp(a);
  case GEN_LOG: return log(a);
  case GEN_SIN: return sin(a);
  case GEN_COS: return cos(a);
  case GEN_TAN: return tan(a);
  case GEN_SINH: return sinh(a);
  case GEN_COSH: return cosh(a);
  case GEN_TANH: return tanh(a);
  case GEN_COORDINATE:
  case GEN_ADD: return a + b;
  case GEN_SUB: return a - b;
  case GEN_MUL: return a * b;
  case GEN_DIV: return a / b;
  case GEN_MOD: return floored_remainder(a, b);
  case GEN_POW: return pow(a, b);
  case GEN_ATAN: return atan2(a + 0.0, b + 0.0); // Adding zero drops the sign of a zero.
  case GEN_MIN: return a < b || isnan(a) ? a : b;
  case GEN_MAX: return a > b || isnan(a) ? a : b;
  case GEN_LT: return a < b;
  case GEN_LE: return a <= b;
  case GEN_EQ: return a == b;
  case GEN_NOT: return a == 0;
  case GEN_AND: return a != 0 && b != 0;
  case GEN_OR: return a != 0 || b != 0;
  case GEN_WHERE: return a != 0 ? b : args[2];
  default: return NAN;
  }
}
