#include "input.h"
#include "answers.h"
#include "commands.h"
#include <string.h>

// Clients put a request's id before its parameters or after them, so both ends of a long line are kept.
#define KEPT_BYTES 1024

static void refuse(Json head, Json rest) {
  Json id = json_member(head, "id");
  size_t kept = rest.length < KEPT_BYTES ? rest.length : KEPT_BYTES;
  if (!id.start) id = json_member_in_tail((Json){rest.start + rest.length - kept, kept}, "id");
  answer_error(id, INVALID_REQUEST, "too_large: A message may hold 16 MiB at most. Send the content in parts.");
}

static void deliver(Session *session, Json line) {
  static const char byte_order_mark[] = "\xEF\xBB\xBF";
  if (line.length > 3 && memcmp(line.start, byte_order_mark, 3) == 0) line = (Json){line.start + 3, line.length - 3};
  // The line end stops the search.
  size_t blanks = 0;
  while (memchr(" \t\r", line.start[blanks], 3)) blanks++;
  if (blanks + 1 < line.length) session_from_client(session, line);
}

void input_deliver(Input *input, Session *session) {
  Bytes *unread = &input->unread, *head = &input->head;
  for (size_t length; (length = bytes_line(unread)); bytes_drop(unread, length)) {
    Json line = {unread->start, length};
    if (head->length) refuse((Json){head->start, head->length}, line);
    else if (length - 1 > MOST_MESSAGE_BYTES) refuse((Json){line.start, KEPT_BYTES}, line);
    else deliver(session, line);
    bytes_free(head);
  }
  if (unread->length <= MOST_MESSAGE_BYTES) return;
  if (!head->length) bytes_add(head, unread->start, KEPT_BYTES);
  bytes_drop(unread, unread->length - KEPT_BYTES);
}
