// Package loop is the conversation: one goroutine that listens, prepares a reply in each pause,
// releases it when the turn is over, and gives way when spoken over.
package loop

import (
	"context"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/chat"
)

// Frame is a few hundredths of a second from the microphone, at audio.MicRate.
type Frame struct {
	Samples []float32
	Speech  float32 // the probability that a person is speaking
	Dead    bool    // the microphone gave only zeros
}

// Speaker plays sound at audio.SpeakerRate. Its methods do not wait, and may be called concurrently.
type Speaker interface {
	Play(samples []float32)
	// Cue plays a short sound at once, apart from the speech.
	Cue(samples []float32)
	Pause(paused bool)
	// Drop forgets the speech not yet heard, and ends any pause.
	Drop()
	// Unheard is the number of samples of speech still to be played.
	Unheard() int
}

// Endpoint is where the person is. Any of its channels may be nil.
type Endpoint struct {
	Frames <-chan Frame
	// Lines are typed turns. Each is taken when the reply before it is over.
	Lines <-chan string
	// Keys interrupt the reply.
	Keys <-chan struct{}
	// Ended is closed when the person has no more to say. So is Lines. The conversation ends after its last reply.
	Ended   <-chan struct{}
	Speaker Speaker
	// Deaf says that the microphone is no use while a reply plays.
	Deaf bool
	// Woken says that the endpoint has just heard a wake word of its own, as it has at each of Keys.
	// The talk then ends by itself, and speech that is not for the assistant is let pass.
	Woken bool
	// Opening is said first, and News whenever nobody is speaking.
	Opening *Announcement
	News    <-chan Announcement
	// Watch, if set, is given every event and every Signal, on the conversation's goroutine.
	Watch func(Event)
}

// Announcement is something to say unasked.
type Announcement struct {
	Text string `json:"text"`
	// Listen keeps a wake that it opens going, for an answer.
	Listen bool `json:"listen"`
	// Ring sounds a bell first.
	Ring bool `json:"ring"`
}

// Transcriber returns the words in up to 30 s of sound, or "".
type Transcriber interface {
	Transcribe(ctx context.Context, samples []float32) (string, error)
	// Expecting is the same, leaning towards the names in a list.
	Expecting(ctx context.Context, samples []float32, names string) (string, error)
}

// Judge tells from the sound of a turn, and of the pause after it, whether it is finished.
type Judge interface {
	Finished(ctx context.Context, samples []float32) (bool, error)
}

// Model writes replies.
type Model interface {
	// Chat calls say with each piece of the reply, and returns the tools that it calls.
	Chat(ctx context.Context, messages []chat.Message, say func(string) error) ([]chat.Call, error)
	// Prime has the model read messages, so that a prompt that starts with them is answered sooner.
	Prime(ctx context.Context, messages []chat.Message) error
}

// Voice says the text that arrives on words, until that is closed.
type Voice interface {
	Speak(ctx context.Context, words <-chan string, to audio.Sink) error
}

// Persona is the source of the system prompt.
type Persona interface {
	// Prompt returns it as of now. Facts that were learnt in the conversation are in its history,
	// and are left out until fresh is set, so that the model's cache holds.
	Prompt(fresh bool, who chat.Who) string
	// Changed signals that the prompt may have been edited.
	Changed() <-chan struct{}
}

// Memory keeps what the person says about themselves.
type Memory interface {
	// Command returns the answer to "remember…" or "forget…", and nil for anything else. It changes nothing.
	Command(text string, who chat.Who) *chat.Command
	// Learn keeps the lasting facts in said, the person's words in one turn of conversation.
	Learn(ctx context.Context, conversation []chat.Message, said string, who chat.Who) error
}

// Tools are what the assistant can do in one conversation.
type Tools interface {
	// Command returns the answer to a request that needs no model, and nil for anything else.
	Command(text string, who chat.Who) *chat.Command
	// Conceal returns text without any PIN.
	Conceal(text string) string
	// Offer returns what the system prompt is to say of them, and those that the model may call.
	Offer(who chat.Who) (note string, tools []chat.Tool)
	// Answer has the model answer a turn.
	Answer(ctx context.Context, turn chat.Turn) error
}

// People tells who is speaking in one conversation.
type People interface {
	// Identify says whose voice is in sound. That counts as evidence for later turns only once took is called.
	Identify(ctx context.Context, sound []float32) (who chat.Who, took func(), err error)
	// Typist is the speaker of a turn with no sound.
	Typist() chat.Who
	// Command returns the answer to "learn my voice", and nil for anything else.
	Command(text string) *chat.Command
}

// Parts are the stages. Judge, Voice, Memory, Tools and People may be nil. With no Model, turns are only transcribed.
type Parts struct {
	Transcriber Transcriber
	Judge       Judge
	Model       Model
	Voice       Voice
	Persona     Persona
	Memory      Memory
	// Report is given every event, on the conversation's goroutine.
	Report func(Event)
	// Erasures is shared by conversations that share a memory. It may be nil.
	Erasures *Erasures
	Tools    Tools
	People   People
}

// Options are the user's choices.
type Options struct {
	// Silence is the shortest pause that ends a turn.
	Silence time.Duration
	// PromptTokens is the room for the system prompt and the history.
	PromptTokens int
	// Reads, if set, says how many tokens the model reads in a time.
	Reads        func(time.Duration) int
	Greet, Chime bool
	// English turns on the rules about dangling words.
	English bool
	// Wake is the phrase that speech must start with, if any.
	Wake string
	// Bystanders tells the model that it may stay silent.
	Bystanders bool
	// Room is where the person is, if that is known.
	Room string
	// A wake ends when nobody speaks within FollowUp of a reply, or after Turns. History is dropped
	// when it has lain unused for Expiry. Zero lifts each bound.
	FollowUp, Expiry time.Duration
	Turns            int
}
