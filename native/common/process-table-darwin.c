#include "process-table.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysctl.h>
#include <unistd.h>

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
  // Orphans go to launchd here. One that has stayed in its session counts as the leader's child.
  pid_t session = row->parent == 1 ? getsid(pid) : -1;
  if (session > 1 && session != pid) row->parent = session;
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
