// Threads that share the parts of a job, and that get out of the way on a busy machine.
//
// OpenMP's threads spin for a time that only the user's environment can set, and all must reach each barrier. So two
// runs on the same cores spend their time waiting for threads that are not running. Here a waiting thread spins only
// while nothing else wants its core, and the caller takes back any part that its thread has not begun.
#ifndef NEAP_CPU_TEAM_H
#define NEAP_CPU_TEAM_H

#include <stdbool.h>

typedef struct Team Team;
typedef void TeamWork(void *context, int part);

// `threads` counts the caller's. The others start when first needed. NULL when memory runs out.
Team *team_open(int threads, bool may_spin);
void team_close(Team *team);

// Calls `work` once for each part, of which there are at most `threads`, and returns when all have ended.
// Parts may run one after another, so none may wait for another.
void team_run(Team *team, int parts, TeamWork *work, void *context);

#endif
