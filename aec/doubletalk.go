package aec

import (
	"math"
	"slices"
)

const (
	// margin is how many times the expected power a band must have to count as someone else's.
	margin = 5
	// tailDecay is the power left after each block of a room's reverberation: 0.5 s to fall 60 dB.
	tailDecay = 0.76
	// spill is the share of all played power that a distorting speaker may put in any band.
	spill = 0.002
	// The room's gain is this quantile of those seen, so that a person's speech does not raise it.
	gainQuantile = 0.6
	// echoCorrelation lies between that of other speech, up to 0.34, and that of an echo, from 0.69.
	echoCorrelation = 0.35
	// A person is there once the evidence reaches enough. Each band over its margin adds to it, by up to 1 a block.
	enough        = 4
	evidenceDecay = 0.8
)

// Times count blocks of 10 ms.
const (
	longestDelay = 60  // from the speaker to the microphone; AEC3 follows no more either
	jitter       = 3   // by which the two devices' blocks may slip
	remembered   = 800 // of playing, from which the room is learnt
	learning     = 45  // of playing, before which all sound counts as echo
	settling     = 200 // of playing, over which the margin comes down from four times its size
	refitEvery   = 10
	ringing      = longestDelay + 60 // after which no echo is left
	personHold   = 30                // for which a person still counts as there

	quietPower = 1e-7 // -70 dBFS: played sound under this has no echo
	noiseRise  = 1.005
)

// moment is one block of time.
type moment struct {
	heard bands
	// played is what could reach the microphone but for the delay and the room's gain: the sound around this moment, and its tail.
	played bands
	// rise is how much each band that was played grew since the block before.
	rise bands
}

// doubleTalk tells a person from the echo, by learning how late and how loud each band of the
// speaker's sound reaches the microphone. AEC3's suppressor takes up to a second to let a person
// through, and its linear filter's residue leaps whenever a device's clock slips. Band powers stay true.
type doubleTalk struct {
	fitted          int // the value of playing at the last refit
	speaker, mic    *analyser
	latest          bands // the most that was played since the microphone's last block
	stale           bool
	previous        bands
	history         []moment // the silence between replies is left out
	silent, playing int
	fit             [longestDelay]float64 // how well each delay explains what was heard
	// The squared rises behind fit, by which it is scaled to a correlation.
	playedRises [longestDelay]float64
	heardRises  float64
	delay       int
	gain, noise bands
	evidence    float64
	person      int
}

func newDoubleTalk() *doubleTalk {
	d := &doubleTalk{speaker: newAnalyser(), mic: newAnalyser(), history: make([]moment, ringing), silent: ringing}
	for band := range d.noise {
		d.noise[band] = 1
	}
	return d
}

func (d *doubleTalk) played(block []float32) {
	if d.stale {
		d.latest, d.stale = bands{}, false
	}
	for band, power := range d.speaker.next(block) {
		d.latest[band] = max(d.latest[band], power)
	}
}

// heard says whether the speaker is playing, and block holds no more than its echo and the room's noise.
func (d *doubleTalk) heard(block []float32) bool {
	heard := d.mic.next(block)
	d.stale = true
	for band, power := range heard {
		// The floor falls quickly and rises slowly, so it follows the gaps between sounds.
		d.noise[band] = max(1e-12, min(d.noise[band]*noiseRise, 0.8*d.noise[band]+0.2*power))
	}
	if d.silent++; d.latest.total() > quietPower {
		d.silent = 0
		d.playing++
	}
	if d.silent > ringing {
		d.evidence, d.person = 0, 0
		return false
	}
	d.record(heard)
	if d.playing < learning {
		return true
	}
	if (d.playing%refitEvery == 0 || d.playing == learning) && d.fitted != d.playing {
		d.refit()
		d.fitted = d.playing
	}

	source := d.history[len(d.history)-1-d.delay].played
	doubt := margin * (1 + 3*max(0, 1-float64(d.playing)/settling))
	d.evidence *= evidenceDecay
	for band, power := range heard {
		expected := d.gain[band] * (source[band] + spill*source.total())
		d.evidence += min(1, max(0, math.Log10(power/(doubt*(expected+2*d.noise[band])))*2))
	}
	if d.person--; d.evidence >= enough {
		d.person = personHold
	}
	return d.person <= 0
}

func growth(now, before, floor float64) float64 { return math.Log((now + floor) / (before + floor)) }

func (d *doubleTalk) record(heard bands) {
	last, now := d.history[len(d.history)-1], moment{heard: heard}
	for band, power := range d.latest {
		now.played[band] = last.played[band] * tailDecay
		now.rise[band] = growth(power, d.previous[band], quietPower)
	}
	d.history, d.previous = append(d.history[max(0, len(d.history)-remembered):], now), d.latest
	for i := range jitter + 1 {
		for band, power := range d.latest {
			played := &d.history[len(d.history)-1-i].played[band]
			*played = max(*played, power)
		}
	}
	var rise bands
	for band, power := range heard {
		rise[band] = growth(power, last.heard[band], 2*d.noise[band])
	}
	const kept = 1 - 2.0/remembered
	d.heardRises *= kept
	for _, heard := range rise {
		d.heardRises += heard * heard
	}
	for delay := range d.fit {
		d.fit[delay] *= kept
		d.playedRises[delay] *= kept
		for band, played := range d.history[len(d.history)-1-delay].rise {
			d.fit[delay] += played * rise[band]
			d.playedRises[delay] += played * played
		}
	}
}

func (d *doubleTalk) refit() {
	d.delay = slices.Index(d.fit[:], slices.Max(d.fit[:]))
	// Early on, a person may have talked through all that has been played, and would be learnt as its echo.
	if d.playing < settling && d.fit[d.delay] < echoCorrelation*math.Sqrt(d.heardRises*d.playedRises[d.delay]) {
		d.gain = bands{}
		return
	}
	sources, results := d.history[:len(d.history)-d.delay], d.history[d.delay:]
	gains := make([]float64, 0, len(sources))
	for band := range d.gain {
		loudest := 0.0
		for i := range sources {
			loudest = max(loudest, sources[i].played[band])
		}
		gains = gains[:0]
		for i := range sources {
			if played := sources[i].played[band]; played > loudest/30 {
				gains = append(gains, max(0, results[i].heard[band]-3*d.noise[band])/played)
			}
		}
		if slices.Sort(gains); len(gains) > 0 {
			d.gain[band] = gains[int(gainQuantile*float64(len(gains)))]
		}
	}
	// A band may seem to have no echo only because little has been played in it yet.
	usual := slices.Sorted(slices.Values(d.gain[:]))[len(d.gain)/2]
	for band, gain := range d.gain {
		d.gain[band] = max(gain, usual)
	}
}
