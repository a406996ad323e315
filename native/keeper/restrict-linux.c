// Closes the ways out of a sandbox that do not pass through its file system.
#include "system.h"
#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

// Abstract sockets, X11's among them, belong to the network namespace, which a sandbox with network
// shares with the desktop. Landlock's numbers are spelled out because older headers lack them.
static bool scope_sockets_and_signals(void) {
  enum { CREATE_RULESET = 444, RESTRICT_SELF = 446, SCOPE_ABSTRACT_SOCKETS = 1, SCOPE_SIGNALS = 2 };
  struct {
    uint64_t files, network, scopes;
  } handled = {.scopes = SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS};
  int ruleset = syscall(CREATE_RULESET, &handled, sizeof handled, 0);
  if (ruleset < 0) return false;
  bool is_scoped = syscall(RESTRICT_SELF, ruleset, 0) == 0;
  close(ruleset);
  return is_scoped;
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF(value, then, otherwise) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, then, otherwise)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define REFUSE(error) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))
#define X32_BIT 0x40000000u
#define IO_URING_SETUP 425
#define SOCKETCALL_SOCKET 1
#define NO_SUCH_CALL 0xffffffffu

// Each of these expects the call's number to be loaded, and leaves it loaded for any other call.
#define REFUSE_CALL(call) IF(call, 0, 1), REFUSE(ENOSYS)
#define REFUSE_WITH(call, index, one, other)                                                                 \
  IF(call, 0, 5), LOAD(args[index]), IF(one, 2, 0), IF(other, 1, 0), ALLOW, REFUSE(EPERM)

// The kernel's keyrings hold the user's secrets, and TIOCSTI and TIOCLINUX type into a terminal.
// A vsock leads to the host of a virtual machine, which under WSL is Windows, whatever the network
// namespace. io_uring and the 32-bit `socketcall` make sockets from arguments that a filter cannot read.
#define CALL_RULES(add_key, request_key, keyctl, ioctl, other_ioctl, socket, socketcall)                     \
  LOAD(nr), BPF_STMT(BPF_ALU | BPF_AND | BPF_K, ~X32_BIT), REFUSE_CALL(add_key), REFUSE_CALL(request_key),   \
      REFUSE_CALL(keyctl), REFUSE_CALL(IO_URING_SETUP), REFUSE_WITH(ioctl, 1, TIOCSTI, TIOCLINUX),           \
      REFUSE_WITH(other_ioctl, 1, TIOCSTI, TIOCLINUX), REFUSE_WITH(socket, 0, AF_VSOCK, AF_VSOCK),           \
      REFUSE_WITH(socketcall, 0, SOCKETCALL_SOCKET, SOCKETCALL_SOCKET), ALLOW
#define COUNT(...) (sizeof((struct sock_filter[]){__VA_ARGS__}) / sizeof(struct sock_filter))
#define RULES(architecture, ...)                                                                             \
  LOAD(arch), IF(architecture, 0, COUNT(CALL_RULES(__VA_ARGS__))), CALL_RULES(__VA_ARGS__)

static bool filter_calls(void) {
  struct sock_filter rules[] = {
      RULES(AUDIT_ARCH_X86_64, 248, 249, 250, 16, 514, 41, NO_SUCH_CALL),
      RULES(AUDIT_ARCH_I386, 286, 287, 288, 54, NO_SUCH_CALL, 359, 102),
      RULES(AUDIT_ARCH_AARCH64, 217, 218, 219, 29, NO_SUCH_CALL, 198, NO_SUCH_CALL),
      RULES(AUDIT_ARCH_ARM, 309, 310, 311, 54, NO_SUCH_CALL, 281, NO_SUCH_CALL),
      REFUSE(ENOSYS),
  };
  struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) == 0;
}

int system_restrict(void) {
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return (scope_sockets_and_signals() ? RESTRICTED_SCOPES : 0) | (filter_calls() ? RESTRICTED_CALLS : 0);
}
