// Package wyoming serves the Wyoming protocol: to Home Assistant as speech-to-text, conversation agent and
// text-to-speech, and to a Voice PE that runs esphome-wyoming-client as a whole assistant.
package wyoming

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"voiceloop"
	"voiceloop/internal/settings"
	"voiceloop/internal/wait"
	"voiceloop/satellite"
)

// idleLimit is how long a connection may stay open between requests.
const idleLimit = time.Minute

// Server answers Wyoming.
type Server struct {
	Hub *satellite.Hub
	// Language is the one that it hears.
	Language string
	// Voices are those that it speaks in, the usual one first.
	Voices []Voice
}

// Voice is a name and a language's code.
type Voice struct{ Name, Language string }

// Admits returns the check of a caller's address: the protocol has no other.
func Admits(allowed []netip.Prefix) func(netip.Addr) error {
	return func(address netip.Addr) error {
		if address.IsLoopback() || slices.ContainsFunc(allowed, func(p netip.Prefix) bool { return p.Contains(address) }) {
			return nil
		}
		return fmt.Errorf("this address may not use Wyoming; if it is yours, add --wyoming-allow %s", address)
	}
}

// Serve answers on listener until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	var sessions sync.WaitGroup
	defer sessions.Wait()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for ctx.Err() == nil {
		conn, err := listener.Accept()
		if err != nil { // such as too many open files, which passes
			wait.Sleep(ctx, 100*time.Millisecond)
			continue
		}
		sessions.Go(func() { s.serve(ctx, conn) })
	}
	return nil
}

// session is one connection.
type session struct {
	*Server
	ctx     context.Context // ends when the other side hangs up
	conn    net.Conn
	address string
	events  chan Event
}

func (s *Server) serve(ctx context.Context, conn net.Conn) {
	ctx, cancel := context.WithCancelCause(ctx)
	c := &session{s, ctx, conn, satellite.Address(conn.RemoteAddr().String()).String(), make(chan Event)}
	var reader sync.WaitGroup
	reader.Go(func() { cancel(c.read()) })
	err := c.answer()
	if cause := context.Cause(ctx); errors.Is(cause, ErrProtocol) {
		err = cause
	} else if cause != nil {
		err = nil
	}
	if err != nil {
		if !errors.Is(err, satellite.ErrFull) { // which the hub has logged
			s.Hub.Log.Warn("dropped", "protocol", "wyoming", "address", c.address, "message", err.Error())
		}
		_ = c.send("error", map[string]any{"text": err.Error()}, nil) // it may have gone
	}
	cancel(nil)
	conn.Close()
	reader.Wait()
}

func (c *session) read() error {
	for reader := NewReader(c.conn); ; {
		e, err := reader.Read()
		if err != nil {
			return err
		}
		c.trace("received", e.Type)
		switch e.Type {
		case "ping":
			err = c.send("pong", map[string]any{"text": e.Data.Text}, nil)
		default:
			select {
			case c.events <- e:
			case <-c.ctx.Done():
				err = c.ctx.Err()
			}
		}
		if err != nil {
			return err
		}
	}
}

func (c *session) trace(what, kind string) {
	if kind != "audio-chunk" {
		c.Hub.Log.Debug(what, "protocol", "wyoming", "address", c.address, "type", kind)
	}
}

// send may be called concurrently.
func (c *session) send(kind string, data map[string]any, payload []byte) error {
	c.trace("sent", kind)
	if err := c.conn.SetWriteDeadline(time.Now().Add(satellite.WriteLimit)); err != nil {
		return err
	}
	_, err := c.conn.Write(Encode(kind, data, payload))
	return err
}

// answer takes requests, one after another.
func (c *session) answer() (err error) {
	for first := true; err == nil; first = false {
		select {
		case e := <-c.events:
			switch e.Type {
			case "describe":
				err = c.send("info", c.info(), nil)
			case "audio-start":
				if first { // Home Assistant would have said what it wants
					return c.seated(satellite.Talk, Data{}, c.converse)
				}
				err = c.seated(satellite.Request, Data{}, c.transcribe)
			case "transcribe":
				err = c.checkLanguage(e.Data.Language)
			case "transcript":
				err = c.seated(satellite.Typing, e.Data, func(seat *satellite.Seat) error { return c.handle(seat, e) })
			case "synthesize", "synthesize-start":
				err = c.seated(satellite.Request, Data{}, func(seat *satellite.Seat) error { return c.synthesize(seat, e) })
			}
		case <-time.After(idleLimit):
			return nil
		case <-c.ctx.Done():
			return nil
		}
	}
	return err
}

func (c *session) seated(use satellite.Use, request Data, work func(*satellite.Seat) error) error {
	seat, err := c.Hub.Admit(c.ctx, satellite.Caller{Protocol: "wyoming", Use: use, HomeDevice: fmt.Sprintf("%.64s", request.Context.Device),
		Device: settings.Device{Name: fmt.Sprintf("%.64s", request.Context.Conversation), Address: c.address}})
	if err != nil {
		return err
	}
	defer seat.Leave()
	return work(seat)
}

func (s *Server) info() map[string]any {
	entry := func(name string, more map[string]any) map[string]any {
		all := map[string]any{"name": name, "description": name, "version": voiceloop.Version, "installed": true,
			"attribution": map[string]string{"name": "voiceloop", "url": ""}}
		maps.Copy(all, more)
		return all
	}
	models := []any{entry("voiceloop", map[string]any{"languages": []string{s.Language}})}
	voices := []any{}
	for _, voice := range s.Voices {
		voices = append(voices, entry(voice.Name, map[string]any{"languages": []string{voice.Language}}))
	}
	return map[string]any{
		// It finds the end of a turn sooner than Home Assistant does.
		"asr":    []any{entry("voiceloop", map[string]any{"models": models, "requires_external_vad": false})},
		"handle": []any{entry("voiceloop", map[string]any{"models": models})},
		"tts":    []any{entry("voiceloop", map[string]any{"voices": voices, "supports_synthesize_streaming": true})},
	}
}

func (c *session) handle(seat *satellite.Seat, e Event) error {
	reply, asks, failed := seat.Type(strings.TrimSpace(e.Data.Text))
	if failed || reply == "" {
		return c.send("not-handled", map[string]any{"text": reply}, nil)
	}
	return c.send("handled", map[string]any{"text": reply, "continue_conversation": asks}, nil)
}

func languageOf(tag string) string {
	code, _, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(tag, "_", "-")), "-")
	return code
}
