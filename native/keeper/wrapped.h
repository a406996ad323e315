// A command that is confined on its own, as on macOS. The warden stays outside and starts sandbox-exec, which
// starts `keeper enter` inside, and that becomes the command. main/core/processes/wrapped.ts writes such an order.
#pragma once

// Gives sandbox-exec's arguments with the parameters that mark the command as this process's, or NULL.
char **wrapped_mark(char **argv, unsigned count);

// The program `keeper enter REPORT PROGRAM...`. REPORT is the descriptor on which the warden waits.
_Noreturn void wrapped_enter(char **argv);
