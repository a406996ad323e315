#include "answers.h"
#include "bytes.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define SPAN(json) (int)(json).length, (json).start
#define TOOLS_CHANGED "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/tools/list_changed\""

// An answer fits a request for its method that also has whichever of the last three are set.
typedef struct {
  const char *method, *format, *version;
  bool modern, wants_changes;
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

static bool wants_tool_changes(Json subscription) {
  Json filter = json_member(json_member(subscription, "params"), "notifications");
  Json wanted = json_member(filter, "toolsListChanged");
  return wanted.start && *wanted.start == 't';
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
    if ((row->modern && !is_modern(request)) || (row->wants_changes && !wants_tool_changes(request))) continue;
    return say(row->format, SPAN(id), text);
  }
  answer_error(id, METHOD_NOT_FOUND, "Method not found");
}

void announce_tools_changed(Json subscription) {
  Json id = json_member(subscription, "id");
  if (!subscription.start) say(TOOLS_CHANGED "}\n");
  else if (wants_tool_changes(subscription))
    say(TOOLS_CHANGED ",\"params\":{\"_meta\":{\"io.modelcontextprotocol/subscriptionId\":%.*s}}}\n", SPAN(id));
}
