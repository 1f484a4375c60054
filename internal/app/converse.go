package app

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"voiceloop"
	"voiceloop/aec"
	"voiceloop/audio"
	"voiceloop/internal/chat"
	"voiceloop/internal/ear"
	"voiceloop/internal/textfile"
	"voiceloop/internal/wait"
	"voiceloop/llm"
	"voiceloop/loop"
	"voiceloop/soul"
)

// session is where a conversation happens.
type session struct {
	loop.Endpoint
	player *audio.Player
	// sound moves audio until its context ends.
	sound func(context.Context, audio.Listener) error
	hears bool
	// live says that there is a real microphone, which hears the speaker.
	live   bool
	report func(loop.Event)
	tools  loop.Tools
	people loop.People
}

func (a *App) newSession() *session {
	player := new(audio.Player)
	return &session{Endpoint: loop.Endpoint{Speaker: player}, player: player, report: a.view.Show}
}

func (s *session) inRoom(room audio.Room) {
	s.sound = func(ctx context.Context, listener audio.Listener) error { return room.Run(ctx, s.player, listener) }
}

// parts returns the loaded stages, and says which files and model are in use.
func (a *App) parts() (parts loop.Parts, persona *soul.Persona, err error) {
	if err := textfile.Create(a.SoulPath(), voiceloop.Soul); err != nil {
		return parts, nil, err
	}
	a.notify("Persona: " + a.SoulPath())
	var memory *soul.Memory
	if a.Memory {
		if err := textfile.Create(a.MemoryPath(), voiceloop.Memory); err != nil {
			return parts, nil, err
		}
		a.notify("Memory: " + a.MemoryPath())
		memory = soul.OpenMemory(a.MemoryPath(), a.notify)
		memory.Learnt, memory.Tokens = a.remembered, a.model.PromptTokens()/2
		parts.Memory = soul.NewLearner(memory, a.model, a.model.Name)
	}
	if persona, err = soul.NewPersona(a.SoulPath(), memory, a.notify); err != nil {
		return parts, nil, err
	}
	if size := chat.Tokens(chat.Message{Content: persona.Prompt(true, chat.Who{})}); size > a.model.PromptTokens() {
		return parts, nil, fmt.Errorf("%s takes about %d tokens, and the model has room for %d; shorten it or raise --context", a.SoulPath(), size, a.model.PromptTokens())
	}
	if a.notify("Model: " + a.describeModel()); a.model.Name == llm.Starter {
		a.notify(starterWarning())
	}
	parts.Transcriber, parts.Model, parts.Persona = a.whisper, a.model, persona
	if a.judge != nil {
		parts.Judge = a.judge
	}
	if !a.NoTTS {
		parts.Voice = a.voice
	}
	return parts, persona, nil
}

func (a *App) describeModel() string {
	if a.server.Private {
		return a.model.Name + ", on a private Ollama"
	}
	return a.model.Name + ", on Ollama at " + a.server.URL.Host
}

func (a *App) options() loop.Options {
	return loop.Options{Silence: time.Duration(a.SilenceMS) * time.Millisecond, PromptTokens: a.model.PromptTokens(), Reads: a.model.Reads,
		Greet: !a.NoGreeting, Chime: a.Chime, Wake: a.Wake, English: a.Language == "en", Room: a.Room}
}

// watch never fails, since the persona is read at each turn anyway.
func (a *App) watch(ctx context.Context, persona *soul.Persona) error {
	if err := persona.Watch(ctx); err != nil {
		a.notify("Edits will be noticed only at the next turn: " + err.Error())
	}
	return nil
}

// converse runs the conversation and what feeds it.
func (a *App) converse(ctx context.Context, s *session) error {
	parts, persona, err := a.parts()
	if err != nil {
		return err
	}
	parts.Report, parts.Tools, parts.People, s.Deaf = s.report, s.tools, s.people, a.NoAEC
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)

	var listener audio.Listener
	if s.hears {
		var canceller *aec.Canceller
		if s.live && !a.NoAEC {
			canceller = aec.New()
			defer canceller.Close()
		}
		frames := make(chan loop.Frame, 256)
		s.Frames = frames
		listener = ear.New(ctx, a.vad.Stream(), canceller, func(frame loop.Frame) {
			frame.Dead = frame.Dead && s.live
			select {
			case frames <- frame:
			case <-ctx.Done():
			}
		})
		if a.Record != "" {
			recorder, err := a.record(listener)
			if err != nil {
				return err
			}
			defer recorder.Close()
			listener = recorder
		}
	}
	group.Go(func() error {
		if err := s.sound(ctx, listener); ctx.Err() == nil {
			return err
		}
		return nil
	})
	group.Go(func() error { return a.watch(ctx, persona) })
	loop.Run(ctx, parts, a.options(), s.Endpoint)
	drain(ctx, a.voice != nil)
	cancel()
	return group.Wait()
}

// drain gives the last of a sound time to leave the device's buffers.
func drain(ctx context.Context, sounding bool) {
	if sounding {
		wait.Sleep(ctx, 150*time.Millisecond)
	}
}
