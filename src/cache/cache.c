#include "src/cache/cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

void cache_open(Cache *cache) {
  const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  *cache = (Cache){0};
  if (base && base[0] == '/') cache->folder = path_format("%s/neap", base);
  else if (home && *home) cache->folder = path_format("%s/.cache/neap", home);
}

void cache_clear_scratch(Cache *cache) {
  if (cache->scratch.text[0]) disk_remove_tree(cache->scratch.text);
  cache->scratch.text[0] = '\0';
}

CacheKey cache_key(const char *maker, const char *text) {
  XXH128_hash_t hash = XXH3_128bits_withSeed(text, strlen(text), XXH3_64bits(maker, strlen(maker)));
  return (CacheKey){hash.high64, hash.low64};
}

static Path entry_in(const Path *folder, CacheKey key, const char *extension) {
  if (!folder->text[0]) return *folder;
  return path_format("%s/%016" PRIx64 "%016" PRIx64 "%s", folder->text, key.high, key.low, extension);
}

Path cache_path(const Cache *cache, CacheKey key) { return entry_in(&cache->folder, key, ""); }

void *cache_read(const Cache *cache, CacheKey key, size_t *size) {
  char *bytes = disk_read(cache_path(cache, key).text, size);
  if (bytes && *size > sizeof(uint64_t)) {
    *size -= sizeof(uint64_t);
    uint64_t seal = XXH3_64bits_withSeed(bytes, *size, key.low);
    if (!memcmp(bytes + *size, &seal, sizeof seal)) return bytes;
  }
  free(bytes);
  return NULL;
}

bool cache_write(const Cache *cache, CacheKey key, const void *bytes, size_t size) {
  uint64_t seal = XXH3_64bits_withSeed(bytes, size, key.low);
  char *sealed = malloc(size + sizeof seal);
  if (!sealed) return false;
  memcpy(sealed, bytes, size);
  memcpy(sealed + size, &seal, sizeof seal);
  Error ignored;
  bool written = cache->folder.text[0] && disk_make_folders(cache->folder.text, &ignored) &&
                 disk_write(cache_path(cache, key).text, sealed, size + sizeof seal, false, &ignored);
  free(sealed);
  return written;
}

bool cache_scratch(Cache *cache, CacheKey key, const char *extension, Path *path, Error *error) {
  if (!cache->scratch.text[0] && !disk_temporary_folder(&cache->scratch, error)) return false;
  *path = entry_in(&cache->scratch, key, extension);
  return true;
}
