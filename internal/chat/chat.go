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
	Result    = "tool"
)

// Silence is what a model answers to words that were not meant for it.
const Silence = "<silent>"

// ErrSilent is how that answer is returned.
var ErrSilent = errors.New("the model chose to stay silent")

// Message is one entry in a prompt.
type Message struct {
	Role, Content string
	// Tools may be offered with the system's message.
	Tools []Tool
	// Call is the one that the assistant makes in this message, or that it is the result of.
	Call *Call
	// Audience is that of the speaker of its turn, who alone may see it again.
	Audience string
}

// Tool is something that a model may call. Its parameters are a JSON schema.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// Call is a model's use of a tool.
type Call struct {
	Name      string         `json:"name"`
	Arguments map[string]any `json:"arguments"`
}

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
		for _, tool := range m.Tools {
			thirds += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
		}
		count += framing + thirds/3
	}
	return count
}

// Asker gets a model's answer as JSON in a given schema.
type Asker interface {
	Ask(ctx context.Context, messages []Message, schema json.RawMessage) (string, error)
}
