package loop

import "voiceloop/internal/chat"

// Event is something that happened. Its JSON form is what --json prints, under the name from Kind.
type Event interface{ Kind() string }

// Ready is the first event.
type Ready struct{}

// State is what the assistant is now doing.
type State struct {
	State string `json:"state"`
}

// The states.
const (
	Listening = "listening"
	Thinking  = "thinking"
	Speaking  = "speaking"
)

// Level is the microphone's, from 0 to 1. It comes with every frame.
type Level struct {
	Level float64 `json:"level"`
}

// Partial is a side's words so far. Empty text withdraws them.
type Partial struct {
	Role string `json:"role"`
	Text string `json:"text"`
}

// User is a finished turn. If Joined is set, it includes and replaces the one before.
type User struct {
	Text   string `json:"text"`
	Joined bool   `json:"joined,omitempty"`
	// Speaker is their name, if it is known, and Level theirs if levels are on.
	Speaker string `json:"speaker,omitempty"`
	Level   string `json:"level,omitempty"`
}

// Assistant is as much of a reply as was heard.
type Assistant struct {
	Text        string `json:"text"`
	Interrupted bool   `json:"interrupted"`
	// Underruns counts the times that the speaker ran out of sound before the reply was over.
	Underruns int `json:"underruns,omitempty"`
}

// Tool is an action that was tried.
type Tool chat.Deed

// Timing gives the milliseconds from the end of a turn's speech until each stage was done.
type Timing struct {
	Pause      int `json:"pause_ms"`
	Transcript int `json:"transcript_ms"`
	FirstToken int `json:"first_token_ms"`
	FirstSound int `json:"synthesis_ms"`
	FirstAudio int `json:"first_audio_ms"`
}

// Notice is news for the person, such as a reload.
type Notice struct {
	Message string `json:"message"`
}

// Error says what failed, and what to do.
type Error struct {
	Message string `json:"message"`
}

// Signal is a step that only an endpoint is told of.
type Signal int

// The signals, in the order they come in a turn.
const (
	// Hearing says that speech has begun, and Heard that it is over, whether or not it was a turn.
	Hearing Signal = iota
	Heard
	// Answering says that a reply is released, and AnsweringLast that the wake will end with it.
	Answering
	AnsweringLast
	// Voiced says that the speaker has been given all of the reply.
	Voiced
)

// Kind names the event.
func (Ready) Kind() string     { return "ready" }
func (State) Kind() string     { return "state" }
func (Level) Kind() string     { return "level" }
func (Partial) Kind() string   { return "partial" }
func (User) Kind() string      { return "user" }
func (Assistant) Kind() string { return "assistant" }
func (Timing) Kind() string    { return "timing" }
func (Notice) Kind() string    { return "notice" }
func (Error) Kind() string     { return "error" }
func (Signal) Kind() string    { return "signal" }
func (Tool) Kind() string      { return "tool" }
