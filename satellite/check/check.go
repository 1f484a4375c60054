// Package check drives a running server as a Voice PE would, and judges what it says back.
package check

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/wait"
	"voiceloop/satellite/mimic"
)

const (
	// A reply must begin within patience, and is taken not to be coming after quiet.
	patience, quiet = 15 * time.Second, 3500 * time.Millisecond
	scenarioLimit   = 2 * time.Minute
	owner, stranger = "am_michael", "bf_emma"
)

// Checker runs scenarios.
type Checker struct {
	// URL is the server's, with its secret.
	URL string
	// Speech returns text in a voice at audio.SpeakerRate, and Transcribe reads a clip at audio.MicRate.
	Speech     func(ctx context.Context, voice, text string) ([]float32, error)
	Transcribe func(ctx context.Context, clip []float32) (string, error)
	clips      map[string][]float32
}

// Scenario is one check.
type Scenario struct {
	Name string
	// Capable says that it needs a model that answers sensibly.
	Capable bool
	play    func(*run)
}

// run is one play of a scenario. After a failure, its steps do nothing.
type run struct {
	*Checker
	ctx       context.Context
	name      string
	device    *mimic.Socket
	latencies []time.Duration
	// judgements wait for the end, so that transcribing does not use up the follow-up window.
	judgements []func() error
	failure    error
}

// Run plays a scenario as a device that the server has not met, and returns the latency of each answer.
func (c *Checker) Run(ctx context.Context, scenario Scenario) ([]time.Duration, error) {
	if c.clips == nil {
		c.clips = map[string][]float32{}
		for _, line := range lines {
			clip, err := c.Speech(ctx, line.voice, line.text)
			if err != nil {
				return nil, err
			}
			c.clips[line.text] = clip
		}
	}
	ctx, cancel := context.WithTimeout(ctx, scenarioLimit)
	defer cancel()
	r := &run{Checker: c, ctx: ctx, name: "check-" + strings.ToLower(rand.Text()[:6])}
	r.connect()
	scenario.play(r)
	if r.device != nil {
		r.device.Close()
	}
	for _, judge := range r.judgements {
		r.step(judge)
	}
	return r.latencies, r.failure
}

// ErrUnreachable marks a failure to connect.
var ErrUnreachable = errors.New("cannot reach the server")

func (r *run) step(work func() error) {
	if r.failure == nil {
		r.failure = work()
	}
}

// connect drops any connection, and makes another as the same device.
func (r *run) connect() {
	r.step(func() (err error) {
		if r.device != nil {
			r.device.Close()
		}
		if r.device, err = mimic.Dial(r.ctx, r.URL+"/"+r.name+"?check"); err != nil {
			return fmt.Errorf("%w: %w", ErrUnreachable, err)
		}
		wait.Sleep(r.ctx, 300*time.Millisecond)
		return nil
	})
}

// say speaks so large a share of a line.
func (r *run) say(l line, share float64) {
	r.step(func() error {
		clip := r.clips[l.text]
		r.device.Say(r.device.Context, clip[:int(share*float64(len(clip)))])
		return nil
	})
}

func (r *run) unanswered(l line) error {
	if cause := context.Cause(r.device.Context); cause != nil {
		return fmt.Errorf("%q had no answer: %w", l.text, cause)
	}
	return fmt.Errorf("%q had no answer", l.text)
}

// ask wants an answer that has one of words, if any are given.
func (r *run) ask(l line, words ...string) {
	r.say(l, 1)
	r.step(func() error {
		reply := r.device.Await(r.device.Context, patience)
		if reply.Length() < 250*time.Millisecond {
			return r.unanswered(l)
		}
		if r.latencies = append(r.latencies, reply.Latency); reply.Lost > 0 {
			return fmt.Errorf("the answer to %q overflowed the device's buffer", l.text)
		}
		if words != nil {
			r.judgements = append(r.judgements, func() error { return r.judge(l, reply, words) })
		}
		return nil
	})
}

func (r *run) judge(l line, reply mimic.Reply, words []string) error {
	clip := audio.Resample(reply.Samples, reply.Rate, audio.MicRate)
	text, err := r.Transcribe(r.ctx, clip[:min(len(clip), 25*audio.MicRate)])
	if err == nil && !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(text), word) }) {
		err = fmt.Errorf("the answer to %q was %q, with none of %q", l.text, text, words)
	}
	return err
}

// interrupt gives the wake word, once the answer to l has begun if l is given.
func (r *run) interrupt(l *line) {
	if l != nil {
		r.say(*l, 1)
	}
	r.step(func() error {
		if l != nil && !r.device.Sounding(r.device.Context, patience) {
			return r.unanswered(*l)
		}
		wait.Sleep(r.ctx, 500*time.Millisecond)
		defer r.device.Take()
		return r.device.Interrupt()
	})
}

// silence wants no sound for so long.
func (r *run) silence(d time.Duration, after string) {
	r.step(func() error {
		if r.device.Sounding(r.device.Context, d) {
			return fmt.Errorf("it spoke after %s", after)
		}
		return nil
	})
}

// dismissed wants the server to end the wake between two times after the last reply.
func (r *run) dismissed(earliest, latest time.Duration) {
	r.step(func() error {
		wait.Sleep(r.device.Context, latest+r.device.Buffered())
		switch cause, waited := context.Cause(r.device.Context), -r.device.Buffered(); {
		case cause == nil:
			return fmt.Errorf("there was no disconnect within %v of the reply", latest)
		case !errors.Is(cause, mimic.ErrDismissed):
			return cause
		case waited < earliest:
			return fmt.Errorf("the disconnect came only %v after the reply", waited.Round(time.Millisecond))
		}
		return nil
	})
}
