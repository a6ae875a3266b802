package conform

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
	_ "time/tzdata"
)

// These tests hold rounding and zones against slow models that are easy to check.

// halfToEven rounds a number to so many decimals.
func halfToEven(number *big.Rat, scale int) *big.Rat {
	unit := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil))
	scaled := new(big.Rat).Mul(number, unit)
	floor, rest := new(big.Int).DivMod(scaled.Num(), scaled.Denom(), new(big.Int))
	side := new(big.Rat).SetFrac(rest, scaled.Denom()).Cmp(big.NewRat(1, 2))
	if side > 0 || side == 0 && floor.Bit(0) == 1 {
		floor.Add(floor, big.NewInt(1))
	}
	return new(big.Rat).Quo(new(big.Rat).SetInt(floor), unit)
}

func TestRoundingAgreesWithExactArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	// Ties and carries need these digits.
	digits := func(most int) (text string) {
		for range 1 + random.IntN(most) {
			text += string("0014559"[random.IntN(7)])
		}
		return text
	}
	for range 20_000 {
		whole, _ := strconv.Atoi(digits(4))
		in := fmt.Sprintf("%s%d.%se%d", []string{"", "-"}[random.IntN(2)], whole, digits(5), random.IntN(7)-4)
		scale := random.IntN(4)
		number, _ := new(big.Rat).SetString(in)
		want := halfToEven(number, scale)
		fits := new(big.Rat).Abs(want).Cmp(big.NewRat(1000, 1)) < 0

		out, _, rounded, err := converter(t, fmt.Sprintf("decimal(%d,%d)", 3+scale, scale)).Round(nil, cell(in))
		if (err == nil) != fits || fits && (string(out) != want.FloatString(scale) || rounded != (want.Cmp(number) != 0)) {
			t.Fatalf("%s to %d decimals = %s, %v, %v; want %s", in, scale, out, rounded, err, want.FloatString(scale))
		}
	}
}

func TestAZoneTakesJustTheTimesThatItsClocksShowOnce(t *testing.T) {
	const step = 15 * time.Minute
	// These move by an hour, by half of one, at midnight and by a whole day.
	for _, name := range []string{"Europe/Berlin", "Australia/Lord_Howe", "America/Sao_Paulo", "Pacific/Apia"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		c, err := New(column(t, "timestamptz"), Options{Zone: zone})
		if err != nil {
			t.Fatal(err)
		}
		start := time.Date(2011, 1, 1, 0, 0, 0, 0, time.UTC)
		end := start.AddDate(1, 0, 1)
		instants := map[string][]string{}
		for at := start.AddDate(0, 0, -1); at.Before(end.AddDate(0, 0, 1)); at = at.Add(step) {
			shown := at.In(zone).Format(time.DateTime)
			instants[shown] = append(instants[shown], at.Format(time.RFC3339))
		}
		for clock := start; clock.Before(end); clock = clock.Add(step) {
			shown := clock.Format(time.DateTime)
			want := instants[shown]
			out, _, err := c.Convert(nil, cell(strconv.Quote(shown)))
			if (err == nil) != (len(want) == 1) || err == nil && string(out) != want[0] {
				t.Fatalf("%s in %s = %s, %v; want %v", shown, name, out, err, want)
			}
		}
	}
}
