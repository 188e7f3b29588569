#include "src/base/cgroup.h"

#include "src/base/machine.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VALUE_SIZE = 64 };
#define UNIFIED "" // Version 2 has one hierarchy, and names no controller for it.

typedef double GroupLimit(const char *folder);

static FILE *open_under(const char *root, const char *name) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s%s", root, name);
  return fopen(path, "re");
}

static bool list_has(char *list, const char *word) {
  while (list)
    if (strcmp(strsep(&list, ","), word) == 0) return true;
  return false;
}

// Lines are "number:controller,controller:group".
static bool find_group(const char *root, const char *controller, char group[PATH_MAX]) {
  FILE *file = open_under(root, "/proc/self/cgroup");
  if (!file) return false;
  bool found = false;
  for (char line[PATH_MAX]; !found && fgets(line, sizeof line, file);) {
    char *rest = line;
    strsep(&rest, ":");
    found = list_has(strsep(&rest, ":"), controller) && rest;
    if (found) snprintf(group, PATH_MAX, "%s", strsep(&rest, "\n"));
  }
  fclose(file);
  return found;
}

// The kernel writes a space or a backslash in a mount's paths as a backslash and three octal digits.
static void unescape(char *path) {
  for (char *at = path; (at = strchr(at, '\\')) && strspn(at + 1, "01234567") >= 3; at++) {
    *at = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
    memmove(at + 1, at + 4, strlen(at + 4) + 1);
  }
}

typedef struct {
  char *group; // The one at the top of the mount. In a container it is seldom the hierarchy's own top.
  char *folder;
} Mount;

// Lines are "number parent device group folder options ... - type source controller,controller".
static bool read_mount(char *line, const char *controller, Mount *mount) {
  char *tail = strstr(line, " - ");
  if (!tail) return false;
  *tail = '\0';
  tail += strlen(" - ");
  const char *type = strsep(&tail, " ");
  strsep(&tail, " ");
  if (strcmp(type, *controller ? "cgroup" : "cgroup2") != 0) return false;
  if (*controller && !list_has(strsep(&tail, "\n"), controller)) return false;
  for (int field = 0; field < 4; field++) mount->group = strsep(&line, " ");
  mount->folder = strsep(&line, " ");
  if (!mount->group || !mount->folder) return false;
  unescape(mount->group);
  unescape(mount->folder);
  return true;
}

// From the group up to the top of the mount, if the mount holds it.
static double least_in_mount(const char *root, Mount mount, const char *group, GroupLimit *limit) {
  size_t shared = strcmp(mount.group, "/") == 0 ? 0 : strlen(mount.group);
  if (strncmp(group, mount.group, shared) != 0 || (group[shared] && group[shared] != '/')) return INFINITY;
  char folder[PATH_MAX];
  if (snprintf(folder, sizeof folder, "%s%s%s", root, mount.folder, group + shared) >= PATH_MAX) return INFINITY;
  double least = limit(folder);
  for (char *top = folder + strlen(root) + strlen(mount.folder), *last; (last = strrchr(top, '/'));) {
    *last = '\0';
    least = fmin(least, limit(folder));
  }
  return least;
}

static double least_limit(const char *root, const char *controller, GroupLimit *limit) {
  char group[PATH_MAX], *line = NULL;
  FILE *mounts = find_group(root, controller, group) ? open_under(root, "/proc/self/mountinfo") : NULL;
  if (!mounts) return INFINITY;
  double least = INFINITY;
  Mount mount;
  for (size_t size = 0; getline(&line, &size, mounts) > 0;)
    if (read_mount(line, controller, &mount)) least = fmin(least, least_in_mount(root, mount, group, limit));
  free(line);
  fclose(mounts);
  return least;
}

// The number in this place of a file's line. "max", -1 and a missing file all mean that there is no limit.
static double number_in(const char *folder, const char *file, const char *key, int place) {
  char path[PATH_MAX + VALUE_SIZE], text[VALUE_SIZE], *rest = text;
  snprintf(path, sizeof path, "%s/%s", folder, file);
  machine_property(path, key, text, sizeof text);
  double number = 0;
  for (int n = 0; n <= place; n++) number = (double)strtoll(rest, &rest, 10);
  return number > 0 ? number : INFINITY;
}

static double cores_of(double quota, double period) { return isfinite(period) ? quota / period : INFINITY; }

static double cores_v1(const char *folder) {
  return cores_of(number_in(folder, "cpu.cfs_quota_us", "", 0), number_in(folder, "cpu.cfs_period_us", "", 0));
}

static double cores_v2(const char *folder) {
  return cores_of(number_in(folder, "cpu.max", "", 0), number_in(folder, "cpu.max", "", 1));
}

// The second also knows of the groups above a container's, which are not mounted in it.
static double memory_v1(const char *folder) {
  return fmin(number_in(folder, "memory.limit_in_bytes", "", 0),
              number_in(folder, "memory.stat", "hierarchical_memory_limit", 0));
}

static double memory_v2(const char *folder) { return number_in(folder, "memory.max", "", 0); }

double cgroup_cores(const char *root) {
  return fmin(least_limit(root, "cpu", cores_v1), least_limit(root, UNIFIED, cores_v2));
}

double cgroup_memory(const char *root) {
  return fmin(least_limit(root, "memory", memory_v1), least_limit(root, UNIFIED, memory_v2));
}
