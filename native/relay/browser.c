// The browser's native messaging host: frames on stdio, JSON lines on the socket.
#include "bytes.h"
#include "commands.h"
#include "home.h"
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// False if a frame is too large to take.
static bool frames_to_lines(Bytes *frames, Bytes *lines) {
  uint32_t length;
  while (frames->length >= sizeof length) {
    memcpy(&length, frames->start, sizeof length);
    if (length > MOST_MESSAGE_BYTES) return false;
    if (frames->length < sizeof length + length) break;
    char *text = frames->start + sizeof length;
    // In JSON a raw line end can only be white space.
    for (char *at = text; (at = memchr(at, '\n', text + length - at));) *at = ' ';
    bytes_add(lines, text, length);
    bytes_add_text(lines, "\n");
    bytes_drop(frames, sizeof length + length);
  }
  return true;
}

static void print_frames(Bytes *lines) {
  for (size_t line; (line = bytes_line(lines)); bytes_drop(lines, line)) {
    uint32_t length = line - 1;
    print_bytes(&length, sizeof length);
    print_bytes(lines->start, length);
  }
}

int run_browser(void) {
  char *folder = data_path("run");
  int app = dial(folder, "browser.sock");
  free(folder);
  if (app < 0) {
    fputs("drawbridge: the app is not running.\n", stderr);
    return 1;
  }
  static Bytes from_browser, to_app, from_app;
  for (;;) {
    struct pollfd watched[] = {
        {to_app.length ? -1 : STDIN_FILENO, POLLIN, 0},
        {app, POLLIN | (to_app.length ? POLLOUT : 0), 0},
    };
    poll(watched, 2, -1);
    if (watched[1].revents & ~POLLOUT && is_end(bytes_read(&from_app, app))) return 0;
    print_frames(&from_app);
    if (watched[0].revents && is_end(bytes_read(&from_browser, STDIN_FILENO))) return 0;
    if (!frames_to_lines(&from_browser, &to_app)) {
      fputs("drawbridge: the browser sent a message of more than 16 MiB.\n", stderr);
      return 1;
    }
    bytes_send(&to_app, app);
  }
}
