// The user's own terminal, which no run is ever given. All that a run shows on it passes escapes.h.
#pragma once
#include "escapes.h"
#include "typed.h"
#include <termios.h>

typedef struct {
  // -1 if no standard stream is a terminal.
  int descriptor;
  bool has_keyboard;
  struct termios settings;
  Escapes escapes;
  Typed typed;
} UserTerminal;

void terminal_open(UserTerminal *terminal);
bool terminal_is_foreground(const UserTerminal *terminal);

// From now on every key goes to the run, Ctrl+C and Ctrl+Z too. It does nothing while this is a background job.
void terminal_take_keyboard(UserTerminal *terminal);

// Appends the keys that are waiting, as far as they pass typed.h, and gives what the read returned.
ssize_t terminal_read(UserTerminal *terminal, Bytes *keys);

// Filters the bytes and shows them. What passed is appended to `shown`.
void terminal_show(UserTerminal *terminal, const char *bytes, size_t length, Bytes *shown);

// Leaves the terminal as the user's shell expects it, with no answer to the run's queries still on its way.
void terminal_hand_back(UserTerminal *terminal);
void terminal_resume(UserTerminal *terminal);
