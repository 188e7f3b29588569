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

void *list_new_item(void *items_pointer, int *count, int *capacity, size_t bytes) {
  void *item = list_make_room(items_pointer, *count, capacity, sizeof item) ? calloc(1, bytes) : NULL, **items;
  memcpy(&items, items_pointer, sizeof items);
  if (item) items[(*count)++] = item;
  return item;
}

void list_free_all(void *items, int count) {
  for (int n = 0; n < count; n++) free(((void **)items)[n]);
  free(items);
}
