// What the relay remembers of one client's conversation, so that it can outlive the bridge.
#pragma once
#include "bytes.h"
#include "json.h"
#include <stdint.h>

typedef struct Request Request;

typedef struct {
  // Requests without an answer and open subscriptions, oldest first.
  Request *requests;
  // The `initialize` request, once the client has had its answer.
  Request *handshake;
  bool connected;
  Bytes to_bridge;
  // How many bytes have been put into `to_bridge` on this connection.
  uint64_t queued;
} Session;

// Each takes one line with its line end.
void session_from_client(Session *session, Json line);
void session_from_bridge(Session *session, Json line);

// The bridge is there: repeats the handshake and what is unanswered.
void session_connect(Session *session);

// The bridge has gone, having read at most `received` bytes. Fails the calls that it may have seen.
void session_disconnect(Session *session, uint64_t received);

// Answers whatever waits for a bridge that is not coming. Calls fail with `text`.
void session_answer_alone(Session *session, const char *text);

// Whether the client is waiting for an answer.
bool session_is_waiting(const Session *session);
