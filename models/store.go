package models

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"voiceloop/internal/disk"
	"voiceloop/internal/textfile"

	"github.com/gofrs/flock"
)

// Store is the folder of models. A file under its final name there is always whole.
type Store struct {
	Dir string
	Hub string
	// Progress is where downloads and imports are shown; as bars, if Bars is set.
	Progress io.Writer
	Bars     bool
	// Offline makes a missing file an error.
	Offline bool
}

// NewStore returns the user's store, as VOICELOOP_MODELS and HF_ENDPOINT describe it.
func NewStore(progress io.Writer) (*Store, error) {
	dir := os.Getenv("VOICELOOP_MODELS")
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, err
		}
		dir = filepath.Join(cache, "voiceloop", "models")
	}
	return &Store{Dir: dir, Hub: cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), Progress: progress}, nil
}

// Get returns where f is, having downloaded it if need be.
func (s *Store) Get(ctx context.Context, f File) (string, error) {
	return s.make(ctx, filepath.Join(f.Repo, f.Path), f.SHA256, func(part string) error { return s.download(ctx, f, part) })
}

// GetAll is Get for several files. It stops at the first that fails.
func (s *Store) GetAll(ctx context.Context, files ...File) ([]string, error) {
	paths := make([]string, len(files))
	for i, f := range files {
		var err error
		if paths[i], err = s.Get(ctx, f); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// Derive returns the path of the named file. If it is missing or damaged, build first writes it under another
// name, where an earlier attempt may have left a beginning. Processes that want the same file take turns.
func (s *Store) Derive(ctx context.Context, name string, build func(part string) error) (string, error) {
	return s.make(ctx, name, "", build)
}

// make is Derive for a file whose SHA-256 may be known.
func (s *Store) make(ctx context.Context, name, sum string, build func(part string) error) (string, error) {
	path := filepath.Join(s.Dir, name)
	switch err := s.check(path, sum); {
	case !errors.Is(err, errDamaged) && !errors.Is(err, fs.ErrNotExist):
		return path, err
	case s.Offline:
		return "", fmt.Errorf("%s is missing or damaged; run voiceloop setup", path)
	}
	return path, disk.Advise(s.replace(ctx, path, sum, build))
}

func (s *Store) replace(ctx context.Context, path, sum string, build func(part string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return fmt.Errorf("%s is missing or damaged, and cannot be made: %w", path, err)
	}
	defer lock.Close()
	if err := s.check(path, sum); err == nil {
		return nil
	} else if errors.Is(err, errDamaged) {
		if err := s.setAside(path); err != nil {
			return err
		}
	}
	if err := build(path + ".part"); err != nil {
		return err
	}
	part, err := os.Open(path + ".part")
	if err != nil {
		return err
	}
	seal, err := crc(part.Name())
	if err := errors.Join(err, part.Sync(), part.Close(), textfile.Write(path+sealSuffix, seal)); err != nil {
		return err
	}
	if err := os.Rename(part.Name(), path); err != nil {
		return err
	}
	return os.Remove(lock.Path())
}

// Has says whether all the named files are there and whole.
func (s *Store) Has(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return s.check(filepath.Join(s.Dir, name), "") != nil })
}

// Adopt takes in every file under dir that has the checksum of a model, and returns how many there were.
func (s *Store) Adopt(ctx context.Context, dir string) (count int, err error) {
	known := map[string][]File{}
	for _, f := range pinned() {
		known[f.SHA256] = append(known[f.SHA256], f)
	}
	err = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if info, statErr := os.Stat(path); err != nil || statErr != nil || !info.Mode().IsRegular() {
			return cmp.Or(err, ctx.Err())
		}
		sum, err := checksum(path)
		if err != nil {
			return err
		}
		for _, f := range known[sum] {
			if _, err := s.make(ctx, filepath.Join(f.Repo, f.Path), sum, func(part string) error { return copyFile(part, path) }); err != nil {
				return err
			}
		}
		count += min(1, len(known[sum]))
		return ctx.Err()
	})
	return count, err
}

func checksum(path string) (string, error) { return digest(path, sha256.New()) }

func digest(path string, sum hash.Hash) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}

func copyFile(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
