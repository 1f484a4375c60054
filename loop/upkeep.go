package loop

import (
	"context"
	"time"
)

const (
	// Learning starts once the conversation has been idle this long, since many answers come sooner.
	learnAfter = 700 * time.Millisecond
	// exitLimit bounds the learning of each turn that is left at the end.
	exitLimit = time.Minute
)

// upkeep is the work that is done between turns.
type upkeep struct {
	unlearnt []string           // the person's turns, oldest first
	learning context.CancelFunc // set while the first of them is being learnt
	// unprimed says that the model's cache no longer holds the prompt.
	unprimed, priming bool
}

// yield stops any learning, which is taken up again later.
func (c *conversation) yield() {
	if u := &c.upkeep; u.learning != nil {
		u.learning()
		u.learning, u.unprimed = nil, true
	}
}

func (c *conversation) keepUp() {
	u := &c.upkeep
	if !c.idle() {
		c.yield()
	}
	switch {
	case u.learning != nil || u.priming:
	// Priming goes on while the person speaks: their turn needs the same work.
	case u.unprimed && c.reply == nil && (c.speech == nil || c.speech.pause == nil):
		u.unprimed, u.priming = false, true
		messages := c.prompt()
		c.spawn(c.ctx, func() func() {
			_ = c.Model.Prime(c.ctx, messages) // a failure comes again on the next turn
			return func() { u.priming = false }
		})
	case len(u.unlearnt) > 0 && c.idle() && time.Since(c.busy) >= learnAfter:
		ctx, cancel := context.WithCancel(c.ctx)
		u.learning = cancel
		messages, said := c.prompt(), u.unlearnt[0]
		c.spawn(ctx, func() func() {
			err := c.Memory.Learn(ctx, messages, said)
			return func() {
				u.unlearnt = u.unlearnt[1:]
				c.yield()
				c.learnt(err)
			}
		})
	}
}

func (c *conversation) learnt(err error) {
	if err != nil {
		c.Report(Error{"Memory was not updated: " + err.Error()})
	}
}

func (c *conversation) finishLearning(ctx context.Context) {
	for _, said := range c.upkeep.unlearnt {
		ctx, cancel := context.WithTimeout(ctx, exitLimit)
		err := c.Memory.Learn(ctx, c.prompt(), said)
		cancel()
		if c.learnt(err); err != nil {
			return
		}
	}
}
