package loop

import (
	"slices"
	"sync"

	"voiceloop/internal/chat"
)

// history is what was said and heard.
type history struct {
	messages []chat.Message
	// fresh says that the start of the prompt is changing anyway, so the persona may bring itself up to date.
	fresh bool
}

// prompt returns the system prompt, as much history as there is room for, and next.
func (c *conversation) prompt(next ...chat.Message) []chat.Message {
	text := c.Persona.Prompt(c.history.fresh)
	if c.Bystanders {
		text += "\n\n" + bystanders
	}
	if c.Room != "" {
		text += "\n\nYou are being spoken to in this room: " + c.Room
	}
	system := []chat.Message{{Role: chat.System, Content: text}}
	if c.Tools != nil {
		if text, system[0].Tools = c.Tools.Offer(); text != "" {
			system[0].Content += "\n\n" + text
		}
	}
	c.history.fresh = false
	room := c.PromptTokens - chat.Tokens(system...) - chat.Tokens(next...)
	return slices.Concat(system, latest(c.history.messages, room), next)
}

// latest returns the most recent whole turns that fit in so many tokens.
func latest(messages []chat.Message, tokens int) []chat.Message {
	for size := chat.Tokens(messages...); len(messages) > 0 && (size > tokens || messages[0].Role != chat.User); messages = messages[1:] {
		size -= chat.Tokens(messages[0])
	}
	return messages
}

// record adds a turn. Dropping old ones costs the model its cache, so half go at once, while there
// is still room for another turn and time to prime.
func (c *conversation) record(said, heard string) {
	h := &c.history
	h.messages = append(h.messages, chat.Message{Role: chat.User, Content: said})
	if heard != "" {
		h.messages = append(h.messages, chat.Message{Role: chat.Assistant, Content: heard})
	}
	room := c.PromptTokens - chat.Tokens(c.prompt()[0])
	if chat.Tokens(h.messages...) > room*7/8 {
		h.messages, h.fresh, c.upkeep.unprimed = slices.Clone(latest(h.messages, room/2)), true, true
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
		c.unlearnt = slices.DeleteFunc(c.unlearnt, erases)
		c.history, c.upkeep.unprimed, c.erasures = history{fresh: true}, true, c.erasures+1
	}
}
