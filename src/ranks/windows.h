// Gives a pass that reads at computed places the rows that it will read. Probes, which run first, find those.
#ifndef NEAP_RANKS_WINDOWS_H
#define NEAP_RANKS_WINDOWS_H

#include "gen/window.h"
#include "src/ranks/copies.h"

typedef struct {
  LIST(Program *) forms; // For each kernel with gathers: its windowed form, its probes in turn, and an empty one.
  double params[2][GEN_WINDOW_PARAMS];
  LIST(void *) slabs;
  // What probes that read no field have found, as that does not change. Each is by grid and then by rank.
  LIST(Rows *) known;
  GenMap by_key;
} Windows;

// Adds what will run for a pass: itself or, if it gathers, its forms. False when memory runs out.
bool windows_add_forms(Windows *windows, Pass pass, Batch *forms);
// False if a pass gathers only from lines, which need no probe.
bool windows_are_needed(const Pass *pass);
// Turns the piece into one that reads such lines where they lie.
void windows_skip(Piece *piece);
// Turns the piece into one that reads the windows. It is valid until the next call.
bool windows_open(Windows *windows, Copies *copies, Share *share, Piece *piece);
void windows_free(Windows *windows);

#endif
