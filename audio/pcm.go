package audio

import (
	"encoding/binary"
	"math"
)

// Int16 returns a sample as a 16-bit integer.
func Int16(sample float32) int16 {
	return int16(math.Round(float64(min(1, max(-1, sample))) * math.MaxInt16))
}

// PCM returns samples as little-endian 16-bit integers.
func PCM(samples []float32) []byte {
	data := make([]byte, 0, 2*len(samples))
	for _, sample := range samples {
		data = binary.LittleEndian.AppendUint16(data, uint16(Int16(sample)))
	}
	return data
}

// FromPCM returns the whole frames in data, whose little-endian integers are width bytes each.
func FromPCM(data []byte, width, channels int) []float32 {
	return wavFormat{Encoding: wavIntegers, Channels: uint16(channels), BytesPerFrame: uint16(width * channels), Bits: uint16(8 * width)}.mono(data)
}

func (f wavFormat) mono(data []byte) []float32 {
	mono, width := make([]float32, len(data)/int(f.BytesPerFrame)), int(f.Bits/8)
	for i := range len(mono) * int(f.Channels) {
		mono[i/int(f.Channels)] += f.decode(data[i*width:][:width]) / float32(f.Channels)
	}
	return mono
}
