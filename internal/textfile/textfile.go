// Package textfile reads and writes the files that people edit by hand.
package textfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize, 1 MiB, is the most that is read.
const MaxSize = 1 << 20

// Decode follows and drops a byte-order mark. Text without one is left as it is.
func Decode(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Read returns a file's text.
func Read(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return ReadAll(file, path)
}

// ReadAll returns the text in r, which errors call name.
func ReadAll(r io.Reader, name string) (string, error) {
	data, err := io.ReadAll(io.LimitReader(Decode(r), MaxSize+1))
	if len(data) > MaxSize {
		return "", fmt.Errorf("%s is larger than 1 MiB", name)
	}
	return string(data), err
}

// Write replaces a file, or the one it links to, in one step. Only its owner can read the result.
func Write(path, text string) error {
	if len(text) > MaxSize {
		return fmt.Errorf("%s would be larger than 1 MiB", path)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	if _, err = file.WriteString(text); err == nil {
		err = file.CloseAtomicallyReplace()
	}
	return errors.Join(err, file.Cleanup())
}

// Create writes a file unless it is there already.
func Create(path, text string) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return Write(path, text)
}

// Locked runs work while no other voiceloop holds the lock file at path.
func Locked(path string, work func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock %s; is another voiceloop stuck? (%w)", path, err)
	}
	defer lock.Close()
	return work()
}
