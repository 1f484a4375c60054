package loop

import (
	"cmp"
	"context"
	"slices"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/chat"
)

const (
	tickEvery = 600 * time.Millisecond
	// greeting stands in for the person's words in the turn that opens a conversation.
	greeting = "(I have just arrived. Greet me in one short sentence.)"
)

// prepare starts on the reply to said, with no effect that anyone can see.
func (c *conversation) prepare(said string) *reply {
	var command *chat.Command
	if c.confirm != nil {
		command = c.confirm(said)
	}
	if command == nil && c.Memory != nil {
		command = c.Memory.Command(said)
	}
	return c.start(said, command)
}

func (c *conversation) start(said string, command *chat.Command) *reply {
	now := time.Now()
	r := &reply{speaker: c.Speaker, poke: c.poke, silent: c.Voice == nil, said: said, spoken: now, prepared: now}
	r.ctx, r.cancel = context.WithCancel(c.ctx)
	messages := c.prompt(chat.Message{Role: chat.User, Content: cmp.Or(said, greeting)})
	if command == nil && chat.Tokens(messages...) > c.PromptTokens {
		command = &chat.Command{Say: "That is more than my model can read at once. Say less, or give me a larger context."}
	}
	r.command = command
	c.spawn(r.ctx, func() func() {
		modelErr, voiceErr := r.produce(c.Voice, func(say func(string) error) error {
			if command != nil {
				return say(command.Say)
			}
			return c.Model.Chat(r.ctx, messages, say)
		})
		return func() {
			if r.done, r.modelErr = true, modelErr; voiceErr != nil {
				r.silent = true
				c.Report(Error{"The reply could not be spoken: " + voiceErr.Error()})
			}
		}
	})
	return r
}

// release makes r's turn happen.
func (c *conversation) release(r *reply) {
	if c.confirm = nil; r.said != "" {
		c.Report(User{r.said, r.joined})
	}
	if r.command != nil {
		if err := c.obey(r); err != nil {
			c.Report(Error{err.Error()})
			r.cancel()
			r = c.start(r.said, &chat.Command{Say: "Sorry, I could not do that."})
		}
	}
	c.reply, r.cued = r, time.Now()
	r.openGate()
}

func (c *conversation) obey(r *reply) error {
	c.yield()
	if r.command.Do != nil {
		if err := r.command.Do(); err != nil {
			return err
		}
	}
	if c.confirm = r.command.Next; r.command.Erases != nil {
		c.upkeep.unlearnt = slices.DeleteFunc(c.upkeep.unlearnt, r.command.Erases)
		c.history, c.upkeep.unprimed, r.unsaid = history{fresh: true}, true, true
	}
	return nil
}

// follow reports the released reply's progress, and finishes it once it has all been heard.
func (c *conversation) follow() {
	r := c.reply
	switch {
	case !r.began.IsZero() || c.speech != nil:
	case r.ready():
		if r.began = time.Now(); r.said != "" {
			c.Report(r.timing())
		}
	case c.Chime && time.Since(r.cued) >= tickEvery:
		r.cued = time.Now()
		c.Speaker.Cue(audio.Tick())
	}
	if r.done && r.Lead() == 0 {
		c.finish(false)
	} else if heard := r.heard(); heard != r.shown {
		r.shown = heard
		c.Report(Partial{"assistant", heard})
	}
}

// interrupt ends any reply where it is.
func (c *conversation) interrupt() {
	if c.reply != nil {
		c.finish(true)
	}
}

func (c *conversation) finish(interrupted bool) {
	r := c.reply
	r.stop()
	heard := r.heard()
	c.Speaker.Drop()
	c.reply, c.busy, c.awake = nil, time.Now(), time.Now().Add(followUp)
	if r.modelErr != nil {
		c.Report(Error{r.modelErr.Error()})
		c.upkeep.unprimed = true // which loads it again, if it has gone
	}
	c.Report(Assistant{heard, interrupted, r.underruns})
	if r.unsaid || r.modelErr != nil {
		return
	}
	c.record(cmp.Or(r.said, greeting), heard)
	if c.Memory != nil && r.said != "" && r.command == nil {
		c.upkeep.unlearnt = append(c.upkeep.unlearnt, r.said)
	}
}
