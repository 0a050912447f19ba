package rehearsal

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/shared/text"
	"github.com/nodemend/nodemend/shared/text/userfile"
)

const maxTraceBytes = 16 << 20

// Trace is a record of real outages.
type Trace struct {
	name string
	// rows are in order of their starts.
	rows []row
}

type row struct {
	node, label string
	// end is zero if the outage outlasts the trace.
	start, end time.Time
	// plan is true for a row of `nodemend report`, which may be one of several for a fault.
	plan bool
}

// ReadTrace reads a CSV of node, start, end and fault, that of `nodemend report`, or InfiniteHBD's JSON.
func ReadTrace(path string, stdin io.Reader) (*Trace, error) {
	t := &Trace{name: userfile.Name(path)}
	content, err := t.content(path, stdin)
	if err != nil {
		return nil, err
	}
	if content = text.UTF8(content); bytes.HasPrefix(bytes.TrimSpace(content), []byte("[")) {
		err = t.readEvents(content)
	} else {
		err = t.readSheet(content)
	}
	switch {
	case err != nil:
		return nil, err
	case len(t.rows) == 0:
		return nil, t.problem(0, "has no faults; give a trace with at least one")
	case len(t.rows) > maxStrikes:
		return nil, t.problem(0, "has more than the limit of %d faults; cut it to a shorter time", maxStrikes)
	}
	slices.SortStableFunc(t.rows, func(a, b row) int { return a.start.Compare(b.start) })
	t.closeOpenRows()
	t.joinPlans()
	return t, nil
}

func (t *Trace) problem(line int, format string, args ...any) error {
	return userfile.Problem{File: t.name, Line: line, Message: fmt.Sprintf(format, args...)}
}

func (t *Trace) content(path string, source io.Reader) ([]byte, error) {
	unreadable := func(err error) error {
		if inner, ok := errors.AsType[*fs.PathError](err); ok {
			err = inner.Err
		}
		return t.problem(0, "cannot be read: %v", err)
	}
	if path != userfile.Stdin {
		file, err := os.Open(path)
		if err != nil {
			return nil, unreadable(err)
		}
		defer file.Close()
		source = file
	}
	content, err := io.ReadAll(io.LimitReader(source, maxTraceBytes+1))
	if err != nil {
		return nil, unreadable(err)
	}
	if len(content) > maxTraceBytes {
		return nil, t.problem(0, "is larger than the limit of 16 MiB; cut it to a shorter time")
	}
	return content, nil
}

func (t *Trace) readSheet(content []byte) error {
	sheet := csv.NewReader(bytes.NewReader(content))
	// A spreadsheet saves with the separator of its locale.
	first, _, _ := bytes.Cut(content, []byte("\n"))
	if i := bytes.IndexAny(first, ",;\t"); i >= 0 {
		sheet.Comma = rune(first[i])
	}
	header, _ := sheet.Read() // With none, the columns are missing.
	column := func(name string) int {
		return slices.IndexFunc(header, func(cell string) bool { return strings.EqualFold(strings.TrimSpace(cell), name) })
	}
	node, start, end, fault, plans := column("node"), column("start"), column("end"), column("fault"), column("began") >= 0
	if plans {
		start, end = column("began"), column("ended")
	}
	if min(node, start, end, fault) < 0 {
		return t.problem(1, "must name the columns node, start, end and fault, or be the output of nodemend report -o csv")
	}
	for len(t.rows) <= maxStrikes {
		cells, err := sheet.Read()
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return t.problem(broken.StartLine, "%v; give each row the header's columns, and quote a cell that has the separator in it", broken.Err)
		} else if err != nil {
			return nil //nolint:nilerr // Memory can only end.
		}
		if strings.TrimSpace(strings.Join(cells, "")) == "" {
			continue
		}
		line, _ := sheet.FieldPos(0)
		r := row{node: tidy(cells[node]), label: tidy(cells[fault]), plan: plans}
		var startErr, endErr error
		r.start, startErr = moment(cells[start])
		if strings.TrimSpace(cells[end]) != "" {
			r.end, endErr = moment(cells[end])
		}
		if err := cmp.Or(startErr, endErr, r.check()); err != nil {
			return t.problem(line, "%v", err)
		}
		t.rows = append(t.rows, r)
	}
	return nil
}

func (r row) check() error {
	switch {
	case r.node == "" || r.label == "" && !r.plan: // A hold has no fault.
		return errors.New("lacks a node or a fault; fill it in or remove it")
	case !r.end.IsZero() && r.end.Before(r.start):
		return errors.New("ends before it starts; check the order of the two times")
	}
	return nil
}

func tidy(cell string) string { return strings.TrimSpace(text.Clean(cell, 253)) }

// moment takes a time with no zone for UTC.
func moment(cell string) (time.Time, error) {
	written := strings.Replace(strings.TrimSpace(cell), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.Parse(layout, written); err == nil && at.Year() >= 1970 {
			return at.UTC().Truncate(time.Second), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is no time; write it as 2026-05-06T15:04:05Z", text.Clean(cell, 60))
}

// infiniteHBDBegan is the day from which that trace counts.
var infiniteHBDBegan = time.Date(2024, time.March, 30, 0, 0, 0, 0, time.UTC)

// readEvents reads InfiniteHBD's fault_trace.json, in which a fault's start and its end are events of their own.
func (t *Trace) readEvents(content []byte) error {
	var all []struct {
		Node  string                       `json:"node_id"`
		Day   float64                      `json:"event_time"`
		Type  string                       `json:"event_type"`
		Fault struct{ Class, Desc string } `json:"fault_type"`
	}
	if err := json.Unmarshal(content, &all); err != nil {
		return t.problem(0, "is neither a CSV nor InfiniteHBD's fault_trace.json: %s", text.JSONCause(err))
	}
	open := map[row][]int{}
	for i, e := range all {
		key := row{node: tidy(e.Node), label: tidy(e.Fault.Class + ": " + e.Fault.Desc)}
		at := infiniteHBDBegan.Add(time.Duration(e.Day * float64(day))).Round(time.Second)
		switch waiting, sound := open[key], key.node != "" && e.Day >= 0 && e.Day <= maxLength.Hours()/24; {
		case sound && e.Type == "fault_start":
			open[key] = append(waiting, len(t.rows))
			t.rows = append(t.rows, row{node: key.node, label: key.label, start: at})
		case sound && e.Type == "fault_end" && len(waiting) > 0 && !at.Before(t.rows[waiting[0]].start):
			t.rows[waiting[0]].end, open[key] = at, waiting[1:]
		default:
			return t.problem(0, "event %d is neither the start of a fault nor the end of one that began; get the file anew, or give a CSV", i+1)
		}
	}
	return nil
}

// last is the latest time in the trace.
func (t *Trace) last() (last time.Time) {
	for _, r := range t.rows {
		last = later(last, later(r.start, r.end))
	}
	return last
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (t *Trace) closeOpenRows() {
	last := t.last()
	for i := range t.rows {
		t.rows[i].end = cmp.Or(t.rows[i].end, last)
	}
}

// joinPlans makes one outage of the plans that followed each other for one fault, as a reboot follows a reset that failed.
func (t *Trace) joinPlans() {
	var joined []row
	latest := map[string]int{}
	for _, r := range t.rows {
		if i, has := latest[r.node]; has && r.plan && joined[i].label == r.label && r.start.Sub(joined[i].end) <= time.Minute {
			joined[i].end = later(joined[i].end, r.end)
			continue
		}
		latest[r.node], joined = len(joined), append(joined, r)
	}
	t.rows = joined
}
