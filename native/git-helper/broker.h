// The sandbox's side of a conversation with the broker. main/features/git-broker/thread/conversation.ts has the format.
#pragma once
#include <stddef.h>

#define MOST_FIELD_BYTES 65516

struct conversation {
  // The socket is in this program's folder.
  const char *program;
  // The first field of the request. The working folder and `fields` follow it.
  const char *kind;
  char *const *fields;
  int input, output;
  // If the request fails, what the broker says goes here as well as to standard error. Otherwise it is -1.
  int second_error;
};

// Gives the exit code that the broker sent, or 255.
int broker_converse(struct conversation conversation);
