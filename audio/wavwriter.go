package audio

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"

	"voiceloop/internal/disk"
)

const headerSize = 44

// Writer writes a 16-bit WAV file that is valid after every write, so a kill loses nothing.
type Writer struct {
	file   *os.File
	format wavFormat
	size   int64 // of the sound, in bytes
}

// CreateWAV starts a file that only its owner can read.
func CreateWAV(path string, rate, channels int) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, disk.Advise(err)
	}
	w := &Writer{file: file, format: wavFormat{wavIntegers, uint16(channels), uint32(rate), uint32(2 * channels * rate), uint16(2 * channels), 16}}
	return w, w.Write(nil)
}

// Write adds samples, with the channels interleaved.
func (w *Writer) Write(samples []float32) error {
	data := PCM(samples)
	if w.size+int64(len(data)) > math.MaxUint32-headerSize {
		return fmt.Errorf("%s is full: a WAV file holds 4 GB", w.file.Name())
	}
	if _, err := w.file.WriteAt(data, headerSize+w.size); err != nil {
		return disk.Advise(err)
	}
	w.size += int64(len(data))
	header := binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(headerSize-8+w.size))
	header, err := binary.Append(append(header, "WAVEfmt \x10\x00\x00\x00"...), binary.LittleEndian, w.format)
	if err != nil {
		return err
	}
	_, err = w.file.WriteAt(binary.LittleEndian.AppendUint32(append(header, "data"...), uint32(w.size)), 0)
	return disk.Advise(err)
}

// Close closes the file.
func (w *Writer) Close() error { return w.file.Close() }
