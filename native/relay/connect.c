// `drawbridge connect`: carries MCP between stdio and the bridge's socket, and waits out the bridge's absences.
#include "commands.h"
#include "home.h"
#include "input.h"
#include <errno.h>
#include <poll.h>
#include <unistd.h>

// How long requests wait for the bridge of an app that is running.
#define HOLD_MS 20000
#define HOLDING_RETRY_MS 20
#define CLOSED_RETRY_MS 1000
// How long the bridge may leave a client waiting in silence before the app is asked to check on it.
#define KNOCK_MS 2000
// How long answers are still awaited after the end of input, as in `echo … | drawbridge connect`.
#define LINGER_MS 500

typedef struct {
  bool inside_run;
  const char *folder;
  int bridge;
  Session session;
  Input input;
  Bytes from_bridge;
  // `seen_at` is when the bridge was last known to be there.
  int64_t connected_at, seen_at, input_ended_at;
} Relay;

static const char *explain_absence(bool app_running) {
  if (is_disabled()) return "disabled: The user has disabled Drawbridge. Only the user can enable it, in the app.";
  if (app_running) return "unavailable: Drawbridge is running, but does not answer. Ask the user to look at its window, then try again.";
  return "unavailable: Drawbridge is not running. Ask the user to open it, then try again.";
}

// Connects, or deals with not being able to. Returns how long to wait before the next try.
static int reach_bridge(Relay *relay) {
  relay->bridge = dial(relay->folder, relay->inside_run ? "run.sock" : "bridge.sock");
  if (relay->bridge >= 0) {
    relay->connected_at = now_ms();
    session_connect(&relay->session);
    return 0;
  }
  // A run does not outlive the app.
  bool app_running = relay->inside_run || is_app_running();
  if (!app_running) relay->seen_at = now_ms();
  if (app_running && now_ms() - relay->seen_at < HOLD_MS) return HOLDING_RETRY_MS;
  session_answer_alone(&relay->session, explain_absence(app_running));
  return CLOSED_RETRY_MS;
}

static void lose_bridge(Relay *relay, bool was_reset) {
  uint64_t received = relay->session.queued - relay->session.to_bridge.length;
#ifdef __linux__
  // Linux resets a connection only if its other end died with bytes unread. So the last line never
  // arrived whole, and is safe to send again.
  if (was_reset && received) received--;
#else
  (void)was_reset;
#endif
  close(relay->bridge);
  relay->bridge = -1;
  bytes_free(&relay->from_bridge);
  session_disconnect(&relay->session, received);

  // A bridge with no room left accepts connections and drops them. That counts as one long absence.
  if (now_ms() - relay->connected_at > CLOSED_RETRY_MS) relay->seen_at = now_ms();
  bool given_up = now_ms() - relay->seen_at >= HOLD_MS;
  if (given_up) session_answer_alone(&relay->session, explain_absence(true));
  poll(NULL, 0, given_up ? CLOSED_RETRY_MS : HOLDING_RETRY_MS);
}

static void read_bridge(Relay *relay) {
  Bytes *unread = &relay->from_bridge;
  ssize_t result = bytes_read(unread, relay->bridge);
  if (is_end(result)) return lose_bridge(relay, result < 0 && errno == ECONNRESET);
  relay->seen_at = now_ms();
  for (size_t length; (length = bytes_line(unread)); bytes_drop(unread, length))
    session_from_bridge(&relay->session, (Json){unread->start, length});
}

static void read_client(Relay *relay) {
  if (is_end(bytes_read(&relay->input.unread, STDIN_FILENO))) {
    relay->input_ended_at = now_ms();
    bytes_add_text(&relay->input.unread, "\n");
  }
  input_deliver(&relay->input, &relay->session);
}

int run_connect(const char *run_folder) {
  bool inside_run = run_folder;
  static Relay relay;
  relay = (Relay){.inside_run = inside_run, .bridge = -1, .seen_at = now_ms()};
  relay.folder = inside_run ? run_folder : data_path("run");
  Session *session = &relay.session;

  for (int64_t heard_at = now_ms();;) {
    int timeout = relay.bridge < 0 ? reach_bridge(&relay) : 0;
    bool waiting = session_is_waiting(session);
    if (relay.bridge >= 0) {
      bytes_send(&session->to_bridge, relay.bridge);
      timeout = waiting ? KNOCK_MS : -1;
    }
    if (relay.input_ended_at) {
      if (!waiting || now_ms() - relay.input_ended_at > LINGER_MS) return 0;
      timeout = HOLDING_RETRY_MS;
    }

    bool unsent = session->to_bridge.length;
    struct pollfd watched[] = {
        {relay.bridge, POLLIN | (unsent ? POLLOUT : 0), 0},
        {relay.input_ended_at || unsent ? -1 : STDIN_FILENO, POLLIN, 0},
    };
    poll(watched, 2, timeout);
    bool heard = watched[0].revents & ~POLLOUT;
    if (heard) read_bridge(&relay);
    if (watched[1].revents) read_client(&relay);

    bool stalled = waiting && !heard && now_ms() - heard_at >= KNOCK_MS;
    if (stalled && !inside_run) knock();
    if (stalled || heard || !waiting) heard_at = now_ms();
  }
}
