// Lists a folder with the status of each entry in one call, which Node would do with one call per entry.
// On Linux it also opens an inotify queue that can be read at a chosen moment. Node delivers events whenever
// its loop turns, so it cannot say which changes came before a command and which came after.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <node_api.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#ifdef __linux__
#include <sys/inotify.h>
#include <sys/ioctl.h>
#endif

enum { FIELDS = 6 };

typedef struct {
  char *bytes;
  size_t size, room;
} Records;

#define MILLISECONDS(time) ((double)(time).tv_sec * 1e3 + (double)(time).tv_nsec / 1e6)

static int read_status(int folder, const char *name, double fields[FIELDS]) {
#ifdef __linux__
  struct statx status;
  if (statx(folder, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, STATX_BASIC_STATS | STATX_BTIME, &status))
    return errno;
  const double found[] = {status.stx_mode,
                          (double)status.stx_size,
                          (double)status.stx_ino,
                          MILLISECONDS(status.stx_mtime),
                          MILLISECONDS(status.stx_ctime),
                          status.stx_mask & STATX_BTIME ? MILLISECONDS(status.stx_btime) : 0};
#else
  struct stat status;
  if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW)) return errno;
  const double found[] = {status.st_mode,
                          (double)status.st_size,
                          (double)status.st_ino,
                          MILLISECONDS(status.st_mtimespec),
                          MILLISECONDS(status.st_ctimespec),
                          MILLISECONDS(status.st_birthtimespec)};
#endif
  memcpy(fields, found, sizeof found);
  return 0;
}

static int append(Records *records, int folder, const char *name) {
  double fields[FIELDS];
  int error = read_status(folder, name, fields);
  if (error) return error == ENOENT ? 0 : error;
  size_t name_size = strlen(name) + 1, size = records->size + sizeof fields + name_size;
  if (size > records->room) {
    char *bytes = realloc(records->bytes, size * 2);
    if (!bytes) return ENOMEM;
    records->bytes = bytes;
    records->room = size * 2;
  }
  memcpy(records->bytes + records->size, fields, sizeof fields);
  memcpy(records->bytes + records->size + sizeof fields, name, name_size);
  records->size = size;
  return 0;
}

static int read_entries(DIR *folder, Records *records) {
  for (;;) {
    errno = 0;
    struct dirent *entry = readdir(folder);
    if (!entry) return errno;
    if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
    int error = append(records, dirfd(folder), entry->d_name);
    if (error) return error;
  }
}

static int list(const char *path, Records *records) {
  DIR *folder = opendir(path);
  if (!folder) return errno;
  int error = read_entries(folder, records);
  closedir(folder);
  return error;
}

// list(path) gives errno, or a buffer. Each entry is six doubles (mode, size, inode, mtime, ctime,
// time of birth or 0), its name and a NUL.
static napi_value js_list(napi_env env, napi_callback_info info) {
  size_t count = 1, length;
  napi_value argument, value = NULL;
  char path[PATH_MAX + 1];
  Records records = {0};
  int error = EINVAL;
  if (napi_get_cb_info(env, info, &count, &argument, NULL, NULL) == napi_ok &&
      napi_get_value_string_utf8(env, argument, path, sizeof path, &length) == napi_ok)
    error = length < PATH_MAX ? list(path, &records) : ENAMETOOLONG;
  if (error) napi_create_int32(env, error, &value);
  else napi_create_buffer_copy(env, records.size, records.bytes ? records.bytes : "", NULL, &value);
  free(records.bytes);
  return value;
}

#ifdef __linux__
// These three give minus errno if they fail.
static napi_value outcome(napi_env env, int result) {
  napi_value value = NULL;
  napi_create_int32(env, result < 0 ? -errno : result, &value);
  return value;
}

// openQueue() gives a descriptor that never blocks.
static napi_value js_open_queue(napi_env env, napi_callback_info info) {
  (void)info;
  return outcome(env, inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
}

// watch(queue, path) gives the number by which events name that folder.
static napi_value js_watch(napi_env env, napi_callback_info info) {
  // A write through a memory map raises no event of its own, so the closing of a written file counts too.
  const uint32_t events = IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_MOVE | IN_CREATE | IN_DELETE |
                          IN_DELETE_SELF | IN_MOVE_SELF | IN_ONLYDIR | IN_EXCL_UNLINK;
  size_t count = 2;
  napi_value args[2];
  char path[PATH_MAX];
  int queue;
  bool is_valid = napi_get_cb_info(env, info, &count, args, NULL, NULL) == napi_ok &&
                  napi_get_value_int32(env, args[0], &queue) == napi_ok &&
                  napi_get_value_string_utf8(env, args[1], path, sizeof path, NULL) == napi_ok;
  errno = EINVAL;
  return outcome(env, is_valid ? inotify_add_watch(queue, path, events) : -1);
}

// waiting(queue) gives the size of the events that have not been read.
static napi_value js_waiting(napi_env env, napi_callback_info info) {
  size_t count = 1;
  napi_value argument;
  int queue, bytes;
  bool is_valid = napi_get_cb_info(env, info, &count, &argument, NULL, NULL) == napi_ok &&
                  napi_get_value_int32(env, argument, &queue) == napi_ok;
  errno = EINVAL;
  return outcome(env, is_valid && ioctl(queue, FIONREAD, &bytes) == 0 ? bytes : -1);
}
#endif

NAPI_MODULE_INIT() {
  const napi_property_descriptor functions[] = {
      {.utf8name = "list", .method = js_list},
#ifdef __linux__
      {.utf8name = "openQueue", .method = js_open_queue},
      {.utf8name = "watch", .method = js_watch},
      {.utf8name = "waiting", .method = js_waiting},
#endif
  };
  napi_define_properties(env, exports, sizeof functions / sizeof *functions, functions);
  return exports;
}
