package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
)

// stallLimit is how long a read waits for a byte before it takes the
// connection for broken.
const stallLimit = time.Minute

// unknownSize is the size of a download until its first answer tells.
const unknownSize = -1

// download reads one version of an object, and takes up a broken transfer
// where it stopped.
type download struct {
	location
	ctx          context.Context
	cancel       context.CancelFunc
	version      string
	offset, size int64

	// body is nil between transfers, and drop ends the request behind it.
	body io.ReadCloser
	drop context.CancelFunc
}

func newDownload(ctx context.Context, l location, version string, offset, size int64) *download {
	ctx, cancel := context.WithCancel(ctx)
	return &download{location: l, ctx: ctx, cancel: cancel, version: version, offset: offset, size: size}
}

// openLatest starts to download the version that the object has now. It learns
// the version from the transfer itself, as that of an earlier request may be gone.
func openLatest(ctx context.Context, l location, offset int64) (io.ReadCloser, error) {
	d := newDownload(ctx, l, "", offset, unknownSize)
	if err := d.request(); err != nil {
		d.cancel()
		return nil, err
	}
	return d, nil
}

func (d *download) Read(p []byte) (int, error) {
	for attempt := 1; d.offset < d.size; attempt++ {
		if d.body == nil {
			if err := d.request(); err != nil {
				return 0, err
			}
		}
		n, err := d.readBody(p)
		if n > 0 || err == nil {
			return n, nil
		}
		if d.ctx.Err() != nil {
			return 0, d.ctx.Err()
		}
		if attempt >= d.conn.attempts {
			return 0, fmt.Errorf("%s: %w; the download keeps breaking at byte %d of %d", d.location, unavailable(err), d.offset, d.size)
		}
		select {
		case <-time.After(delayAfter(attempt)):
		case <-d.ctx.Done():
			return 0, d.ctx.Err()
		}
	}
	return 0, io.EOF
}

// readBody reads from the current transfer, and lets go of it once it ends or breaks.
func (d *download) readBody(p []byte) (int, error) {
	stall := time.AfterFunc(stallLimit, d.drop)
	n, err := d.body.Read(p)
	stall.Stop()
	d.offset += int64(n)
	if err != nil {
		_ = d.body.Close() // It has failed or ended already.
		d.drop()
		d.body = nil
	}
	return n, err
}

// request starts a transfer of the rest of the object.
func (d *download) request() error {
	request := sdk.GetObjectInput{Bucket: &d.bucket, Key: &d.key}
	if d.version != "" {
		request.IfMatch = aws.String(`"` + d.version + `"`)
	}
	if d.offset > 0 {
		request.Range = aws.String(fmt.Sprintf("bytes=%d-", d.offset))
	}
	ctx, drop := context.WithCancel(d.ctx)
	answer, err := call(ctx, d.location, func(api *sdk.Client) (*sdk.GetObjectOutput, error) {
		return api.GetObject(ctx, &request)
	})
	if err == nil && d.size == unknownSize {
		err = d.adopt(answer)
	}
	if errors.Is(err, errCondition) || err == nil && !d.continues(answer) {
		err = fmt.Errorf("%s: %w", d.location, errChanged)
	}
	if err != nil {
		drop()
		return err
	}
	d.body = answer.Body
	d.drop = drop
	return nil
}

// adopt makes the version in answer the one to read.
func (d *download) adopt(answer *sdk.GetObjectOutput) error {
	if answer.ContentLength == nil {
		return fmt.Errorf("%s: the store does not tell the size of the object", d.location)
	}
	if d.offset > 0 && answer.ContentRange == nil {
		return fmt.Errorf("%s: the store cannot read a part of an object", d.location)
	}
	d.version = version(answer.ETag)
	d.size = d.offset + *answer.ContentLength
	return nil
}

// continues reports whether answer holds what was asked for. Not every store
// honours If-Match and Range.
func (d *download) continues(answer *sdk.GetObjectOutput) bool {
	if d.version != "" && version(answer.ETag) != d.version {
		return false
	}
	return answer.ContentLength == nil || *answer.ContentLength == d.size-d.offset
}

// Close may be called while a Read waits. Ending the context closes the body.
func (d *download) Close() error {
	d.cancel()
	return nil
}
