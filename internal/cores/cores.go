// Package cores shares the processor between the models. Each uses every thread of the budget, so
// they take turns, and the work that is due first goes first.
package cores

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Budget is a number of threads that one job holds at a time.
type Budget struct {
	Threads int

	mu      sync.Mutex
	busy    bool
	waiting []*job // in the order they are due
}

type job struct {
	due   time.Time
	start chan struct{}
}

// Do runs work once it is the most urgent job waiting. slack is how soon somebody needs the result.
func (b *Budget) Do(ctx context.Context, slack time.Duration, work func() error) error {
	j := &job{time.Now().Add(slack), make(chan struct{})}
	b.mu.Lock()
	b.waiting = append(b.waiting, j)
	slices.SortStableFunc(b.waiting, func(x, y *job) int { return x.due.Compare(y.due) })
	b.dispatch()
	b.mu.Unlock()
	defer b.leave(j)
	select {
	case <-j.start:
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return work()
}

func (b *Budget) leave(j *job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.Index(b.waiting, j); i >= 0 {
		b.waiting = slices.Delete(b.waiting, i, i+1)
		return
	}
	b.busy = false
	b.dispatch()
}

func (b *Budget) dispatch() {
	if !b.busy && len(b.waiting) > 0 {
		b.busy = true
		close(b.waiting[0].start)
		b.waiting = b.waiting[1:]
	}
}
