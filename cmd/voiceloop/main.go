// Command voiceloop is a voice assistant that runs wholly on its owner's machine.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"voiceloop/internal/settings"
	"voiceloop/internal/term"
	"voiceloop/loop"
	"voiceloop/models"
)

// Exit statuses. scripts/models tries another source after downloadFailed.
const failed, downloadFailed, interrupted = 1, 3, 130

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends it at once
	root, s := commands()
	if err := root.ExecuteContext(ctx); err != nil {
		os.Exit(report(ctx, s, err))
	}
}

func report(ctx context.Context, s *settings.Settings, err error) int {
	if ctx.Err() != nil {
		return interrupted
	}
	if s.JSON {
		(&term.View{Out: os.Stdout, JSON: true}).Show(loop.Error{Message: err.Error()})
	}
	fmt.Fprintln(os.Stderr, "voiceloop:", term.Plain(err.Error()))
	if errors.Is(err, models.ErrDownload) {
		return downloadFailed
	}
	return failed
}
