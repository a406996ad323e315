#pragma once

// Runs outside the sandbox as the ProxyCommand of the broker's ssh, so that ssh reaches an address that was
// decided on and looks nothing up again. It hands ssh a connection to the first of `addresses` that answers.
int dial(const char *port, char *const *addresses);
