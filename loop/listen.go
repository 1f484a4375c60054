package loop

import (
	"context"
	"slices"
	"time"

	"voiceloop/audio"
	"voiceloop/turn"
)

const (
	// PreRoll is the sound kept from before speech is noticed, so that a soft first word is whole.
	PreRoll = 512 * time.Millisecond
	// Speech is transcribed piece by piece as it comes, so that the wait at its end does not grow
	// with its length. A piece is cut off when longestTail is in hand, leaving shortestPiece on both sides.
	longestTail, shortestPiece = 5 * time.Second, 1200 * time.Millisecond
	// judged is the most sound that a Judge reads.
	judged = 8 * time.Second
	// A deaf endpoint's echo has died away this long after a reply. A woken one has waited already.
	echoTail, wokenTail = 500 * time.Millisecond, 100 * time.Millisecond
	// Speech that a microphone leaves unfinished for so long is no turn. It holds a reply for less.
	brokenOff, brokenHold = 3 * time.Second, time.Second
	// A person who speaks before this much of the answer is heard had not finished.
	joinWithin = 800 * time.Millisecond
	// A live microphone has some noise within this time.
	deadAfter = 4 * time.Second
)

// utterance is speech that has not yet become a turn.
type utterance struct {
	ctx    context.Context
	cancel context.CancelFunc
	sound  []float32 // its latest
	tail   int       // samples at the end of sound that are in no piece
	pieces []*piece
	voiced int       // samples of speech in all
	energy float64   // their squares, summed
	length int       // samples since it began
	quiet  int       // samples since the last of them
	ended  time.Time // when that arrived
	pause  *pause    // nil while the person is speaking

	identity     *identity
	unidentified bool // a failure has been reported

	awake     bool   // it needs no wake phrase
	continues bool   // it goes on from the turn that is being answered
	amends    *reply // whose command it may go on from
	earlier   string // that turn, once its reply is cancelled
	shown     bool

	onset          int  // samples from the last reply to its start
	judged, echoes bool // the words in this pause have been compared with that reply
}

// piece is the transcript of a stretch of sound.
type piece struct {
	text string
	done bool
}

func (c *conversation) hear(frame Frame) {
	level := audio.Level(frame.Samples)
	c.report(Level{level})
	c.checkMic(frame)
	c.mic.heard, c.echo.since = time.Now(), c.echo.since+len(frame.Samples)
	voiced := c.mic.tracker.Voiced(frame.Samples, frame.Speech)
	if c.speech == nil {
		if c.deafened() {
			c.mic.preRoll = nil
			return
		}
		if !voiced {
			c.mic.preRoll = last(append(c.mic.preRoll, frame.Samples...), micSamples(PreRoll))
			return
		}
		c.begin()
	}
	u := c.speech
	u.sound, u.tail = last(append(u.sound, frame.Samples...), max(micSamples(judged), u.tail+len(frame.Samples))), u.tail+len(frame.Samples)
	if u.length += len(frame.Samples); !voiced {
		if u.quiet += len(frame.Samples); u.pause == nil {
			c.beginPause()
		}
		return
	}
	u.voiced, u.quiet, u.ended = u.voiced+len(frame.Samples), 0, time.Now()
	if u.energy += level * level * float64(len(frame.Samples)); u.pause != nil {
		u.pause.abandon()
		u.pause, u.judged = nil, false
	}
	if micTime(u.length) >= identifyFrom {
		c.identify(u)
	}
	if spare := micSamples(shortestPiece); micTime(u.tail) > longestTail {
		tail := last(u.sound, u.tail)
		cut := spare + turn.Quietest(tail[spare:len(tail)-spare])
		u.pieces, u.tail = append(u.pieces, c.transcribe(u.ctx, tail[:cut])), u.tail-cut
	}
}

func (c *conversation) deafened() bool {
	tail := echoTail
	if c.Woken {
		tail = wokenTail
	}
	return c.Deaf && c.Voice != nil && (c.state == Speaking || c.reply == nil && time.Since(c.busy) < tail)
}

