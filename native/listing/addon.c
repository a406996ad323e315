// Lists a folder with the status of each entry in one call, which Node would do with one call per entry.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <node_api.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

typedef struct {
  char *bytes;
  size_t size, room;
} Records;

static double milliseconds(struct timespec time) {
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static int append(Records *records, const char *name, const struct stat *status) {
  const double fields[] = {(double)status->st_mode, (double)status->st_size, (double)status->st_ino,
                           milliseconds(status->st_mtim), milliseconds(status->st_ctim)};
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
    struct stat status;
    int failed = fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW);
    if (failed && errno == ENOENT) continue;
    int error = failed ? errno : append(records, entry->d_name, &status);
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

// list(path) gives errno, or a buffer. Each entry is five doubles (mode, size, inode, mtime, ctime), its name and a NUL.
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

NAPI_MODULE_INIT() {
  const napi_property_descriptor function = {.utf8name = "list", .method = js_list};
  napi_define_properties(env, exports, 1, &function);
  return exports;
}
