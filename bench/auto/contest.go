package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/quench-mrf/quench/bench/internal/descent"
	"github.com/quench-mrf/quench/bench/internal/index"
	"github.com/quench-mrf/quench/runtime/quench"
	"github.com/quench-mrf/quench/solvers/format"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// curve is one side's finite energies against the seconds since its process started.
type curve struct {
	Points descent.Curve
	Proved float64 // seconds to a proof, or 0
}

func (c *curve) add(seconds, energy float64) {
	if energy < c.at(math.Inf(1)) {
		c.Points = append(c.Points, descent.Point{Seconds: seconds, Energy: energy})
	}
}

func (c curve) at(seconds float64) float64 {
	energy := math.Inf(1)
	for _, p := range c.Points {
		if p.Seconds <= seconds {
			energy = p.Energy
		}
	}
	return energy
}

// reaches returns the seconds to an energy, within the digits that the index gives, or +Inf.
func (c curve) reaches(energy float64) float64 {
	return c.Points.TimeTo(energy + 1e-6 + 1e-9*math.Abs(energy))
}

// contest is every side's run on one model.
type contest struct {
	index.Entry
	own   curve
	peers map[string]curve
}

func hold(entry index.Entry, binary, scratch string) (c contest, err error) {
	c = contest{Entry: entry, peers: map[string]curve{}}
	var m *mrf.Model
	if entry.Family != "modularity" {
		file, err := format.Read(entry.Path)
		if err != nil {
			return c, err
		}
		// The index gives the maximum of a file that maximises, except for max-cut.
		if m = file.Model; file.Maximises && file.Format != "mc" {
			c.Best = -c.Best
		}
	}
	if c.own, err = runQuench(binary, solveArguments(entry), *seed); err != nil || m == nil || *noPeers {
		return c, err
	}
	for _, p := range peers() {
		if _, err := exec.LookPath(p.program); err != nil || !p.takes(m) {
			continue
		}
		if c.peers[p.name], err = remembered(p, entry, m, scratch); err != nil {
			return c, fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return c, nil
}

func solveArguments(entry index.Entry) []string {
	if entry.Family == "modularity" {
		return []string{"solve", filepath.Join("examples", "communities.mrf"), "--set", "edges=" + entry.Path, "--set", "K=16"}
	}
	return []string{"solve", entry.Path}
}

// runQuench charges all that the process does outside the solve, its output too, before the first labeling.
func runQuench(binary string, args []string, seed int) (curve, error) {
	command := exec.Command(binary, append(args, "--json", "--solver", *solver, "--time", ownTime.String(), "--seed", strconv.Itoa(seed))...)
	began := time.Now()
	output, err := command.Output()
	wall := time.Since(began).Seconds()
	var result quench.Result
	if json.Unmarshal(output, &result) != nil {
		return curve{}, fmt.Errorf("quench printed no result: %w", err)
	}
	var c curve
	for _, p := range result.Trace {
		c.add(wall-result.Seconds.Solve+p.Seconds, p.Energy)
	}
	if result.Status == string(mrf.Optimal) {
		c.Proved = wall
	}
	return c, nil
}

func remembered(p peer, entry index.Entry, m *mrf.Model, scratch string) (c curve, err error) {
	if *peerDir == "" {
		return p.run(entry.Path, m, scratch)
	}
	path := filepath.Join(*peerDir, fmt.Sprintf("%s %s %s %v.json", entry.Family, entry.Name, p.name, *budget))
	if text, err := os.ReadFile(path); err == nil {
		return c, json.Unmarshal(text, &c)
	}
	if c, err = p.run(entry.Path, m, scratch); err != nil {
		return c, err
	}
	text, err := json.Marshal(c)
	if err != nil {
		return c, err
	}
	return c, os.WriteFile(path, text, 0o644)
}

// speedup returns how many times sooner quench reaches the energy that a peer ends with. It is 0 where quench never does.
func (c contest) speedup(peer curve) float64 {
	final := peer.at(math.Inf(1))
	if len(peer.Points) == 0 {
		return budget.Seconds() / c.own.reaches(final)
	}
	return peer.reaches(final) / c.own.reaches(final)
}

func (c contest) String() string {
	describe := func(side curve) string {
		final := side.at(math.Inf(1))
		text := fmt.Sprintf("%+.4g at %.3f s", math.Round((final-c.Best)*1e5)/1e5, side.reaches(final))
		if side.Proved > 0 {
			text += fmt.Sprintf(", proved %.3f s", side.Proved)
		}
		return text
	}
	line := fmt.Sprintf("%-28.28s %s", c.Name, describe(c.own))
	for _, name := range slices.Sorted(maps.Keys(c.peers)) {
		line += fmt.Sprintf(" | %s %s (%.1fx)", name, describe(c.peers[name]), c.speedup(c.peers[name]))
	}
	return line
}
