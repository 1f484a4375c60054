package timers

import (
	"time"

	"golang.org/x/sys/unix"
)

// Boot is one run of the machine. The time at which it Began moves when the clock is set, and not while the machine sleeps.
type Boot struct {
	ID    string    `json:"id"`
	Began time.Time `json:"began"`
}

// ThisBoot returns the present one, with no ID if that cannot be had.
func ThisBoot() Boot {
	var up unix.Timespec
	if unix.ClockGettime(sinceBoot, &up) != nil {
		return Boot{}
	}
	return Boot{bootID(), time.Now().Round(0).Add(-time.Duration(up.Nano()))}
}

// jump returns how far the clock has been set since an earlier reading. Across a restart that cannot be known, and the clock is believed.
func (b Boot) jump(earlier Boot) time.Duration {
	if by := b.Began.Sub(earlier.Began); b.ID != "" && b.ID == earlier.ID && by.Abs() > time.Second {
		return by
	}
	return 0
}
