// Package esphome takes Home Assistant's place for a Voice PE with stock firmware: it dials the device's
// native API, takes its voice subscription, and serves each reply as FLAC.
package esphome

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"

	"voiceloop/internal/settings"
	"voiceloop/internal/wait"
	"voiceloop/satellite"
	"voiceloop/satellite/esphome/wire"
)

const (
	dialLimit, longestBackoff = 5 * time.Second, 30 * time.Second
	// A device is pinged this often, and is dead when it has sent nothing for silentLimit.
	pingEvery, silentLimit = 10 * time.Second, 25 * time.Second

	whereKey = "Home Assistant keeps it in .storage/esphome.encryption_keys, under the device's MAC address; for firmware that you built, " +
		"it is in the YAML under api: encryption:. Give it as key in the device's table in the settings, or in VOICELOOP_VOICE_PE_KEY"
)

var errOwned = errors.New("another program, most likely Home Assistant, has the device's one voice slot. To free it, open the device under " +
	"Settings > Devices & services > ESPHome, and disable its Assist satellite entity, or else the whole entry")

// Client keeps one device connected.
type Client struct {
	Hub     *satellite.Hub
	Replies *Replies
	Device  settings.Device
}

// Key returns the bytes of a device's key, which may be empty.
func Key(device settings.Device) ([]byte, error) {
	key, err := base64.StdEncoding.DecodeString(device.Key)
	if err != nil || len(key) != 32 && device.Key != "" {
		return nil, fmt.Errorf("the key for %s is not 32 bytes in base64 (44 characters). %s", device.VoicePE, whereKey)
	}
	return key, nil
}

// Run connects, and connects again, until ctx ends or the hub drains. It calls tried after the first attempt.
func (c Client) Run(ctx context.Context, tried func()) {
	defer tried()
	log := c.Hub.Log.With("protocol", "esphome", "host", c.Device.VoicePE)
	retrying, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(c.Hub.Draining(), stop)()
	wait.Reconnect(retrying, longestBackoff, func(up func()) error {
		return c.connect(ctx, log, func() {
			up()
			tried()
		})
	}, func(err error) {
		log.Warn("unreachable", "message", explain(err))
		tried()
	})
}

// explain adds what to do.
func explain(err error) string {
	if errors.Is(err, wire.ErrNeedsKey) || errors.Is(err, wire.ErrWrongKey) {
		return err.Error() + ". " + whereKey
	}
	return err.Error() + "; trying again"
}

// timed is a connection whose reads and writes cannot hang.
type timed struct{ net.Conn }

func (t timed) Read(data []byte) (int, error) {
	_ = t.SetReadDeadline(time.Now().Add(silentLimit)) // on a closed connection, the read fails too
	return t.Conn.Read(data)
}

func (t timed) Write(data []byte) (int, error) {
	_ = t.SetWriteDeadline(time.Now().Add(satellite.WriteLimit))
	return t.Conn.Write(data)
}

// connect holds one connection. It returns nil only when the hub drains.
func (c Client) connect(ctx context.Context, log *slog.Logger, connected func()) error {
	key, err := Key(c.Device)
	if err != nil {
		return err
	}
	address := c.Device.VoicePE
	if _, _, err := net.SplitHostPort(address); err != nil {
		address = net.JoinHostPort(strings.Trim(address, "[]"), "6053")
	}
	socket, err := (&net.Dialer{Timeout: dialLimit}).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	l := &link{Client: c, log: log, socket: socket, conn: wire.New(timed{socket})}
	slow := time.AfterFunc(2*dialLimit, func() { socket.Close() })
	defer slow.Stop()
	if len(key) > 0 {
		// Going on without it would hand the conversation to whatever has taken the device's address.
		if err := l.conn.Encrypt(key); errors.Is(err, wire.ErrKeyless) {
			return fmt.Errorf(`%w, yet one was given; set key = "none" in its table, or unset VOICELOOP_VOICE_PE_KEY`, err)
		} else if err != nil {
			return err
		}
	}
	early, err := l.introduce()
	if slow.Stop(); err != nil {
		return err
	}
	l.Device.Address = satellite.Address(socket.RemoteAddr().String()).String()
	if l.seat, err = c.Hub.Admit(ctx, satellite.Caller{Protocol: "esphome", Device: l.Device}); err != nil {
		return err
	}
	defer l.seat.Leave()
	l.log = l.seat.Log
	l.log.Info("connected", "host", c.Device.VoicePE, "room", l.Device.Room, "encrypted", len(key) > 0)
	connected()
	return l.run(early)
}

