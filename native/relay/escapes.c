// Splits output into text and sequences, as a terminal does.
#include "escapes.h"
#include <string.h>

#define ESC 0x1b
#define REPLACEMENT "\xef\xbf\xbd"

// From BEL to SI. ENQ, which makes a terminal type its answerback, is not among them.
static bool is_plain_control(unsigned char byte) { return byte >= 0x07 && byte <= 0x0f; }

static size_t character_length(unsigned char first) {
  return first < 0xc2 || first > 0xf4 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
}

// Refuses overlong forms, and U+0080 to U+009F, which are one-character spellings of ESC [, ESC ] and their kin.
static bool continues(const unsigned char *character, size_t index) {
  unsigned char first = character[0], byte = character[index];
  unsigned char least = index > 1 ? 0x80 : first == 0xc2 || first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
  return byte >= least && byte <= 0xbf;
}

// How many of the first bytes are whole characters that can be printed.
static size_t text_length(const unsigned char *bytes, size_t length) {
  size_t at = 0;
  while (at < length) {
    if ((bytes[at] >= 0x20 && bytes[at] < 0x7f) || is_plain_control(bytes[at])) {
      at++;
      continue;
    }
    size_t size = character_length(bytes[at]), valid = 1;
    while (valid < size && at + valid < length && continues(bytes + at, valid)) valid++;
    if (valid != size) break;
    at += size;
  }
  return at;
}

static void begin(Escapes *escapes, int state) {
  escapes->state = state;
  escapes->length = 0;
}

// False once the sequence is too long to be allowed.
static bool hold(Escapes *escapes, unsigned char byte) {
  if (escapes->length == LONGEST_SEQUENCE) return false;
  escapes->held[escapes->length++] = byte;
  escapes->held[escapes->length] = '\0';
  return true;
}

static void end_command(Escapes *escapes, const char *terminator, Bytes *out) {
  bool is_text = text_length((unsigned char *)escapes->held, escapes->length) == escapes->length;
  if (escapes->length && is_text) allow_command(escapes, terminator, out);
}

static void take_in_escape(Escapes *escapes, unsigned char byte, Bytes *out) {
  if (!escapes->length && byte == '[') return begin(escapes, IN_CONTROL);
  if (!escapes->length && byte == ']') return begin(escapes, IN_COMMAND);
  // Device control strings carry tmux's pass-through, and queries whose answers repeat the program's own text.
  if (!escapes->length && strchr("PX^_k", byte)) return begin(escapes, IN_DROPPED_STRING);
  bool fits = hold(escapes, byte);
  if (byte < 0x30) return;
  if (fits) allow_escape(escapes, out);
  begin(escapes, IN_TEXT);
}

static void take(Escapes *escapes, unsigned char byte, Bytes *out) {
  if (escapes->state == IN_CHARACTER) {
    hold(escapes, byte);
    bool is_valid = continues((unsigned char *)escapes->held, escapes->length - 1);
    if (is_valid && escapes->length < character_length(escapes->held[0])) return;
    bytes_add_text(out, is_valid ? escapes->held : REPLACEMENT);
    begin(escapes, IN_TEXT);
    if (is_valid) return;
  }
  if (byte == ESC) {
    if (escapes->state == IN_COMMAND) end_command(escapes, "\x1b\\", out);
    return begin(escapes, IN_ESCAPE);
  }
  // CAN and SUB cancel a sequence.
  if (byte == 0x18 || byte == 0x1a) return begin(escapes, IN_TEXT);

  if (escapes->state == IN_COMMAND || escapes->state == IN_DROPPED_STRING) {
    if (byte == '\a' && escapes->state == IN_COMMAND) end_command(escapes, "\a", out);
    if (byte == '\a') begin(escapes, IN_TEXT);
    else if (byte < 0x20 || !hold(escapes, byte)) begin(escapes, IN_DROPPED_STRING);
  } else if (byte < 0x20 || byte == 0x7f) {
    if (is_plain_control(byte)) bytes_add(out, &byte, 1);
  } else if (byte > 0x7f) {
    begin(escapes, character_length(byte) ? IN_CHARACTER : IN_TEXT);
    if (escapes->state == IN_CHARACTER) hold(escapes, byte);
    else bytes_add_text(out, REPLACEMENT);
  } else if (escapes->state == IN_ESCAPE) {
    take_in_escape(escapes, byte, out);
  } else if (escapes->state == IN_CONTROL) {
    bool fits = hold(escapes, byte);
    if (byte < 0x40) return;
    if (fits) allow_control(escapes, out);
    begin(escapes, IN_TEXT);
  } else {
    bytes_add(out, &byte, 1);
  }
}

void escapes_filter(Escapes *escapes, const char *bytes, size_t length, Bytes *out) {
  for (size_t at = 0; at < length;) {
    size_t text = escapes->state == IN_TEXT ? text_length((const unsigned char *)bytes + at, length - at) : 0;
    if (text) bytes_add(out, bytes + at, text);
    else take(escapes, bytes[at], out);
    at += text ? text : 1;
  }
}
