package tts

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"voiceloop/internal/onnx"
	"voiceloop/models"
	"voiceloop/tts/vocoder"
)

// calibrationText spans the lengths, sounds and tunes of phrases in a reply. Short ones vary most.
var calibrationText = []string{
	"Yes.", "No.", "Oh,", "Hi!", "Well,", "Six.", "Thanks!", "Really?", "Maybe.", "Two.", "Fish,", "Wow!", "Done.", "Please.", "Exactly.",
	"All right,", "Good evening!", "Of course.", "Who knows?", "Just a moment,", "It is a quarter to five.", "I can't find that one.",
	"The hall light is now on,", "Shall I put it on your list?", "Six thick sticks, she says.", "Now, my own view is a little more mellow.",
	"If you leave before nine,", "That's wonderful news, how did it happen?",
	"Sadly, not today.", "Next, stir in the flour,", "Sorry, what was that?", "The train to Oxford,", "Most people need eight hours,",
	"Her brother is a doctor.", "Keep it somewhere cool,", "The answer is forty-two.", "Blue, green or white?", "A walk would do you good!",
	"The largest ocean is the Pacific.", "You could always ask a neighbour,", "They moved to Japan in June.", "Cats sleep for most of the day,",
	"Tomorrow starts cloudy, with showers and a fresh breeze by the afternoon.",
	"A volcano erupts when molten rock and gas build up under the ground. Eventually, the pressure forces them out through a vent.",
}

const (
	summarySize = 5 * vocoder.FrameWidth
	// ridge is the penalty, as a share of the mean squared distance of a summary from their centre.
	ridge = 0.01
)

// calibration estimates the vocoder's statistics for a clause before the vocoder has run, by ridge
// regression on clauses in the same voice for which they were measured.
type calibration struct {
	centre []float64
	solver *mat.Dense // from a centred summary to the weight of each measured clause
	stats  [][]float32
}

// summary describes each channel of the frames: the mean and deviation of its values, the mean and
// size of those above zero, which are what the vocoder mostly reads, and how fast they change.
func summary(frames []float32) []float64 {
	out, count := make([]float64, 0, summarySize), len(frames)/vocoder.FrameWidth
	for channel := range slices.Chunk(frames, count) {
		var sum, squares, above, aboveSquares, steps float64
		for i, value := range channel {
			x, step := float64(value), float64(value-channel[max(0, i-1)])
			positive := (x + math.Abs(x)) / 2
			sum, squares, above, aboveSquares, steps = sum+x, squares+x*x, above+positive, aboveSquares+positive*positive, steps+step*step
		}
		n := float64(count)
		out = append(out, sum/n, math.Sqrt(max(0, squares/n-sum*sum/n/n)), above/n, math.Sqrt(aboveSquares/n), math.Sqrt(steps/n))
	}
	return out
}

func calibrationFile(voice string) string { return filepath.Join(derived, voice+".calibration") }

// Prepared says whether the model and the voice are ready to load, with nothing to fetch or measure.
func Prepared(store *models.Store, voice string) bool {
	return Calibrated(store, voice) && store.Has(frontPart.file(), spectrumPart.file(), vocoderPart.file())
}

// Calibrated is Prepared for the voice alone, which spares reading the whole model.
func Calibrated(store *models.Store, voice string) bool { return store.Has(calibrationFile(voice)) }

// calibrate loads the voice's calibration, which is measured the first time.
func (v *Voice) calibrate(ctx context.Context, name string) (*calibration, error) {
	store := v.engine.store
	path, err := store.Derive(ctx, calibrationFile(name), func(part string) error {
		fmt.Fprintf(store.Progress, "Calibrating the voice %s\n", name)
		return v.measure(ctx, part)
	})
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	count, size := len(calibrationText), summarySize+v.engine.vocoder.StatsSize()
	if len(data) != 4*count*size {
		return nil, damaged(path)
	}
	c := &calibration{centre: make([]float64, summarySize), solver: new(mat.Dense)}
	basis := mat.NewDense(count, summarySize, nil)
	for record := range slices.Chunk(onnx.DecodeFloats(data), size) {
		row := basis.RawRowView(len(c.stats))
		for i := range row {
			row[i] = float64(record[i])
		}
		floats.AddScaled(c.centre, 1/float64(count), row)
		c.stats = append(c.stats, record[summarySize:])
	}
	for i := range count {
		floats.Sub(basis.RawRowView(i), c.centre)
	}
	var gram mat.Dense
	gram.Mul(basis, basis.T())
	penalty := ridge * gram.Trace() / float64(count)
	for i := range count {
		gram.Set(i, i, gram.At(i, i)+penalty)
	}
	if err := c.solver.Solve(&gram, basis); err != nil {
		return nil, damaged(path)
	}
	return c, nil
}

// measure writes the summary and the statistics of each calibration text.
func (v *Voice) measure(ctx context.Context, path string) error {
	language := v.language
	if language.Code != "en" {
		language = languages['a']
	}
	var records []float32
	for _, text := range calibrationText {
		phonemes, err := language.phonemes(text)
		if err != nil {
			return err
		}
		p, err := v.engine.plan(ctx, v.engine.feed(phonemes, v.styles, 1))
		if err != nil {
			return err
		}
		_, stats, err := v.engine.vocoder.Whole(ctx, p.Input)
		if err != nil {
			return err
		}
		for _, value := range summary(p.Frames) {
			records = append(records, float32(value))
		}
		records = append(records, stats...)
	}
	data, err := binary.Append(nil, binary.LittleEndian, records)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}

func (c *calibration) estimate(frames []float32) vocoder.Stats {
	offset := summary(frames)
	floats.Sub(offset, c.centre)
	stats := blas32.Vector{N: len(c.stats[0]), Inc: 1, Data: make([]float32, len(c.stats[0]))}
	for i, measured := range c.stats {
		weight := 1/float64(len(c.stats)) + floats.Dot(c.solver.RawRowView(i), offset)
		blas32.Axpy(float32(weight), blas32.Vector{N: stats.N, Inc: 1, Data: measured}, stats)
	}
	return stats.Data
}
