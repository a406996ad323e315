#include "queries.h"
#include "platform.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_ctim st_ctimespec
#endif

enum { STAMP_BYTES = 128 };

static char **hidden;
static size_t hidden_count;

static int compare(const void *one, const void *other) {
  return strcmp(*(char *const *)one, *(char *const *)other);
}

static void load_hidden_paths(void) {
  FILE *list = fopen(platform_hidden_list(), "r");
  if (!list) return;
  char *path = NULL;
  for (size_t room = 0, places = 0; getdelim(&path, &room, 0, list) > 0; path = NULL, room = 0) {
    if (hidden_count == places && !(hidden = realloc(hidden, (places = places * 2 + 64) * sizeof *hidden)))
      exit(1);
    hidden[hidden_count++] = path;
  }
  fclose(list);
  if (hidden) qsort(hidden, hidden_count, sizeof *hidden, compare);
}

// Whether the path, or a folder above it, is on the list.
static bool is_hidden(const char *top, const char *name) {
  char copy[2 * PATH_MAX], *path = copy;
  snprintf(copy, sizeof copy, "%s/%s", top, name);
  for (char *slash; hidden && (slash = strrchr(path, '/')); *slash = 0)
    if (bsearch(&path, hidden, hidden_count, sizeof *hidden, compare)) return true;
  return false;
}

bool has_hidden_paths(void) {
  struct stat list;
  return stat(platform_hidden_list(), &list) == 0 && list.st_size > 0;
}

int print_refused(const char *top) {
  load_hidden_paths();
  char *name = NULL, path[2 * PATH_MAX];
  for (size_t room = 0; getdelim(&name, &room, 0, stdin) > 0;) {
    snprintf(path, sizeof path, "%s/%s", top, name);
    if (*name && platform_refuses_change(path)) printf("%c%s%c", is_hidden(top, name) ? 'h' : 'p', name, 0);
  }
  return 0;
}

int print_hidden(const char *top, const char *tags) {
  load_hidden_paths();
  char *entry = NULL;
  for (size_t room = 0; getdelim(&entry, &room, 0, stdin) > 2;)
    if (strchr(tags, entry[0]) && is_hidden(top, entry + 2)) printf("%s%c", entry + 2, 0);
  return 0;
}

static bool find_stamp(const char *index, char stamp[STAMP_BYTES]) {
  struct stat file, list;
  if (stat(index, &file) < 0 || stat(platform_hidden_list(), &list) < 0) return false;
  snprintf(stamp, STAMP_BYTES, "%llx-%llx.%lx-%llx-%llx.%lx-%llx", (unsigned long long)file.st_ino,
         (unsigned long long)file.st_ctim.tv_sec, (unsigned long)file.st_ctim.tv_nsec,
         (unsigned long long)file.st_size, (unsigned long long)list.st_ino,
         (unsigned long)list.st_ctim.tv_nsec, (unsigned long long)list.st_size);
  return true;
}

int print_stamp(const char *index) {
  char stamp[STAMP_BYTES];
  return !find_stamp(index, stamp) || puts(stamp) < 0;
}

bool is_known_to_track_nothing_hidden(void) {
  char folder[PATH_MAX], path[PATH_MAX + STAMP_BYTES], stamp[STAMP_BYTES];
  struct stat found;
  if (getenv("GIT_DIR") || getenv("GIT_WORK_TREE") || getenv("GIT_INDEX_FILE") || !getcwd(folder, sizeof folder))
    return false;
  for (char *slash; (slash = strrchr(folder, '/')); *slash = 0) {
    snprintf(path, sizeof path, "%s/.git", folder);
    if (lstat(path, &found) < 0) continue;
    if (!find_stamp(strcat(path, "/index"), stamp)) return false;
    // A submodule has an index of its own, which may track a hidden file.
    snprintf(path, sizeof path, "%s/.gitmodules", folder);
    if (lstat(path, &found) == 0) return false;
    const char *tmp = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/.drawbridge-index/%s", tmp && *tmp ? tmp : "/tmp", stamp);
    return stat(path, &found) == 0 && found.st_size == 0;
  }
  return false;
}
