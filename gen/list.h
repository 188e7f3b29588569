// A growable array. A zeroed one is empty.
#ifndef NEAP_GEN_LIST_H
#define NEAP_GEN_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define LIST(Item) \
  struct { \
    Item *items; \
    int count, capacity; \
  }

// Appends a value. False, with the list as it was, when memory runs out.
#define LIST_ADD(list, ...) \
  (list_make_room(&(list).items, (list).count, &(list).capacity, sizeof *(list).items) && \
   ((list).items[(list).count] = (__VA_ARGS__), ++(list).count))

bool list_make_room(void *items_pointer, int count, int *capacity, size_t item_size);

#endif
