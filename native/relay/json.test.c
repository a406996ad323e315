// Reads texts from stdin, each after its length, and prints what the parser makes of each.
#include "json.h"
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static void print_hex(Json value) {
  putchar(' ');
  for (size_t index = 0; index < value.length; index++) printf("%02x", (unsigned char)value.start[index]);
}

int main(void) {
  for (uint32_t length; fread(&length, sizeof length, 1, stdin) == 1;) {
    // Of exactly its size, so that the sanitizer sees any read past its end.
    char *bytes = malloc(length);
    Json text = {bytes, fread(bytes, 1, length, stdin)};
    Json id = json_member(text, "id");
    printf("%d %d", json_is_valid(text), json_same_id(id, json_member(text, "other")));
    print_hex(id);
    print_hex(json_member_in_tail(text, "id"));
    putchar('\n');
    free(bytes);
  }
}
