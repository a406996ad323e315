// What main tells a keeper. main/core/processes/wire.ts writes these frames.
#pragma once
#include <stddef.h>
#include <stdint.h>

#define LARGEST_ORDER (4u << 20)

enum order_kind {
  ORDER_SPAWN = 1, // value: SPAWN_ flags. Strings: the folder, `argc` arguments, the environment.
  ORDER_SIGNAL,    // target: a process group. value: the signal.
  ORDER_KILL,      // target: a command.
  ORDER_WATCH,     // Strings: the latch's folder and its path.
  ORDER_CONNECT,   // value: a port. The result goes back over the attached socket, as do the next two.
  ORDER_SOCKET,    // value: the family, the type and the protocol, a byte each from the highest.
  ORDER_NAMESPACE,
  ORDER_HELLO,
  ORDER_HOLDER, // value: a socket's inode. Answers with the warden of the command that has it open, or 0.
};

enum { SPAWN_TERMINAL = 1, SPAWN_DESPITE_LATCH = 2, SPAWN_WRAPPED = 4 };

// In the machine's byte order, followed by strings that each end in NUL.
struct order_header {
  uint32_t length; // of the whole frame
  uint32_t kind, id, target, value, descriptors, argc;
};

struct order {
  struct order_header header;
  // These point into the frame. `argv` and `env` end in NULL. Free `argv`, which holds both.
  char *folder, **argv, **env;
};

enum parsed { PARSED, PARSED_TOO_LITTLE, PARSED_NONSENSE };

enum parsed order_parse(char *bytes, size_t length, struct order *order);
