#include "src/schedule/runtime.h"

#include <stdlib.h>
#include <string.h>

Runtime *runtime_open(Backend *backend, bool stress, Error *error) {
  Runtime *runtime = calloc(1, sizeof *runtime);
  if (!runtime) {
    backend->close(backend);
    return (void)OUT_OF_MEMORY(error), NULL;
  }
  *runtime = (Runtime){.backend = backend, .stress = stress, .clock = 1};
  return runtime;
}

static void free_binding(Binding *binding) {
  for (int i = 0; binding->output_names && i < binding_name_count(binding); i++) free(binding->output_names[i]);
  free(binding->output_names);
  free(binding->inputs);
  free(binding->outputs);
  free(binding->params);
  free(binding->pairings);
  free(binding->prefetched);
  free(binding->filled);
  free(binding->label);
}

static void free_component(Backend *backend, Component *component) {
  if (component->slab) backend->release(backend, component->slab);
  if (component->spare) backend->release(backend, component->spare);
  free(component->name);
}

static void free_grid(Backend *backend, Grid *grid) {
  free(grid->listing.row_starts);
  for (int type = 0; type < GEN_TYPE_COUNT; type++) {
    for (int i = 0; i < grid->idle[type].count; i++) backend->release(backend, grid->idle[type].items[i]);
    free(grid->idle[type].items);
  }
}

void runtime_close(Runtime *runtime) {
  if (!runtime) return;
  for (int i = 0; i < runtime->bindings.count; i++) free_binding(runtime->bindings.items[i]);
  for (int i = 0; i < runtime->components.count; i++) free_component(runtime->backend, runtime->components.items[i]);
  for (int i = 0; i < runtime->grids.count; i++) free_grid(runtime->backend, runtime->grids.items[i]);
  runtime->backend->close(runtime->backend); // It may still be compiling a kernel.
  for (int i = 0; i < runtime->programs.count; i++) gen_kernel_free(runtime->programs.items[i]->kernel);
  LIST_FREE_ALL(runtime->bindings);
  LIST_FREE_ALL(runtime->components);
  LIST_FREE_ALL(runtime->programs);
  LIST_FREE_ALL(runtime->parameters);
  LIST_FREE_ALL(runtime->grids);
  LIST_FREE_ALL(runtime->displacements);
  batch_free(&runtime->batch);
  free(runtime->awaited.items);
  free(runtime);
}

void grid_set_layout(Grid *grid, Layout layout) {
  grid->layout = layout;
  for (int axis = 0; axis < layout.dim; axis++) {
    grid->faces[axis] = layout;
    grid->faces[axis].cells[axis] += !layout.periodic[axis];
  }
}

int runtime_fit(Runtime *runtime, Layout *layout, int reach) {
  return runtime->backend->narrow ? runtime->backend->narrow(runtime->backend, layout, reach) : INT32_MAX;
}

Grid *runtime_grid(Runtime *runtime, int dim, const int cells[3], const bool periodic[3], Error *error) {
  Grid *grid = LIST_NEW(runtime->grids, 1);
  if (!grid) return (void)OUT_OF_MEMORY(error), NULL;
  Layout layout = layout_make(dim, cells, periodic, (int[3]){1, 1, 1}, 1);
  grid->reach = runtime_fit(runtime, &layout, 0);
  grid_set_layout(grid, layout);
  return grid;
}

static bool wrap_periodic_axes(Runtime *runtime, Component *component, Error *error) {
  Binding *wrap = NULL;
  for (int axis = 0; axis < component->grid->layout.dim; axis++) {
    if (!component->grid->layout.periodic[axis]) continue;
    if (!wrap) {
      Program *copier = runtime_copier(runtime, component->type, true, error);
      wrap = copier ? runtime_binding(runtime, copier, component->grid, "the periodic boundary", error) : NULL;
      if (!wrap || !binding_name_output(wrap, 0, component->name, error)) return false;
      wrap->inputs[0] = wrap->outputs[0] = component;
    }
    component->boundary[axis][0] = component->boundary[axis][1] = wrap;
  }
  return true;
}

