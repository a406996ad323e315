// What the relay says to the client in the bridge's place.
#pragma once
#include "json.h"

enum { PARSE_ERROR = -32700, INVALID_REQUEST = -32600, METHOD_NOT_FOUND = -32601 };

// `message` and `text` go into JSON as they are.
void answer_error(Json id, int code, const char *message);

// Answers any request while the bridge is away. A call fails with `text`.
void answer_alone(Json request, const char *text);

// Tells a legacy client, or with a `subscriptions/listen` request that subscription, to read its lists again.
void announce_lists_changed(Json subscription);
