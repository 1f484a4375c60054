package tools

import (
	"context"
	"regexp"
	"strings"

	"voiceloop/internal/chat"
	"voiceloop/turn"
)

// job is an action on its way through the policy, whoever proposed it.
type job struct {
	// what is such as "unlock the front door", and expected what will be said if it works.
	what, expected, source string
	// deeds are what to report if it is denied.
	deeds []chat.Deed
	judge func() verdict
	run   chat.Act
}

var (
	plain  = turn.Plain
	agrees = regexp.MustCompile(`^(?:(?:oh|ok|okay|please) )*(?:yes|yeah|yep|sure|ok|okay|confirm|confirmed|do it|go ahead|please do|i do)(?: (?:yes|please|do|do it|go ahead|thanks|thank you|i'm sure))*$`)
	denies = regexp.MustCompile(`^(?:(?:no|nope|don't|do not|cancel|stop|never ?mind|neither|none|leave it|forget it|thanks|thank you)(?: |$))+$`)
	adding = regexp.MustCompile(`^(?:and|then|actually|sorry|wait)\b`)
)

// guard returns the command that does a job once it has what it needs. No action is done any other way.
func (s *Session) guard(j job) *chat.Command {
	switch v := j.judge(); v.need {
	case refusal:
		return s.deny(j, v.reason)
	case confirmation:
		return &chat.Command{Say: "Shall I " + j.what + "?", Wait: careful, Solemn: true, Next: func(answer string) *chat.Command {
			if agrees.MatchString(plain(answer)) && !strings.HasSuffix(answer, "?") {
				return s.allow(j, confirmation)
			} else if denies.MatchString(plain(answer)) {
				return s.deny(j, "All right, I won't.")
			}
			return nil
		}}
	case pin:
		return s.askPIN(j)
	}
	return s.allow(j, nothing)
}

func (s *Session) deny(j job, reason string) *chat.Command {
	return &chat.Command{Say: reason, Wait: careful, Act: func(context.Context) chat.Outcome {
		return s.record(s.place.Device, j.source, s.who, chat.Outcome{Say: reason, Deeds: j.deeds})
	}}
}

// allow judges the job again as it runs, since the home may have changed while the question was asked.
func (s *Session) allow(j job, given need) *chat.Command {
	return &chat.Command{Say: j.expected, Wait: careful, Act: func(ctx context.Context) chat.Outcome {
		s.acting.Lock()
		defer s.acting.Unlock()
		if j.judge().need > given {
			return s.deny(j, "Something has changed, so ask me again.").Act(ctx)
		}
		return s.record(s.place.Device, j.source, s.who, j.run(ctx))
	}}
}
