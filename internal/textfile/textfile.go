// Package textfile reads and writes the files that people edit by hand.
package textfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"voiceloop/internal/disk"
	"voiceloop/internal/wait"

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

// Newlines gives text one kind of line end.
var Newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace

// Flaw says why the text of the file at path is not what its writer saw, or else returns "".
func Flaw(path, text string) string {
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") && !strings.HasPrefix(text, `{\rtf`) {
		return ""
	}
	return path + " is not plain UTF-8 text, and cannot be read rightly; save it again as that"
}

// Write replaces a file, or the one it links to, in one step. Only its owner can read the result.
func Write(path, text string) error {
	if len(text) > MaxSize {
		return fmt.Errorf("%s would be larger than 1 MiB", path)
	}
	if err := replace(target(path), text); err != nil {
		return disk.Advise(fmt.Errorf("cannot save %s: %w", path, wait.Cause(err))) // which would name a temporary file
	}
	return nil
}

func target(path string) string {
	linked, _ := filepath.EvalSymlinks(path) // "" if it is missing
	return cmp.Or(linked, path)
}

func replace(path, text string) error {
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
	return cmp.Or(err, file.Cleanup())
}

// Sweep removes the hidden copies that writes leave when they are killed, of the files whose paths start
// with name. The caller holds those files' lock.
func Sweep(name string) error {
	dir, base := filepath.Split(target(name))
	entries, _ := os.ReadDir(dir) // with no folder there are none
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "."+base) && leftover.MatchString(entry.Name()) {
			if err := os.Remove(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

var leftover = regexp.MustCompile(`\.(?:md|json)\d+$`)

// Create writes a file unless it is there already.
func Create(path, text string) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return Write(path, text)
}

// Locked runs work while no other voiceloop holds the lock file at path.
func Locked(path string, work func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	lock := flock.New(path)
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		_, err = lock.TryLockContext(ctx, 5*time.Millisecond)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another voiceloop is stuck holding %s; stop it, and try again", path)
	} else if err != nil {
		return disk.Advise(err)
	}
	defer lock.Close()
	return work()
}

// Update replaces a file with what change returns, under its lock.
func Update(path string, change func() (string, error)) error {
	return Locked(path+".lock", func() error {
		text, err := change()
		if err != nil {
			return err
		}
		return cmp.Or(Sweep(path), Write(path, text))
	})
}
