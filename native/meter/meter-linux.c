#include "meter.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#define TEXT_SIZE 16384

static bool read_text(pid_t pid, const char *name, char *text) {
  snprintf(text, TEXT_SIZE, "/proc/%d/%s", pid, name);
  int file = open(text, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  ssize_t length = read(file, text, TEXT_SIZE - 1);
  close(file);
  text[length > 0 ? length : 0] = 0;
  return length > 0;
}

static uint64_t field(const char *text, const char *label) {
  const char *found = strstr(text, label);
  return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

bool process_use_read(pid_t pid, bool is_exact, struct process_use *use) {
  char text[TEXT_SIZE];
  if (!read_text(pid, "status", text)) return false;
  *use = (struct process_use){.inner_pid = pid, .tasks = field(text, "\nThreads:")};
  const char *ids = strstr(text, "\nNSpid:");
  if (ids) sscanf(ids, "\nNSpid: %*d%*[\t]%d", &use->inner_pid);

  // Pages of files are left out, because the kernel can drop them.
  uint64_t kilobytes = field(text, "\nRssAnon:") + field(text, "\nRssShmem:") + field(text, "\nVmSwap:");
  if (is_exact && read_text(pid, "smaps_rollup", text) && strstr(text, "\nPss_Anon:"))
    kilobytes = field(text, "\nPss_Anon:") + field(text, "\nPss_Shmem:") + field(text, "\nSwapPss:");
  use->memory_bytes = kilobytes * 1024;

  // Its own time in user and kernel mode, then that of the children that it has reaped.
  uint64_t times[4];
  const char *fields = ") %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNu64 " %" SCNu64 " %" SCNu64 " %" SCNu64;
  const char *rest = read_text(pid, "stat", text) ? strrchr(text, ')') : NULL;
  if (rest && sscanf(rest, fields, times, times + 1, times + 2, times + 3) == 4)
    use->cpu_time = times[0] + times[1] + times[2] + times[3];
  return true;
}

void deleted_files_print(pid_t pid, FILE *out) {
  char path[300];
  snprintf(path, sizeof path, "/proc/%d/fd", pid);
  DIR *descriptors = opendir(path);
  if (!descriptors) return;
  for (struct dirent *entry; (entry = readdir(descriptors));) {
    struct statx file;
    struct statfs volume;
    // Without the flag, a file on a dead network mount would hold up every measurement.
    if (statx(dirfd(descriptors), entry->d_name, AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &file) < 0) continue;
    if (!S_ISREG(file.stx_mode) || file.stx_nlink > 0) continue;
    snprintf(path, sizeof path, "/proc/%d/fd/%s", pid, entry->d_name);
    bool is_in_memory = statfs(path, &volume) == 0 && volume.f_type == TMPFS_MAGIC;
    fprintf(out, ",[%ju,%ju,%ju,%d]", (uintmax_t)makedev(file.stx_dev_major, file.stx_dev_minor),
            (uintmax_t)file.stx_ino, (uintmax_t)file.stx_blocks * 512, is_in_memory);
  }
  closedir(descriptors);
}

int tasks_cap(pid_t pid, int most) {
  struct rlimit limit;
  if (prlimit(pid, RLIMIT_NPROC, NULL, &limit) < 0) return errno;
  if (limit.rlim_max > (rlim_t)most) limit.rlim_max = most;
  if (limit.rlim_cur > limit.rlim_max) limit.rlim_cur = limit.rlim_max;
  return prlimit(pid, RLIMIT_NPROC, &limit, NULL) < 0 ? errno : 0;
}
