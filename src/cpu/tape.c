#include "src/cpu/tape.h"

#include <stdlib.h>

// Where the value at one position of the kernel's walk is kept.
typedef struct {
  int uniform, held_in;
  int last_use; // The position of the last value that reads its register, or 0 if none does.
} Place;

typedef struct {
  Tape *tape;
  Place *places;
  LIST(int) free_registers;
} Recorder;

static Place *place_of(const Recorder *recorder, GenValue value) {
  return &recorder->places[gen_walk_position(&recorder->tape->kernel->walk, value)];
}

static Place *argument_of(const Recorder *recorder, GenValue value, int index) {
  return place_of(recorder, gen_argument(&recorder->tape->kernel->graph, value, index));
}

static void find_last_uses(Recorder *recorder) {
  const GenKernel *kernel = recorder->tape->kernel;
  for (int position = 0; position < kernel->walk.order.count; position++) {
    GenValue value = kernel->walk.order.items[position];
    const GenNode *node = gen_node(&kernel->graph, value);
    for (int i = 0; !node->is_uniform && i < gen_ops[node->op].arity; i++)
      argument_of(recorder, value, i)->last_use = position;
  }
  for (int n = 0; n < gen_result_count(kernel); n++)
    place_of(recorder, *gen_result(kernel, n))->last_use = kernel->walk.order.count;
}

static bool record(Recorder *recorder, int position) {
  Tape *tape = recorder->tape;
  Place *place = &recorder->places[position];
  Instruction instruction = {.value = tape->kernel->walk.order.items[position]};
  const GenNode *node = instruction.node = gen_node(&tape->kernel->graph, instruction.value);
  int arity = gen_ops[node->op].arity;
  for (int i = 0; arity && i < 3; i++) {
    const Place *argument = argument_of(recorder, instruction.value, i < arity ? i : 0);
    instruction.args[i] = node->is_uniform ? argument->uniform : argument->held_in;
  }
  if (node->is_uniform) {
    instruction.result = place->uniform = tape->uniforms.count;
    if (!LIST_ADD(tape->uniforms, instruction)) return false;
    if (!place->last_use) return true;
    instruction.args[0] = place->uniform;
  }
  instruction.result = place->held_in = recorder->free_registers.count
                                            ? recorder->free_registers.items[--recorder->free_registers.count]
                                            : tape->registers++;
  for (int i = 0; !node->is_uniform && i < arity; i++) {
    Place *argument = argument_of(recorder, instruction.value, i);
    if (argument->last_use != position) continue;
    argument->last_use = 0;
    if (!LIST_ADD(recorder->free_registers, argument->held_in)) return false;
  }
  return LIST_ADD(tape->cells, instruction);
}

bool tape_record(Tape *tape, const GenKernel *kernel) {
  *tape = (Tape){.kernel = kernel};
  Recorder recorder = {.tape = tape, .places = calloc((size_t)kernel->walk.order.count + 1, sizeof(Place))};
  bool ok = recorder.places;
  if (ok) find_last_uses(&recorder);
  for (int position = 0; ok && position < kernel->walk.order.count; position++) ok = record(&recorder, position);
  for (int n = 0; ok && n < gen_result_count(kernel); n++)
    ok = LIST_ADD(tape->results, place_of(&recorder, *gen_result(kernel, n))->held_in);
  free(recorder.places);
  free(recorder.free_registers.items);
  return ok;
}

void tape_free(Tape *tape) {
  free(tape->uniforms.items);
  free(tape->cells.items);
  free(tape->results.items);
}
