package loop

import (
	"slices"
	"sync"
	"time"

	"voiceloop/internal/chat"
)

// The next turn may have to wait while the model reads again the history that is kept. That is
// as much as it can in rereadLimit, but at least leastKept tokens.
const rereadLimit, leastKept = 2 * time.Second, 600

// history is what was said and heard.
type history struct {
	messages []chat.Message
	// fresh says that the start of the prompt is changing anyway, so the persona may bring itself up to date.
	fresh bool
}

// prompt returns the system prompt, as much of the history that who may see as there is room for, and next.
func (c *conversation) prompt(who chat.Who, next ...chat.Message) []chat.Message {
	text := c.Persona.Prompt(c.history.fresh, who)
	if c.Bystanders {
		text += "\n\n" + bystanders
	}
	if c.Room != "" {
		text += "\n\nYou are being spoken to in this room: " + c.Room
	}
	system := []chat.Message{{Role: chat.System, Content: text}}
	if c.Tools != nil {
		if text, system[0].Tools = c.Tools.Offer(who); text != "" {
			system[0].Content += "\n\n" + text
		}
	}
	c.history.fresh = false
	room := c.PromptTokens - chat.Tokens(system...) - chat.Tokens(next...)
	seen := slices.DeleteFunc(slices.Clone(c.history.messages), func(m chat.Message) bool { return m.Audience != "" && m.Audience != who.Audience() })
	return slices.Concat(system, latest(seen, room), next)
}

// signed tells the model who said something.
func signed(said string, who chat.Who) string {
	if who.Name == "" {
		return said
	}
	return said + "\n(Said by " + who.Name + ".)"
}

// latest returns the most recent whole turns that fit in so many tokens.
func latest(messages []chat.Message, tokens int) []chat.Message {
	for size := chat.Tokens(messages...); len(messages) > 0 && (size > tokens || messages[0].Role != chat.User); messages = messages[1:] {
		size -= chat.Tokens(messages[0])
	}
	return messages
}

// record adds a turn. Dropping old ones costs the model its cache, so half or more go at once, while there
// is still room for another turn and time to prime.
func (c *conversation) record(who chat.Who, said, heard string) {
	h := &c.history
	h.messages = append(h.messages, chat.Message{Role: chat.User, Content: signed(said, who), Audience: who.Audience()})
	if heard != "" {
		h.messages = append(h.messages, chat.Message{Role: chat.Assistant, Content: heard, Audience: who.Audience()})
	}
	room := c.PromptTokens - chat.Tokens(c.prompt(who)[0])
	if chat.Tokens(h.messages...) > room*7/8 {
		kept := room / 2
		if c.Reads != nil {
			kept = min(kept, max(leastKept, c.Reads(rereadLimit)))
		}
		h.messages, h.fresh, c.upkeep.unprimed = slices.Clone(latest(h.messages, kept)), true, true
	}
}

// Erasures carries each "forget" to every conversation, since any of their histories may hold the fact.
type Erasures struct {
	mu  sync.Mutex
	all []func(said string) bool
}

func (e *Erasures) add(erases func(said string) bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.all = append(e.all, erases)
}

func (e *Erasures) since(count int) []func(said string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.all[count:]
}

// erase obeys the erasures that are new.
func (c *conversation) erase() {
	for _, erases := range c.Erasures.since(c.erasures) {
		c.yield()
		c.unlearnt = slices.DeleteFunc(c.unlearnt, func(r remark) bool { return erases(r.said) })
		c.history, c.upkeep.unprimed, c.erasures = history{fresh: true}, true, c.erasures+1
	}
}
