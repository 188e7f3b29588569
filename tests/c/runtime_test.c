#include "tests/c/test.h"

#include "src/cpu/cpu.h"
#include "src/schedule/batch.h"
#include "src/schedule/queue.h"
#include "src/twin/twin.h"

typedef struct {
  Runtime *runtime;
  Grid *grid;
  Component *fields[3];
  Error error;
} Fixture;

// Three periodic fields of zeros.
static Fixture open_fixture(Backend *backend) {
  Fixture f = {0};
  assert_non_null(backend);
  f.runtime = runtime_open(backend, false, &f.error);
  f.grid = runtime_grid(f.runtime, 2, (int[3]){5, 4, 1}, (bool[3]){true, true, false}, &f.error);
  for (int i = 0; i < 3; i++) f.fields[i] = runtime_component(f.runtime, f.grid, GEN_F64, -1, "field", &f.error);
  return f;
}

static Backend *open_cpu(void) { return cpu_open((BackendOptions){0}, &(Error){0}); }

// Queues to = from(x, 0) + 1.
static void queue_shift(Fixture *f, int from, int to, int x) {
  GenKernel *kernel = kernel_with_inputs(1);
  finish_with(kernel, APPLY(kernel, GEN_ADD, load(kernel, 0, x, 0), gen_constant(&kernel->graph, 1)));
  Binding *binding =
      runtime_binding(f->runtime, runtime_program(f->runtime, kernel, &f->error), f->grid, "shift", &f->error);
  binding->inputs[0] = f->fields[from];
  binding->outputs[0] = f->fields[to];
  assert_true(binding_name_output(binding, 0, "out", &f->error) && queue_pass(f->runtime, binding, &f->error));
}

TEST(blocks_cover_a_range_once_in_file_order) {
  static const int shapes[][3] = {{1, 1, 1}, {700, 900, 1}, {LAYOUT_BLOCK + 5, 2, 2}, {30, 20, 999}};
  for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
    Layout layout = layout_make(3, shapes[s], (bool[3]){false}, (int[3]){2, 2, 2}, 1);
    assert_true(layout.origin % 16 == 0 && layout.stride[1] % 16 == 0);
    int64_t done = 0;
    for (Box block = {0}; layout_next_block(&layout, layout_interior(&layout), &block); done += box_cells(block)) {
      assert_int_equal(block.from[0] + shapes[s][0] * (block.from[1] + (int64_t)shapes[s][1] * block.from[2]), done);
      assert_in_range(box_cells(block), 1, LAYOUT_BLOCK);
    }
    assert_int_equal(done, box_cells(layout_interior(&layout)));
  }
}

TEST(only_a_pass_that_reads_its_neighbours_takes_a_second_slab) {
  Fixture f = open_fixture(open_cpu());
  queue_shift(&f, 0, 0, 0);
  queue_shift(&f, 0, 1, 1);
  assert_int_equal(f.grid->idle[GEN_F64].count, 0);
  queue_shift(&f, 0, 0, 1);
  queue_shift(&f, 1, 1, 1); // Takes the slab that the last pass gave back.
  assert_int_equal(f.grid->idle[GEN_F64].count, 1);
  runtime_close(f.runtime);
}

TEST(a_halo_is_filled_only_where_read_and_only_when_stale) {
  Fixture f = open_fixture(open_cpu());
  const int steps[][4] = {{0, 1, 1, 2}, {0, 2, 1, 3}, {0, 2, -2, 5}, {1, 0, 0, 6}, {0, 1, 1, 8}};
  for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
    queue_shift(&f, steps[i][0], steps[i][1], steps[i][2]);
    assert_int_equal(f.runtime->batch.passes.count, steps[i][3]);
  }
  runtime_close(f.runtime);
}

static bool run_nothing(Backend *backend, Batch *batch, Fault *fault, Error *error) {
  (void)backend, (void)batch, (void)fault, (void)error;
  return true;
}

TEST(the_twin_measures_a_wrong_back_end) {
  for (int broken = 0; broken < 2; broken++) {
    Backend *other = open_cpu();
    if (broken) other->run = run_nothing;
    Fixture f = open_fixture(twin_open(open_cpu(), other, &(Error){0}));
    queue_shift(&f, 0, 1, 0);
    assert_true(batch_flush(f.runtime, &f.error));
    int count;
    const TwinRow *rows = twin_rows(f.runtime->backend, &count);
    assert_true(count == 1 && rows[0].difference == broken);
    runtime_close(f.runtime);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(blocks_cover_a_range_once_in_file_order),
      cmocka_unit_test(only_a_pass_that_reads_its_neighbours_takes_a_second_slab),
      cmocka_unit_test(a_halo_is_filled_only_where_read_and_only_when_stale),
      cmocka_unit_test(the_twin_measures_a_wrong_back_end),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
