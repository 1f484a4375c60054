package audio

import (
	"sync"
)

// fadeSamples, 5 ms, is how long speech takes to stop or start again without a click.
const fadeSamples = SpeakerRate / 200

// Player is the queue of sound that a speaker draws on. It may be used concurrently.
type Player struct {
	mu     sync.Mutex
	speech [][]float32
	queued int
	paused bool
	faded  int       // how far the speech has faded out, up to fadeSamples
	over   []float32 // cues and the end of dropped speech, mixed over the rest
}

// Play adds speech to the queue, and keeps the slice.
func (p *Player) Play(samples []float32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(samples) > 0 {
		p.speech, p.queued = append(p.speech, samples), p.queued+len(samples)
	}
}

// Cue plays a short sound at once, over any speech.
func (p *Player) Cue(samples []float32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mix(samples)
}

func (p *Player) mix(samples []float32) {
	p.over = append(p.over, make([]float32, max(0, len(samples)-len(p.over)))...)
	for i, sample := range samples {
		p.over[i] += sample
	}
}

// Pause holds the speech where it is, or lets it go on.
func (p *Player) Pause(paused bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.paused = paused
}

// Drop forgets the queued speech and ends any pause.
func (p *Player) Drop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.paused = true
	tail := make([]float32, fadeSamples)
	p.take(tail)
	p.mix(tail)
	p.speech, p.queued, p.paused, p.faded = nil, 0, false, 0
}

// Unheard returns how many samples of speech are still to be played.
func (p *Player) Unheard() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.queued
}

// Fill writes the next sound to out, and silence where there is none. It does not allocate.
func (p *Player) Fill(out []float32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(out)
	p.take(out)
	n := min(len(out), len(p.over))
	for i, sample := range p.over[:n] {
		out[i] += sample
	}
	p.over = p.over[n:]
	for i, sample := range out {
		out[i] = min(1, max(-1, sample))
	}
}

func (p *Player) take(out []float32) {
	for i := range out {
		if p.paused {
			p.faded = min(fadeSamples, p.faded+1)
		} else {
			p.faded = max(0, p.faded-1)
		}
		if p.faded == fadeSamples || p.queued == 0 {
			continue
		}
		out[i] = p.speech[0][0] * (1 - float32(p.faded)/fadeSamples)
		if p.speech[0], p.queued = p.speech[0][1:], p.queued-1; len(p.speech[0]) == 0 {
			p.speech = p.speech[1:]
		}
	}
}
