// Lists of cells, over which listed kernels run. A list is a line with one cell for each entry. Its components hold
// the entries' indices and whatever else belongs to them.
#ifndef NEAP_SCHEDULE_LISTS_H
#define NEAP_SCHEDULE_LISTS_H

#include "src/schedule/runtime.h"

typedef struct {
  int cell[3];
  int point; // Where the entries are the cells round some points: whose it is, and its share of that point.
  double weight;
} Entry;

typedef LIST(Entry) Entries;

// Along one axis, the places at which a component is stored.
typedef struct {
  double first, spacing;
  double margin; // In spacings. A point that is further than this beyond the first or the last place moves back.
  int count;
  bool is_periodic;
  int order; // How many a point reads: no more than `count`, unless they are periodic.
} Places;

enum { MOST_ORDER = 12 };

// An empty list of a grid's cells.
Grid *list_new(Runtime *runtime, const Grid *grid, Error *error);

// Adds the entries that interpolation reads at a position.
bool entries_add_point(Entries *entries, const Places places[3], const double position[3], int point);
// By z, y and x. The entries of one cell keep their order.
bool entries_sort(Entries *entries, const Places places[3]);

// Makes a list of sorted entries. The columns get their points and weights, if there are enough, and then their indices
// along each stored axis. The list's other components lose their values.
bool list_fill(Runtime *runtime, Component *const *columns, int count, const Entries *entries, Error *error);

// Gives a binding of a listed kernel the part of its region that its list spans.
void list_bound(Binding *binding);

#endif
