package device

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gordonklaus/portaudio"

	"voiceloop/audio"
)

const (
	// A period is the sound that one callback carries. The speaker holds three, which add to every
	// answer's wait. The microphone's is longer because waking for a callback costs more than its work.
	micPeriod, speakerPeriod = 20 * time.Millisecond, 10 * time.Millisecond
	highestRate              = 192000
	blockSamples             = highestRate / 50
)

// block is one period of mono sound. It crosses from a callback by value, so nothing is allocated there.
type block struct {
	from    *stream
	count   int
	samples [blockSamples]float32
}

func (b *block) atMicRate() []float32 { return b.from.toMicRate.Convert(b.samples[:b.count]) }

// stream is an open microphone or speaker.
type stream struct {
	*portaudio.Stream
	name     string
	channels int
	player   *audio.Player // nil for a microphone
	blocks   chan<- block
	calls    atomic.Int64
	// For the speaker: from the player's rate to the device's, and what is converted but not yet played.
	toDevice *audio.Resampler
	ready    []float32
	// toMicRate converts blocks, outside the callback.
	toMicRate *audio.Resampler
	current   block
}

// openStream is replaced by tests, to stand in for a device that refuses most formats.
var openStream = portaudio.OpenStream

// open starts a stream at the rate that voiceloop works in or, failing that, one that the device offers.
func open(dir direction, name string, player *audio.Player, blocks chan<- block) (*stream, error) {
	d, err := dir.find(name)
	if err != nil {
		return nil, err
	}
	s := &stream{name: d.Name, player: player, blocks: blocks, ready: make([]float32, 0, 3*blockSamples)}
	s.current.from = s
	own, period := audio.SpeakerRate, speakerPeriod
	if player == nil {
		own, period = audio.MicRate, micPeriod
	}
	for _, rate := range []int{own, min(int(d.DefaultSampleRate), highestRate), 48000, 44100} {
		for _, channels := range []int{1, 2, dir.channels(d)} {
			side := portaudio.StreamDeviceParameters{Device: d, Channels: channels, Latency: 2 * period}
			parameters := portaudio.StreamParameters{SampleRate: float64(rate), FramesPerBuffer: audio.Samples(period, rate)}
			if player == nil {
				parameters.Input = side
				s.Stream, err = openStream(parameters, s.capture)
				s.toMicRate = audio.NewResampler(rate, audio.MicRate)
			} else {
				parameters.Output = side
				s.Stream, err = openStream(parameters, s.play)
				s.toDevice, s.toMicRate = audio.NewResampler(own, rate), audio.NewResampler(own, audio.MicRate)
				s.toDevice.Convert(make([]float32, blockSamples)) // sizes its buffers
			}
			if err != nil {
				continue
			}
			s.channels = channels
			if err = s.Start(); err == nil {
				return s, nil
			}
			s.close()
		}
	}
	return nil, fmt.Errorf("cannot open the %s %q; is another program holding it? (%w)", dir.name, d.Name, err)
}

func (s *stream) capture(in []float32) {
	s.calls.Add(1)
	s.current.count = min(len(in)/s.channels, blockSamples)
	mono := s.current.samples[:s.current.count]
	clear(mono)
	for i, sample := range in[:len(mono)*s.channels] {
		mono[i/s.channels] += sample / float32(s.channels)
	}
	s.send()
}

func (s *stream) play(out []float32) {
	s.calls.Add(1)
	frames := len(out) / s.channels
	for len(s.ready) < frames {
		s.current.count = audio.Samples(speakerPeriod, audio.SpeakerRate)
		next := s.current.samples[:s.current.count]
		s.player.Fill(next)
		s.ready = append(s.ready, s.toDevice.Convert(next)...)
		s.send()
	}
	for i := range out {
		out[i] = s.ready[i/s.channels]
	}
	s.ready = s.ready[:copy(s.ready, s.ready[frames:])]
}

// send drops the block if the listener is seconds behind: a callback must not wait.
func (s *stream) send() {
	select {
	case s.blocks <- s.current:
	default:
	}
}

// close ends the stream. That of a device that has gone cannot end cleanly, and need not.
func (s *stream) close() { _ = s.Close() }
