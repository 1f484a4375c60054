// Package app puts the stages together, for each of voiceloop's commands.
package app

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"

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
	for _, hint := range s.Misspelt() {
		fmt.Fprintln(os.Stderr, term.Plain(hint))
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
	view := &term.View{Out: os.Stdout, JSON: s.JSON, Debug: s.Debug, Discreet: s.NoTranscripts}
	if term.IsTerminal(os.Stdout) {
		if view.Colour = os.Getenv("NO_COLOR") == ""; !s.Text { // typing needs the line for itself
			view.Width = term.Columns
		}
	}
	a := &App{Settings: s, out: os.Stdout, store: store, budget: &cores.Budget{Threads: s.Threads}, view: view}
	if a.remembered = a.notify; s.NoTranscripts {
		a.remembered = func(string) { a.notify("Remembered a fact.") }
	}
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
