// Package websocket serves a Voice PE that runs the voice-pe-realtime firmware: one socket for each
// wake, with 24 kHz PCM both ways.
package websocket

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"voiceloop/audio"
	"voiceloop/internal/settings"
	"voiceloop/internal/wait"
	"voiceloop/loop"
	"voiceloop/satellite"
)

const (
	// Rate is the protocol's, in Hz.
	Rate = 24000
	// largestMessage, 256 KiB, is over 5 s of sound.
	largestMessage = 256 << 10
	// The firmware throws away the sound that comes this soon after an interrupt. The rest is for the network.
	discards = 550 * time.Millisecond
	// It hangs up 10 s after the last sound that it was sent, even while its owner is talking. A frame
	// of silence prevents that, at the price of half a second of the microphone, so it waits for a lull if it can.
	keepAliveFrom, keepAliveBy = 7500 * time.Millisecond, 9400 * time.Millisecond
	// A disconnect cuts off what is in its speaker's buffers.
	buffered = 700 * time.Millisecond
	// gain undoes the firmware's, which would clip.
	gain = 0.5
)

// The firmware's queue holds ten messages, and drops any more.
var format = satellite.Format{Rate: Rate, Frame: Rate / 25, Lead: 260 * time.Millisecond}

var deviceName = regexp.MustCompile(`^[\pL\pN _.-]{0,64}$`)

// Handler serves ws://HOST/SECRET and ws://HOST/SECRET/NAME.
type Handler struct {
	Hub    *satellite.Hub
	Secret satellite.Secret
}

// identify returns the name in a request, and whether it has the secret.
func (h Handler) identify(r *http.Request) (name string, known bool) {
	path := strings.Trim(r.URL.Path, "/")
	if secret, name, _ := strings.Cut(path, "/"); h.Secret.Is(secret) {
		return name, true
	}
	_, password, _ := r.BasicAuth()
	return path, h.Secret.Is(cmp.Or(r.URL.Query().Get("token"), password))
}

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	caller := satellite.Caller{Protocol: "websocket", Device: settings.Device{Address: satellite.Address(r.RemoteAddr).String()}}
	refuse := func(status int, reason, advice string) {
		h.Hub.Refuse(reason, caller.Address, advice)
		http.Error(w, advice, status)
	}
	name, known := h.identify(r)
	switch {
	case r.Header.Get("Origin") != "":
		refuse(http.StatusForbidden, "origin", "web pages may not connect")
		return
	case !known:
		refuse(http.StatusUnauthorized, "secret", "the URL needs the secret; voiceloop serve --show-url prints it")
		return
	case !deviceName.MatchString(name):
		refuse(http.StatusBadRequest, "name", "a device's name is up to 64 letters, digits, spaces, dots and dashes")
		return
	case r.Header.Get("Upgrade") == "": // before it takes a device's seat
		http.Error(w, "this address is for a WebSocket", http.StatusUpgradeRequired)
		return
	}
	if caller.Name = name; r.URL.Query().Has("check") {
		caller.Use = satellite.Trial
	}
	seat, err := h.Hub.Admit(r.Context(), caller)
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	defer seat.Leave()
	if conn, err := websocket.Accept(w, r, nil); err == nil { // or else it has answered
		conn.SetReadLimit(largestMessage)
		(&link{conn: conn, seat: seat}).run()
	}
}

// link is one socket.
type link struct {
	conn *websocket.Conn
	seat *satellite.Seat

	mu                sync.Mutex
	sounded, deafened time.Time // when it was last sent sound, and last interrupted
}

func (l *link) run() {
	l.seat.Log.Info("connected")
	var hearing atomic.Bool
	visit := l.seat.Visit(satellite.Call{Format: format, Play: l.play, Watch: func(e loop.Event) {
		if e == loop.Hearing || e == loop.Heard {
			hearing.Store(e == loop.Hearing)
		}
	}})
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		l.seat.Log.Debug("closed", "reason", l.listen(visit))
		l.seat.Vanish()
	}()
	for over := false; !over; {
		select {
		case <-visit.Done():
			over = true
		case <-time.After(100 * time.Millisecond):
			quiet, sounded := l.since(&l.sounded)
			if sounded && (quiet > keepAliveBy || quiet > keepAliveFrom && !hearing.Load()) && l.sound(make([]float32, format.Frame)) != nil {
				l.seat.Vanish()
			}
		}
	}
	if err := visit.Close(); err != nil {
		l.seat.Log.Warn("dropped", "message", err.Error())
	} else if quiet, _ := l.since(&l.sounded); l.seat.Context().Err() == nil {
		wait.Sleep(l.seat.Context(), format.Lead+buffered-quiet)
		// The firmware does not notice a clean close, so it is asked to make one.
		if l.control("disconnect") == nil {
			wait.Sleep(l.seat.Context(), time.Second)
		}
	}
	_ = l.conn.CloseNow() // it may be closed already
	<-closed
	l.seat.Log.Info("disconnected")
}

func (l *link) listen(visit *satellite.Visit) error {
	for {
		kind, data, err := l.conn.Read(l.seat.Context())
		var message struct{ Type string }
		switch {
		case err != nil:
			return err
		case kind == websocket.MessageBinary:
			visit.Hear(audio.FromPCM(data, 2, 1), Rate)
		case json.Unmarshal(data, &message) == nil && message.Type == "interrupt":
			l.seat.Log.Debug("received", "type", message.Type)
			l.mark(&l.deafened)
			visit.Interrupt()
		}
	}
}

func (l *link) play(sound *satellite.Sound) error {
	since, _ := l.since(&l.deafened)
	wait.Sleep(sound.Context, discards-since)
	for frame := range sound.Frames() {
		audio.Ramp(frame, gain, gain)
		if err := l.sound(frame); err != nil {
			return err
		}
	}
	wait.Sleep(sound.Context, sound.Left())
	if since, _ := l.since(&l.deafened); sound.Left() > 0 && since > discards {
		l.mark(&l.deafened)
		return l.control("interrupt")
	}
	return nil
}

func (l *link) sound(frame []float32) error {
	l.mark(&l.sounded)
	for i, sample := range frame {
		frame[i] = min(gain, max(-gain, sample))
	}
	return l.write(websocket.MessageBinary, audio.PCM(frame))
}

func (l *link) control(kind string) error {
	l.seat.Log.Debug("sent", "type", kind)
	return l.write(websocket.MessageText, []byte(`{"type":"`+kind+`"}`))
}

func (l *link) write(kind websocket.MessageType, data []byte) error {
	ctx, cancel := context.WithTimeout(l.seat.Context(), satellite.WriteLimit)
	defer cancel()
	return l.conn.Write(ctx, kind, data)
}

func (l *link) mark(moment *time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	*moment = time.Now()
}

func (l *link) since(moment *time.Time) (_ time.Duration, happened bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Since(*moment), !moment.IsZero()
}
