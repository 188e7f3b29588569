#include "gen/emit_gather.h"

#include "gen/sharing.h"

enum { POINTS_AHEAD = 32 };

typedef struct {
  GenWriter *writer;
  const GenWalk *walk;
  int first;
} Group;

static const GenNode *node_at(const Group *group, int position) {
  return gen_node(&group->writer->kernel->graph, group->walk->order.items[position]);
}

static const GenInput *input_at(const Group *group, int position) {
  return &group->writer->kernel->inputs.items[node_at(group, position)->slot];
}

static GenValue index_at(const Group *group, int position, int axis) {
  return gen_argument(&group->writer->kernel->graph, group->walk->order.items[position], axis);
}

// Before the guard's branch, in it, or after it.
static int part_of(const GenWalk *walk, int position) {
  return (position >= walk->branch_start) + (position >= walk->branch_end);
}

// A gather that neighbours share stays alone, as the loop may remember it and not compute it.
static bool is_member(const Group *group, int position) {
  const GenValue *order = group->walk->order.items;
  const bool *is_shared = ((const GenPlan *)group->writer->context)->is_shared;
  if (position == group->first) return true;
  if (node_at(group, position)->op != GEN_GATHER) return false;
  for (int axis = 0; axis < 3; axis++)
    if (gen_key(index_at(group, position, axis)) != gen_key(index_at(group, group->first, axis))) return false;
  return input_at(group, position)->is_foreign == input_at(group, group->first)->is_foreign &&
         part_of(group->walk, position) == part_of(group->walk, group->first) && !is_shared[order[position].node] &&
         !is_shared[order[group->first].node];
}

// Or -1.
static int next_member(const Group *group, int position) {
  while (++position < group->walk->order.count)
    if (is_member(group, position)) return position;
  return -1;
}

static GenName name_of(const Group *group, GenValue value) { return gen_value_name(group->writer, group->walk, value); }

typedef struct {
  char text[128];
} Corner;

// The input, moved to the corner that a gather reads.
static Corner corner_at(const Group *group, int position) {
  const GenInput *input = input_at(group, position);
  int bits = (int)node_at(group, position)->constant;
  const char *y = input->is_foreign ? " + other_stride_y" : " + stride_y";
  const char *z = input->is_foreign ? " + other_stride_z" : " + stride_z";
  Corner corner;
  snprintf(corner.text, sizeof corner.text, "in%d_%s%s%s%s", node_at(group, position)->slot, input->name.text,
           bits & 1 ? " + 1" : "", bits & 2 ? y : "", bits & 4 ? z : "");
  return corner;
}

// Declares its gathers, and opens a block that has their `places`.
static void open_group(const Group *group, const char *initialiser) {
  GenWriter *writer = group->writer;
  int first = group->first;
  const char *grid = input_at(group, first)->is_foreign ? "other_" : "";
  for (int n = first; n >= 0; n = next_member(group, n))
    gen_line(writer, "real %s%s;", name_of(group, group->walk->order.items[n]).text, initialiser);
  gen_line(writer, "{");
  gen_line(writer, "const Places places = locate(%s, %s, %s, %sstride_y, %sstride_z);",
           name_of(group, index_at(group, first, 0)).text, name_of(group, index_at(group, first, 1)).text,
           name_of(group, index_at(group, first, 2)).text, grid, grid);
}

void gen_gather_write_c(GenWriter *writer, const GenWalk *walk, int position) {
  const Group group = {writer, walk, position};
  const GenValue *order = walk->order.items;
  if (next_member(&group, -1) != position) return;
  open_group(&group, "");
  gen_line(writer, "if (places.is_stretch) {");
  for (int n = position; n >= 0; n = next_member(&group, n))
    gen_line(writer, "%s = PICK(%s, %s, places);", name_of(&group, order[n]).text,
             gen_types[input_at(&group, n)->type].name, corner_at(&group, n).text);
  gen_line(writer, "} else {");
  for (int n = position; n >= 0; n = next_member(&group, n))
    gen_line(writer, "%s gathered%d[LANES];", gen_types[input_at(&group, n)->type].name, n);
  gen_line(writer, "EACH_LANE {");
  for (int n = position; n >= 0; n = next_member(&group, n))
    gen_line(writer, "gathered%d[l] = (%s)[places.at[l]];", n, corner_at(&group, n).text);
  gen_line(writer, "}");
  for (int n = position; n >= 0; n = next_member(&group, n))
    gen_line(writer, "%s = load_%s(gathered%d);", name_of(&group, order[n]).text,
             gen_types[input_at(&group, n)->type].name, n);
  gen_line(writer, "}");
  gen_line(writer, "}");
}

// Only a sample has a margin. Its corners along x mostly share a cache line.
static bool is_worth_asking(const Group *group, int position) {
  const GenNode *node = node_at(group, position);
  return node->op == GEN_GATHER && node->varies && input_at(group, position)->margin && !((int)node->constant & 1);
}

static void write_prefetches(GenWriter *writer, const GenWalk *walk, int position) {
  const Group group = {writer, walk, position};
  if (next_member(&group, -1) != position) return;
  open_group(&group, " = {0}");
  gen_line(writer, "if (!places.is_stretch) EACH_LANE {");
  for (int n = position; n >= 0; n = next_member(&group, n))
    if (is_worth_asking(&group, n))
      gen_line(writer, "__builtin_prefetch(%s + places.at[l]);", corner_at(&group, n).text);
  gen_line(writer, "}");
  gen_line(writer, "}");
}

// It writes the body again as far as the last sample, and leaves the compiler to drop what no index needs.
void gen_gather_write_lookahead(GenWriter *writer, const GenWalk *walk) {
  GenWriter own = *writer;
  own.write_gathers = write_prefetches;
  int end = writer->kernel->choices.count ? walk->branch_start : walk->order.count;
  while (end && !is_worth_asking(&(Group){writer, walk, 0}, end - 1)) end--;
  if (!end) return;
  gen_line(&own, "const int64_t ahead = i + %d;", POINTS_AHEAD);
  gen_line(&own, "if (ahead < end) {");
  gen_line(&own, "const int64_t i = ahead;");
  for (int position = 0; position < end; position++) gen_write_value(&own, walk, position, false);
  gen_line(&own, "}");
}
