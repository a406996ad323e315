// What the network proxy needs of the kernel and Node does not offer. Most calls work on a socket that a
// sandbox's keeper made, and so act in that sandbox's network. A call that fails gives a negative errno.
// Typed in main/core/network/proxy/kernel.ts.
#include <arpa/inet.h>
#include <errno.h>
#include <linux/netlink.h>
#include <node_api.h>
#include <sys/socket.h>

// SO_ORIGINAL_DST and IP6T_SO_ORIGINAL_DST, whose headers clash with the C library's.
#define ORIGINAL_DESTINATION 80

#define ARGUMENTS(count)                                                                                     \
  napi_value args[count];                                                                                    \
  napi_get_cb_info(env, info, &(size_t){count}, args, NULL, NULL)

union address {
  struct sockaddr any;
  struct sockaddr_in four;
  struct sockaddr_in6 six;
};

static int int_of(napi_env env, napi_value value) {
  int32_t number = -1;
  napi_get_value_int32(env, value, &number);
  return number;
}

static napi_value outcome(napi_env env, long value) {
  napi_value result;
  napi_create_int32(env, value < 0 ? -errno : (int)value, &result);
  return result;
}

static int family_of(int socket) {
  int family = AF_UNSPEC;
  getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family});
  return family;
}

static napi_value open_netlink(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  return outcome(env, socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, int_of(env, args[0])));
}

// With the kernel named as the destination, the sender's rights count and not those of the socket's maker.
// The proxy has every right over a sandbox's network, as its user owns that namespace. The keeper has none.
static napi_value send_netlink(napi_env env, napi_callback_info info) {
  ARGUMENTS(2);
  void *bytes;
  size_t length;
  if (napi_get_buffer_info(env, args[1], &bytes, &length) != napi_ok) return errno = EINVAL, outcome(env, -1);
  struct sockaddr_nl kernel = {.nl_family = AF_NETLINK};
  return outcome(env, sendto(int_of(env, args[0]), bytes, length, 0, (void *)&kernel, sizeof kernel));
}

static napi_value receive_netlink(napi_env env, napi_callback_info info) {
  ARGUMENTS(2);
  void *bytes;
  size_t room;
  if (napi_get_buffer_info(env, args[1], &bytes, &room) != napi_ok) return errno = EINVAL, outcome(env, -1);
  for (;;) {
    struct sockaddr_nl sender = {0};
    ssize_t length =
        recvfrom(int_of(env, args[0]), bytes, room, MSG_DONTWAIT, (void *)&sender, &(socklen_t){sizeof sender});
    // Only the kernel is believed.
    if (length < 0 || sender.nl_pid == 0) return outcome(env, length);
  }
}

static napi_value bind_to_port(napi_env env, napi_callback_info info) {
  ARGUMENTS(2);
  int socket = int_of(env, args[0]), type = 0;
  getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
  // On a UDP socket this option would let the sandbox bind the same port.
  if (type == SOCK_STREAM) setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
  // The port lies at the same place in both families, and zeros are the address of every interface.
  union address address = {.six = {.sin6_family = family_of(socket), .sin6_port = htons(int_of(env, args[1]))}};
  if (address.any.sa_family == AF_INET6) setsockopt(socket, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
  return outcome(env, bind(socket, &address.any, sizeof address));
}

static napi_value original_destination(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  int socket = int_of(env, args[0]);
  union address address;
  socklen_t size = sizeof address;
  if (getsockopt(socket, IPPROTO_IP, ORIGINAL_DESTINATION, &address, &size) < 0 &&
      getsockopt(socket, IPPROTO_IPV6, ORIGINAL_DESTINATION, &address, &size) < 0)
    return outcome(env, -1);
  char text[INET6_ADDRSTRLEN];
  int family = address.any.sa_family;
  inet_ntop(family, family == AF_INET ? (void *)&address.four.sin_addr : &address.six.sin6_addr, text, sizeof text);
  napi_value result, name;
  napi_create_object(env, &result);
  napi_create_string_latin1(env, text, NAPI_AUTO_LENGTH, &name);
  napi_set_named_property(env, result, "address", name);
  napi_set_named_property(env, result, "port", outcome(env, ntohs(address.four.sin_port)));
  return result;
}

NAPI_MODULE_INIT() {
  const napi_property_descriptor functions[] = {
      {.utf8name = "openNetlink", .method = open_netlink},
      {.utf8name = "sendNetlink", .method = send_netlink},
      {.utf8name = "receiveNetlink", .method = receive_netlink},
      {.utf8name = "bind", .method = bind_to_port},
      {.utf8name = "originalDestination", .method = original_destination},
  };
  napi_define_properties(env, exports, sizeof functions / sizeof *functions, functions);
  return exports;
}
