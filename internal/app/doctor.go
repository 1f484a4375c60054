package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"voiceloop/audio"
	"voiceloop/audio/device"
	"voiceloop/internal/chat"
	"voiceloop/internal/textfile"
	"voiceloop/llm"
	"voiceloop/stt"
	"voiceloop/tts"
)

// warning is a finding that does not stop voiceloop from working.
type warning struct{ error }

// Doctor checks everything, and downloads nothing.
func (a *App) Doctor(ctx context.Context) error {
	a.store.Offline = true
	checks := []struct {
		name string
		run  func(context.Context) (string, error)
	}{
		{"build", checkBuild}, {"model files", a.checkFiles}, {"speech", a.checkSpeech}, {"language model", a.checkModel},
		{"sound", a.checkSound}, {"persona", a.checkPersona}, {"home", a.checkHome},
	}
	var rows [][]any
	failures := 0
	for _, check := range checks {
		found, err := check.run(ctx)
		result := "ok"
		if _, mild := errors.AsType[warning](err); mild {
			result, found = "warning", err.Error()
		} else if err != nil {
			result, found, failures = "FAILED", err.Error(), failures+1
		}
		rows = append(rows, []any{check.name, result, found})
	}
	if err := a.table([]string{"check", "result", "detail"}, rows); err != nil || failures == 0 {
		return err
	}
	return fmt.Errorf("%d of %d checks failed", failures, len(checks))
}

func checkBuild(context.Context) (string, error) {
	instructions := stt.Instructions()
	if len(instructions) == 0 {
		return "", errors.New("ggml was built with no vector instructions, and is some 30 times slower for it; run make build")
	}
	if stt.HasGPU() {
		instructions = append(instructions, "the GPU")
	}
	return "ggml uses " + strings.Join(instructions, ", "), nil
}

func (a *App) checkFiles(context.Context) (string, error) {
	if damaged := a.store.Damaged(); damaged != nil {
		return "", fmt.Errorf("delete these damaged files and run voiceloop setup: %s", strings.Join(damaged, ", "))
	}
	return "none is damaged, in " + a.store.Dir, nil
}

func (a *App) checkSpeech(ctx context.Context) (string, error) {
	a.ExactVoice = a.ExactVoice || !tts.Prepared(a.store, a.Voice) // calibrating would write to the store
	if err := load(ctx, a.loadVoice, a.loadWhisper, a.loadJudge); err != nil {
		return "", err
	}
	var clip audio.Clip
	if err := a.voice.Say(ctx, "Good morning, everyone.", &clip); err != nil {
		return "", err
	}
	heard, err := a.transcribeSpeech(ctx, audio.Resample(clip.Samples, audio.SpeakerRate, audio.MicRate))
	if err == nil && (heard == "" || a.Language == "en" && !strings.Contains(strings.ToLower(heard), "morning")) {
		err = fmt.Errorf(`the voice said "Good morning, everyone" and Whisper heard %q`, heard)
	}
	return fmt.Sprintf("the voice %s spoke, and Whisper heard %q", a.Voice, heard), err
}

func (a *App) checkModel(ctx context.Context) (string, error) {
	if err := a.connect(ctx); err != nil {
		return "", err
	}
	installed, err := a.server.Installed(ctx)
	if err != nil {
		return "", err
	}
	name := llm.Best(a.Model, installed)
	if name == "" {
		return "", errors.New("it is not installed; run voiceloop setup")
	}
	if err := a.loadNamed(ctx, name); err != nil {
		return "", err
	}
	if err := a.model.Prime(ctx, []chat.Message{{Role: chat.User, Content: "Hello."}}); err != nil {
		return "", err
	}
	share, err := a.model.OnGPU(ctx)
	found := a.describeModel() + ", runs on the CPU"
	if share > 0 {
		found = fmt.Sprintf("%s, runs %.0f%% on the GPU", a.describeModel(), 100*share)
	}
	if err == nil && name == llm.Starter {
		err = warning{errors.New(found + ". " + starterWarning())}
	}
	return found, err
}

// peak is a listener that notes whether the microphone gave anything but zeros.
type peak struct{ level float64 }

func (*peak) Played([]float32) {}

func (p *peak) Heard(samples []float32) error {
	p.level = max(p.level, audio.Level(samples))
	return nil
}

func (a *App) checkSound(ctx context.Context) (string, error) {
	d, err := device.Open(device.Options{Mic: a.Mic, Speaker: a.Speaker, Notify: func(string) {}}, new(audio.Player))
	if errors.Is(err, device.ErrNone) {
		return "", warning{fmt.Errorf("%w; --input and --text work without one", err)}
	} else if err != nil {
		return "", err
	}
	defer d.Close()
	names := d.Names()
	ctx, cancel := context.WithTimeout(ctx, 900*time.Millisecond)
	defer cancel()
	var mic peak
	if err = d.Run(ctx, &mic); err == nil && mic.level == 0 {
		err = fmt.Errorf("the microphone %q gives only zeros: it is muted or, on a Mac, the terminal lacks permission", names[0])
	}
	return fmt.Sprintf("microphone %q, speaker %q", names[0], names[1]), err
}

func (a *App) checkPersona(context.Context) (string, error) {
	paths := []string{a.SoulPath()}
	if a.Memory {
		paths = append(paths, a.MemoryPath())
	}
	for _, path := range paths {
		if _, err := textfile.Read(path); err != nil && !errors.Is(err, fs.ErrNotExist) { // a missing one is made at the start
			return "", err
		}
	}
	return strings.Join(paths, ", "), nil
}
