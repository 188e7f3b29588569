// What this machine offers.
#ifndef NEAP_BASE_MACHINE_H
#define NEAP_BASE_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// On a clock that never goes back.
double machine_seconds(void);
// The cores that this process may run on, or its control group's quota of them, rounded up, if that is less.
// `root` is as in cgroup.h.
int machine_cores(const char *root);
// The default for each of this many ranks on this machine.
int machine_threads(const char *root, int ranks);
// Bytes that this process could still take, within its control group and its limits.
uint64_t machine_free_memory(void);
// The most that this process has held.
uint64_t machine_peak_memory(void);
// The text after "key:" in a file such as /proc/cpuinfo, or "".
void machine_property(const char *path, const char *key, char *value, size_t size);

#endif
