// Package s3 reads and writes objects in Amazon S3 and stores that act like it.
//
// A [Client] is a [source.Store] for reading, and [Client.Prefix] gives a
// [sink.Store] for writing. On its first use a client takes its endpoint, region
// and credentials from where the AWS command takes them, through AWS's own SDK.
// So a program that never names an S3 URL reads no AWS file.
//
// Every request goes through one function, which follows a bucket to its region
// and puts failures into plain words. A download reads one version of an object
// and resumes where it broke. An upload is sent in parts with checksums, and
// shows only when it is committed.
package s3

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// Scheme is that of the URLs that a [Client] takes.
const Scheme = "s3"

// Options add to what the AWS_* variables and the files in ~/.aws say. A field
// that is set wins over them.
type Options struct {
	// InstanceRole lets the client ask the EC2 metadata service for credentials
	// if it finds no others. Without it, only a profile can ask for that.
	InstanceRole bool
	// Endpoint is the URL of a store other than Amazon's.
	Endpoint string
	// Region is where a bucket is looked for first.
	Region string
	// Keys sign the requests until they expire. After that, the client looks
	// for credentials as it would without them.
	Keys *Keys
	// Profile names the profile in which to look for credentials.
	Profile string
}

// Keys are credentials, which are secret.
type Keys struct {
	ID, Secret, SessionToken string
	// Expires is zero for keys that last.
	Expires time.Time
}

// Client is a [source.Store] for URLs of the form s3://BUCKET/KEY. It is safe
// for concurrent use.
type Client struct {
	connect func() (*connection, error)
}

// New returns a client with the default [Options]. Without credentials its
// requests are anonymous.
func New() *Client { return NewWith(Options{}) }

// NewWith returns a client with the given options.
func NewWith(options Options) *Client {
	return &Client{connect: sync.OnceValues(options.connect)}
}

// Stat implements [source.Store].
func (c *Client) Stat(ctx context.Context, url string) (source.Object, error) {
	l, err := c.locate(url)
	if err != nil {
		return source.Object{}, err
	}
	return l.stat(ctx)
}

// List implements [source.Store].
func (c *Client) List(ctx context.Context, prefix string) ([]source.Object, error) {
	l, err := c.locate(prefix)
	if err != nil {
		return nil, err
	}
	var objects []source.Object
	err = l.each(ctx, "", func(found location, entry types.Object) bool {
		objects = append(objects, found.object(aws.ToInt64(entry.Size), version(entry.ETag)))
		return true
	})
	return objects, err
}

// location is an object, or a prefix.
type location struct {
	conn        *connection
	bucket, key string
}

func (c *Client) locate(address string) (location, error) {
	rest, isS3 := strings.CutPrefix(address, Scheme+"://")
	bucket, key, _ := strings.Cut(rest, "/")
	if !isS3 || bucket == "" || strings.ContainsAny(bucket, ":@") {
		// The address is not quoted, because it may hold a password.
		return location{}, table.Usagef("write an S3 URL as s3://BUCKET/KEY, and give credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	conn, err := c.connect()
	return location{conn: conn, bucket: bucket, key: key}, err
}

func (l location) String() string { return Scheme + "://" + l.bucket + "/" + l.key }

func (l location) head(ctx context.Context) (*sdk.HeadObjectOutput, error) {
	if l.key == "" {
		return nil, l.explain(fs.ErrNotExist)
	}
	return call(ctx, l, func(api *sdk.Client) (*sdk.HeadObjectOutput, error) {
		return api.HeadObject(ctx, &sdk.HeadObjectInput{Bucket: &l.bucket, Key: &l.key})
	})
}

func (l location) stat(ctx context.Context) (source.Object, error) {
	head, err := l.head(ctx)
	if err != nil {
		return source.Object{}, err
	}
	return l.object(aws.ToInt64(head.ContentLength), version(head.ETag)), nil
}

// version returns an ETag without the quotes, which some stores leave out of listings.
func version(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

func (l location) object(size int64, version string) source.Object {
	open := func(ctx context.Context, offset int64) (io.ReadCloser, error) {
		return newDownload(ctx, l, version, offset, size), nil
	}
	return source.Object{Name: l.String(), Size: size, Version: version, Open: open}
}

// each calls visit, until it returns false, for the objects whose keys start
// with that of l and are above after.
func (l location) each(ctx context.Context, after string, visit func(location, types.Object) bool) error {
	// A key may hold characters that XML cannot, so the keys come escaped.
	request := sdk.ListObjectsV2Input{Bucket: &l.bucket, Prefix: &l.key, EncodingType: types.EncodingTypeUrl}
	if after != "" {
		request.StartAfter = &after
	}
	for {
		page, err := call(ctx, l, func(api *sdk.Client) (*sdk.ListObjectsV2Output, error) {
			return api.ListObjectsV2(ctx, &request)
		})
		if err != nil {
			return err
		}
		for _, entry := range page.Contents {
			found := l
			found.key = aws.ToString(entry.Key)
			if page.EncodingType == types.EncodingTypeUrl {
				found.key, err = url.QueryUnescape(found.key)
				if err != nil {
					return l.explain(err)
				}
			}
			if aws.ToInt64(entry.Size) == 0 && strings.HasSuffix(found.key, "/") {
				continue // Consoles make such objects to stand for folders.
			}
			if !visit(found, entry) {
				return nil
			}
		}
		if !aws.ToBool(page.IsTruncated) {
			return nil
		}
		if aws.ToString(page.NextContinuationToken) == "" {
			return fmt.Errorf("%s: the store cut its listing short and gave no way to go on", l)
		}
		request.ContinuationToken = page.NextContinuationToken
	}
}
