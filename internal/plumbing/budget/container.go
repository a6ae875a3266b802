package budget

import (
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Unlimited stands for a limit that is not set.
const Unlimited = math.MaxInt64

// Container returns the bytes that the process's control group may take, or [Unlimited].
var Container = sync.OnceValue(func() int64 { return containerLimit(os.DirFS("/")) })

// containerLimit reads the limit from the files of a system, in either version of cgroups.
func containerLimit(system fs.FS) int64 {
	groups, err := fs.ReadFile(system, "proc/self/cgroup")
	if err != nil {
		return Unlimited // Only Linux has this file.
	}
	limit := int64(Unlimited)
	for line := range strings.Lines(string(groups)) {
		// A line has the number of a hierarchy, its controllers and the group. Version 2 names no controllers.
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		switch {
		case len(fields) < 3:
		case fields[1] == "":
			limit = min(limit, lowestLimit(system, "sys/fs/cgroup", fields[2], "memory.max"))
		case slices.Contains(strings.Split(fields[1], ","), "memory"):
			limit = min(limit, lowestLimit(system, "sys/fs/cgroup/memory", fields[2], "memory.limit_in_bytes"))
		}
	}
	return limit
}

// lowestLimit looks at a group and at all those above it. Some of their folders are missing
// where a container has its own group mounted at the top.
func lowestLimit(system fs.FS, mount, group, file string) int64 {
	limit := int64(Unlimited)
	for group = path.Join("/", group); ; group = path.Dir(group) {
		// Neither a missing file nor the word "max" is a number.
		text, _ := fs.ReadFile(system, path.Join(mount, group, file))
		bytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
		if err == nil && bytes > 0 {
			limit = min(limit, bytes)
		}
		if group == "/" {
			return limit
		}
	}
}
