package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// feed is one run of unnest or its peer.
type feed struct {
	*exec.Cmd
	// folder has its output, its spool and its report.
	folder string
	// count finds in that folder how many messages were written.
	count func(folder string) (int, error)
}

// nextFolder returns a name for the folder of one more run.
func (b *bench) nextFolder() string {
	b.feeds++
	return filepath.Join(b.folder, strconv.Itoa(b.feeds))
}

// newFeed returns a run that follows some input, with the default tick and spool.
func (b *bench) newFeed(ctx context.Context, program, to string, input ...string) feed {
	folder := b.nextFolder()
	args := append([]string{"--live", "--table", topic, "--to", to, "--quiet", "--report", filepath.Join(folder, "report.json")}, input...)
	switch to {
	case "ndjson": // Standard output goes nowhere.
	case "sqlite":
		args = append(args, "-o", filepath.Join(folder, "out.sqlite"))
	default:
		args = append(args, "-o", filepath.Join(folder, to)+"/")
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "XDG_STATE_HOME="+folder)
	cmd.Stderr = os.Stderr
	return feed{cmd, folder, reportedRecords}
}

// result is what a feed took.
type result struct {
	messages  int
	wall, cpu time.Duration
	// peaks has the peak memory in MiB, as it was from time to time.
	peaks []int64
}

func (r result) rate() float64 { return float64(r.messages) / r.wall.Seconds() }

func (r result) String() string {
	firstHalf := r.peaks[:(len(r.peaks)+1)/2]
	return fmt.Sprintf("%.0f messages/s, %.0f for each second of CPU; peak memory %d MiB at half-time, %d MiB at the end",
		r.rate(), float64(r.messages)/r.cpu.Seconds(), slices.Max(firstHalf), slices.Max(r.peaks))
}

// measure runs the feed, which must write so many messages. Once hasAll is closed,
// the feed is told to write the rest and end.
func (f feed) measure(messages int, hasAll <-chan struct{}) (result, error) {
	if err := os.Mkdir(f.folder, 0o700); err != nil {
		return result{}, err
	}
	defer os.RemoveAll(f.folder)
	start := time.Now()
	if err := f.Start(); err != nil {
		return result{}, err
	}
	ended := make(chan error)
	go func() { ended <- f.Wait() }()

	r := result{messages: messages, peaks: []int64{0}}
	for {
		select {
		case <-time.After(20 * time.Millisecond):
			r.peaks = append(r.peaks, processFigure(f.Process.Pid, "status", "VmHWM:")>>10)
		case <-hasAll:
			hasAll = nil
			_ = f.Process.Signal(syscall.SIGTERM) // If it has ended, Wait tells why.
		case err := <-ended:
			if err != nil {
				return r, err
			}
			r.wall = time.Since(start)
			r.cpu = f.ProcessState.UserTime() + f.ProcessState.SystemTime()
			return r, f.checkCount(messages)
		}
	}
}

// processFigure returns the number after a label in one of Linux's files about a
// process, or 0 if that has ended.
func processFigure(pid int, file, label string) int64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	_, after, _ := strings.Cut(string(text), label)
	var figure int64
	_, _ = fmt.Sscan(after, &figure)
	return figure
}

func (f feed) checkCount(messages int) error {
	written, err := f.count(f.folder)
	if err != nil {
		return err
	}
	if written != messages {
		return fmt.Errorf("the feed wrote %d of %d messages", written, messages)
	}
	return nil
}

func reportedRecords(folder string) (int, error) {
	text, err := os.ReadFile(filepath.Join(folder, "report.json"))
	if err != nil {
		return 0, err
	}
	var counts struct{ Records int }
	err = json.Unmarshal(text, &counts)
	return counts.Records, err
}
