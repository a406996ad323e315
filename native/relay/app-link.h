// The connection between `drawbridge run`, `ps` or `attach` and the app. main/features/run/cli-link.ts is its
// other end. A frame is a kind in one byte, a length in four, and that many bytes.
#pragma once
#include "bytes.h"
#include "passing.h"
#include <stdint.h>

// The exit code for a failure of Drawbridge's own, as `env` and `timeout` have it.
#define OWN_FAILURE 125

enum frame_kind {
  // To the app.
  FRAME_REQUEST = 'q', // Strings that end in NUL: folder, streams, umask, count of words, words, environment.
  FRAME_READY = 'r',   // The run's terminal is set up.
  FRAME_SIZE = 'z',    // Columns and rows, in two bytes each.
  FRAME_SIGNAL = 'k',  // A signal for the command, in one byte.
  FRAME_SHOWN = 'c',   // A copy of what was shown, for the window.
  // From the app.
  FRAME_PRINT = 'p',      // Text for standard output.
  FRAME_NOTE = 'n',       // A line for the terminal, or else for standard error.
  FRAME_STREAMS = 's',    // A letter for each attached descriptor (t, or 0, 1 or 2 for a pipe), NUL, the screen.
  FRAME_DRAW = 'd',       // The last screen of a run that has ended.
  FRAME_STARTED = 'S',    // The command is running.
  FRAME_STOPPED = 'T',    // The command was suspended.
  FRAME_WANTS_KEYS = 'K', // The command has begun to use its terminal.
  FRAME_EXIT = 'x',       // An exit code, a signal or 0, and a last line for standard error.
};

typedef struct {
  char kind;
  const char *bytes;
  uint32_t length;
} Frame;

typedef struct {
  int socket;
  Bytes unread, unsent;
  size_t taken;
  int descriptors[MOST_PASSED];
} AppLink;

// Exits with a message if the app cannot be reached. With a `launcher`, it starts an app that is not running.
void link_open(AppLink *link, const char *launcher);
void link_send(AppLink *link, char kind, const void *bytes, size_t length);
// False once the app has gone.
bool link_read(AppLink *link);
// The next whole frame, which is valid until the next call.
bool link_next(AppLink *link, Frame *frame);

_Noreturn void give_up(const char *message);
