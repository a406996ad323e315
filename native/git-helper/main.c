// Stands in for ssh, ssh-keygen and gpg where git runs them in a sandbox, and asks the broker for what needs the
// user's keys. It takes its role from the name of the link that started it. It guards nothing: the broker checks
// every request as if the agent had written it.
#include "broker.h"
#include "dial.h"
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *const NO_FIELDS[] = {NULL};

static int index_of(char **argv, const char *word) {
  for (int i = 1; argv[i]; i++)
    if (strcmp(argv[i], word) == 0) return i;
  return 0;
}

static const char *value_of(char **argv, const char *option) {
  int index = index_of(argv, option);
  return index > 0 && argv[index + 1] ? argv[index + 1] : "";
}

// Empty if it cannot be read. The text lasts until the next call.
static char *start_of(const char *path) {
  static char text[MOST_FIELD_BYTES + 1];
  FILE *file = fopen(path, "r");
  text[file ? fread(text, 1, MOST_FIELD_BYTES, file) : 0] = '\0';
  if (file) fclose(file);
  return text;
}

static int run_inside(char *program, char **argv) {
  argv[0] = program;
  execvp(program, argv);
  return perror(program), 127;
}

static struct conversation about(char **argv, const char *kind, char *const *fields) {
  return (struct conversation){argv[0], kind, fields, STDIN_FILENO, STDOUT_FILENO, -1};
}

// Verifying needs no secret. Nor does the broker have a part in signing with a key that the sandbox holds itself.
static int ssh_keygen(int argc, char **argv) {
  if (strcmp(value_of(argv, "-Y"), "sign") != 0 || strstr(start_of(value_of(argv, "-f")), "PRIVATE KEY-----"))
    return run_inside("ssh-keygen", argv);
  char signature[PATH_MAX];
  snprintf(signature, sizeof signature, "%s.sig", argv[argc - 1]);
  struct conversation conversation = about(argv, "sign-ssh", NO_FIELDS);
  if ((conversation.input = open(argv[argc - 1], O_RDONLY)) < 0) return perror(argv[argc - 1]), 1;
  if ((conversation.output = open(signature, O_WRONLY | O_CREAT | O_TRUNC, 0600)) < 0) return perror(signature), 1;
  return broker_converse(conversation);
}

static int gpg(char **argv) {
  // A keyring of the sandbox's own, as a project's tests make.
  const char *keyring = getenv("GNUPGHOME");
  if (keyring && access(keyring, W_OK) == 0) return run_inside("gpg", argv);
  if (index_of(argv, "--verify"))
    return broker_converse(about(argv, "verify-openpgp", (char *[]){start_of(value_of(argv, "--verify")), NULL}));
  if (!index_of(argv, "-bsau")) return run_inside("gpg", argv);
  // Git 2.39 drops what its signer says, so the reason for a refusal also goes to git's own standard error.
  char parent_error[64];
  snprintf(parent_error, sizeof parent_error, "/proc/%d/fd/2", (int)getppid());
  struct conversation conversation = about(argv, "sign-openpgp", NO_FIELDS);
  conversation.second_error = open(parent_error, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY);
  return broker_converse(conversation);
}

int main(int argc, char **argv) {
  if (argc < 2) return fputs("This program is for git to run.\n", stderr), 2;
  const char *slash = strrchr(argv[0], '/'), *role = slash ? slash + 1 : argv[0];
  if (strcmp(role, "ssh-keygen") == 0) return ssh_keygen(argc, argv);
  if (strcmp(role, "gpg") == 0) return gpg(argv);
  if (strcmp(role, "ssh") != 0) return dial(argv[1], argv + 2);
  const char *protocol = getenv("GIT_PROTOCOL");
  bool is_version_2 = protocol && strstr(protocol, "version=2");
  return broker_converse(about(argv, is_version_2 ? "ssh-version-2" : "ssh", argv + 1));
}
