#include "meter.h"
#include <errno.h>
#include <libproc.h>
#include <stdlib.h>
#include <sys/proc_info.h>
#include <sys/resource.h>
#include <sys/stat.h>

// The footprint is what Activity Monitor shows as Memory. It has compressed pages in it, and no clean ones.
bool process_use_read(pid_t pid, bool is_exact, struct process_use *use) {
  (void)is_exact;
  struct rusage_info_v2 usage;
  if (proc_pid_rusage(pid, RUSAGE_INFO_V2, (rusage_info_t *)&usage) < 0) return false;
  *use = (struct process_use){
      .inner_pid = pid,
      .tasks = 1,
      .memory_bytes = usage.ri_phys_footprint,
      .cpu_time = usage.ri_user_time + usage.ri_system_time,
  };
  return true;
}

void deleted_files_print(pid_t pid, FILE *out) {
  int size = proc_pidinfo(pid, PROC_PIDLISTFDS, 0, NULL, 0);
  struct proc_fdinfo *descriptors = size > 0 ? malloc(size) : NULL;
  if (!descriptors) return;
  size = proc_pidinfo(pid, PROC_PIDLISTFDS, 0, descriptors, size);
  for (int i = 0; i < size / (int)sizeof *descriptors; i++) {
    struct vnode_fdinfo info;
    if (descriptors[i].proc_fdtype != PROX_FDTYPE_VNODE) continue;
    if (proc_pidfdinfo(pid, descriptors[i].proc_fd, PROC_PIDFDVNODEINFO, &info, sizeof info) <= 0) continue;
    const struct vinfo_stat *file = &info.pvi.vi_stat;
    if (S_ISREG(file->vst_mode) && file->vst_nlink == 0)
      fprintf(out, ",[%ju,%ju,%ju,0]", (uintmax_t)file->vst_dev, (uintmax_t)file->vst_ino,
              (uintmax_t)file->vst_blocks * 512);
  }
  free(descriptors);
}

// RLIMIT_NPROC counts all of the user's processes here, so it cannot limit one sandbox.
int tasks_cap(pid_t pid, int most) {
  (void)pid, (void)most;
  return ENOTSUP;
}
