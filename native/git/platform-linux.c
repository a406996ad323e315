// The paths in /run/sandbox are those of main/core/confinement/git-guard/git-guard.ts.
#include "platform.h"
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

const char *platform_own_path(void) {
  static char path[PATH_MAX];
  return *path || readlink("/proc/self/exe", path, sizeof path - 1) > 0 ? path : "";
}

const char *platform_guard_folder(void) {
  static char own[PATH_MAX];
  return platform_covered_git() ? "/run/sandbox/git-guard" : dirname(strcpy(own, platform_own_path()));
}

const char *platform_covered_git(void) {
  const char *path = "/run/sandbox/system-git/git";
  return access(path, X_OK) == 0 ? path : NULL;
}

const char *platform_hidden_list(void) { return "/run/sandbox/hidden-paths"; }

// Whatever is protected or hidden is a read-only mount, or lies in one.
bool platform_refuses_change(const char *path) {
  char copy[PATH_MAX], *nearest = copy;
  struct stat found;
  struct statvfs volume;
  snprintf(copy, sizeof copy, "%s", path);
  // Git replaces a link, and does not write to its target.
  while (strlen(nearest) > 1 && (lstat(nearest, &found) < 0 || S_ISLNK(found.st_mode)))
    nearest = dirname(nearest);
  return statvfs(nearest, &volume) == 0 && volume.f_flag & ST_RDONLY;
}
