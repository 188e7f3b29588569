#include "tests/c/test.h"

#include "gen/emit.h"
#include "gen/sharing.h"
#include "gen/switches.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define assert_same(a, b) assert_int_equal(gen_key(a), gen_key(b))

static int count_ops(const GenKernel *kernel, GenOp op) {
  int count = 0;
  for (int i = 0; i < kernel->walk.order.count; i++)
    count += gen_node(&kernel->graph, kernel->walk.order.items[i])->op == op;
  return count;
}

static int occurrences(const char *text, const char *word) {
  int count = 0;
  for (; (text = strstr(text, word)); text++) count++;
  return count;
}

TEST(equal_and_shifted_expressions_share_a_node) {
  GenKernel *k = kernel_with_inputs(2);
  GenValue here = APPLY(k, GEN_ADD, load(k, 0, 0, 0), load(k, 1, 1, 0));
  assert_same(here, APPLY(k, GEN_ADD, load(k, 1, 1, 0), load(k, 0, 0, 0)));
  assert_same(gen_shift(&k->graph, here, (int16_t[3]){-3, 2, 0}),
              APPLY(k, GEN_ADD, load(k, 1, -2, 2), load(k, 0, -3, 2)));
  assert_int_not_equal(here.node, APPLY(k, GEN_ADD, load(k, 0, 1, 0), load(k, 1, 0, 0)).node);
  gen_kernel_free(k);
}

TEST(constants_and_signs_fold) {
  GenKernel *k = kernel_with_inputs(2);
  GenValue a = load(k, 0, 0, 0), b = load(k, 1, 0, 0), zero = gen_constant(&k->graph, 0);
  GenValue one = gen_constant(&k->graph, 1), two = gen_constant(&k->graph, 2), minus_a = APPLY(k, GEN_NEG, a);
  const GenValue pairs[][2] = {
      {APPLY(k, GEN_ADD, one, one), two},
      {APPLY(k, GEN_MOD, gen_constant(&k->graph, -7), two), one},
      {APPLY(k, GEN_ADD, zero, a), a},
      {APPLY(k, GEN_MUL, a, one), a},
      {APPLY(k, GEN_MUL, a, zero), zero},
      {APPLY(k, GEN_SUB, zero, minus_a), a},
      {APPLY(k, GEN_ADD, minus_a, b), APPLY(k, GEN_SUB, b, a)},
      {APPLY(k, GEN_MUL, minus_a, minus_a), APPLY(k, GEN_POW, a, two)},
      {APPLY(k, GEN_WHERE, APPLY(k, GEN_LT, two, one), a, b), b},
      {APPLY(k, GEN_AND, one, APPLY(k, GEN_LT, a, b)), APPLY(k, GEN_LT, a, b)},
      {APPLY(k, GEN_OR, APPLY(k, GEN_LT, a, b), one), one},
  };
  for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) assert_same(pairs[i][0], pairs[i][1]);
  assert_true(isnan(gen_evaluate(GEN_MIN, (double[3]){NAN, 1})) && isnan(gen_evaluate(GEN_MAX, (double[3]){1, NAN})));
  gen_kernel_free(k);
}

TEST(divisions_share_a_reciprocal_unless_rounded) {
  for (int rounded = 0; rounded < 2; rounded++) {
    GenKernel *k = kernel_with_inputs(3);
    GenValue first = APPLY(k, GEN_DIV, load(k, 0, 0, 0), load(k, 2, 0, 0));
    GenValue second = APPLY(k, GEN_DIV, load(k, 1, 0, 0), load(k, 2, 0, 0));
    finish_with(k, APPLY(k, GEN_ADD, first, rounded ? APPLY(k, GEN_FLOOR, second) : second));
    assert_int_equal(count_ops(k, GEN_DIV), rounded ? 2 : 1);
    gen_kernel_free(k);
  }
}

TEST(reach_comes_from_what_is_used) {
  GenKernel *k = kernel_with_inputs(3);
  load(k, 2, 9, 9);
  finish_with(k, APPLY(k, GEN_ADD, APPLY(k, GEN_SUB, load(k, 0, -2, 0), load(k, 0, 0, 3)), load(k, 1, 1, 1)));
  const GenInput *inputs = k->inputs.items;
  assert_memory_equal(inputs[0].low, ((int[3]){-2, 0, 0}), sizeof inputs->low);
  assert_memory_equal(inputs[0].high, ((int[3]){0, 3, 0}), sizeof inputs->high);
  assert_true(!inputs[0].diagonal && inputs[1].diagonal && !inputs[2].used);
  gen_kernel_free(k);
}

TEST(a_root_that_five_cells_share_is_taken_once) {
  static const int star[5][2] = {{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}};
  GenKernel *k = kernel_with_inputs(1);
  GenValue sum = gen_constant(&k->graph, 0);
  for (int i = 0; i < 5; i++) sum = APPLY(k, GEN_ADD, sum, APPLY(k, GEN_SQRT, load(k, 0, star[i][0], star[i][1])));
  finish_with(k, sum);
  GenPlan plan;
  assert_true(gen_plan(k, &plan));
  assert_true(plan.shared.count == 1 && plan.rows == 2 && plan.early[0] == 2 && plan.early[1] == 2);
  char *text = gen_emit_c(k);
  assert_int_equal(occurrences(text, "= real_sqrt("), 1);
  free(text);
  gen_plan_free(&plan);
  gen_kernel_free(k);
}

