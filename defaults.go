// Package voiceloop holds the files that a user's persona and memory start from.
package voiceloop

import _ "embed"

// Soul is the default SOUL.md.
//
//go:embed SOUL.md
var Soul string

// Memory is the empty MEMORY.md.
//
//go:embed MEMORY.md
var Memory string
