package device

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gordonklaus/portaudio"

	"voiceloop/audio"
	"voiceloop/internal/fake"
	"voiceloop/internal/rig"
)

type tape struct {
	mu    sync.Mutex
	heard []float32
}

func (*tape) Played([]float32) {}

func (t *tape) Heard(samples []float32) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.heard = append(t.heard, samples...)
	return nil
}

func (t *tape) take() (heard []float32) {
	t.mu.Lock()
	defer t.mu.Unlock()
	heard, t.heard = t.heard, nil
	return heard
}

func TestA48kHzStereoDeviceThatGoesAndComesBack(t *testing.T) {
	const words = "please close the garden gate"
	speech := rig.Speech(t, "af_heart", words+".")
	pulse := fake.NewPulse(t)
	openStream = func(p portaudio.StreamParameters, args ...any) (*portaudio.Stream, error) {
		if p.SampleRate != 48000 || p.Input.Channels+p.Output.Channels != 2 {
			return nil, portaudio.InvalidSampleRate
		}
		return portaudio.OpenStream(p, args...)
	}
	defer func() { openStream = portaudio.OpenStream }()
	var defaultSpeaker atomic.Uint32
	defer func(old func() (uint, uint)) { systemDefaults = old }(systemDefaults)
	systemDefaults = func() (uint, uint) { return 0, uint(defaultSpeaker.Load()) }
	notices, player, mic := make(chan string, 10), new(audio.Player), new(tape)
	d := rig.Must(Open(Options{Mic: "PULS", Notify: func(message string) { notices <- message }}, player))
	defer d.Close()
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() { rig.Must(0, d.Run(ctx, mic)) })

	bothWays := func() {
		t.Helper()
		mic.take()
		played, quiet := pulse.Listen(), make([]float32, audio.MicRate/2)
		pulse.Say(quiet)
		player.Play(slices.Clone(speech))
		pulse.Say(slices.Concat(audio.Resample(speech, audio.SpeakerRate, audio.MicRate), quiet))
		in, out := mic.take(), played()
		if in, out := rig.Heard(t, in), rig.Heard(t, out); in != words || out != words {
			t.Errorf("the microphone gave %q, and the speaker %q", in, out)
		}
	}
	expect := func(news string) {
		t.Helper()
		select {
		case got := <-notices:
			if !strings.Contains(got, news) {
				t.Errorf("got %q", got)
			}
		case <-time.After(30 * time.Second):
			t.Fatalf("no word that the device %s", news)
		}
	}
	bothWays()
	pulse.Stop()
	expect("has stopped")
	pulse.Start()
	expect("is back")
	defaultSpeaker.Add(1)
	expect("has changed")
	expect("is back")
	bothWays()
}

func TestAWrongNameGetsAHint(t *testing.T) {
	fake.NewPulse(t)
	if err := Probe(Options{Speaker: "pluse"}); err == nil || !strings.Contains(err.Error(), `did you mean "pulse"`) {
		t.Errorf("got %v", err)
	}
}
