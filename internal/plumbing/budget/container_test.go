package budget

import (
	"testing"
	"testing/fstest"
)

func TestContainerLimit(t *testing.T) {
	const groups, v1, v2 = "proc/self/cgroup", "sys/fs/cgroup/memory/", "sys/fs/cgroup/"
	for name, c := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"another system":    {nil, Unlimited},
		"v2, no limit":      {map[string]string{groups: "0::/\n", v2 + "memory.max": "max\n"}, Unlimited},
		"v2, own namespace": {map[string]string{groups: "0::/\n", v2 + "memory.max": "134217728\n"}, 128 << 20},
		"v2, a limit above": {map[string]string{groups: "0::/pod/a:b\n", v2 + "pod/memory.max": "1000\n", v2 + "pod/a:b/memory.max": "2000\n"}, 1000},
		"v2, a neighbour":   {map[string]string{groups: "0::/a\n", v2 + "b/memory.max": "1000\n"}, Unlimited},
		"v1, mounted alone": {map[string]string{groups: "5:cpu,cpuacct:/x\n4:memory:/docker/1f\n0::/\n", v1 + "memory.limit_in_bytes": "3000\n"}, 3000},
		"v1, on the host": {map[string]string{
			groups: "4:blkio,memory:/job\n", v1 + "memory.limit_in_bytes": "9223372036854771712\n", v1 + "job/memory.limit_in_bytes": "4000\n",
		}, 4000},
	} {
		system := fstest.MapFS{}
		for path, text := range c.files {
			system[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := containerLimit(system); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
