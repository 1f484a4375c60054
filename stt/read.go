package stt

import (
	"context"
	"math"
	"slices"
	"strings"

	whisper "github.com/ggerganov/whisper.cpp/bindings/go"

	"voiceloop/audio"
)

const (
	// Given a short window, Whisper may start over when it runs out of speech. It then gives
	// the end of the text about a third of its belief, and next to none where the words are really said again.
	restartBelief = 0.1
	// A run of tokens that comes this often, and fills this many, may be a loop.
	loopCount, loopTokens = 3, 6
	// No one says more tokens than this in a second. Scripts other than Latin come nearest.
	tokensPerSecond = 20
	maxTokens       = 440
	// Few say more than this.
	brisk = 6
	// OpenAI's thresholds for a clip with no speech: its own token's probability, and the text's mean log probability.
	noSpeech, unlikely = 0.6, -1.0
)

// reading is one pass over a clip.
type reading struct {
	tokens   []whisper.Token
	doubtful bool // it looped, and was cut back
}

// read decodes greedily, as if the tokens in before had been said earlier.
func (m *Model) read(ctx context.Context, samples []float32, window int, before []whisper.Token) (reading, error) {
	n, end := m.network, m.network.Whisper_token_eot()
	if err := n.encode(samples, window); err != nil {
		return reading{}, err
	}
	logits, err := n.decode(slices.Concat(before, m.start[:1]), 0)
	if err != nil {
		return reading{}, err
	}
	_, total := best(logits)
	silent := math.Exp(float64(logits[n.Whisper_token_not()-1])-total) > noSpeech

	var tokens []whisper.Token
	logProbability := 0.0
	limit := min(maxTokens-len(before), 8+len(samples)*tokensPerSecond/audio.MicRate)
	for next, past := m.start[1:], 1+len(before); ctx.Err() == nil; next, past = tokens[len(tokens)-1:], past+len(next) {
		if logits, err = n.decode(next, past); err != nil {
			return reading{}, err
		}
		token, total := best(logits[:end+1])
		logProbability += float64(logits[token]) - total
		if token == end || window < fullWindow && m.goesBack(tokens, token) && math.Exp(float64(logits[end])-total) > restartBelief {
			break
		}
		tokens = append(tokens, token)
		// In the full window, repetition is believed for as long as the clip has time for it.
		if period := loop(tokens); len(tokens) >= limit || period > 0 && window < fullWindow {
			// A whole sentence twice, in a clip with no time for that, is sure to have been said once.
			once := period >= loopTokens && 2*period == len(tokens) && len(tokens)*audio.MicRate > brisk*len(samples)
			for period > 0 && repeats(tokens, period) > 1 {
				tokens = tokens[:len(tokens)-period]
			}
			return reading{tokens, !once}, nil
		}
	}
	if silent && logProbability/float64(len(tokens)+1) < unlikely {
		tokens = nil
	}
	return reading{tokens: tokens}, ctx.Err()
}

// goesBack says whether next is the first token again or, after a sentence, any that has been said.
func (m *Model) goesBack(tokens []whisper.Token, next whisper.Token) bool {
	at := slices.Index(tokens, next)
	if at < 0 || len(tokens) < 2 || tokens[1] == tokens[0] {
		return false
	}
	return at == 0 || strings.ContainsAny(m.network.Whisper_token_to_str(tokens[len(tokens)-1]), ".?!")
}

// best returns the likeliest token, and the logarithm of the sum of the exponentials of logits.
func best(logits []float32) (whisper.Token, float64) {
	const negligible = 14
	index, top := 0, logits[0]
	for i, logit := range logits {
		if logit > top {
			index, top = i, logit
		}
	}
	sum := 0.0
	for _, logit := range logits {
		if logit > top-negligible {
			sum += math.Exp(float64(logit - top))
		}
	}
	return whisper.Token(index), float64(top) + math.Log(sum)
}

// repeats counts how often the last so many tokens come in a row.
func repeats(tokens []whisper.Token, period int) int {
	count, last := 1, tokens[len(tokens)-period:]
	for at := len(tokens) - 2*period; at >= 0 && slices.Equal(tokens[at:at+period], last); at -= period {
		count++
	}
	return count
}

// loop returns the length of the run of tokens that the text is stuck on, or 0.
func loop(tokens []whisper.Token) int {
	for period := 1; 2*period <= len(tokens); period++ {
		// A whole sentence need come only twice.
		if count := repeats(tokens, period); count*period >= loopTokens && (count >= loopCount || count > 1 && period >= loopTokens) {
			return period
		}
	}
	return 0
}
