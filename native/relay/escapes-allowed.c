// The sequences that a run may send to the user's terminal. They draw, or choose how keys and the mouse are
// reported, or ask a question whose answer holds neither the program's text nor anything of the user's.
#include "escapes.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(list) (sizeof(list) / sizeof *(list))

// The private modes. Those that report make the terminal send something of its own accord.
static const struct {
  int number;
  bool starts_on, reports;
} MODES[] = {
    {1, false, false},    {5, false, false},    {6, false, false},    {7, true, false},     {12, false, false},
    {25, true, false},    {66, false, false},   {69, false, false},   {1000, false, true},  {1002, false, true},
    {1003, false, true},  {1004, false, true},  {1006, false, false}, {1007, false, false}, {1015, false, false},
    {1016, false, false}, {2004, false, false}, {2026, false, false}, {2027, false, false}, {2031, false, true},
    {2048, false, true},  {47, false, false},   {1047, false, false}, {1049, false, false},
};

// The status, the cursor's position, the kind of terminal, its size, its keyboard flags and its colour scheme.
static const char *const QUERIES[] = {"5n", "6n",  "?6n", "c",   "0c",  ">c", ">0c",
                                      ">q", ">0q", "14t", "16t", "18t", "?u", "?996n"};
// Insert mode, a soft reset, and saving and restoring the title.
static const char *const SETTINGS[] = {"4h",    "4l",    "!p",    "22t",   "23t",     "22;0t",  "23;0t",
                                       "22;1t", "23;1t", "22;2t", "23;2t", "22;0;0t", "23;0;0t"};

static bool is_among(const char *text, const char *const *list, size_t count) {
  while (count--)
    if (!strcmp(text, list[count])) return true;
  return false;
}

