#include "answers.h"
#include "bytes.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define SPAN(json) (int)(json).length, (json).start
#define CAPABILITIES "\"capabilities\":{\"tools\":{\"listChanged\":true}}"
#define SERVER "{\"name\":\"drawbridge\",\"version\":\"unknown\"}"
#define SUBSCRIPTION "\"_meta\":{\"io.modelcontextprotocol/subscriptionId\":%.*s}"
#define UNCACHED "\"ttlMs\":0,\"cacheScope\":\"private\""
#define STATUS_TOOL                                                                                  \
  "{\"name\":\"bridge_status\",\"description\":\"Says why Drawbridge's other tools are missing.\"," \
  "\"inputSchema\":{\"type\":\"object\"},\"annotations\":{\"readOnlyHint\":true}}"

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

static void answer(Json request, const char *members) {
  Json id = json_member(request, "id");
  const char *modern = ",\"resultType\":\"complete\",\"_meta\":{\"io.modelcontextprotocol/serverInfo\":" SERVER "}";
  say("{\"jsonrpc\":\"2.0\",\"id\":%.*s,\"result\":{%s%s}}\n", SPAN(id), members,
      is_modern(request) ? modern + !*members : "");
}

void answer_error(Json id, int code, const char *message) {
  if (!json_is_id(id)) id = (Json){"null", 4};
  say("{\"jsonrpc\":\"2.0\",\"id\":%.*s,\"error\":{\"code\":%d,\"message\":\"%s\"}}\n", SPAN(id), code, message);
}

void answer_failed_call(Json request, const char *text) {
  char members[512];
  snprintf(members, sizeof members, "\"content\":[{\"type\":\"text\",\"text\":\"%s\"}],\"isError\":true", text);
  answer(request, members);
}

static void answer_initialize(Json request) {
  static const char *const versions[] = {"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05", "2024-10-07"};
  Json wanted = json_member(json_member(request, "params"), "protocolVersion");
  const char *version = versions[0];
  for (size_t index = 0; index < sizeof versions / sizeof *versions; index++)
    if (json_is(wanted, versions[index])) version = versions[index];
  char members[256];
  snprintf(members, sizeof members, "\"protocolVersion\":\"%s\"," CAPABILITIES ",\"serverInfo\":" SERVER, version);
  answer(request, members);
}

void answer_alone(Json request, const char *text) {
  Json id = json_member(request, "id"), method = json_member(request, "method");
  if (json_is(method, "initialize")) answer_initialize(request);
  else if (json_is(method, "server/discover"))
    answer(request, "\"supportedVersions\":[\"2026-07-28\"]," CAPABILITIES "," UNCACHED);
  else if (json_is(method, "ping")) answer(request, "");
  else if (json_is(method, "tools/list"))
    answer(request, is_modern(request) ? "\"tools\":[" STATUS_TOOL "]," UNCACHED : "\"tools\":[" STATUS_TOOL "]");
  else if (json_is(method, "tools/call")) answer_failed_call(request, text);
  else if (json_is(method, "subscriptions/listen"))
    say("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/subscriptions/acknowledged\","
        "\"params\":{\"notifications\":{%s}," SUBSCRIPTION "}}\n",
        wants_tool_changes(request) ? "\"toolsListChanged\":true" : "", SPAN(id));
  else answer_error(id, METHOD_NOT_FOUND, "Method not found");
}

void announce_tools_changed(Json subscription) {
  Json id = json_member(subscription, "id");
  if (!subscription.start) say("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/tools/list_changed\"}\n");
  else if (wants_tool_changes(subscription))
    say("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/tools/list_changed\",\"params\":{" SUBSCRIPTION "}}\n", SPAN(id));
}
