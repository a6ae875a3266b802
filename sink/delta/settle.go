package delta

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/unnest/unnest/internal/deltalog"
	"github.com/unnest/unnest/table"
)

// This file deals with a commit of several parts that was cut short.

// awaitPending returns once no commit is half done. It takes the lock only if one is.
func (l *lake) awaitPending(ctx context.Context) error {
	isPending, err := l.store.Exists(ctx, l.ownName(pendingName))
	if err != nil || !isPending || l.lock != nil {
		return err
	}
	if err := l.takeLock(ctx); err != nil {
		return err
	}
	defer l.unlock(ctx)
	return l.settle(ctx)
}

// settle completes a pending commit whose first table has it, and else forgets it. It
// can be cut short itself at any point.
func (l *lake) settle(ctx context.Context) error {
	content, found, err := l.readOwn(ctx, pendingName)
	if !found {
		return err
	}
	place := l.store.Locate(l.ownName(pendingName))
	var p pending
	if err := decodeOwn(content, place, &p); err != nil {
		return err
	}
	if len(p.Plans) == 0 || slices.Contains(p.Plans, nil) {
		return fmt.Errorf("%s is damaged: it lacks a plan", place)
	}
	var transactions []*transaction
	for _, plan := range p.Plans {
		tx, err := l.resume(ctx, plan)
		if err != nil {
			return err
		}
		transactions = append(transactions, tx)
	}

	if err := l.complete(ctx, p.State, transactions); err != nil {
		return fmt.Errorf("cannot complete the commit of an earlier run, which %s describes: %s", place, err.Error())
	}
	return l.files.discard(ctx)
}

// resume returns the transaction of an earlier run's plan.
func (l *lake) resume(ctx context.Context, p *plan) (*transaction, error) {
	s, err := l.snapshot(ctx, p.Table.Name)
	if err != nil {
		return nil, err
	}
	tx := &transaction{plan: *p, lake: l, snapshot: s}
	if tx.Rewritten == nil {
		tx.Rewritten = map[string][]*deltalog.Add{}
	}
	for _, stored := range p.Changes {
		change := table.Change{Kind: stored.Kind, Column: stored.Column, From: stored.From, To: stored.To, Fold: stored.Fold}
		if stored.Converts {
			change.Convert = func(table.Cell) (table.Cell, error) {
				return table.Cell{}, fmt.Errorf("only that run knew how; restore the table to its version %d", p.Base)
			}
		}
		tx.Table.Changes = append(tx.Table.Changes, change)
	}
	return tx, nil
}

func (l *lake) complete(ctx context.Context, next state, transactions []*transaction) error {
	first := transactions[0]
	isFenced, err := first.fence(ctx)
	if err != nil {
		return err
	}
	if !first.hasLanded() {
		if isFenced {
			l.abandon(transactions)
		}
		return l.forget(ctx)
	}

	// A table that the user has removed since needs no rows.
	open := slices.DeleteFunc(slices.Clone(transactions), func(tx *transaction) bool { return tx.hasLanded() || tx.isOfAnotherTable() })
	for _, tx := range open {
		isWhole, err := tx.checkFiles(ctx)
		if err != nil {
			return err
		}
		if !isWhole {
			return l.undo(ctx, transactions)
		}
	}
	for _, tx := range open {
		if err := tx.carryOut(ctx); err != nil {
			return err
		}
	}
	return l.finish(ctx, next, true)
}

// carryOut commits a plan that was made for an earlier version.
func (tx *transaction) carryOut(ctx context.Context) error {
	if err := tx.rebase(ctx); err != nil {
		return err
	}
	return tx.lake.landFirst(ctx, tx)
}

// abandon has the files of the plans that have not landed deleted.
func (l *lake) abandon(transactions []*transaction) {
	for _, tx := range transactions {
		// A table that was made anew does not show that it has had the commit.
		if !tx.hasLanded() && !tx.isOfAnotherTable() {
			l.files.abandon(tx.newNames())
		}
	}
}

