package main

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/fake"
	"voiceloop/internal/rig"
	"voiceloop/turn"
)

// TestMain makes the test binary voiceloop itself, when a test starts it as that.
func TestMain(m *testing.M) {
	if os.Getenv("BE_VOICELOOP") != "" {
		main()
		return
	}
	for _, name := range []string{"HA_URL", "HA_TOKEN", "HA_MCP_URL"} { // no test may reach a real home
		os.Unsetenv(name)
	}
	os.Exit(m.Run())
}

func voiceloop(t testing.TB, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Hour) // the test binary has a limit of its own
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, rig.Must(os.Executable()), args...)
	command.Dir = t.TempDir()
	command.Env = append(os.Environ(), "BE_VOICELOOP=1", "HOME="+command.Dir, "XDG_CONFIG_HOME="+command.Dir, "VOICELOOP_MODELS="+rig.Store().Dir)
	return command
}

// run returns standard output, and fails the test if voiceloop does.
func run(t testing.TB, input string, args ...string) string {
	t.Helper()
	var problems bytes.Buffer
	command := voiceloop(t, args...)
	command.Stdin, command.Stderr = strings.NewReader(input), &problems
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %s%s", err, out, &problems)
	}
	return string(out)
}

type event struct{ Event, Text, Message, Device, Outcome string }

// texts returns those of one kind of event in the output of --json.
func texts(t *testing.T, output, kind string) (all []string) {
	t.Helper()
	for line := range strings.Lines(output) {
		var e event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatalf("%q is not JSON", line)
		}
		if e.Event == kind {
			all = append(all, e.Text+e.Message+e.Outcome)
		}
	}
	return all
}

func wav(t *testing.T, clips ...[]float32) string {
	path := filepath.Join(t.TempDir(), "in.wav")
	w := rig.Must(audio.CreateWAV(path, audio.MicRate, 1))
	defer w.Close()
	rig.Must(0, w.Write(slices.Concat(clips...)))
	return path
}

func quiet(seconds float64) []float32 { return make([]float32, int(seconds*audio.MicRate)) }

// cough is a burst of breath with a little voice in it.
func cough() []float32 {
	random, samples, low := rand.New(rand.NewPCG(1, 2)), quiet(0.3), 0.0
	for i := range samples {
		seconds := float64(i) / audio.MicRate
		low += 0.3 * (random.NormFloat64() - low)
		samples[i] = float32(0.4 * math.Exp(-10*seconds) * (low + 0.3*math.Sin(2*math.Pi*180*seconds)))
	}
	return samples
}

func always(pieces ...string) func(string) []string { return func(string) []string { return pieces } }

func TestAFileIsHeardAndAnswered(t *testing.T) {
	server := fake.NewOllama(t, always("<think>hm</th", "ink>All ", "**right**."))
	soft, gap := rig.Said(t, "af_bella", "Six hundred sheep."), quiet(4)
	audio.Ramp(soft, 0.06, 0.06)
	in := wav(t, cough(), quiet(1.5), rig.Said(t, "am_michael", "Thank you."), gap, soft, gap, rig.Said(t, "af_heart", "Yes."), gap,
		rig.Said(t, "am_michael", "Sure."), gap, rig.Said(t, "af_heart", "OK."))
	out := filepath.Join(t.TempDir(), "out.wav")
	output := run(t, "", "--model", "fake", "--json", "--input", in, "--output", out)
	turns := strings.NewReplacer("600", "six hundred", "okay", "ok").Replace(turn.Plain(strings.Join(texts(t, output, "user"), " x ")))
	if turns != "thank you x six hundred sheep x yes x sure x ok" || len(texts(t, output, "assistant")) != 6 {
		t.Errorf("got %s", output)
	}
	if heard := rig.Heard(t, rig.Must(audio.ReadWAV(out))[:2*audio.MicRate]); heard != "all right" && heard != "alright" {
		t.Errorf("the greeting was %q", heard)
	}
	if requests := server.Requests(); requests[len(requests)-1].KeepAlive.Duration != 0 {
		t.Error("the model was not let go")
	}
}

