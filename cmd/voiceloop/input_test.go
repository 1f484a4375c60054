package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"voiceloop/internal/fake"
	"voiceloop/internal/rig"
	"voiceloop/internal/textfile"
)

func TestMistakesNameTheCause(t *testing.T) {
	in := wav(t, quiet(1))
	for cause, args := range map[string][]string{
		`did you mean "af_heart"`: {"--voice", "af_hart"},
		`did you mean "--voice"`:  {"--vioce", "af_heart"},
		"no such file":            {"--input", "missing.wav"},
		"not a WAV file":          {"transcribe", rig.Must(os.Executable())},
		"would be overwritten":    {"--input", in, "--output", in},
		"no words to say":         {"say", "🎉"},
	} {
		command := voiceloop(t, args...)
		command.Stdout = io.Discard
		var problems bytes.Buffer
		if command.Stderr = &problems; command.Run() == nil || !strings.Contains(problems.String(), cause) || strings.Count(problems.String(), "\n") != 1 {
			t.Errorf("%v printed %q", args, &problems)
		}
	}
}

func TestAMisspeltVariableGetsAHint(t *testing.T) {
	t.Setenv("VOICELOOP_VOISE", "bf_emma")
	has(t, string(rig.Must(voiceloop(t, "voices").CombinedOutput())), `VOICELOOP_VOISE is not a setting; did you mean "VOICELOOP_VOICE"?`)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	ollama := fake.NewOllama(t, always("Hello."))
	const soul, memory, settings = "Be brief.\n\nBe kind.\n", "- I ski.\n- I run every day.\n", "memory = true\nvoice = 'bf_emma'\n"
	try := func(files map[string]string) (prompt, output string) {
		home := t.TempDir()
		for name, text := range files {
			rig.Must(0, textfile.Write(filepath.Join(home, "voiceloop", name), text))
		}
		command, before := voiceloop(t, "--model", "fake", "--text", "--no-tts", "--no-greeting"), len(ollama.Requests())
		command.Env = append(command.Env, "XDG_CONFIG_HOME="+home, "HOME="+home)
		rig.Must(0, os.MkdirAll(filepath.Join(home, "Library"), 0o700))
		rig.Must(0, os.Symlink(home, filepath.Join(home, "Library", "Application Support")))
		out, _ := command.CombinedOutput()
		if requests := ollama.Requests()[before:]; len(requests) > 1 {
			prompt = requests[1].Messages[0].Content
		}
		return prompt, string(out)
	}
	clean, _ := try(map[string]string{"SOUL.md": soul, "MEMORY.md": memory, "settings.toml": settings})
	has(t, clean, "Be kind.", "- I run every day.")
	cr := strings.NewReplacer("\n", "\r").Replace
	for _, files := range []map[string]string{
		{"SOUL.md": cr(soul), "MEMORY.md": cr(memory), "settings.toml": cr(settings)},
		{"soul.md": soul, "Memory.md": memory, "Settings.TOML": "Memory = true\nVoice = ' BF_Emma '"},
		{"SOUL.md": soul, "MEMORY.md": "---\ntitle: Me\ntags: [a]\n---\n- [x] I ski.\n* I run\n  every day.", "settings.toml": settings},
	} {
		if prompt, output := try(files); prompt != clean {
			t.Errorf("%q gave %q: %s", files, prompt, output)
		}
	}
	for _, flawed := range [][3]string{{"SOUL.md", `{\rtf1 Be brief.}`, "not plain UTF-8"}, {"MEMORY.md", "- I am Zo\xeb.", "not plain UTF-8"},
		{"settings.toml", "\nvoice = “bf_emma”", "line 2: it has a curly quote"}, {"settings.toml", "[[devices]]\nroom = 'Hall'", "[devices.kitchen]"}} {
		files := map[string]string{"settings.toml": settings}
		files[flawed[0]] = flawed[1]
		_, output := try(files)
		has(t, output, flawed[0], flawed[2])
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	fake.NewOllama(t, always("Hello."))
	typed := []string{"--model", "fake", "--text", "--no-tts", "--no-greeting", "--memory"}
	for _, c := range []struct {
		input, cause string
		args         []string
	}{
		{strings.Repeat("a", 1<<20+1), "larger than 1 MiB", []string{"say", "-"}},
		{strings.Repeat("a", 1<<16+1), "at most 64 KiB", typed},
		{"", "over 10000 values", []string{"voices", "--config", settingsFile(t, "a = "+strings.Repeat("[", 10000))}},
	} {
		command := voiceloop(t, c.args...)
		command.Stdin = strings.NewReader(c.input)
		has(t, fails(t, command), c.cause)
	}
	dir := t.TempDir()
	rig.Must(0, textfile.Write(filepath.Join(dir, "MEMORY.md"), "- I ski.\n- I "+strings.Repeat("really ", 5000)+"do.\n"))
	has(t, run(t, "Remember that I "+strings.Repeat("really ", 150)+"swim.\n", append(typed, "--dir", dir)...), "too long to remember", "only the last 1 of the 2 facts")
}
