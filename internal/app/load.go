package app

import (
	"context"
	"path/filepath"
	"runtime/debug"

	"golang.org/x/sync/errgroup"

	"voiceloop/audio"
	"voiceloop/internal/term"
	"voiceloop/llm"
	"voiceloop/stt"
	"voiceloop/tts"
	"voiceloop/turn/smartturn"
	"voiceloop/vad"
)

// load runs loaders side by side.
func load(ctx context.Context, loaders ...func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, loader := range loaders {
		group.Go(func() error { return loader(ctx) })
	}
	defer debug.FreeOSMemory()
	return group.Wait()
}

func (a *App) loadWhisper(ctx context.Context) error {
	path, err := a.store.Whisper(ctx, a.STTModel)
	if err != nil {
		return err
	}
	if a.vad, err = vad.Open(ctx, a.store); err != nil {
		return err
	}
	a.whisper, err = stt.Open(path, a.Language, a.budget)
	return err
}

func (a *App) loadJudge(ctx context.Context) (err error) {
	if !a.NoSmartTurn {
		a.judge, err = smartturn.Open(ctx, a.store)
	}
	return err
}

func (a *App) loadVoice(ctx context.Context) (err error) {
	if a.engine, err = tts.Open(ctx, a.store, a.budget); err == nil {
		a.voice, err = a.engine.Voice(ctx, a.Voice, tts.Options{Speed: float32(a.Speed), Exact: a.ExactVoice})
	}
	return err
}

func (a *App) connect(ctx context.Context) (err error) {
	if a.server == nil {
		a.server, err = llm.Connect(ctx, filepath.Join(a.store.Dir, "ollama"))
	}
	return err
}

// chooseModel returns the language model's name, having fetched it if need be.
func (a *App) chooseModel(ctx context.Context) (string, error) {
	if err := a.connect(ctx); err != nil {
		return "", err
	}
	return a.server.Choose(ctx, llm.Choice{Name: a.Model, Store: a.store, Agree: func(question string) bool { return term.Agree(ctx, question) }})
}

func (a *App) loadNamed(ctx context.Context, name string) (err error) {
	a.model, err = a.server.Load(ctx, name, llm.Options{Context: a.Context, MaxTokens: a.MaxTokens, Temperature: a.Temperature, Patience: a.ModelTimeout})
	return err
}

// loadReasoner comes before the model that must be quick, since Ollama unloads the older if there is not room for both.
func (a *App) loadReasoner(ctx context.Context) error {
	if a.ReasoningModel == "" {
		return nil
	}
	name, err := a.server.Choose(ctx, llm.Choice{Name: a.ReasoningModel, Store: a.store})
	if err == nil {
		a.reasoner, err = a.server.Load(ctx, name, llm.Options{Context: a.Context, MaxTokens: a.Context / 2, Temperature: a.Temperature, Patience: 4 * a.ModelTimeout, Think: true})
	}
	return err
}

func starterWarning() string {
	return "This is the tiny starter model, and its answers will be poor. To get Gemma, run: voiceloop setup --model " + llm.Gemma()
}

// loadAll loads what a conversation needs, and runs each stage once so that the first turn is as quick as any.
func (a *App) loadAll(ctx context.Context, hearing bool) error {
	name, err := a.chooseModel(ctx)
	if err != nil {
		return err
	}
	if err := a.loadReasoner(ctx); err != nil {
		return err
	}
	loaders := []func(context.Context) error{func(ctx context.Context) error { return a.loadNamed(ctx, name) }}
	if hearing {
		loaders = append(loaders, a.loadWhisper, a.loadJudge)
	}
	if !a.NoTTS {
		loaders = append(loaders, a.loadVoice)
	}
	if err := load(ctx, loaders...); err != nil {
		return err
	}
	return a.warm(ctx)
}

func (a *App) warm(ctx context.Context) (err error) {
	clip := audio.Clip{Samples: audio.Chime()}
	if a.voice != nil {
		err = a.voice.Say(ctx, "Ready when you are.", &clip)
	}
	sound := audio.Resample(clip.Samples, audio.SpeakerRate, audio.MicRate)
	if a.whisper != nil && err == nil {
		_, err = a.whisper.Transcribe(ctx, sound)
	}
	if a.judge != nil && err == nil {
		_, err = a.judge.Finished(ctx, sound)
	}
	return err
}
