#include "user-terminal.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define STATUS_QUERY "\x1b[5n"
#define STATUS_REPORT "\x1b[0n"
// For a terminal that does not answer. One at the far end of a slow connection still has time to.
#define REPORT_PATIENCE_MS 1000

void terminal_open(UserTerminal *terminal) {
  terminal->descriptor = -1;
  for (int stream = 0; stream < 3 && terminal->descriptor < 0; stream++) {
    if (!isatty(stream)) continue;
    // A stream may be open in one direction only.
    bool is_two_way = (fcntl(stream, F_GETFL) & O_ACCMODE) == O_RDWR;
    const char *name = is_two_way ? NULL : ttyname(stream);
    int reopened = name ? open(name, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
    terminal->descriptor = reopened < 0 ? stream : reopened;
    tcgetattr(terminal->descriptor, &terminal->settings);
  }
}

bool terminal_is_foreground(const UserTerminal *terminal) {
  pid_t group = tcgetpgrp(terminal->descriptor);
  // Without a controlling terminal there are no jobs.
  return group < 0 || group == getpgrp();
}

void terminal_take_keyboard(UserTerminal *terminal) {
  if (terminal->has_keyboard || !terminal_is_foreground(terminal)) return;
  if (tcgetattr(terminal->descriptor, &terminal->settings) < 0) return;
  struct termios raw = terminal->settings;
  cfmakeraw(&raw);
  // The next program of a pipeline prints here too, and its lines must still start at the left.
  if (!isatty(STDOUT_FILENO)) raw.c_oflag = terminal->settings.c_oflag;
  terminal->has_keyboard = terminal->escapes.may_ask = tcsetattr(terminal->descriptor, TCSANOW, &raw) == 0;
}

ssize_t terminal_read(UserTerminal *terminal, Bytes *keys) {
  size_t earlier = keys->length;
  ssize_t length = bytes_read(keys, terminal->descriptor);
  if (length <= 0) return length;
  keys->length = earlier + typed_filter(&terminal->typed, keys->start + earlier, length);
  const char *end = keys->start + keys->length;
  // A report may have begun in the read before.
  size_t overlap = strlen(STATUS_REPORT) - 1;
  const char *at = keys->start + (earlier < overlap ? 0 : earlier - overlap);
  for (; terminal->escapes.reports_due && (at = memmem(at, end - at, STATUS_REPORT, strlen(STATUS_REPORT))); at++)
    terminal->escapes.reports_due--;
  return length;
}

static void write_whole(int descriptor, const char *bytes, size_t length) {
  while (length) {
    ssize_t written = write(descriptor, bytes, length);
    if (written > 0) bytes += written, length -= written;
    else if (errno == EAGAIN) poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1);
    else if (errno != EINTR) return;
  }
}

void terminal_show(UserTerminal *terminal, const char *bytes, size_t length, Bytes *shown) {
  size_t before = shown->length;
  escapes_filter(&terminal->escapes, bytes, length, shown);
  if (shown->length > before) write_whole(terminal->descriptor, shown->start + before, shown->length - before);
}

// A terminal answers in order. Once it has answered one last query, no earlier answer can reach the shell.
static void discard_answers(UserTerminal *terminal) {
  Bytes discarded = {0};
  write_whole(terminal->descriptor, STATUS_QUERY, strlen(STATUS_QUERY));
  terminal->escapes.reports_due++;
  while (terminal->escapes.reports_due) {
    int ready = poll(&(struct pollfd){terminal->descriptor, POLLIN, 0}, 1, REPORT_PATIENCE_MS);
    if (ready == 0 || (ready > 0 && is_end(terminal_read(terminal, &discarded)))) break;
  }
  terminal->escapes.reports_due = 0;
  terminal->escapes.has_asked = false;
  bytes_free(&discarded);
}

void terminal_hand_back(UserTerminal *terminal) {
  Bytes undoing = {0};
  escapes_undo(&terminal->escapes, &undoing);
  write_whole(terminal->descriptor, undoing.start, undoing.length);
  bytes_free(&undoing);
  if (!terminal->has_keyboard) return;
  if (terminal->escapes.has_asked) discard_answers(terminal);
  tcsetattr(terminal->descriptor, TCSANOW, &terminal->settings);
  terminal->has_keyboard = terminal->escapes.may_ask = false;
}

void terminal_resume(UserTerminal *terminal) {
  Bytes redoing = {0};
  escapes_redo(&terminal->escapes, &redoing);
  write_whole(terminal->descriptor, redoing.start, redoing.length);
  terminal->escapes.has_asked |= redoing.length > 0;
  bytes_free(&redoing);
}
