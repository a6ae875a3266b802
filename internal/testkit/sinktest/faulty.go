package sinktest

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/unnest/unnest/sink"
)

// Fault is a way in which a store lets a run down.
type Fault string

const (
	// Kill refuses a change and all later ones, as if the process had ended.
	Kill Fault = "kill"
	// FullDisk refuses a new object and all later ones, and goes on removing.
	FullDisk Fault = "full disk"
	// LostAnswer makes one change, and reports that it has failed.
	LostAnswer Fault = "lost answer"
)

// ErrFault is the error of a [Faulty] store, unless its disk is full.
var ErrFault = errors.New("the store has failed, as the test wants")

// Faulty is a store that meets a fault at one of its changes. The objects of a lock
// are exempt, so that no test waits for a lease to end.
type Faulty struct {
	sink.Store
	fault Fault
	left  atomic.Int64
}

// NewFaulty returns a store that makes so many changes before its fault.
func NewFaulty(store sink.Store, fault Fault, changes int) *Faulty {
	f := &Faulty{Store: store, fault: fault}
	f.left.Store(int64(changes))
	return f
}

// Struck reports whether the fault has come.
func (f *Faulty) Struck() bool { return f.left.Load() < 0 }

func (f *Faulty) change(name string, do func() error) error {
	if strings.Contains(name, "_unnest.lock") {
		return do()
	}
	left := f.left.Add(-1)
	switch {
	case left >= 0 || left < -1 && f.fault == LostAnswer:
		return do()
	case f.fault == LostAnswer:
		return errors.Join(do(), ErrFault)
	case f.fault == FullDisk:
		return syscall.ENOSPC
	default:
		return ErrFault
	}
}

// Create implements [sink.Store].
func (f *Faulty) Create(ctx context.Context, name string) (sink.Upload, error) {
	up, err := f.Store.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	return faultyUpload{up, f, name}, nil
}

// CreateNew implements [sink.Store].
func (f *Faulty) CreateNew(ctx context.Context, name string, content []byte) error {
	return f.change(name, func() error { return f.Store.CreateNew(ctx, name, content) })
}

// Remove implements [sink.Store].
func (f *Faulty) Remove(ctx context.Context, name string) error {
	if f.fault == FullDisk {
		return f.Store.Remove(ctx, name)
	}
	return f.change(name, func() error { return f.Store.Remove(ctx, name) })
}

type faultyUpload struct {
	sink.Upload
	store *Faulty
	name  string
}

func (u faultyUpload) Finish() error {
	if u.store.fault != FullDisk {
		return u.Upload.Finish()
	}
	return u.store.change(u.name, u.Upload.Finish)
}

func (u faultyUpload) Commit() error { return u.store.change(u.name, u.Upload.Commit) }
