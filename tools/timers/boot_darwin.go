package timers

import "golang.org/x/sys/unix"

// A Mac's monotonic clock goes on while it sleeps.
const sinceBoot = unix.CLOCK_MONOTONIC

func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid") // empty if it is hidden
	return id
}
