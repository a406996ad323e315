// `keeper guard` adds protective mounts to a running sandbox, whose mount namespace is descriptor 3.
// Paths are resolved inside, so a link that an agent swaps in can bring nothing from outside, and a
// mount that was lost when the user replaced its file is restored under the jobs that are running.
// Standard input holds records of a letter, a path and a NUL: `p` pins a folder in place, `r` makes a
// path read-only, `h` hides it. `v` has "DEVICE:INODE " before its path, and verifies what is mounted there.
// `s` has "BYTES " before its path, and limits the size of the tmpfs there. `c` has "SOURCE " before its
// path, and covers the path with that link or folder. `u` takes a cover away again, and has the
// "INODE " of the path's folder before the path.
#include "system.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define NAMESPACE 3
#define TERMINAL 4

// Spelled out because older headers lack them.
enum { OPEN_TREE = 428, MOVE_MOUNT = 429, AS_COPY = 1, FROM_DESCRIPTOR = 4 };

static int make_read_only(const char *path) {
  struct statvfs now;
  if (statvfs(path, &now) < 0) return -1;
  // A remount in a user namespace has to repeat the flags that are locked.
  unsigned long kept = now.f_flag & ST_NOEXEC ? MS_NOEXEC : 0;
  return mount(NULL, path, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NODEV | kept, NULL);
}

static int apply(char kind, const char *path) {
  struct statx found;
  struct statvfs volume;
  if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_TYPE, &found) < 0) return -1;
  if (S_ISLNK(found.stx_mode)) return 0;
  if (statvfs(path, &volume) < 0) return -1;
  bool is_mounted = found.stx_attributes & STATX_ATTR_MOUNT_ROOT;

  if (kind == 'h' && S_ISDIR(found.stx_mode))
    return mount("tmpfs", path, "tmpfs", MS_RDONLY | MS_NOSUID | MS_NODEV, "mode=0755");
  if (kind == 'h') {
    if (S_ISCHR(found.stx_mode)) return 0;
    return mount("/dev/null", path, NULL, MS_BIND, NULL) < 0 ? -1 : make_read_only(path);
  }
  if (volume.f_flag & ST_RDONLY) return 0;
  if (!is_mounted && mount(path, path, NULL, MS_BIND | MS_REC, NULL) < 0) return -1;
  return kind == 'r' ? make_read_only(path) : 0;
}

// The source is the client's to remove or swap. So the real file is made read-only first, and stays so if
// the cover cannot be laid.
static int cover(char *record) {
  char *path = strchr(record, ' ');
  if (!path) return errno = EINVAL, -1;
  *path++ = 0;
  struct stat source, now;
  bool is_covered = lstat(record, &source) == 0 && lstat(path, &now) == 0 && source.st_dev == now.st_dev &&
                    source.st_ino == now.st_ino;
  if (is_covered) return 0;
  if (apply('r', path) < 0) return -1;
  int copy = syscall(OPEN_TREE, AT_FDCWD, record, AS_COPY | AT_SYMLINK_NOFOLLOW);
  if (copy < 0) return 0;
  syscall(MOVE_MOUNT, copy, "", AT_FDCWD, path, FROM_DESCRIPTOR);
  return close(copy);
}

// The folder is checked by its inode, because a job could move another repository to that path.
static int uncover(char *record) {
  char *path, *name = strrchr(record, '/');
  unsigned long long inode = strtoull(record, &path, 10);
  struct stat folder;
  if (!name || *path++ != ' ') return errno = EINVAL, -1;
  *name++ = 0;
  if (chdir(path) < 0 || stat(".", &folder) < 0 || folder.st_ino != inode) return 0;
  for (int layer = 0; layer < 2; layer++) umount2(name, MNT_DETACH | UMOUNT_NOFOLLOW);
  return 0;
}

static int change_mounts(char kind, char *rest) {
  return kind == 'c' ? cover(rest) : kind == 'u' ? uncover(rest) : apply(kind, rest);
}

static bool is_expected(const char *record) {
  unsigned long long device, inode;
  int path = 0;
  struct statx found;
  return sscanf(record, "%llu:%llu %n", &device, &inode, &path) == 2 &&
         statx(AT_FDCWD, record + path, AT_SYMLINK_NOFOLLOW, STATX_INO, &found) == 0 &&
         found.stx_attributes & STATX_ATTR_MOUNT_ROOT && found.stx_ino == inode &&
         makedev(found.stx_dev_major, found.stx_dev_minor) == device;
}

static int limit_size(const char *record) {
  unsigned long long bytes;
  int path = 0;
  struct statvfs now;
  if (sscanf(record, "%llu %n", &bytes, &path) != 1 || statvfs(record + path, &now) < 0) return -1;
  // The kernel refuses a size below what is in use.
  unsigned long long used = (unsigned long long)(now.f_blocks - now.f_bfree) * now.f_frsize;
  // Empty files take memory too, so their number is limited in proportion.
  unsigned long long files = now.f_files - now.f_ffree + 1024 + bytes / 4096;
  char options[80];
  snprintf(options, sizeof options, "size=%llu,nr_inodes=%llu", bytes > used ? bytes : used, files);
  return mount(NULL, record + path, NULL, MS_REMOUNT | MS_NOSUID | MS_NODEV, options);
}

static void become_owner(void) {
  int owner = ioctl(NAMESPACE, NS_GET_USERNS);
  // This fails for root, who may be in that user namespace already. The caller's next call is the test.
  if (owner >= 0) setns(owner, CLONE_NEWUSER);
}

// The sandbox has a /dev/pts of its own, so ttyname() finds the terminal only if /dev shows it.
int system_name_terminal(void) {
  char outside[64], inside[80];
  if (ttyname_r(TERMINAL, outside, sizeof outside)) return 1;
  snprintf(inside, sizeof inside, "/dev/tty-%s", strrchr(outside, '/') + 1);
  become_owner();
  // A mount can be copied only out of a namespace that the caller owns.
  int copy = unshare(CLONE_NEWNS) < 0 ? -1 : syscall(OPEN_TREE, AT_FDCWD, outside, AS_COPY);
  if (copy < 0 || setns(NAMESPACE, CLONE_NEWNS) < 0) return 1;
  // What a closed terminal with this number has left.
  umount2(inside, MNT_DETACH | UMOUNT_NOFOLLOW);
  mknod(inside, S_IFREG | 0600, 0);
  return syscall(MOVE_MOUNT, copy, "", AT_FDCWD, inside, FROM_DESCRIPTOR) < 0;
}

int system_guard(void) {
  become_owner();
  if (setns(NAMESPACE, CLONE_NEWNS) < 0) return perror("entering the sandbox"), 1;

  char *record = NULL;
  for (size_t room = 0; getdelim(&record, &room, 0, stdin) > 2;) {
    if (record[0] == 'v') {
      if (!is_expected(record + 1)) return fprintf(stderr, "%s was replaced\n", strchr(record, '/')), 1;
    } else if (record[0] == 's') {
      if (limit_size(record + 1) < 0) return perror(record + 1), 1;
    } else if (change_mounts(record[0], record + 1) < 0 && errno != ENOENT && errno != ENOTDIR) {
      return perror(record + 1), 1;
    }
  }
  return 0;
}
