// Cuts what the client writes into lines of bounded size.
#pragma once
#include "session.h"

typedef struct {
  Bytes unread;
  // While a line that is too long goes by: how it began.
  Bytes head;
} Input;

// Hands the session every complete line in `unread`, and refuses those that are too long.
void input_deliver(Input *input, Session *session);
