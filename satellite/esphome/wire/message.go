// Package wire is the ESPHome native API's messages and their two framings, plain and Noise.
package wire

import (
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

// Type is a message's number in api.proto.
type Type uint16

// The messages that are used.
const (
	Hello, HelloReply           Type = 1, 2
	Authenticate                Type = 3
	Disconnect, DisconnectReply Type = 5, 6
	Ping, Pong                  Type = 7, 8
	DeviceInfo, DeviceInfoReply Type = 9, 10
	ListEntities, ListDone      Type = 11, 19
	Time, TimeReply             Type = 36, 37
	MediaPlayer, MediaCommand   Type = 63, 65
	Subscribe                   Type = 89
	Run, RunReply, Event        Type = 90, 91, 92
	Audio                       Type = 106
	Announce, Finished          Type = 119, 120
	Config, ConfigReply         Type = 121, 122
)

// The kinds of Event.
const (
	RunStart, RunEnd, STTStart, STTEnd       = 1, 2, 3, 4
	IntentStart, IntentEnd, TTSStart, TTSEnd = 5, 6, 7, 8
	VADStart, VADEnd                         = 11, 12
)

// Message is a type and a body.
type Message struct {
	Type Type
	Body
}

// Body is the fields of a protocol buffer. Its Add methods build one, and the others read it.
// A field that is missing, or follows a damaged one, has its zero value.
type Body []byte

var errDamaged = errors.New("the device sent a damaged message")

// AddNumber adds an integer, an enumeration or a flag.
func (b Body) AddNumber(field protowire.Number, value uint64) Body {
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), value)
}

// AddFixed adds a fixed32.
func (b Body) AddFixed(field protowire.Number, value uint32) Body {
	return protowire.AppendFixed32(protowire.AppendTag(b, field, protowire.Fixed32Type), value)
}

// Add adds a string, bytes or a message.
func (b Body) Add(field protowire.Number, value string) Body {
	return protowire.AppendString(protowire.AppendTag(b, field, protowire.BytesType), value)
}

// raw returns each value that a field has in that encoding.
func (b Body) raw(field protowire.Number, encoding protowire.Type) (values [][]byte) {
	for {
		number, kind, size := protowire.ConsumeField(b)
		if size < 0 {
			return values
		}
		if _, _, tag := protowire.ConsumeTag(b); number == field && kind == encoding {
			values = append(values, b[tag:size])
		}
		b = b[size:]
	}
}

// Number returns an integer, an enumeration, a flag or a fixed32.
func (b Body) Number(field protowire.Number) (number uint64) {
	for _, value := range b.raw(field, protowire.VarintType) {
		number, _ = protowire.ConsumeVarint(value)
	}
	for _, value := range b.raw(field, protowire.Fixed32Type) {
		fixed, _ := protowire.ConsumeFixed32(value)
		number = uint64(fixed)
	}
	return number
}

// All returns the values of a repeated string or message.
func (b Body) All(field protowire.Number) (all []Body) {
	for _, value := range b.raw(field, protowire.BytesType) {
		inner, _ := protowire.ConsumeBytes(value)
		all = append(all, inner)
	}
	return all
}

// Text returns a string, or bytes.
func (b Body) Text(field protowire.Number) (text string) {
	for _, value := range b.All(field) {
		text = string(value)
	}
	return text
}
