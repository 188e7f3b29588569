#include "src/base/machine.h"

#include "src/base/cgroup.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { MOST_THREADS = 1024 };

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

int machine_cores(const char *root) {
  cpu_set_t allowed[8]; // Linux takes up to 8,192 cores, and one set holds 1,024.
  int count = sched_getaffinity(0, sizeof allowed, allowed) == 0 ? CPU_COUNT_S(sizeof allowed, allowed) : 1;
  return (int)fmin(count, ceil(cgroup_cores(root)));
}

int machine_threads(const char *root, int ranks) {
  // Clusters and job scripts tell threaded programs their share through OpenMP's variable.
  const char *text = getenv("OMP_NUM_THREADS");
  long asked = text ? strtol(text, NULL, 10) : 0;
  int most = asked > 0 && asked <= MOST_THREADS ? (int)asked : machine_cores(root);
  if (ranks == 1) return most;
  // A launcher may have bound each rank to its own cores, or left them all to share.
  double all = fmin((double)sysconf(_SC_NPROCESSORS_ONLN), ceil(cgroup_cores(root)));
  return (int)fmax(1, fmin(all / ranks, most));
}

uint64_t machine_free_memory(void) {
  uint64_t available = within(UINT64_MAX, 1024 * number_in("/proc/meminfo", "MemAvailable"), 0);
  double allowed = cgroup_memory("");
  if (isfinite(allowed))
    available = within(available, (uint64_t)allowed, 1024 * number_in("/proc/self/status", "VmRSS"));
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    available = within(available, limit.rlim_cur, 1024 * number_in("/proc/self/status", "VmSize"));
  return available;
}
