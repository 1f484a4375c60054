package wyoming

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"voiceloop/audio"
)

// The most that the parts of an event may have, in bytes.
const largestHeader, largestData, largestPayload = 64 << 10, 1 << 20, 4 << 20

// ErrProtocol marks what the other side should not have sent.
var ErrProtocol = errors.New("bad Wyoming event")

// Event is one message.
type Event struct {
	Type    string
	Data    Data
	Payload []byte
}

// Data has the fields of every event that is read.
type Data struct {
	Text     string
	Language string
	Voice    struct{ Name, Language string }
	Context  struct {
		Conversation string `json:"conversation_id"`
		Device       string `json:"device_id"`
	}
	Rate, Width, Channels int
}

type header struct {
	Type          string          `json:"type"`
	Data          json.RawMessage `json:"data,omitempty"`
	DataLength    int             `json:"data_length,omitempty"`
	PayloadLength int             `json:"payload_length,omitempty"`
}

// Reader reads events.
type Reader struct{ r *bufio.Reader }

// NewReader returns a reader of r.
func NewReader(r io.Reader) Reader { return Reader{bufio.NewReaderSize(r, largestHeader)} }

// Read returns the next event.
func (r Reader) Read() (e Event, err error) {
	line, err := r.r.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return e, fmt.Errorf("%w: its header is over 64 KiB", ErrProtocol)
	} else if err != nil {
		return e, err
	}
	var h header
	if json.Unmarshal(line, &h) != nil || h.Type == "" {
		return e, fmt.Errorf("%w: its header is not a line of JSON with a type", ErrProtocol)
	}
	if min(h.DataLength, h.PayloadLength) < 0 || h.DataLength > largestData || h.PayloadLength > largestPayload {
		return e, fmt.Errorf("%w: its data may have 1 MiB, and its payload 4 MiB", ErrProtocol)
	}
	var rest bytes.Buffer // which grows only with what really comes
	if _, err := io.CopyN(&rest, r.r, int64(h.DataLength+h.PayloadLength)); err != nil {
		return e, err
	}
	for _, data := range [][]byte{h.Data, rest.Next(h.DataLength)} {
		// An event that is not ours may use a field's name for another type.
		if _, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &e.Data)); broken && len(data) > 0 {
			return e, fmt.Errorf("%w: its data is not JSON", ErrProtocol)
		}
	}
	e.Type, e.Payload = h.Type, rest.Bytes()
	return e, nil
}

// Encode returns an event as it is sent. data may be nil.
func Encode(kind string, data map[string]any, payload []byte) []byte {
	var block []byte
	if data != nil {
		block, _ = json.Marshal(data) // plain data
	}
	line, _ := json.Marshal(header{Type: kind, DataLength: len(block), PayloadLength: len(payload)})
	return bytes.Join([][]byte{line, {'\n'}, block, payload}, nil)
}

// PCM returns the data of an event about mono 16-bit sound.
func PCM(rate int) map[string]any { return map[string]any{"rate": rate, "width": 2, "channels": 1} }

// Samples returns the sound in an audio-chunk.
func (e Event) Samples() ([]float32, error) {
	d := e.Data
	if d.Rate < 8000 || d.Rate > 192000 || d.Width < 2 || d.Width > 4 || d.Channels < 1 || d.Channels > 8 {
		return nil, fmt.Errorf("%w: a chunk has rate %d, width %d and %d channels; it needs 8000 to 192000, 2 to 4, and 1 to 8",
			ErrProtocol, d.Rate, d.Width, d.Channels)
	}
	return audio.FromPCM(e.Payload, d.Width, d.Channels), nil
}
