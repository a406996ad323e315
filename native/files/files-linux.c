#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>

#include "files.h"

int copy_attributes(int from, int to) {
  char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
  ssize_t length = flistxattr(from, names, sizeof names);
  if (length < 0) return errno == ENOTSUP ? 0 : -1;
  // A new file inherits its folder's default list, which the old one may not have had.
  fremovexattr(to, "system.posix_acl_access");
  for (char *name = names; name < names + length; name += strlen(name) + 1) {
    // The kernel drops this on any write, so that new content never inherits a privilege.
    if (strcmp(name, "security.capability") == 0) continue;
    ssize_t size = fgetxattr(from, name, value, sizeof value);
    if (size < 0 || fsetxattr(to, name, value, (size_t)size, 0) < 0) return -1;
  }
  return 0;
}

int rename_exclusive(const char *from, const char *to) {
  return renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
}
