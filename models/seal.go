package models

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"voiceloop/internal/textfile"
)

// A seal is a file's CRC, kept beside it under this suffix. A damaged model may load and give nonsense, and unlike
// a SHA-256 a CRC is quick enough to check at every start.
const sealSuffix = ".crc"

var errDamaged = errors.New("damaged")

func crc(path string) (string, error) {
	return digest(path, crc32.New(crc32.MakeTable(crc32.Castagnoli)))
}

// check returns nil if the file at path is there and whole. One with no seal, such as one put there by hand,
// gets one if it has the SHA-256 that is wanted, which may be empty.
func (s *Store) check(path, wanted string) error {
	got, err := crc(path)
	if err != nil {
		return err
	}
	if sealed, err := os.ReadFile(path + sealSuffix); err == nil && string(sealed) == got {
		return nil
	} else if err == nil && wanted == "" {
		return errDamaged
	}
	if wanted != "" {
		if sum, err := checksum(path); err != nil || sum != wanted {
			return errors.Join(err, errDamaged)
		}
	}
	if !s.Offline {
		_ = textfile.Write(path+sealSuffix, got) // a store may be read-only
	}
	return nil
}

// setAside moves a damaged file out of the way.
func (s *Store) setAside(path string) error {
	if err := os.Rename(path, path+".damaged"); err != nil {
		return fmt.Errorf("%s is damaged, and cannot be replaced: %w", path, err)
	}
	fmt.Fprintf(s.Progress, "%s is damaged; replacing it\n", path)
	return nil
}

// Damaged returns the paths of the stored files that are no longer as they were made.
func (s *Store) Damaged() (paths []string) {
	sums := map[string]string{}
	_ = filepath.WalkDir(s.Dir, func(path string, _ fs.DirEntry, _ error) error { // what cannot be listed is found when it is used
		if sealed, ok := strings.CutSuffix(path, sealSuffix); ok {
			sums[sealed] = ""
		}
		return nil
	})
	for _, f := range pinned() {
		sums[filepath.Join(s.Dir, f.Repo, f.Path)] = f.SHA256
	}
	for path, sum := range sums {
		if sum == "" && errors.Is(s.check(path, ""), errDamaged) {
			paths = append(paths, path)
		} else if sum != "" { // a seal shows only that it has not changed, and not that it is the one pinned
			if got, err := checksum(path); got != sum && !errors.Is(err, fs.ErrNotExist) {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return paths
}
