package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"voiceloop/internal/fake"
	"voiceloop/internal/rig"
)

func TestAHouseholdWithTheRealEncoder(t *testing.T) {
	ollama := fake.NewOllama(t, always("Yes."))
	config := t.TempDir()
	in := func(args ...string) string {
		t.Helper()
		command := voiceloop(t, args...)
		command.Env = append(command.Env, "HOME="+config, "XDG_CONFIG_HOME="+config)
		out, _ := command.CombinedOutput()
		return string(out)
	}
	const day = "Well, this morning I walked down to the market and bought some apples, and after lunch I mended the fence and read my book in the garden."
	for name, voice := range map[string]string{"Ana": "bf_emma", "Ben": "am_michael"} {
		if got := in("speakers", "enroll", name, wav(t, rig.Said(t, voice, day))); !strings.Contains(got, "Enrolled "+name+", capped at family. Levels are off") {
			t.Fatal(got)
		}
	}
	for _, c := range [][]string{{"Levels are on", "cap", "ana", "OWNER"}, {`did you mean "Ana"`, "cap", "Anna", "guest"}, {"no level", "cap", "Ben", "king"},
		{"no speech", "enroll", "Cy", wav(t, quiet(5))}, {"takes 3s", "enroll", "Cy", wav(t, spoken(t, "Hello."))}, {"will not do as a name", "enroll", "# x\ny"}, {"Ben   family", "list"}} {
		if got := in(append([]string{"speakers"}, c[1:]...)...); !strings.Contains(got, c[0]) {
			t.Errorf("%v: %s", c, got)
		}
	}
	const question = "Could you tell me what you know about me?"
	for voice, want := range map[string]string{"bf_emma": "Ana owner", "am_michael": "Ben family", "bm_george": " guest", "af_bella": " guest"} {
		var who struct{ Name, Level string }
		if got := in("speakers", "identify", "--json", wav(t, rig.Said(t, voice, question))); json.Unmarshal([]byte(got), &who) != nil || who.Name+" "+who.Level != want {
			t.Errorf("%s: %s", voice, got)
		}
	}
	if got := in("speakers", "identify", "--json", wav(t, rig.Said(t, "bf_emma", day), rig.Said(t, "bm_george", "And then please unlock the front door."))); !strings.Contains(got, `"guest"`) {
		t.Error("a stranger's words were taken for the owner's:", got)
	}

	dir := t.TempDir()
	rig.Must(0, os.WriteFile(filepath.Join(dir, "MEMORY.md"), []byte("- The safe is behind the clock.\n"), 0o600))
	george := func(text string) []float32 { return rig.Said(t, "bm_george", text) }
	output := in("--model", "fake", "--json", "--no-greeting", "--no-tts", "--memory", "--dir", dir, "--input", wav(t, rig.Said(t, "bf_emma", question), quiet(4),
		george(question), quiet(4), george("Learn my voice, I'm George."), quiet(4), george(day), quiet(4), george(question)))
	var prompts []string
	for _, request := range ollama.Requests() {
		if n := len(request.Messages); n > 1 && strings.HasPrefix(request.Messages[n-1].Content, "Could you tell me what you know about me") {
			prompts = append(prompts, fmt.Sprint(request.Messages))
		}
	}
	if first, last := prompts[0], prompts[len(prompts)-1]; !strings.Contains(first, "clock") || !strings.Contains(first, "Said by Ana") ||
		strings.Contains(last, "clock") || strings.Contains(last, "Ana") || !strings.Contains(output, `"speaker":"George","level":"guest"`) {
		t.Error(output, prompts)
	}
	if got := in("speakers", "remove", "Ana"); !strings.Contains(got, "Levels are off") {
		t.Error(got)
	}
}

func TestAReasoningModelAnswersInTheBackground(t *testing.T) {
	ollama := fake.NewOllama(t, func(said string) []string {
		if said == "Why?" {
			return []string{fake.Thinking, "Because."}
		}
		return []string{fake.Call("request_reasoning", `{"question":"Why?"}`)}
	})
	output := run(t, "Something hard\n", "--model", "fake", "--reasoning-model", "fake", "--json", "--text", "--no-tts", "--no-greeting")
	if got := texts(t, output, "assistant"); len(got) != 2 || got[1] != "Because." {
		t.Error(output)
	}
	for _, request := range ollama.Requests() {
		if n := len(request.Messages); n > 0 && (request.Think == nil) != (request.Messages[n-1].Content == "Why?") {
			t.Error("only the reasoning model should think", request)
		}
	}
}
