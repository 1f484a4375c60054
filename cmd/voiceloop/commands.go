package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	defaults "voiceloop"
	"voiceloop/audio/device"
	"voiceloop/internal/app"
	"voiceloop/internal/settings"
	"voiceloop/internal/term"
	"voiceloop/internal/textfile"
)

type action func(ctx context.Context, a *app.App, args []string) error

// builder makes commands that share one set of settings.
type builder struct{ settings *settings.Settings }

func (b *builder) command(use, short, example string, args cobra.PositionalArgs, run action) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Example: example, Args: args, RunE: func(c *cobra.Command, args []string) error {
		if err := b.settings.Resolve(); err != nil {
			return err
		}
		if !b.settings.Debug {
			if err := term.HideNativeLogs(); err != nil {
				return err
			}
		}
		a, err := app.New(b.settings)
		if err != nil {
			return err
		}
		defer a.Close()
		return run(c.Context(), a, args)
	}}
}

func commands() (*cobra.Command, *settings.Settings) {
	var b builder
	var orDemo bool
	root := b.command("voiceloop", "A voice assistant that runs wholly on this machine", `  voiceloop                                 talk through the microphone and speaker
  voiceloop --memory --voice bf_emma        be remembered, by a British voice
  voiceloop --wake "hey jarvis"             answer only when addressed
  voiceloop --input in.wav --output out.wav use files for both
  voiceloop --text --no-tts                 type, and read the replies`, nil,
		func(ctx context.Context, a *app.App, _ []string) error {
			err := a.Talk(ctx)
			switch {
			case !errors.Is(err, device.ErrNone):
				return err
			case orDemo:
				fmt.Fprintf(os.Stderr, "Found %v, so here is voiceloop demo instead.\n", err)
				return a.Demo(ctx)
			}
			return fmt.Errorf("%w; try voiceloop demo, --text or --input", err)
		})
	root.SilenceUsage, root.SilenceErrors, root.Version = true, true, defaults.Version
	root.Long = root.Short + ". You talk, it answers at once, and you can talk over it."
	b.settings = settings.New(root.PersistentFlags())
	root.PersistentFlags().BoolVar(&orDemo, "or-demo", false, "run the demo if there is no sound device")

	root.AddCommand(b.say(), b.transcribe(), b.setup(), b.bench(), b.memory(), b.speakers(), b.serve(), b.check(),
		b.command("home [SENTENCE]", "List what Home Assistant shows it, or explain what a sentence would do", `  voiceloop home --room kitchen "turn off the lights"`, cobra.ArbitraryArgs,
			func(ctx context.Context, a *app.App, args []string) error {
				return a.ShowHome(ctx, strings.Join(args, " "))
			}),

		b.command("doctor", "Check the build, the models and the sound devices", "", cobra.NoArgs,
			func(ctx context.Context, a *app.App, _ []string) error { return a.Doctor(ctx) }),
		b.command("devices", "List microphones and speakers, and Voice PEs on the network", "", cobra.NoArgs,
			func(ctx context.Context, a *app.App, _ []string) error { return a.ListDevices(ctx) }),
		b.command("voices", "List the voices", "", cobra.NoArgs,
			func(_ context.Context, a *app.App, _ []string) error { return a.Voices() }),
		b.command("demo", "Put a sample spoken question through the loop", "  voiceloop demo -o reply.wav", cobra.NoArgs,
			func(ctx context.Context, a *app.App, _ []string) error { return a.Demo(ctx) }))
	addHelp(root)
	return root, b.settings
}

func (b *builder) say() *cobra.Command {
	var words, listen bool
	var on string
	c := b.command("say TEXT", "Speak some text; - reads it from standard input", `  voiceloop say "Dinner is ready."
  voiceloop say - -o chapter.wav < chapter.txt
  voiceloop say --on kitchen "Dinner is ready."
  voiceloop say --words 'It costs $4.50.'`, cobra.MinimumNArgs(1), func(ctx context.Context, a *app.App, args []string) error {
		text := strings.Join(args, " ")
		if text == "-" {
			var err error
			if text, err = textfile.ReadAll(os.Stdin, "the text"); err != nil {
				return err
			}
		}
		if words {
			a.Words(text)
			return nil
		}
		if on != "" {
			return a.Announce(ctx, on, text, listen)
		}
		return a.Say(ctx, text)
	})
	c.Flags().StringVar(&on, "on", "", "have the running server say it on this `device`, in this room, or on all")
	c.Flags().BoolVar(&listen, "listen", false, "with --on, listen for an answer")
	c.Flags().AddFlag(b.settings.NetworkFlags.Lookup("ws"))
	c.Flags().BoolVar(&words, "words", false, "print the words instead of speaking them")
	return c
}

func (b *builder) transcribe() *cobra.Command {
	var full bool
	c := b.command("transcribe FILE...", "Print one line of text for each WAV file", "  voiceloop transcribe --stt-model small *.wav", cobra.MinimumNArgs(1),
		func(ctx context.Context, a *app.App, args []string) error { return a.Transcribe(ctx, args, full) })
	c.Flags().BoolVar(&full, "full-window", false, "encode 30 s for every clip, as stock Whisper does")
	return c
}

func (b *builder) setup() *cobra.Command {
	var from string
	var quiet, speakers bool
	c := b.command("setup", "Get the models", "  voiceloop setup --model gemma4:e2b", cobra.NoArgs,
		func(ctx context.Context, a *app.App, _ []string) error { return a.Setup(ctx, from, quiet, speakers) })
	c.Flags().BoolVar(&speakers, "speakers", false, "also get the speaker encoder, which otherwise comes when somebody first enrols")
	c.Flags().StringVar(&from, "from", "", "first take any model files in this `folder`, which are known by checksum")
	c.Flags().BoolVar(&quiet, "quiet", false, "print nothing if there is nothing to do")
	return c
}

func (b *builder) bench() *cobra.Command {
	var turns int
	c := b.command("bench", "Time spoken turns on this machine", "  voiceloop bench --turns 20 --json", cobra.NoArgs,
		func(ctx context.Context, a *app.App, _ []string) error { return a.Bench(ctx, turns) })
	c.Flags().IntVar(&turns, "turns", 10, "how many questions to ask")
	return c
}

func (b *builder) memory() *cobra.Command {
	c := b.command("memory", "Show what is remembered", "  voiceloop memory forget where I live\n  voiceloop memory restore 7", cobra.NoArgs,
		func(_ context.Context, a *app.App, _ []string) error { return a.ShowMemory() })
	c.AddCommand(
		b.command("forget NUMBER|WORDS", "Take a fact out of the memory and its backups", "", cobra.MinimumNArgs(1),
			func(_ context.Context, a *app.App, args []string) error { return a.Forget(strings.Join(args, " ")) }),
		b.command("restore NUMBER|WORDS", "Bring back a fact that was replaced", "", cobra.MinimumNArgs(1),
			func(_ context.Context, a *app.App, args []string) error { return a.Restore(strings.Join(args, " ")) }),
		b.command("check", "Score how well the model learns, on sample turns", "", cobra.NoArgs,
			func(ctx context.Context, a *app.App, _ []string) error { return a.CheckMemory(ctx) }))
	return c
}
