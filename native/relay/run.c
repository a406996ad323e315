// `drawbridge run`, `ps` and `attach`. The app reads their words and decides. For a run it hands over the far side
// of the run's terminal and pipes, and this process carries the bytes, so that none of them waits for JavaScript.
#include "app-link.h"
#include "commands.h"
#include "home.h"
#include "user-terminal.h"
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

// The window gets the end of what was shown, at most this much and this often, however much is printed.
#define COPY_BYTES (64 * 1024)
#define COPY_EVERY_MS 100
// A shell does not tell a job that it was brought to the foreground.
#define FOREGROUND_CHECK_MS 100

extern char **environ;

static AppLink app;
static UserTerminal user;
static bool is_attach, wants_keyboard, is_suspended, awaits_line;
// Building a large folder's sandbox takes a while. Until then the keyboard stays as it is, so that Ctrl+C cancels.
static bool has_started;
// The run's terminal, and its pipes by stream.
static int master = -1, pipes[3] = {-1, -1, -1};
static int caught[2];
static Bytes keys, input, outputs[3], shown;
static int64_t copied_at;

static void catch_signal(int number) {
  int before = errno;
  if (write(caught[1], &(char){number}, 1) < 0) errno = before;
}

static void catch_signals(void) {
  if (pipe(caught) < 0) give_up(strerror(errno));
  fcntl(caught[1], F_SETFL, O_NONBLOCK);
  const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGTSTP, SIGWINCH};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
    // What `nohup` ignores stays ignored.
    if (signal(numbers[i], SIG_IGN) != SIG_IGN)
      sigaction(numbers[i], &(struct sigaction){.sa_handler = catch_signal}, NULL);
  }
}

static void send_size(void) {
  struct winsize size;
  if (ioctl(user.descriptor, TIOCGWINSZ, &size) < 0 || !size.ws_col || !size.ws_row) return;
  ioctl(master, TIOCSWINSZ, &size);
  link_send(&app, FRAME_SIZE, (uint16_t[]){size.ws_col, size.ws_row}, 2 * sizeof(uint16_t));
}

static void send_copy(void) {
  link_send(&app, FRAME_SHOWN, shown.start, shown.length);
  bytes_drop(&shown, shown.length);
  copied_at = now_ms();
}

static void take_keyboard_if_wanted(void) {
  if (has_started && wants_keyboard && master >= 0) terminal_take_keyboard(&user);
}

// False if the run has printed nothing more.
static bool show_output(void) {
  static char bytes[64 * 1024];
  size_t filled = 0;
  ssize_t length;
  // A terminal gives 4 KB at a time. After a short read the rest is not waited for, since that would delay an echo.
  while ((length = read(master, bytes + filled, sizeof bytes - filled)) > 0)
    if ((filled += length) == sizeof bytes || length < 1024) break;
  // Its first output may be quicker than the app's word of its start, and may hold a query.
  if (filled && !has_started) has_started = true, take_keyboard_if_wanted();
  terminal_show(&user, bytes, filled, &shown);
  if (shown.length > COPY_BYTES) bytes_drop(&shown, shown.length - COPY_BYTES);
  if (!filled && is_end(length)) close(master), master = -1;
  return filled > 0;
}

static void close_pipe(int stream) {
  close(pipes[stream]);
  pipes[stream] = -1;
  bytes_free(stream ? &outputs[stream] : &input);
}

// False if there is nothing more to pass on for now.
static bool pass_output(int stream) {
  Bytes *output = &outputs[stream];
  ssize_t length = output->length ? 1 : bytes_read(output, pipes[stream]);
  ssize_t written = length > 0 ? write(stream, output->start, output->length) : 0;
  if (written > 0) bytes_drop(output, written);
  if (written < 0 && errno == EAGAIN) poll(&(struct pollfd){stream, POLLOUT, 0}, 1, -1);
  // With its reader gone, the command gets SIGPIPE as it would without Drawbridge.
  else if (is_end(length) || (written < 0 && errno != EINTR)) close_pipe(stream);
  return length > 0 && pipes[stream] >= 0;
}

static void say(int descriptor, const char *text, size_t length) {
  if (length) dprintf(descriptor, "drawbridge: %.*s%s\n", (int)length, text, user.has_keyboard ? "\r" : "");
}

static _Noreturn void leave(int code, int signal_number, const char *text, size_t length) {
  if (shown.length) send_copy();
  terminal_hand_back(&user);
  say(STDERR_FILENO, text, length);
  if (signal_number) {
    // A shell ends a loop only if its command died of the interrupt.
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(signal_number, SIG_DFL);
    raise(signal_number);
  }
  exit(code);
}

static _Noreturn void leave_saying(int code, const char *text) { leave(code, 0, text, strlen(text)); }

