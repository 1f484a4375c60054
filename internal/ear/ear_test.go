package ear

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"voiceloop/aec"
	"voiceloop/audio"
	"voiceloop/internal/rig"
	"voiceloop/loop"
	"voiceloop/turn"
	"voiceloop/vad"
)

const second = audio.MicRate

// room is the way from the speaker to the microphone.
type room struct {
	gainDB  float64 // of the echo, relative to a person
	delayMS int
	// A rough room has a 200 ms tail, a speaker that clips, and clocks 100 ppm apart.
	rough bool
}

func (r room) String() string {
	return fmt.Sprintf("%+.0fdB,%dms,rough=%v", r.gainDB, r.delayMS, r.rough)
}

// scene is an ear in a room, run faster than real time.
type scene struct {
	room
	ear         *Ear
	random      *rand.Rand
	reflections map[int]float64
	played      []float32
	tracker     turn.Tracker
	heard       []float32
	voiced      []int // where each voiced frame ended
}

func newScene(t *testing.T, r room) *scene {
	s := &scene{room: r, random: rand.New(rand.NewPCG(1, uint64(r.delayMS))), reflections: map[int]float64{0: 1}}
	for range 60 {
		if late := 20 + s.random.IntN(second/5); r.rough {
			s.reflections[late] = 0.35 * s.random.NormFloat64() * math.Pow(0.001, float64(late)/(second/5))
		}
	}
	canceller := aec.New()
	t.Cleanup(canceller.Close)
	s.ear = New(t.Context(), rig.Must(vad.Open(t.Context(), rig.Store())).Stream(), canceller, func(f loop.Frame) {
		if s.heard = append(s.heard, f.Samples...); s.tracker.Voiced(f.Samples, f.Speech) {
			s.voiced = append(s.voiced, len(s.heard))
		}
	})
	return s
}

// step plays a block while the person says one, and returns what is left of each.
func (s *scene) step(reply, person []float32) (_, _ []float32) {
	out, in := make([]float32, aec.BlockSamples), make([]float32, aec.BlockSamples)
	reply, person = reply[copy(out, reply):], person[copy(in, person):]
	s.ear.Played(out)
	for i, sample := range out {
		now := float64(len(s.played))
		if s.rough {
			sample, now = min(0.2, max(-0.2, sample)), now*(1-100e-6)
		}
		s.played = append(s.played, sample)
		echo := 0.0
		for late, gain := range s.reflections {
			if at, part := math.Modf(now - float64(s.delayMS*second/1000+late)); at > 0 {
				echo += gain * ((1-part)*float64(s.played[int(at)]) + part*float64(s.played[int(at)+1]))
			}
		}
		in[i] = min(1, max(-1, in[i]+float32(echo*math.Pow(10, s.gainDB/20)+3e-4*s.random.NormFloat64())))
	}
	if err := s.ear.Heard(in); err != nil {
		panic(err)
	}
	return reply, person
}

func (s *scene) run(reply, person []float32) {
	for len(reply)+len(person) > 0 {
		reply, person = s.step(reply, person)
	}
}

var (
	once    sync.Once
	replies [][]float32
	people  = map[string][]float32{}
)

func speech(t *testing.T) {
	once.Do(func() {
		for _, text := range []string{"Good morning! Shall we start with the shopping list?", "Six thick slices should be enough for everyone.",
			"Oh, I know that one. It was Marie Curie, in nineteen oh three.", "Turn left at the church, then follow the river for a mile.",
			"No. Whales are mammals, although they live in the sea."} {
			replies = append(replies, rig.Said(t, "af_heart", text))
		}
		for voice, text := range map[string]string{"am_michael": "Wait, what about the weekend?", "bf_emma": "Actually I meant the other one.",
			"af_bella": "Six hundred sheep.", "am_puck": "How long will it take?"} {
			people[text] = rig.Said(t, voice, text)
		}
	})
}

var rooms = []room{{-10, 40, false}, {-10, 120, false}, {-10, 250, false}, {0, 50, false}, {0, 120, false}, {0, 250, false},
	{6, 60, true}, {6, 200, true}, {-10, 90, true}, {-200, 50, false}}

func TestItsOwnVoiceIsNeverSpeech(t *testing.T) {
	speech(t)
	for _, r := range rooms {
		t.Run(r.String(), func(t *testing.T) {
			t.Parallel()
			s := newScene(t, r)
			for i := range 20 {
				s.run(slices.Concat(make([]float32, second/2+i*97), replies[(i+r.delayMS/10)%len(replies)], make([]float32, second)), nil)
			}
			if len(s.voiced) > 0 {
				t.Errorf("%d frames of speech, the first at %v", len(s.voiced), audio.Duration(s.voiced[0], second))
			}
		})
	}
}

func TestAPersonIsHeardOverIt(t *testing.T) {
	speech(t)
	for _, r := range rooms {
		t.Run(r.String(), func(t *testing.T) {
			t.Parallel()
			s := newScene(t, r)
			s.run(slices.Concat(make([]float32, second/2), replies[0], make([]float32, second)), nil)
			var delays []time.Duration
			for i, text := range slices.Sorted(maps.Keys(people)) {
				reply, lead := slices.Concat(replies[1+i], replies[0]), second+i*1500
				person, start := append(make([]float32, lead), people[text]...), len(s.heard)+lead
				for s.voiced = nil; len(person) > 0 && s.voiced == nil; {
					reply, person = s.step(reply, person)
				}
				s.run(make([]float32, 2*second), person) // the reply is paused
				if s.voiced == nil || s.voiced[0] < start {
					t.Fatalf("%q was found at %v, and began at %d", text, s.voiced[:min(1, len(s.voiced))], start)
				}
				delays = append(delays, audio.Duration(s.voiced[0]-start, second))
				got := rig.Heard(t, s.heard[s.voiced[0]-audio.Samples(loop.PreRoll, second):s.voiced[len(s.voiced)-1]+vad.FrameSamples])
				words, want := strings.Fields(strings.Replace(got, "600", "six hundred", 1)), strings.Fields(turn.Plain(text))
				// An echo as loud as the person may cost a word said before the pause, and a louder one several.
				if len(words) == 0 || r.gainDB <= 0 && len(words) < len(want)-1 || r.gainDB < 0 && words[0] != want[0] {
					t.Errorf("heard %q for %q", got, text)
				}
			}
			t.Log("found after", delays)
		})
	}
}

func TestAMinuteOfNoiseIsNoSpeech(t *testing.T) {
	random, low := rand.New(rand.NewPCG(3, 4)), 0.0
	for name, sound := range map[string]func(i int) float64{
		"silence": func(int) float64 { return 0 },
		"fan": func(i int) float64 {
			low += 0.05 * (random.NormFloat64() - low)
			return 0.2*low + 0.01*math.Sin(2*math.Pi*120*float64(i)/second)
		},
		"keys": func(i int) float64 { return 0.4 * random.NormFloat64() * math.Exp(-float64(min(i%2903, i%4801))/60) },
	} {
		s, noise := newScene(t, room{delayMS: 50}), make([]float32, 60*second)
		for i := range noise {
			noise[i] = float32(sound(i))
		}
		if s.run(nil, noise); len(s.voiced) > 0 {
			t.Errorf("%s has %d frames of speech", name, len(s.voiced))
		}
	}
}
