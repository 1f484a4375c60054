package loop

import (
	"context"

	"voiceloop/internal/chat"
	"voiceloop/turn"
)

// thought is a deeper answer, which is worked out in the background.
type thought struct {
	who    chat.Who
	cancel context.CancelFunc
	answer string
}

// think starts one, in place of any other. If the person moves on, its answer goes only into their history.
func (c *conversation) think(later chat.Act, who chat.Who, awaited bool) {
	if c.thinking != nil {
		c.thinking.cancel()
	}
	t := &thought{who: who}
	var ctx context.Context
	ctx, t.cancel = context.WithCancel(c.ctx)
	if c.thought, c.thinking = nil, t; awaited {
		c.thought, c.wake.last = t, false
		c.tellAnswering()
	}
	c.spawn(ctx, func() func() {
		outcome := later(ctx)
		return func() {
			if t.answer = outcome.Say; outcome.Err != nil {
				c.report(Error{outcome.Err.Error()})
			} else if c.thought != t {
				c.record(who, unspoken, outcome.Say)
			}
		}
	})
}

const unspoken = "(What did you work out in the background? I have not heard it yet.)"

// moveOn stops waiting to announce a thought, unless said only acknowledges that one is coming.
func (c *conversation) moveOn(said string) {
	if t := c.thought; t != nil && !turn.IsAcknowledgement(said) {
		if c.thought = nil; t.answer != "" {
			c.record(t.who, unspoken, t.answer)
		}
	}
}

func (c *conversation) tellThought() {
	if t := c.thought; t != nil && t.answer != "" && c.idle() {
		c.thought = nil
		c.announce(Announcement{Text: t.answer}, false).who = t.who
	}
}
