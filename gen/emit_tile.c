#include "gen/emit_tile.h"

#include "gen/registers.h"

#include <math.h>
#include <stdlib.h>

enum {
  SLOTS = 7,     // Each holds one node for the group. In f64 they fill the 16 KiB that every device has.
  READ_COST = 4, // In additions, of a load or of a neighbour's value.
  WORTH_A_TILE = 300,
  WIDEST_MARGIN = 8,
};

// Of the values that the kernel's guard can skip, or of the others.
static int64_t cost_of(const GenKernel *kernel, const GenWalk *walk, const GenPlan *plan, bool are_guarded) {
  int64_t cost = 0;
  for (int n = 0; n < walk->order.count; n++) {
    const GenNode *node = gen_node(&kernel->graph, walk->order.items[n]);
    bool is_read = node->op == GEN_LOAD || (plan && gen_plan_remembers(plan, walk->order.items[n]));
    if (node->varies && gen_is_guarded(kernel, walk->order.items[n]) == are_guarded)
      cost += is_read ? READ_COST : gen_ops[node->op].cost;
  }
  return cost;
}

// Gives the plan its best shape, and returns what each stored cell then costs.
static double shape(GenTile *tile) {
  const GenPlan *plan = &tile->plan;
  for (int width = 64; width >= 16; width /= 2) {
    int columns = width - plan->early[0], rows = GEN_TILE_GROUP / width - plan->early[1];
    if (columns > 0 && rows > 0 && columns * rows > tile->cells[0] * tile->cells[1])
      tile->width = width, tile->cells[0] = columns, tile->cells[1] = rows;
  }
  if (!tile->width || !plan->shared.count) return INFINITY;
  return (double)cost_of(&plan->kernel, &plan->walk, plan, false) * (double)GEN_TILE_GROUP /
         (tile->cells[0] * tile->cells[1]);
}

// Sharing a node that is needed far and wide takes a wide margin, so narrower ones are tried in turn.
bool gen_tile_plan(const GenKernel *kernel, GenTile *tile) {
  *tile = (GenTile){0};
  // The shared work has no branch. A guard that hides most of the cost skips whole tiles, and a lesser one is dropped.
  int64_t hidden = cost_of(kernel, &kernel->walk, NULL, true), shown = cost_of(kernel, &kernel->walk, NULL, false);
  double least = 0.8 * (double)(hidden > shown ? hidden + shown : shown);
  GenKernel unguarded = *kernel;
  unguarded.choices.count = 0, unguarded.guarded = (GenMap){0};
  // The margin's values may be anything, so they cannot serve as indices.
  if (kernel->reduce != GEN_STORE || kernel->thin || kernel->uses_gathers || kernel->is_listed ||
      least < (double)WORTH_A_TILE)
    return true;
  for (int widest = WIDEST_MARGIN; widest > 0;) {
    GenTile tried = {.has_scout = hidden > shown};
    bool ok = gen_plan_within(&unguarded, widest, &tried.plan);
    double cost = ok ? shape(&tried) : INFINITY;
    widest = lesser(widest, greater(tried.plan.early[0], tried.plan.early[1])) - 1;
    gen_plan_free(cost < least ? &tile->plan : &tried.plan);
    if (cost < least) least = cost, *tile = tried;
    if (!ok) return false;
  }
  return true;
}

// The first invocations have no neighbours, and read this much before a slot.
static int margin_of(const GenTile *tile) { return tile->plan.early[0] + tile->width * tile->plan.early[1]; }

void gen_tile_write_prelude(GenWriter *writer, const GenTile *tile) {
  gen_line(writer, "shared real slots[%d];", margin_of(tile) + SLOTS * GEN_TILE_GROUP);
  gen_line(writer, "#define slot(n, back) slots[%d + %d * n + int(gl_LocalInvocationIndex) - back]", margin_of(tile),
           GEN_TILE_GROUP);
  if (tile->has_scout) gen_line(writer, "shared uint is_wanted;");
}

typedef struct {
  int owner;         // The shared node that it holds, or -1.
  bool is_unsettled; // It has been written, or else given up, since the last barrier.
} Slot;

