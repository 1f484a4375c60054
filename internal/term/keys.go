package term

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"voiceloop/internal/janitor"
	"voiceloop/internal/wait"
)

// foreground says whether standard input is a terminal that this process may read.
func foreground() bool {
	group, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}

func stty(args ...string) (string, error) {
	command := exec.Command("stty", args...)
	command.Stdin = os.Stdin
	out, err := command.Output()
	return strings.TrimSpace(string(out)), err
}

// Keys signals each key press, if standard input is a terminal. That is restored by stop, or by
// this process ending in any way.
func Keys() (keys <-chan struct{}, stop func(), err error) {
	if !foreground() {
		return nil, func() {}, nil
	}
	saved, err := stty("-g")
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the terminal's settings: %w", err)
	}
	restorer, err := janitor.Start(`trap '' TTOU HUP`, `stty "$1" <&3`, func(shell *exec.Cmd) { shell.ExtraFiles = []*os.File{os.Stdin} }, saved)
	if err != nil {
		return nil, nil, err
	}
	// The shell resets the terminal when it suspends a program, so this is done again on the way back.
	unbuffer := func() { _, _ = stty("-icanon", "-echo", "min", "1") } // without it a key still works, after Enter
	unbuffer()
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, syscall.SIGCONT)
	go func() {
		for range resumed {
			if foreground() {
				unbuffer()
			}
		}
	}()
	pressed := make(chan struct{}, 1)
	go func() { // a read of the terminal cannot be interrupted, so this ends with the process
		for buffer := make([]byte, 64); ; {
			if _, err := os.Stdin.Read(buffer); err != nil {
				return
			}
			wait.Poke(pressed)
		}
	}()
	return pressed, func() {
		signal.Stop(resumed)
		close(resumed)
		restorer.Close()
	}, nil
}

// Agree asks a question whose answer is yes by default. With no terminal to ask at, that is the answer.
func Agree(ctx context.Context, question string) bool {
	if !foreground() {
		return true
	}
	fmt.Fprint(os.Stderr, question, " [Y/n] ")
	answer := make(chan bool, 1)
	go func() {
		line, err := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- err == nil && strings.HasPrefix("yes", strings.ToLower(strings.TrimSpace(line)))
	}()
	select {
	case agreed := <-answer:
		return agreed
	case <-ctx.Done():
		return false
	}
}