TEST(a_costly_branch_is_guarded_but_what_it_shares_is_not) {
  GenKernel *k = kernel_with_inputs(2);
  GenValue common = APPLY(k, GEN_SQRT, load(k, 0, 0, 0)), rare = APPLY(k, GEN_EXP, common);
  finish_with(k, APPLY(k, GEN_WHERE, APPLY(k, GEN_LT, load(k, 1, 0, 0), common), rare, common));
  assert_true(k->choices.count == 1 && gen_is_guarded(k, rare) && !gen_is_guarded(k, common));
  gen_kernel_free(k);
}

TEST(products_fuse_only_in_f32_and_never_into_a_decision) {
  for (int variant = 0; variant < 3; variant++) {
    GenKernel *k = kernel_with_inputs(2);
    k->real = variant ? GEN_F32 : GEN_F64;
    GenValue sum = APPLY(k, GEN_SUB, load(k, 0, 0, 0), APPLY(k, GEN_MUL, load(k, 0, 1, 0), load(k, 1, 0, 0)));
    finish_with(k, variant == 2 ? APPLY(k, GEN_FLOOR, sum) : sum);
    assert_int_equal(count_ops(k, GEN_FMA), variant == 1);
    gen_kernel_free(k);
  }
}

TEST(halves_merge_only_where_that_saves_work) {
  for (int is_spread = 0; is_spread < 2; is_spread++) {
    GenKernel *k = kernel_with_inputs(3);
    GenValue half = gen_constant(&k->graph, 0.5), a = APPLY(k, GEN_MUL, half, load(k, 0, 0, 0));
    GenValue b = load(k, 1, 0, 0), c = load(k, 2, 0, 0);
    finish_with(k, is_spread ? APPLY(k, GEN_ATAN, APPLY(k, GEN_MUL, a, b), APPLY(k, GEN_MUL, a, c))
                             : APPLY(k, GEN_MUL, half, APPLY(k, GEN_SUB, a, APPLY(k, GEN_MUL, half, b))));
    assert_int_equal(count_ops(k, GEN_MUL), is_spread ? 3 : 1);
    gen_kernel_free(k);
  }
}

TEST(a_switch_leaves_only_the_branch_that_it_takes) {
  GenKernel *k = kernel_with_inputs(2);
  GenValue costly = load(k, 1, 2, 0), level = gen_leaf(&k->graph, GEN_PARAM, gen_add_param(k, "level"), NULL);
  for (int n = 0; n < 20; n++) costly = APPLY(k, GEN_SQRT, costly);
  finish_with(k, APPLY(k, GEN_WHERE, APPLY(k, GEN_LT, gen_constant(&k->graph, 3), level), costly, load(k, 0, 0, 0)));
  assert_true(k->switch_count == 1 && !gen_switch_is_on(k, 0, 3) && gen_switch_is_on(k, 0, 4));
  for (unsigned is_on = 0; is_on < 2; is_on++) {
    GenKernel *switched = gen_switched(k, is_on);
    assert_int_equal(count_ops(switched, GEN_SQRT), 20 * is_on);
    assert_true(!count_ops(switched, GEN_WHERE) && switched->inputs.items[1].used == is_on);
    gen_kernel_free(switched);
  }
  gen_kernel_free(k);
}

TEST(too_large_a_graph_is_an_error) {
  GenKernel *k = kernel_with_inputs(1);
  GenValue value = load(k, 0, 0, 0);
  for (int i = 0; i < GEN_MAX_NODES; i++) value = APPLY(k, GEN_SQRT, value);
  gen_add_output(k, "out", GEN_F64, value);
  assert_non_null(strstr(gen_finish(k), "split it"));
  gen_kernel_free(k);
}

TEST(names_are_safe_in_code) { assert_string_equal(gen_name("_a */\n#b__c").text, "a_b_c"); }

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(equal_and_shifted_expressions_share_a_node),
      cmocka_unit_test(constants_and_signs_fold),
      cmocka_unit_test(divisions_share_a_reciprocal_unless_rounded),
      cmocka_unit_test(reach_comes_from_what_is_used),
      cmocka_unit_test(a_root_that_five_cells_share_is_taken_once),
      cmocka_unit_test(a_costly_branch_is_guarded_but_what_it_shares_is_not),
      cmocka_unit_test(products_fuse_only_in_f32_and_never_into_a_decision),
      cmocka_unit_test(halves_merge_only_where_that_saves_work),
      cmocka_unit_test(a_switch_leaves_only_the_branch_that_it_takes),
      cmocka_unit_test(too_large_a_graph_is_an_error),
      cmocka_unit_test(names_are_safe_in_code),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
