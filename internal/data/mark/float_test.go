package mark

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestShortcutChangesNoFloat(t *testing.T) {
	floats := []float64{0, math.Copysign(0, -1), 1e-6, 1e-7, 999999999.999999, 1e9, math.NaN(), math.Inf(1)}
	r := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		f := float64(r.Int64()>>r.IntN(63)) / math.Pow10(r.IntN(9))
		floats = append(floats, f, -math.Nextafter(f, 0), -f)
	}
	for _, f := range floats {
		if got, want := string(AppendFloat(nil, f, 64)), string(appendAnyFloat(nil, f, 64)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
