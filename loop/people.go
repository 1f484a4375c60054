package loop

import (
	"time"

	"voiceloop/internal/chat"
)

// From so much speech on, the speaker is identified this often.
const identifyFrom, identifyEvery = 900 * time.Millisecond, 220 * time.Millisecond

func (c *conversation) typist() chat.Who {
	if c.People == nil {
		return chat.Who{}
	}
	return c.People.Typist()
}

// nobody is whom a greeting or an announcement is for: whoever may be in earshot.
func (c *conversation) nobody() chat.Who { return chat.Who{Limited: c.typist().Limited} }

// identity is whose voice an utterance has, up to some point in it.
type identity struct {
	upTo int // samples
	done bool
	who  chat.Who
	took func()
}

// identify starts to find that, unless it is known from nearly all the speech so far. Doing it as the speech comes
// leaves the cores to Whisper in the pause.
func (c *conversation) identify(u *utterance) {
	if u.identity != nil && micTime(u.length-u.quiet-u.identity.upTo) < identifyEvery && micTime(u.identity.upTo) >= identifyFrom {
		return
	}
	id, sound := &identity{upTo: u.length, done: c.People == nil}, u.sound
	if u.identity = id; id.done {
		return
	}
	c.spawn(u.ctx, func() func() {
		who, took, err := c.People.Identify(u.ctx, sound)
		return func() {
			if id.who, id.took, id.done = who, took, true; err != nil && !u.unidentified {
				u.unidentified = true
				c.report(Error{"The speaker could not be identified: " + err.Error()})
			}
		}
	})
}

// meet reports a released turn, and notes whose it is.
func (c *conversation) meet(r *reply) {
	user := User{Text: r.said, Joined: r.joined, Speaker: r.who.Name}
	if r.who.Limited {
		user.Level = r.who.Level.String()
	}
	c.report(user)
	if c.who = r.who; r.took != nil {
		r.took()
	}
}
