package scan

import "github.com/unnest/unnest/internal/data/swar"

// Prediction is a short text that is likely to come again, such as a key with its colon.
// Comparing it a word at a time is faster than reading what stands there.
type Prediction struct {
	// Words holds the first bytes, and Masks says which bytes of those count.
	Words, Masks [2]uint64
	Size         int
	// Long holds all the bytes, if they do not fit in Words.
	Long []byte
}

const (
	// ShortPrediction is how many bytes fit in the words of a prediction.
	ShortPrediction = 2 * swar.Size
	// LongestPrediction bounds what is worth keeping for one.
	LongestPrediction = 256
)

// NoPrediction matches no text, as it wants a bit that its mask leaves out.
var NoPrediction = Prediction{Words: [2]uint64{1}}

// Learn makes the text from start to end the prediction.
func (k *Prediction) Learn(in Text, start, end int) {
	k.Size = end - start
	for i := range k.Words {
		offset := i * swar.Size
		k.Masks[i] = swar.LowBytes(k.Size - offset)
		k.Words[i] = in.Word(start+offset) & k.Masks[i]
	}
	k.Long = k.Long[:0]
	if k.Size > ShortPrediction {
		k.Long = append(k.Long, in.Slice(start, end)...)
	}
}

// StandsAt reports whether the text at pos is the predicted one. It is too large for the
// compiler to inline, so the hottest loops call its two parts themselves.
func (k *Prediction) StandsAt(in Text, pos int) bool {
	return k.StartsAt(in, pos) && (k.Size <= ShortPrediction || k.EndsAt(in, pos))
}

// StartsAt compares the first bytes, up to [ShortPrediction], with the text at pos.
func (k *Prediction) StartsAt(in Text, pos int) bool {
	return (in.Word(pos)&k.Masks[0]^k.Words[0])|(in.Word(pos+swar.Size)&k.Masks[1]^k.Words[1]) == 0
}

// EndsAt compares the rest of a long prediction. It stops at the first difference, so
// it cannot run past the zero that ends the text.
func (k *Prediction) EndsAt(in Text, pos int) bool {
	own, last := Of(k.Long), k.Size-swar.Size
	for i := ShortPrediction; i < last; i += swar.Size {
		if in.Word(pos+i) != own.Word(i) {
			return false
		}
	}
	return in.Word(pos+last) == own.Word(last)
}
