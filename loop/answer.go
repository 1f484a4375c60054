package loop

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/chat"
	"voiceloop/turn"
)

const (
	tickEvery = 600 * time.Millisecond
	// A question from code waits this long for its answer.
	confirmWithin = time.Minute
	// These stand in for the person's words in turns that they did not begin.
	greeting   = "(I have just arrived. Greet me in one short sentence.)"
	announcing = "(Make your announcement.)"
)

// prepare starts on the reply to what was heard, with no effect that anyone can see.
func (c *conversation) prepare(heard string, who chat.Who) *reply {
	var command *chat.Command
	if c.confirm != nil && time.Since(c.busy) < confirmWithin && !who.Other {
		command = c.confirm(heard)
	}
	said := c.conceal(heard)
	if command == nil && c.People != nil {
		command = c.People.Command(said)
	}
	if command == nil && c.Memory != nil {
		command = c.Memory.Command(said, who)
	}
	if command == nil && c.Tools != nil {
		command = c.Tools.Command(said, who)
	}
	if farewell := turn.Farewell(said); command == nil && c.Woken && farewell != "" {
		r := c.start(said, who, &chat.Command{Say: farewell}, "")
		r.farewell = true
		return r
	}
	return c.start(said, who, command, "")
}

// start makes the reply that command gives, or else the model's, which is also told of data.
func (c *conversation) start(said string, who chat.Who, command *chat.Command, data string) *reply {
	now := time.Now()
	r := &reply{speaker: c.Speaker, poke: c.poke, silent: c.Voice == nil, said: said, who: who, cue: greeting, spoken: now, prepared: now, calls: make(chan call, 1)}
	r.ctx, r.cancel = context.WithCancel(c.ctx)
	if c.Model == nil {
		r.done, r.unsaid = true, true
		return r
	}
	messages := c.prompt(who, chat.Message{Role: chat.User, Content: strings.TrimSpace(signed(cmp.Or(said, greeting), who) + "\n" + data)})
	if command == nil && chat.Tokens(messages...) > c.PromptTokens {
		command = &chat.Command{Say: "That is more than my model can read at once. Say less, or give me a larger context."}
	}
	r.command = command
	rehear := c.rehearing()
	c.spawn(r.ctx, func() func() {
		modelErr, voiceErr := r.produce(c.Voice, func(say func(string) error) error {
			switch {
			case command != nil && command.Sound != nil && c.Voice != nil:
				return errors.Join(r.Play(command.Sound), say(command.Say))
			case command != nil:
				return say(command.Say)
			case c.Tools != nil:
				return c.Tools.Answer(r.ctx, chat.Turn{Said: said, Who: who, Messages: messages, Chat: c.Model.Chat, Say: say, Rehear: rehear, Commit: r.commit})
			}
			_, err := c.Model.Chat(r.ctx, messages, say)
			return err
		})
		return func() {
			if r.done, r.passed = true, errors.Is(modelErr, chat.ErrSilent); !r.passed {
				r.modelErr = modelErr
			}
			if voiceErr != nil {
				r.silent = true
				c.report(Error{"The reply could not be spoken: " + voiceErr.Error()})
			}
		}
	})
	return r
}

// release makes r's turn happen.
func (c *conversation) release(r *reply) {
	if c.confirm, c.amendable = nil, nil; r.said != "" {
		c.meet(r)
		c.count(r)
		c.moveOn(r.said)
	}
	if r.command != nil {
		if err := c.obey(r); err != nil {
			c.report(Error{err.Error()})
			r.cancel()
			r = c.start(r.said, r.who, &chat.Command{Say: "Sorry, I could not do that."}, "")
		}
	}
	c.reply, r.cued = r, time.Now()
	c.tellAnswering()
	if r.command != nil && r.command.Act != nil {
		c.obeyLater(r)
	} else {
		r.openGate()
	}
}

func (c *conversation) tellAnswering() {
	if c.Woken && c.wake.last {
		c.tell(AnsweringLast)
	} else {
		c.tell(Answering)
	}
}

func (c *conversation) obey(r *reply) error {
	c.yield()
	if r.command.Do != nil {
		if err := r.command.Do(); err != nil {
			return err
		}
	}
	if r.command.Solemn {
		r.next = r.command.Next
	} else {
		c.confirm = r.command.Next
	}
	if r.command.Erases != nil {
		c.Erasures.add(r.command.Erases)
		r.unsaid = true
	}
	return nil
}

// follow reports the released reply's progress, and finishes it once it has all been heard.
func (c *conversation) follow() {
	r := c.reply
	if c.serveCall(r); r.acting && r.command != nil {
		return
	}
	switch {
	case !r.began.IsZero() || c.speech != nil:
	case r.ready():
		if r.began = time.Now(); r.said != "" && !r.passed {
			c.report(r.timing())
		}
	case c.Chime && time.Since(r.cued) >= tickEvery:
		r.cued = time.Now()
		c.Speaker.Cue(audio.Tick())
	}
	if r.done && !r.voiced {
		r.voiced = true
		c.tell(Voiced)
	}
	if r.done && r.Lead() == 0 {
		c.finish(false)
	} else if heard := r.heard(); heard != r.shown {
		r.shown = heard
		c.report(Partial{"assistant", heard})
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
	if r.stop(); r.next != nil && (!interrupted || r.done && !r.acting && r.Lead() < nearlyOver) {
		c.confirm = r.next
	}
	heard := r.heard()
	c.Speaker.Drop()
	c.reply, c.busy, c.awake = nil, time.Now(), time.Now().Add(followUp)
	if !r.passed {
		c.linger(r)
	}
	if r.modelErr != nil {
		c.report(Error{r.modelErr.Error()})
		c.upkeep.unprimed = true // which loads it again, if it has gone
	}
	c.report(Assistant{heard, interrupted, r.underruns})
	if r.unsaid || (r.passed || r.modelErr != nil) && !r.acted {
		return
	}
	if r.deeds != "" && (interrupted || r.modelErr != nil) { // it happened, whether or not they heard so
		heard = r.deeds
	}
	c.record(r.who, cmp.Or(r.said, r.cue), heard)
	if c.Memory != nil && r.said != "" && r.command == nil && !r.acted {
		c.unlearnt = append(c.unlearnt, remark{r.said, r.who})
	}
}
