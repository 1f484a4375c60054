package app

import (
	"fmt"
	"time"
)

// progress shows how far a long job has got: on a terminal in place, and elsewhere in a line now and then.
type progress struct {
	app          *App
	label        string
	began, shown time.Time
}

func (a *App) progress(label string) *progress { return &progress{a, label, time.Now(), time.Now()} }

func (p *progress) show(done, total int64) {
	every, end := 15*time.Second, "\n"
	if p.app.store.Bars {
		every, end = time.Second, "\x1b[K\r"
	}
	if time.Since(p.shown) >= every && 0 < done && done < total {
		p.shown = time.Now()
		left := time.Since(p.began).Seconds() * float64(total-done) / float64(done)
		fmt.Fprintf(p.app.store.Progress, "%s: %d%%, about %v left%s", p.label, 100*done/total, time.Duration(left)*time.Second, end)
	}
}

func (p *progress) clear() {
	if p.app.store.Bars && p.shown.Sub(p.began) >= time.Second {
		fmt.Fprint(p.app.store.Progress, "\x1b[K")
	}
}
