#include "system.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

void system_shield(void) {
  prctl(PR_SET_DUMPABLE, 0);
  prctl(PR_SET_NAME, KEEPER_NAME);
}

void system_adopt_orphans(void) { prctl(PR_SET_CHILD_SUBREAPER, 1); }

void system_close_from(int first) {
#ifdef SYS_close_range
  if (syscall(SYS_close_range, first, ~0u, 0) == 0) return;
#endif
  for (long descriptor = first, limit = sysconf(_SC_OPEN_MAX); descriptor < limit; descriptor++)
    close(descriptor);
}

int system_watch(int watch, const char *folder) {
  if (watch < 0) watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  if (watch < 0) return -1;
  for (char events[4096]; read(watch, events, sizeof events) > 0;) continue;
  if (inotify_add_watch(watch, folder, IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF) >= 0)
    return watch;
  close(watch);
  return -1;
}

bool system_can_peek(int pid) {
  char path[32];
  snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
  return access(path, R_OK) == 0;
}

int system_namespace(void) { return open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC); }
