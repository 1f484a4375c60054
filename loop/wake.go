package loop

import (
	"math"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/chat"
	"voiceloop/turn"
)

const (
	// silentWake is how long a wake waits for its first words.
	silentWake = 10 * time.Second
	// A wake ends when the microphone has sent nothing for micGone, or speech has run for longestSpeech.
	micGone, longestSpeech = 30 * time.Second, time.Minute
	// Speech this far under the turn that opened the wake, 12 dB, comes from somewhere else in the room.
	faint = 0.25
	// A device may play a reply this late.
	echoLate = 5 * time.Second
)

// bystanders ends the system prompt if Options.Bystanders is set.
const bystanders = "Your microphone also picks up televisions, and people talking to each other. If the last message is plainly " +
	"not meant for you, answer with only " + chat.Silence + ". Always answer anything that could follow on from your last reply."

// wake is the stretch of talk after an endpoint's own wake word.
type wake struct {
	deadline time.Time // for the next speech to begin; zero for none
	turns    int
	level    float64 // of the first of them
	last     bool    // it ends with the present reply
}

// echo is a reply that a device without an echo canceller of ours may still be playing.
type echo struct {
	text  string
	until time.Time
	since int // samples that the microphone has sent since the reply, or the last echo of it
}

// rouse starts a wake. Whatever was being said was the wake word.
func (c *conversation) rouse() {
	if c.speech != nil {
		c.end()
	}
	c.wake, c.mic.preRoll = wake{deadline: time.Now().Add(silentWake)}, nil
}

// asleep says whether a wake is over.
func (c *conversation) asleep() bool {
	w := c.wake
	return c.Woken && (w.last || c.thought == nil && (!w.deadline.IsZero() && time.Now().After(w.deadline) ||
		min(time.Since(c.mic.heard), time.Since(c.busy)) > micGone))
}

// count adds a released turn to the wake.
func (c *conversation) count(r *reply) {
	w := &c.wake
	if !r.joined {
		w.turns++
	}
	if w.level == 0 {
		w.level = r.level
	}
	asks := r.command != nil && r.command.Next != nil
	w.last = r.farewell || c.Turns > 0 && w.turns >= c.Turns && !asks
}

// linger opens the window for a follow-up to r.
func (c *conversation) linger(r *reply) {
	text, length := r.whole()
	c.echo = echo{text: text, until: time.Now().Add(length + echoLate)}
	if c.wake.deadline = (time.Time{}); c.FollowUp > 0 {
		c.wake.deadline = time.Now().Add(c.FollowUp)
	}
}

// overheard says whether the utterance, whose words are text, was not said to the assistant.
func (c *conversation) overheard(text string) bool {
	u := c.speech
	if !u.judged {
		u.judged = true
		u.echoes = c.reply == nil && time.Now().Before(c.echo.until) && turn.IsLateEcho(text, c.echo.text, micTime(u.onset))
	}
	if u.echoes {
		c.echo.since = 0
	}
	// A new voice that is not one of the household's is most often a television's.
	return u.echoes || u.level() < faint*c.wake.level || c.wake.turns > 0 && u.identity.who.Other && u.identity.who.Name == ""
}

func (u *utterance) level() float64 { return math.Sqrt(u.energy / float64(max(1, u.voiced))) }

// announce says something unasked.
func (c *conversation) announce(a Announcement, last bool) *reply {
	command := &chat.Command{Say: a.Text}
	if a.Ring {
		command.Sound = audio.Bell()
	}
	r := c.start("", c.nobody(), command, "")
	r.cue, c.wake.last = announcing, last
	c.release(r)
	return r
}
