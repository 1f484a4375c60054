package smartturn

import (
	"math"
	"slices"
	"testing"

	"voiceloop/audio"
	"voiceloop/internal/mel"
	"voiceloop/internal/rig"
)

// The reference values are what Pipecat 1.14.0's feature extractor gives for the same sound.
func TestFeaturesMatchTheReference(t *testing.T) {
	samples := make([]float32, 3*audio.MicRate)
	for i := range samples {
		s := float64(i) / audio.MicRate
		samples[i] = float32(0.3*math.Sin(2*math.Pi*(200*s+900*s*s)) + 0.1*math.Sin(2*math.Pi*440*s) + 0.02)
	}
	got := features(mel.NewBank(bands), samples)
	for at, want := range map[[2]int]float64{{0, 0}: 0.9681, {40, 300}: -0.1848, {0, 499}: 1.0367, {5, 500}: 1.595, {11, 600}: 1.5196,
		{0, 700}: 1.0777, {54, 650}: 1.6383, {71, 799}: 1.5779, {79, 799}: 0.2986} {
		if value := got[at[0]*800+at[1]]; math.Abs(float64(value)-want) > 2e-4 {
			t.Errorf("band %d of frame %d is %v, want %v", at[0], at[1], value, want)
		}
	}
}

func TestTellsAQuestionFromItsFirstHalf(t *testing.T) {
	model, pause := rig.Must(Open(t.Context(), rig.Store())), make([]float32, audio.MicRate/5)
	question := rig.Said(t, "af_heart", "Could you tell me how to get to the railway station?")
	whole := rig.Must(model.Finished(t.Context(), slices.Concat(question, pause)))
	half := rig.Must(model.Finished(t.Context(), slices.Concat(question[:len(question)/2], pause)))
	if !whole || half {
		t.Errorf("the whole is finished: %v; the half: %v", whole, half)
	}
}
