package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"voiceloop/internal/fake"
	"voiceloop/internal/peer"
	"voiceloop/internal/rig"
	"voiceloop/llm"
	"voiceloop/tools/timers"
)

func TestARealOllamaThatIsKilledOrHangs(t *testing.T) {
	t.Setenv("OLLAMA_HOST", fake.ClosedPort())
	home := t.TempDir()
	y := newTypist(t, home, "--model", llm.Starter, "--temperature", "0", "--max-tokens", "200", "--model-timeout", "5s")
	signal := func(signal syscall.Signal) {
		for _, path := range running("XDG_CONFIG_HOME=" + home) {
			if name, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "comm")); string(name) == "ollama\n" {
				_ = syscall.Kill(rig.Must(strconv.Atoi(filepath.Base(filepath.Dir(path)))), signal)
			}
		}
	}
	signal(syscall.SIGKILL)
	time.Sleep(300 * time.Millisecond)
	y.ask(capital, "Paris") // between turns, it costs nothing
	for fault, cause := range map[syscall.Signal]string{syscall.SIGKILL: "on Ollama at", syscall.SIGSTOP: "raise --model-timeout"} {
		y.send(story)
		y.until("timing")
		signal(fault)
		has(t, y.until("assistant"), cause, "Sorry")
		if y.send(capital); strings.Contains(y.until("assistant"), `"event":"error"`) {
			t.Errorf("the turn after it was %v failed too", fault)
		}
	}
	if y.kill(); survivors("XDG_CONFIG_HOME="+home) != nil {
		t.Error("an Ollama was left running")
	}
}

func TestAFullDiskAndAReadOnlyOneLoseNothing(t *testing.T) {
	if !peer.Isolated(t) {
		return
	}
	fake.NewOllama(t, scripted)
	home := t.TempDir()
	rig.Must(0, syscall.Mount("small", home, "tmpfs", 0, "size=256k"))
	t.Cleanup(func() { _ = syscall.Unmount(home, syscall.MNT_DETACH) })
	remount := func(flags uintptr) { rig.Must(0, syscall.Mount("", home, "", syscall.MS_REMOUNT|flags, "")) }
	filler := filepath.Join(home, "filler")
	y := newTypist(t, home, "--memory")
	y.ask("Remember that I live in Leeds.", "I'll remember")
	y.ask("Set a timer for an hour.", "Timer set")
	for _, fault := range []struct {
		cause, cure string
		begin, end  func()
	}{
		{"no space left", "free some space", func() { _ = os.WriteFile(filler, make([]byte, 1<<20), 0o600) }, func() { _ = os.Remove(filler) }},
		{"read-only file system", "let this user write", func() { remount(syscall.MS_RDONLY) }, func() { remount(0) }},
	} {
		fault.begin()
		y.ask("Remember that I live in York.", fault.cause, fault.cure, "could not do that")
		y.ask("Set a timer for two hours.", fault.cause, fault.cure, "could not save")
		y.ask(capital, "Paris")
		has(t, fails(t, voiceloop(t, "say", "Hello.", "-o", filepath.Join(home, "out.wav"))), fault.cause, fault.cure)
		setup := voiceloop(t, "setup", "--from", filepath.Join(rig.Store().Dir, "snakers4"))
		setup.Env = append(setup.Env, "VOICELOOP_MODELS="+filepath.Join(home, fault.cause))
		has(t, fails(t, setup), fault.cause, fault.cure)
		fault.end()
		y.ask("How long is left on my timers?", `"The 1 hour timer has`)
		has(t, run(t, "", "memory", "--dir", filepath.Join(home, "voiceloop")), "kept   I live in Leeds.")
	}
	y.ask("Remember that I live in York.", "I'll remember")
}

