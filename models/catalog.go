// Package models says which files voiceloop needs, and downloads, checks, imports and caches them.
package models

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"voiceloop/internal/suggest"
)

// File is one published file.
type File struct {
	Repo, Revision, Path string
	SHA256               string // empty for a model that the user names: then the hub's own sum is the check
	Host                 string // where it is kept, if not on the hub
}

const kokoroRepo, kokoroRevision = "onnx-community/Kokoro-82M-v1.0-ONNX", "1939ad2a8e416c0acfeecc08a694d14ef25f2231"

// The models that have no alternatives.
var (
	Silero = File{"snakers4/silero-vad", "v6.2.1", "src/silero_vad/data/silero_vad.onnx",
		"1a153a22f4509e292a94e67d6f9b85e8deb25b4988682b7e174c65279d8788e3", "https://raw.githubusercontent.com"}
	SmartTurn = File{"pipecat-ai/smart-turn-v3", "f766f81d3cfdf7737ac64aad813d91bbfd56bf93", "smart-turn-v3.2-cpu.onnx",
		"2bb026316b14a660486a75b1733cd3fbab8c2fd0314dc9af7be49f8cca967e4f", ""}
	Encoder = File{"resemble-ai/Resemblyzer", "15d828edebe06bc72b9cabc8ef8ca5ab2cb457ce", "resemblyzer/pretrained.pt",
		"39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e", "https://raw.githubusercontent.com"}
	Kokoro      = File{kokoroRepo, kokoroRevision, "onnx/model.onnx", "8fbea51ea711f2af382e88c833d9e288c6dc82ce5e98421ea61c058ce21a34cb", ""}
	KokoroVocab = File{kokoroRepo, kokoroRevision, "tokenizer.json", "77a02c8e164413299b4b4c403b14f8e0e1c1b727db4d46a09d6327b861060a34", ""}

	// Starter is a very small chat model, for machines that cannot get Gemma.
	Starter = inRepo("HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac",
		"model.safetensors", "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
		"config.json", "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a",
		"special_tokens_map.json", "2b7379f3ae813529281a5c602bc5a11c1d4e0a99107aaa597fe936c1e813ca52",
		"tokenizer.json", "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
		"tokenizer_config.json", "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df")
)

const whisperVocab = "8f680bba319e01a653d2e8a5dbc17a9157179e0576e6ce74ce0c06356c6e24f9"

var whisperSizes = map[string][]File{
	"tiny": whisperFiles("openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
		"7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
		"ffdccec4f3211f4c63310f2b7098f309fe70f3952cedc5e4d11e43f5b2379b98", whisperVocab),
	"base": whisperFiles("openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb",
		"07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
		"a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1", whisperVocab),
	"small": whisperFiles("openai/whisper-small", "973afd24965f72e36ca33b3055d56a652f456b4d",
		"1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
		"e6a2b489da1b5aed65a8eb8d1e7466fa867ad5643a8bc138ba708bd56b2875c4", whisperVocab),
	"medium": whisperFiles("openai/whisper-medium", "abdf7c39ab9d0397620ccaea8974cc764cd0953e",
		"62f73550fa6db24b0c6f6c5962bd0dae80fa644e93cde9cd9c3792971b47fd28",
		"18706810eb740d1dc54d1db181358d5f8578600d0f449e51dfd4798c0223a1f5", whisperVocab),
	"large-v3-turbo": whisperFiles("openai/whisper-large-v3-turbo", "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
		"542566a422ae4f3fd23f1ba11add198fca01bbf82e66e6a2857b3f608b1eb9d1",
		"c5b526b3e3cd64cd8940dabb45e8ba726629e22d8ed389c29b552f9140daf04a",
		"e2aa043ef015641d363d8288e7c241c85e36a5c761fb303598e0710233344387"),
}

func whisperFiles(repo, revision, weights, config, vocab string) []File {
	return inRepo(repo, revision, "config.json", config, "vocab.json", vocab, "model.safetensors", weights)
}

func inRepo(repo, revision string, pathsAndSums ...string) (files []File) {
	for pair := range slices.Chunk(pathsAndSums, 2) {
		files = append(files, File{Repo: repo, Revision: revision, Path: pair[0], SHA256: pair[1]})
	}
	return files
}

//go:embed voices.sha256
var voiceSums string

// Voices returns the names and files of Kokoro's voices.
func Voices() (names []string, files []File) {
	for pair := range slices.Chunk(strings.Fields(voiceSums), 2) {
		names = append(names, pair[1])
		files = append(files, File{kokoroRepo, kokoroRevision, "voices/" + pair[1] + ".bin", pair[0], ""})
	}
	return names, files
}

// Voice returns the file of the voice with that name.
func Voice(name string) (File, error) {
	names, files := Voices()
	i := slices.Index(names, name)
	if i < 0 {
		return File{}, fmt.Errorf("there is no voice %q (voiceloop voices lists them)%s", name, suggest.Hint(name, names))
	}
	return files[i], nil
}

// pinned lists every file whose checksum is known.
func pinned() []File {
	_, voices := Voices()
	files := slices.Concat(voices, Starter, []File{Silero, SmartTurn, Encoder, Kokoro, KokoroVocab})
	for _, size := range whisperSizes {
		files = append(files, size...)
	}
	return files
}