// forget ends a pending commit without its state.
func (l *lake) forget(ctx context.Context) error {
	if err := l.files.discard(ctx); err != nil {
		return err
	}
	return l.removePending(ctx)
}

// fence makes sure that a commit which has not landed never will. It may be on its way
// to a server, so an empty commit takes its place. That cannot be done for a new table.
func (tx *transaction) fence(ctx context.Context) (isFenced bool, err error) {
	for !tx.lake.isOnDisk() && !tx.hasLanded() {
		if !tx.snapshot.Exists() {
			return false, nil
		}
		if err := tx.snapshot.CheckWritable(); err != nil {
			return false, inTable(tx.snapshot, err)
		}
		operation := deltalog.Operation{Name: "WRITE", Parameters: map[string]string{"mode": "Append"}, IsBlindAppend: true}
		mark := deltalog.Action{Txn: &deltalog.Txn{AppID: markApp, Version: tx.Mark + 1}}
		empty, err := tx.snapshot.Prepare(operation, []deltalog.Action{mark}, tx.lake.now())
		if err != nil {
			return false, err
		}
		err = empty.Write(ctx)
		if !errors.Is(err, deltalog.ErrTaken) {
			return err == nil, err
		}
		if err := tx.snapshot.Refresh(ctx); err != nil {
			return false, err
		}
	}
	return true, nil
}

// checkFiles reports whether the files with the plan's own rows are all there. A vacuum
// deletes them, as no log lists them. It forgets the rewritten files that are gone,
// which can be made again.
func (tx *transaction) checkFiles(ctx context.Context) (isWhole bool, err error) {
	for origin, replacements := range tx.Rewritten {
		isWhole, err := tx.lake.allExist(ctx, tx.namesOf(replacements))
		if err != nil || !isWhole && tx.DropsOthers {
			return false, err
		}
		if !isWhole {
			delete(tx.Rewritten, origin)
		}
	}
	return tx.lake.allExist(ctx, tx.namesOf(tx.Added))
}

func (l *lake) allExist(ctx context.Context, names []string) (bool, error) {
	for _, name := range names {
		exists, err := l.store.Exists(ctx, name)
		if !exists {
			return false, err
		}
	}
	return true, nil
}

// undo takes the rows of a commit that cannot be completed out of the tables that have
// them, children first. Their new columns and types stay.
func (l *lake) undo(ctx context.Context, transactions []*transaction) error {
	landed := slices.DeleteFunc(slices.Clone(transactions), func(tx *transaction) bool { return !tx.hasLanded() })
	for _, tx := range landed {
		if tx.Replaces || tx.dropsRows() {
			return fmt.Errorf("a vacuum has deleted some of its files; restore %s to its version %d, "+
				"and likewise each table listed there, and remove that file", tx.snapshot.Log.Locate(), tx.Base)
		}
	}
	for _, tx := range slices.Backward(landed) {
		inverse, err := tx.inverse()
		if err != nil {
			return err
		}
		if err := inverse.carryOut(ctx); err != nil {
			return err
		}
	}
	l.abandon(slices.DeleteFunc(transactions, func(tx *transaction) bool { return slices.Contains(landed, tx) }))
	return l.forget(ctx)
}

// inverse returns the transaction that removes the rows which tx has added.
func (tx *transaction) inverse() (*transaction, error) {
	stored, err := describe(tx.snapshot, listingOf(&tx.Table))
	if err != nil {
		return nil, err
	}
	inverse := tx.lake.newTransaction(stored, stored.Table)
	inverse.Replaces = false
	inverse.LastID = tx.LastID
	// The first table must seem to have the commit until the plans are forgotten, or
	// the files that it has had would be deleted under its earlier versions.
	inverse.Mark = tx.Mark
	if hasIDs(&tx.Table) {
		inverse.Dropped = idSet{}
		for i := range tx.Table.Rows {
			inverse.Dropped.add(tx.LastID - i)
		}
		return inverse, nil
	}
	inverse.DropsOthers = true
	for _, file := range tx.Added {
		inverse.Rewritten[file.Path] = nil
	}
	return inverse, nil
}
