#include "typed.h"
#include <stdbool.h>

#define LARGEST_NUMBER 99999

// The answers to the questions that escapes-allowed.c passes.
static bool is_colour(int number) { return number == 4 || (number >= 10 && number <= 12); }

static bool passes(Typed *typed, unsigned char byte) {
  // U+009D is the one-character spelling of ESC ].
  bool begins_answer = (typed->previous == 0x1b && byte == ']') || (typed->previous == 0xc2 && byte == 0x9d);
  typed->previous = byte;
  if (begins_answer) {
    typed->state = IN_ANSWER_NUMBER;
    typed->number = 0;
  } else if (typed->state == IN_EMPTIED_ANSWER) {
    // Any control character ends it, so that Enter and Ctrl+C always arrive.
    if (byte >= 0x20) return false;
    typed->state = IN_KEYS;
  } else if (typed->state == IN_ANSWER_NUMBER && byte >= '0' && byte <= '9') {
    if (typed->number <= LARGEST_NUMBER) typed->number = 10 * typed->number + byte - '0';
  } else if (typed->state == IN_ANSWER_NUMBER) {
    typed->state = byte == ';' && typed->number && !is_colour(typed->number) ? IN_EMPTIED_ANSWER : IN_KEYS;
  }
  return true;
}

size_t typed_filter(Typed *typed, char *bytes, size_t length) {
  size_t kept = 0;
  for (size_t at = 0; at < length; at++)
    if (passes(typed, bytes[at])) bytes[kept++] = bytes[at];
  return kept;
}
