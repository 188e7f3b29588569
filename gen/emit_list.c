#include "gen/emit_list.h"

void gen_list_write_prelude(GenWriter *writer, const char *file) {
  if (!writer->kernel->is_listed) return;
  gen_line(writer, "#define NEAP_AXES %d", writer->kernel->dim);
  gen_write_prelude(writer, file);
}

// The input that a value of the walk loads from the grid, or NULL.
static const GenInput *loaded_input(const GenKernel *kernel, int position) {
  const GenNode *node = gen_node(&kernel->graph, kernel->walk.order.items[position]);
  return node->op == GEN_LOAD && !kernel->inputs.items[node->slot].is_listed ? &kernel->inputs.items[node->slot] : NULL;
}

void gen_list_declare_lanes(GenWriter *writer) {
  for (int n = 0; n < writer->kernel->walk.order.count; n++) {
    const GenInput *input = loaded_input(writer->kernel, n);
    if (input) gen_line(writer, "%s lanes%d[LANES] = {0};", gen_types[input->type].name, n);
  }
}

void gen_list_fill_lanes(GenWriter *writer, const char *end) {
  const GenKernel *kernel = writer->kernel;
  gen_line(writer, "const uint32_t chosen = choose_lanes(call, i, %s);", end);
  gen_line(writer, "if (!chosen) continue;");
  gen_line(writer, "EACH_CHOSEN_LANE {");
  gen_line(writer, "const int64_t cell = entry_cell(call, i + l);");
  for (int n = 0; n < kernel->walk.order.count; n++) {
    const GenInput *input = loaded_input(kernel, n);
    if (!input) continue;
    fprintf(writer->out, "%*slanes%d[l] = in%td_%s[cell", 2 * writer->depth, "", n, input - kernel->inputs.items,
            input->name.text);
    gen_write_offset(writer, kernel->walk.order.items[n].at);
    fputs("];\n", writer->out);
  }
  gen_line(writer, "}");
}

void gen_list_write_load(GenWriter *writer, GenValue value) {
  const GenKernel *kernel = writer->kernel;
  int slot = gen_node(&kernel->graph, value)->slot;
  const GenInput *input = &kernel->inputs.items[slot];
  fprintf(writer->out, "load_%s(", gen_types[input->type].name);
  if (input->is_listed) fprintf(writer->out, "in%d_%s + i)", slot, input->name.text);
  else fprintf(writer->out, "lanes%d)", gen_walk_position(&kernel->walk, value));
}

static void write_lane_stores(GenWriter *writer, bool is_listed) {
  const GenKernel *kernel = writer->kernel;
  gen_line(writer, "EACH_CHOSEN_LANE {");
  if (!is_listed) gen_line(writer, "const int64_t cell = entry_cell(call, i + l);");
  for (int n = 0; n < kernel->outputs.count; n++)
    if (kernel->outputs.items[n].is_listed == is_listed)
      gen_line(writer, "out%d_%s[%s] = narrow%d[l];", n, kernel->outputs.items[n].name.text,
               is_listed ? "i + l" : "cell", n);
  gen_line(writer, "}");
}

static void write_c_stores(GenWriter *writer) {
  const GenKernel *kernel = writer->kernel;
  gen_line(writer, "real stored[%d];", kernel->outputs.count);
  for (int n = 0; n < kernel->outputs.count; n++) {
    const GenOutput *output = &kernel->outputs.items[n];
    gen_line(writer, "%s narrow%d[LANES];", gen_types[output->type].name, n);
    gen_line(writer, "stored[%d] = store_%s(narrow%d, %s);", n, gen_types[output->type].name, n,
             gen_value_name(writer, &kernel->walk, output->value).text);
  }
  gen_line(writer, "check_stored(call, i, chosen, stored, %d);", kernel->outputs.count);
  write_lane_stores(writer, false);
  gen_line(writer, "if (chosen == ALL_LANES) {");
  for (int n = 0; n < kernel->outputs.count; n++)
    if (kernel->outputs.items[n].is_listed)
      gen_line(writer, "__builtin_memcpy(out%d_%s + i, narrow%d, sizeof narrow%d);", n,
               kernel->outputs.items[n].name.text, n, n);
  gen_line(writer, "continue;");
  gen_line(writer, "}");
  write_lane_stores(writer, true);
}

// The entries of a plane's rows follow one another, so a vector can span several rows.
void gen_list_write_c(GenWriter *writer) {
  gen_list_declare_lanes(writer);
  gen_line(writer, "for (int k = from_k; k < to_k; k++) {");
  gen_line(writer, "const int j = 0, end = first_entry(call, to_i, to_j - 1, k);");
  gen_line(writer, "for (int i = first_entry(call, from_i, from_j, k); i < end; i += LANES) {");
  gen_list_fill_lanes(writer, "end");
  gen_write_values(writer);
  write_c_stores(writer);
  gen_line(writer, "}");
  gen_line(writer, "}");
}
