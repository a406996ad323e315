#include "latch.h"
#include "commands.h"
#include "system.h"
#include <string.h>
#include <sys/stat.h>

static char *latch_folder, *latch_path;
static int watch = -1;
static bool was_there;

void latch_watch(const char *folder, const char *path) {
  latch_folder = strdup(folder);
  latch_path = strdup(path);
  latch_check();
}

int latch_descriptor(void) { return watch; }

bool latch_is_unwatched(void) { return latch_path && watch < 0; }

bool latch_check(void) {
  if (!latch_path) return false;
  watch = system_watch(watch, latch_folder);
  struct stat found;
  bool is_there = lstat(latch_path, &found) == 0;
  if (is_there && !was_there) commands_kill_for_latch();
  return was_there = is_there;
}
