package message

import (
	"bytes"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/source"
)

// StandIn is the one record that takes the place of a payload without objects or
// lists. It is a block, so that an error or a reject shows the payload itself.
type StandIn struct {
	Message *feed.Message
	Form    Form
	// Fault, if set, makes it a bad record.
	Fault error
}

// Render implements [source.Block].
func (s *StandIn) Render(out *source.Records) error {
	payload := s.Message.Payload
	switch {
	case s.Fault != nil:
		out.Text = mark.AppendBad(out.Text, s.Fault.Error())
		return nil
	case s.Message.Tombstone && s.Form == Object:
		out.Text = scan.Compact(out.Text, WithoutByteOrderMark(payload))
	case s.Message.Tombstone:
		out.Text = append(out.Text, "{}"...)
	case s.Form == Scalar:
		out.Text = append(out.Text, `{"`+plan.ValueKey+`":`...)
		out.Text = append(out.Text, bytes.Trim(WithoutByteOrderMark(payload), scan.WhiteSpace)...)
		out.Text = append(out.Text, '}')
	default:
		out.Text = append(out.Text, `{"`+plan.ValueKey+`":`...)
		out.Text = AppendTextOrBytes(out.Text, payload)
		out.Text = append(out.Text, '}')
	}
	out.Text = append(out.Text, '\n')
	return nil
}

// Origin implements [source.Block].
func (s *StandIn) Origin(int) (line int64, text []byte) {
	if s.Message.Payload == nil {
		return 1, []byte{} // Without a text, the rendered record would be shown.
	}
	return 1, s.Message.Payload
}

// AppendTextOrBytes appends data as a JSON string if it is text, and else as marked bytes.
func AppendTextOrBytes(dst, data []byte) []byte {
	if IsText(data) {
		return scan.AppendQuoted(dst, data)
	}
	return mark.AppendBytes(dst, data)
}
