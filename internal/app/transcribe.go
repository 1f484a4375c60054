package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"voiceloop/audio"
	"voiceloop/internal/term"
	"voiceloop/stt"
	"voiceloop/turn"
	"voiceloop/vad"
)

// Transcribe prints a line for each file. That of a file that cannot be read is empty, and the others go on.
func (a *App) Transcribe(ctx context.Context, paths []string, fullWindow bool) error {
	if err := a.loadWhisper(ctx); err != nil {
		return err
	}
	a.whisper.Full = a.whisper.Full || fullWindow
	var problems []error
	for _, path := range paths {
		text, err := a.transcribeFile(ctx, path)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if problems = append(problems, err); a.JSON {
			problems = append(problems, json.NewEncoder(a.out).Encode(map[string]string{"event": "transcript", "file": path, "text": text}))
		} else {
			fmt.Fprintln(a.out, term.Plain(text))
		}
	}
	return errors.Join(problems...)
}

func (a *App) transcribeFile(ctx context.Context, path string) (string, error) {
	// A long file is cut where it is quietest, near the end of each stretch.
	const stretch, choice = stt.MaxSamples * 2 / 3, stt.MaxSamples / 5
	reader, file, err := audio.OpenWAV(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	progress := a.progress("Transcribing")
	defer progress.clear()
	var parts []string
	buffer := make([]float32, stretch)
	for kept, more := 0, true; more; {
		n, err := reader.Read(buffer[kept:])
		if err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		cut := kept + n
		if more = cut == stretch; more {
			cut = stretch - choice + turn.Quietest(buffer[stretch-choice:])
		}
		text, err := a.transcribeSpeech(ctx, buffer[:cut])
		if err != nil {
			return "", err
		}
		parts, kept = append(parts, text), copy(buffer, buffer[cut:])
		read, _ := file.Seek(0, io.SeekCurrent) // a pipe has no place, and no progress
		progress.show(read, info.Size())
	}
	return turn.Join(parts...), nil
}

// transcribeSpeech gives Whisper only a clip with speech in it, since it finds words in any noise.
func (a *App) transcribeSpeech(ctx context.Context, clip []float32) (string, error) {
	if speaks, err := a.hasSpeech(ctx, clip); !speaks {
		return "", err
	}
	return a.whisper.Transcribe(ctx, clip)
}

func (a *App) hasSpeech(ctx context.Context, clip []float32) (bool, error) {
	stream, tracker := a.vad.Stream(), turn.Tracker{}
	for frame := range slices.Chunk(clip, vad.FrameSamples) {
		if speech, err := stream.Speech(ctx, frame); err != nil || tracker.Voiced(frame, speech) {
			return err == nil, err
		}
	}
	return false, nil
}