Component *runtime_component(Runtime *runtime, Grid *grid, GenType type, int face, const char *name, Error *error) {
  if (type == GEN_F64 && !runtime->backend->has_f64) {
    error_set(error, ERROR_USAGE, "%s has no f64 arithmetic, which field '%s' needs; run with --precision f32",
              runtime->backend->device, name);
    return NULL;
  }
  Component *component = LIST_NEW(runtime->components, 1);
  if (!component) return (void)OUT_OF_MEMORY(error), NULL;
  *component = (Component){.grid = grid,
                           .type = type,
                           .name = strdup(name),
                           .face = face,
                           .layout = face < 0 ? &grid->layout : &grid->faces[face],
                           .changed = ++runtime->clock};
  return (component->name || OUT_OF_MEMORY(error)) && wrap_periodic_axes(runtime, component, error) ? component : NULL;
}

Parameter *runtime_parameter(Runtime *runtime, double value, Error *error) {
  Parameter *parameter = LIST_NEW(runtime->parameters, 1);
  if (!parameter) return (void)OUT_OF_MEMORY(error), NULL;
  *parameter = (Parameter){.value = value, .pending = -1};
  return parameter;
}

Program *runtime_program(Runtime *runtime, GenKernel *kernel, Error *error) {
  Program *program = LIST_NEW(runtime->programs, 1);
  if (!program) return gen_kernel_free(kernel), (void)OUT_OF_MEMORY(error), NULL;
  program->kernel = kernel;
  for (int n = 0; kernel->thin && n < kernel->inputs.count; n++)
    runtime->thin_reach = greater(runtime->thin_reach, gen_reach(&kernel->inputs.items[n], kernel->dim - 1));
  return program;
}

Binding *runtime_binding(Runtime *runtime, Program *program, Grid *grid, const char *label, Error *error) {
  Binding *binding = LIST_NEW(runtime->bindings, 1);
  if (!binding) return (void)OUT_OF_MEMORY(error), NULL;
  const GenKernel *kernel = program->kernel;
  *binding = (Binding){
      .program = program,
      .grid = grid,
      .other = grid,
      .range = layout_interior(&grid->layout),
      .label = strdup(label),
      .inputs = calloc((size_t)kernel->inputs.count + 1, sizeof(Component *)),
      .outputs = calloc((size_t)kernel->outputs.count + 1, sizeof(Component *)),
      .params = calloc((size_t)kernel->params.count + 1, sizeof(Parameter *)),
  };
  binding->output_names = calloc((size_t)binding_name_count(binding) + 1, sizeof(char *));
  if (binding->label && binding->inputs && binding->outputs && binding->params && binding->output_names) return binding;
  return (void)OUT_OF_MEMORY(error), NULL;
}

bool runtime_expect(Runtime *runtime, const Binding *binding, Error *error) {
  Backend *backend = runtime->backend;
  const GenKernel *kernel = binding->program->kernel;
  // The range does not show the work of a list, and switches decide which kernel will run.
  if (!backend->expect || kernel->thin || kernel->is_listed || kernel->switch_count) return true;
  return backend->expect(backend, &(Pass){.program = binding->program, .range = binding->range}, error);
}

bool binding_name_output(Binding *binding, int output, const char *name, Error *error) {
  binding->output_names[output] = strdup(name);
  return binding->output_names[output] || OUT_OF_MEMORY(error);
}

Program *runtime_copier(Runtime *runtime, GenType type, bool thin, Error *error) {
  Program **copier = &runtime->copiers[type][thin];
  if (*copier) return *copier;
  GenKernel *kernel = gen_kernel_new(thin ? "wrap" : "carry", 3);
  if (kernel) {
    kernel->real = type == GEN_F64 ? GEN_F64 : GEN_F32;
    kernel->thin = thin;
    GenValue value = gen_leaf(&kernel->graph, GEN_LOAD, gen_add_input(kernel, "value", type), (int[3]){0});
    gen_add_output(kernel, "value", type, value);
  }
  if (kernel && !gen_finish(kernel)) return *copier = runtime_program(runtime, kernel, error);
  gen_kernel_free(kernel);
  return (void)OUT_OF_MEMORY(error), NULL;
}