func TestTypedTurnsWithMemory(t *testing.T) {
	server := fake.NewOllama(t, func(said string) []string {
		if said == "crash" {
			return []string{fake.Fail}
		}
		return []string{"Hello."}
	})
	dir := t.TempDir()
	args := []string{"--model", "fake", "--json", "--text", "--no-tts", "--no-greeting", "--dir", dir}
	output := run(t, "\ufeffRemember that I live in Leeds.\r\n\r\ncrash\r\nRemember I live in York", append(args, "--memory")...)
	if replies := texts(t, output, "assistant"); len(replies) != 3 || !strings.HasPrefix(replies[1], "Sorry") || len(texts(t, output, "error")) != 1 {
		t.Errorf("got %s", output)
	}
	run(t, "", "memory", "restore", "leeds", "--dir", dir)
	run(t, "", "memory", "forget", "2", "--dir", dir)
	if got := run(t, "", "memory", "--dir", dir); !strings.Contains(got, "kept   I live in Leeds.") || strings.Contains(got, "York") {
		t.Errorf("got %s", got)
	}
	for _, memory := range []bool{true, false} {
		before := len(server.Requests())
		run(t, "Hello\n", append(args, map[bool]string{true: "--memory", false: "--memory=false"}[memory])...)
		if prompt := server.Requests()[before+2].Messages[0].Content; strings.Contains(prompt, "Leeds") != memory {
			t.Errorf("with memory %v the prompt is %q", memory, prompt)
		}
	}
}

func TestALongTextIsSaidAndTranscribedWhole(t *testing.T) {
	animals := strings.Fields("rabbit tiger monkey horse spider donkey eagle turtle camel dolphin")
	var text string
	for _, colour := range strings.Fields("yellow purple") {
		for _, animal := range animals {
			text += "and then we saw a very large " + colour + " " + animal + " outside "
		}
	}
	path := filepath.Join(t.TempDir(), "long.wav")
	run(t, text, "say", "-", "-o", path) // 200 words with no punctuation
	lines := strings.Split(run(t, "", "transcribe", path, wav(t, quiet(2), cough())), "\n")
	for _, animal := range animals {
		if strings.Count(strings.ToLower(lines[0]), animal) != 2 || len(lines) != 3 || lines[1] != "" {
			t.Fatalf("got %q", lines)
		}
	}
}

func TestTheOtherCommands(t *testing.T) {
	fake.NewOllama(t, always("Yes."))
	for want, args := range map[string][]string{
		"It is four dollars and fifty cents.\n": {"say", "--words", "It is **$4.50**."},
		"bf_emma":                               {"voices"},
		"You: What is the capital of France?":   {"demo", "--model", "fake", "-o", filepath.Join(t.TempDir(), "demo.wav")},
		`"misses":0`:                            {"bench", "--model", "fake", "--turns", "2", "--json"},
		"wrapped here by a mail program that knew no better. Next.": {"say", "--words", "A long line of a letter, and this one was wrapped here\r\nby a mail program that knew no better\r\n- Next."},
		"bf_emma\nbf_isabella": {"__complete", "--voice", ""},
		"Examples:":            {"--help"},
	} {
		if got := run(t, "", args...); !strings.Contains(got, want) {
			t.Errorf("%v printed %s", args, got)
		}
	}
}

func TestALogNeedHoldNoWords(t *testing.T) {
	fake.NewOllama(t, always("Hello."))
	output := run(t, "Remember that I live in Leeds.\nHi\n", "--model", "fake", "--text", "--no-tts", "--memory", "--no-transcripts")
	if has(t, output, "Remembered a fact"); strings.Contains(output, "Leeds") || strings.Contains(output, "Hello") {
		t.Error(output)
	}
}

func has(t *testing.T, output string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(output, want) {
			t.Errorf("%q is not in %s", want, output)
		}
	}
}

// fails returns what a command printed, which must have failed.
func fails(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	out, err := command.CombinedOutput()
	if err == nil {
		t.Errorf("%v did not fail: %s", command.Args, out)
	}
	return string(out)
}
