// cmocka, with the headers that it needs before it.
#ifndef NEAP_TESTS_TEST_H
#define NEAP_TESTS_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "gen/kernel.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define APPLY(kernel, op, ...) gen_apply(&(kernel)->graph, op, (GenValue[]){__VA_ARGS__})

static inline GenValue load(GenKernel *kernel, int slot, int x, int y) {
  return gen_leaf(&kernel->graph, GEN_LOAD, slot, (int[3]){x, y, 0});
}

// A 2-D kernel with this many f64 inputs, and no outputs yet.
static inline GenKernel *kernel_with_inputs(int count) {
  GenKernel *kernel = gen_kernel_new("test", 2);
  assert_non_null(kernel);
  while (count--) gen_add_input(kernel, "in", GEN_F64);
  return kernel;
}

static inline void finish_with(GenKernel *kernel, GenValue value) {
  gen_add_output(kernel, "out", GEN_F64, value);
  assert_null(gen_finish(kernel));
}

#endif
