#include "orders.h"
#include "passing.h"
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool has_what_it_needs(const struct order_header *header) {
  switch (header->kind) {
  case ORDER_SPAWN:
    return header->argc >= 1 && header->descriptors >= 3;
  case ORDER_WATCH:
    return header->argc == 1;
  case ORDER_CONNECT:
    return header->descriptors == 1 && header->value <= UINT16_MAX;
  case ORDER_SOCKET:
  case ORDER_NAMESPACE:
    return header->descriptors == 1;
  case ORDER_SIGNAL:
    // To kill(), groups 0 and 1 mean the keeper's own and everybody.
    return header->target > 1 && header->target <= INT32_MAX;
  default:
    return header->kind == ORDER_KILL || header->kind == ORDER_HELLO || header->kind == ORDER_HOLDER;
  }
}

enum parsed order_parse(char *bytes, size_t length, struct order *order) {
  struct order_header *header = &order->header;
  if (length < sizeof *header) return PARSED_TOO_LITTLE;
  memcpy(header, bytes, sizeof *header);
  if (header->length <= sizeof *header || header->length > LARGEST_ORDER ||
      header->descriptors > MOST_PASSED || !has_what_it_needs(header))
    return PARSED_NONSENSE;
  if (length < header->length) return PARSED_TOO_LITTLE;

  char *next = bytes + sizeof *header, *end = bytes + header->length;
  if (end[-1] != 0) return PARSED_NONSENSE;
  size_t strings = 0;
  for (char *at = next; at < end; at += strlen(at) + 1) strings++;
  if (header->argc >= strings) return PARSED_NONSENSE;

  order->argv = calloc(strings + 1, sizeof(char *));
  if (!order->argv) return PARSED_NONSENSE;
  order->env = order->argv + header->argc + 1;
  order->folder = next;
  for (size_t i = 0; (next += strlen(next) + 1) < end; i++) order->argv[i < header->argc ? i : i + 1] = next;
  return PARSED;
}
