package mimic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"voiceloop/audio"
)

// The voice-pe-realtime firmware's limits.
const (
	socketBuffer = 740 * time.Millisecond
	// It withholds the microphone after sound comes, and throws sound away after an interrupt.
	withheld, discards = 500 * time.Millisecond, 500 * time.Millisecond
	// It hangs up when it has had no more sound for this long.
	socketIdle = 10 * time.Second
)

// ErrDismissed is how a wake ends when the server says disconnect.
var ErrDismissed = errors.New("the server said disconnect")

// Socket is one wake of a Voice PE with the voice-pe-realtime firmware.
type Socket struct {
	Unit
	// OpenMic keeps the microphone on during a reply, as some builds do.
	OpenMic atomic.Bool
	// Context ends with the wake, and its cause says why.
	Context context.Context

	conn              *websocket.Conn
	end               context.CancelCauseFunc
	tasks             sync.WaitGroup
	sounded, deafened atomic.Int64 // in Unix nanoseconds
}

func within(moment *atomic.Int64, d time.Duration) bool {
	return time.Since(time.Unix(0, moment.Load())) < d
}

// Dial wakes a device. Close the result.
func Dial(ctx context.Context, address string) (*Socket, error) {
	dialling, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	conn, response, err := websocket.Dial(dialling, address, &websocket.DialOptions{HTTPClient: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}})
	if err != nil && response != nil {
		reason, _ := io.ReadAll(response.Body) // what there is of it
		return nil, fmt.Errorf("the server refused with %d: %s", response.StatusCode, strings.TrimSpace(string(reason)))
	} else if inner, ok := errors.AsType[*url.Error](err); ok {
		return nil, inner.Err // without the URL, which holds the secret
	} else if err != nil {
		return nil, err
	}
	s := &Socket{conn: conn}
	s.Context, s.end = context.WithCancelCause(ctx)
	s.tasks.Go(func() {
		s.end(s.listen())
		s.Flush()
		_ = conn.CloseNow() // it may be closed already
	})
	s.tasks.Go(func() { s.end(s.Capture(s.Context, audio.SpeakerRate, 16*time.Millisecond, s.send)) })
	return s, nil
}

func (s *Socket) send(samples []float32) error {
	switch {
	case s.sounded.Load() != 0 && !within(&s.sounded, socketIdle):
		return errors.New("the device hung up, having had no sound for 10 s")
	case within(&s.sounded, withheld) && !s.OpenMic.Load():
		return nil
	}
	return s.conn.Write(s.Context, websocket.MessageBinary, audio.PCM(samples))
}

func (s *Socket) listen() error {
	for {
		switch kind, data, err := s.conn.Read(s.Context); {
		case err != nil:
			return err
		case kind == websocket.MessageText && strings.Contains(string(data), `"type":"disconnect"`):
			return ErrDismissed
		case kind == websocket.MessageText && strings.Contains(string(data), `"type":"interrupt"`):
			s.stop()
		case kind == websocket.MessageBinary && !within(&s.deafened, discards):
			samples := audio.FromPCM(data, 2, 1)
			audio.Ramp(samples, 2, 2)
			s.sounded.Store(time.Now().UnixNano())
			s.Play(samples, audio.SpeakerRate, socketBuffer)
		}
	}
}

func (s *Socket) stop() {
	s.deafened.Store(time.Now().UnixNano())
	s.Flush()
}

// Interrupt is the wake word, heard during the wake.
func (s *Socket) Interrupt() error {
	s.stop()
	return s.conn.Write(s.Context, websocket.MessageText, []byte(`{"type":"interrupt"}`))
}

// Close drops the connection without a word.
func (s *Socket) Close() {
	s.end(nil)
	s.tasks.Wait()
}
