#include "src/cpu/interpreter.h"

#include "src/cpu/arithmetic.h"
#include "src/fields/elements.h"

#include <math.h>
#include <string.h>

enum { MOST_NUMBERS = 16384, MOST_CELLS = 128 };

// Cells that follow one another along an axis, and the registers for them.
typedef struct {
  const Tape *tape;
  NeapCall *call;
  double *uniforms, *running, *registers;
  int axis, width; // A register's width is the most cells that a block can have.
  int cell[3], count;
} Block;

// The uniforms, and a reduction's running results.
static int fixed_numbers(const Tape *tape) { return tape->uniforms.count + GEN_LANES * tape->kernel->outputs.count; }

bool interpreter_can_run(const Tape *tape) {
  return !tape->kernel->is_listed && fixed_numbers(tape) + 8 * tape->registers <= MOST_NUMBERS;
}

static double *register_of(const Block *block, int n) { return block->registers + (ptrdiff_t)n * block->width; }
static const double *result_of(const Block *block, int n) { return register_of(block, block->tape->results.items[n]); }

static int64_t element_at(const Block *block, const int16_t at[3]) {
  int64_t element = 0;
  for (int axis = 0; axis < 3; axis++) element += (block->cell[axis] + at[axis]) * block->call->stride[axis];
  return element;
}

static void compute_uniforms(const Block *block) {
  double *numbers = block->uniforms;
  for (int n = 0; n < block->tape->uniforms.count; n++) {
    const GenNode *node = block->tape->uniforms.items[n].node;
    const int *args = block->tape->uniforms.items[n].args;
    if (node->op == GEN_CONSTANT) numbers[n] = node->constant;
    else if (node->op == GEN_PARAM) numbers[n] = block->call->params[node->slot];
    else
      arithmetic_apply(node->op, GEN_F64, 1, numbers + n,
                       (const double *[3]){numbers + args[0], numbers + args[1], numbers + args[2]});
  }
}

static void gather(const Block *block, const GenNode *node, double *result, const double *const at[3]) {
  const GenInput *input = &block->tape->kernel->inputs.items[node->slot];
  const int64_t *stride = input->is_foreign ? block->call->other_stride : block->call->stride;
  int64_t corner = 0;
  for (int axis = 0; axis < 3; axis++) corner += ((int)node->constant >> axis & 1) * stride[axis];
  for (int n = 0; n < block->count; n++) {
    double element = at[0][n] + at[1][n] * (double)stride[1] + at[2][n] * (double)stride[2];
    elements_load(input->type, block->call->inputs[node->slot], corner + (isnan(element) ? 0 : (int64_t)element), 0, 1,
                  result + n);
  }
}

// An index, a parity or a random number.
static void locate(const Block *block, const Instruction *instruction, double *result) {
  const GenNode *node = instruction->node;
  const int16_t *at = instruction->value.at;
  int cell[3] = {block->cell[0] + at[0], block->cell[1] + at[1], block->cell[2] + at[2]};
  for (int n = 0; n < block->count; n++, cell[block->axis]++)
    result[n] = node->op == GEN_INDEX ? cell[node->slot]
                : node->op == GEN_PARITY
                    ? (cell[0] + cell[1] + cell[2]) & 1
                    : arithmetic_random(block->tape->kernel->real, block->call->draw, node->slot, cell);
}

static void execute(const Block *block, const Instruction *instruction) {
  const GenKernel *kernel = block->tape->kernel;
  const GenNode *node = instruction->node;
  double *result = register_of(block, instruction->result);
  if (node->is_uniform) {
    double number = block->uniforms[instruction->args[0]];
    arithmetic_round(kernel->real, 1, &number);
    for (int n = 0; n < block->count; n++) result[n] = number;
    return;
  }
  const double *args[3];
  for (int i = 0; i < 3; i++) args[i] = register_of(block, instruction->args[i]);
  switch (node->op) {
  case GEN_LOAD:
    elements_load(kernel->inputs.items[node->slot].type, block->call->inputs[node->slot],
                  element_at(block, instruction->value.at), block->call->stride[block->axis], block->count, result);
    break;
  case GEN_GATHER: gather(block, node, result, args); break;
  case GEN_INDEX:
  case GEN_PARITY:
  case GEN_RANDOM: locate(block, instruction, result); break;
  default: arithmetic_apply(node->op, kernel->real, block->count, result, args); return;
  }
  arithmetic_round(kernel->real, block->count, result);
}

static void keep_first_fault(const Block *block, int position, int output) {
  NeapCall *call = block->call;
  int cell[3] = {block->cell[0], block->cell[1], block->cell[2]}, axis = 2;
  cell[block->axis] += position;
  while (axis && cell[axis] == call->fault_cell[axis]) axis--;
  if (call->fault_output >= 0 && cell[axis] >= call->fault_cell[axis]) return;
  memcpy(call->fault_cell, cell, sizeof cell);
  call->fault_output = output;
}

