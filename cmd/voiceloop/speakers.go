package main

import (
	"context"

	"github.com/spf13/cobra"

	"voiceloop/internal/app"
	"voiceloop/internal/chat"
)

func (b *builder) speakers() *cobra.Command {
	list := func(_ context.Context, a *app.App, _ []string) error { return a.ShowSpeakers() }
	c := b.command("speakers", "List the people whose voices it knows", `  voiceloop speakers enroll Ana             from the microphone
  voiceloop speakers enroll Ben ben*.wav    from recordings
  voiceloop speakers cap Ana owner          which turns levels on`, cobra.NoArgs, list)
	limit := chat.Family
	var enroll *cobra.Command
	enroll = b.command("enroll NAME [FILE...]", "Make or replace a voiceprint", "", cobra.MinimumNArgs(1), func(ctx context.Context, a *app.App, args []string) error {
		if enroll.Flags().Changed("cap") {
			return a.Enrol(ctx, args[0], args[1:], &limit)
		}
		return a.Enrol(ctx, args[0], args[1:], nil)
	})
	enroll.Aliases = []string{"enrol"}
	enroll.Flags().Var(&limit, "cap", "the highest level that they can reach")
	c.AddCommand(enroll, b.command("list", "List the people and their caps", "", cobra.NoArgs, list),
		b.command("identify FILE", "Say who is speaking in a WAV file", "", cobra.ExactArgs(1),
			func(ctx context.Context, a *app.App, args []string) error { return a.Identify(ctx, args[0]) }),
		b.command("cap NAME guest|family|trusted|owner", "Set the highest level that a person can reach", "", cobra.ExactArgs(2),
			func(_ context.Context, a *app.App, args []string) error { return a.Cap(args[0], args[1]) }),
		b.command("remove NAME", "Delete a voiceprint", "", cobra.ExactArgs(1),
			func(_ context.Context, a *app.App, args []string) error { return a.RemoveSpeaker(args[0]) }))
	return c
}
