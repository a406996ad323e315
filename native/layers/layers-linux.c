#include "layers-linux.h"
#include "passing.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SANDBOX = 3, MAIN = 4, ORIGINALS = 5, MOST_LAYERS = 100 };
// Spelled out, because older headers lack them.
enum { OPEN_TREE = 428, MOVE_MOUNT = 429, PICK = 433, AS_COPY = 1, BETWEEN_DESCRIPTORS = 0x44 };

static struct layer {
  char *lower, *folder, *target;
} layers[MOST_LAYERS];
static int count;

static bool read_path(char **path) { return getdelim(path, &(size_t){0}, 0, stdin) > 1; }

static void become_owner_of(int namespace) {
  int owner = ioctl(namespace, NS_GET_USERNS);
  // This fails for root, who may be in that user namespace already. The caller's next call is the test.
  if (owner >= 0) setns(owner, CLONE_NEWUSER);
}

// Follows no link, since a command may be able to put one on the way. It cuts `path` into its names.
static int open_folder(char *path, bool may_make) {
  int folder = open("/", O_PATH);
  for (char *name = strtok(path, "/"); name && folder >= 0; name = strtok(NULL, "/")) {
    if (may_make) mkdirat(folder, name, 0700);
    int inner = openat(folder, name, O_PATH | O_DIRECTORY | O_NOFOLLOW);
    close(folder);
    folder = inner;
  }
  return folder;
}

static int send_to_main(int descriptor) {
  return descriptor < 0 || passing_send(MAIN, "", 1, &descriptor, 1) < 0 ? -1 : 0;
}

static int make_namespace(void) {
  become_owner_of(SANDBOX);
  // No mount that is made here may spread to the machine's own namespace.
  if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0) return -1;
  return send_to_main(open("/proc/self/ns/mnt", O_RDONLY));
}

static int mount_overlay(char *lower_path) {
  int lower = open_folder(lower_path, false);
  if (lower < 0) return -1;
  // By descriptor, so that no comma or colon in a path is read as syntax.
  char options[128];
  snprintf(options, sizeof options, "lowerdir=/proc/self/fd/%d,upperdir=changes,workdir=work,userxattr,index=off",
           lower);
  if (mount("overlay", "merged", "overlay", MS_NOSUID | MS_NODEV, options) < 0) return -1;
  // The kernel falls back on a read-only overlay where the store's file system cannot hold changes.
  struct statvfs volume;
  if (statvfs("merged", &volume) == 0 && !(volume.f_flag & ST_RDONLY))
    return send_to_main(syscall(PICK, AT_FDCWD, "merged", 0));
  umount2("merged", MNT_DETACH);
  return errno = EROFS, -1;
}

// Gives a copy of the layer's mount, which is attached nowhere yet.
static int copy_of(const struct layer *layer) {
  struct statx merged;
  if (chdir(layer->folder) < 0 || statx(AT_FDCWD, "merged", 0, STATX_TYPE, &merged) < 0) return -1;
  if (!(merged.stx_attributes & STATX_ATTR_MOUNT_ROOT) && mount_overlay(layer->lower) < 0) return -1;
  return syscall(OPEN_TREE, AT_FDCWD, "merged", AS_COPY);
}

// Sends one byte for each layer: zero with the copy, or an errno.
static int send_copies(bool is_joining, int socket) {
  if (is_joining) become_owner_of(ORIGINALS);
  if ((is_joining ? setns(ORIGINALS, CLONE_NEWNS) : make_namespace()) < 0) return perror("namespace"), 1;
  for (int i = 0; i < count; i++) {
    int copy = copy_of(&layers[i]);
    unsigned char error = copy < 0 ? errno : 0;
    if (passing_send(socket, &error, 1, &copy, copy >= 0) < 0) return perror("sending a layer"), 1;
  }
  return 0;
}

static int attach(char *target_path, int socket) {
  unsigned char error = EIO;
  int copies[MOST_PASSED];
  size_t received;
  if (passing_receive(socket, &error, 1, copies, &received) < 0) return -1;
  if (received != 1) return errno = error ? error : EIO, -1;
  int target = open_folder(target_path, true);
  return target < 0 ? -1 : syscall(MOVE_MOUNT, copies[0], "", target, "", BETWEEN_DESCRIPTORS);
}

int layers_mount(bool is_joining) {
  for (struct layer *next = layers; count < MOST_LAYERS; next++, count++)
    if (!read_path(&next->lower) || !read_path(&next->folder) || !read_path(&next->target)) break;

  // The two namespaces may belong to different user namespaces, and a process can enter only one of those.
  int ends[2], status;
  pid_t child = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0 ? -1 : fork();
  if (child < 0) return perror("fork"), 1;
  if (child == 0) _exit(send_copies(is_joining, ends[1]));
  if (waitpid(child, &status, 0) < 0 || status != 0) return 1;

  prctl(PR_SET_DUMPABLE, 0);
  become_owner_of(SANDBOX);
  if (setns(SANDBOX, CLONE_NEWNS) < 0) return perror("entering the sandbox"), 1;
  // strerror could load translations from the sandbox's files, but only after setlocale, which is never called.
  for (int i = 0; i < count; i++) puts(attach(layers[i].target, ends[0]) < 0 ? strerror(errno) : "");
  return 0;
}
