package esphome

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/mewkiz/flac"
	"github.com/mewkiz/flac/frame"
	"github.com/mewkiz/flac/meta"

	"voiceloop/audio"
	"voiceloop/satellite"
)

// Route is where Replies must be served.
const Route = "GET /reply/{name}"

// Replies serves each reply once, at a random URL that lasts until it has been played.
type Replies struct {
	Port    uint16
	offered sync.Map
}

type reply struct {
	url      string
	sound    *satellite.Sound
	format   satellite.Format
	channels int
	// These are closed when the device asks for it, and when it has all been sent or cannot be.
	fetched, sent chan struct{}
	withdraw      func()
}

func (r *Replies) advice() string {
	return fmt.Sprintf("the device did not fetch its reply; let it reach port %d of this machine", r.Port)
}

// offer makes a reply available at this machine's address host.
func (r *Replies) offer(host netip.Addr, sound *satellite.Sound, format satellite.Format, channels int) *reply {
	name := rand.Text() + ".flac"
	offered := &reply{fmt.Sprintf("http://%s/reply/%s", netip.AddrPortFrom(host, r.Port), name), sound, format, channels,
		make(chan struct{}), make(chan struct{}), func() { r.offered.Delete(name) }}
	r.offered.Store(name, offered)
	return offered
}

func (r *Replies) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.Method == http.MethodHead {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	found, ok := r.offered.LoadAndDelete(request.PathValue("name"))
	if !ok {
		http.NotFound(w, request)
		return
	}
	reply := found.(*reply)
	close(reply.fetched)
	defer close(reply.sent)
	w.Header().Set("Content-Type", "audio/flac")
	_ = reply.stream(w) // a device that is stopped hangs up, and then says so
}

func (r *reply) stream(w http.ResponseWriter) error {
	size, rate := uint16(r.format.Frame), uint32(r.format.Rate)
	control, buffer := http.NewResponseController(w), bufio.NewWriter(w)
	encoder, err := flac.NewEncoder(buffer, &meta.StreamInfo{BlockSizeMin: size, BlockSizeMax: size, SampleRate: rate, NChannels: uint8(r.channels), BitsPerSample: 16})
	if err != nil {
		return err
	}
	for samples := range r.sound.Frames() {
		values := make([]int32, len(samples))
		for i, sample := range samples {
			values[i] = int32(audio.Int16(sample))
		}
		block := &frame.Frame{Header: frame.Header{HasFixedBlockSize: true, BlockSize: size, SampleRate: rate, Channels: frame.Channels(r.channels - 1), BitsPerSample: 16}}
		for range r.channels {
			block.Subframes = append(block.Subframes, &frame.Subframe{SubHeader: frame.SubHeader{Pred: frame.PredVerbatim}, Samples: slices.Clone(values), NSamples: len(values)})
		}
		for _, step := range []func() error{func() error { return control.SetWriteDeadline(time.Now().Add(lead + satellite.WriteLimit)) },
			func() error { return encoder.WriteFrame(block) }, buffer.Flush, control.Flush} {
			if err := step(); err != nil {
				return err
			}
		}
	}
	return nil
}
