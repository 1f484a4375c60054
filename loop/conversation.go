package loop

import (
	"context"
	"sync"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/chat"
	"voiceloop/turn"
)

const (
	// pollEvery is how often playback is looked at while a reply is under way.
	pollEvery = 20 * time.Millisecond
	// primeLimit is how long the start waits for the model to read the system prompt.
	primeLimit = 20 * time.Second
)

// conversation is the state that Run's goroutine owns. Work that takes time is spawned, and its
// result is applied back on that goroutine.
type conversation struct {
	Parts
	Options
	Endpoint
	ctx     context.Context
	tasks   sync.WaitGroup
	results chan func()
	poke    chan struct{} // a reply has moved on

	state   string
	history history
	upkeep  upkeep
	mic     microphone
	speech  *utterance // what the person is saying, if anything
	reply   *reply     // the released reply, if any
	// confirm gets the first look at the next turn.
	confirm func(text string) *chat.Command
	// busy is when a reply was last under way, and awake is until when no wake phrase is needed.
	busy, awake time.Time
}

type microphone struct {
	tracker turn.Tracker
	preRoll []float32
	// zeros counts the samples from a microphone that has given nothing else. It is -1 once it has.
	zeros int
}

// Run holds a conversation until ctx ends, or the endpoint does and the last reply has been heard.
// It then finishes what memory has left to do.
func Run(ctx context.Context, parts Parts, options Options, endpoint Endpoint) {
	ctx, cancel := context.WithCancel(ctx)
	c := &conversation{Parts: parts, Options: options, Endpoint: endpoint, ctx: ctx, results: make(chan func()), poke: make(chan struct{}, 1)}
	c.history.fresh = true
	// A failure here comes again on the first turn, where the person is told.
	priming, stop := context.WithTimeout(ctx, primeLimit)
	_ = c.Model.Prime(priming, c.prompt())
	stop()
	c.Report(Ready{})
	if c.Greet {
		c.release(c.prepare(""))
	}
	for c.advance(); c.step(); {
		c.advance()
	}
	c.interrupt()
	cancel()
	c.tasks.Wait()
	c.finishLearning(context.WithoutCancel(ctx))
}

func (c *conversation) idle() bool { return c.reply == nil && c.speech == nil }

// step handles one event, and says whether to go on.
func (c *conversation) step() bool {
	var lines <-chan string
	var ended <-chan struct{}
	var poll <-chan time.Time
	if c.idle() {
		lines, ended = c.Lines, c.Ended
	}
	if c.reply != nil || len(c.upkeep.unlearnt) > 0 {
		poll = time.After(pollEvery)
	}
	select {
	case frame := <-c.Frames:
		c.hear(frame)
	case line, open := <-lines:
		if !open {
			return false
		}
		if line != "" {
			c.release(c.prepare(line))
		}
	case <-c.Keys:
		c.interrupt()
	case apply := <-c.results:
		apply()
	case <-c.Persona.Changed():
		c.upkeep.unprimed = true
	case <-c.poke:
	case <-poll:
	case <-ended:
		return false
	case <-c.ctx.Done():
		return false
	}
	return true
}

// advance does whatever has become due.
func (c *conversation) advance() {
	if c.speech != nil && c.speech.pause != nil {
		c.weigh()
	}
	if c.reply != nil {
		c.follow()
	}
	c.keepUp()
	state := Listening
	if c.reply != nil && c.speech == nil {
		if state = Thinking; !c.reply.began.IsZero() {
			state = Speaking
		}
	}
	if state != c.state {
		c.state = state
		c.Report(State{state})
	}
}

// spawn runs work on another goroutine, and then what it returns on this one, unless ctx has ended by then.
func (c *conversation) spawn(ctx context.Context, work func() (apply func())) {
	c.tasks.Go(func() {
		apply := work()
		select {
		case c.results <- func() {
			if ctx.Err() == nil {
				apply()
			}
		}:
		case <-ctx.Done():
		}
	})
}

func micTime(samples int) time.Duration { return audio.Duration(samples, audio.MicRate) }

func micSamples(d time.Duration) int { return audio.Samples(d, audio.MicRate) }