static void drain(void) {
  while (master >= 0 && show_output()) continue;
  for (int stream = 1; stream < 3; stream++)
    while (pipes[stream] >= 0 && pass_output(stream)) continue;
}

static void suspend(void) {
  if (master >= 0) show_output();
  // While the run has the keyboard, the rest of the user's pipeline has not heard the Ctrl+Z.
  pid_t target = user.has_keyboard ? 0 : getpid();
  terminal_hand_back(&user);
  struct sigaction before;
  sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &before);
  kill(target, SIGTSTP);
  sigaction(SIGTSTP, &before, NULL);
  is_suspended = true;
  take_keyboard_if_wanted();
  link_send(&app, FRAME_SIGNAL, &(char){SIGCONT}, 1);
}

// The app has this already, so it gets no copy.
static void draw(const char *bytes, size_t length) {
  Bytes drawn = {0};
  terminal_show(&user, bytes, length, &drawn);
  bytes_free(&drawn);
}

// In `drawbridge run -- make > log 2>&1` the user must still learn what the run is waiting for.
static void note(const char *text, size_t length) {
  // A line would spoil a full-screen program's picture, so there it only rings the bell.
  if (escapes_has_second_screen(&user.escapes)) draw("\a", 1);
  else say(user.descriptor < 0 ? STDERR_FILENO : user.descriptor, text, length);
}

static void take_streams(Frame frame) {
  size_t count = strlen(frame.bytes);
  for (size_t i = 0; i < count; i++) {
    fcntl(app.descriptors[i], F_SETFL, O_NONBLOCK);
    if (frame.bytes[i] == 't') master = app.descriptors[i];
    else pipes[frame.bytes[i] - '0'] = app.descriptors[i];
  }
  catch_signals();
  if (master >= 0) {
    // In a pipeline or in the background, the settings of the moment may be another program's.
    if (wants_keyboard && !is_attach) tcsetattr(master, TCSANOW, &user.settings);
    take_keyboard_if_wanted();
    awaits_line = !wants_keyboard && isatty(STDIN_FILENO);
    draw(frame.bytes + count + 1, frame.length - count - 1);
    send_size();
  }
  link_send(&app, FRAME_READY, NULL, 0);
}

static void obey(Frame frame) {
  switch (frame.kind) {
  case FRAME_PRINT:
    return print_bytes(frame.bytes, frame.length);
  case FRAME_NOTE:
    return note(frame.bytes, frame.length);
  case FRAME_STREAMS:
    return take_streams(frame);
  case FRAME_DRAW:
    return draw(frame.bytes, frame.length);
  case FRAME_STARTED:
    has_started = true;
    return;
  case FRAME_STOPPED:
    return suspend();
  case FRAME_WANTS_KEYS:
    wants_keyboard = true;
    return;
  case FRAME_EXIT:
    drain();
    leave((unsigned char)frame.bytes[0], frame.bytes[1], frame.bytes + 2, frame.length - 2);
  }
}

// Ctrl+\, also as the two extended keyboard protocols spell it.
static bool is_detach_key(const char *bytes, size_t length) {
  const char *spellings[] = {"\x1c", "\x1b[92;5u", "\x1b[27;5;92~"};
  for (size_t i = 0; i < 3; i++)
    if (length == strlen(spellings[i]) && !memcmp(bytes, spellings[i], length)) return true;
  return false;
}

static void read_keys(void) {
  size_t earlier = keys.length;
  if (is_end(terminal_read(&user, &keys))) leave(128 + SIGHUP, 0, "", 0);
  if (is_attach && is_detach_key(keys.start + earlier, keys.length - earlier))
    leave_saying(0, "detached. The run goes on.");
}

// A program that waits for input before it reads, as Node does, never shows that it wants the keyboard. So a typed
// line is taken to be the run's, unless another program has set the terminal up for itself.
static void notice_typing(void) {
  struct termios now;
  awaits_line = false;
  if (!terminal_is_foreground(&user) || tcgetattr(user.descriptor, &now) < 0) return;
  wants_keyboard |= (now.c_lflag & (ICANON | ECHO)) == (ICANON | ECHO);
}

static void pass_signal(void) {
  char number;
  if (read(caught[0], &number, 1) != 1) return;
  if (number == SIGWINCH) send_size();
  else if (is_attach ? number != SIGTSTP : !has_started && number == SIGINT) leave(128 + number, number, "", 0);
  else link_send(&app, FRAME_SIGNAL, &number, 1);
}

