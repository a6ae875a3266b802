package delta

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/unnest/unnest/internal/deltalog"
)

const (
	// smallFile is the size in bytes below which a file is joined with others.
	smallFile = 16 << 20
	// joinAt is how many files of one order of magnitude are joined. Their rows move up
	// by one order, so each row is copied at most once for each digit of a file's count.
	joinAt = 10
	// joinedSize is about the most bytes that are joined into one file.
	joinedSize = 160 << 20
)

// keepUp does what keeps a table cheap to read and to write, after its commit.
func (tx *transaction) keepUp(ctx context.Context) error {
	keeper := deltalog.Keeper{Owns: isOwnFile, Now: tx.lake.now()}
	if err := keeper.Keep(ctx, tx.snapshot); err != nil {
		return err
	}
	groups := tx.filesToJoin()
	if len(groups) == 0 {
		return nil
	}
	if err := tx.join(ctx, groups); err != nil {
		return err
	}
	keeper.Now = tx.lake.now()
	return keeper.Keep(ctx, tx.snapshot)
}

// filesToJoin finds the small files that have piled up in the partitions which the
// commit has added to. Those of other writers are left to them.
func (tx *transaction) filesToJoin() [][]*deltalog.Add {
	small := map[string][]*deltalog.Add{}
	for _, file := range tx.newAdds() {
		small[tx.partitionKey(file)] = nil
	}
	for _, file := range tx.snapshot.Files() {
		if file.Size >= smallFile {
			continue
		}
		key := tx.partitionKey(file)
		if files, isTouched := small[key]; isTouched && isOwnFile(file.Path) {
			small[key] = append(files, file)
		}
	}
	var groups [][]*deltalog.Add
	for _, key := range slices.Sorted(maps.Keys(small)) {
		if len(small[key]) >= joinAt {
			groups = append(groups, fullTiers(small[key])...)
		}
	}
	return groups
}

func (tx *transaction) partitionKey(file *deltalog.Add) string {
	var key []byte
	for _, name := range tx.snapshot.Metadata.PartitionColumns {
		if value := file.PartitionValues[name]; value != nil {
			key = strconv.AppendQuote(key, *value)
		}
		key = append(key, ',')
	}
	return string(key)
}

// fullTiers sorts files by the number of digits in their count of rows, and returns those
// of each tier that has enough. Sizes would not do, as a tiny file is mostly its footer.
func fullTiers(files []*deltalog.Add) [][]*deltalog.Add {
	tiers := map[int][]*deltalog.Add{}
	sizes := map[int]int64{}
	for _, file := range files {
		tier := len(strconv.FormatInt(file.Rows(), 10))
		if sizes[tier] < joinedSize {
			tiers[tier] = append(tiers[tier], file)
			sizes[tier] += file.Size
		}
	}
	var full [][]*deltalog.Add
	for _, tier := range slices.Sorted(maps.Keys(tiers)) {
		if len(tiers[tier]) >= joinAt {
			full = append(full, tiers[tier])
		}
	}
	return full
}

// join replaces each group of files by one, in a commit that changes no data. If another
// writer commits first, it leaves them to the next run.
func (tx *transaction) join(ctx context.Context, groups [][]*deltalog.Add) error {
	l := tx.lake
	// The table may have gained columns from another writer.
	stored, err := describe(tx.snapshot, listingOf(&tx.Table))
	if err != nil {
		return err
	}
	joining := &transaction{plan: plan{Table: stored.Table}, lake: l, snapshot: tx.snapshot}
	var actions []deltalog.Action
	for _, files := range groups {
		joined, err := joining.copyRows(ctx, files, nil, nil)
		if err != nil {
			return fmt.Errorf("join small files: %w", err)
		}
		for _, file := range files {
			actions = append(actions, deltalog.Action{Remove: file.Removal(l.now(), false)})
		}
		for _, file := range joined {
			file.DataChange = false
			actions = append(actions, deltalog.Action{Add: file})
		}
	}
	commit, err := tx.snapshot.Prepare(deltalog.Operation{Name: "OPTIMIZE"}, actions, l.now())
	if err := errors.Join(err, l.files.wait()); err != nil {
		return err
	}
	err = commit.Write(context.WithoutCancel(ctx))
	if err == nil || isUnknown(err) {
		l.files.keep()
	} else {
		err = errors.Join(err, l.files.discard(ctx))
	}
	if errors.Is(err, deltalog.ErrTaken) {
		return nil
	}
	return err
}
