#include "system.h"
#include <errno.h>
#include <fcntl.h>
#include <libproc.h>
#include <sys/event.h>
#include <sys/sysctl.h>
#include <unistd.h>

// There is no /proc here, and the system already keeps one process from another's task port.
void system_shield(void) {}

// There is no subreaper. The process table follows orphans by their mark or their session instead.
void system_adopt_orphans(void) {}

void system_close_from(int first) {
  struct proc_fdinfo open[256];
  for (bool closed = true; closed;) {
    closed = false;
    int count = proc_pidinfo(getpid(), PROC_PIDLISTFDS, 0, open, sizeof open) / (int)sizeof *open;
    for (int i = 0; i < count; i++)
      if (open[i].proc_fd >= first && close(open[i].proc_fd) == 0) closed = true;
  }
}

int system_watch(int watch, const char *folder) {
  static int watched = -1;
  if (watch >= 0) close(watch), close(watched);
  if ((watched = open(folder, O_EVTONLY | O_CLOEXEC)) < 0) return -1;
  struct kevent change;
  EV_SET(&change, watched, EVFILT_VNODE, EV_ADD, NOTE_WRITE | NOTE_DELETE | NOTE_RENAME, 0, NULL);
  watch = kqueue();
  if (kevent(watch, &change, 1, NULL, 0, NULL) == 0) return watch;
  close(watch), close(watched);
  return -1;
}

bool system_can_peek(int pid) {
  char text[65536];
  size_t size = sizeof text;
  int query[] = {CTL_KERN, KERN_PROCARGS2, pid};
  return sysctl(query, 3, text, &size, NULL, 0) == 0;
}

// Seatbelt's profile does the work of the next three. Its rules name paths, so they never go stale.
int system_restrict(void) { return RESTRICTED_SCOPES | RESTRICTED_CALLS; }

int system_namespace(void) { return errno = ENOTSUP, -1; }

int system_guard(void) { return 1; }

int system_name_terminal(void) { return 1; }
