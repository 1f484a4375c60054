package models

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var (
	weights = bytes.Repeat([]byte("weights "), 10000)
	sum     = fmt.Sprintf("%x", sha256.Sum256(weights))
	file    = File{Repo: "maker/model", Revision: "abc", Path: "model.bin", SHA256: sum}
)

func storeAt(t *testing.T, hub http.HandlerFunc) *Store {
	server := httptest.NewServer(hub)
	t.Cleanup(server.Close)
	return &Store{Dir: t.TempDir(), Hub: server.URL, Progress: io.Discard}
}

func TestABrokenDownloadIsResumedAndThenKept(t *testing.T) {
	var requests []string
	s := storeAt(t, func(w http.ResponseWriter, r *http.Request) {
		if requests = append(requests, r.URL.Path+" "+r.Header.Get("Range")); len(requests) == 1 {
			w.Header().Set("Content-Length", fmt.Sprint(len(weights)))
			_, _ = w.Write(weights[:30000])
			return
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(weights))
	})
	for range 2 {
		path, err := s.Get(t.Context(), file)
		if got, _ := os.ReadFile(path); err != nil || !bytes.Equal(got, weights) {
			t.Fatalf("%d bytes, %v", len(got), err)
		}
	}
	if len(requests) != 2 || requests[1] != "/maker/model/resolve/abc/model.bin bytes=30000-" {
		t.Errorf("asked for %q", requests)
	}
}

func TestABadDownloadLeavesNothingThatLooksWhole(t *testing.T) {
	unpinned := file
	unpinned.SHA256 = ""
	for _, f := range []File{file, unpinned} {
		for cause, hub := range map[string]http.HandlerFunc{
			"404": http.NotFound,
			"wrong checksum": func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("X-Linked-Etag", `"`+sum+`"`)
				_, _ = w.Write([]byte("<html>Sign in</html>"))
			},
		} {
			s := storeAt(t, hub)
			if _, err := s.Get(t.Context(), f); !errors.Is(err, ErrDownload) || !strings.Contains(err.Error(), cause) || s.Has("maker/model/model.bin") {
				t.Errorf("%s: got %v", cause, err)
			}
		}
	}
}

func TestFilesAreAdoptedAndCheckedByTheirSums(t *testing.T) {
	real, err := NewStore(io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	source, err := real.Get(t.Context(), KokoroVocab)
	from, s := t.TempDir(), storeAt(t, http.NotFound)
	if err := errors.Join(err, copyFile(filepath.Join(from, "any name"), source), os.WriteFile(filepath.Join(from, "tokenizer.json"), weights, 0o600)); err != nil {
		t.Fatal(err)
	}
	if count, err := s.Adopt(t.Context(), from); count != 1 || err != nil {
		t.Fatal(count, err)
	}
	path, err := s.Get(t.Context(), KokoroVocab)
	if err != nil || s.Damaged() != nil {
		t.Fatal(err, s.Damaged())
	}
	if err := os.WriteFile(path, weights, 0o600); err != nil || len(s.Damaged()) != 1 {
		t.Error(err, s.Damaged())
	}
}

func TestWrongNamesGetAHint(t *testing.T) {
	s := storeAt(t, http.NotFound)
	for name, hint := range map[string]string{"smal": `"small"`, "./missing.bin": "not a file", "base:q3": "q8_0", "../../etc": "not a file"} {
		if _, err := s.Whisper(t.Context(), name); err == nil || !strings.Contains(err.Error(), hint) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := Voice("emma"); err == nil || !strings.Contains(err.Error(), `"bf_emma"`) {
		t.Errorf("got %v", err)
	}
}
