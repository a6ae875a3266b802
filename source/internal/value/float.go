package value

import "math"

// Half returns the value of a 16-bit float, which has a sign, five bits of
// exponent and ten of fraction.
func Half(raw uint16) float64 {
	const (
		fractionBits = 10
		leadingOne   = 1 << fractionBits
		maxExponent  = 31
		bias         = 15
	)
	exponent := int(raw>>fractionBits) & maxExponent
	fraction := float64(raw % leadingOne)
	var size float64
	switch {
	case exponent == 0: // A subnormal number has no leading one.
		size = math.Ldexp(fraction, 1-bias-fractionBits)
	case exponent < maxExponent:
		size = math.Ldexp(leadingOne+fraction, exponent-bias-fractionBits)
	case fraction == 0:
		size = math.Inf(1)
	default:
		size = math.NaN()
	}
	return math.Copysign(size, float64(int16(raw)))
}
