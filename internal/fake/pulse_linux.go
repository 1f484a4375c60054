package fake

import (
	"bytes"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"voiceloop/audio"
)

// Pulse is a private PulseAudio, whose default microphone and speaker are null sinks.
type Pulse struct {
	t      *testing.T
	home   string
	server *exec.Cmd
}

// NewPulse starts one and points PULSE_SERVER at it.
func NewPulse(t *testing.T) *Pulse {
	home, err := os.MkdirTemp("", "pulse") // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	p := &Pulse{t: t, home: home}
	t.Setenv("PULSE_SERVER", "unix:"+filepath.Join(home, "socket"))
	t.Setenv("PULSE_COOKIE", filepath.Join(home, "cookie"))
	t.Cleanup(func() {
		p.Stop()
		_ = os.RemoveAll(home)
	})
	p.Start()
	return p
}

// Start starts the server again after Stop.
func (p *Pulse) Start() {
	args := []string{"-n", "--exit-idle-time=-1", "--use-pid-file=no", "--realtime=no"}
	for _, module := range []string{"null-sink sink_name=speaker norewinds=1", "null-sink sink_name=mouth norewinds=1",
		"remap-source source_name=mic master=mouth.monitor", "native-protocol-unix auth-anonymous=1 socket=" + filepath.Join(p.home, "socket")} {
		args = append(args, "-L", "module-"+module)
	}
	p.server = exec.Command("pulseaudio", args...)
	p.server.Env = append(os.Environ(), "HOME="+p.home, "XDG_CONFIG_HOME="+p.home, "XDG_RUNTIME_DIR="+p.home)
	if err := p.server.Start(); err != nil {
		p.t.Fatal(err)
	}
	for deadline := time.Now().Add(20 * time.Second); exec.Command("pactl", "set-default-source", "mic").Run() != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatal("pulseaudio did not start")
		}
	}
}

// Stop takes the devices away.
func (p *Pulse) Stop() {
	_ = p.server.Process.Kill() // it may have stopped already
	_ = p.server.Wait()
}

var raw = []string{"--raw", "--format=s16le", "--rate=16000", "--channels=1", "--latency-msec=100"}

// Say plays samples into the microphone, and returns when they are over.
func (p *Pulse) Say(samples []float32) {
	player := exec.CommandContext(p.t.Context(), "pacat", append(raw, "-d", "mouth")...)
	player.Stdin = bytes.NewReader(audio.PCM(samples))
	if err := player.Run(); err != nil {
		p.t.Fatal(err)
	}
}

// Listen records the speaker until the result is called.
func (p *Pulse) Listen() func() []float32 {
	var data bytes.Buffer
	recorder := exec.CommandContext(p.t.Context(), "parec", append(raw, "-d", "speaker.monitor")...)
	recorder.Stdout = &data
	if err := recorder.Start(); err != nil {
		p.t.Fatal(err)
	}
	return func() []float32 {
		_ = recorder.Process.Signal(os.Interrupt)
		_ = recorder.Wait() // it was interrupted
		samples := make([]float32, data.Len()/2)
		for i := range samples {
			samples[i] = float32(int16(binary.LittleEndian.Uint16(data.Bytes()[2*i:]))) / (1 << 15)
		}
		return samples
	}
}
