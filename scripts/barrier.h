// ggml's threads meet after each operator, and wait by spinning. If another program has one of their cores, every
// meeting then costs a time slice. scripts/native has them spin only briefly, and then sleep.
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static atomic_int sleepers;

static inline long nanoseconds(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static inline void await_change(atomic_int *value, int old) {
	const long spin = 15000; // shorter slows an idle machine, and longer a busy one
	for (long began = nanoseconds(); atomic_load(value) == old;) {
		if (nanoseconds() - began > spin) {
			sleepers++;
			syscall(SYS_futex, value, FUTEX_WAIT_PRIVATE, old, NULL);
			sleepers--;
		}
	}
}

static inline void announce_change(atomic_int *value) {
	if (sleepers) syscall(SYS_futex, value, FUTEX_WAKE_PRIVATE, INT_MAX);
}
