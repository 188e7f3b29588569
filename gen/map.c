#include "gen/map.h"

#include <stdlib.h>

struct GenMapEntry {
  uint64_t key;
  int value;
  bool taken;
};

static struct GenMapEntry *entry_for(const GenMap *map, uint64_t key) {
  size_t at = (size_t)(((key ^ key >> 32) * 0x9e3779b97f4a7c15U) >> 32);
  for (;; at++) {
    struct GenMapEntry *entry = &map->entries[at & (map->capacity - 1)];
    if (!entry->taken || entry->key == key) return entry;
  }
}

int gen_map_get(const GenMap *map, uint64_t key) {
  if (!map->count) return -1;
  const struct GenMapEntry *entry = entry_for(map, key);
  return entry->taken ? entry->value : -1;
}

bool gen_map_add(GenMap *map, uint64_t key, int value) {
  if (2 * map->count >= map->capacity) {
    GenMap larger = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 64};
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries) return false;
    for (size_t i = 0; i < map->capacity; i++)
      if (map->entries[i].taken) *entry_for(&larger, map->entries[i].key) = map->entries[i];
    free(map->entries);
    *map = larger;
  }
  *entry_for(map, key) = (struct GenMapEntry){key, value, true};
  map->count++;
  return true;
}

void gen_map_free(GenMap *map) {
  free(map->entries);
  *map = (GenMap){0};
}
