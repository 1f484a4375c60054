package speaker

import (
	"fmt"
	"os"
	"slices"

	"github.com/nlpodyssey/gopickle/pytorch"
	"github.com/nlpodyssey/gopickle/types"

	"voiceloop/internal/onnx"
)

const layers = 3

// convert writes the encoder as ONNX, from its PyTorch checkpoint. That has been pinned by checksum, so its shape is known.
func convert(checkpoint, to string) error {
	loaded, err := pytorch.Load(checkpoint)
	if err != nil {
		return fmt.Errorf("%s is damaged; delete it and try again: %w", checkpoint, err)
	}
	state := loaded.(*types.Dict).MustGet("model_state").(*types.OrderedDict)
	tensor := func(name string) []float32 {
		t := state.MustGet(name).(*pytorch.Tensor)
		return t.Source.(*pytorch.FloatStorage).Data[t.StorageOffset:][:t.Size[0]*t.Stride[0]]
	}
	// PyTorch's gates are input, forget, cell, output. ONNX's are input, output, forget, cell.
	gates := func(name string, layer int) []float32 {
		values := tensor(fmt.Sprintf("lstm.%s_l%d", name, layer))
		parts := slices.Collect(slices.Chunk(values, len(values)/4))
		return slices.Concat(parts[0], parts[3], parts[1], parts[2])
	}
	var b onnx.Builder
	sequence := "mels"
	for layer := range layers {
		name := func(what string) string { return fmt.Sprint(what, layer) }
		input := gates("weight_ih", layer)
		b.Node("LSTM", []string{sequence, b.Weights(name("w"), input, 1, 4*width, len(input)/(4*width)), b.Weights(name("r"), gates("weight_hh", layer), 1, 4*width, width),
			b.Weights(name("b"), slices.Concat(gates("bias_ih", layer), gates("bias_hh", layer)), 1, 8*width)}, []string{name("all"), name("last")}, "hidden_size", width)
		sequence = name("sequence")
		b.Node("Squeeze", []string{name("all")}, []string{sequence}, "axes", 1)
	}
	b.Node("Squeeze", []string{fmt.Sprint("last", layers-1)}, []string{"hidden"}, "axes", 0)
	b.Node("Gemm", []string{"hidden", b.Weights("w", tensor("linear.weight"), width, width), b.Weights("b", tensor("linear.bias"), width)}, []string{"linear"}, "transB", 1)
	b.Node("Relu", []string{"linear"}, []string{"prints"}, "", 0)
	return os.WriteFile(to, b.Model("mels", "prints"), 0o644)
}
