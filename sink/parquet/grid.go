package parquet

import "math"

// grid gives a slot of its own to each integer in a range, or to each float in a
// range that has only a few decimals. Counts, prices and readings fit a grid, and
// can then be looked up with neither a hash nor a comparison.
//
// The points of a grid are numbered by consecutive integers, called steps. The step
// of an integer is the integer itself, and floatStep gives that of a float.
type grid struct {
	// scale is the power of ten that makes the floats whole. It is 0 for integers.
	scale float64
	// origin is the step that slot 0 would have.
	origin uint64
	// size is the number of slots. It is 0 where there is no grid.
	size uint64
}

// The first two slots belong to no step.
const (
	// offGridSlot is given for every value that is not on the grid. It stays empty.
	offGridSlot = 0
	// negativeZeroSlot keeps -0 apart from 0, with which it would share a step.
	negativeZeroSlot = 1
	firstStepSlot    = 2
)

const (
	// negativeZero is the bits of the float -0.
	negativeZero = 1 << 63
	// rounder is so large that the floats around it are exactly the integers. Adding
	// it to a float rounds that, and consecutive sums have consecutive bits.
	rounder = 0x1.8p52
	// maxScale allows for six decimals.
	maxScale = 1e6
)

func (g grid) exists() bool { return g.size > 0 }

// floatStep returns the step that is nearest to the float with the bits v. differs
// is zero if the float lies exactly on that step.
func floatStep(v uint64, scale float64) (step, differs uint64) {
	// The conversion keeps the compiler from fusing the two operations, which would
	// round differently on different processors.
	rounded := float64(math.Float64frombits(v)*scale) + rounder
	onStep := (rounded - rounder) / scale
	return math.Float64bits(rounded), math.Float64bits(onStep) ^ v
}

// fitGrid returns a grid that holds all values within a range of at most limit steps.
// It returns the zero grid if there is none.
func fitGrid(values []uint64, floats bool, limit uint64) grid {
	if !floats {
		g, _ := fitGridAtScale(values, 0, limit)
		return g
	}
	for scale := 1.0; scale <= maxScale; scale *= 10 {
		g, tooCoarse := fitGridAtScale(values, scale, limit)
		if !tooCoarse {
			return g
		}
	}
	return grid{}
}

// fitGridAtScale is fitGrid for one scale. tooCoarse reports that it failed at a
// float that lies between two steps, for which a higher scale may do.
func fitGridAtScale(values []uint64, scale float64, limit uint64) (g grid, tooCoarse bool) {
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	for _, v := range values {
		step := v
		if scale != 0 {
			if v == negativeZero {
				v = 0
			}
			var differs uint64
			step, differs = floatStep(v, scale)
			if differs != 0 {
				return grid{}, true
			}
		}
		least = min(least, int64(step))
		greatest = max(greatest, int64(step))
		if uint64(greatest-least) > limit {
			return grid{}, false
		}
	}
	// A margin on both sides saves rebuilding the grid for each new extreme.
	extent := uint64(greatest - least)
	margin := extent/8 + 4
	return grid{
		scale:  scale,
		origin: uint64(least) - margin - firstStepSlot,
		size:   extent + 2*margin + firstStepSlot,
	}, false
}

// slotOf returns the slot of v.
func (g grid) slotOf(v uint64) uint64 {
	switch {
	case g.scale == 0:
		return g.slotOfStep(v, 0)
	case v == negativeZero:
		return negativeZeroSlot
	default:
		return g.slotOfStep(floatStep(v, g.scale))
	}
}

// slotsOf sets out to the slot of each value. To save a branch it takes negative
// zero to be off the grid, which leaves it to slotOf.
func (g grid) slotsOf(out []int32, values []uint64) {
	out = out[:len(values)]
	if g.scale == 0 {
		for i, v := range values {
			out[i] = int32(g.slotOfStep(v, 0))
		}
		return
	}
	for i, v := range values {
		out[i] = int32(g.slotOfStep(floatStep(v, g.scale)))
	}
}

// slotOfStep returns the slot of a step, or offGridSlot if the step is out of range
// or differs is not zero.
func (g grid) slotOfStep(step, differs uint64) uint64 {
	slot := step - g.origin
	// A slot below the first wraps around, so one comparison checks both ends.
	if differs != 0 || slot-firstStepSlot >= g.size-firstStepSlot {
		return offGridSlot
	}
	return slot
}
