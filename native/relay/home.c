#include "home.h"
#include "bytes.h"
#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#define PID_FILE "run/main.pid"

char *data_path(const char *name) {
  const char *home = getenv("HOME");
  if (!home || !*home) {
    struct passwd *user = getpwuid(getuid());
    if (!user) {
      fputs("drawbridge: cannot find the home folder. Set HOME.\n", stderr);
      exit(1);
    }
    home = user->pw_dir;
  }
  char *path;
  return checked(asprintf(&path, "%s/.drawbridge/%s", home, name) < 0 ? NULL : path);
}

int dial(const char *folder, const char *name) {
  // A socket's address holds about 100 bytes, which a whole path can exceed.
  if (chdir(folder) < 0) return -1;
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s", name);
  int descriptor = socket(AF_UNIX, SOCK_STREAM, 0);
  if (descriptor < 0) return -1;
  fcntl(descriptor, F_SETFL, O_NONBLOCK);
  bool connected = connect(descriptor, (struct sockaddr *)&address, sizeof address) == 0;
  if (chdir("/") == 0 && connected) return descriptor;
  close(descriptor);
  return -1;
}

bool is_disabled(void) {
  char *path = data_path("disabled");
  bool exists = access(path, F_OK) == 0;
  free(path);
  return exists;
}

bool is_app_running(void) {
  char *path = data_path(PID_FILE);
  FILE *file = fopen(path, "r");
  free(path);
  if (!file) return false;
  int pid;
  bool running = fscanf(file, "%9d", &pid) == 1 && pid > 0 && kill(pid, 0) == 0;
  fclose(file);
  return running;
}

void knock(void) {
  char *path = data_path(PID_FILE);
  utimes(path, NULL);
  free(path);
}
