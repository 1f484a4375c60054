package tools

import (
	"context"
	"encoding/json"
	"time"

	"voiceloop/internal/chat"
)

// reasoningLimit is how long a deeper answer is waited for.
const reasoningLimit = 3 * time.Minute

// Reasoner answers a hard question, slowly.
type Reasoner func(ctx context.Context, messages []chat.Message) (string, error)

// Gateway is an OpenClaw gateway.
type Gateway interface {
	Tools() []chat.Tool
	Invoke(ctx context.Context, tool string, arguments map[string]any) (string, error)
	Reason(ctx context.Context, messages []chat.Message) (string, error)
}

var reasoningTool = chat.Tool{Name: "request_reasoning", Description: "Hand a hard question to a stronger, slower model. Its answer is spoken when it is ready.",
	Parameters: json.RawMessage(`{"type":"object","required":["question"],"properties":{"question":{"type":"string","description":"The whole question, with all that is needed to answer it"}}}`)}

// think returns the outcome of a call to a reasoner, which goes on in the background. It is given only the question.
func (b *Box) think(reason Reasoner, deed chat.Deed, question string) chat.Outcome {
	deed.Outcome = chat.Done
	return chat.Outcome{Say: "I'll think about that, and tell you.", Deeds: []chat.Deed{deed}, Later: func(ctx context.Context) chat.Outcome {
		ctx, cancel := context.WithTimeout(ctx, reasoningLimit)
		defer cancel()
		answer, err := reason(ctx, []chat.Message{{Role: chat.System, Content: "Your answer will be spoken aloud. Give it in a few plain sentences, with no lists or Markdown."},
			{Role: chat.User, Content: question}})
		if err != nil {
			return chat.Outcome{Say: "Sorry, I could not work that out.", Err: err}
		}
		return chat.Outcome{Say: b.scrub(answer)}
	}}
}
