package wire

import (
	"bytes"
	"math"
	"testing"

	"github.com/flynn/noise"
	"google.golang.org/protobuf/encoding/protowire"
)

func cipher() *noise.CipherState {
	return noise.UnsafeNewCipherState(noise.NewCipherSuite(noise.DH25519, noise.CipherChaChaPoly, noise.HashSHA256), [32]byte{1}, 0)
}

func FuzzConn(f *testing.F) {
	f.Add([]byte("\x00\x05\x5a\x08\x01\x2a\x01x"), uint16(90))
	f.Add(append(Frame([]byte("\x01name\x00")), Frame(make([]byte, 49))...), uint16(106))
	f.Fuzz(func(t *testing.T, data []byte, kind uint16) {
		if New(bytes.NewBuffer(bytes.Clone(data))).Encrypt(make([]byte, 32)) == nil {
			t.Fatal("a handshake needed no key")
		}
		for _, sealed := range []bool{false, true} {
			var pipe bytes.Buffer
			sound, noisy := New(&pipe), New(bytes.NewBuffer(data))
			if sealed {
				sound.Use(cipher(), cipher())
				noisy.Use(cipher(), cipher())
			}
			for m, err := noisy.Read(); err == nil; m, err = noisy.Read() {
				for field := range protowire.Number(10) {
					if m.Number(field); len(m.Text(field)) > len(data) {
						t.Fatal("it read more than there was")
					}
				}
			}
			text := string(data[:min(len(data), math.MaxUint16-100)])
			err := sound.Write(Message{Type(kind), append(Body{}.AddFixed(1, 9).Add(2, text).AddNumber(300, uint64(kind)), 0xff)})
			if m, readErr := sound.Read(); err != nil || readErr != nil || m.Type != Type(kind) || m.Number(1) != 9 || m.Text(2) != text || m.Number(300) != uint64(kind) {
				t.Fatalf("it came back as %v: %v, %v", m, err, readErr)
			}
		}
	})
}
