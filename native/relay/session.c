#include "session.h"
#include "answers.h"
#include <stdlib.h>
#include <string.h>

#define REPLAY_ID "drawbridge-replay"

struct Request {
  Request *next;
  enum { HANDSHAKE, CALL, SUBSCRIPTION, QUESTION } kind;
  bool acknowledged;
  // Where its line ends in what this connection was sent.
  uint64_t end;
  Json line, id;
  char text[];
};

static void send_bytes(Session *session, const char *start, size_t length) {
  bytes_add(&session->to_bridge, start, length);
  session->queued += length;
}

static void send_text(Session *session, const char *text) { send_bytes(session, text, strlen(text)); }

static void send_request(Session *session, Request *request) {
  send_bytes(session, request->line.start, request->line.length);
  request->end = session->queued;
}

// The link to the request with this id, or the empty link at the end of the list.
static Request **find(Session *session, Json id) {
  Request **link = &session->requests;
  while (*link && !json_same_id((*link)->id, id)) link = &(*link)->next;
  return link;
}

static void forget(Request **link) {
  Request *request = *link;
  *link = request->next;
  free(request);
}

static void note_answered(Session *session, Request **link) {
  if ((*link)->kind != HANDSHAKE) return forget(link);
  free(session->handshake);
  session->handshake = *link;
  *link = (*link)->next;
}

static Request *remember(Session *session, Json line, Json id, Json method) {
  Request *request = checked(calloc(1, sizeof *request + line.length));
  memcpy(request->text, line.start, line.length);
  request->line = (Json){request->text, line.length};
  request->id = (Json){request->text + (id.start - line.start), id.length};
  request->kind = json_is(method, "tools/call")             ? CALL
                  : json_is(method, "initialize")           ? HANDSHAKE
                  : json_is(method, "subscriptions/listen") ? SUBSCRIPTION
                                                            : QUESTION;
  return *find(session, (Json){0}) = request;
}

void session_from_client(Session *session, Json line) {
  Json id = json_member(line, "id"), method = json_member(line, "method");
  if (!json_is_valid(line))
    return answer_error(id, PARSE_ERROR, "invalid_input: The line is not JSON, or is nested more than 200 deep. Send one JSON-RPC message a line.");
  // This answers a child server's question, which has ended if the connection has.
  if (!method.start && (json_member(line, "result").start || json_member(line, "error").start)) {
    if (session->connected) send_bytes(session, line.start, line.length);
    return;
  }
  if (!method.start || (id.start && !json_is_id(id)))
    return answer_error(id, INVALID_REQUEST, "invalid_input: The line is not a JSON-RPC request. Send one object a line, with a method, and a string or number as its id.");

  if (id.start) {
    Request *request = remember(session, line, id, method);
    if (session->connected) send_request(session, request);
    return;
  }
  if (json_is(method, "notifications/cancelled")) {
    Request **link = find(session, json_member(json_member(line, "params"), "requestId"));
    if (*link) forget(link);
  }
  if (session->connected) send_bytes(session, line.start, line.length);
}

// A subscription that is opened again is acknowledged again, which its client does not expect.
static bool is_repeated_acknowledgement(Session *session, Json line) {
  if (!json_is(json_member(line, "method"), "notifications/subscriptions/acknowledged")) return false;
  Json meta = json_member(json_member(line, "params"), "_meta");
  Request *request = *find(session, json_member(meta, "io.modelcontextprotocol/subscriptionId"));
  if (!request) return false;
  bool repeated = request->acknowledged;
  request->acknowledged = true;
  if (repeated) announce_lists_changed(request->line);
  return repeated;
}

void session_from_bridge(Session *session, Json line) {
  Json id = json_member(line, "id");
  if (json_is(id, REPLAY_ID)) return announce_lists_changed((Json){0});
  if (!id.start && is_repeated_acknowledgement(session, line)) return;
  print_bytes(line.start, line.length);
  // The bridge's own requests answer nothing, whatever their ids are.
  if (json_member(line, "method").start) return;
  Request **link = find(session, id);
  if (!*link) return;
  if ((*link)->kind == HANDSHAKE && json_member(line, "error").start) forget(link);
  else note_answered(session, link);
}

void session_connect(Session *session) {
  session->connected = true;
  if (session->handshake) {
    Json line = session->handshake->line, id = session->handshake->id;
    const char *rest = id.start + id.length;
    send_bytes(session, line.start, id.start - line.start);
    send_text(session, "\"" REPLAY_ID "\"");
    send_bytes(session, rest, line.start + line.length - rest);
    send_text(session, "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n");
  }
  for (Request *request = session->requests; request; request = request->next) send_request(session, request);
}

void session_disconnect(Session *session, uint64_t received) {
  session->connected = false;
  session->queued = 0;
  bytes_free(&session->to_bridge);
  for (Request **link = &session->requests; *link;) {
    if ((*link)->kind != CALL || (*link)->end > received) {
      link = &(*link)->next;
      continue;
    }
    answer_alone((*link)->line, "unavailable: The connection to Drawbridge broke during this call, so it may have run. Send the same call again: unless the app itself has quit, that gives its result and does not run it twice.");
    forget(link);
  }
}

void session_answer_alone(Session *session, const char *text) {
  for (Request **link = &session->requests; *link;) {
    Request *request = *link;
    if (!request->acknowledged) answer_alone(request->line, text);
    if (request->kind == SUBSCRIPTION) {
      request->acknowledged = true;
      link = &request->next;
    } else {
      note_answered(session, link);
    }
  }
}

bool session_is_waiting(const Session *session) {
  for (const Request *request = session->requests; request; request = request->next)
    if (!request->acknowledged) return true;
  return false;
}
