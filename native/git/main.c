// Stands in for `git` in a sandbox. It hands the commands that can meet a protected or hidden file to
// guard.bash, and all others straight to the real git. It is a convenience and no boundary: the sandbox
// protects the same files from a command that goes around it.
#include "platform.h"
#include "queries.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Each list has a space on both sides of every word.
static const char OPTIONS_WITH_VALUE[] =
    " -C -c --git-dir --work-tree --namespace --super-prefix --config-env --attr-source ";
static const char IGNORE_THE_WORK_TREE[] =
    " archive branch bundle cat-file check-ref-format clone commit-tree config count-objects credential"
    " diff-tree fetch for-each-ref fsck gc hash-object help index-pack init log ls-remote ls-tree maintenance"
    " merge-base mktree name-rev notes pack-objects pack-refs push receive-pack reflog remote repack rev-list"
    " rev-parse shortlog show show-ref symbolic-ref tag unpack-objects update-ref upload-pack var version ";
static const char ONLY_READ_THE_WORK_TREE[] =
    " add blame check-attr check-ignore describe diff diff-files diff-index grep ls-files status"
    " update-index write-tree ";

static bool is_among(const char *word, const char *list) {
  char spaced[64];
  return snprintf(spaced, sizeof spaced, " %s ", word) < (int)sizeof spaced && strstr(list, spaced);
}

static bool is_this_program(const char *path) {
  struct stat one, own;
  return stat(path, &one) == 0 && stat(platform_own_path(), &own) == 0 && one.st_dev == own.st_dev &&
         one.st_ino == own.st_ino;
}

// Also takes the guard's folder off PATH. A user's own wrapper that looks for the next git would
// otherwise find the guard again, without end.
static const char *find_real_git(void) {
  static char found[PATH_MAX];
  const char *guard = platform_guard_folder(), *covered = platform_covered_git();
  char *rest = strdup(getenv("PATH") ? getenv("PATH") : ""), *kept = rest ? calloc(strlen(rest) + 2, 1) : NULL;
  if (!kept) return NULL;
  for (char *folder, candidate[PATH_MAX]; (folder = strsep(&rest, ":"));) {
    if (!strcmp(folder, guard)) continue;
    strcat(strcat(kept, ":"), folder);
    snprintf(candidate, sizeof candidate, "%s/git", folder);
    if (*found || *folder != '/' || access(candidate, X_OK) < 0) continue;
    if (!is_this_program(candidate)) strcpy(found, candidate);
    else if (covered) strcpy(found, covered);
  }
  if (*kept && getenv("PATH")) setenv("PATH", kept + 1, 1);
  bool is_called_as_system_git = covered && strncmp(platform_own_path(), guard, strlen(guard));
  return is_called_as_system_git || !*found ? covered : found;
}

// `has_options` tells whether git has options of its own, which may name another repository.
static bool meets_guarded_files(const char *command, bool has_options) {
  // The script decides whether the private index of the git that started this one applies here.
  if (getenv("DRAWBRIDGE_INDEX_FOLDER")) return true;
  if (*command == '-' || is_among(command, IGNORE_THE_WORK_TREE)) return false;
  if (!is_among(command, ONLY_READ_THE_WORK_TREE)) return true;
  return has_hidden_paths() && (has_options || !is_known_to_track_nothing_hidden());
}

// The mode for guard.bash, or NULL if the command can go straight to the real git.
static const char *script_mode(const char *command, bool has_options) {
  if (meets_guarded_files(command, has_options)) return has_hidden_paths() ? "hidden" : "plain";
  return getenv("DRAWBRIDGE_GIT_ADDITIONS") && *command != '-' ? "config" : NULL;
}

// The place of the subcommand among the arguments, or `argc` if there is none.
static int find_subcommand(int argc, char **argv) {
  int at = 1;
  while (at < argc && *argv[at] == '-' && !is_among(argv[at], " -h --help -v --version --exec-path "))
    at += is_among(argv[at], OPTIONS_WITH_VALUE) ? 2 : 1;
  return at < argc ? at : argc;
}

static void run_script(const char *real, const char *mode, int subcommand, int argc, char **argv) {
  char script[PATH_MAX], count[16], **all = calloc(argc + 7, sizeof *all);
  if (!all) return;
  snprintf(script, sizeof script, "%s/guard.bash", platform_guard_folder());
  snprintf(count, sizeof count, "%d", subcommand - 1);
  // With -p, bash takes no functions, options or start-up file from the environment.
  char *first[] = {"bash", "-p", script, (char *)real, count, (char *)mode};
  memcpy(all, first, sizeof first);
  memcpy(all + 6, argv + 1, (argc - 1) * sizeof *all);
  execv("/bin/bash", all);
  execvp("bash", all);
}

int main(int argc, char **argv) {
  if (argc == 3 && !strcmp(argv[1], "--drawbridge-refused")) return print_refused(argv[2]);
  if (argc == 4 && !strcmp(argv[1], "--drawbridge-hidden")) return print_hidden(argv[2], argv[3]);
  if (argc == 3 && !strcmp(argv[1], "--drawbridge-stamp")) return print_stamp(argv[2]);

  // guard.bash sets this, so that the git commands which git itself starts come here too.
  const char *exec_path = getenv("GIT_EXEC_PATH");
  if (exec_path && !strcmp(exec_path, platform_guard_folder())) unsetenv("GIT_EXEC_PATH");
  const char *real = find_real_git();
  if (!real || argc < 1) return fputs("git: command not found\n", stderr), 127;

  // Programs such as git-upload-pack are links to git, which tells them apart by argv[0].
  const char *name = strrchr(argv[0], '/') ? strrchr(argv[0], '/') + 1 : argv[0];
  int subcommand = find_subcommand(argc, argv);
  if (strncmp(name, "git-", 4)) {
    argv[0] = (char *)real;
    const char *mode = subcommand < argc ? script_mode(argv[subcommand], subcommand > 1) : NULL;
    if (mode) {
      run_script(real, mode, subcommand, argc, argv);
      return perror("git: bash"), 126;
    }
  }
  execv(real, argv);
  return perror(real), 127;
}
