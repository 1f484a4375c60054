package loop

import (
	"voiceloop/internal/chat"
)

func (c *conversation) typist() chat.Who {
	if c.People == nil {
		return chat.Who{}
	}
	return c.People.Typist()
}

// nobody is whom a greeting or an announcement is for: whoever may be in earshot.
func (c *conversation) nobody() chat.Who { return chat.Who{Limited: c.typist().Limited} }

// identify finds whose speech a pause ends, alongside its transcription.
func (c *conversation) identify(p *pause, sound []float32) {
	if c.People == nil {
		return
	}
	p.identifying = true
	c.spawn(p.ctx, func() func() {
		who, took, err := c.People.Identify(p.ctx, sound)
		return func() {
			if p.who, p.took, p.identifying = who, took, false; err != nil {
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