static void test_limit(const Block *block, int limit) {
  const GenKernel *kernel = block->tape->kernel;
  NeapCall *call = block->call;
  const double *values = result_of(block, kernel->outputs.count + limit - 1);
  double most = gen_node(&kernel->graph, kernel->limits.items[limit - 1].most)->constant;
  arithmetic_round(kernel->real, 1, &most);
  for (int n = 0; n < block->count; n++) {
    if (values[n] <= most || (call->fault_limit && call->fault_limit < limit)) continue;
    if (call->fault_limit != limit) call->fault_limit = limit, call->fault_output = -1, call->fault_value = most;
    if (values[n] > call->fault_value || isnan(values[n])) call->fault_value = values[n];
    keep_first_fault(block, n, 0);
  }
}

static void store(const Block *block) {
  const GenKernel *kernel = block->tape->kernel;
  NeapCall *call = block->call;
  for (int n = 0; n < kernel->outputs.count; n++) {
    GenType type = kernel->outputs.items[n].type;
    elements_store(type, call->outputs[n], element_at(block, (int16_t[3]){0}), call->stride[block->axis], block->count,
                   result_of(block, n));
    int bad = elements_find_fault(type, block->count, result_of(block, n));
    if (bad >= 0 && !call->fault_limit) keep_first_fault(block, bad, n);
  }
  for (int limit = 1; limit <= kernel->limits.count; limit++) test_limit(block, limit);
}

static void accumulate(const Block *block) {
  const GenKernel *kernel = block->tape->kernel;
  int first = block->cell[block->axis] - block->call->from[block->axis];
  for (int output = 0; output < kernel->outputs.count; output++) {
    const double *values = result_of(block, output);
    for (int n = 0; n < block->count; n++) {
      double *lane = &block->running[output * GEN_LANES + (first + n) % GEN_LANES], x = values[n];
      if (kernel->reduce == GEN_SUM ? !isfinite(x) : isnan(x)) keep_first_fault(block, n, output);
      *lane = kernel->reduce == GEN_SUM ? *lane + x : (kernel->reduce == GEN_LEAST ? *lane < x : *lane > x) ? *lane : x;
    }
  }
}

// Goes from the block's cell along its axis.
static void run_to(Block *block, int end, void (*finish)(const Block *)) {
  for (int *along = &block->cell[block->axis]; *along < end; *along += block->count) {
    block->count = lesser(block->width, end - *along);
    for (int n = 0; n < block->tape->cells.count; n++) execute(block, &block->tape->cells.items[n]);
    finish(block);
  }
}

// Returns the place for the next line's results.
static double *reduce_line(Block *block, double *partial) {
  const GenKernel *kernel = block->tape->kernel;
  double neutral = kernel->reduce == GEN_SUM ? 0 : kernel->reduce == GEN_LEAST ? INFINITY : -INFINITY;
  for (int left; (left = block->call->to[block->axis] - block->cell[block->axis]) > 0; partial++) {
    for (int n = 0; n < GEN_LANES * kernel->outputs.count; n++) block->running[n] = neutral;
    run_to(block, block->cell[block->axis] + lesser(left, GEN_SEGMENT), accumulate);
    for (ptrdiff_t n = 0; n < kernel->outputs.count; n++)
      partial[n * block->call->partial_stride] =
          gen_combine_tree(kernel->reduce, block->running + n * GEN_LANES, GEN_LANES);
  }
  return partial;
}

void interpreter_run(const Tape *tape, NeapCall *call) {
  const GenKernel *kernel = tape->kernel;
  bool is_column = kernel->reduce == GEN_STORE && call->to[0] - call->from[0] == 1;
  const int *axes = kernel->reduce != GEN_STORE ? kernel->axes : (int[3]){is_column, !is_column, 2};
  _Alignas(64) double numbers[MOST_NUMBERS];
  int width = lesser(MOST_CELLS, (MOST_NUMBERS - fixed_numbers(tape)) / greater(1, tape->registers));
  Block block = {.tape = tape, .call = call, .registers = numbers, .axis = axes[0], .width = width};
  block.uniforms = register_of(&block, tape->registers);
  block.running = block.uniforms + tape->uniforms.count;
  compute_uniforms(&block);

  double *partial = call->partials;
  int *cell = block.cell;
  for (cell[axes[2]] = call->from[axes[2]]; cell[axes[2]] < call->to[axes[2]]; cell[axes[2]]++)
    for (cell[axes[1]] = call->from[axes[1]]; cell[axes[1]] < call->to[axes[1]]; cell[axes[1]]++) {
      cell[block.axis] = call->from[block.axis];
      if (kernel->reduce == GEN_STORE) run_to(&block, call->to[block.axis], store);
      else partial = reduce_line(&block, partial);
    }
}
