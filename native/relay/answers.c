#include "answers.h"
#include "bytes.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define SPAN(json) (int)(json).length, (json).start
#define LIST_CHANGED "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/%s/list_changed\""

// A set of these lists is a number with one bit for each, in this order.
static const struct {
  const char *name, *filter;
} LISTS[] = {{"tools", "toolsListChanged"}, {"prompts", "promptsListChanged"}, {"resources", "resourcesListChanged"}};
#define LIST_COUNT (sizeof LISTS / sizeof *LISTS)

// An answer fits a request for its method that also has whichever of the last three are set.
typedef struct {
  const char *method, *format, *version;
  bool modern;
  unsigned lists;
} Answer;

// scripts/build/relay-answers.ts writes the rows.
static const Answer ANSWERS[] = {
#include "relay-answers.h"
};

__attribute__((format(printf, 1, 2))) static void say(const char *format, ...) {
  va_list values;
  va_start(values, format);
  char *line;
  int length = vasprintf(&line, format, values);
  va_end(values);
  print_bytes(checked(length < 0 ? NULL : line), length);
  free(line);
}

static bool is_modern(Json request) {
  Json meta = json_member(json_member(request, "params"), "_meta");
  return json_member(meta, "io.modelcontextprotocol/protocolVersion").start;
}

static unsigned wanted_lists(Json subscription) {
  Json filter = json_member(json_member(subscription, "params"), "notifications");
  unsigned lists = 0;
  for (unsigned index = 0; index < LIST_COUNT; index++) {
    Json wanted = json_member(filter, LISTS[index].filter);
    if (wanted.start && *wanted.start == 't') lists |= 1u << index;
  }
  return lists;
}

void answer_error(Json id, int code, const char *message) {
  if (!json_is_id(id)) id = (Json){"null", 4};
  say("{\"jsonrpc\":\"2.0\",\"id\":%.*s,\"error\":{\"code\":%d,\"message\":\"%s\"}}\n", SPAN(id), code, message);
}

void answer_alone(Json request, const char *text) {
  Json id = json_member(request, "id"), method = json_member(request, "method");
  Json version = json_member(json_member(request, "params"), "protocolVersion");
  for (const Answer *row = ANSWERS; row < ANSWERS + sizeof ANSWERS / sizeof *row; row++) {
    if (!json_is(method, row->method) || (row->version && !json_is(version, row->version))) continue;
    if ((row->modern && !is_modern(request)) || (row->lists && row->lists != wanted_lists(request))) continue;
    return say(row->format, SPAN(id), text);
  }
  answer_error(id, METHOD_NOT_FOUND, "Method not found");
}

void announce_lists_changed(Json subscription) {
  Json id = json_member(subscription, "id");
  for (unsigned index = 0; index < LIST_COUNT; index++) {
    const char *name = LISTS[index].name;
    if (!subscription.start) say(LIST_CHANGED "}\n", name);
    else if (wanted_lists(subscription) & 1u << index)
      say(LIST_CHANGED ",\"params\":{\"_meta\":{\"io.modelcontextprotocol/subscriptionId\":%.*s}}}\n", name, SPAN(id));
  }
}
