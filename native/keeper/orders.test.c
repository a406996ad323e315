// Feeds the parser seeded frames, whole, cut and damaged. The sanitizers judge its memory accesses.
#include "orders.h"
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t state;

static uint32_t below(uint32_t limit) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (state >> 33) % limit;
}

static size_t make_frame(char *frame, uint32_t argc, uint32_t envc) {
  size_t length = sizeof(struct order_header);
  for (uint32_t string = 0; string < 1 + argc + envc; string++) {
    for (uint32_t letters = below(12); letters > 0; letters--) frame[length++] = 1 + below(255);
    frame[length++] = 0;
  }
  struct order_header header = {.length = length, .kind = ORDER_SPAWN, .descriptors = 3, .argc = argc};
  memcpy(frame, &header, sizeof header);
  return length;
}

static size_t count_inside(char **strings, const char *start, const char *end) {
  size_t count = 0;
  for (; strings[count]; count++) assert(strings[count] > start && strchr(strings[count], 0) < end);
  return count;
}

int main(int argc, char **argv) {
  assert(argc == 3);
  state = atoi(argv[1]);
  int outcomes[3] = {0};
  for (int round = atoi(argv[2]); round > 0; round--) {
    char frame[512];
    uint32_t words = 1 + below(8), variables = below(8), damage = below(4);
    size_t whole = make_frame(frame, words, variables), length = below(4) ? whole : below(whole);
    for (uint32_t i = 0; i < damage; i++) frame[below(whole)] = below(2) ? below(256) : below(10);

    // Exactly as long as the input, so that one byte too far is caught.
    char *bytes = memcpy(malloc(length), frame, length);
    struct order order;
    enum parsed outcome = order_parse(bytes, length, &order);
    outcomes[outcome]++;
    if (!damage) assert(outcome == (length == whole ? PARSED : PARSED_TOO_LITTLE));
    if (outcome == PARSED) {
      assert(order.header.length <= length);
      assert(count_inside(order.argv, bytes, bytes + order.header.length) == order.header.argc);
      assert(count_inside(order.env, bytes, bytes + order.header.length) == variables || damage);
      free(order.argv);
    }
    free(bytes);
  }
  printf("[%d, %d, %d]", outcomes[0], outcomes[1], outcomes[2]);
}
