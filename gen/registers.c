#include "gen/registers.h"

#include <limits.h>
#include <stdlib.h>

enum {
  // Of the 256 words that AMD and NVIDIA allow an invocation. Addresses and the insides of operations take the rest.
  WORDS = 144,
  LOAD_COST = 4,     // In additions.
  TOO_COSTLY = 2000, // To compute again.
  SOON = 48,         // In positions. What is wanted sooner stays.
  MOST_ASSIGNED = 2, // Times the kernel's values. Past that it spills, or a driver might never finish compiling.
  NEVER = INT_MAX,
};

typedef struct GenHeld {
  int arity, args[3]; // The positions of its arguments that vary.
  int next_uses[3];   // Of each of those, after this one.
  int next_use, users;
  int cost;     // Of computing it from loads, as if nothing were shared.
  int assigned; // When, on the clock.
  int restored; // Before which position, or 0.
  bool is_live, has_load, is_result;
} GenHeld;

static const GenNode *node_at(const GenRegisters *registers, int position) {
  return gen_node(&registers->kernel->graph, registers->walk->order.items[position]);
}

static void describe(GenRegisters *registers, const GenPlan *plan, int position) {
  const GenKernel *kernel = registers->kernel;
  const GenWalk *walk = registers->walk;
  const GenNode *node = node_at(registers, position);
  GenHeld *value = &registers->values[position];
  bool is_remembered = plan && gen_plan_remembers(plan, walk->order.items[position]);
  bool is_choice = position < walk->branch_end && position >= walk->branch_end - kernel->choices.count;
  value->next_use = NEVER;
  value->has_load = node->op == GEN_LOAD && !kernel->inputs.items[node->slot].is_listed;
  value->cost = is_remembered || is_choice || node->op == GEN_GATHER ? TOO_COSTLY
                : node->op == GEN_LOAD                               ? LOAD_COST
                                                                     : greater(1, gen_ops[node->op].cost);
  for (int i = 0; !is_remembered && i < gen_ops[node->op].arity; i++) {
    int at = gen_walk_position(walk, gen_argument(&kernel->graph, walk->order.items[position], i));
    if (!node_at(registers, at)->varies) continue;
    GenHeld *argument = &registers->values[at];
    value->args[value->arity++] = at;
    value->cost = lesser(TOO_COSTLY, value->cost + argument->cost);
    value->has_load |= argument->has_load;
    argument->users++;
  }
}

bool gen_registers_open(GenRegisters *registers, const GenKernel *kernel, const GenPlan *plan) {
  const GenWalk *walk = plan ? &plan->walk : &kernel->walk;
  int count = walk->order.count;
  *registers = (GenRegisters){.kernel = plan ? &plan->kernel : kernel,
                              .walk = walk,
                              .values = calloc((size_t)count + 1, sizeof(GenHeld)),
                              .held = calloc((size_t)count + 1, sizeof(int))};
  if (!registers->values || !registers->held) return false;
  for (int n = 0; n < count; n++) describe(registers, plan, n);
  for (int i = 0; i < gen_result_count(kernel); i++) {
    GenHeld *result = &registers->values[gen_walk_position(walk, *gen_result(kernel, i))];
    result->is_result = true, result->next_use = count;
  }
  for (int n = count - 1; n >= 0; n--) {
    GenHeld *value = &registers->values[n];
    for (int i = value->arity - 1; i >= 0; i--) {
      value->next_uses[i] = registers->values[value->args[i]].next_use;
      registers->values[value->args[i]].next_use = n;
    }
  }
  return true;
}

void gen_registers_close(GenRegisters *registers) {
  free(registers->values);
  free(registers->held);
}

// Conditions are left out of the count, as they have registers of their own.
static void hold(GenRegisters *registers, int position) {
  GenHeld *value = &registers->values[position];
  if (!value->is_live && !gen_ops[node_at(registers, position)->op].is_condition)
    registers->held[registers->held_count++] = position;
  value->is_live = true, value->assigned = ++registers->clock;
}

static void drop(GenRegisters *registers, int place) {
  registers->values[registers->held[place]].is_live = false;
  registers->held[place] = registers->held[--registers->held_count];
}

// A driver's compiler would see that the same arguments give the old value, and keep that. So at least one argument
// must be new, down to a load through an address that it cannot tell is the same.
static void assign_again(GenRegisters *registers, GenWriter *writer, int position, int user) {
  GenHeld *value = &registers->values[position], *values = registers->values;
  bool is_new = false;
  int cheapest = -1;
  for (int i = 0; i < value->arity; i++) {
    const GenHeld *argument = &values[value->args[i]];
    if (!argument->is_live) assign_again(registers, writer, value->args[i], user);
    is_new |= argument->has_load && argument->assigned > value->assigned;
    if (argument->has_load && (cheapest < 0 || argument->cost < values[cheapest].cost)) cheapest = value->args[i];
  }
  if (!is_new && cheapest >= 0) assign_again(registers, writer, cheapest, user);
  if (value->has_load && !value->arity && !registers->has_moved) {
    gen_line(writer, "cell += hidden_zero;");
    registers->has_moved = true;
  }
  gen_write_again(writer, registers->walk, position);
  hold(registers, position);
  value->restored = user;
}

// A value that has served to restore another may soon serve for the next.
static int next_wanted(const GenHeld *value, int position) {
  bool may_serve = value->restored && value->users > 1 && position < value->restored + SOON;
  return may_serve ? lesser(value->next_use, position + SOON) : value->next_use;
}

static void make_room(GenRegisters *registers, int position) {
  for (int place = registers->held_count - 1; place >= 0; place--)
    if (next_wanted(&registers->values[registers->held[place]], position) == NEVER) drop(registers, place);
  if (registers->clock > MOST_ASSIGNED * registers->walk->order.count) return;
  while (registers->held_count * gen_types[registers->kernel->real].size > 4 * WORDS) {
    int best = -1;
    double best_gain = 0;
    for (int place = 0; place < registers->held_count; place++) {
      const GenHeld *value = &registers->values[registers->held[place]];
      int wait = next_wanted(value, position) - position;
      if (value->is_result || !value->has_load || value->cost == TOO_COSTLY || wait < SOON) continue;
      if (wait > best_gain * value->cost) best = place, best_gain = (double)wait / value->cost;
    }
    if (best < 0) return;
    drop(registers, best);
  }
}

void gen_registers_restore(GenRegisters *registers, GenWriter *writer, int position) {
  const GenHeld *value = &registers->values[position];
  if (!node_at(registers, position)->varies) return;
  make_room(registers, position);
  registers->has_moved = false;
  for (int i = 0; i < value->arity; i++) {
    GenHeld *argument = &registers->values[value->args[i]];
    if (!argument->is_live) assign_again(registers, writer, value->args[i], position);
    argument->next_use = value->next_uses[i];
  }
  hold(registers, position);
}
