package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// ErrUnavailable matches a failure that may pass: the store stayed busy, or the
// connection kept breaking, through all attempts.
var ErrUnavailable = table.ErrUnavailable

var (
	errChanged   = source.ErrChanged
	errCondition = errors.New("a condition of the request does not hold")
	errPastEnd   = errors.New("the object ends before the place that was asked for")
)

// retryables tell which failures are worth another attempt.
var retryables = slices.Concat(retry.DefaultRetryables, []retry.IsErrorRetryable{
	retry.RetryableErrorCode{Codes: map[string]struct{}{
		"InternalError":              {}, // It may come with status 200 when an upload is completed.
		"ConditionalRequestConflict": {}, // Two conditional writes met.
		"BadDigest":                  {}, // The content was damaged on its way.
	}},
	retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return aws.TrueTernary // The connection broke in the middle of an answer.
		}
		return aws.UnknownTernary
	}),
})

func mayPass(err error) bool {
	return retry.IsErrorRetryables(retryables).IsErrorRetryable(err) == aws.TrueTernary
}

// status returns the HTTP status behind an error of the SDK, or 0 if no answer came.
func status(err error) int {
	if answer, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return answer.HTTPStatusCode()
	}
	return 0
}

// explain turns an error of the SDK, which may be nil, into one that names the
// location and says what a user can do about it.
func (l location) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", l, l.conn.reason(err))
}

func (c *connection) reason(err error) error {
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		return c.withoutKeys(err) // The keys ran out between two attempts.
	}
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	refusal, refused := errors.AsType[smithy.APIError](err)
	if !refused {
		return brokenConnection(err)
	}

	code := refusal.ErrorCode()
	text := fmt.Sprintf("%s (%s, status %d)", cmp.Or(refusal.ErrorMessage(), "the request failed"), code, status(err))
	switch {
	case code == "NoSuchKey" || code == "NotFound" || code == "NoSuchUpload":
		return fs.ErrNotExist
	case status(err) == http.StatusPreconditionFailed:
		return errCondition
	case status(err) == http.StatusRequestedRangeNotSatisfiable:
		return errPastEnd
	case status(err) == http.StatusNotImplemented:
		return fmt.Errorf("%w: %s", errors.ErrUnsupported, text)
	case status(err) == http.StatusMovedPermanently:
		return fmt.Errorf("%s; the bucket is in a region that this endpoint does not serve", text)
	case status(err) == http.StatusForbidden && c.credentials == nil:
		return fmt.Errorf("%s; no credentials were found, so the request was anonymous: "+
			"set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or on EC2 give option `s3_instance_role`", text)
	case status(err) == http.StatusForbidden:
		return fmt.Errorf("%s; check the credentials (AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, AWS_PROFILE or the role) and what they may do", text)
	case mayPass(err):
		return fmt.Errorf("%w: %s", ErrUnavailable, text)
	}
	return errors.New(text)
}

// brokenConnection explains a failure that is no answer of the store.
func brokenConnection(err error) error {
	if !mayPass(err) {
		return err
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return unavailable(err)
}

// unavailable marks err as one that may pass. It keeps only the text of err,
// because io.EOF in it would be taken for the end of the data.
func unavailable(err error) error {
	text := err.Error()
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		text = "the server closed the connection"
	}
	return fmt.Errorf("%w: %s", ErrUnavailable, text)
}
