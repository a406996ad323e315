// A command may change the folder during the walk, so each step starts from an open descriptor.
#include "meter.h"
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Each level holds a descriptor.
#define DEEPEST 256
// An empty file takes no block, but a flood of them uses up the disk's inodes.
#define LEAST_BYTES 4096

static uint64_t entry_bytes(int parent, const char *name, int depth);

static uint64_t contents_bytes(int parent, const char *name, int depth) {
  int opened = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (opened < 0) return 0;
  DIR *folder = fdopendir(opened);
  if (!folder) return close(opened), 0;
  uint64_t bytes = 0;
  for (struct dirent *entry; (entry = readdir(folder));)
    if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
      bytes += entry_bytes(opened, entry->d_name, depth + 1);
  closedir(folder);
  return bytes;
}

static uint64_t entry_bytes(int parent, const char *name, int depth) {
  struct stat status;
  if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0) return 0;
  uint64_t bytes = (uint64_t)status.st_blocks * 512;
  if (bytes < LEAST_BYTES) bytes = LEAST_BYTES;
  if (!S_ISDIR(status.st_mode)) return bytes / (status.st_nlink ? status.st_nlink : 1);
  return bytes + (depth < DEEPEST ? contents_bytes(parent, name, depth) : 0);
}

uint64_t folder_bytes(const char *path) { return entry_bytes(AT_FDCWD, path, 0); }
