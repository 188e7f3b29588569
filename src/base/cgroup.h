// The limits that Linux's control groups, of version 1 or 2, set on this process: the least of its own group's and of
// those above it. Each is infinite where there is none. `root` goes before every path: "" for this machine's own.
#ifndef NEAP_BASE_CGROUP_H
#define NEAP_BASE_CGROUP_H

// The CPU time that it may use, in cores, which may be a fraction.
double cgroup_cores(const char *root);
// In bytes.
double cgroup_memory(const char *root);

#endif
