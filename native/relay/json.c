#include "json.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Each skip_* gives the place after what it skipped, or NULL if that is not there.

static const char *skip_space(const char *at, const char *end) {
  while (at < end && (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n')) at++;
  return at;
}

static const char *skip_word(const char *at, const char *end, const char *word) {
  size_t length = strlen(word);
  return (size_t)(end - at) >= length && memcmp(at, word, length) == 0 ? at + length : NULL;
}

static const char *skip_mark(const char *at, const char *end, const char *mark) {
  return skip_word(skip_space(at, end), end, mark);
}

static const char *skip_digits(const char *at, const char *end) {
  const char *start = at;
  while (at < end && *at >= '0' && *at <= '9') at++;
  return at > start ? at : NULL;
}

static const char *skip_number(const char *at, const char *end) {
  if (at < end && *at == '-') at++;
  at = at < end && *at == '0' ? at + 1 : skip_digits(at, end);
  if (at && at < end && *at == '.') at = skip_digits(at + 1, end);
  if (at && at < end && (*at == 'e' || *at == 'E')) {
    at++;
    if (at < end && (*at == '+' || *at == '-')) at++;
    at = skip_digits(at, end);
  }
  return at;
}

static const char *skip_string(const char *at, const char *end) {
  if (at == end || *at++ != '"') return NULL;
  while (at < end) {
    unsigned char byte = *at++;
    if (byte == '"') return at;
    if (byte < ' ') return NULL;
    if (byte != '\\') continue;
    if (at == end || !memchr("\"\\/bfnrtu", *at, 9)) return NULL;
    if (*at++ != 'u') continue;
    for (int digit = 0; digit < 4; digit++)
      if (at == end || !isxdigit((unsigned char)*at++)) return NULL;
  }
  return NULL;
}

static const char *skip_value(const char *at, const char *end, int depth);

// Skips from after an opening brace. It notes the value of `key` in `found`, if given.
static const char *skip_members(const char *at, const char *end, int depth, const char *key, Json *found) {
  const char *closed = skip_mark(at, end, "}");
  while (!closed) {
    const char *name = skip_space(at, end), *name_end = skip_string(name, end);
    if (!name_end || !(at = skip_mark(name_end, end, ":"))) return NULL;
    const char *value = skip_space(at, end);
    if (!(at = skip_value(value, end, depth))) return NULL;
    if (key && json_is((Json){name, name_end - name}, key)) *found = (Json){value, at - value};
    if (!(closed = skip_mark(at, end, "}")) && !(at = skip_mark(at, end, ","))) return NULL;
  }
  return closed;
}

static const char *skip_elements(const char *at, const char *end, int depth) {
  const char *closed = skip_mark(at, end, "]");
  while (!closed) {
    if (!(at = skip_value(skip_space(at, end), end, depth))) return NULL;
    if (!(closed = skip_mark(at, end, "]")) && !(at = skip_mark(at, end, ","))) return NULL;
  }
  return closed;
}

static const char *skip_value(const char *at, const char *end, int depth) {
  if (at == end) return NULL;
  switch (*at) {
  case '{': return depth < JSON_MOST_DEPTH ? skip_members(at + 1, end, depth + 1, NULL, NULL) : NULL;
  case '[': return depth < JSON_MOST_DEPTH ? skip_elements(at + 1, end, depth + 1) : NULL;
  case '"': return skip_string(at, end);
  case 't': return skip_word(at, end, "true");
  case 'f': return skip_word(at, end, "false");
  case 'n': return skip_word(at, end, "null");
  default: return skip_number(at, end);
  }
}

bool json_is_valid(Json text) {
  const char *end = text.start + text.length;
  const char *at = skip_value(skip_space(text.start, end), end, 0);
  return at && skip_space(at, end) == end;
}

Json json_member(Json object, const char *key) {
  Json found = {0};
  if (!object.start) return found;
  const char *end = object.start + object.length, *at = skip_mark(object.start, end, "{");
  if (at) skip_members(at, end, 1, key, &found);
  return found;
}

Json json_member_in_tail(Json tail, const char *key) {
  const char *end = tail.start + tail.length;
  for (const char *at = tail.start; at < end; at++) {
    Json found = {0};
    const char *closed = *at == ',' ? skip_members(at + 1, end, 1, key, &found) : NULL;
    if (closed && found.start && skip_space(closed, end) == end) return found;
  }
  return (Json){0};
}

static unsigned long read_hex(const char **at) {
  char digits[5] = {0};
  memcpy(digits, *at, 4);
  *at += 4;
  return strtoul(digits, NULL, 16);
}

// Reads one character of a valid string. `end` is its closing quote.
static unsigned long read_character(const char **at, const char *end) {
  unsigned long code = (unsigned char)*(*at)++;
  if (code >= 0xC0) {
    code &= code >= 0xF0 ? 0x07 : code >= 0xE0 ? 0x0F : 0x1F;
    for (int more = 0; more < 3 && (**at & 0xC0) == 0x80; more++) code = code << 6 | (*(*at)++ & 0x3F);
    return code;
  }
  if (code != '\\') return code;
  static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
  char letter = *(*at)++;
  const char *known = strchr(letters, letter);
  if (letter != 'u') return known ? meanings[known - letters] : letter;
  code = read_hex(at);
  const char *low = code >> 10 == 0xD800 >> 10 ? skip_word(*at, end, "\\u") : NULL;
  if (!low) return code;
  *at = low;
  return 0x10000 + ((code & 0x3FF) << 10 | (read_hex(at) & 0x3FF));
}

static bool is_string(Json value) { return value.start && *value.start == '"'; }

bool json_is(Json value, const char *text) {
  if (!is_string(value)) return false;
  const char *at = value.start + 1, *end = value.start + value.length - 1;
  while (at < end && *text)
    if (read_character(&at, end) != (unsigned char)*text++) return false;
  return at == end && !*text;
}

bool json_is_id(Json value) {
  return is_string(value) || (value.start && skip_number(value.start, value.start + value.length));
}

static double read_number(Json value) {
  char text[64] = {0};
  memcpy(text, value.start, value.length < sizeof text ? value.length : sizeof text - 1);
  return strtod(text, NULL);
}

bool json_same_id(Json a, Json b) {
  if (!json_is_id(a) || !json_is_id(b) || is_string(a) != is_string(b)) return false;
  if (!is_string(a)) return read_number(a) == read_number(b);
  const char *in_a = a.start + 1, *a_end = a.start + a.length - 1;
  const char *in_b = b.start + 1, *b_end = b.start + b.length - 1;
  while (in_a < a_end && in_b < b_end)
    if (read_character(&in_a, a_end) != read_character(&in_b, b_end)) return false;
  return in_a == a_end && in_b == b_end;
}
