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

// For a list of pointers: appends one to this many new zeroed objects, and gives it. NULL when memory runs out.
#define LIST_NEW(list, objects) \
  list_new_item(&(list).items, &(list).count, &(list).capacity, (size_t)(objects) * sizeof **(list).items)
// Frees such a list and its objects, and leaves it empty.
#define LIST_FREE_ALL(list) \
  (list_free_all((list).items, (list).count), (list).items = NULL, (list).count = (list).capacity = 0)

bool list_make_room(void *items_pointer, int count, int *capacity, size_t item_size);
void *list_new_item(void *items_pointer, int *count, int *capacity, size_t bytes);
void list_free_all(void *items, int count);

#endif
