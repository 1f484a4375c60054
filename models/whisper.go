package models

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"
	"github.com/x448/float16"

	"voiceloop/internal/mel"
	"voiceloop/internal/onnx"
	"voiceloop/internal/suggest"
)

var hubName = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)

// WhisperSizes returns the names of OpenAI's own.
func WhisperSizes() []string { return slices.Sorted(maps.Keys(whisperSizes)) }

// Whisper returns a file that whisper.cpp loads. name is such a file, or else a size or a repository
// on the hub, which is imported. Those two may end in :f16, :q8_0 or :q4_0.
func (s *Store) Whisper(ctx context.Context, name string) (string, error) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		return name, nil
	}
	model, format, _ := strings.Cut(name, ":")
	format = cmp.Or(strings.ToLower(format), "q8_0")
	files, sizes := whisperSizes[strings.ToLower(model)], WhisperSizes()
	for _, size := range whisperSizes {
		if size[0].Repo == model {
			files = size
		}
	}
	switch {
	case files != nil:
	case hubName.MatchString(model) && !strings.HasSuffix(model, ".bin"):
		files = whisperFiles(model, "main", "", "", "")
	default:
		return "", fmt.Errorf("the speech model %q is not a file, a hub name like openai/whisper-base.en, or one of %s%s",
			name, strings.Join(sizes, ", "), suggest.Hint(model, sizes))
	}
	matrices, ok := tensorTypes[format]
	if !ok || format == "f32" {
		return "", fmt.Errorf("the speech model's format must be f16, q8_0 or q4_0, not %q", format)
	}
	return s.Derive(ctx, filepath.Join(files[0].Repo, "ggml-"+format+".bin"), func(part string) error {
		paths, err := s.GetAll(ctx, files...)
		if err != nil {
			return err
		}
		fmt.Fprintf(s.Progress, "Importing %s as %s\n", files[0].Repo, format)
		if err := importWhisper(part, paths[0], paths[1], paths[2], matrices); err != nil {
			return fmt.Errorf("cannot import %s: %w", files[0].Repo, err)
		}
		return nil
	})
}

// ggmlNames turns the hub's names for Whisper's tensors into whisper.cpp's.
var ggmlNames = strings.NewReplacer("model.", "", "layers", "blocks",
	"self_attn_layer_norm", "attn_ln", "encoder_attn_layer_norm", "cross_attn_ln", "final_layer_norm", "mlp_ln",
	"self_attn", "attn", "encoder_attn", "cross_attn",
	"k_proj", "key", "q_proj", "query", "v_proj", "value", "out_proj", "out", "fc1", "mlp.0", "fc2", "mlp.2",
	"encoder.layer_norm", "encoder.ln_post", "decoder.layer_norm", "decoder.ln",
	"embed_positions.weight", "positional_embedding", "embed_tokens", "token_embedding")

var ggmlHeader = []string{"vocab_size", "max_source_positions", "d_model", "encoder_attention_heads", "encoder_layers",
	"max_target_positions", "d_model", "decoder_attention_heads", "decoder_layers", "num_mel_bins"}

// ggmlWriter writes little-endian values. The first error comes back from Flush.
type ggmlWriter struct{ *bufio.Writer }

func (w ggmlWriter) put(values ...any) {
	for _, value := range values {
		if n, ok := value.(int); ok {
			value = int32(n)
		}
		_ = binary.Write(w, binary.LittleEndian, value)
	}
}

func importWhisper(target, configPath, vocabPath, weightsPath string, matrices tensorType) error {
	var config map[string]any
	var vocab map[string]int
	if err := errors.Join(readJSON(configPath, &config), readJSON(vocabPath, &vocab)); err != nil {
		return err
	}
	data, err := os.ReadFile(weightsPath)
	if err != nil {
		return err
	}
	tensors, err := safetensors.Deserialize(data)
	if err != nil {
		return err
	}
	file, err := os.Create(target)
	if err != nil {
		return err
	}
	defer file.Close()
	out := ggmlWriter{bufio.NewWriter(file)}
	out.put([]byte("lmgg"))
	var bands int // the last of the header
	for _, key := range ggmlHeader {
		value, ok := config[key].(float64)
		if !ok {
			return fmt.Errorf("it is not a Whisper model: its config.json has no %s", key)
		}
		bands = int(value)
		out.put(bands)
	}
	out.put(matrices.file, bands, mel.Bins, mel.NewBank(bands).Filters, len(vocab))
	for _, token := range slices.SortedFunc(maps.Keys(vocab), func(a, b string) int { return vocab[a] - vocab[b] }) {
		raw := tokenBytes(token)
		out.put(len(raw), raw)
	}
	for _, tensor := range tensors.Tensors() {
		if strings.HasPrefix(tensor.Name, "proj_out") { // a copy of the token embedding
			continue
		}
		if err := out.tensor(ggmlNames.Replace(tensor.Name), tensor.TensorView, matrices); err != nil {
			return err
		}
	}
	return errors.Join(out.Flush(), file.Close())
}

func (w ggmlWriter) tensor(name string, view safetensors.TensorView, matrices tensorType) error {
	var values []float32
	switch view.DType() {
	case safetensors.F32:
		values = onnx.DecodeFloats(view.Data())
	case safetensors.F16:
		for pair := range slices.Chunk(view.Data(), 2) {
			values = append(values, float16.Frombits(binary.LittleEndian.Uint16(pair)).Float32())
		}
	default:
		return fmt.Errorf("%s holds %v, not 16 or 32-bit floats", name, view.DType())
	}
	shape, format := slices.Clone(view.Shape()), tensorTypes["f32"]
	switch {
	case len(shape) == 3:
		format = tensorTypes["f16"]
	case len(shape) == 2 && !strings.Contains(name, "positional"):
		format = matrices
	case strings.HasPrefix(name, "encoder.conv"):
		shape = append(shape, 1)
	}
	w.put(len(shape), len(name), format.tensor)
	for _, size := range slices.Backward(shape) {
		w.put(int(size))
	}
	w.put([]byte(name), format.encode(values, int(shape[len(shape)-1])))
	return nil
}

// tokenBytes undoes byte-level BPE's alphabet, in which the bytes that do not print follow U+00FF in order.
func tokenBytes(token string) (raw []byte) {
	for _, symbol := range token {
		switch n := symbol - 256; {
		case n < 0:
		case n <= 32:
			symbol = n
		case n <= 66:
			symbol = n - 33 + 127
		default:
			symbol = 173
		}
		raw = append(raw, byte(symbol))
	}
	return raw
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
