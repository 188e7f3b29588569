// Compiled kernels on disk, under XDG_CACHE_HOME. An entry is named by the hash of all that made it, ends in
// the hash of its own bytes, and appears by rename. So any number of runs can share the folder, and a damaged
// entry is only a miss.
#ifndef NEAP_CACHE_CACHE_H
#define NEAP_CACHE_CACHE_H

#include "src/base/disk.h"

#include <stdint.h>

typedef struct {
  uint64_t high, low;
} CacheKey;

typedef struct {
  Path folder;  // Empty when the user has no home.
  Path scratch; // Made on demand, and removed by cache_clear_scratch.
} Cache;

void cache_open(Cache *cache);

// `maker` describes the compiler, its flags and the processor.
CacheKey cache_key(const char *maker, const char *text);
Path cache_path(const Cache *cache, CacheKey key);

// The entry's bytes, to free. NULL when it is missing or damaged.
void *cache_read(const Cache *cache, CacheKey key, size_t *size);
// False when the cache cannot be written, which is no error.
bool cache_write(const Cache *cache, CacheKey key, const void *bytes, size_t size);

// A path in a private folder, for a compiler's work on an entry.
bool cache_scratch(Cache *cache, CacheKey key, const char *extension, Path *path, Error *error);
void cache_clear_scratch(Cache *cache);

#endif
