package app

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"voiceloop"
	"voiceloop/aec"
	"voiceloop/audio"
	"voiceloop/audio/device"
	"voiceloop/internal/chat"
	"voiceloop/internal/ear"
	"voiceloop/internal/term"
	"voiceloop/internal/textfile"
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

// Talk holds a conversation through the devices, files or standard input, as the settings say.
func (a *App) Talk(ctx context.Context) error {
	s := a.newSession()
	var room audio.Room
	if a.Input != "" {
		reader, file, err := audio.OpenWAV(a.Input)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := distinct(a.Input, a.Output, a.Record); err != nil {
			return err
		}
		room.Mic = s.play(reader.Read).fill
	}
	s.live = a.Input == "" && !a.Text
	s.hears = !a.Text
	options := device.Options{Mic: a.Mic, Speaker: a.Speaker, NoMic: !s.live, NoSpeaker: a.NoTTS && !a.Chime, Notify: a.notify}
	switch {
	case s.live && a.Output != "":
		return errors.New("--output goes with --input or --text; to record a live conversation, use --record")
	case s.live:
		if err := device.Probe(options); err != nil {
			return err
		}
	case a.Text && a.Output == "" && !a.NoTTS:
		if err := device.Probe(options); errors.Is(err, device.ErrNone) {
			a.notify("There is no speaker, so replies are only printed.")
			a.NoTTS = true
		} else if err != nil {
			return err
		}
	}
	box, err := a.openTools(ctx)
	if err != nil {
		return err
	}
	defer box.close()
	if err := a.loadAll(ctx, s.hears); err != nil {
		return err
	}
	box.ready()
	household, err := a.loadHousehold(ctx, s.hears)
	if err != nil {
		return err
	}
	s.tools, s.News = box.local()
	if s.people = household.Listener(a.MicCap, a.TextLevel); a.Text {
		s.people = household.Listener(chat.Owner, a.TextLevel)
	}
	if a.Output != "" {
		writer, err := audio.CreateWAV(a.Output, audio.SpeakerRate, 1)
		if err != nil {
			return err
		}
		defer writer.Close()
		room.Speaker = writer.Write
	}
	s.inRoom(room)
	if s.live || a.Text && a.Output == "" && !a.NoTTS {
		d, err := device.Open(options, s.player)
		if err != nil {
			return err
		}
		defer d.Close()
		s.sound = d.Run
	}
	if a.Text {
		s.Lines = a.lines(ctx)
	} else {
		keys, restore, err := term.Keys()
		if err != nil {
			return err
		}
		defer restore()
		s.Keys = keys
	}
	return a.converse(ctx, s)
}

func (s *session) inRoom(room audio.Room) {
	s.sound = func(ctx context.Context, listener audio.Listener) error { return room.Run(ctx, s.player, listener) }
}

// distinct refuses to write over the input.
func distinct(input string, outputs ...string) error {
	in, err := os.Stat(input)
	for _, output := range outputs {
		if out, outErr := os.Stat(output); err == nil && outErr == nil && os.SameFile(in, out) {
			return fmt.Errorf("%s is the input, and would be overwritten", output)
		}
	}
	return err
}

// lines reads standard input. A read cannot be interrupted, so its goroutine may end only with the process.
func (a *App) lines(ctx context.Context) <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		scanner := bufio.NewScanner(textfile.Decode(os.Stdin))
		for scanner.Scan() {
			select {
			case lines <- strings.TrimSpace(scanner.Text()):
			case <-ctx.Done():
				return
			}
		}
		if err := scanner.Err(); err != nil {
			a.view.Show(loop.Error{Message: "Stopped reading, since a line may have at most 64 KiB: " + err.Error()})
		}
	}()
	return lines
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
	return loop.Options{Silence: time.Duration(a.SilenceMS) * time.Millisecond, PromptTokens: a.model.PromptTokens(),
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
		select {
		case <-time.After(150 * time.Millisecond):
		case <-ctx.Done():
		}
	}
}
