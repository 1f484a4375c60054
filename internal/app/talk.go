package app

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"voiceloop/audio"
	"voiceloop/audio/device"
	"voiceloop/internal/chat"
	"voiceloop/internal/term"
	"voiceloop/internal/textfile"
)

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
		claim, err := a.claimMic()
		if err != nil {
			return err
		}
		defer claim.Close()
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
	unread := make(chan error, 1)
	if a.Text {
		s.Lines = lines(ctx, unread)
	} else {
		keys, restore, err := term.Keys()
		if err != nil {
			return err
		}
		defer restore()
		s.Keys = keys
	}
	if err = a.converse(ctx, s); err == nil && len(unread) > 0 {
		return <-unread
	}
	return err
}

// claimMic keeps a second copy off the microphone, where the two would answer each other and do everything twice.
func (a *App) claimMic() (io.Closer, error) {
	which := crc32.ChecksumIEEE(fmt.Append(nil, strings.ToLower(a.Mic), os.Getenv("PULSE_SERVER"), os.Getenv("PULSE_SOURCE")))
	lock := flock.New(filepath.Join(a.Home, fmt.Sprintf(".mic-%08x.lock", which)))
	_ = os.MkdirAll(a.Home, 0o700) // where no lock can be made, it does without
	if held, err := lock.TryLock(); err == nil && !held {
		return nil, errors.New("another voiceloop is listening to this microphone; stop it or its service, or choose another with --mic")
	}
	return lock, nil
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
func lines(ctx context.Context, failure chan<- error) <-chan string {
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
			failure <- fmt.Errorf("stopped reading, since a line may have at most 64 KiB: %w", err)
		}
	}()
	return lines
}
