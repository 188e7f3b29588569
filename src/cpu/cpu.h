// The CPU back end: kernels built by the system's C compiler, run on a team of threads.
#ifndef NEAP_CPU_CPU_H
#define NEAP_CPU_CPU_H

#include "src/backend.h"

Backend *cpu_open(BackendOptions options, Error *error);

#endif
