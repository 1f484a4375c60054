package llm

import (
	"context"
	"sync"
	"time"
)

// precedence keeps one conversation's upkeep out of the way of another's answer.
type precedence struct {
	mu     sync.Mutex
	urgent int
	calm   context.Context // ends when urgent work begins
	end    context.CancelFunc
}

// hurry starts urgent work, and returns the function that ends it.
func (p *precedence) hurry() (done func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.urgent++; p.calm != nil {
		p.end()
		p.calm = nil
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.urgent--
	}
}

func (p *precedence) calmNow() context.Context {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.calm == nil && p.urgent == 0 {
		p.calm, p.end = context.WithCancel(context.Background())
	}
	return p.calm
}

// whenCalm runs work while nothing is urgent, again from the start if something becomes so.
func (p *precedence) whenCalm(ctx context.Context, work func(context.Context) error) error {
	for ctx.Err() == nil {
		calm := p.calmNow()
		if calm == nil {
			time.Sleep(50 * time.Millisecond)
			continue
		}
		attempt, cancel := context.WithCancel(ctx)
		stop := context.AfterFunc(calm, cancel)
		err := work(attempt)
		stop()
		if cancel(); err == nil || calm.Err() == nil {
			return err
		}
	}
	return ctx.Err()
}
