// Package wait is the few ways of waiting that the standard library lacks.
package wait

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Sleep waits for d, and says whether ctx has outlasted it.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Poke leaves a signal in a channel with room for one, unless one is there.
func Poke(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// Mutex is a sync.Mutex that can also be held for one call.
type Mutex struct{ sync.Mutex }

// Do runs work under the lock.
func (m *Mutex) Do(work func()) {
	m.Lock()
	defer m.Unlock()
	work()
}

// Reconnect calls connect until that returns nil or ctx ends. It waits longer after each failure, up to about longest,
// until connect calls up. failed is told of each failure whose Cause is news.
func Reconnect(ctx context.Context, longest time.Duration, connect func(up func()) error, failed func(error)) {
	waits, told := backoff.NewExponentialBackOff(), ""
	waits.MaxInterval = longest
	for ctx.Err() == nil {
		err := connect(func() {
			told = ""
			waits.Reset()
		})
		if err == nil || ctx.Err() != nil {
			return
		}
		if cause := Cause(err).Error(); cause != told {
			told = cause
			failed(err)
		}
		Sleep(ctx, waits.NextBackOff())
	}
}

// Cause returns the innermost error, which has none of the port numbers that would make every failure look new.
func Cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
