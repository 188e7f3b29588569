// The parts of the C emitter for listed kernels, which run over the entries of a list of cells.
// In their text `i` is the number of an entry, and `cell` its place in the grid's slabs.
#ifndef NEAP_GEN_EMIT_LIST_H
#define NEAP_GEN_EMIT_LIST_H

#include "gen/writer.h"

// Writes nothing unless the kernel is listed. The GLSL emitter uses it too.
void gen_list_write_prelude(GenWriter *writer, const char *file);

// The cells' values are copied lane by lane into arrays, and from there loaded as vectors.
void gen_list_declare_lanes(GenWriter *writer);
// Fills those arrays for the entries from `i` up to `end`, or goes on to the next turn of the loop.
void gen_list_fill_lanes(GenWriter *writer, const char *end);
void gen_list_write_load(GenWriter *writer, GenValue value);
void gen_list_write_c(GenWriter *writer);

#endif
