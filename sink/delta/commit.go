package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"

	"github.com/go-json-experiment/json"

	"github.com/unnest/unnest/internal/data/parts"
	"github.com/unnest/unnest/internal/deltalog"
	"github.com/unnest/unnest/table"
)

// pendingName is the file that holds a pending.
const pendingName = "pending.json"

// pending is a commit of several parts that is under way.
type pending struct {
	Version int     `json:"version"`
	State   state   `json:"state"`
	Plans   []*plan `json:"plans"`
}

// Commit has to make several tables and the state change together, where Delta can
// only commit to one table. It takes these steps, with the lock held:
//
//  1. pending.json gets the plans of all tables, and the next state.
//  2. The first table commits. That decides: the run has happened if this commit has.
//  3. The other tables commit, parents before their children.
//  4. The state is written, and pending.json is removed.
//
// The next run finishes or forgets what a kill has left of them, in [lake.settle]. A
// run that changes only one table, or only the state, needs just that one step.
func (l *lake) Commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil || l.lock == nil {
		return err
	}
	defer l.unlock(ctx)
	if err := l.files.wait(); err != nil {
		return err
	}
	if err := parts.CheckStored(ctx, l.store, l.accepted); err != nil {
		return err
	}
	changed, err := l.prepare()
	if err != nil {
		return err
	}
	l.next.Version = l.state.Version
	changesState := !isSameState(l.next, l.state)

	// From here on, finishing does less harm than stopping.
	steady := context.WithoutCancel(ctx)
	switch {
	case len(changed) == 0 && changesState:
		err = l.commitState(steady)
	case len(changed) == 1 && !changesState:
		err = l.landFirst(steady, changed[0])
	case len(changed) > 0:
		err = l.commitInSteps(steady, changed)
	}
	if err != nil {
		return err
	}
	for _, tx := range changed {
		l.reportUpkeep(ctx, tx.keepUp(ctx))
	}
	return nil
}

func isSameState(a, b state) bool {
	if len(a.Tables) == 0 && len(b.Tables) == 0 {
		a.Tables = b.Tables
	}
	return reflect.DeepEqual(a, b)
}

// prepare returns the transactions that have anything to commit.
func (l *lake) prepare() ([]*transaction, error) {
	var changed []*transaction
	for _, tx := range l.transactions {
		isEmptied := tx.Replaces && tx.snapshot.Exists()
		isUntouched := !tx.isAnnounced && len(tx.Rewritten) == 0 && !isEmptied
		if isUntouched {
			continue
		}
		changes, err := tx.prepare()
		if err != nil {
			return nil, err
		}
		if changes {
			changed = append(changed, tx)
		}
	}
	return changed, nil
}

func (l *lake) commitState(ctx context.Context) error {
	// A write that fails may still have arrived.
	l.files.keep()
	if err := l.writeState(ctx, l.next); err != nil {
		return err
	}
	l.reportUpkeep(ctx, l.removeUnlisted(ctx, l.next))
	return nil
}

// landFirst makes the commit that decides. The run's files stay if that may have arrived.
func (l *lake) landFirst(ctx context.Context, tx *transaction) error {
	err := tx.land(ctx)
	if err == nil || isUnknown(err) {
		l.files.keep()
	}
	return err
}

func isUnknown(err error) bool {
	_, ok := errors.AsType[*deltalog.UnknownError](err)
	return ok
}

func (l *lake) commitInSteps(ctx context.Context, changed []*transaction) error {
	p := pending{Version: version, State: l.next}
	for _, tx := range changed {
		p.Plans = append(p.Plans, &tx.plan)
		defer tx.prepared.Close()
		if l.isOnDisk() && len(changed) > 1 {
			if err := tx.prepared.Stage(ctx); err != nil {
				return err
			}
		}
	}
	if err := l.writePending(ctx, p); err != nil {
		return err
	}

	err := l.landFirst(ctx, changed[0])
	if err != nil && !isUnknown(err) {
		// If it stays, the next run finds that nothing has happened.
		_ = l.removePending(ctx)
	}
	if err != nil {
		return err
	}
	for _, tx := range changed[1:] {
		err := tx.land(ctx)
		l.files.keep()
		if err != nil {
			// This must not pass for a ConflictError, after which nothing was committed.
			return fmt.Errorf("the rows are committed to %s and not yet to %s, which the next run completes, so do not load them again: %s",
				changed[0].snapshot.Log.Locate(), tx.snapshot.Log.Locate(), err.Error())
		}
	}
	// Readers have all rows now, and the next run can do the rest too.
	l.reportUpkeep(ctx, l.finish(ctx, l.next, !isSameState(l.next, l.state)))
	return nil
}

func (l *lake) writePending(ctx context.Context, p pending) error {
	content, err := json.Marshal(p, anyText)
	if err != nil {
		return err
	}
	if err := l.lock.Confirm(ctx); err != nil {
		return err
	}
	err = l.store.CreateNew(ctx, l.ownName(pendingName), content)
	if errors.Is(err, fs.ErrExist) {
		return &table.ConflictError{Err: fmt.Errorf("another run is committing to %s, so this one has written nothing", l.store.Locate(l.root))}
	}
	return err
}

func (l *lake) removePending(ctx context.Context) error {
	if err := l.lock.Confirm(ctx); err != nil {
		return err
	}
	return l.store.Remove(ctx, l.ownName(pendingName))
}

// finish takes the last step of a commit.
func (l *lake) finish(ctx context.Context, next state, changesState bool) error {
	if !changesState {
		return l.removePending(ctx)
	}
	if err := l.writeState(ctx, next); err != nil {
		return err
	}
	if err := l.removePending(ctx); err != nil {
		return err
	}
	return l.removeUnlisted(ctx, next)
}

// reportUpkeep tells of a failure after the commit, which a later run can make good.
func (l *lake) reportUpkeep(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		message := fmt.Sprintf("the rows are committed, but the upkeep after them is left to a later run: %v", err)
		l.notify(table.Note{Kind: "upkeep", Count: 1, Message: message})
	}
}
