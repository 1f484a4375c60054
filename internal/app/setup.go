package app

import (
	"context"
	"fmt"

	"voiceloop/llm"
	"voiceloop/models"
	"voiceloop/tts"
)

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
