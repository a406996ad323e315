// macOS hands every orphan to launchd, so parentage loses a process that has left its session. A Seatbelt
// profile cannot be shed, though, and any process may ask what another's profile allows. So each command's
// profile allows a few Mach services that do not exist, and their names spell the id of its warden.
// main/core/confinement/seatbelt-mark.ts writes those rules.
#pragma once

// Every command's profile allows the first and refuses the second. A process with no profile, or with a
// stranger's, gives the same answer to both.
#define MARK_ALLOWED "dev.drawbridge.mark"
#define MARK_REFUSED "dev.drawbridge.mark.refused"

// One name for each hexadecimal digit of the id: its place, counted from the right, and its value.
#define MARK_PLACES 6
#define MARK_DIGIT "dev.drawbridge.mark.%d.%x"
// The argument of `sandbox-exec -D` that gives a place its name.
#define MARK_PARAMETER "MARK%d=" MARK_DIGIT
