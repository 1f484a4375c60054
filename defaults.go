// Package voiceloop holds the version, and the files that a user's persona and memory start from.
package voiceloop

import _ "embed"

// Version is this release's. scripts/package reads it here.
const Version = "0.1.0"

// Soul is the default SOUL.md.
//
//go:embed SOUL.md
var Soul string

// Memory is the empty MEMORY.md.
//
//go:embed MEMORY.md
var Memory string
