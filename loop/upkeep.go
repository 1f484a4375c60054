package loop

import (
	"context"
	"time"

	"voiceloop/internal/chat"
)

const (
	// Learning starts once the conversation has been idle this long, since many answers come sooner.
	learnAfter = 700 * time.Millisecond
	// exitLimit bounds the learning of each turn that is left at the end.
	exitLimit = time.Minute
)

// remark is a person's words in one turn.
type remark struct {
	said string
	who  chat.Who
}

// upkeep is the work that is done between turns.
type upkeep struct {
	learning context.CancelFunc // set while the first unlearnt turn is being learnt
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
	case u.learning != nil || u.priming || c.Model == nil:
	// Priming goes on while the person speaks: their turn needs the same work.
	case u.unprimed && c.reply == nil && (c.speech == nil || c.speech.pause == nil):
		u.unprimed, u.priming = false, true
		messages := c.prompt(c.who)
		c.spawn(c.ctx, func() func() {
			_ = c.Model.Prime(c.ctx, messages) // a failure comes again on the next turn
			return func() { u.priming = false }
		})
	case len(c.unlearnt) > 0 && c.idle() && time.Since(c.busy) >= learnAfter:
		ctx, cancel := context.WithCancel(c.ctx)
		u.learning = cancel
		first := c.unlearnt[0]
		messages := c.prompt(first.who)
		c.spawn(ctx, func() func() {
			err := c.Memory.Learn(ctx, messages, first.said, first.who)
			return func() {
				c.unlearnt = c.unlearnt[1:]
				c.yield()
				c.learnt(err)
			}
		})
	}
}

func (c *conversation) learnt(err error) {
	if err != nil {
		c.report(Error{"Memory was not updated: " + err.Error()})
	}
}

// Learn reads the turns that memory has not. If ctx ends first, the rest are kept for later.
func (c *Conversation) Learn(ctx context.Context) {
	talk := c.at(ctx, Endpoint{})
	for talk.erase(); len(talk.unlearnt) > 0; talk.erase() {
		limited, cancel := context.WithTimeout(ctx, exitLimit)
		first := talk.unlearnt[0]
		err := talk.Memory.Learn(limited, talk.prompt(first.who), first.said, first.who)
		if cancel(); ctx.Err() != nil {
			return
		}
		talk.learnt(err)
		if talk.unlearnt = talk.unlearnt[1:]; err != nil {
			return
		}
	}
}
