// Package mimic behaves as a satellite's firmware does, limits included, for voiceloop check and the tests.
package mimic

import (
	"context"
	"slices"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/wait"
)

// Unit is a device's microphone and speaker, in real time. It may be used concurrently.
type Unit struct {
	mu      wait.Mutex
	pending []float32 // that the microphone has yet to hear
	spoke   time.Time // when it heard the last of them
	off     bool      // it has stopped for good
	reply   Reply
	due     time.Time // when the speaker will run dry
}

// Reply is what the speaker played.
type Reply struct {
	Samples []float32
	Rate    int
	// Latency is from the end of what was last said to the first audible sample.
	Latency time.Duration
	// Gaps counts the times that it ran dry in between, and Lost the messages that its buffer had no room for.
	Gaps, Lost int
}

// Length is how long it lasted.
func (r Reply) Length() time.Duration { return audio.Duration(len(r.Samples), max(1, r.Rate)) }

func until(ctx context.Context, happened func() bool) {
	for ctx.Err() == nil && !happened() {
		wait.Sleep(ctx, 10*time.Millisecond)
	}
}

// Say speaks a clip, at audio.SpeakerRate, near the microphone.
func (u *Unit) Say(ctx context.Context, clip []float32) {
	u.mu.Do(func() { u.pending = clip })
	until(ctx, func() (said bool) {
		u.mu.Do(func() { said = len(u.pending) == 0 || u.off })
		return said
	})
}

// Capture calls send with each block of the microphone's sound at rate, until that fails or ctx ends.
func (u *Unit) Capture(ctx context.Context, rate int, block time.Duration, send func([]float32) error) error {
	defer u.mu.Do(func() { u.off = true })
	convert, samples := audio.NewResampler(audio.SpeakerRate, rate), make([]float32, audio.Samples(block, audio.SpeakerRate))
	for due := time.Now().Add(block); ; due = due.Add(block) {
		if !wait.Sleep(ctx, time.Until(due)) {
			return nil
		}
		u.mu.Do(func() {
			clear(samples)
			if n := copy(samples, u.pending); n > 0 {
				u.pending, u.spoke = u.pending[n:], due.Add(-audio.Duration(len(samples)-n, audio.SpeakerRate))
			}
		})
		if err := send(convert.Convert(samples)); err != nil {
			return err
		}
	}
}

// Play adds samples to the speaker's buffer, unless it then would hold more than capacity.
func (u *Unit) Play(samples []float32, rate int, capacity time.Duration) {
	u.mu.Lock()
	defer u.mu.Unlock()
	r, now, length := &u.reply, time.Now(), audio.Duration(len(samples), rate)
	if u.due.Sub(now)+length > capacity {
		r.Lost++
		return
	}
	first := slices.IndexFunc(samples, audio.IsAudible)
	if now.After(u.due) {
		if u.due = now; len(r.Samples) > 0 {
			r.Gaps++
		}
	}
	if len(r.Samples) == 0 && first >= 0 {
		r.Latency = u.due.Add(audio.Duration(first, rate)).Sub(u.spoke)
	}
	if u.due = u.due.Add(length); len(r.Samples) > 0 || first >= 0 {
		r.Samples, r.Rate = append(r.Samples, samples...), rate
	}
}

// Buffered is how much the speaker has yet to play, or less than nothing by the time since it had some.
func (u *Unit) Buffered() (d time.Duration) {
	u.mu.Do(func() { d = max(-time.Hour, time.Until(u.due)) })
	return d
}

// Flush empties the speaker's buffer.
func (u *Unit) Flush() {
	u.mu.Do(func() {
		if r, cut := &u.reply, time.Until(u.due); cut > 0 {
			r.Samples, u.due = r.Samples[:max(0, len(r.Samples)-audio.Samples(cut, r.Rate))], time.Now()
		}
	})
}

// Sounding waits up to patience for a reply to begin, and says whether one has.
func (u *Unit) Sounding(ctx context.Context, patience time.Duration) (begun bool) {
	deadline := time.Now().Add(patience)
	until(ctx, func() bool {
		u.mu.Do(func() { begun = len(u.reply.Samples) > 0 })
		return begun || time.Now().After(deadline)
	})
	return begun
}

// Await waits up to patience for a reply to begin, then for it to end, and returns it.
func (u *Unit) Await(ctx context.Context, patience time.Duration) Reply {
	const over = 1200 * time.Millisecond
	if u.Sounding(ctx, patience) {
		until(ctx, func() bool { return u.Buffered() < -over })
	}
	return u.Take()
}

// Take returns what has been played since the last time.
func (u *Unit) Take() (reply Reply) {
	u.mu.Do(func() { reply, u.reply = u.reply, Reply{} })
	return reply
}
