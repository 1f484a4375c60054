package device

// After each of PortAudio's callbacks, the Go runtime's monitor thread polls every 20 µs for a
// while, which costs more than all the listening does. A coarser timer spaces that out. A thread
// takes the setting from its parent, so it has to be made before the runtime starts.

/*
#include <sys/prctl.h>

__attribute__((constructor)) static void coarsen_timers(void) { prctl(PR_SET_TIMERSLACK, 1000000); }
*/
import "C"