static bool starts_with(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

static bool ask(Escapes *escapes) {
  escapes->has_asked |= escapes->may_ask;
  return escapes->may_ask;
}

static void add_numbered(Bytes *out, const char *start, int number, char final) {
  char text[32];
  snprintf(text, sizeof text, "\x1b[%s%d%c", start, number, final);
  bytes_add_text(out, text);
}

static void set_modes(Escapes *escapes, const char *numbers, bool is_on, Bytes *out) {
  for (char *end;; numbers = end + 1) {
    long number = strtol(numbers, &end, 10);
    for (size_t i = 0; i < COUNT(MODES); i++) {
      if (MODES[i].number != number || (is_on && MODES[i].reports && !ask(escapes))) continue;
      escapes->changed_modes &= ~(1u << i);
      escapes->changed_modes |= (uint32_t)(is_on != MODES[i].starts_on) << i;
      add_numbered(out, "?", number, is_on ? 'h' : 'l');
    }
    if (*end != ';') return;
  }
}

void allow_escape(Escapes *escapes, Bytes *out) {
  const char *held = escapes->held;
  bool is_character_set = escapes->length == 2 && strchr("()*+", held[0]) && strchr("0AB", held[1]);
  if (!is_character_set && !(escapes->length == 1 && strchr("78=>DEHMc", held[0]))) return;
  if (held[0] == '=' || held[0] == '>') escapes->has_keypad = held[0] == '=';
  if (is_character_set) {
    int set = held[0] - '(';
    escapes->changed_character_sets &= ~(1u << set);
    escapes->changed_character_sets |= (held[1] != 'B') << set;
  }
  bytes_add_text(out, "\x1b");
  bytes_add_text(out, held);
}

// `ending` follows the numbers: the final character, after any intermediate ones.
static bool is_allowed(Escapes *escapes, char prefix, const char *numbers, const char *ending) {
  if (!prefix && !strcmp(ending, "m")) {
    escapes->has_style = strcmp(numbers, "m") && strcmp(numbers, "0m");
    return true;
  }
  if (!prefix && !strcmp(ending, "r")) escapes->has_margins = ending != numbers;
  if (!strcmp(escapes->held, "4h") || !strcmp(escapes->held, "4l")) escapes->is_inserting = *ending == 'h';
  if (!prefix && !ending[1] && strchr("@ABCDEFGHIJKLMPSTXZ`abdefgrsu", *ending)) return true;
  if (!prefix && !strcmp(ending, " q")) return escapes->has_cursor_shape = true;
  if (prefix == '?' && (!strcmp(ending, "J") || !strcmp(ending, "K"))) return true;
  if (prefix == '?' && !strcmp(ending, "$p")) return ending - numbers <= 4 && ask(escapes);
  if (prefix == '>' && !strcmp(ending, "m") && atoi(numbers) == 4) return escapes->has_modified_keys = true;
  if (prefix && prefix != '?' && !strcmp(ending, "u")) {
    if (prefix == '>' && escapes->keyboard_levels < 100) escapes->keyboard_levels++;
    if (prefix == '<' && escapes->keyboard_levels > 0) escapes->keyboard_levels--;
    return escapes->has_keyboard_flags = true;
  }
  if (is_among(escapes->held, SETTINGS, COUNT(SETTINGS))) return true;
  if (!is_among(escapes->held, QUERIES, COUNT(QUERIES)) || !ask(escapes)) return false;
  escapes->reports_due += !strcmp(escapes->held, "5n");
  return true;
}

void allow_control(Escapes *escapes, Bytes *out) {
  char prefix = strchr("<=>?", escapes->held[0]) ? escapes->held[0] : '\0';
  const char *numbers = escapes->held + (prefix != '\0'), *ending = numbers + strspn(numbers, "0123456789;:");
  if (prefix == '?' && (*ending == 'h' || *ending == 'l')) return set_modes(escapes, numbers, *ending == 'h', out);
  if (!is_allowed(escapes, prefix, numbers, ending)) return;
  bytes_add_text(out, "\x1b[");
  bytes_add(out, escapes->held, escapes->length);
}

static bool is_colour_query(const char *text) {
  size_t digits = starts_with(text, "4;") ? strspn(text + 2, "0123456789") : 0;
  if (digits) return digits <= 3 && !strcmp(text + 2 + digits, ";?");
  return !strcmp(text, "10;?") || !strcmp(text, "11;?") || !strcmp(text, "12;?");
}

void allow_command(Escapes *escapes, const char *terminator, Bytes *out) {
  const char *text = escapes->held;
  if (starts_with(text, "8;")) {
    // A click on a link of any other kind could start a program outside the sandbox. Its text still shows.
    const char *target = strchr(text + 2, ';');
    if (!target || !(starts_with(target, ";https://") || starts_with(target, ";http://"))) text = "8;;";
  } else {
    bool is_title = text[0] >= '0' && text[0] <= '2' && text[1] == ';' && text[2] != '?';
    // After "9;", a number selects a command, of which only progress is harmless. Words are a notification.
    bool is_notice = starts_with(text, "9;4;") || (starts_with(text, "9;") && (unsigned char)text[2] >= 'A');
    if (!is_title && !is_notice && !(is_colour_query(text) && ask(escapes))) return;
  }
  bytes_add_text(out, "\x1b]");
  bytes_add_text(out, text);
  bytes_add_text(out, terminator);
}

static void add_modes(const Escapes *escapes, bool as_changed, Bytes *out) {
  for (size_t i = 0; i < COUNT(MODES); i++)
    if (escapes->changed_modes >> i & 1)
      add_numbered(out, "?", MODES[i].number, MODES[i].starts_on != as_changed ? 'h' : 'l');
}

bool escapes_has_second_screen(const Escapes *escapes) {
  for (size_t i = 0; i < COUNT(MODES); i++) {
    int number = MODES[i].number;
    if ((number == 47 || number == 1047 || number == 1049) && escapes->changed_modes >> i & 1) return true;
  }
  return false;
}

void escapes_undo(Escapes *escapes, Bytes *out) {
  if (escapes->keyboard_levels) add_numbered(out, "<", escapes->keyboard_levels, 'u');
  add_modes(escapes, false, out);
  // Each of the two screens has its own keyboard flags, so this follows the return to the first.
  if (escapes->has_keyboard_flags) bytes_add_text(out, "\x1b[=0u");
  if (escapes->has_modified_keys) bytes_add_text(out, "\x1b[>4m");
  if (escapes->has_keypad) bytes_add_text(out, "\x1b>");
  if (escapes->has_style) bytes_add_text(out, "\x1b[m");
  if (escapes->has_cursor_shape) bytes_add_text(out, "\x1b[0 q");
  if (escapes->is_inserting) bytes_add_text(out, "\x1b[4l");
  if (escapes->changed_character_sets) bytes_add_text(out, "\x0f\x1b(B\x1b)B");
  // Setting the margins moves the cursor, so it is saved and put back.
  if (escapes->has_margins) bytes_add_text(out, "\x1b" "7\x1b[r\x1b" "8");
  escapes->keyboard_levels = 0;
}

void escapes_redo(const Escapes *escapes, Bytes *out) {
  add_modes(escapes, true, out);
  if (escapes->has_keypad) bytes_add_text(out, "\x1b=");
}
