// The operations that a graph can hold, and what the rest of the generator knows of each.
#ifndef NEAP_GEN_OPS_H
#define NEAP_GEN_OPS_H

#include <stdbool.h>

typedef enum {
  GEN_CONSTANT,
  GEN_PARAM,
  GEN_LOAD,
  GEN_INDEX,
  GEN_PARITY,
  GEN_RANDOM,
  GEN_GATHER,
  GEN_NEG,
  GEN_ABS,
  GEN_SQRT,
  GEN_FLOOR,
  GEN_EXP,
  GEN_LOG,
  GEN_SIN,
  GEN_COS,
  GEN_TAN,
  GEN_SINH,
  GEN_COSH,
  GEN_TANH,
  GEN_ADD,
  GEN_SUB,
  GEN_MUL,
  GEN_DIV,
  GEN_MOD,
  GEN_POW,
  GEN_ATAN,
  GEN_MIN,
  GEN_MAX,
  GEN_LT,
  GEN_LE,
  GEN_EQ,
  GEN_NOT,
  GEN_AND,
  GEN_OR,
  GEN_WHERE,
  GEN_FMA,
  GEN_COORDINATE, // The grid's origin plus a distance.
  GEN_OP_COUNT
} GenOp;

typedef struct {
  const char *name;
  const char *text; // In both C and GLSL; $0 is the first argument.
  int arity;
  int cost; // Roughly, in additions.
  bool commutes;
  bool is_condition;
  bool is_elementary; // Defined in prelude/elementary.h.
} GenOpInfo;

extern const GenOpInfo gen_ops[GEN_OP_COUNT];

// The value of an operation on constants. Conditions are 0 or 1.
double gen_evaluate(GenOp op, const double args[3]);

#endif
