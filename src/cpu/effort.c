#include "src/cpu/effort.h"

#include "src/cpu/interpreter.h"

// Work is counted, not timed, so that a run always compiles the same kernels. The unit is one interpreted addition in
// one cell, or about a third of a nanosecond.
enum {
  PASS_WORK = 2000,
  LINE_CELLS = 16, // Starting a line costs as much as these.
  // A fifth of what compiling costs, as machine code also serves later runs.
  WORTH_A_KERNEL = 25000000,
  WORTH_A_VALUE = 200000,
  LARGE_PASS = 1 << 16, // In cells. It takes more for one pass to repay compiling.
  // Kernels that recur, and have come this part of the way, start with another's turn and end in the background.
  EARLY_PART = 40,
  EARLY_PASSES = 4,
};

static int64_t work_of_cell(const Tape *tape) {
  int64_t work = 2 * (int64_t)tape->results.count;
  for (int n = 0; n < tape->cells.count; n++) {
    const GenNode *node = tape->cells.items[n].node;
    const GenOpInfo *op = &gen_ops[node->op];
    work += node->is_uniform ? 1 : op->is_elementary ? op->cost : 1 + op->cost / 4;
  }
  return work;
}

static int64_t work_of_pass(const CpuCode *code, const Pass *pass) {
  int64_t cells = box_cells(pass->range), lines = cells / greater(1, pass_extent(pass, 0));
  if (pass->program->kernel->thin) lines = 0;
  return PASS_WORK + (cells + LINE_CELLS * lines) * code->cell_work;
}

static int64_t worth(const Compiler *compiler, const CpuCode *code) {
  if (compiler->compiles_all || !interpreter_can_run(&code->tape)) return 0;
  return WORTH_A_KERNEL + WORTH_A_VALUE * (int64_t)code->tape.cells.count;
}

// Gives the program machine code or a tape.
static bool find(Compiler *compiler, Program *program, Error *error) {
  if (!program->code && !compiler_find(compiler, program, error)) return false;
  CpuCode *code = program->code;
  if (code->function || code->cell_work) return true;
  if (!tape_record(&code->tape, code->kernel)) return OUT_OF_MEMORY(error);
  code->cell_work = work_of_cell(&code->tape);
  return true;
}

static void rank_by_work(Compiler *compiler) {
  for (int n = 0; n < compiler->codes.count; n++) {
    CpuCode *code = compiler->codes.items[n];
    if (!code->passes || code->function) continue;
    if (code->work >= worth(compiler, code)) code->urgency = NEEDED;
    else if (code->passes >= EARLY_PASSES && code->work >= worth(compiler, code) / EARLY_PART) code->urgency = WANTED;
  }
}

bool effort_expect(Compiler *compiler, const Pass *pass, Error *error) {
  if (compiler->compiles_all || box_cells(pass->range) < LARGE_PASS) return true;
  if (!find(compiler, pass->program, error)) return false;
  CpuCode *code = pass->program->code;
  if (!code->function && work_of_pass(code, pass) >= worth(compiler, code)) code->urgency = WANTED;
  return compiler_advance(compiler, error);
}

bool effort_prepare(Compiler *compiler, const Batch *batch, Error *error) {
  bool is_due = false;
  for (int p = 0; p < batch->passes.count; p++) {
    const Pass *pass = &batch->passes.items[p];
    if (pass->transform.basis) continue;
    if (!find(compiler, pass->program, error)) return false;
    CpuCode *code = pass->program->code;
    if (code->function) continue;
    code->work += work_of_pass(code, pass);
    code->passes++;
    is_due |= code->work >= worth(compiler, code);
  }
  if (is_due) rank_by_work(compiler);
  return (!is_due && !compiler->jobs.count) || compiler_advance(compiler, error);
}
