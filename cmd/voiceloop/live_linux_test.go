package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"voiceloop/audio"
	"voiceloop/internal/fake"
	"voiceloop/internal/peer"
	"voiceloop/internal/rig"
	"voiceloop/llm"
	"voiceloop/turn"
)

// start runs voiceloop with --json, and returns a way to wait for its next event of a kind.
func start(t *testing.T, command *exec.Cmd) (next func(kind string) event) {
	events := json.NewDecoder(rig.Must(command.StdoutPipe()))
	rig.Must(0, command.Start())
	return func(kind string) event {
		t.Helper()
		for {
			var e event
			if err := events.Decode(&e); err != nil {
				t.Fatalf("no %s event: %v", kind, err)
			}
			if e.Event == kind {
				return e
			}
		}
	}
}

// running returns the environ files of the processes that have marker in theirs.
func running(marker string) (names []string) {
	for _, path := range rig.Must(filepath.Glob("/proc/[0-9]*/environ")) {
		if environment, _ := os.ReadFile(path); bytes.Contains(environment, []byte(marker)) {
			names = append(names, path)
		}
	}
	return names
}

// survivors waits for those to end, and returns the ones that do not.
func survivors(marker string) []string {
	for i := 0; i < 100 && running(marker) != nil; i++ {
		time.Sleep(100 * time.Millisecond)
	}
	return running(marker)
}

func TestSpeechInAndOutWithEveryRealModelAndNoNetwork(t *testing.T) {
	if !peer.Isolated(t) {
		return
	}
	question := rig.Said(t, "am_michael", "What is the capital of France?")
	pulse := fake.NewPulse(t)
	t.Setenv("OLLAMA_HOST", fake.ClosedPort())
	command := voiceloop(t, "--json", "--model", llm.Starter, "--no-greeting", "--temperature", "0", "--max-tokens", "25")
	var noise bytes.Buffer
	command.Stderr = &noise
	next := start(t, command)
	next("ready")
	played := pulse.Listen()
	pulse.Say(slices.Concat(quiet(1), question))
	said, reply := next("user").Text, next("assistant").Text
	pulse.Say(quiet(0.5))
	if heard := rig.Heard(t, played()); turn.Plain(said) != "what is the capital of france" || !strings.Contains(reply, "Paris") || !strings.Contains(heard, "paris") {
		t.Errorf("it heard %q, wrote %q and said %q", said, reply, heard)
	}
	pulse.Stop()
	has(t, next("notice").Message, "has stopped")
	pulse.Start()
	has(t, next("notice").Message, "Sound is back")
	pulse.Say(slices.Concat(quiet(1), question))
	has(t, next("assistant").Text, "Paris")
	rig.Must(0, command.Process.Signal(os.Interrupt))
	if err := command.Wait(); err != nil || strings.Contains(noise.String(), "ALSA") {
		t.Errorf("%v: %s", err, &noise)
	}
	if left := survivors("XDG_CONFIG_HOME=" + command.Dir); left != nil {
		t.Errorf("left running: %v", left)
	}
}

func TestSpeakingOverAReply(t *testing.T) {
	hello, agreement := rig.Said(t, "am_michael", "Tell me a story."), rig.Said(t, "am_michael", "Okay.")
	soft, stop := rig.Said(t, "af_bella", "Six hundred sheep."), rig.Said(t, "am_michael", "Stop.")
	audio.Ramp(soft, 0.1, 0.1)
	const story = "Once upon a time, a fox lived by a river. Every morning she watched the boats go by. One day she jumped aboard, and sailed to the sea."
	fake.NewOllama(t, always(story))
	pulse := fake.NewPulse(t)
	next := start(t, voiceloop(t, "--json", "--model", "fake", "--no-greeting"))
	next("ready")
	for i, over := range [][]float32{agreement, soft, stop} {
		if i < 2 {
			pulse.Say(slices.Concat(quiet(1.5), hello))
			next("user")
		}
		next("timing")
		pulse.Say(slices.Concat(quiet(2), over))
		if heard := next("assistant").Text; !strings.HasPrefix(story, heard) || (heard == story) != (i == 0) {
			t.Fatalf("interruption %d left %q", i, heard)
		}
		if i == 1 {
			if said := turn.Plain(next("user").Text); said != "600 sheep" && said != "six hundred sheep" {
				t.Errorf("heard %q", said)
			}
		}
	}
}

func TestAKillLeavesATerminalARecordingAndNoProcess(t *testing.T) {
	master := rig.Must(os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0))
	defer master.Close()
	rig.Must(0, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	terminal := rig.Must(os.OpenFile(fmt.Sprint("/dev/pts/", rig.Must(unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN))), os.O_RDWR|syscall.O_NOCTTY, 0))
	defer terminal.Close()
	echoes := func() bool {
		return rig.Must(unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)).Lflag&unix.ECHO != 0
	}

	t.Setenv("OLLAMA_HOST", fake.ClosedPort())
	recording := filepath.Join(t.TempDir(), "both.wav")
	command := voiceloop(t, "--json", "--model", llm.Starter, "--input", wav(t, quiet(60)), "--no-aec", "--record="+recording)
	command.Stdin, command.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	next := start(t, command)
	next("state") // the greeting is on its way
	rig.Must(master.WriteString("x"))
	if heard := next("assistant").Text; len(heard) > 20 || echoes() {
		t.Errorf("a key left %q, with echo %v", heard, echoes())
	}
	time.Sleep(time.Second)
	rig.Must(0, command.Process.Kill())
	if err := command.Wait(); err == nil || survivors("XDG_CONFIG_HOME="+command.Dir) != nil || !echoes() || len(rig.Must(audio.ReadWAV(recording))) == 0 {
		t.Errorf("after the kill: %v, echo %v", err, echoes())
	}
}
