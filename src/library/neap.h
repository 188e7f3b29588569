// Neap inside another program: a Lua state that answers requests, as lua/neap/hosted/ defines them.
// It sets no signal handler, starts no MPI and never ends the process. NetCDF, FFTW's planner and the Vulkan loader's
// table are shared, so only one thread may be inside these functions at a time; one that is inside `tell` is not.
#ifndef NEAP_LIBRARY_NEAP_H
#define NEAP_LIBRARY_NEAP_H

#include <stdatomic.h>
#include <stddef.h>

typedef struct NeapSession NeapSession;

// Gets a "print", "note" or "progress" at any time, and at last the "reply", or the "failure" of Lua itself.
typedef void NeapTell(const char *kind, const char *bytes, size_t size);

// NULL if there is no memory.
NeapSession *neap_open(void);
// Once `stop` is not zero, a run ends after its step, as for a signal of that number.
void neap_call(NeapSession *session, const char *request, size_t size, NeapTell *tell, const atomic_int *stop);
// From any thread, at any time: fails all Lua from now on, for a script that never reaches the end of a step.
void neap_abort(NeapSession *session);
void neap_close(NeapSession *session);

#endif
