package loop

import (
	"strings"
	"time"

	"voiceloop/internal/chat"
)

const (
	// Speech that begins this soon after a command's may be the rest of it.
	amendWithin = 1600 * time.Millisecond
	// Nothing undoes what the model does, so that waits for this much quiet.
	callQuiet = time.Second
)

// call is an act that the model's goroutine is waiting for.
type call struct {
	act  chat.Act
	done chan chat.Outcome
}

func (c *conversation) conceal(text string) string {
	if c.Tools == nil {
		return text
	}
	return c.Tools.Conceal(text)
}

// commit has the conversation run an act, which it does only for a reply that has been released.
func (r *reply) commit(act chat.Act) (chat.Outcome, error) {
	done := make(chan chat.Outcome, 1)
	r.calls <- call{act, done}
	select {
	case outcome := <-done:
		return outcome, nil
	case <-r.ctx.Done():
		return chat.Outcome{}, r.ctx.Err()
	}
}

func (c *conversation) serveCall(r *reply) {
	if len(r.calls) > 0 && c.speech == nil && (r.paused.IsZero() || time.Since(r.spoken) >= callQuiet) {
		pending := <-r.calls
		c.perform(r, pending.act, func(outcome chat.Outcome) { pending.done <- outcome })
	}
}

// perform runs an act for r, and calls then if r is still the reply. Either way, history is told.
func (c *conversation) perform(r *reply, act chat.Act, then func(chat.Outcome)) {
	r.acted, r.acting = true, true
	c.acts++
	c.spawn(c.ctx, func() func() {
		outcome := act(c.ctx)
		return func() {
			c.acts--
			for _, deed := range outcome.Deeds {
				c.report(Tool(deed))
			}
			if outcome.Err != nil {
				c.report(Error{outcome.Err.Error()})
			}
			if r.acting = false; outcome.Deeds != nil {
				r.deeds = strings.TrimSpace(r.deeds + " " + outcome.Say)
			}
			if outcome.Later != nil {
				c.think(outcome.Later, r.who, c.reply == r)
			}
			if c.reply != r {
				if outcome.Deeds != nil && outcome.Say != "" {
					c.history.messages = append(c.history.messages, chat.Message{Role: chat.Assistant, Content: outcome.Say, Audience: r.who.Audience()})
				}
				return
			}
			if outcome.Next != nil {
				r.next, c.wake.last = outcome.Next, false
				c.tellAnswering()
			}
			then(outcome)
		}
	})
}

// obeyLater runs a command's act. The reply that is ready is heard only if it turns out to be true.
func (c *conversation) obeyLater(r *reply) {
	if r.command.Amend != nil {
		c.amendable = r
	}
	c.perform(r, r.command.Act, func(outcome chat.Outcome) {
		if outcome.Say != r.command.Say || outcome.Say == "" {
			var command *chat.Command
			if r.cancel(); outcome.Say != "" {
				command = &chat.Command{Say: outcome.Say}
			}
			old := r
			r = c.start(r.said, r.who, command, outcome.Data)
			r.spoken, r.paused, r.cued, r.acted, r.deeds, r.next = old.spoken, old.paused, old.cued, true, old.deeds, old.next
			c.reply = r
		}
		r.openGate()
	})
}
