package quench

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/quench-mrf/quench/internal/lazy"
	"github.com/quench-mrf/quench/internal/record"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// hashDigits is enough to notice a change, and keeps a notebook with thousands of solves small.
const hashDigits = 16

var commentPattern = lazy.Regexp(`//.*|(?s:/\*.*?\*/)`)

// announce tells the host that a solve begins. It returns the settings to run with, which differ where a notebook is being
// checked, and a function that tells the host of the result.
func (in *Instance) announce(host *Host, p *plan, origin *provenance, settings mrf.Settings) (mrf.Settings, func(*Result)) {
	steps, entry := 0, record.Solve{Model: in.model.Name(), Solver: publishText(origin.Directory, p.text), Build: origin.Build}
	settings.Workers = settings.WorkerCount()
	if host.Steps != nil {
		steps = host.Steps()
	}
	if host.Ledger != nil {
		entry.Request = in.request(p, origin)
		if stored, found := host.Ledger.Recall(entry); found && stored.Clocked {
			steps, settings.Workers = stored.Steps, cmp.Or(stored.Workers, mrf.DefaultWorkers)
		}
	}
	if steps > 0 {
		settings.Steps, settings.Time = steps, 0
	}
	return settings, func(r *Result) {
		if host.Ledger != nil {
			entry.Clocked = steps > 0 || p.settings.Time > 0 || r.Stopped == string(mrf.Interrupted) || r.Stopped == string(mrf.OutOfMemory)
			host.Ledger.Record(r.complete(entry))
		}
		if host.Solved != nil {
			host.Solved(r)
		}
	}
}

func (in *Instance) request(p *plan, origin *provenance) record.Request {
	request := record.Request{Source: in.model.sourceHash(), Data: mapValues(origin.Data, input.fingerprint)}
	request.Settings = fmt.Sprintf("%s, seed %d", p.full, p.settings.Seed)
	if p.settings.Steps > 0 {
		request.Settings += fmt.Sprintf(", %d steps", p.settings.Steps)
	}
	if p.settings.Workers > 0 {
		request.Settings += fmt.Sprintf(", %d workers", p.settings.Workers)
	}
	if p.settings.Time > 0 {
		request.Settings += ", a time limit" // its length may come from the seconds of an earlier solve
	}
	if origin.Evidence != nil {
		request.Data["the evidence"] = origin.Evidence.fingerprint()
	}
	for variable, label := range origin.Fixed {
		request.Data["the label of "+variable] = label
	}
	if origin.Start != nil {
		request.Start = shortHashOfLabels(origin.Start)
	}
	return request
}

// sourceHash is the same after an edit of the comments or the layout.
func (m *Model) sourceHash() string {
	if m.tree == nil {
		return shortened(m.origin.Hash)
	}
	return shortened(hashText(strings.Join(strings.Fields(commentPattern().ReplaceAllString(m.tree.Text(), " ")), "")))
}

func (i input) fingerprint() string {
	switch {
	case i.Hash == "":
		return record.Function
	case i.Path != "":
		return record.FromFile + shortened(i.Hash)
	case len(i.Shape) == 0 && len(i.Data) == 1:
		return record.Number(i.Data[0]).String()
	}
	return record.FromGo + shortened(i.Hash)
}

func shortened(hash string) string { return hash[:min(len(hash), hashDigits)] }

func shortHashOfLabels[T int | int32](labels []T) string {
	packed := make([]byte, 0, len(labels))
	for _, label := range labels {
		packed = binary.AppendVarint(packed, int64(label))
	}
	hash := sha256.Sum256(packed)
	return shortened(hex.EncodeToString(hash[:]))
}

// complete adds the result to the record of its solve.
func (r *Result) complete(entry record.Solve) record.Solve {
	entry.Steps, entry.Energy, entry.Labels = r.Steps, record.Number(r.Energy), shortHashOfLabels(r.Labels)
	entry.Workers = r.Workers
	entry.Solutions, entry.MinMarginals = r.recordOfSolutions(), r.recordOfMinMarginals()
	entry.Bound, entry.Size = new(record.Number(r.Bound)), r.termSize()
	entry.Reports = mapValues(r.Reports, func(x float64) record.Number { return record.Number(x) })
	return entry
}