static _Noreturn void carry(void) {
  for (;;) {
    take_keyboard_if_wanted();
    if (is_suspended && user.has_keyboard) is_suspended = false, terminal_resume(&user), send_size();
    if (shown.length && !app.unsent.length && now_ms() - copied_at >= COPY_EVERY_MS) send_copy();
    if (keys.length && master >= 0) bytes_send(&keys, master);
    if (input.length) bytes_send(&input, pipes[0]);
    if (app.unsent.length) bytes_send(&app.unsent, app.socket);

    struct pollfd watched[] = {
        {app.socket, POLLIN | (app.unsent.length ? POLLOUT : 0), 0},
        {caught[0] ? caught[0] : -1, POLLIN, 0},
        {(user.has_keyboard || awaits_line) && keys.length < COPY_BYTES ? user.descriptor : -1, POLLIN, 0},
        {master, POLLIN | (keys.length ? POLLOUT : 0), 0},
        {pipes[0] >= 0 && !input.length ? STDIN_FILENO : -1, POLLIN, 0},
        {input.length ? pipes[0] : -1, POLLOUT, 0},
        {outputs[1].length ? STDOUT_FILENO : pipes[1], outputs[1].length ? POLLOUT : POLLIN, 0},
        {outputs[2].length ? STDERR_FILENO : pipes[2], outputs[2].length ? POLLOUT : POLLIN, 0},
    };
    bool awaits_foreground = has_started && wants_keyboard && master >= 0 && !user.has_keyboard;
    int timeout = shown.length ? COPY_EVERY_MS : awaits_foreground ? FOREGROUND_CHECK_MS : -1;
    if (poll(watched, sizeof watched / sizeof *watched, timeout) <= 0) continue;

    if (watched[1].revents) pass_signal();
    if (watched[2].revents) user.has_keyboard ? read_keys() : notice_typing();
    if (watched[3].revents & ~POLLOUT) show_output();
    if (watched[4].revents && is_end(bytes_read(&input, STDIN_FILENO))) close_pipe(0);
    if (watched[5].revents & (POLLERR | POLLHUP)) close_pipe(0);
    for (int stream = 1; stream < 3; stream++)
      if (watched[5 + stream].revents) pass_output(stream);
    if (!(watched[0].revents & ~POLLOUT)) continue;
    if (!link_read(&app)) leave_saying(OWN_FAILURE, "the app has quit, which ends every run.");
    for (Frame frame; link_next(&app, &frame);) obey(frame);
  }
}

// A letter for each stream: t for a terminal, p for anything else, and = for an error stream that is also the
// output stream. The last is f if the run gets the keyboard from its start, and b if only once it reads a key.
static void describe_streams(char letters[5]) {
  struct stat output, errors;
  for (int stream = 0; stream < 3; stream++) letters[stream] = isatty(stream) ? 't' : 'p';
  if (letters[2] == 'p' && !fstat(1, &output) && !fstat(2, &errors) && output.st_dev == errors.st_dev &&
      output.st_ino == errors.st_ino)
    letters[2] = '=';
  // In `drawbridge run -- make | less` the keys are meant for less.
  wants_keyboard = letters[1] == 't' && letters[0] == 't' && (is_attach || terminal_is_foreground(&user));
  letters[3] = wants_keyboard ? 'f' : 'b';
}

static void add_string(Bytes *bytes, const char *text) { bytes_add(bytes, text, strlen(text) + 1); }

static void add_number(Bytes *bytes, int number) {
  char text[16];
  snprintf(text, sizeof text, "%d", number);
  add_string(bytes, text);
}

int run_in_app(int count, char **words) {
  // A closed stream's number would otherwise go to one of the sockets.
  for (int stream = 0; stream < 3; stream++)
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  if (getenv("DRAWBRIDGE_RUN")) give_up("this is inside a run already. Type the command without `drawbridge run`.");
  bool is_run = !strcmp(words[1], "run");
  has_started = is_attach = !strcmp(words[1], "attach");
  if (!strcmp(words[1], "ps") && !is_app_running() && (count == 2 || (count == 3 && !strcmp(words[2], "--json"))))
    return puts(count == 2 ? "No runs." : "[]") < 0;
  char *folder = getcwd(NULL, 0), *self = realpath(words[0], NULL), *launcher = NULL, letters[5] = "";
  if (is_run && !folder) give_up("the current folder no longer exists.");
  if (is_run && self && asprintf(&launcher, "%s/../../native/cli/drawbridge", dirname(self)) < 0) launcher = NULL;

  terminal_open(&user);
  describe_streams(letters);
  Bytes request = {0};
  add_string(&request, folder ? folder : "/");
  add_string(&request, letters);
  mode_t mask = umask(0);
  umask(mask);
  add_number(&request, mask);
  add_number(&request, count - 1);
  for (int i = 1; i < count; i++) add_string(&request, words[i]);
  for (char **variable = environ; is_run && *variable; variable++) add_string(&request, *variable);

  link_open(&app, launcher);
  send_size();
  link_send(&app, FRAME_REQUEST, request.start, request.length);
  carry();
}
