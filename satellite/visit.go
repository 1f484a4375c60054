package satellite

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"voiceloop/audio"
	"voiceloop/loop"
)

// A microphone may send micBurst of sound at once, and then micSpeed times faster than real time. More waits.
const micBurst, micSpeed = 2 * time.Minute, 4

// Call says how a device takes part in a visit.
type Call struct {
	Format
	// Play gives the device one reply, and returns when it has been heard or its context ends.
	Play func(*Sound) error
	// These are as in loop.Endpoint.
	Deaf    bool
	Opening *loop.Announcement
	Watch   func(loop.Event)
}

// Visit is one wake of a device, or one transcription.
type Visit struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	done    chan struct{}
	keys    chan struct{}
	ended   chan struct{}
	end     func()
	ear     audio.Listener
	limiter *rate.Limiter
	rate    int
	convert *audio.Resampler
}

// Visit starts to listen. Close the result.
func (s *Seat) Visit(call Call) *Visit {
	frames := make(chan loop.Frame)
	v := &Visit{done: make(chan struct{}), keys: make(chan struct{}), ended: make(chan struct{}),
		limiter: rate.NewLimiter(micSpeed*audio.MicRate, audio.Samples(micBurst, audio.MicRate))}
	v.ctx, v.cancel = context.WithCancelCause(s.ctx)
	v.end = sync.OnceFunc(func() { close(v.ended) })
	v.ear = s.hub.stages.Ear(v.ctx, func(frame loop.Frame) {
		frame.Dead = false
		select {
		case frames <- frame:
		case <-v.ctx.Done():
		}
	})
	out := &playout{Format: call.Format, ctx: v.ctx, play: call.Play, fail: v.cancel, crowded: func() bool { return s.hub.awake.Load() > 1 }}
	endpoint := loop.Endpoint{Frames: frames, Keys: v.keys, Ended: v.ended, Speaker: out, Deaf: call.Deaf, Opening: call.Opening}
	endpoint.Watch = func(event loop.Event) {
		if event == loop.Voiced {
			out.finish()
		}
		if call.Watch != nil {
			call.Watch(event)
		}
	}
	if s.Use <= Trial {
		endpoint.Woken, endpoint.News, endpoint.Ended = true, s.news, s.hub.draining.Done()
	}
	go func() {
		defer close(v.done)
		s.hub.awake.Add(1)
		s.hold(v.ctx, endpoint)
		s.hub.awake.Add(-1)
		v.cancel(nil)
		out.players.Wait()
	}()
	return v
}

// Hear takes sound from the microphone, at any rate in Hz. One goroutine at a time may call it.
func (v *Visit) Hear(samples []float32, rate int) {
	if rate != v.rate {
		v.rate, v.convert = rate, audio.NewResampler(rate, audio.MicRate)
	}
	samples = v.convert.Convert(samples)
	err := v.limiter.WaitN(v.ctx, len(samples))
	if err == nil {
		err = v.ear.Heard(samples)
	}
	if err != nil {
		v.cancel(err)
	}
}

// Interrupt stops any reply, and starts the wake afresh.
func (v *Visit) Interrupt() {
	select {
	case v.keys <- struct{}{}:
	case <-v.ctx.Done():
	}
}

// End says that a transcription has all its sound.
func (v *Visit) End() {
	const longestPause = 3 // seconds
	v.Hear(make([]float32, longestPause*audio.MicRate), audio.MicRate)
	v.end()
}

// Done is closed when the visit is over.
func (v *Visit) Done() <-chan struct{} { return v.done }

// Close ends the visit where it is. It returns the fault that ended it sooner, if one did.
func (v *Visit) Close() error {
	v.cancel(nil)
	<-v.done
	if err := context.Cause(v.ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}
