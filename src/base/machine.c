#include "src/base/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

double machine_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void machine_property(const char *path, const char *key, char *value, size_t size) {
  value[0] = '\0';
  FILE *file = fopen(path, "re");
  if (!file) return;
  char line[4096];
  while (fgets(line, sizeof line, file)) {
    if (strncmp(line, key, strlen(key)) != 0) continue;
    const char *rest = line + strlen(key);
    rest += strspn(rest, " \t:");
    snprintf(value, size, "%.*s", (int)strcspn(rest, "\n"), rest);
    break;
  }
  fclose(file);
}

// 0 where the file or the number is missing.
static uint64_t number_in(const char *path, const char *key) {
  char text[64];
  machine_property(path, key, text, sizeof text);
  return strtoull(text, NULL, 10);
}

uint64_t machine_peak_memory(void) { return 1024 * number_in("/proc/self/status", "VmHWM"); }

static uint64_t within(uint64_t available, uint64_t limit, uint64_t used) {
  if (!limit) return available;
  uint64_t left = limit > used ? limit - used : 0;
  return left < available ? left : available;
}

// A limit may be set on this process's control group or on any above it.
static uint64_t within_groups(uint64_t available, const char *root, char *group, const char *file, uint64_t used) {
  for (;;) {
    char path[1024];
    snprintf(path, sizeof path, "%s%s/%s", root, group, file);
    available = within(available, number_in(path, ""), used);
    char *last = strrchr(group, '/');
    if (!last) return available;
    *last = '\0';
  }
}

uint64_t machine_free_memory(void) {
  uint64_t available = within(UINT64_MAX, 1024 * number_in("/proc/meminfo", "MemAvailable"), 0);
  uint64_t resident = 1024 * number_in("/proc/self/status", "VmRSS");
  char group[512];
  machine_property("/proc/self/cgroup", "0::", group, sizeof group);
  available = within_groups(available, "/sys/fs/cgroup", group, "memory.max", resident);
  available = within_groups(available, "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes", resident);
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    available = within(available, limit.rlim_cur, 1024 * number_in("/proc/self/status", "VmSize"));
  return available;
}
