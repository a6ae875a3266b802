package s3

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/unnest/unnest/sink"
)

// writeMark names the metadata by which CreateNew knows its own object.
const writeMark = "unnest-write"

// Prefix returns the place s3://BUCKET/PREFIX/ as a destination.
func (c *Client) Prefix(url string) (sink.Store, error) {
	root, err := c.locate(url)
	if err != nil {
		return nil, err
	}
	if root.key != "" && !strings.HasSuffix(root.key, "/") {
		root.key += "/"
	}
	return prefix{root}, nil
}

// prefix is the [sink.Store] of the objects whose keys start with that of root.
type prefix struct{ root location }

func (p prefix) at(name string) location {
	l := p.root
	l.key += name
	return l
}

func (p prefix) Locate(name string) string { return p.at(name).String() }

func (p prefix) Empty(ctx context.Context) (bool, error) {
	empty := true
	err := p.root.each(ctx, "", func(location, types.Object) bool {
		empty = false
		return false
	})
	return empty, err
}

func (p prefix) Exists(ctx context.Context, name string) (bool, error) {
	_, err := p.at(name).head(ctx)
	return err == nil, unlessMissing(err)
}

func (p prefix) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return openLatest(ctx, p.at(name), 0)
}

func (p prefix) OpenAt(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	r, err := openLatest(ctx, p.at(name), offset)
	if errors.Is(err, errPastEnd) {
		return io.NopCloser(strings.NewReader("")), nil
	}
	return r, err
}

func (p prefix) Stat(ctx context.Context, name string) (sink.ObjectInfo, error) {
	head, err := p.at(name).head(ctx)
	if err != nil {
		return sink.ObjectInfo{}, err
	}
	return sink.ObjectInfo{Name: name, Size: aws.ToInt64(head.ContentLength), Modified: aws.ToTime(head.LastModified)}, nil
}

func (p prefix) List(ctx context.Context, folder, after string) iter.Seq2[sink.ObjectInfo, error] {
	return func(yield func(sink.ObjectInfo, error) bool) {
		within := p.root
		if folder != "" {
			within = p.at(folder + "/")
		}
		start := ""
		if after != "" {
			start = p.at(after).key
		}
		err := within.each(ctx, start, func(found location, entry types.Object) bool {
			name := strings.TrimPrefix(found.key, p.root.key)
			if name <= after {
				return true // Not every store starts where it is asked to.
			}
			return yield(sink.ObjectInfo{Name: name, Size: aws.ToInt64(entry.Size), Modified: aws.ToTime(entry.LastModified)}, nil)
		})
		if err != nil {
			yield(sink.ObjectInfo{}, err)
		}
	}
}

func (p prefix) Create(ctx context.Context, name string) (sink.Upload, error) {
	up, err := startUpload(ctx, p.at(name))
	if err != nil {
		return nil, err
	}
	return up, nil
}

func (p prefix) CreateNew(ctx context.Context, name string, content []byte) error {
	l := p.at(name)
	mark := rand.Text()
	sum := l.conn.checksumOf(content)
	_, err := call(ctx, l, func(api *sdk.Client) (*sdk.PutObjectOutput, error) {
		return api.PutObject(ctx, &sdk.PutObjectInput{
			Bucket: &l.bucket, Key: &l.key, IfNoneMatch: aws.String("*"),
			Metadata: map[string]string{writeMark: mark},
			Body:     bytes.NewReader(content), ChecksumCRC32: sum.crc32, ContentMD5: sum.md5,
		})
	})
	if !errors.Is(err, errCondition) {
		return err
	}

	// The name may be taken by this very call, if an attempt got through and
	// its answer was lost.
	head, err := l.head(ctx)
	if unlessMissing(err) != nil {
		return err
	}
	if err == nil && head.Metadata[writeMark] == mark {
		return nil
	}
	return fmt.Errorf("%s: %w", l, fs.ErrExist)
}

func (p prefix) Remove(ctx context.Context, name string) error {
	l := p.at(name)
	_, err := call(ctx, l, func(api *sdk.Client) (*sdk.DeleteObjectOutput, error) {
		return api.DeleteObject(ctx, &sdk.DeleteObjectInput{Bucket: &l.bucket, Key: &l.key})
	})
	return unlessMissing(err)
}
