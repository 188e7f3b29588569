#include "src/base/process.h"

#include "src/base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

bool process_start(Process *process, char *const arguments[], const char *folder) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return false;
  *process = (Process){.pipe = ends[0]};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (folder) posix_spawn_file_actions_addchdir_np(&actions, folder);
  // A signal to the whole job must not kill a compiler that the step before the checkpoint needs.
  posix_spawnattr_t attributes;
  sigset_t held = interrupt_held(), blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  sigorset(&held, &held, &blocked);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &held);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  int failure = posix_spawnp(&process->id, arguments[0], &actions, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (failure) close(ends[0]);
  errno = failure;
  return !failure;
}

bool process_has_spoken(const Process *process) {
  return poll(&(struct pollfd){.fd = process->pipe, .events = POLLIN}, 1, 0) > 0;
}

void process_finish(Process *process) {
  size_t length;
  FILE *output = open_memstream(&process->output, &length);
  char buffer[4096];
  for (ssize_t count; (count = TEMP_FAILURE_RETRY(read(process->pipe, buffer, sizeof buffer))) > 0;)
    if (output) fwrite(buffer, 1, (size_t)count, output);
  if (output) fclose(output);
  close(process->pipe);

  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(process->id, &status, 0));
  process->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
