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
	// pollEvery is how often the clock is looked at while something is waiting on it.
	pollEvery = 20 * time.Millisecond
	// primeLimit is how long the start waits for the model to read the system prompt.
	primeLimit = 20 * time.Second
)

// Conversation is what has been said in one place. It outlasts each stretch of talk there.
// One goroutine at a time may use it.
type Conversation struct {
	parts   Parts
	options Options
	lasting lasting
}

// lasting is the state that one stretch of talk leaves to the next.
type lasting struct {
	history history
	// unlearnt are the person's turns that memory has yet to read, oldest first.
	unlearnt []remark
	// who spoke last, and is the likeliest to speak next.
	who      chat.Who
	erasures int // of Parts.Erasures, that have been obeyed
	// confirm gets the first look at the next turn.
	confirm func(text string) *chat.Command
	// busy is when a reply was last under way, and echo is what it may have left in the air.
	busy time.Time
	echo echo
}

// conversation is the state that Hold's goroutine owns. Work that takes time is spawned, and its
// result is applied back on that goroutine.
type conversation struct {
	Parts
	Options
	Endpoint
	*lasting
	ctx     context.Context
	tasks   sync.WaitGroup
	results chan func()
	poke    chan struct{} // a reply has moved on

	state  string
	upkeep upkeep
	wake   wake
	mic    microphone
	speech *utterance // what the person is saying, if anything
	reply  *reply     // the released reply, if any
	ending bool       // the endpoint has no more to say
	// thinking is the latest deeper answer. It is thought too for as long as the person awaits it.
	thinking, thought *thought
	acts              int       // that are under way
	amendable         *reply    // the last whose command may yet be amended
	awake             time.Time // until when no wake phrase is needed
}

type microphone struct {
	tracker turn.Tracker
	preRoll []float32
	heard   time.Time // when the last frame came
	// zeros counts the samples from a microphone that has given nothing else. It is -1 once it has.
	zeros int
}

// New returns a conversation in which nothing has been said.
func New(parts Parts, options Options) *Conversation {
	if parts.Erasures == nil {
		parts.Erasures = new(Erasures)
	}
	c := &Conversation{parts, options, lasting{history: history{fresh: true}, erasures: len(parts.Erasures.since(0))}}
	c.lasting.who = c.at(context.Background(), Endpoint{}).typist()
	return c
}

// Run holds a whole conversation at one endpoint, and then finishes what memory has left to do.
func Run(ctx context.Context, parts Parts, options Options, endpoint Endpoint) {
	c := New(parts, options)
	c.Prime(ctx)
	parts.Report(Ready{})
	c.Hold(ctx, endpoint)
	c.Learn(context.WithoutCancel(ctx))
}

func (c *Conversation) at(ctx context.Context, endpoint Endpoint) *conversation {
	return &conversation{Parts: c.parts, Options: c.options, Endpoint: endpoint, lasting: &c.lasting, ctx: ctx,
		results: make(chan func()), poke: make(chan struct{}, 1), mic: microphone{heard: time.Now()}}
}

// Prime has the model read the prompt. A failure comes again on the first turn, where the person is told.
func (c *Conversation) Prime(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, primeLimit)
	defer cancel()
	_ = c.parts.Model.Prime(ctx, c.at(ctx, Endpoint{}).prompt(c.lasting.who))
}

// Hold talks at an endpoint until ctx ends, or the endpoint or its wake does and the last reply has been heard.
func (c *Conversation) Hold(ctx context.Context, endpoint Endpoint) {
	ctx, cancel := context.WithCancel(ctx)
	talk := c.at(ctx, endpoint)
	talk.open()
	for talk.advance(); !talk.over() && talk.step(); {
		talk.advance()
	}
	talk.interrupt()
	cancel()
	talk.tasks.Wait()
}

// Asking says whether the last reply waits for an answer that code will take.
func (c *Conversation) Asking() bool { return c.lasting.confirm != nil }

func (c *conversation) open() {
	c.erase()
	if c.Expiry > 0 && time.Since(c.busy) > c.Expiry {
		c.history, c.confirm = history{fresh: true}, nil
	}
	if c.Woken {
		// Another device may have used the model's cache, and added to the memory.
		c.history.fresh, c.upkeep.unprimed, c.confirm = true, true, nil
		c.rouse()
	}
	switch {
	case c.Opening != nil:
		c.announce(*c.Opening, !c.Opening.Listen)
	case c.Greet:
		c.release(c.start("", c.nobody(), nil, ""))
	}
}

func (c *conversation) idle() bool { return c.reply == nil && c.speech == nil && c.acts == 0 }

// over says whether there is nothing more to wait for.
func (c *conversation) over() bool { return c.idle() && (c.ending && c.thought == nil || c.asleep()) }

// step handles one event, and says whether to go on.
func (c *conversation) step() bool {
	var lines <-chan string
	var news <-chan Announcement
	var ended <-chan struct{}
	var poll <-chan time.Time
	if c.idle() {
		lines, news, ended = c.Lines, c.News, c.Ended
	}
	if !c.idle() || len(c.unlearnt) > 0 || c.Woken {
		poll = time.After(pollEvery)
	}
	select {
	case frame := <-c.Frames:
		c.hear(frame)
	case line, open := <-lines:
		if !open {
			c.Lines, c.ending = nil, true
		} else if line != "" {
			c.release(c.prepare(line, c.typist()))
		}
	case announcement := <-news:
		c.announce(announcement, false)
	case <-c.Keys:
		if c.interrupt(); c.Woken {
			c.rouse()
		}
	case apply := <-c.results:
		apply()
	case <-c.Persona.Changed():
		c.upkeep.unprimed = true
	case <-c.poke:
	case <-poll:
	case <-ended:
		c.Ended, c.ending = nil, true
	case <-c.ctx.Done():
	}
	return c.ctx.Err() == nil
}

// advance does whatever has become due.
func (c *conversation) advance() {
	c.erase()
	if c.speech != nil && c.speech.pause != nil {
		c.weigh()
	}
	if c.speech != nil && c.Woken {
		c.checkSpeech()
	}
	if c.reply != nil {
		c.follow()
	}
	c.tellThought()
	c.keepUp()
	state := Listening
	if c.reply != nil && c.speech == nil {
		if state = Thinking; !c.reply.began.IsZero() {
			state = Speaking
		}
	}
	if state != c.state {
		c.state = state
		c.report(State{state})
	}
}

func (c *conversation) report(event Event) {
	c.Report(event)
	c.tell(event)
}

func (c *conversation) tell(event Event) {
	if c.Watch != nil {
		c.Watch(event)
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
