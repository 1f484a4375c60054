package wait

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestReconnectTellsOfEachNewCauseAndBoundsItsWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var told []string
		tries, last := 0, time.Now()
		Reconnect(t.Context(), 4*time.Second, func(up func()) error {
			if waited := time.Since(last); waited > 6*time.Second || tries == 31 && waited > time.Second {
				t.Errorf("try %d came after %v", tries, waited)
			}
			switch tries, last = tries+1, time.Now(); tries {
			case 20:
				return errors.New("reset")
			case 31:
				up()
			case 40:
				return nil
			}
			return fmt.Errorf("port %d: %w", tries, errors.New("refused"))
		}, func(err error) { told = append(told, err.Error()) })
		if !slices.Equal(told, []string{"port 1: refused", "reset", "port 21: refused", "port 31: refused"}) {
			t.Error(told)
		}
	})
}
