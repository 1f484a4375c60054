// Package voicepe has stand-ins for a Voice PE with stock firmware, and with esphome-wyoming-client.
package voicepe

import (
	"bufio"
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/wait"
	"voiceloop/satellite/esphome/wire"
	"voiceloop/satellite/mimic"
)

// Stock is a device with stock firmware, listening on loopback.
type Stock struct {
	mimic.Unit
	// Address is its HOST:PORT.
	Address string
	name    string
	key     []byte
	ctx     context.Context
	tasks   sync.WaitGroup

	mu         wait.Mutex
	clients    map[net.Conn]bool
	subscriber *wire.Conn
	// starting says that it has asked for a run, running that it has one, and streaming that its microphone is on.
	starting, running, streaming, continues bool
	url                                     string             // of the last reply
	silence                                 context.CancelFunc // set while it plays one
	late                                    time.Duration
	lights                                  []uint64
}

// NewStock starts a device. key is nil or 32 bytes.
func NewStock(t testing.TB, name string, key []byte) *Stock {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	d := &Stock{Address: listener.Addr().String(), name: name, key: key, ctx: t.Context(), clients: map[net.Conn]bool{}}
	t.Cleanup(func() {
		listener.Close()
		d.Reboot()
		d.tasks.Wait()
	})
	d.tasks.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			d.mu.Do(func() { d.clients[conn] = true })
			d.tasks.Go(func() { d.serve(conn) })
		}
	})
	d.tasks.Go(func() {
		_ = d.Capture(d.ctx, audio.MicRate, 32*time.Millisecond, func(samples []float32) error { // which never fails
			d.mu.Do(func() {
				if d.streaming {
					d.send(wire.Audio, wire.Body{}.Add(1, string(audio.PCM(samples))))
				}
			})
			return nil
		})
	})
	return d
}

func (d *Stock) send(kind wire.Type, body wire.Body) {
	if d.subscriber != nil {
		_ = d.subscriber.Write(wire.Message{Type: kind, Body: body}) // its reader finds out
	}
}

// Reboot drops every connection without a word.
func (d *Stock) Reboot() {
	d.mu.Do(func() {
		for conn := range d.clients {
			conn.Close()
		}
		d.reset()
	})
}

func (d *Stock) reset() {
	if d.subscriber, d.starting, d.running, d.streaming, d.continues = nil, false, false, false, false; d.silence != nil {
		d.silence()
	}
}

// State returns "offline", "idle", "listening", "thinking" or "replying".
func (d *Stock) State() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.subscriber == nil:
		return "offline"
	case d.streaming:
		return "listening"
	case d.silence != nil:
		return "replying"
	case d.running || d.starting:
		return "thinking"
	}
	return "idle"
}

// Seen returns the kinds of event that it has been sent, and the URL of the last reply.
func (d *Stock) Seen() (lights []uint64, url string) {
	d.mu.Do(func() { lights, url = slices.Clone(d.lights), d.url })
	return lights, url
}

// PlayLate makes replies start so long after they are fetched, and reach its own microphone.
func (d *Stock) PlayLate(by time.Duration) { d.mu.Do(func() { d.late = by }) }

// Wake is a wake word, or "stop". It starts a run only if the device is idle, and otherwise stops it.
func (d *Stock) Wake() {
	d.mu.Do(func() {
		switch d.continues = false; {
		case d.silence != nil:
			d.silence()
		case d.running || d.starting:
			d.starting, d.streaming = false, false
			d.send(wire.Run, nil)
		default:
			d.start("Okay Nabu")
		}
	})
}

func (d *Stock) start(phrase string) {
	d.starting = d.subscriber != nil
	d.send(wire.Run, wire.Body{}.AddNumber(1, 1).AddNumber(3, 1).Add(5, phrase))
}

// buffered lets the first byte be looked at.
type buffered struct {
	*bufio.Reader
	socket net.Conn
}

func (b buffered) Write(data []byte) (int, error) { return b.socket.Write(data) }

