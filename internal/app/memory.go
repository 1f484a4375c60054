package app

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"voiceloop/soul"
)

func (a *App) memory() *soul.Memory { return soul.OpenMemory(a.MemoryPath(), a.notify) }

// ShowMemory lists the facts, and those that have been replaced.
func (a *App) ShowMemory() error {
	facts, replaced, err := a.memory().All()
	if err != nil {
		return err
	}
	fmt.Fprintln(a.store.Progress, "Memory:", a.MemoryPath())
	var rows [][]any
	for i, fact := range append(facts, replaced...) {
		state := "kept"
		if i >= len(facts) {
			state = "replaced"
		}
		rows = append(rows, []any{i + 1, state, fact})
	}
	if rows == nil {
		fmt.Fprintln(a.store.Progress, "Nothing is remembered yet.")
		return nil
	}
	return a.table([]string{"number", "state", "fact"}, rows)
}

// pick returns the one fact that query names, by its number in ShowMemory's list or by its words.
func (a *App) pick(query string, onlyReplaced bool) (string, error) {
	facts, replaced, err := a.memory().All()
	if err != nil {
		return "", err
	}
	first, kind := 1, "fact"
	if onlyReplaced {
		first, kind, facts = len(facts)+1, "replaced fact", nil
	}
	facts = append(facts, replaced...)
	if n, err := strconv.Atoi(query); err == nil {
		if n < first || n >= first+len(facts) {
			return "", fmt.Errorf("no %s has the number %d; voiceloop memory lists them", kind, n)
		}
		return facts[n-first], nil
	}
	switch found := soul.Find(query, facts); len(found) {
	case 0:
		return "", fmt.Errorf("no %s matches %q; voiceloop memory lists them", kind, query)
	case 1:
		return found[0], nil
	default:
		return "", fmt.Errorf("%q could be any of %q; give more words, or a number", query, found)
	}
}

// Forget takes a fact out of the memory and its backups.
func (a *App) Forget(query string) error {
	fact, err := a.pick(query, false)
	if err == nil {
		if err = a.memory().Forget(fact); err == nil {
			a.notify("Forgot: " + fact)
		}
	}
	return err
}

// Restore brings back a replaced fact.
func (a *App) Restore(query string) error {
	fact, err := a.pick(query, true)
	if err != nil {
		return err
	}
	return a.memory().Restore(fact)
}

// CheckMemory scores the model on sample turns.
func (a *App) CheckMemory(ctx context.Context) error {
	name, err := a.chooseModel(ctx)
	if err != nil {
		return err
	}
	if err := a.loadNamed(ctx, name); err != nil {
		return err
	}
	outcomes, err := soul.NewLearner(a.memory(), a.model, name).Check(ctx)
	if err != nil {
		return err
	}
	var rows [][]any
	score := 0
	for _, o := range outcomes {
		if rows = append(rows, []any{o.Right, o.Said, strings.Join(o.Learnt, " ")}); o.Right {
			score++
		}
	}
	if err := a.table([]string{"right", "said", "learnt"}, rows); err != nil {
		return err
	}
	verdict := "It is able to learn by itself."
	if !soul.Passes(outcomes) {
		verdict = `It will learn nothing by itself. "Remember that…" still works.`
	}
	a.notify(fmt.Sprintf("%s got %d of %d right. %s", name, score, len(outcomes), verdict))
	return nil
}