// introduce learns what the device is, and subscribes to its voice. It returns any wake that came meanwhile.
func (l *link) introduce() (early []wire.Message, err error) {
	const apiAudio, voiceFeature, announcements = 4, 1, 1
	l.format = satellite.Format{Rate: 48000, Frame: 1024, Lead: lead, Fill: fill}
	l.channels = 1
	err = l.send(wire.Message{Type: wire.Hello, Body: wire.Body{}.Add(1, "voiceloop").AddNumber(2, 1).AddNumber(3, 10)},
		wire.Message{Type: wire.Authenticate}, wire.Message{Type: wire.DeviceInfo}, wire.Message{Type: wire.ListEntities})
	for err == nil {
		var m wire.Message
		if m, err = l.receive(); err != nil {
			break
		}
		switch m.Type {
		case wire.DeviceInfoReply:
			if m.Number(17)&voiceFeature == 0 {
				return nil, errors.New("this ESPHome device has no voice assistant")
			}
			l.Device.Name, l.Device.Room = cmp.Or(l.Device.Name, m.Text(2), l.Device.VoicePE), cmp.Or(l.Device.Room, m.Text(16))
		case wire.MediaPlayer:
			l.player = cmp.Or(l.player, uint32(m.Number(2)))
			for _, f := range m.All(9) {
				if rate := f.Number(2); f.Text(1) == "flac" && f.Number(4) == announcements && rate >= 8000 && rate <= 96000 {
					l.player, l.format.Rate, l.channels = uint32(m.Number(2)), int(rate), int(min(2, max(1, f.Number(3))))
				}
			}
		case wire.ListDone:
			err = l.send(wire.Message{Type: wire.Subscribe, Body: wire.Body{}.AddNumber(1, 1).AddNumber(2, apiAudio)}, wire.Message{Type: wire.Config})
		case wire.Run:
			early = []wire.Message{m}
		case wire.ConfigReply: // which is empty for anyone but the subscriber
			if m.Number(3) == 0 && len(m.All(1)) == 0 {
				return nil, errOwned
			}
			return early, nil
		}
	}
	return nil, err
}

// receive returns the next message, having answered those that any client must.
func (l *link) receive() (wire.Message, error) {
	m, err := l.conn.Read()
	if err != nil {
		return m, err
	}
	switch m.Type {
	case wire.Audio:
		return m, nil
	case wire.Ping:
		err = l.send(wire.Message{Type: wire.Pong})
	case wire.Time:
		err = l.send(wire.Message{Type: wire.TimeReply, Body: wire.Body{}.AddFixed(1, uint32(time.Now().Unix()))})
	case wire.Disconnect:
		err = cmp.Or(l.send(wire.Message{Type: wire.DisconnectReply}), errors.New("the device said goodbye, as it does to restart"))
	}
	l.log.Debug("received", "type", m.Type, "bytes", len(m.Body))
	return m, err
}

// send may be called concurrently. A failure closes the connection.
func (l *link) send(messages ...wire.Message) error {
	for _, m := range messages {
		if m.Type == wire.Event {
			l.log.Debug("sent", "type", m.Type, "kind", m.Number(1))
		} else {
			l.log.Debug("sent", "type", m.Type, "bytes", len(m.Body))
		}
	}
	err := l.conn.Write(messages...)
	if err != nil {
		l.socket.Close()
	}
	return err
}