func (d *Stock) handshake(stream buffered, conn *wire.Conn) error {
	first, err := stream.Peek(1)
	refuse := func(frame []byte) error {
		_, err := stream.Write(frame)
		return errors.Join(err, errors.New("refused"))
	}
	switch {
	case err != nil || d.key == nil && first[0] == 0:
		return err
	case d.key == nil:
		return refuse([]byte("\x00Bad indicator byte"))
	case first[0] == 0:
		return refuse(wire.Frame([]byte("\x01Bad indicator byte")))
	}
	_, helloErr := conn.ReadFrame()
	opening, openingErr := conn.ReadFrame()
	_, nameErr := stream.Write(wire.Frame([]byte("\x01" + d.name + "\x00")))
	state, err := wire.Handshake(d.key, false)
	if err := errors.Join(helloErr, openingErr, nameErr, err); err != nil {
		return err
	}
	if _, _, _, err := state.ReadMessage(nil, opening[1:]); err != nil {
		return refuse(wire.Frame([]byte("\x01Handshake MAC failure")))
	}
	answer, in, out, err := state.WriteMessage([]byte{0}, nil)
	if conn.Use(in, out); err == nil {
		_, err = stream.Write(wire.Frame(answer))
	}
	return err
}

func (d *Stock) serve(socket net.Conn) {
	stream := buffered{bufio.NewReader(socket), socket}
	conn := wire.New(stream)
	defer d.mu.Do(func() {
		if delete(d.clients, socket); d.subscriber == conn {
			d.reset()
		}
		socket.Close()
	})
	for err := d.handshake(stream, conn); err == nil; {
		var m wire.Message
		if m, err = conn.Read(); err == nil {
			d.mu.Do(func() { err = conn.Write(d.answer(conn, m)...) })
		}
	}
}

func (d *Stock) answer(conn *wire.Conn, m wire.Message) []wire.Message {
	one := func(kind wire.Type, body wire.Body) []wire.Message { return []wire.Message{{Type: kind, Body: body}} }
	switch m.Type {
	case wire.Hello:
		return one(wire.HelloReply, wire.Body{}.AddNumber(1, 1).AddNumber(2, 14).Add(3, "stand-in").Add(4, d.name))
	case wire.Ping:
		return one(wire.Pong, nil)
	case wire.Disconnect:
		return one(wire.DisconnectReply, nil)
	case wire.DeviceInfo:
		return one(wire.DeviceInfoReply, wire.Body{}.Add(2, d.name).Add(3, "06:00:00:00:00:01").Add(4, "2026.10.0").AddNumber(17, 61))
	case wire.ListEntities:
		format := wire.Body{}.Add(1, "flac").AddNumber(2, 48000).AddNumber(3, 1).AddNumber(4, 1).AddNumber(5, 2)
		return append(one(wire.MediaPlayer, wire.Body{}.Add(1, "player").AddFixed(2, 7).Add(3, "Player").Add(9, string(format))), wire.Message{Type: wire.ListDone})
	case wire.Subscribe:
		if d.subscriber == nil && m.Number(1) == 1 {
			d.subscriber = conn
		}
	case wire.Config:
		if d.subscriber != conn {
			return one(wire.ConfigReply, nil)
		}
		return one(wire.ConfigReply, wire.Body{}.Add(1, string(wire.Body{}.Add(1, "okay_nabu").Add(2, "Okay Nabu"))).Add(2, "okay_nabu").AddNumber(3, 1))
	case wire.RunReply:
		d.starting, d.running, d.streaming = false, d.starting, d.starting
	case wire.Event:
		d.event(m)
	case wire.Announce:
		d.continues = m.Number(4) == 1
		d.play(m.Text(1))
	case wire.MediaCommand:
		if m.Number(1) == 7 && m.Number(3) == 2 && d.silence != nil {
			d.silence()
		}
	}
	return nil
}

func (d *Stock) event(m wire.Message) {
	data := map[string]string{}
	for _, pair := range m.All(2) {
		data[pair.Text(1)] = pair.Text(2)
	}
	switch d.lights = append(d.lights, m.Number(1)); m.Number(1) {
	case wire.VADEnd:
		d.streaming = false
	case wire.IntentEnd:
		d.continues = data["continue_conversation"] == "1"
	case wire.TTSEnd:
		d.play(data["url"])
	case wire.RunEnd:
		d.starting, d.running, d.streaming = false, false, false
	}
}