typedef struct {
  const GenTile *tile;
  Slot slots[SLOTS];
  GenRegisters registers;
  int *last_read;  // By shared node: the position in the walk, or 0.
  bool *was_taken; // By position: the value was read before its turn, to free a slot.
} Body;

static int slot_of(const Body *body, int owner) {
  int slot = 0;
  while (slot < SLOTS && body->slots[slot].owner != owner) slot++;
  return slot;
}

// A row of the margin may lie below the halo. A column cannot leave the slab, which is padded.
static void write_load(GenWriter *writer, GenValue value) {
  const GenKernel *kernel = writer->kernel;
  const GenPlan *plan = &((const Body *)writer->context)->tile->plan;
  int slot = gen_node(&kernel->graph, value)->slot;
  const GenInput *input = &kernel->inputs.items[slot];
  fprintf(writer->out, "to_real(%s_at(in%d_%s, cell", gen_types[input->type].name, slot, input->name.text);
  if (value.at[1] - plan->early[1] < input->low[1]) {
    fprintf(writer->out, " + max(%d, %d - row) * stride_y", value.at[1], input->low[1]);
    value.at[1] = 0;
  }
  gen_write_offset(writer, value.at);
  fputs("))", writer->out);
}

static void write_read(GenWriter *writer, GenValue value) {
  if (gen_node(&writer->kernel->graph, value)->op == GEN_LOAD) {
    write_load(writer, value);
    return;
  }
  const Body *body = writer->context;
  int owner = gen_plan_find(&body->tile->plan, value);
  const int *high = body->tile->plan.shared.items[owner].high;
  fprintf(writer->out, "slot(%d, %d)", slot_of(body, owner),
          high[0] - value.at[0] + body->tile->width * (high[1] - value.at[1]));
}

static void write_barrier(GenWriter *writer, Body *body) {
  gen_line(writer, "barrier();");
  for (int slot = 0; slot < SLOTS; slot++) body->slots[slot].is_unsettled = false;
}

static void read_neighbour(GenWriter *writer, Body *body, int position) {
  const GenPlan *plan = &body->tile->plan;
  int owner = gen_plan_find(plan, plan->walk.order.items[position]);
  Slot *slot = &body->slots[slot_of(body, owner)];
  if (slot->is_unsettled) write_barrier(writer, body);
  gen_write_value(writer, &plan->walk, position, true);
  body->was_taken[position] = true;
  if (position == body->last_read[owner]) *slot = (Slot){-1, true};
}

// Frees the slot that has the fewest reads to come, by making them now.
static void evict(GenWriter *writer, Body *body, int position) {
  const GenPlan *plan = &body->tile->plan;
  int reads[SLOTS + 1] = {0}, fewest = 0;
  for (int n = position; n < plan->walk.order.count; n++)
    if (gen_plan_remembers(plan, plan->walk.order.items[n]))
      reads[slot_of(body, gen_plan_find(plan, plan->walk.order.items[n]))]++;
  for (int slot = 1; slot < SLOTS; slot++)
    if (reads[slot] < reads[fewest]) fewest = slot;
  for (int n = position, owner = body->slots[fewest].owner; n <= body->last_read[owner]; n++)
    if (gen_plan_remembers(plan, plan->walk.order.items[n]) && gen_plan_find(plan, plan->walk.order.items[n]) == owner)
      read_neighbour(writer, body, n);
}

static void share(GenWriter *writer, Body *body, int owner, int position) {
  const GenPlan *plan = &body->tile->plan;
  if (slot_of(body, -1) == SLOTS) evict(writer, body, position);
  int slot = 0;
  while (slot < SLOTS && (body->slots[slot].owner >= 0 || body->slots[slot].is_unsettled)) slot++;
  if (slot == SLOTS) write_barrier(writer, body), slot = slot_of(body, -1);
  body->slots[slot] = (Slot){owner, true};
  gen_line(writer, "slot(%d, 0) = %s;", slot,
           gen_value_name(writer, &plan->walk, plan->walk.order.items[position]).text);
}

