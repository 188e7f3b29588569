#include "src/ranks/world.h"

#include "src/base/machine.h"
#include "src/ranks/launcher.h"

#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { CHUNK = 1 << 30 }; // MPI counts in ints.
enum { TAG_DATA, TAG_FAILED, TAG_TOLD, TAG_ALL_FAILED };
enum { PATIENCE = 3 }; // Seconds that a failed rank waits for the others to fail too.

static bool is_started(void) {
  int started;
  MPI_Initialized(&started);
  return started;
}

int world_rank(void) {
  int rank = 0;
  if (is_started()) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int world_size(void) {
  int size = 1;
  if (is_started()) MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

bool world_start(Error *error) {
  if (!is_launched()) return true;
  int provided;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
  if (world_size() == 1)
    return REFUSE(error,
                  "several copies were started, but not as MPI ranks; use Open MPI's mpirun, or srun --mpi=pmix");
  return world_rank() == 0 || freopen("/dev/null", "w", stdout) || FAIL(error, "cannot open /dev/null");
}

static void notify(int first, int end, int tag) {
  for (int rank = first; rank < end; rank++) MPI_Send(NULL, 0, MPI_BYTE, rank, tag, MPI_COMM_WORLD);
}

static bool await(int tag, int count, double seconds) {
  for (double end = machine_seconds() + seconds; count && machine_seconds() < end;) {
    int has_come;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
    if (has_come) MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else usleep(1000);
    count -= has_come;
  }
  return !count;
}

// The lowest rank that fails speaks, and tells those above it to keep quiet. True if every rank has failed.
static bool fail_together(const char *message) {
  int rank = world_rank(), size = world_size();
  if (rank) notify(0, 1, TAG_FAILED);
  bool is_told = rank && await(TAG_TOLD, 1, PATIENCE);
  if (!is_told) notify(rank + 1, size, TAG_TOLD);
  if (is_told || (rank && await(TAG_TOLD, 1, 1))) return await(TAG_ALL_FAILED, 1, 10 * PATIENCE);
  if (message && rank) fprintf(stderr, "neap: rank %d: %s\n", rank, message);
  else if (message) fprintf(stderr, "neap: %s\n", message);
  if (rank || !await(TAG_FAILED, size - 1, PATIENCE)) return false;
  notify(1, size, TAG_ALL_FAILED);
  return true;
}

void world_finish(int status, const char *message) {
  if (status && !fail_together(message)) MPI_Abort(MPI_COMM_WORLD, status);
  if (is_started()) MPI_Finalize();
}

void world_machine(int *rank, int *size) {
  *rank = 0, *size = 1;
  if (!is_started()) return;
  MPI_Comm machine;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, rank);
  MPI_Comm_size(machine, size);
  MPI_Comm_free(&machine);
}

static int chunk_at(size_t size, size_t done) { return size - done < CHUNK ? (int)(size - done) : CHUNK; }

void world_broadcast(void *bytes, size_t size, int from) {
  for (size_t done = 0; done < size && is_started(); done += CHUNK)
    MPI_Bcast((char *)bytes + done, chunk_at(size, done), MPI_BYTE, from, MPI_COMM_WORLD);
}

void world_gather(const void *own, void *all, size_t size) {
  if (is_started() && size <= CHUNK) {
    MPI_Allgather(own, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, MPI_COMM_WORLD);
    return;
  }
  memcpy((char *)all + (size_t)world_rank() * size, own, size);
  for (int rank = 0; rank < world_size(); rank++) world_broadcast((char *)all + (size_t)rank * size, size, rank);
}

static void reduce(double *values, int count, MPI_Op how) {
  if (is_started()) MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, how, MPI_COMM_WORLD);
}

void world_sum(double *values, int count) { reduce(values, count, MPI_SUM); }
void world_least(double *values, int count) { reduce(values, count, MPI_MIN); }

struct Trade {
  int count;
  MPI_Request requests[];
};

Trade *world_begin_trade(const Message *messages, int count) {
  size_t chunks = 0;
  for (int n = 0; n < count; n++) chunks += messages[n].size / CHUNK + 1;
  Trade *trade = calloc(1, sizeof *trade + chunks * sizeof(MPI_Request));
  for (const Message *message = messages; trade && message < messages + count; message++)
    for (size_t done = 0; done < message->size; done += CHUNK) {
      char *bytes = (char *)message->bytes + done;
      int size = chunk_at(message->size, done);
      MPI_Request *request = &trade->requests[trade->count++];
      if (message->is_sent) MPI_Isend(bytes, size, MPI_BYTE, message->peer, TAG_DATA, MPI_COMM_WORLD, request);
      else MPI_Irecv(bytes, size, MPI_BYTE, message->peer, TAG_DATA, MPI_COMM_WORLD, request);
    }
  return trade;
}

void world_end_trade(Trade *trade) {
  MPI_Waitall(trade->count, trade->requests, MPI_STATUSES_IGNORE);
  free(trade);
}
