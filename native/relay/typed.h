// Stands between what the user's terminal sends and a run. Output that is piped to another program passes no filter,
// so through `drawbridge run -- … | cat` a run can ask the terminal for the clipboard. The answer is emptied here.
#pragma once
#include <stddef.h>

typedef struct {
  enum { IN_KEYS, IN_ANSWER_NUMBER, IN_EMPTIED_ANSWER } state;
  unsigned char previous;
  int number;
} Typed;

// Removes the text of each answer ESC ] NUMBER ; TEXT that is not a colour, and gives the new length. Nothing is
// held back for the next call, since a key such as Escape must not wait.
size_t typed_filter(Typed *typed, char *bytes, size_t length);
