// Package app puts the stages together, for each of voiceloop's commands.
package app

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"golang.org/x/sync/errgroup"

	"voiceloop/audio"
	"voiceloop/internal/cores"
	"voiceloop/internal/settings"
	"voiceloop/internal/term"
	"voiceloop/llm"
	"voiceloop/loop"
	"voiceloop/models"
	"voiceloop/stt"
	"voiceloop/tts"
	"voiceloop/turn/smartturn"
	"voiceloop/vad"
)

// App is one run of voiceloop.
type App struct {
	*settings.Settings
	out    io.Writer
	store  *models.Store
	budget *cores.Budget
	view   *term.View
	// remembered is told of changes to the memory, which quote the person.
	remembered func(string)

	// These are set by load.
	vad      *vad.Model
	whisper  *stt.Model
	judge    *smartturn.Model
	engine   *tts.Engine
	voice    *tts.Voice
	server   *llm.Server
	model    *llm.Model
	reasoner *llm.Model
}

// New returns an app with resolved settings. Close it afterwards.
func New(s *settings.Settings) (*App, error) {
	if _, err := models.Voice(s.Voice); err != nil {
		return nil, err
	}
	if s.Language == "" {
		s.Language = tts.LanguageOf(s.Voice).Code
	}
	store, err := models.NewStore(os.Stderr)
	if err != nil {
		return nil, err
	}
	store.Bars = term.IsTerminal(os.Stderr)
	// The spare ones let the sound device's callbacks run while the vocoder has every thread of the budget.
	runtime.GOMAXPROCS(s.Threads + 3)
	// Most of the heap is weights, so the usual doubling between collections would be waste.
	debug.SetGCPercent(25)
	view := &term.View{Out: os.Stdout, JSON: s.JSON, Debug: s.Debug}
	if term.IsTerminal(os.Stdout) {
		if view.Colour = os.Getenv("NO_COLOR") == ""; !s.Text { // typing needs the line for itself
			view.Width = term.Columns
		}
	}
	a := &App{Settings: s, out: os.Stdout, store: store, budget: &cores.Budget{Threads: s.Threads}, view: view}
	a.remembered = a.notify
	return a, nil
}

// Close lets go of the language model, and stops a private Ollama.
func (a *App) Close() {
	a.view.Close()
	for _, model := range []*llm.Model{a.model, a.reasoner} {
		if model != nil {
			model.Close()
		}
	}
	if a.server != nil {
		a.server.Close()
	}
}

func (a *App) notify(message string) { a.view.Show(loop.Notice{Message: message}) }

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

// Setup gets every model, first taking what it can from the folder from, if that is given.
func (a *App) Setup(ctx context.Context, from string, quiet, speakers bool) error {
	if from != "" {
		count, err := a.store.Adopt(ctx, from)
		if err != nil {
			return err
		}
		fmt.Fprintf(a.store.Progress, "Found %d model files\n", count)
	}
	_, voices := models.Voices()
	if _, err := a.store.GetAll(ctx, append(voices, models.Silero, models.SmartTurn)...); err != nil {
		return err
	}
	if _, err := a.store.Whisper(ctx, a.STTModel); err != nil {
		return err
	}
	if speakers {
		if _, err := a.store.Get(ctx, models.Encoder); err != nil {
			return err
		}
	}
	if !tts.Prepared(a.store, a.Voice) {
		if err := a.loadVoice(ctx); err != nil {
			return err
		}
	}
	name, err := a.chooseModel(ctx)
	if err == nil && !quiet {
		fmt.Fprintf(a.out, "Ready, with the language model %s. Models are in %s\n", name, a.store.Dir)
		if name == llm.Starter {
			fmt.Fprintln(a.out, starterWarning())
		}
	}
	return err
}
