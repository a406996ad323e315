// Puts layers over folders in a running sandbox. A layer is an overlay: it shows one of the user's folders, and
// keeps every change in the owner's store.
//
// Two overlays must not share their changes, so an owner's sandboxes all get copies of the same mounts. The
// originals are in a mount namespace of their own, which no process lives in, and which main keeps open.
//
// Descriptor 3 is the sandbox's mount namespace, 4 a socket to main, and 5 the owner's namespace if `is_joining`.
// Otherwise that namespace is made, and is the first descriptor that main is sent. Main is also sent a descriptor
// for each new overlay, by which it refreshes that overlay (native/refresh).
//
// Standard input has three paths for each layer, each ended by a NUL: the user's folder, the layer's folder in the
// store (with `changes`, `work` and `merged` in it), and the place in the sandbox. Standard output has a line for
// each layer, which is empty if it is in place, and otherwise says why not.
#pragma once
#include <stdbool.h>

int layers_mount(bool is_joining);
