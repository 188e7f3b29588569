// A hash map from 64-bit keys to numbers that are not negative. A zeroed one is empty.
#ifndef NEAP_GEN_MAP_H
#define NEAP_GEN_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  struct GenMapEntry *entries;
  size_t count, capacity;
} GenMap;

// -1 when the key is absent.
int gen_map_get(const GenMap *map, uint64_t key);
// The key must be absent. False when memory runs out.
bool gen_map_add(GenMap *map, uint64_t key, int value);
void gen_map_free(GenMap *map);

#endif
