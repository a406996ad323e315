// Stands between a run's output and the user's terminal. A terminal obeys what is printed to it: it can be made
// to hand over the clipboard, to write files, or to type text of the program's choosing, which the user's shell
// then reads. So only text and the sequences listed in escapes-allowed.c pass, each one whole or not at all.
#pragma once
#include "bytes.h"
#include <stdint.h>

#define LONGEST_SEQUENCE 4096

typedef struct {
  enum { IN_TEXT, IN_CHARACTER, IN_ESCAPE, IN_CONTROL, IN_COMMAND, IN_DROPPED_STRING } state;
  // The character or sequence that is not complete yet, without its introducer.
  char held[LONGEST_SEQUENCE + 1];
  size_t length;

  // Whether the run has the keyboard. Otherwise the answer to a query would go to some other program.
  bool may_ask;
  bool has_asked;
  // How many status reports were asked for and have not arrived.
  int reports_due;

  // What the program has changed, and the user's shell must not be left with.
  uint32_t changed_modes;
  int keyboard_levels;
  bool has_keyboard_flags, has_modified_keys, has_keypad, has_style, has_cursor_shape, has_margins, is_inserting;
  // A bit for each of the four character sets that is not ASCII.
  uint8_t changed_character_sets;
} Escapes;

// Appends to `out` what may pass of these bytes. They may end anywhere, also within a sequence.
void escapes_filter(Escapes *escapes, const char *bytes, size_t length, Bytes *out);

// Appends the sequences that undo the program's modes, and those that set them again.
void escapes_undo(Escapes *escapes, Bytes *out);
void escapes_redo(const Escapes *escapes, Bytes *out);

bool escapes_has_second_screen(const Escapes *escapes);

// Each appends the complete sequence in `held` if it is allowed: ESC …, ESC [ … and ESC ] ….
void allow_escape(Escapes *escapes, Bytes *out);
void allow_control(Escapes *escapes, Bytes *out);
void allow_command(Escapes *escapes, const char *terminator, Bytes *out);
