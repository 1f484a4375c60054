package wyoming

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func TestEventsAsOthersWriteThem(t *testing.T) {
	for sent, want := range map[string]string{
		`{"type":"transcript","data":{"text":"inline"},"data_length":null}` + "\r\n":         "inline",
		`{"data":{"text":"a"},"data_length":13,"type":"transcript"}` + "\n" + `{"text":"é"}`: "é",
		`{"type":"new","data":{"rate":"fast","text":"kept"}}` + "\n":                         "kept",
	} {
		if e, err := NewReader(strings.NewReader(sent)).Read(); err != nil || e.Data.Text != want {
			t.Errorf("%q gave %+v, %v", sent, e, err)
		}
	}
	for _, sent := range []string{"GET / HTTP/1.1\r\n", "{}\n", strings.Repeat("x", 1<<17), `{"type":"a","payload_length":99999999}` + "\n",
		`{"type":"a","data_length":-1}` + "\n", `{"type":"a","data_length":1}` + "\n{"} {
		if _, err := NewReader(strings.NewReader(sent)).Read(); !errors.Is(err, ErrProtocol) {
			t.Errorf("%.40q gave %v", sent, err)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(Encode("audio-chunk", PCM(16000), make([]byte, 8)))
	f.Add([]byte(`{"type":"audio-chunk","data":{"rate":8000,"width":3,"channels":2},"payload_length":7}` + "\n1234567"))
	f.Fuzz(func(t *testing.T, data []byte) {
		reader := NewReader(bytes.NewReader(data))
		for e, err := reader.Read(); err == nil; e, err = reader.Read() {
			if samples, _ := e.Samples(); len(e.Payload) > len(data) || 2*len(samples) > len(e.Payload) {
				t.Fatal("it read more than there was")
			}
		}
		e, err := NewReader(iotest.OneByteReader(bytes.NewReader(Encode("x", map[string]any{"text": string(data)}, data)))).Read()
		if len(data) < largestData/6 && (err != nil || !bytes.Equal(e.Payload, data) || utf8.Valid(data) && e.Data.Text != string(data)) {
			t.Fatalf("it came back as %+v, %v", e, err)
		}
	})
}
