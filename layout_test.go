package voiceloop

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestEveryPackageSaysWhatItIsFor(t *testing.T) {
	if out, err := exec.Command("go", "list", "-f", "{{if not .Doc}}{{.ImportPath}}{{end}}", "./...").Output(); err != nil || len(out) > 0 {
		t.Error(string(out), err)
	}
}

func TestStagesImportNeitherEachOtherNorTheLoop(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{if ne .Name "main"}}{{.ImportPath}} {{join .Deps " "}}{{end}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	stages := []string{"aec", "vad", "turn", "stt", "llm", "tts", "soul", "home", "speaker"}
	top := func(path string) string {
		rest, _ := strings.CutPrefix(path, "voiceloop/")
		return strings.Split(rest, "/")[0]
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		for _, path := range paths[1:] {
			from, to := top(paths[0]), top(path)
			if slices.Contains(stages, from) && to != from && (to == "loop" || slices.Contains(stages, to)) || from == "loop" && path == "runtime/cgo" {
				t.Errorf("%s imports %s", paths[0], path)
			}
		}
	}
}
