#include "gen/emit_gather.h"

#include "gen/sharing.h"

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

void gen_gather_write_c(GenWriter *writer, const GenWalk *walk, int position) {
  const Group group = {writer, walk, position};
  const GenValue *order = walk->order.items;
  if (next_member(&group, -1) != position) return;
  const char *grid = input_at(&group, position)->is_foreign ? "other_" : "";
  for (int n = position; n >= 0; n = next_member(&group, n))
    gen_line(writer, "real %s;", name_of(&group, order[n]).text);
  gen_line(writer, "{");
  gen_line(writer, "const Places places = locate(%s, %s, %s, %sstride_y, %sstride_z);",
           name_of(&group, index_at(&group, position, 0)).text, name_of(&group, index_at(&group, position, 1)).text,
           name_of(&group, index_at(&group, position, 2)).text, grid, grid);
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