static void write_body(GenWriter *writer, Body *body) {
  const GenPlan *plan = &body->tile->plan;
  const GenWalk *walk = &plan->walk;
  for (int slot = 0; slot < SLOTS; slot++) body->slots[slot].owner = -1;
  for (int n = 0; n < walk->order.count; n++)
    if (gen_plan_remembers(plan, walk->order.items[n])) body->last_read[gen_plan_find(plan, walk->order.items[n])] = n;
  for (int n = 0; n < walk->order.count; n++) {
    int owner = gen_plan_find(plan, walk->order.items[n]);
    gen_registers_restore(&body->registers, writer, n);
    if (!gen_plan_remembers(plan, walk->order.items[n])) {
      gen_write_value(writer, walk, n, false);
      if (owner >= 0 && body->last_read[owner]) share(writer, body, owner, n);
    } else if (!body->was_taken[n]) {
      read_neighbour(writer, body, n);
    }
    // No barrier can follow, as the rest is only for the tile's own cells.
    if (n + 1 != plan->shared.items[plan->shared.count - 1].walked) continue;
    write_barrier(writer, body);
    gen_line(writer, "if (!is_own) return;");
  }
}

// A tile in which the guard is false everywhere needs none of the shared work.
static void write_scout(GenWriter *writer, void (*write_stores)(GenWriter *, const GenWalk *)) {
  const GenKernel *kernel = writer->kernel;
  const GenWalk *walk = &kernel->walk;
  gen_line(writer, "if (gl_LocalInvocationIndex == 0) is_wanted = 0;");
  gen_line(writer, "barrier();");
  gen_line(writer, "{");
  for (int n = 0; n < walk->branch_start; n++) gen_write_value(writer, walk, n, false);
  gen_line(writer, "if (is_own && %s) atomicOr(is_wanted, 1);",
           gen_value_name(writer, walk, gen_argument(&kernel->graph, kernel->choices.items[0], 0)).text);
  gen_line(writer, "barrier();");
  gen_line(writer, "if (is_wanted == 0) {");
  gen_line(writer, "if (!is_own) return;");
  gen_write_false_choices(writer, walk);
  for (int n = walk->branch_end; n < walk->order.count; n++) gen_write_value(writer, walk, n, false);
  write_stores(writer, walk);
  gen_line(writer, "return;");
  gen_line(writer, "}");
  gen_line(writer, "}");
}

bool gen_tile_write(GenWriter *writer, const GenTile *tile, void (*write_stores)(GenWriter *, const GenWalk *)) {
  const GenPlan *plan = &tile->plan;
  Body body = {.tile = tile,
               .last_read = calloc((size_t)plan->shared.count, sizeof(int)),
               .was_taken = calloc((size_t)plan->walk.order.count, sizeof(bool))};
  bool ok = gen_registers_open(&body.registers, writer->kernel, plan) && body.last_read && body.was_taken;
  GenWriter own = *writer;
  own.context = &body, own.write_read = write_read;
  if (ok) {
    gen_line(&own,
             "const ivec2 local = ivec2(gl_LocalInvocationIndex %% %d, gl_LocalInvocationIndex / %d) - ivec2(%d, %d);",
             tile->width, tile->width, plan->early[0], plan->early[1]);
    gen_line(&own, "const ivec2 item = group().xy * ivec2(%d, %d) + local, last = triple(call.items).xy - 1;",
             tile->cells[0], tile->cells[1]);
    gen_line(&own, "const bool is_own = all(greaterThanEqual(local, ivec2(0))) && all(lessThanEqual(item, last));");
    gen_line(&own, "const int row = min(item.y, last.y);");
    gen_line(&own,
             "const int i = call.from[0] + min(item.x, last.x), j = call.from[1] + row, k = call.from[2] + group().z;");
    gen_line(&own, "const ivec3 place = ivec3(i, j, k);");
    gen_line(&own, "int64_t cell = i + j * stride_y + k * stride_z;");
    if (tile->has_scout) write_scout(&own, write_stores);
    own.kernel = &plan->kernel;
    write_body(&own, &body);
    write_stores(&own, &plan->walk);
  }
  gen_registers_close(&body.registers);
  free(body.last_read);
  free(body.was_taken);
  return ok;
}
