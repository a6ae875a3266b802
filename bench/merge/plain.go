package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"time"
)

// plainMerge makes the changes of a merge by hand, with no records to read or to rank. It
// takes a table, the rows of some keys, and the statements that only PostgreSQL needs.
const plainMerge = `
CREATE TEMP TABLE keys (id BIGINT);
INSERT INTO keys VALUES %[2]s;
BEGIN;
CREATE TEMP TABLE found AS SELECT DISTINCT t._id AS id, t.id AS key FROM keys CROSS JOIN %[1]s AS t WHERE t.id = keys.id;
%[3]s
UPDATE %[1]s SET version = version + 1 WHERE _id IN (SELECT id FROM found);
DELETE FROM %[1]s__lines WHERE _parent_id IN (SELECT id FROM found);
INSERT INTO %[1]s__lines SELECT (SELECT max(_id) FROM %[1]s__lines) + row_number() OVER (), id, place, key, 'a', 1
	FROM found, (SELECT 0 AS place UNION ALL SELECT 1) AS places;
COMMIT;
`

// timePlainSQL returns what the database's own client takes to change the rows of keys
// from all over a table. No merge can take much less.
func (d *database) timePlainSQL(ctx context.Context, name string, stored int) (time.Duration, error) {
	keys := make([]string, merged)
	for i := range keys {
		keys[i] = fmt.Sprintf("(%d)", rand.IntN(stored))
	}
	cmd := exec.CommandContext(ctx, d.client[0], d.client[1:]...)
	cmd.Stdin = strings.NewReader(d.settings + fmt.Sprintf(plainMerge, name, strings.Join(keys, ","), d.analyze))
	start := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%w: %s", err, out)
	}
	return time.Since(start), nil
}
