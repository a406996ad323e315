// `drawbridge disable` only makes the latch. Main and the outer keeper each watch for it.
#include "commands.h"
#include "home.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Returns 0, or the errno of the failure.
static int make_latch(const char *latch) {
  int descriptor = open(latch, O_WRONLY | O_CREAT | O_EXCL, 0600);
  if (descriptor >= 0) close(descriptor);
  if (descriptor >= 0 || errno == EEXIST) return 0;
  int cause = errno;
  // An empty file needs no block, but it needs an inode. The app keeps one spare.
  char *spare = data_path("run/spare-latch");
  bool moved = rename(spare, latch) == 0;
  free(spare);
  return moved ? 0 : cause;
}

int run_disable(void) {
  char *folder = data_path(""), *latch = data_path("disabled");
  mkdir(folder, 0700);
  // A folder that was made read-only must not keep the kill switch from working.
  chmod(folder, 0700);
  int cause = make_latch(latch);
  if (cause) {
    fprintf(stderr, "drawbridge: NOT disabled: cannot create %s: %s. Quit or kill the app, which ends its processes too.\n",
            latch, strerror(cause));
  } else {
    puts("Drawbridge is disabled. Enable it again in the app.");
    // The latch has to outlast a power cut.
    int descriptor = open(folder, O_RDONLY);
    fsync(descriptor);
    close(descriptor);
  }
  free(folder);
  free(latch);
  return cause ? 1 : 0;
}
