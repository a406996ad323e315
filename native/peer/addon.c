// Gives the bridge child `peerOf(descriptor): { pid, uid } | null`, which Node has no call for.
#include "peer.h"
#include <node_api.h>

static void set_number(napi_env env, napi_value object, const char *key, int64_t number) {
  napi_value value;
  napi_create_int64(env, number, &value);
  napi_set_named_property(env, object, key, value);
}

static napi_value peer_of(napi_env env, napi_callback_info info) {
  size_t count = 1;
  napi_value argument, peer;
  int32_t descriptor = -1;
  napi_get_cb_info(env, info, &count, &argument, NULL, NULL);
  napi_get_value_int32(env, argument, &descriptor);

  pid_t pid;
  uid_t uid;
  if (!read_peer(descriptor, &pid, &uid)) {
    napi_get_null(env, &peer);
    return peer;
  }
  napi_create_object(env, &peer);
  set_number(env, peer, "pid", pid);
  set_number(env, peer, "uid", uid);
  return peer;
}

NAPI_MODULE_INIT() {
  napi_value function;
  napi_create_function(env, "peerOf", NAPI_AUTO_LENGTH, peer_of, NULL, &function);
  napi_set_named_property(env, exports, "peerOf", function);
  return exports;
}
