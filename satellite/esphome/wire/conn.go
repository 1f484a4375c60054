package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/flynn/noise"
)

// The first byte of a frame.
const plain, encrypted = 0, 1

// What a device says of the key.
var (
	ErrNeedsKey = errors.New("the device needs its encryption key")
	ErrWrongKey = errors.New("the device refused the encryption key")
	ErrKeyless  = errors.New("the device has no encryption key")
)

// Conn carries messages. One goroutine may read while any number write.
type Conn struct {
	r       *bufio.Reader
	w       io.Writer
	writing sync.Mutex
	// These are nil until a handshake.
	in, out *noise.CipherState
}

// New returns a plain connection.
func New(stream io.ReadWriter) *Conn { return &Conn{r: bufio.NewReader(stream), w: stream} }

// Handshake returns the state of one side of a handshake with a 32-byte key.
func Handshake(key []byte, initiator bool) (*noise.HandshakeState, error) {
	return noise.NewHandshakeState(noise.Config{CipherSuite: noise.NewCipherSuite(noise.DH25519, noise.CipherChaChaPoly, noise.HashSHA256),
		Pattern: noise.HandshakeNN, Initiator: initiator, Prologue: []byte("NoiseAPIInit\x00\x00"), PresharedKey: key})
}

// Encrypt makes the client's side of the handshake.
func (c *Conn) Encrypt(key []byte) error {
	state, err := Handshake(key, true)
	if err != nil {
		return err
	}
	first, _, _, err := state.WriteMessage([]byte{0}, nil)
	if err != nil {
		return err
	}
	if _, err := c.w.Write(slices.Concat(Frame(nil), Frame(first))); err != nil {
		return err
	}
	if _, err := c.ReadFrame(); err != nil { // the device's name
		return err
	}
	answer, err := c.ReadFrame()
	if err != nil {
		return err
	}
	second, accepted := bytes.CutPrefix(answer, []byte{0})
	if !accepted {
		return ErrWrongKey
	}
	_, out, in, err := state.ReadMessage(nil, second)
	if err != nil {
		return ErrWrongKey
	}
	c.Use(in, out)
	return nil
}

// Use encrypts from now on.
func (c *Conn) Use(in, out *noise.CipherState) { c.in, c.out = in, out }

// Frame returns content as a Noise frame.
func Frame(content []byte) []byte {
	return append(binary.BigEndian.AppendUint16([]byte{encrypted}, uint16(len(content))), content...)
}

// ReadFrame returns the content of a Noise frame.
func (c *Conn) ReadFrame() ([]byte, error) {
	if err := c.expect(encrypted, ErrKeyless); err != nil {
		return nil, err
	}
	var size uint16
	if err := binary.Read(c.r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	return c.bytes(uint64(size))
}

// expect reads a frame's first byte, and returns other if it is that of the other framing.
func (c *Conn) expect(want byte, other error) error {
	switch first, err := c.r.ReadByte(); {
	case err != nil:
		return err
	case first > encrypted:
		return errors.New("it does not speak the ESPHome API")
	case first != want:
		return other
	}
	return nil
}

func (c *Conn) bytes(size uint64) ([]byte, error) {
	if size > math.MaxUint16 {
		return nil, fmt.Errorf("the device sent a message of %d bytes, and the limit is 64 KiB", size)
	}
	data := make([]byte, size)
	_, err := io.ReadFull(c.r, data)
	return data, err
}

// Read returns the next message.
func (c *Conn) Read() (Message, error) {
	if c.in != nil {
		data, err := c.ReadFrame()
		if err != nil {
			return Message{}, err
		}
		if data, err = c.in.Decrypt(nil, nil, data); err != nil || len(data) < 4 {
			return Message{}, errDamaged
		}
		return Message{Type(binary.BigEndian.Uint16(data)), data[4:]}, nil
	}
	if err := c.expect(plain, ErrNeedsKey); err != nil {
		return Message{}, err
	}
	size, err := binary.ReadUvarint(c.r)
	if err != nil {
		return Message{}, err
	}
	kind, err := binary.ReadUvarint(c.r)
	if err != nil {
		return Message{}, err
	}
	body, err := c.bytes(size)
	return Message{Type(min(kind, math.MaxUint16)), body}, err
}

// Write sends messages together.
func (c *Conn) Write(messages ...Message) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	var data []byte
	for _, m := range messages {
		if c.out == nil {
			data = append(binary.AppendUvarint(binary.AppendUvarint(append(data, plain), uint64(len(m.Body))), uint64(m.Type)), m.Body...)
			continue
		}
		head := binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(nil, uint16(m.Type)), uint16(len(m.Body)))
		sealed, err := c.out.Encrypt(nil, nil, append(head, m.Body...))
		if err != nil {
			return err
		}
		data = append(data, Frame(sealed)...)
	}
	_, err := c.w.Write(data)
	return err
}
