// Package chat is the vocabulary that the conversation, the model and the memory share.
package chat

import (
	"context"
	"encoding/json"
	"errors"
	"unicode/utf8"
)

// Who a message is from.
const (
	System    = "system"
	User      = "user"
	Assistant = "assistant"
)

// Silence is what a model answers to words that were not meant for it.
const Silence = "<silent>"

// ErrSilent is how that answer is returned.
var ErrSilent = errors.New("the model chose to stay silent")

// Message is one entry in a prompt.
type Message struct{ Role, Content string }

// Tokens estimates, on the high side, how much of a model's context some messages take.
func Tokens(messages ...Message) (count int) {
	const framing = 6
	for _, m := range messages {
		thirds := 0
		for _, r := range m.Content {
			if thirds++; r >= utf8.RuneSelf || '0' <= r && r <= '9' {
				thirds += 2 // a digit, or a letter outside ASCII, is often a token by itself
			}
		}
		count += framing + thirds/3
	}
	return count
}

// Asker gets a model's answer as JSON in a given schema.
type Asker interface {
	Ask(ctx context.Context, messages []Message, schema json.RawMessage) (string, error)
}

// Command is a request that code answers, with no model.
type Command struct {
	// Say is the answer. It is heard only after Do, if there is one, has succeeded.
	Say string
	Do  func() error
	// Erases is set if something is to be forgotten. The history then goes, and so do the turns
	// not yet learnt from for which it returns true.
	Erases func(said string) bool
	// Next, if set, gets the first look at the next turn, and returns nil to pass.
	Next func(text string) *Command
}
