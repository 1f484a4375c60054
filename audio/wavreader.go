package audio

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
)

// Limits on the WAV files that are read.
const (
	lowestRate, highestRate = 4000, 384000
	maxChannels             = 64
)

const (
	wavIntegers, wavFloats, wavExtensible = 1, 3, 0xFFFE
	unknownSize                           = math.MaxUint32
)

// wavFormat is the start of a WAV file's "fmt " chunk.
type wavFormat struct {
	Encoding, Channels   uint16
	Rate, BytesPerSecond uint32
	BytesPerFrame, Bits  uint16
}

// Reader reads a WAV file of any ordinary rate, depth and number of channels, as mono at MicRate.
type Reader struct {
	data      io.Reader
	format    wavFormat
	resampler *Resampler
	buffer    []byte
	pending   []float32
	ended     bool
}

// NewReader reads the file's header.
func NewReader(file io.Reader) (*Reader, error) {
	in := bufio.NewReader(file)
	var riff [12]byte
	if _, err := io.ReadFull(in, riff[:]); err != nil || string(riff[:4])+string(riff[8:]) != "RIFFWAVE" {
		return nil, errors.New("not a WAV file; convert it with: ffmpeg -i FILE out.wav")
	}
	r := new(Reader)
	for {
		var chunk struct {
			Name [4]byte
			Size uint32
		}
		if binary.Read(in, binary.LittleEndian, &chunk) != nil {
			return nil, errors.New("the WAV file ends before its sound begins")
		}
		body := io.LimitReader(in, int64(chunk.Size)+int64(chunk.Size%2))
		switch string(chunk.Name[:]) {
		case "fmt ":
			var extension struct {
				_        [8]byte
				Encoding uint16
			}
			// A chunk that is too short leaves zeros, which check refuses.
			if binary.Read(body, binary.LittleEndian, &r.format) == nil && r.format.Encoding == wavExtensible {
				_ = binary.Read(body, binary.LittleEndian, &extension)
				r.format.Encoding = extension.Encoding
			}
		case "data":
			if r.data = io.LimitReader(in, int64(chunk.Size)); chunk.Size == 0 || chunk.Size == unknownSize {
				r.data = in // a program that writes to a pipe cannot give the size
			}
			if err := r.format.check(); err != nil {
				return nil, err
			}
			r.resampler = NewResampler(int(r.format.Rate), MicRate)
			r.buffer = make([]byte, 4096*int(r.format.BytesPerFrame))
			return r, nil
		}
		if _, err := io.Copy(io.Discard, body); err != nil {
			return nil, err
		}
	}
}

func (f wavFormat) check() error {
	depths := map[uint16][]uint16{wavIntegers: {8, 16, 24, 32}, wavFloats: {32, 64}}
	switch {
	case !slices.Contains(depths[f.Encoding], f.Bits):
		return fmt.Errorf("the WAV file is not plain PCM (encoding %d, %d bits); convert it with: ffmpeg -i FILE out.wav", f.Encoding, f.Bits)
	case f.Rate < lowestRate || f.Rate > highestRate:
		return fmt.Errorf("the WAV file's rate is %d Hz; it must be from %d to %d", f.Rate, lowestRate, highestRate)
	case f.Channels == 0 || f.Channels > maxChannels || f.BytesPerFrame != f.Channels*f.Bits/8:
		return fmt.Errorf("the WAV file claims %d channels in %d bytes; up to %d are read", f.Channels, f.BytesPerFrame, maxChannels)
	}
	return nil
}

func (f wavFormat) decode(sample []byte) float32 {
	var value float32
	switch {
	case f.Bits == 8:
		return float32(sample[0])/128 - 1
	case f.Bits == 64:
		value = float32(math.Float64frombits(binary.LittleEndian.Uint64(sample)))
	case f.Encoding == wavFloats:
		value = math.Float32frombits(binary.LittleEndian.Uint32(sample))
	default:
		var wide [4]byte
		copy(wide[4-len(sample):], sample)
		return float32(int32(binary.LittleEndian.Uint32(wide[:]))) / (1 << 31)
	}
	if math.IsNaN(float64(value)) {
		return 0
	}
	return min(1, max(-1, value))
}

// Read fills samples and returns how many there were: fewer only at the end of the file.
func (r *Reader) Read(samples []float32) (int, error) {
	for len(r.pending) < len(samples) && !r.ended {
		n, err := io.ReadFull(r.data, r.buffer)
		if r.ended = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); err != nil && !r.ended {
			return 0, err
		}
		r.pending = append(r.pending, r.resampler.Convert(r.format.mono(r.buffer[:n]))...)
	}
	n := copy(samples, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}

// OpenWAV opens a file for reading. The caller closes the file.
func OpenWAV(path string) (*Reader, *os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	reader, err := NewReader(file)
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	return reader, file, nil
}

// ReadWAV returns all of a file's sound.
func ReadWAV(path string) (all []float32, err error) {
	reader, file, err := OpenWAV(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for block := make([]float32, MicRate); ; {
		n, err := reader.Read(block)
		if all = append(all, block[:n]...); n < len(block) {
			return all, err
		}
	}
}
