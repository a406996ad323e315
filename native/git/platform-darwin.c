#include "platform.h"
#include <limits.h>
#include <mach-o/dyld.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// libSystem exports this, and no public header declares it. It gives 0 for allowed and 1 for refused.
int sandbox_check(pid_t pid, const char *operation, int filter, ...);
enum { FILTER_PATH = 1, CHECK_NO_REPORT = 0x40000000 };

const char *platform_own_path(void) {
  static char real[PATH_MAX];
  char given[PATH_MAX];
  uint32_t size = sizeof given;
  return *real || (_NSGetExecutablePath(given, &size) == 0 && realpath(given, real)) ? real : "";
}

const char *platform_guard_folder(void) {
  static char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%s", platform_own_path());
  char *slash = strrchr(folder, '/');
  if (slash) *slash = 0;
  return folder;
}

const char *platform_covered_git(void) { return NULL; }

const char *platform_hidden_list(void) {
  const char *path = getenv("DRAWBRIDGE_HIDDEN_PATHS");
  return path ? path : "";
}

static int check_write(const char *path) {
  return sandbox_check(getpid(), "file-write-data", FILTER_PATH | CHECK_NO_REPORT, path);
}

// The files that the user has let this command change, with a line feed on both sides of each. Seatbelt is not
// asked about them, because one may not exist yet, and its folder stays read-only.
static bool is_changeable(const char *path) {
  char line[2 * PATH_MAX + 3];
  const char *all = getenv("DRAWBRIDGE_CHANGEABLE");
  snprintf(line, sizeof line, "\n%s\n", path);
  return all && strstr(all, line);
}

bool platform_refuses_change(const char *path) {
  if (is_changeable(path)) return false;
  char nearest[PATH_MAX], control[PATH_MAX + 32];
  struct stat found;
  snprintf(nearest, sizeof nearest, "%s", path);
  // Git replaces a link, and does not write to its target.
  for (char *slash; (lstat(nearest, &found) < 0 || S_ISLNK(found.st_mode)) && (slash = strrchr(nearest, '/'));)
    *slash = 0;
  if (check_write(nearest) == 1) return true;
  if (lstat(path, &found) == 0) return false;
  // The profile also protects names that do not exist yet. Seatbelt's answer about a missing file is
  // believed only if it allows another missing file, since Apple does not document that case.
  snprintf(control, sizeof control, "%s/drawbridge-unprotected-name", nearest);
  return check_write(path) == 1 && check_write(control) == 0;
}