// checkSpeech gives up on an utterance that will not end, and on the wake with it: what followed
// would be half a sentence.
func (c *conversation) checkSpeech() {
	u, stalled := c.speech, time.Since(c.mic.heard)
	switch {
	case c.settled():
		return
	case c.reply != nil && stalled > brokenHold:
	case stalled > brokenOff, micTime(u.length) > longestSpeech:
		c.wake.last = true
	default:
		return
	}
	if u.pause != nil {
		u.pause.abandon()
	}
	c.end()
}

func last(samples []float32, count int) []float32 { return samples[max(0, len(samples)-count):] }

func (c *conversation) checkMic(frame Frame) {
	if !frame.Dead || c.mic.zeros < 0 {
		c.mic.zeros = -1
	} else if c.mic.zeros += len(frame.Samples); micTime(c.mic.zeros) >= deadAfter {
		c.mic.zeros = -1
		c.report(Error{"The microphone gives only zeros. Unmute it or choose another with --mic. On a Mac, allow your terminal " +
			"under System Settings > Privacy & Security > Microphone."})
	}
}

// begin starts an utterance. A reply is held until it is known what was said.
func (c *conversation) begin() {
	u := &utterance{sound: c.mic.preRoll, tail: len(c.mic.preRoll), awake: c.Wake == "" || c.reply != nil || time.Now().Before(c.awake)}
	u.ctx, u.cancel = context.WithCancel(c.ctx)
	c.speech, c.mic.preRoll, u.onset = u, nil, c.echo.since
	c.tell(Hearing)
	if r := c.reply; r != nil {
		c.Speaker.Pause(true)
		u.continues = r.said != "" && r.command == nil && !r.acted && r.played() < joinWithin
	}
	if r := c.amendable; r != nil && time.Since(r.spoken) < amendWithin {
		u.amends = r
	}
}

// end is done with the utterance, and lets any reply go on.
func (c *conversation) end() {
	u := c.speech
	u.cancel()
	c.speech, c.mic.preRoll = nil, slices.Clone(last(u.sound, min(u.quiet, micSamples(PreRoll))))
	c.Speaker.Pause(false)
	c.tell(Heard)
	if u.shown {
		c.report(Partial{Role: "user"})
	}
}

func (c *conversation) transcribe(ctx context.Context, sound []float32) *piece {
	p := new(piece)
	c.spawn(ctx, func() func() {
		text, err := c.Transcriber.Transcribe(ctx, sound)
		return func() {
			if p.text, p.done = text, true; err != nil {
				c.report(Error{"Some speech could not be transcribed: " + err.Error()})
			}
			c.show()
		}
	})
	return p
}

// rehearing returns the way to transcribe the utterance again, or nil if it is not a whole turn in one piece.
func (c *conversation) rehearing() func(context.Context, string) (string, error) {
	u := c.speech
	if u == nil || len(u.pieces) > 0 || u.earlier != "" {
		return nil
	}
	sound := last(u.sound, u.tail)
	return func(ctx context.Context, names string) (string, error) {
		return c.Transcriber.Expecting(ctx, sound, names)
	}
}

// transcript returns the utterance's words so far, and whether those are all.
func (u *utterance) transcript() (text string, whole bool) {
	pieces := u.pieces
	if whole = u.pause != nil; whole {
		pieces = append(slices.Clip(pieces), u.pause.tail)
	}
	var parts []string
	for _, p := range pieces {
		parts, whole = append(parts, p.text), whole && p.done
	}
	return turn.Join(parts...), whole
}

// addressed returns text without the wake phrase, and whether it is meant for the assistant.
func (c *conversation) addressed(text string) (string, bool) {
	if c.Wake != "" {
		if rest, woken := turn.AfterWake(text, c.Wake); woken {
			return rest, true
		}
	}
	return text, c.speech.awake
}

func (c *conversation) show() {
	text, _ := c.speech.transcript()
	if text, addressed := c.addressed(text); addressed && text != "" {
		c.speech.shown = true
		c.report(Partial{"user", c.conceal(text)})
	}
}
