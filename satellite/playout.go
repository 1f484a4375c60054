package satellite

import (
	"context"
	"iter"
	"sync"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/wait"
)

// Format is how a device takes sound.
type Format struct {
	Rate  int
	Frame int // samples in each message
	// Lead is how far ahead of its playback the device is sent sound.
	Lead time.Duration
	// Fill, if set, is the longest that a reply may send nothing. A frame of silence then goes.
	Fill time.Duration
}

// cushion is the sound that a reply starts with while other devices are awake, since their work may hold up its next.
const cushion = 450 * time.Millisecond

// playout is the loop.Speaker of a device. It keeps a clock of what the device has played.
type playout struct {
	Format
	ctx     context.Context
	play    func(*Sound) error
	fail    func(error)
	crowded func() bool
	players sync.WaitGroup
	playing sync.Mutex // a reply waits for the one before it to be wound up

	mu     sync.Mutex
	sound  *Sound
	paused bool
}

// Sound is one reply on its way to a device.
type Sound struct {
	// Context ends when the reply is dropped.
	Context context.Context
	drop    context.CancelFunc
	out     *playout
	changed chan struct{}
	convert *audio.Resampler

	queue       []float32
	due         time.Time // when all that has been sent will have been played
	whole, over bool
}

func (p *playout) change(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if change(); p.sound != nil {
		wait.Poke(p.sound.changed)
	}
}

func (p *playout) Play(samples []float32) {
	p.change(func() {
		if p.sound == nil {
			p.begin()
		}
		p.sound.queue = append(p.sound.queue, p.sound.convert.Convert(samples)...)
	})
}

func (p *playout) begin() {
	s := &Sound{out: p, changed: make(chan struct{}, 1), convert: audio.NewResampler(audio.SpeakerRate, p.Rate)}
	s.Context, s.drop = context.WithCancel(p.ctx)
	p.sound = s
	p.players.Go(func() {
		p.playing.Lock()
		defer p.playing.Unlock()
		if err := p.play(s); err != nil && s.Context.Err() == nil {
			p.fail(err)
		} else {
			p.change(func() { s.over = true })
		}
	})
}

// finish says that the reply has no more sound to come.
func (p *playout) finish() {
	p.change(func() {
		if p.sound != nil {
			p.sound.whole = true
		}
	})
}

// Cue does nothing: a device has sounds of its own.
func (*playout) Cue([]float32) {}

func (p *playout) Pause(paused bool) { p.change(func() { p.paused = paused }) }

func (p *playout) Drop() {
	p.change(func() {
		if p.sound != nil {
			p.sound.drop()
		}
		p.sound, p.paused = nil, false
	})
}

// Unheard is not 0 at the end of a reply until the device is done with it.
func (p *playout) Unheard() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.sound
	if s == nil || s.over {
		return 0
	}
	unheard := len(s.queue)/p.Frame*p.Frame*audio.SpeakerRate/p.Rate + audio.Samples(max(0, time.Until(s.due)), audio.SpeakerRate)
	if s.whole {
		return max(1, unheard)
	}
	return unheard
}

// Frames yields each frame when it is time to send it. The last is padded with silence.
func (s *Sound) Frames() iter.Seq[[]float32] {
	return func(yield func([]float32) bool) {
		for s.Context.Err() == nil {
			frame, wait := s.next()
			if frame != nil && !yield(frame) || frame == nil && wait == 0 {
				return
			}
			select {
			case <-time.After(wait):
			case <-s.changed:
			case <-s.Context.Done():
			}
		}
	}
}

// next returns a frame, or the time until there may be one, or neither at the end.
func (s *Sound) next() (frame []float32, wait time.Duration) {
	p := s.out
	p.mu.Lock()
	defer p.mu.Unlock()
	ahead := time.Until(s.due)
	needed := p.Frame
	if s.due.IsZero() && p.crowded() {
		needed = audio.Samples(cushion, p.Rate)
	}
	switch starved := p.paused || len(s.queue) < needed && !s.whole; {
	case len(s.queue) == 0 && s.whole:
		return nil, 0
	case starved && (p.Fill == 0 || s.due.IsZero() || ahead > p.Lead-p.Fill):
		return nil, 100 * time.Millisecond
	case ahead > p.Lead:
		return nil, ahead - p.Lead
	case starved:
		frame = make([]float32, p.Frame)
	default:
		frame = make([]float32, p.Frame)
		s.queue = s.queue[copy(frame, s.queue):]
	}
	s.due = time.Now().Add(max(0, ahead) + audio.Duration(p.Frame, p.Rate))
	return frame, 0
}

// Left is how long the device will take to play what it has been sent.
func (s *Sound) Left() time.Duration {
	s.out.mu.Lock()
	defer s.out.mu.Unlock()
	return max(0, time.Until(s.due))
}
