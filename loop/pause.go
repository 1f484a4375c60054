package loop

import (
	"cmp"
	"context"
	"strings"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/chat"
	"voiceloop/turn"
)

const (
	// Less speech than this is a click or a breath.
	shortestSpeech = 90 * time.Millisecond
	// A turn that sounds unfinished is judged again this often, and is over after longestPause anyway.
	judgeEvery, longestPause = 220 * time.Millisecond, 1800 * time.Millisecond
	// If its words make a whole question, it is over after this.
	questionPause = 800 * time.Millisecond
	// A finished turn stays open until its answer can be heard, but not for longer than this.
	openUntil = time.Second
	// A held reply goes on once a sound that was no interruption has been over for this long.
	resumeAfter = 350 * time.Millisecond
	// Words over the last of a reply answer it.
	nearlyOver = 500 * time.Millisecond
	// With a wake phrase, speech within this time of a reply needs none.
	followUp = 8 * time.Second
	// If the microphone stops for micLate after this much of a pause, the pause runs on by the clock.
	settledPause, micLate = 600 * time.Millisecond, 200 * time.Millisecond
)

// pause is a quiet in an utterance, and the work done in case it is the end. None of that shows
// until its reply is released.
type pause struct {
	ctx    context.Context
	cancel context.CancelFunc
	began  time.Time
	tail   *piece
	reply  *reply

	judging, finished bool
	nextJudgement     time.Duration
}

func (p *pause) abandon() {
	if p.cancel(); p.reply != nil {
		p.reply.cancel()
	}
}

func (c *conversation) beginPause() {
	u := c.speech
	p := &pause{began: time.Now(), tail: &piece{done: true}, finished: c.Judge == nil}
	p.ctx, p.cancel = context.WithCancel(u.ctx)
	if u.pause = p; micTime(u.voiced) >= shortestSpeech {
		p.tail = c.transcribe(p.ctx, last(u.sound, u.tail))
	}
	c.identify(u)
}

func (c *conversation) settled() bool { return micTime(c.speech.quiet) >= settledPause }

// weigh takes the pause as far as its length and its results so far allow.
func (c *conversation) weigh() {
	u, p := c.speech, c.speech.pause
	quiet := micTime(u.quiet)
	if late := time.Since(c.mic.heard); c.settled() && late > micLate {
		quiet += late
	}
	if p.reply == nil && !c.consider(quiet) || quiet < c.Silence {
		return
	}
	// A satellite stops listening at once, and so cannot hear the rest of a command that was cut short.
	command := cmp.Or(p.reply.command, &chat.Command{})
	p.finished = p.finished || command.Wait > 0 || command.Eager && (!c.Woken && !c.Deaf || quiet >= openUntil)
	if !p.finished && !p.judging && quiet >= p.nextJudgement {
		c.judge(quiet)
	}
	over := (p.finished || quiet >= longestPause || quiet >= questionPause && turn.IsQuestion(p.reply.said)) && quiet >= p.reply.grace
	if over && (p.reply.ready() || command.Act != nil || c.Chime || quiet >= openUntil) {
		if c.end(); p.reply.passed {
			p.reply.cancel()
			return
		}
		if c.Chime {
			c.Speaker.Cue(audio.Chime())
		}
		c.release(p.reply)
	}
}

// consider acts on the transcript once it is whole, and says whether a reply is now being prepared.
func (c *conversation) consider(quiet time.Duration) bool {
	u := c.speech
	heard, whole := u.transcript()
	text, addressed := c.addressed(heard)
	var amended *chat.Command
	who := u.identity.who
	if whole = whole && u.identity.done; whole && u.amends != nil && !who.Other && text != "" && !turn.IsBackchannel(text) {
		amended = u.amends.command.Amend(c.conceal(text), who)
	}
	switch {
	case !whole:
		return false
	case amended != nil && (!c.Woken || !c.overheard(text)):
		if quiet < c.Silence {
			return false
		}
		c.interrupt()
	case text == "" && u.earlier == "", !addressed, c.reply != nil && c.reply.ignores(text), c.Woken && c.overheard(text):
		if quiet >= max(c.Silence, resumeAfter) {
			if c.end(); text == "" && heard != "" { // the wake phrase alone
				c.interrupt()
				c.awake = time.Now().Add(followUp)
				c.Speaker.Cue(audio.Chime())
			}
		}
		return false
	case c.reply == nil:
	case quiet < c.Silence: // half of "I see" would cancel the reply for good
		return false
	case turn.IsStop(text):
		c.interrupt()
		c.end()
		return false
	default:
		if u.continues && !who.Other {
			u.earlier, c.reply.unsaid = c.reply.said, true
		}
		c.interrupt()
	}
	var r *reply
	if amended != nil {
		r = c.start(turn.Join(strings.TrimRight(u.amends.said, "."), c.conceal(text)), who, amended, "")
	} else {
		r = c.prepare(turn.Join(u.earlier, text), who)
	}
	r.took = u.identity.took
	r.joined, r.spoken, r.paused, r.level = u.earlier != "" || amended != nil, u.ended, u.pause.began, u.level()
	if r.command != nil && (r.command.Wait > 0 || r.command.Eager) {
		r.grace = r.command.Wait
	} else if c.English {
		r.grace = turn.Grace(r.said)
	}
	u.pause.reply = r
	return true
}

// ignores says whether words spoken over r leave it to go on.
func (r *reply) ignores(text string) bool {
	if turn.IsStop(text) || r.done && r.Lead() < nearlyOver {
		return false
	}
	return turn.IsBackchannel(text) || turn.IsEcho(text, r.heard())
}

func (c *conversation) judge(quiet time.Duration) {
	p, sound := c.speech.pause, c.speech.sound
	p.judging, p.nextJudgement = true, quiet+judgeEvery
	c.spawn(p.ctx, func() func() {
		finished, err := c.Judge.Finished(p.ctx, sound)
		return func() {
			// After a failure it is not asked again, and the pause runs its full length.
			if p.judging, p.finished = err != nil, finished; err != nil {
				c.report(Error{"The end of the turn could not be judged: " + err.Error()})
			}
		}
	})
}
