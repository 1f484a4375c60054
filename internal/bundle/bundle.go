// Package bundle finds the programs and data that come with voiceloop.
package bundle

import (
	"os"
	"path/filepath"
)

// dir holds them. It is relative to the program in an installed copy, and make build has the linker point it at the cache.
var dir = "../lib/voiceloop"

// Path returns where the named one would be.
func Path(name string) string {
	if filepath.IsAbs(dir) {
		return filepath.Join(dir, name)
	}
	program, _ := os.Executable() // if that is unknown, nothing is found
	program, _ = filepath.EvalSymlinks(program)
	return filepath.Join("/", filepath.Dir(program), dir, name)
}
