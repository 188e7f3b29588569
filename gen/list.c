#include "gen/list.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

bool list_make_room(void *items_pointer, int count, int *capacity, size_t item_size) {
  if (count < *capacity) return true;
  if (*capacity > INT_MAX / 2) return false;
  int larger = *capacity ? 2 * *capacity : 8;
  void *items;
  memcpy(&items, items_pointer, sizeof items);
  void *moved = realloc(items, (size_t)larger * item_size);
  if (!moved) return false;
  memcpy(items_pointer, &moved, sizeof moved);
  *capacity = larger;
  return true;
}
