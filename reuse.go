package unnest

import (
	"context"

	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// workspace is what a normalizer keeps from one small run for the next. Without
// it, learning the paths and deciding their names would be nearly all the work
// on a single record.
type workspace struct {
	dataset *engine.Dataset
	layouts layoutCache
}

func (n *Normalizer) takeWorkspace() *workspace {
	if w, ok := n.workspaces.Get().(*workspace); ok {
		return w
	}
	return &workspace{dataset: engine.NewDataset(n.plan)}
}

// keepWorkspace takes back the workspace of a run that has ended well.
func (n *Normalizer) keepWorkspace(w *workspace) {
	if w.dataset.Small() {
		n.workspaces.Put(w)
	}
}

// runInMemory takes the steps of a batch run, with the cache for its layout.
// Memory holds any tables, has none stored, and needs no opening or closing.
func (w *workspace) runInMemory(ctx context.Context, inputs []Input, sink *memory, o engine.Options) (*Report, error) {
	d := w.dataset
	defer d.Close()
	if err := d.Read(ctx, inputs, o); err != nil {
		return nil, err
	}
	if err := d.Check(sink.Limits()); err != nil {
		return nil, err
	}
	l, err := w.layouts.layOut(ctx, d, sink.Limits())
	if err != nil {
		return nil, err
	}
	tally, err := d.Write(ctx, l, sink, nil)
	if err != nil {
		return nil, err
	}
	return d.Report(l, tally), nil
}

// maxCachedLayouts bounds a cache whose records keep changing their form.
const maxCachedLayouts = 64

// layoutCache remembers the layouts of small runs into memory, by the signature
// of their profile. It suits no other sink, since it takes the limits to be the
// same each time and no tables to be stored.
type layoutCache struct {
	// profile is the one whose nodes the layouts and their signatures refer to.
	profile *profile.Profile
	layouts map[string]*layout.Layout
	// signature is a buffer, so that a hit allocates nothing.
	signature []byte
}

// layOut returns the layout of d, which other runs may share and no one may change.
func (c *layoutCache) layOut(ctx context.Context, d *engine.Dataset, limits table.Limits) (*layout.Layout, error) {
	p := d.Profile
	if c.profile != p || len(c.layouts) > maxCachedLayouts {
		c.profile = p
		c.layouts = map[string]*layout.Layout{}
	}
	// A signature covers neither the order of several tasks nor the spelling of CSV cells.
	hasSignature := d.Small() && len(p.Looks) == 0
	if hasSignature {
		c.signature = layout.Signature(c.signature[:0], p)
		if l, ok := c.layouts[string(c.signature)]; ok {
			return l, nil
		}
	}

	l, err := d.LayOut(ctx, limits, nil)
	if err != nil {
		return nil, err
	}
	// Held sums up the values of one run, for a later append. It would be wrong
	// for the other runs that share the layout, and nothing appends to memory.
	for _, t := range l.Tables {
		for i := range t.Columns {
			t.Columns[i].Held = table.Held{}
		}
	}
	if hasSignature && layout.Signed(p) && !engine.HasSpellings(p) {
		c.layouts[string(c.signature)] = l
	}
	return l, nil
}
