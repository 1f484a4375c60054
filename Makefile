# Every target installs and builds whatever is missing first. Written for make 3.81, which macOS ships.
ifeq ($(shell uname -s),Darwin)
CACHE ?= $(HOME)/Library/Caches/voiceloop
else
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/voiceloop
endif
NATIVE := $(CACHE)/native
WEBRTC := $(CACHE)/src/webrtc/webrtc

export CACHE GPU
export CGO_ENABLED := 1
export CGO_CPPFLAGS := -I$(NATIVE)/include -I$(WEBRTC)
export CGO_LDFLAGS := -L$(NATIVE)/lib -Wl,-rpath,$(NATIVE)/lib
export PKG_CONFIG_PATH := $(NATIVE)/lib/pkgconfig:$(PKG_CONFIG_PATH)
# An Ollama on the PATH comes first; this one is there for machines that have none.
export PATH := $(PATH):$(CACHE)/ollama/bin
PREFIX ?= $(HOME)/.local
export PREFIX DESTDIR

.PHONY: run native build setup install uninstall dist addon test race check soak lint bench go

run: setup
	@bin/voiceloop --or-demo $(ARGS)

native:
	@scripts/packages build
	@scripts/native

build: native
	@go build -ldflags '-X voiceloop/internal/bundle.dir=$(CACHE)' -o bin/voiceloop ./cmd/voiceloop

setup: build
	@scripts/models $(ARGS)

# A copy that is staged in DESTDIR gets its models where it runs.
install: $(if $(DESTDIR),native,setup)
	@scripts/package install

uninstall:
	@scripts/package uninstall

dist: native
	@scripts/native portable
	@scripts/package dist

addon:
	@scripts/package addon

# One package at a time: tests that play in real time need the cores.
test: build
	@scripts/packages test
	@scripts/peers
	@scripts/models --model voiceloop-starter --speakers
	go test -p 1 -timeout 30m $(or $(ARGS),./...)

# The race detector leaves out the arithmetic, which could not keep up, and PortAudio's bindings, which pass a number as a pointer.
UNWATCHED := -gcflags=voiceloop/tts/vocoder=-race=false -gcflags=voiceloop/internal/mel=-race=false -gcflags=github.com/gordonklaus/portaudio=-d=checkptr=0

race:
	@$(MAKE) test ARGS='-race $(UNWATCHED) $(or $(ARGS),./...)'

# voiceloop check, on a server of its own. The model is scripted unless MODEL names one.
check: build
	@scripts/models --model $(or $(MODEL),voiceloop-starter)
	go test -count 1 -timeout 0 -v -run '^TestCheck$$' ./cmd/voiceloop -args -repeat $(or $(N),1) -jobs $(or $(JOBS),1) -model '$(MODEL)'

soak:
	@$(MAKE) check N=$(or $(N),20)

lint: native
	@scripts/lint

bench: native
	go test -p 1 -timeout 0 -run '^$$' -bench . $(or $(ARGS),./...)

# Runs any go command with the native libraries in reach: make go ARGS='vet ./...'
go: native
	@go $(ARGS)
