// For a build without MPI.
#include "src/ranks/launcher.h"
#include "src/ranks/world.h"

#include <stdio.h>
#include <string.h>

bool world_start(Error *error) {
  return !is_launched() ||
         REFUSE(error, "this program was built without MPI; install libopenmpi-dev and build it again");
}

void world_finish(int status, const char *message) {
  if (status && message) fprintf(stderr, "neap: %s\n", message);
}

int world_rank(void) { return 0; }
int world_size(void) { return 1; }
void world_machine(int *rank, int *size) { *rank = 0, *size = 1; }
void world_broadcast(void *bytes, size_t size, int from) { (void)bytes, (void)size, (void)from; }
void world_gather(const void *own, void *all, size_t size) { memcpy(all, own, size); }
void world_sum(double *values, int count) { (void)values, (void)count; }
void world_least(double *values, int count) { (void)values, (void)count; }
Trade *world_begin_trade(const Message *messages, int count) { return (void)messages, (void)count, NULL; }
void world_end_trade(Trade *trade) { (void)trade; }
