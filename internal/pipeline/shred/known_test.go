package shred

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

func TestWordsAreKnownJustWhereTheirTextsAre(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	integer := func() int64 { return int64(r.Uint64()) >> r.IntN(64) }
	for kind, word := range map[table.Kind]func() uint64{
		table.Int64: func() uint64 { return uint64(integer()) },
		table.Float64: func() uint64 {
			choices := []float64{float64(integer()) / math.Pow10(r.IntN(25)), math.Pow10(r.IntN(80) - 40), r.NormFloat64()}
			f := choices[r.IntN(len(choices))]
			return math.Float64bits(f) + uint64(r.IntN(2)) - uint64(min(1, math.Abs(f))*float64(r.IntN(2)))
		},
	} {
		for range 100_000 {
			v := columnar.Values{Type: table.Type{Kind: kind}}
			v.Values = []uint64{word()}
			text := v.AppendWord(nil, v.Values[0])
			has := profile.OfNumber(text)
			// The node has had about what this value tells.
			n := node{passes: has.Classes, digits: max(0, has.Digits+r.Int32N(3)-1), scale: max(0, has.Scale+r.Int32N(3)-1)}
			if r.IntN(9) == 0 {
				n.passes ^= literal.Numbers
			}
			got, want := n.knowsAll(&v, &plan.Plan{}), n.hasHad(has.Classes, has.Digits, has.Scale)
			// A large float has no decimals in its exponent form, which knowsAll need not find out.
			if got && !want || want && !got && (kind == table.Int64 || n.scale > 0) {
				t.Fatalf("%s with %d digits and %d decimals: got %v, want %v", text, n.digits, n.scale, got, want)
			}
		}
	}
}
