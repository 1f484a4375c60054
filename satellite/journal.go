package satellite

import (
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"voiceloop/loop"
)

// Journal turns events into the log and the metrics.
type Journal struct {
	Log         *slog.Logger
	transcripts bool
	refusalLog  *rate.Limiter

	registry                           *prometheus.Registry
	connected                          prometheus.Gauge
	turns, underruns, errors, refusals *prometheus.CounterVec
	firstAudio                         *prometheus.HistogramVec
}

func newJournal(log *slog.Logger, transcripts bool) *Journal {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	metrics := promauto.With(registry)
	counter := func(name, help, label string) *prometheus.CounterVec {
		return metrics.NewCounterVec(prometheus.CounterOpts{Name: "voiceloop_" + name + "_total", Help: help}, []string{label})
	}
	return &Journal{Log: log, transcripts: transcripts, refusalLog: rate.NewLimiter(rate.Every(time.Second), 20), registry: registry,
		connected: metrics.NewGauge(prometheus.GaugeOpts{Name: "voiceloop_devices", Help: "Devices and Wyoming requests connected now."}),
		turns:     counter("turns", "Turns taken.", "protocol"),
		underruns: counter("underruns", "Times that a device ran out of sound within a reply.", "protocol"),
		errors:    counter("errors", "Failures within conversations.", "protocol"),
		refusals:  counter("refusals", "Callers turned away.", "reason"),
		firstAudio: metrics.NewHistogramVec(prometheus.HistogramOpts{Name: "voiceloop_first_audio_seconds",
			Help: "From the end of speech to the first sound of the answer.", Buckets: []float64{0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.5, 2.5, 5, 10}}, []string{"protocol"})}
}

// Refuse notes that a caller was turned away. advice says what the owner can do about it.
func (j *Journal) Refuse(reason, address, advice string) {
	if j.refusals.WithLabelValues(reason).Inc(); j.refusalLog.Allow() {
		j.Log.Warn("refused", "address", address, "message", advice)
	}
}

// Words returns the log attribute for something said, which is empty unless the owner asked for transcripts.
func (j *Journal) Words(text string) slog.Attr {
	if j.transcripts {
		return slog.String("text", text)
	}
	return slog.Attr{}
}

func optional(key, value string) slog.Attr {
	if value == "" {
		return slog.Attr{}
	}
	return slog.String(key, value)
}

func (j *Journal) record(s *Seat, event loop.Event) {
	switch e := event.(type) {
	case loop.User:
		j.turns.WithLabelValues(s.Protocol).Inc()
		if s.Use == Request { // whose words may be a PIN on its way to being typed
			s.Log.Info(e.Kind())
		} else {
			s.Log.Info(e.Kind(), j.Words(e.Text), optional("speaker", e.Speaker), optional("speaker_level", e.Level))
		}
	case loop.Tool:
		s.Log.Info(e.Kind(), "name", e.Name, "targets", e.Targets, "outcome", e.Outcome)
	case loop.Timing:
		if s.Use <= Trial {
			j.firstAudio.WithLabelValues(s.Protocol).Observe(float64(e.FirstAudio) / 1000)
			s.Log.Info(e.Kind(), "first_audio_ms", e.FirstAudio, "transcript_ms", e.Transcript, "first_token_ms", e.FirstToken, "synthesis_ms", e.FirstSound)
		}
	case loop.Assistant:
		if s.Use != Request {
			j.underruns.WithLabelValues(s.Protocol).Add(float64(e.Underruns))
			s.Log.Info(e.Kind(), j.Words(e.Text), "interrupted", e.Interrupted, "underruns", e.Underruns)
		}
	case loop.Error:
		j.errors.WithLabelValues(s.Protocol).Inc()
		s.Log.Error(e.Kind(), "message", e.Message)
	case loop.State:
		s.Log.Debug(e.Kind(), "state", e.State)
	}
}
