// Filters standard input in pieces of the given size, and then undoes its modes. With "deaf", it has no keyboard.
// With "typed", the input is what the terminal sends.
#include "escapes.h"
#include "typed.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **words) {
  static Escapes escapes;
  static char piece[65536];
  Bytes out = {0};
  escapes.may_ask = count < 3 || strcmp(words[2], "deaf");
  Typed typed = {0};
  for (size_t length; (length = fread(piece, 1, atoi(words[1]), stdin));) {
    if (count > 2 && !strcmp(words[2], "typed")) bytes_add(&out, piece, typed_filter(&typed, piece, length));
    else escapes_filter(&escapes, piece, length, &out);
  }
  bytes_add_text(&out, "|");
  escapes_undo(&escapes, &out);
  fwrite(out.start, 1, out.length, stdout);
  bytes_free(&out);
}