func TestADamagedModelIsMadeAgainOrNamed(t *testing.T) {
	if !peer.Isolated(t) { // so that a download fails
		return
	}
	in, from, store := wav(t, rig.Said(t, "am_michael", capital)), rig.Store().Dir, t.TempDir()
	rig.Whisper()
	rig.Must(0, filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		switch to := filepath.Join(store, strings.TrimPrefix(path, from)); {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(to, 0o700)
		case strings.HasSuffix(path, ".crc"):
			return os.WriteFile(to, rig.Must(os.ReadFile(path)), 0o600)
		default:
			return os.Symlink(path, to)
		}
	}))
	damage := func(name string) {
		path := filepath.Join(store, name)
		data := rig.Must(os.ReadFile(path))
		data[len(data)/2] ^= 0x40
		rig.Must(0, os.Remove(path))
		rig.Must(0, os.WriteFile(path, data, 0o600))
	}
	command := func(args ...string) *exec.Cmd {
		c := voiceloop(t, args...)
		c.Env = append(c.Env, "VOICELOOP_MODELS="+store)
		return c
	}
	fake.NewOllama(t, scripted)
	damage("openai/whisper-base/ggml-q8_0.bin")
	has(t, fails(t, command("doctor", "--model", "fake")), "damaged files and run voiceloop setup: "+store+"/openai/whisper-base/ggml-q8_0.bin")
	has(t, string(rig.Must(command("transcribe", in).CombinedOutput())), "is damaged; replacing it", capital)
	damage("snakers4/silero-vad/src/silero_vad/data/silero_vad.onnx")
	has(t, fails(t, command("transcribe", in)), "silero_vad.onnx is damaged", "cannot download", "voiceloop setup --from FOLDER")
}

func TestASecondCopyIsTurnedAway(t *testing.T) {
	fake.NewOllama(t, scripted)
	fake.NewPulse(t)
	first := voiceloop(t, "--json", "--model", "fake", "--no-greeting", "--no-tts")
	start(t, first)("ready")
	second := voiceloop(t, "--model", "fake")
	second.Env = first.Env
	has(t, fails(t, second), "another voiceloop is listening")
	rig.Must(0, first.Process.Kill())
	_ = first.Wait()
	third := voiceloop(t, "--json", "--model", "fake", "--no-greeting", "--no-tts")
	third.Env = first.Env
	start(t, third)("ready")

	taken := rig.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer taken.Close()
	has(t, fails(t, voiceloop(t, "serve", "--model", "fake", "--ws", "off", "--wyoming", taken.Addr().String())), "address already in use", "--wyoming")
}

func TestKillsDuringWritesLoseNothingThatWasConfirmed(t *testing.T) {
	fake.NewOllama(t, scripted)
	home, random := t.TempDir(), rand.New(rand.NewPCG(9, 9))
	dir := filepath.Join(home, "voiceloop")
	store := timers.Store{Path: filepath.Join(dir, "timers.json"), Boot: timers.ThisBoot}
	var facts []string
	set := 0
	for round := range 30 {
		y := newTypist(t, home, "--memory")
		for i := range 3 {
			y.send(fmt.Sprintf("Remember that I own %d goats.\nSet a timer for an hour.", 10*round+i))
		}
		y.until("user")
		time.Sleep(time.Duration(random.IntN(12000)) * time.Microsecond)
		rig.Must(0, y.Process.Kill())
		for remembered := 0; y.out.Scan(); {
			if set += strings.Count(y.out.Text(), "Timer set"); strings.Contains(y.out.Text(), "I'll remember") {
				facts, remembered = append(facts, fmt.Sprintf("I own %d goats.", 10*round+remembered)), remembered+1
			}
		}
		if all, err := store.All(); err != nil || len(all) < set {
			t.Fatalf("%d of %d timers are left: %v", len(all), set, err)
		}
	}
	y := newTypist(t, home, "--memory")
	y.ask("Cancel all timers.", "Cancelled")
	has(t, run(t, "", "memory", "--dir", dir), facts...)
	for line := range bytes.Lines(rig.Must(os.ReadFile(filepath.Join(dir, "audit.jsonl")))) {
		if !json.Valid(line) {
			t.Errorf("the audit log has %q", line)
		}
	}
	y.ask("Forget everything.")
	y.ask("Yes.", "forgotten")
	if left := rig.Must(filepath.Glob(filepath.Join(dir, ".*"))); left != nil || exec.Command("grep", "-r", "goats", dir).Run() == nil {
		t.Errorf("a killed write left a fact, or %v", left)
	}
}
