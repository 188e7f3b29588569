#include "src/cpu/team.h"

#include "src/base/machine.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdalign.h>
#include <stdlib.h>
#include <unistd.h>

// In seconds. Waking a thread takes as long as a pass over a small grid, so on an idle core it is worth staying awake.
static const double LONGEST_SPIN = 1e-3;
static const double LOST_CORE = 2e-4; // A gap this long between two looks at the clock means that another thread ran.
static const double RESPITE = 2e-2;   // How long a thread that has lost its core sleeps at every wait.
enum { POLLS = 64, CACHE_LINE = 64 };

// Member n is offered part n of every job, so that the same cells tend to stay in the same core's cache.
typedef struct {
  alignas(CACHE_LINE) sem_t offered;
  alignas(CACHE_LINE) double spins_from;
  Team *team;
  pthread_t thread;
  bool has_thread;
} Member;

struct Team {
  alignas(CACHE_LINE) sem_t finished;
  alignas(CACHE_LINE) TeamWork *work; // NULL tells the threads to end.
  void *context;
  int size, started;
  Member members[]; // The first is the caller.
};

static void relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

static bool spin_for(sem_t *awaited, Member *self) {
  double start = machine_seconds();
  for (double now = start; now >= self->spins_from && now < start + LONGEST_SPIN;) {
    for (int poll = 0; poll < POLLS; poll++) {
      if (sem_trywait(awaited) == 0) return true;
      relax();
    }
    sched_yield();
    double before = now;
    now = machine_seconds();
    if (now - before > LOST_CORE) self->spins_from = now + RESPITE;
  }
  return false;
}

static void await(sem_t *awaited, Member *self) {
  if (!spin_for(awaited, self)) TEMP_FAILURE_RETRY(sem_wait(awaited));
}

static void *serve(void *member) {
  Member *self = member;
  Team *team = self->team;
  for (await(&self->offered, self); team->work; await(&self->offered, self)) {
    team->work(team->context, (int)(self - team->members));
    sem_post(&team->finished);
  }
  return NULL;
}

// A member whose thread the system refuses never takes its part, and the caller does it instead.
static void start_members(Team *team, int count) {
  sigset_t all, before;
  sigfillset(&all); // Signals are for the threads of the program that called us.
  pthread_sigmask(SIG_SETMASK, &all, &before);
  for (; team->started < count; team->started++) {
    Member *member = &team->members[team->started];
    member->has_thread = pthread_create(&member->thread, NULL, serve, member) == 0;
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

Team *team_open(int threads, bool may_spin) {
  Team *team = aligned_alloc(CACHE_LINE, sizeof *team + (size_t)threads * sizeof(Member));
  if (!team) return NULL;
  *team = (Team){.size = threads, .started = 1};
  sem_init(&team->finished, 0, 0);
  for (int n = 0; n < threads; n++) {
    team->members[n] = (Member){.team = team, .spins_from = may_spin ? 0 : INFINITY};
    sem_init(&team->members[n].offered, 0, 0);
  }
  return team;
}

void team_close(Team *team) {
  if (!team) return;
  team->work = NULL;
  for (int n = 0; n < team->size; n++) sem_post(&team->members[n].offered);
  for (int n = 0; n < team->size; n++) {
    if (team->members[n].has_thread) pthread_join(team->members[n].thread, NULL);
    sem_destroy(&team->members[n].offered);
  }
  sem_destroy(&team->finished);
  free(team);
}

void team_run(Team *team, int parts, TeamWork *work, void *context) {
  if (parts > team->started) start_members(team, parts);
  team->work = work;
  team->context = context;
  for (int part = 1; part < parts; part++) sem_post(&team->members[part].offered);
  work(context, 0);
  int taken = 0;
  for (int part = 1; part < parts; part++) {
    if (sem_trywait(&team->members[part].offered) == 0) work(context, part);
    else taken++;
  }
  while (taken--) await(&team->finished, &team->members[0]);
}
