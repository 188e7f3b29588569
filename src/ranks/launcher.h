#ifndef NEAP_RANKS_LAUNCHER_H
#define NEAP_RANKS_LAUNCHER_H

#include <stdbool.h>
#include <stdlib.h>

// Whether mpirun or srun started this process as one of several.
static inline bool is_launched(void) {
  const char *size = getenv("OMPI_COMM_WORLD_SIZE");
  if (!size) size = getenv("SLURM_STEP_NUM_TASKS");
  if (!size) size = getenv("PMI_SIZE");
  return size && strtol(size, NULL, 10) > 1;
}

#endif
