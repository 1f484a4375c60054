package cores

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestWorkThatIsDueFirstGoesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b Budget
		var order []int
		var jobs sync.WaitGroup
		abandoned, cancel := context.WithCancel(t.Context())
		for i, ctx := range []context.Context{t.Context(), t.Context(), abandoned, t.Context()} {
			jobs.Go(func() {
				if err := b.Do(ctx, time.Duration(9-i)*time.Second, func() error {
					order = append(order, i)
					time.Sleep(time.Second)
					return nil
				}); (err != nil) != (ctx == abandoned) {
					t.Errorf("job %d: %v", i, err)
				}
			})
			synctest.Wait()
		}
		cancel()
		if jobs.Wait(); !slices.Equal(order, []int{0, 3, 1}) {
			t.Errorf("ran %v", order)
		}
	})
}
