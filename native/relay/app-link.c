#include "app-link.h"
#include "home.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define HEADER_BYTES 5
#define PATIENCE_MS 60000
#define RETRY_MS 20

void give_up(const char *message) {
  fprintf(stderr, "drawbridge: %s\n", message);
  exit(OWN_FAILURE);
}

static pid_t start_app(const char *launcher) {
  fputs("drawbridge: starting the app.\n", stderr);
  pid_t app = fork();
  if (app != 0) return app;
  // The app outlives this terminal, and must hold neither it nor a pipe of the user's open.
  setsid();
  int nothing = open("/dev/null", O_RDWR);
  for (int descriptor = 0; descriptor < 3; descriptor++) dup2(nothing, descriptor);
  for (int descriptor = 3; descriptor < 256; descriptor++) close(descriptor);
  signal(SIGPIPE, SIG_DFL);
  if (chdir("/") == 0) execl(launcher, launcher, (char *)NULL);
  _exit(127);
}

static int reach_bridge(const char *folder, const char *launcher) {
  pid_t app = 0;
  for (int64_t since = now_ms(); now_ms() - since < PATIENCE_MS; poll(NULL, 0, RETRY_MS)) {
    int bridge = dial(folder, "cli.sock"), status;
    if (bridge >= 0) return bridge;
    if (!app && !is_app_running()) {
      if (!launcher) give_up("the app is not running, so there are no runs.");
      app = start_app(launcher);
    }
    // It exits with 0 if another copy was quicker.
    if (app < 0 || (app && waitpid(app, &status, WNOHANG) == app && status != 0))
      give_up("the app did not start. Run `drawbridge` to see why.");
  }
  give_up("the app does not answer. Look at its window, or run `drawbridge doctor`.");
}

// The bridge carries only text, and a run needs descriptors. So the app is asked to connect to this process.
void link_open(AppLink *link, const char *launcher) {
  char *folder = data_path("run");
  int bridge = reach_bridge(folder, launcher), listener = socket(AF_UNIX, SOCK_STREAM, 0);
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "cli-%d.sock", getpid());
  if (chdir(folder) < 0) give_up(strerror(errno));
  unlink(address.sun_path);
  if (bind(listener, (struct sockaddr *)&address, sizeof address) < 0 || listen(listener, 1) < 0)
    give_up("cannot make a socket in ~/.drawbridge/run. Is the disk full?");
  dprintf(bridge, "{\"socket\":\"%s\"}\n", address.sun_path);

  struct pollfd watched[] = {{listener, POLLIN, 0}, {bridge, POLLIN, 0}};
  while (poll(watched, 2, PATIENCE_MS) < 0 && errno == EINTR) continue;
  link->socket = watched[0].revents ? accept(listener, NULL, NULL) : -1;
  unlink(address.sun_path);
  if (link->socket < 0 || chdir("/") < 0)
    give_up("the app refused this command. A process that Drawbridge started cannot use it.");
  fcntl(link->socket, F_SETFL, O_NONBLOCK);
  close(listener);
  close(bridge);
  free(folder);
}

void link_send(AppLink *link, char kind, const void *bytes, size_t length) {
  bytes_add(&link->unsent, &kind, 1);
  bytes_add(&link->unsent, &(uint32_t){length}, sizeof(uint32_t));
  if (length) bytes_add(&link->unsent, bytes, length);
  bytes_send(&link->unsent, link->socket);
}

bool link_read(AppLink *link) {
  char bytes[16384];
  size_t count;
  ssize_t length = passing_receive(link->socket, bytes, sizeof bytes, link->descriptors, &count);
  if (length > 0) bytes_add(&link->unread, bytes, length);
  return !is_end(length);
}

bool link_next(AppLink *link, Frame *frame) {
  if (link->taken) bytes_drop(&link->unread, link->taken);
  link->taken = 0;
  if (link->unread.length < HEADER_BYTES) return false;
  *frame = (Frame){.kind = link->unread.start[0], .bytes = link->unread.start + HEADER_BYTES};
  memcpy(&frame->length, link->unread.start + 1, sizeof frame->length);
  if (link->unread.length - HEADER_BYTES < frame->length) return false;
  link->taken = HEADER_BYTES + frame->length;
  return true;
}
