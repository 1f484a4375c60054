package chat

import (
	"context"
	"time"
)

// Command is a request that code answers, with no model. Making one changes nothing.
type Command struct {
	// Say is the answer. It is heard only after Do, if there is one, has succeeded.
	Say string
	Do  func() error
	// Act takes time, and is run once the turn is committed. Say is then only what it is expected to say, made ready meanwhile.
	Act Act
	// Erases is set if something is to be forgotten. The history then goes, and so do the turns
	// not yet learnt from for which it returns true.
	Erases func(said string) bool
	// Next, if set, gets the first look at the next turn, and returns nil to pass. If Solemn is set, that
	// is only once Say has been heard.
	Next   func(text string) *Command
	Solemn bool
	// Wait, if set, is the quiet that ends the turn. Eager says that the shortest will do.
	Wait  time.Duration
	Eager bool
	// Amend, if set, is given any words that follow at once, and their speaker. It returns the command for the whole sentence, or nil if they stand alone.
	Amend func(more string, who Who) *Command
	// Sound is played before Say.
	Sound []float32
}

// Act does something. Once begun, it is seen through even if its context ends.
type Act func(context.Context) Outcome

// Outcome is what came of an Act.
type Outcome struct {
	// Say is the answer. If there is none the model answers, and is given Data.
	Say, Data string
	// Next is as in a Solemn command.
	Next func(text string) *Command
	// Later, if set, goes on in the background. What it says is announced, unless the person has moved on.
	Later Act
	Deeds []Deed
	Err   error
}

// Deed is an action that was tried.
type Deed struct {
	Name    string   `json:"name"`
	Targets []string `json:"targets"`
	Outcome string   `json:"outcome"`
}

// The outcomes of a deed.
const Done, Denied, Failed = "done", "denied", "failed"

// Turn is one that the model is to answer, perhaps with tools.
type Turn struct {
	Said     string
	Who      Who
	Messages []Message
	// Chat calls say with each piece of the model's reply, and returns the calls that it makes.
	Chat func(ctx context.Context, messages []Message, say func(string) error) ([]Call, error)
	Say  func(string) error
	// Rehear transcribes the turn again, leaning towards some names. It is nil unless the turn was a short, spoken one.
	Rehear func(ctx context.Context, names string) (string, error)
	// Commit runs an act once the turn is committed, and fails if it never is.
	Commit func(Act) (Outcome, error)
}
