package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"voiceloop/internal/app"
)

func (b *builder) serve() *cobra.Command {
	var showURL bool
	c := b.command("serve", "Let Voice PE devices and Home Assistant stand in for the microphone and speaker", `  voiceloop serve --voice-pe 192.168.1.50       take over a stock Voice PE
  voiceloop serve --wyoming-allow 192.168.1.20  let Home Assistant use it
  voiceloop serve --show-url                    print the URL for the WebSocket firmware`, cobra.NoArgs,
		func(ctx context.Context, a *app.App, _ []string) error {
			if showURL {
				return a.ShowURL()
			}
			return a.Serve(ctx)
		})
	c.Flags().AddFlagSet(b.settings.NetworkFlags)
	c.Flags().BoolVar(&showURL, "show-url", false, "print the WebSocket's URL, secret included, and exit")
	return c
}

func (b *builder) check() *cobra.Command {
	var only []string
	var repeat int
	c := b.command("check [URL]", "Put a running server through spoken scenarios", "  voiceloop check --only capital_qa --repeat 20", cobra.MaximumNArgs(1),
		func(ctx context.Context, a *app.App, args []string) error {
			return a.Check(ctx, strings.TrimRight(strings.Join(args, ""), "/"), only, repeat)
		})
	c.Flags().AddFlag(b.settings.NetworkFlags.Lookup("ws"))
	c.Flags().StringSliceVar(&only, "only", nil, "run only the scenario with this `name`; may be repeated")
	c.Flags().IntVar(&repeat, "repeat", 1, "how many times to run each")
	return c
}
