#include "mark.h"
#include "process-table.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysctl.h>
#include <unistd.h>

// libSystem exports this, and no public header declares it. It gives 0 for allowed and 1 for refused.
int sandbox_check(pid_t pid, const char *operation, int filter, ...);
enum { FILTER_GLOBAL_NAME = 2, CHECK_NO_REPORT = 0x40000000 };

static int check_service(pid_t pid, const char *name) {
  return sandbox_check(pid, "mach-lookup", FILTER_GLOBAL_NAME | CHECK_NO_REPORT, name);
}

static int marked_digit(pid_t pid, int place) {
  for (int digit = 0; digit < 16; digit++) {
    char name[64];
    snprintf(name, sizeof name, MARK_DIGIT, place, digit);
    if (check_service(pid, name) == 0) return digit;
  }
  return -1;
}

// The warden that the process's profile names, or 0.
static pid_t marked_warden(pid_t pid) {
  if (check_service(pid, MARK_ALLOWED) != 0 || check_service(pid, MARK_REFUSED) != 1) return 0;
  pid_t warden = 0;
  for (int place = 0; place < MARK_PLACES; place++) {
    int digit = marked_digit(pid, place);
    if (digit < 0) return 0;
    warden |= digit << 4 * place;
  }
  return warden;
}

// Orphans go to launchd here. A confined one counts as its warden's child, and any other as the child of its
// session's leader, which is the warden unless the process has made a session of its own.
static pid_t parent_of_orphan(pid_t pid) {
  pid_t parent = marked_warden(pid);
  if (!parent) parent = getsid(pid);
  return parent > 1 && parent != pid ? parent : 1;
}

bool process_row_read(pid_t pid, struct process_row *row) {
  struct kinfo_proc info;
  size_t size = sizeof info;
  int query[] = {CTL_KERN, KERN_PROC, KERN_PROC_PID, pid};
  if (sysctl(query, 4, &info, &size, NULL, 0) < 0 || size == 0) return false;
  row->pid = pid;
  row->parent = info.kp_eproc.e_ppid;
  row->group = info.kp_eproc.e_pgid;
  row->is_zombie = info.kp_proc.p_stat == SZOMB;
  snprintf(row->name, sizeof row->name, "%s", info.kp_proc.p_comm);
  if (row->parent == 1) row->parent = parent_of_orphan(pid);
  return true;
}

size_t process_ids_read(pid_t **pids) {
  int query[] = {CTL_KERN, KERN_PROC, KERN_PROC_ALL};
  size_t size = 0, count = 0;
  if (sysctl(query, 3, NULL, &size, NULL, 0) < 0) return 0;
  size *= 2; // Room for those that start before the second call.
  struct kinfo_proc *all = malloc(size);
  *pids = malloc(size / sizeof *all * sizeof **pids);
  if (all && *pids && sysctl(query, 3, all, &size, NULL, 0) == 0)
    for (; count < size / sizeof *all; count++) (*pids)[count] = all[count].kp_proc.p_pid;
  free(all);
  return count;
}
