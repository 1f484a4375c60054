package audio

import (
	"bytes"
	"encoding/binary"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func tone(hz float64, rate, count int) []float32 {
	samples := make([]float32, count)
	for i := range samples {
		samples[i] = float32(0.5 * math.Sin(2*math.Pi*hz*float64(i)/float64(rate)))
	}
	return samples
}

func largestDifference(a, b []float32) (most float32) {
	for i := range a {
		most = max(most, a[i]-b[i], b[i]-a[i])
	}
	return most
}

func TestResamplerKeepsSpeechAndDropsAliases(t *testing.T) {
	for _, rate := range []int{8000, 11025, 22050, 24000, 44100, 48000, 96000, 12347} {
		got := Resample(tone(3000, rate, rate), rate, MicRate)
		if len(got) != MicRate || largestDifference(got[100:15900], tone(3000, MicRate, MicRate)[100:]) > 0.003 {
			t.Errorf("a tone from %d Hz is spoilt", rate)
		}
	}
	if level := Level(Resample(tone(10000, 48000, 48000), 48000, MicRate)[100:15900]); level > 1e-3 {
		t.Errorf("an alias is left at %v", level)
	}
}

func TestResamplerGivesTheSameInAnyBlocks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from, to := rapid.IntRange(4000, 96000).Draw(t, "from"), rapid.SampledFrom([]int{MicRate, 44100}).Draw(t, "to")
		input, r := tone(440, from, 600), NewResampler(from, to)
		var got []float32
		for block := range slices.Chunk(input, rapid.IntRange(1, 300).Draw(t, "block")) {
			got = append(got, r.Convert(block)...)
		}
		if !slices.Equal(got, NewResampler(from, to).Convert(input)) {
			t.Fatal("the output differs")
		}
	})
}

func wavFile(encoding, bits, channels uint16, rate uint32, extensible bool, samples []float32) []byte {
	var data []byte
	for _, sample := range samples {
		whole := binary.LittleEndian.AppendUint32(nil, uint32(int32(sample*(1<<31))))[4-min(4, bits/8):]
		switch {
		case bits == 8:
			whole[0] += 128
		case bits == 64:
			whole = binary.LittleEndian.AppendUint64(nil, math.Float64bits(float64(sample)))
		case encoding == wavFloats:
			whole = binary.LittleEndian.AppendUint32(nil, math.Float32bits(sample))
		}
		data = append(data, bytes.Repeat(whole, int(channels))...)
	}
	format, _ := binary.Append(nil, binary.LittleEndian, wavFormat{encoding, channels, rate, 0, channels * bits / 8, bits})
	if extensible {
		format = slices.Concat([]byte{0xFE, 0xFF}, format[2:], make([]byte, 8), format[:2], make([]byte, 14))
	}
	chunk := func(name string, body []byte) []byte {
		return slices.Concat(binary.LittleEndian.AppendUint32([]byte(name), uint32(len(body))), body, make([]byte, len(body)%2))
	}
	return chunk("RIFF", slices.Concat([]byte("WAVE"), chunk("LIST", []byte("odd")), chunk("fmt ", format), chunk("data", data), chunk("id3 ", data)))
}

func TestReadsOrdinaryWAVFiles(t *testing.T) {
	for _, f := range [][2]uint16{{wavIntegers, 8}, {wavIntegers, 16}, {wavIntegers, 24}, {wavIntegers, 32}, {wavFloats, 32}, {wavFloats, 64}} {
		for i, rate := range []int{16000, 44100, 8000} {
			r, err := NewReader(bytes.NewReader(wavFile(f[0], f[1], uint16(1+i*i), uint32(rate), i == 2, tone(500, rate, rate/2))))
			if err != nil {
				t.Fatal(f, rate, err)
			}
			got := make([]float32, MicRate)
			if n, err := r.Read(got); err != nil || n < 7950 || n > 8000 || largestDifference(got[100:7900], tone(500, MicRate, MicRate)[100:]) > 0.02 {
				t.Errorf("%v at %d Hz: %d samples, %v", f, rate, n, err)
			}
		}
	}
}

func TestBadWAVFilesNameTheCause(t *testing.T) {
	for cause, file := range map[string][]byte{
		"not a WAV": []byte("ID3 an mp3 file"), "ends before": wavFile(1, 16, 1, 16000, false, nil)[:30], "not plain PCM": wavFile(2, 16, 1, 16000, false, nil),
		"rate is 1 Hz": wavFile(1, 16, 1, 1, false, nil), "0 channels": wavFile(1, 16, 0, 16000, false, nil),
	} {
		if _, err := NewReader(bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", cause, err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		file, got := wavFile(wavFloats, 32, 2, 16000, true, tone(500, MicRate, 20)), make([]float32, 400)
		for range 3 {
			file[rapid.IntRange(0, len(file)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		}
		if r, err := NewReader(bytes.NewReader(file)); err == nil {
			if _, err := r.Read(got); err != nil || !(Level(got) < 2) {
				t.Fatalf("level %v, %v", Level(got), err)
			}
		}
	})
}

func TestWAVIsValidBeforeItIsClosed(t *testing.T) {
	path, want := filepath.Join(t.TempDir(), "out.wav"), tone(500, MicRate, 1000)
	w, err := CreateWAV(path, MicRate, 1)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	for block := range slices.Chunk(want, 300) {
		if err := w.Write(block); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := ReadWAV(path); err != nil || len(got) != len(want) || largestDifference(got, want) > 1e-4 {
		t.Errorf("%d samples, %v", len(got), err)
	}
}

func TestPlayerPausesResumesAndDropsWithoutClicks(t *testing.T) {
	var p Player
	heard := []float32{0.5}
	play := func() {
		out := make([]float32, 1000)
		p.Fill(out)
		heard = append(heard, out...)
	}
	p.Play(slices.Repeat([]float32{0.5}, 5000))
	play()
	p.Pause(true)
	play()
	play()
	if left := p.Unheard(); left < 4000-fadeSamples || heard[len(heard)-1] != 0 {
		t.Errorf("%d samples are left in the pause", left)
	}
	p.Pause(false)
	play()
	p.Drop()
	play()
	if step := largestDifference(heard[1:], heard); step > 0.01 || p.Unheard() != 0 || heard[3500] != 0.5 || heard[len(heard)-1] != 0 {
		t.Errorf("the largest step is %v, with %d samples left", step, p.Unheard())
	}
	for _, cue := range [][]float32{Chime(), Tick()} {
		if edge := max(Level(cue[:3]), Level(cue[len(cue)-3:])); edge > 1e-3 || Level(cue) < 0.005 {
			t.Errorf("a cue has an edge of %v", edge)
		}
	}
}
